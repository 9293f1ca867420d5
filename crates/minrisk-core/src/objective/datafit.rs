//! A user's own training loss.

use super::{
    Link, Objective,
    interface::{each_hessian, each_value_and_gradient},
};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    matrix::Grid,
};

/// The training loss of one row, as a convex function of its linear score η = w·x + b.
///
/// Implement it, and [`Learner::custom`](crate::Learner::custom) fits it with every penalty and solver.
///
/// ```
/// use minrisk::{Data, Datafit, Learner, Matrix};
///
/// /// Squared for residuals up to 1, and absolute beyond.
/// struct Huber;
///
/// impl Datafit for Huber {
///     fn value(&self, y: f64, score: f64) -> f64 {
///         let slope = self.slope(y, score);
///         slope * (score - y) - slope * slope / 2.0
///     }
///     fn slope(&self, y: f64, score: f64) -> f64 {
///         (score - y).clamp(-1.0, 1.0)
///     }
///     fn curvature(&self, y: f64, score: f64) -> f64 {
///         1.0 / (score - y).abs().max(1.0)
///     }
/// }
///
/// let x = Matrix::by_rows(&[-2.0, -1.0, 0.0, 1.0, 2.0], 1)?;
/// let model = Learner::custom(Huber).fit(&Data::numbers(x, &[-4.0, -2.0, 100.0, 2.0, 4.0])?)?;
/// assert!((model.coefficients()[0].estimate - 0.25).abs() < 1e-6); // least squares has an intercept of 20
/// # Ok::<(), minrisk::Error>(())
/// ```
pub trait Datafit: Send + Sync {
    /// The loss at `score` when the target is `y`. Two classes have the targets 0 and 1.
    fn value(&self, y: f64, score: f64) -> f64;

    /// Its derivative by the score.
    fn slope(&self, y: f64, score: f64) -> f64;

    /// Its second derivative, or a positive stand-in: this steers the solver, but does not change the answer.
    fn curvature(&self, y: f64, score: f64) -> f64;

    /// The lowest loss that `y` allows. Tolerances are relative to the loss above it.
    fn least(&self, _y: f64) -> f64 {
        0.0
    }

    /// A good score to start from, given the mean target.
    fn start(&self, _mean: f64) -> f64 {
        0.0
    }
}

/// A user's [`Datafit`] as an objective. For two classes, its score is taken as the log odds of the second.
pub struct Custom<D>(pub D);

impl<D: Datafit> Objective for Custom<D> {
    fn name(&self) -> &'static str {
        "custom"
    }

    fn link(&self, of_classes: bool) -> Link {
        if of_classes { Link::Logit } else { Link::Identity }
    }

    fn check(&self, dataset: &Dataset) -> Result<()> {
        let classes = dataset.labels().len();
        ensure!(classes == 0 || classes == 2, "a loss of one score takes two classes, not {classes}");
        Ok(())
    }

    fn best_constant(&self, mean: f64) -> f64 {
        self.0.start(mean)
    }

    fn least(&self, y: f64) -> f64 {
        self.0.least(y)
    }

    fn values_and_gradients(&self, targets: &[f64], scores: &mut Grid, values: &mut [f64]) {
        each_value_and_gradient(
            targets,
            scores,
            values,
            #[inline(always)]
            |y, score| (self.0.value(y, score), self.0.slope(y, score)),
        );
    }

    fn hessians(&self, targets: &[f64], scores: &mut Grid) {
        each_hessian(
            targets,
            scores,
            #[inline(always)]
            |y, score| self.0.curvature(y, score),
        );
    }
}
