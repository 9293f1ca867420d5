//! One layer while it is trained: its products with a batch, and their gradients.

use minrisk_kernels::{Isa, Strided, product_f32, vectorized};
use rand::RngExt;

use super::adam::Parameters;

/// The product kernel takes rows of whole cache lines.
const LINE: usize = 16;

pub struct Dense {
    pub inputs: usize,
    pub outputs: usize,
    /// The length of a row of weights or of outputs, with its padding. The padding stays 0.
    pub stride: usize,
    /// One row for each input.
    pub weights: Parameters,
    pub biases: Parameters,
}

/// Some rows of numbers: `width` of every `stride`.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
}

impl Dense {
    /// With weights drawn evenly about 0, with the deviation that `deviation(input)` gives.
    pub fn new([inputs, outputs]: [usize; 2], deviation: impl Fn(usize) -> f32, random: &mut impl RngExt) -> Self {
        let stride = outputs.next_multiple_of(LINE);
        let mut weights = vec![0.0; inputs * stride];
        for (input, row) in weights.chunks_exact_mut(stride).enumerate() {
            let range = 12f32.sqrt() * deviation(input);
            row[..outputs].fill_with(|| range * (random.random::<f32>() - 0.5));
        }
        Self { inputs, outputs, stride, weights: Parameters::new(weights), biases: Parameters::new(vec![0.0; stride]) }
    }

    /// Writes x·`weights` + biases, where `x` has the first of the inputs.
    pub fn forward(&self, x: Batch, weights: &[f32], out: &mut Vec<f32>) {
        out.clear();
        (0..x.rows).for_each(|_| out.extend(&self.biases.values));
        let left = Strided { values: x.values, row: x.stride, column: 1 };
        product_f32(Isa::current(), [x.rows, self.outputs, x.width], left, (weights, self.stride), (out, self.stride));
    }

    /// Adds to the gradients of the weights and the biases, given those of the outputs for `x`.
    pub fn add_gradients(&mut self, x: Batch, of_outputs: &[f32]) {
        let (left, shape) = (Strided { values: x.values, row: 1, column: x.stride }, [x.width, self.outputs, x.rows]);
        product_f32(Isa::current(), shape, left, (of_outputs, self.stride), (&mut self.weights.gradients, self.stride));
        let sums = &mut self.biases.gradients;
        vectorized!(of_outputs.chunks_exact(self.stride).for_each(|row| add_scaled(sums, 1.0, row)));
    }

    /// Writes the gradients of the inputs, given those of the outputs. `transposed` is room for the weights.
    pub fn backward(&self, of_outputs: &[f32], transposed: &mut Vec<f32>, out: &mut Vec<f32>) {
        let (rows, stride) = (of_outputs.len() / self.stride, self.inputs.next_multiple_of(LINE));
        transposed.clear();
        transposed.resize(self.outputs * stride, 0.0);
        for (output, column) in transposed.chunks_exact_mut(stride).enumerate() {
            column
                .iter_mut()
                .zip(self.weights.values.chunks_exact(self.stride))
                .for_each(|(to, row)| *to = row[output]);
        }
        out.clear();
        out.resize(rows * stride, 0.0);
        let left = Strided { values: of_outputs, row: self.stride, column: 1 };
        product_f32(Isa::current(), [rows, self.inputs, self.outputs], left, (transposed, stride), (out, stride));
    }
}

/// Replaces each z by its activation, as in [`form`](super::form), and writes the derivative there.
pub fn activate(units: &mut [f32], slopes: &mut Vec<f32>) {
    slopes.resize(units.len(), 0.0);
    vectorized!(for (z, slope) in units.iter_mut().zip(slopes) {
        let inverse = 1.0 / (1.0 + *z * *z).sqrt();
        let step = 0.5 + 0.5 * *z * inverse;
        (*z, *slope) = (*z * step, step + 0.5 * *z * inverse * inverse * inverse);
    });
}

/// y += factor·x.
#[inline(always)]
pub fn add_scaled(y: &mut [f32], factor: f32, x: &[f32]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * x);
}
