//! Half the deviance of a distribution whose variance is μᵖ, less the term without μ: μ^(2−p)/(2 − p) − y·μ^(1−p)/(1 − p).
//!
//! The power 2 is the gamma distribution, and those between 1 and 2 are sums of a Poisson number of gamma amounts.

use minrisk_kernels::math::exp;
use serde::{Deserialize, Serialize};

use super::{
    HIGHEST_EXPONENT, Link, Objective,
    interface::{each_hessian, each_value_and_gradient},
};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    matrix::Grid,
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Tweedie {
    pub power: f64,
    /// Whether the mean μ is e^η. Otherwise it is η, which must stay above 0.
    pub is_exponential: bool,
}

impl Tweedie {
    pub fn exponential(power: f64) -> Self {
        Self { power, is_exponential: true }
    }

    /// μ^(1−p) and μ^(2−p).
    #[inline(always)]
    fn powers(self, log_mean: f64) -> [f64; 2] {
        [1.0, 2.0].map(|base| exp(((base - self.power) * log_mean).clamp(-HIGHEST_EXPONENT, HIGHEST_EXPONENT)))
    }

    /// The loss, and its derivative by ln μ. Where an exponent is 0, μ⁰/0 stands for ln μ.
    #[inline(always)]
    fn value_and_gradient(self, y: f64, log_mean: f64) -> (f64, f64) {
        let ([lower, higher], p) = (self.powers(log_mean), self.power);
        let integral = |power: f64, exponent: f64| if exponent == 0.0 { log_mean } else { power / exponent };
        (integral(higher, 2.0 - p) - y * integral(lower, 1.0 - p), higher - y * lower)
    }
}

impl Objective for Tweedie {
    fn name(&self) -> &'static str {
        if self.power == 2.0 { "gamma" } else { "tweedie" }
    }

    fn link(&self, _: bool) -> Link {
        if self.is_exponential { Link::Exp } else { Link::Identity }
    }

    fn check(&self, dataset: &Dataset) -> Result<()> {
        let (name, p) = (self.name(), self.power);
        ensure!(
            p.is_finite() && (p <= 0.0 || p >= 1.0),
            "no Tweedie distribution has the power {p}; use 0, or 1 or more"
        );
        ensure!(!dataset.has_classes(), "{name} regression predicts amounts, but the target is a class");
        let lowest = dataset.lowest_target();
        ensure!(p < 2.0 || lowest > 0.0, "{name} regression needs targets above 0, but one is {lowest}");
        ensure!(p < 1.0 || lowest >= 0.0, "{name} regression needs targets that are not negative, but one is {lowest}");
        let are_positive = (0..dataset.outputs()).all(|output| dataset.target_mean(output) > 0.0);
        ensure!(are_positive, "{name} regression needs targets whose mean is above 0");
        Ok(())
    }

    fn best_constant(&self, mean: f64) -> f64 {
        if self.is_exponential { mean.max(1e-100).ln() } else { mean }
    }

    fn least(&self, y: f64) -> f64 {
        if y > 0.0 { self.value_and_gradient(y, y.ln()).0 } else { 0.0 }
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        if !self.is_exponential {
            return each_value_and_gradient(targets, scores, values, |y, mean| {
                let (value, gradient) = self.value_and_gradient(y, mean.ln());
                if mean > 0.0 { (value, gradient / mean) } else { (f64::INFINITY, 0.0) }
            });
        }
        each_value_and_gradient(
            targets,
            scores,
            values,
            #[inline(always)]
            |y, score| self.value_and_gradient(y, score),
        );
    }

    /// Where the loss need not be convex, its expected Hessian stands in, as in Fisher scoring.
    fn hessians(&self, targets: &[f64], scores: &mut Grid) {
        if !self.is_exponential {
            return each_hessian(targets, scores, |_, mean| mean.powf(-self.power));
        }
        let observed = if (1.0..=2.0).contains(&self.power) { self.power - 1.0 } else { 0.0 };
        each_hessian(
            targets,
            scores,
            #[inline(always)]
            |y, score| {
                let [lower, higher] = self.powers(score);
                (1.0 - observed) * higher + observed * y * lower
            },
        );
    }
}
