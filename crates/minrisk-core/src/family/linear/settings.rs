//! The settings of a linear model, and the solver that suits them.

use super::{
    LeaveOneOut, Linear, Solved,
    least_squares::fit_least_squares,
    likelihood::{fit_by_output, fit_logistic},
    quantile::fit_quantile,
    solved::Setup,
};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    family::plan::Size,
    objective::AnyObjective,
    solve::{MOST_DIRECT, Outcome, Penalty, Stop},
};

/// Where under one in so many features of a row is stored, passes are quicker than a factor of more than so many.
const SPARSE: usize = 20;
const MOST_DIRECT_IF_SPARSE: usize = 1500;

#[derive(Clone)]
pub struct LinearSettings {
    pub method: Method,
    pub penalty: f64,
    pub l1_ratio: f64,
    /// So many of the first coefficients must not be negative.
    pub non_negative: usize,
    pub intercept: bool,
    pub stop: Stop,
    pub with_errors: bool,
}

#[derive(Clone)]
pub enum Method {
    Smooth(AnyObjective),
    /// The pinball loss at this level.
    Quantile(f64),
    /// Ridge, with the best of these penalties.
    LeaveOneOut(Vec<f64>),
}

impl Method {
    pub fn is_smooth(&self) -> bool {
        matches!(self, Self::Smooth(_))
    }

    pub fn is_squared(&self) -> bool {
        matches!(self, Self::Smooth(AnyObjective::Squared(_)))
    }

    /// Whether its loss is a negative log likelihood whose scale is known, or is estimated with the fit.
    pub fn has_standard_errors(&self) -> bool {
        self.is_likelihood() && !matches!(self, Self::Smooth(AnyObjective::Tweedie(_)))
    }

    /// Whether its loss is known to be a negative log likelihood.
    pub fn is_likelihood(&self) -> bool {
        self.is_smooth() && !matches!(self, Self::Smooth(AnyObjective::Custom(_)))
    }
}

impl LinearSettings {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            penalty: 0.0,
            l1_ratio: 0.0,
            non_negative: 0,
            intercept: true,
            stop: Stop::default(),
            with_errors: false,
        }
    }

    pub fn smooth(objective: impl Into<AnyObjective>) -> Self {
        Self::new(Method::Smooth(objective.into()))
    }

    pub fn quantile(level: f64) -> Self {
        Self { l1_ratio: 1.0, ..Self::new(Method::Quantile(level)) }
    }

    /// Whether each penalty of a path takes passes of its own over rows of such features.
    pub fn is_iterative(&self, Size { width, stored }: Size) -> bool {
        !self.method.is_squared() || width > MOST_DIRECT.min(MOST_DIRECT_IF_SPARSE.max(SPARSE * stored))
    }

    /// The same with each of these penalties.
    pub fn path(&self, penalties: &[f64]) -> Vec<Self> {
        penalties.iter().map(|&penalty| Self { penalty, ..self.clone() }).collect()
    }

    /// The fits of settings that differ only in their penalties.
    pub fn solve(path: &[Self], dataset: &Dataset, start: Option<&Linear>) -> Result<Vec<Solved>> {
        let Some(first) = path.first() else { return Ok(vec![]) };
        let penalties = path.iter().map(Self::checked_penalty).collect::<Result<Vec<_>>>()?;
        let (intercept, setup) = (
            first.intercept,
            Setup { intercept: first.intercept, stop: first.stop, start, with_errors: first.with_errors },
        );
        let fits = match &first.method {
            Method::Smooth(objective) => {
                objective.check(dataset)?;
                // Two objectives have solvers of their own. Any other gets the general ones.
                if first.method.is_squared() {
                    fit_least_squares(dataset, &penalties, setup)?
                } else if let AnyObjective::Logistic(_) = objective {
                    fit_logistic(dataset, &penalties, setup)?
                } else {
                    fit_by_output(dataset, objective, &penalties, setup)?
                }
            }
            Method::Quantile(level) => {
                path.iter().map(|own| fit_quantile(dataset, *level, own.penalty, intercept)).collect::<Result<_>>()?
            }
            Method::LeaveOneOut(ridges) => {
                let all = LeaveOneOut::compute(dataset, ridges, intercept, false)?;
                let linear = all.fit(dataset, ridges[all.best(dataset.outputs())], intercept)?;
                vec![Solved::new(linear, Outcome::default())]
            }
        };
        Ok(fits.into_iter().zip(penalties).map(|(fit, penalty)| Solved { penalty, ..fit }).collect())
    }

    fn checked_penalty(&self) -> Result<Penalty> {
        let (penalty, ratio) = (self.penalty, self.l1_ratio);
        ensure!((0.0..=1e300).contains(&penalty), "the penalty must be finite and not negative, not {penalty}");
        ensure!((0.0..=1.0).contains(&ratio), "the L1 ratio must lie from 0 to 1, not {ratio}");
        ensure!(self.stop.gap >= 0.0, "the tolerance must not be negative, not {}", self.stop.gap);
        Ok(Penalty { l1: penalty * ratio, l2: penalty * (1.0 - ratio), non_negative: self.non_negative })
    }
}
