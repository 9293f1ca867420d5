//! What a linear fit is told, and what it gives.

use std::sync::Arc;

use super::Linear;
use crate::{
    error::Warning,
    matrix::Grid,
    solve::{Outcome, Penalty, Stop, least_squares::Solution, wide::Kernel},
    stats::Scatter,
};

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub intercept: bool,
    pub stop: Stop,
    /// An earlier fit to start from.
    pub start: Option<&'a Linear>,
    /// Whether standard errors will be made from the fit's products, which then need all their digits.
    pub with_errors: bool,
}

/// A linear model, and how its fit went.
pub struct Solved {
    /// The model.
    pub linear: Linear,
    pub(super) outcome: Outcome,
    pub(super) penalty: Penalty,
    /// What a direct least-squares fit was solved from, so that diagnostics need no further pass.
    pub(super) products: Option<Arc<Products>>,
}

/// The products of the columns, or else of the rows.
pub enum Products {
    Tall(Scatter),
    Wide(Kernel),
}

impl Solved {
    pub(super) fn new(linear: Linear, outcome: Outcome) -> Self {
        Self { linear, outcome, penalty: Penalty::default(), products: None }
    }

    /// The steps that the solver took.
    pub fn iterations(&self) -> usize {
        self.outcome.iterations
    }

    /// Reasons to doubt the fit.
    pub fn warnings(&self) -> Vec<Warning> {
        let Outcome { separated, unconverged, .. } = self.outcome;
        [separated.then_some(Warning::Separation), unconverged.then_some(Warning::NotConverged)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// After a direct least-squares fit: the smaller of XᵀX and X·Xᵀ, for X weighted, and centred if there is an intercept.
    pub fn gram(&self, total_weight: f64) -> Option<Grid> {
        let mut gram = match self.products.as_deref()? {
            Products::Tall(scatter) => scatter.xx.clone(),
            Products::Wide(kernel) => kernel.unfilled(),
        };
        gram.scale(total_weight);
        Some(gram)
    }
}

/// The fits of single outputs about one centre, as one.
pub fn stack<'a>(fits: impl Iterator<Item = &'a (Solution, Outcome)>) -> (Solution, Outcome) {
    let (solutions, outcomes): (Vec<&Solution>, Vec<&Outcome>) =
        fits.map(|(solution, outcome)| (solution, outcome)).unzip();
    let solution = Solution {
        centre: solutions[0].centre.clone(),
        w: Grid::from_fn(solutions.len(), solutions[0].centre.len(), |k, j| solutions[k].w[(0, j)]),
        offsets: solutions.iter().map(|solution| solution.offsets[0]).collect(),
    };
    let outcome = Outcome {
        iterations: outcomes.iter().map(|outcome| outcome.iterations).max().unwrap_or(0),
        unconverged: outcomes.iter().any(|outcome| outcome.unconverged),
        separated: outcomes.iter().any(|outcome| outcome.separated),
    };
    (solution, outcome)
}
