//! What every solver is told, and how it ends.

/// The most entries that the Hessians or the covariances of all scores may have together.
pub const MOST_PRODUCTS: usize = 30_000_000;

/// l1·‖w‖₁ + l2/2·‖w‖², and which of w must not be negative. The intercept is free.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Penalty {
    /// The factor of ‖w‖₁.
    pub l1: f64,
    /// The factor of ‖w‖²/2.
    pub l2: f64,
    /// So many of the first coefficients must not be negative.
    pub non_negative: usize,
}

impl Penalty {
    pub(crate) fn l2(l2: f64) -> Self {
        Self { l2, ..Self::default() }
    }

    pub(crate) fn is_smooth(self) -> bool {
        self.l1 == 0.0 && self.non_negative == 0
    }

    /// On this coefficient alone. Those from `penalised` on are intercepts.
    pub(crate) fn on(self, column: usize, penalised: usize) -> Self {
        if column < penalised {
            Self { non_negative: usize::from(column < self.non_negative), ..self }
        } else {
            Self::default()
        }
    }

    /// How hard a coefficient at 0 is drawn away from it, in a direction that it may take.
    pub(crate) fn allowed_pull(self, pull: f64) -> f64 {
        if self.non_negative > 0 { pull } else { pull.abs() }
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
    /// The same for the small fits that calibrate a model, which converge in a few steps.
    pub const AUXILIARY: Self = Self { iterations: 50, ..Self::ROUGH };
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

/// The largest side of a square matrix that a direct method factors.
pub const MOST_DIRECT: usize = 6000;
