//! Minimisers of a mean training loss plus a penalty.

mod cholesky;
pub mod coordinate;
pub mod dual;
mod hessian;
mod implicit;
mod interior;
pub mod least_squares;
mod objective;
pub mod proximal;
pub mod quantile;
pub mod quasi_newton;
pub mod spectral;
pub mod wide;

pub use cholesky::Cholesky;
pub use hessian::{centre_classes, exact_hessian, hessian};
pub use objective::{Objective, RowLoss, largest_score};

/// The most entries that the Hessians or the covariances of all scores may have together.
pub const MOST_PRODUCTS: usize = 30_000_000;

/// l1·‖w‖₁ + l2/2·‖w‖², and whether w must not be negative. The intercept is free.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Penalty {
    pub l1: f64,
    pub l2: f64,
    pub positive: bool,
}

impl Penalty {
    pub fn l2(l2: f64) -> Self {
        Self { l2, ..Self::default() }
    }

    pub fn is_smooth(self) -> bool {
        self.l1 == 0.0 && !self.positive
    }
}

/// When an iterative solver stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    /// The estimated distance of the objective from its minimum, as a share of the objective.
    pub gap: f64,
    pub iterations: usize,
}

impl Stop {
    /// Where held-out rows cannot tell the fit from the minimum.
    pub const ROUGH: Self = Self { gap: 1e-5, iterations: 200 };
}

impl Default for Stop {
    fn default() -> Self {
        Self { gap: 1e-14, iterations: 1000 }
    }
}

/// How a solver ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub iterations: usize,
    pub unconverged: bool,
    pub separated: bool,
}
