//! −ln P(y) for a count with the mean e^η, less the term without η.

use minrisk_kernels::math::exp;
use serde::{Deserialize, Serialize};

use super::{
    Link, Objective,
    interface::{each_hessian, each_value_and_gradient},
};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    matrix::Grid,
};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Poisson;

impl Objective for Poisson {
    fn name(&self) -> &'static str {
        "poisson"
    }

    fn link(&self, _: bool) -> Link {
        Link::Exp
    }

    fn check(&self, dataset: &Dataset) -> Result<()> {
        ensure!(!dataset.has_classes(), "Poisson regression predicts counts, but the target is a class");
        let lowest = dataset.lowest_target();
        ensure!(lowest >= 0.0, "Poisson regression needs targets that are not negative, but one is {lowest}");
        let all_vary = (0..dataset.outputs()).all(|output| dataset.target_mean(output) > 0.0);
        ensure!(all_vary, "Poisson regression needs a target above 0, but all are 0");
        Ok(())
    }

    fn best_constant(&self, mean: f64) -> f64 {
        mean.max(1e-100).ln()
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        each_value_and_gradient(
            targets,
            scores,
            values,
            #[inline(always)]
            |y, score| (exp(score) - y * score, exp(score) - y),
        );
    }

    fn hessians(&self, targets: &[f64], scores: &mut Grid) {
        each_hessian(
            targets,
            scores,
            #[inline(always)]
            |_, score| exp(score),
        );
    }

    fn least(&self, y: f64) -> f64 {
        if y > 0.0 { y - y * y.ln() } else { 0.0 }
    }
}
