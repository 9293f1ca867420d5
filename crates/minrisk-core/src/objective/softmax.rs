//! −ln P(y), with a score for each class and P(k) ∝ e^ηₖ.

use serde::{Deserialize, Serialize};

use super::{Link, Objective};
use crate::{dataset::Dataset, error::Result, matrix::Grid, stats::softmax};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Softmax;

impl Objective for Softmax {
    fn name(&self) -> &'static str {
        "logistic"
    }

    fn link(&self, _: bool) -> Link {
        Link::Softmax
    }

    fn check(&self, dataset: &Dataset) -> Result<()> {
        dataset.require_classes("softmax regression").map(drop)
    }

    fn best_constant(&self, mean: f64) -> f64 {
        mean.ln()
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        softmax(scores, targets, values);
        targets.iter().enumerate().for_each(|(i, &class)| scores[(class as usize, i)] -= 1.0);
    }

    fn hessians(&self, _: &[f64], scores: &mut Grid) {
        softmax(scores, &[], &mut vec![0.0; scores.columns()]);
    }

    fn gradients_and_hessians(&self, targets: &[f64], scores: &mut Grid, hessians: &mut Grid) {
        self.hessians(targets, scores);
        for class in 0..scores.rows() {
            hessians.row_mut(class).iter_mut().zip(scores.row(class)).for_each(|(hessian, p)| *hessian = p * (1.0 - p));
        }
        targets.iter().enumerate().for_each(|(i, &class)| scores[(class as usize, i)] -= 1.0);
    }
}
