//! The four families: each turns examples and settings into a predictor. Rows of weight 0 are gone by now.

pub mod discriminant;
pub mod erm;
pub mod leave_one_out;
pub mod likelihood;
pub mod naive_bayes;
pub mod standard_errors;

use std::sync::Arc;

use crate::{
    error::{Result, Warning, ensure},
    predictor::{Linear, Predictor},
    solve::{Outcome, Stop, wide::Kernel},
    stats::Scatter,
};

/// A predictor, and how its fit went.
#[derive(Clone, Debug)]
pub struct Fit {
    pub predictor: Predictor,
    pub warnings: Vec<Warning>,
    pub iterations: usize,
    /// What a direct least-squares fit was solved from, so that diagnostics need no further pass.
    pub basis: Option<Arc<Basis>>,
}

/// The products of the columns, or else of the rows.
#[derive(Debug)]
pub enum Basis {
    Tall(Scatter),
    Wide(Kernel),
}

impl Fit {
    pub fn direct(predictor: Predictor) -> Self {
        Self { predictor, warnings: vec![], iterations: 1, basis: None }
    }

    fn solved(linear: Linear, outcome: Outcome) -> Self {
        let warnings =
            [outcome.separated.then_some(Warning::Separation), outcome.unconverged.then_some(Warning::NotConverged)];
        Self {
            predictor: Predictor::Linear(linear),
            warnings: warnings.into_iter().flatten().collect(),
            iterations: outcome.iterations,
            basis: None,
        }
    }
}

/// What all linear fits are told.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub intercept: bool,
    pub stop: Stop,
    /// An earlier fit to start from.
    pub start: Option<&'a Linear>,
}

/// The given priors, checked, or else the classes' shares of the weight. A class without rows gets −∞.
pub fn log_priors(weights: &[f64], priors: Option<&[f64]>) -> Result<Vec<f64>> {
    let shares = priors.unwrap_or(weights);
    ensure!(shares.len() == weights.len(), "there are {} priors for {} classes", shares.len(), weights.len());
    ensure!(shares.iter().all(|share| share.is_finite() && *share >= 0.0), "priors must be finite and not negative");
    let kept = || shares.iter().zip(weights).map(|(&share, &weight)| if weight > 0.0 { share } else { 0.0 });
    let total: f64 = kept().sum();
    ensure!(total > 0.0, "the priors of all classes that have rows are 0; raise one");
    Ok(kept().map(|share| (share / total).ln()).collect())
}
