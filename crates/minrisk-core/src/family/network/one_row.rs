//! A network's answer for a single row. Reading the weights takes most of its time, so they stay in single precision.

use minrisk_kernels::vectorized;

use super::form::{Layer, Network, activation};
use crate::family::interface::RowAnswerer;

/// The outputs whose sums stay in registers while the inputs pass by.
const BAND: usize = 32;

struct RowLayer {
    inputs: usize,
    /// Band after band, the weights of each input.
    weights: Vec<[f32; BAND]>,
    biases: Vec<f64>,
    outputs: Vec<f64>,
}

impl RowLayer {
    /// `None` if a weight needs double precision. Training gives no such weight, but an edited file may have one.
    fn new(Layer { weights, biases }: &Layer) -> Option<Self> {
        let band = |first: usize| {
            weights.iter().map(move |row| std::array::from_fn(|at| row.get(first + at).map_or(0.0, |&w| w as f32)))
        };
        weights.iter().flatten().all(|&weight| f64::from(weight as f32) == weight).then(|| Self {
            inputs: weights.rows(),
            weights: (0..biases.len()).step_by(BAND).flat_map(band).collect(),
            biases: biases.clone(),
            outputs: biases.clone(),
        })
    }

    /// `positions` is room for those of the inputs that are not 0.
    #[inline(always)]
    fn apply(&mut self, inputs: &[f64], positions: &mut [u32]) {
        let mut count = 0;
        for (position, &x) in (0..).zip(inputs) {
            positions[count] = position;
            count += usize::from(x != 0.0);
        }
        let bands = self.outputs.chunks_mut(BAND).zip(self.biases.chunks(BAND));
        for ((outputs, biases), weights) in bands.zip(self.weights.chunks_exact(self.inputs)) {
            let mut sums = [0.0; BAND];
            for &position in &positions[..count] {
                let (x, weights) = (inputs[position as usize], &weights[position as usize]);
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum += x * f64::from(weight);
                }
            }
            for ((output, bias), sum) in outputs.iter_mut().zip(biases).zip(sums) {
                *output = bias + sum;
            }
        }
    }
}

pub(super) fn answerer(network: &Network) -> Option<RowAnswerer> {
    let mut layers: Vec<RowLayer> = network.layers.iter().map(RowLayer::new).collect::<Option<_>>()?;
    let mut positions = vec![0; layers.iter().map(|layer| layer.inputs).max()?];
    let without_layers = Network { layers: vec![], ..network.clone() };
    Some(Box::new(move |row, means| {
        let (last, hidden) = layers.split_last_mut().expect("a layer");
        vectorized! {
            let mut inputs = row;
            for layer in hidden {
                layer.apply(inputs, &mut positions);
                for z in &mut layer.outputs {
                    *z = activation(*z);
                }
                inputs = &layer.outputs;
            }
            last.apply(inputs, &mut positions);
        }
        without_layers.rescale(&mut last.outputs);
        without_layers.link.row_means(&mut last.outputs, means);
    }))
}
