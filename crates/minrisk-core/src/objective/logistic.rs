//! −ln P(y), with P(1) = 1/(1 + e^−η).

use minrisk_kernels::{
    math::{exp, ln_1p},
    vectorized,
};
use serde::{Deserialize, Serialize};

use super::{
    Link, Objective,
    interface::{each_hessian, each_value_and_gradient},
};
use crate::{dataset::Dataset, error::Result, matrix::Grid};

/// The log odds to start from where one class has nearly all the weight. Its Hessian is still above 0 there.
const STRONGEST_START: f64 = 30.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Logistic;

impl Objective for Logistic {
    fn name(&self) -> &'static str {
        "logistic"
    }

    fn link(&self, _: bool) -> Link {
        Link::Logit
    }

    fn check(&self, dataset: &Dataset) -> Result<()> {
        dataset.require_classes("logistic regression").map(drop)
    }

    fn best_constant(&self, mean: f64) -> f64 {
        (mean / (1.0 - mean)).ln().clamp(-STRONGEST_START, STRONGEST_START)
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        each_value_and_gradient(
            targets,
            scores,
            values,
            #[inline(always)]
            |y, score| {
                // From the smaller probability, which keeps its digits.
                let (odds, miss) = (exp(-score.abs()), f64::from(score > 0.0) - y);
                (ln_1p(odds) + miss * score, miss + (odds / (1.0 + odds)) * if score > 0.0 { -1.0 } else { 1.0 })
            },
        );
    }

    fn hessians(&self, targets: &[f64], scores: &mut Grid) {
        each_hessian(
            targets,
            scores,
            #[inline(always)]
            |_, score| {
                let odds = exp(-score.abs());
                odds / ((1.0 + odds) * (1.0 + odds))
            },
        );
    }

    /// One exponential serves both.
    fn gradients_and_hessians(&self, targets: &[f64], scores: &mut Grid, hessians: &mut Grid) {
        vectorized!(for ((&y, score), hessian) in targets.iter().zip(scores.row_mut(0)).zip(hessians.row_mut(0)) {
            let odds = exp(-score.abs());
            let smaller = odds / (1.0 + odds);
            *score = f64::from(*score > 0.0) - y + if *score > 0.0 { -smaller } else { smaller };
            *hessian = smaller * (1.0 - smaller);
        });
    }
}
