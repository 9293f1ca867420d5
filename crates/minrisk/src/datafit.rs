//! The per-row losses that linear models are trained on.

use crate::matrix::kernels::{
    math::{exp, ln_1p},
    vectorized,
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

    /// Writes each row's value, and replaces its score by its slope.
    #[doc(hidden)]
    fn values_and_slopes(&self, targets: &[f64], scores: &mut [f64], values: &mut [f64]) {
        vectorized!(for ((&y, score), value) in targets.iter().zip(scores).zip(values) {
            (*value, *score) = (self.value(y, *score), self.slope(y, *score));
        });
    }

    /// Replaces each row's score by its curvature.
    #[doc(hidden)]
    fn curvatures(&self, targets: &[f64], scores: &mut [f64]) {
        vectorized!(targets.iter().zip(scores).for_each(|(&y, score)| *score = self.curvature(y, *score)));
    }
}

/// ½(y − η)².
pub struct Squared;

impl Datafit for Squared {
    #[inline(always)]
    fn value(&self, y: f64, score: f64) -> f64 {
        0.5 * (score - y) * (score - y)
    }

    #[inline(always)]
    fn slope(&self, y: f64, score: f64) -> f64 {
        score - y
    }

    #[inline(always)]
    fn curvature(&self, _: f64, _: f64) -> f64 {
        1.0
    }

    fn start(&self, mean: f64) -> f64 {
        mean
    }
}

/// −ln P(y) with P(1) = 1/(1 + e^−η).
pub struct Logistic;

impl Datafit for Logistic {
    #[inline(always)]
    fn value(&self, y: f64, score: f64) -> f64 {
        ln_1p(exp(-score.abs())) + (f64::from(score > 0.0) - y) * score
    }

    #[inline(always)]
    fn slope(&self, y: f64, score: f64) -> f64 {
        // From the smaller probability, which keeps its digits.
        let odds = exp(-score.abs());
        (f64::from(score > 0.0) - y) + (odds / (1.0 + odds)) * if score > 0.0 { -1.0 } else { 1.0 }
    }

    #[inline(always)]
    fn curvature(&self, _: f64, score: f64) -> f64 {
        let odds = exp(-score.abs());
        odds / ((1.0 + odds) * (1.0 + odds))
    }

    fn start(&self, mean: f64) -> f64 {
        (mean / (1.0 - mean)).ln().clamp(-30.0, 30.0)
    }
}

/// −ln P(y) with mean e^η, less the term without η.
pub struct Poisson;

impl Datafit for Poisson {
    #[inline(always)]
    fn value(&self, y: f64, score: f64) -> f64 {
        exp(score) - y * score
    }

    #[inline(always)]
    fn slope(&self, y: f64, score: f64) -> f64 {
        exp(score) - y
    }

    #[inline(always)]
    fn curvature(&self, _: f64, score: f64) -> f64 {
        exp(score)
    }

    fn least(&self, y: f64) -> f64 {
        if y > 0.0 { y - y * y.ln() } else { 0.0 }
    }

    fn start(&self, mean: f64) -> f64 {
        mean.max(1e-100).ln()
    }
}
