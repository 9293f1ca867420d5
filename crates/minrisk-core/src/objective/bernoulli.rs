//! The logistic loss of each of several tags, whose targets are 0 and 1.

use serde::{Deserialize, Serialize};

use super::{Link, Objective, logistic::Logistic};
use crate::{dataset::Dataset, error::Result, matrix::Grid};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Bernoulli;

impl Objective for Bernoulli {
    fn name(&self) -> &'static str {
        Logistic.name()
    }

    fn link(&self, _: bool) -> Link {
        Link::Sigmoid
    }

    /// Only a search trains on it, and that has checked the tags.
    fn check(&self, _: &Dataset) -> Result<()> {
        Ok(())
    }

    fn best_constant(&self, mean: f64) -> f64 {
        Logistic.best_constant(mean)
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        Logistic.values_and_gradients(targets, scores, values);
    }

    fn hessians(&self, targets: &[f64], scores: &mut Grid) {
        Logistic.hessians(targets, scores);
    }

    fn gradients_and_hessians(&self, targets: &[f64], scores: &mut Grid, hessians: &mut Grid) {
        Logistic.gradients_and_hessians(targets, scores, hessians);
    }
}
