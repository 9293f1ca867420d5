//! q·(y − η) if η is too low, and (1 − q)·(η − y) otherwise. It has no curvature, so only trees are trained on it.

use serde::{Deserialize, Serialize};

use super::{Link, Objective, interface::each_value_and_gradient};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    matrix::Grid,
};

/// At the level q.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pinball(pub f64);

impl Objective for Pinball {
    fn name(&self) -> &'static str {
        "quantile"
    }

    fn link(&self, _: bool) -> Link {
        Link::Identity
    }

    fn check(&self, dataset: &Dataset) -> Result<()> {
        ensure!(!dataset.has_classes(), "a quantile is a number, but the target is a class");
        ensure!(self.0 > 0.0 && self.0 < 1.0, "the level of a quantile must lie between 0 and 1, not {}", self.0);
        Ok(())
    }

    /// Only a start: the best constant is a quantile.
    fn best_constant(&self, mean: f64) -> f64 {
        mean
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        each_value_and_gradient(
            targets,
            scores,
            values,
            #[inline(always)]
            |y, score| {
                let gradient = f64::from(score > y) - self.0;
                (gradient * (score - y), gradient)
            },
        );
    }

    fn hessians(&self, _: &[f64], scores: &mut Grid) {
        scores.row_mut(0).fill(1.0);
    }

    fn quantile_level(&self) -> Option<f64> {
        Some(self.0)
    }
}
