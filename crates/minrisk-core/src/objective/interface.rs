//! What a training loss must say of itself.

use minrisk_kernels::vectorized;

use super::Link;
use crate::{dataset::Dataset, error::Result, matrix::Grid};

/// The training loss of a row, as a function of its scores η.
///
/// The methods take a tile of rows at a time, with a row of `scores` for each score and a column for each example. A
/// target is a number, 0 or 1 for one class, or for several scores the position of the true class among them.
pub trait Objective: Send + Sync {
    /// The name of a linear model that is trained on it.
    fn name(&self) -> &'static str;

    fn link(&self, of_classes: bool) -> Link;

    /// An error unless these targets are in its domain.
    fn check(&self, dataset: &Dataset) -> Result<()>;

    /// The score that suits all rows alike, given the mean of its target.
    fn best_constant(&self, mean: f64) -> f64;

    /// The lowest loss that the target allows. Tolerances are relative to the loss above it.
    fn least(&self, _y: f64) -> f64 {
        0.0
    }

    /// Writes each row's loss to `values`, and replaces its scores by the gradient.
    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]);

    /// Replaces a single score by its second derivative, and several by the p whose Hessian is diag(p) − p·pᵀ.
    fn hessians(&self, targets: &[f64], scores: &mut Grid);

    /// Replaces the scores by the gradient, and writes the diagonal of the Hessian, which has their shape.
    fn gradients_and_hessians(&self, targets: &[f64], scores: &mut Grid, hessians: &mut Grid) {
        hessians.row_mut(0).copy_from_slice(scores.row(0));
        self.hessians(targets, hessians);
        self.values_and_gradients(targets, scores, &mut vec![0.0; targets.len()]);
    }

    /// If the best constant for some rows is a quantile of their residuals, and not Newton's step: its level.
    fn quantile_level(&self) -> Option<f64> {
        None
    }

    /// The second derivative, if it is the same everywhere and so takes no pass.
    fn constant_hessian(&self) -> Option<f64> {
        None
    }
}

/// [`Objective::values_and_gradients`] for one score, from the formula of one row. Mark that `#[inline(always)]`.
#[inline(always)]
pub fn each_value_and_gradient(
    targets: &[f64],
    scores: &mut Grid,
    values: &mut [f64],
    formula: impl Fn(f64, f64) -> (f64, f64),
) {
    vectorized!(for ((&y, score), value) in targets.iter().zip(scores.row_mut(0)).zip(values) {
        (*value, *score) = formula(y, *score);
    });
}

/// [`Objective::hessians`] for one score, likewise.
#[inline(always)]
pub fn each_hessian(targets: &[f64], scores: &mut Grid, formula: impl Fn(f64, f64) -> f64) {
    vectorized!(for (&y, score) in targets.iter().zip(scores.row_mut(0)) {
        *score = formula(y, *score);
    });
}
