//! A fitted network. Its weights have single precision, and its answers are computed in double.

use minrisk_kernels::{
    Isa,
    math::add_scaled,
    parallel::{block_rows, fill, pieces},
    product, vectorized,
};

use crate::{
    decide::{Conditional, Rule},
    error::{Result, ensure, invalid},
    family::interface::{Answer, Form, LinkedScores, RowAnswerer},
    matrix::{Grid, Matrix},
    objective::Link,
    onnx::{Value, linked},
    stats::normalize_logs,
    validity::{are_finite, are_log_priors, are_logs, is_grid},
};

/// So many rows pass through the layers together, and stay in the cache meanwhile.
const TILE_ROWS: usize = 48;
/// No weight of a fit comes near this, and the sums of so many layers of them cannot overflow.
const LARGEST_WEIGHT: f64 = 1e9;
const MOST_LAYERS: usize = 8;

/// The scores are `offsets` + `scales`·(the last layer's outputs). The other layers' outputs pass through [`activation`].
#[derive(Clone, Debug)]
pub struct Network {
    pub layers: Vec<Layer>,
    pub scales: Vec<f64>,
    /// −∞ for a class that had no rows.
    pub offsets: Vec<f64>,
    pub link: Link,
}

/// x·`weights` + `biases`.
#[derive(Clone, Debug)]
pub struct Layer {
    /// One row for each input. That of a category's indicator is its embedding.
    pub weights: Grid,
    pub biases: Vec<f64>,
}

/// z times a step from 0 to 1 that needs no exponential: a smooth max(z, 0).
#[inline(always)]
pub(super) fn activation(z: f64) -> f64 {
    0.5 * z * (1.0 + z / (1.0 + z * z).sqrt())
}

impl Layer {
    fn biases_for(&self, rows: usize) -> Grid {
        let mut out = Grid::zeros(rows, self.biases.len());
        (0..rows).for_each(|i| out.row_mut(i).copy_from_slice(&self.biases));
        out
    }

    fn of_dense(&self, inputs: &Grid, rows: usize) -> Grid {
        let (mut out, shape) = (self.biases_for(rows), [rows, self.biases.len(), self.weights.rows()]);
        product(Isa::current(), shape, inputs.left(0, 0), self.weights.at(0, 0), out.at_mut(0, 0));
        out
    }

    fn of_rows(&self, x: &Matrix, rows: std::ops::Range<usize>) -> Grid {
        if !x.is_sparse() {
            let mut inputs = Grid::zeros(rows.len(), x.columns());
            x.load(rows.clone(), &vec![0.0; x.columns()], &mut inputs);
            return self.of_dense(&inputs, rows.len());
        }
        let mut out = self.biases_for(rows.len());
        for (at, i) in rows.enumerate() {
            x.entries(i, |j, value| add_scaled(out.row_mut(at), value, self.weights.row(j)));
        }
        out
    }
}

impl Network {
    /// From one row's outputs of the last layer to its scores.
    pub(super) fn rescale(&self, outputs: &mut [f64]) {
        (0..outputs.len()).for_each(|k| outputs[k] = self.offsets[k] + self.scales[k] * outputs[k]);
    }
}

impl Form for Network {
    fn columns(&self) -> usize {
        self.layers[0].weights.rows()
    }

    fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        let (width, products) = (self.offsets.len(), self.layers.iter().map(|layer| layer.biases.len().pow(2)));
        let mut scores = vec![0.0; x.rows() * width];
        fill(&mut scores, width, block_rows(products.sum::<usize>() / 4, 0).max(TILE_ROWS), |rows, scores| {
            for (rows, scores) in pieces(rows, TILE_ROWS).zip(scores.chunks_mut(TILE_ROWS * width)) {
                let mut units = self.layers[0].of_rows(x, rows.clone());
                for layer in &self.layers[1..] {
                    vectorized!(units.at_mut(0, 0).0.iter_mut().for_each(|z| *z = activation(*z)));
                    units = layer.of_dense(&units, rows.len());
                }
                scores.chunks_exact_mut(width).zip(units.iter()).for_each(|(out, own)| out.copy_from_slice(own));
            }
        });
        if !are_finite(&scores, scores.len()) {
            return Err(x.why_not_finite());
        }
        for scores in scores.chunks_exact_mut(width) {
            self.rescale(scores);
            if self.link == Link::Softmax {
                normalize_logs(scores);
            }
        }
        Ok(self.link.conditional(scores, width))
    }

    fn row_answerer(&self, _: &Rule) -> Option<RowAnswerer> {
        super::one_row::answerer(self)
    }

    fn gives_distribution(&self) -> bool {
        false
    }

    fn linked_scores(&mut self) -> Option<LinkedScores<'_>> {
        Some(LinkedScores { link: &mut self.link, offsets: &mut self.offsets })
    }

    fn check(&self) -> Result<Answer> {
        let Self { layers, scales, offsets, link } = self;
        ensure!((1..=MOST_LAYERS).contains(&layers.len()), "its network has {} layers", layers.len());
        let mut width = self.columns();
        for Layer { weights, biases } in layers {
            let is_moderate = weights.iter().flatten().chain(biases).all(|weight| weight.abs() <= LARGEST_WEIGHT);
            ensure!(
                is_moderate && is_grid(weights, width, biases.len()),
                "a layer of its network does not fit the last"
            );
            width = biases.len();
        }
        ensure!(are_finite(scales, width), "the scales of its network do not fit its last layer");
        match link {
            Link::Identity | Link::Exp | Link::Sigmoid if are_finite(offsets, width) => Ok(Answer::Numbers(width)),
            Link::Logit if width == 1 && are_logs(offsets, 1) => Ok(Answer::Classes(2)),
            Link::Softmax if are_log_priors(offsets, width) => Ok(Answer::Classes(width)),
            _ => Err(invalid!("its offsets and its link do not fit its last layer")),
        }
    }

    fn graph<'g>(&self, x: Value<'g>, _: &Rule) -> Result<Value<'g>> {
        let through = |x: Value<'g>, layer: &Layer| x.zip("MatMul", &layer.weights) + &layer.biases;
        let activated = |z: Value<'g>| z * 0.5 * (z / (z * z + 1.0).map("Sqrt") + 1.0);
        let outputs =
            self.layers[1..].iter().fold(through(x, &self.layers[0]), |z, layer| through(activated(z), layer));
        let offsets: Vec<f64> = self.offsets.iter().map(|offset| offset.max(-1e300)).collect();
        Ok(linked(self.link, outputs * &self.scales + &offsets, offsets.len()))
    }
}
