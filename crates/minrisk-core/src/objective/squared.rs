//! ½(y − η)². Classes are fitted as one-hot targets.

use serde::{Deserialize, Serialize};

use super::{Link, Objective, interface::each_value_and_gradient};
use crate::{dataset::Dataset, error::Result, matrix::Grid};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Squared;

impl Objective for Squared {
    fn name(&self) -> &'static str {
        "least-squares"
    }

    fn link(&self, of_classes: bool) -> Link {
        if of_classes { Link::Simplex } else { Link::Identity }
    }

    fn check(&self, _: &Dataset) -> Result<()> {
        Ok(())
    }

    fn best_constant(&self, mean: f64) -> f64 {
        mean
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        each_value_and_gradient(
            targets,
            scores,
            values,
            #[inline(always)]
            |y, score| (0.5 * (score - y) * (score - y), score - y),
        );
    }

    fn hessians(&self, _: &[f64], scores: &mut Grid) {
        scores.row_mut(0).fill(1.0);
    }

    fn constant_hessian(&self) -> Option<f64> {
        Some(1.0)
    }
}
