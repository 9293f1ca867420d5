//! Linear models: fits along a path of penalties, and scores.

use minrisk_core::{
    Learner, Link, Scale,
    decide::Conditional,
    family::linear::{LeaveOneOut, Linear, Solved, solve_path},
};
use pyo3::prelude::*;

use crate::{
    answer::{Answer, Question},
    arrays::{Rows, Table, Vector},
    examples::{Examples, Inputs},
    run::{Result, ensure, run, worded},
};

/// η = coef·x + intercept. Where `centred` says the same, it is used, as it loses no digits on large inputs.
#[derive(FromPyObject, IntoPyObject)]
pub struct Coefficients(Table, Vector, Option<Centred>);

/// A centre, and the scores there.
type Centred = (Vector, Vector);

impl From<Linear> for Coefficients {
    fn from(linear: Linear) -> Self {
        let intercepts = Vector(linear.intercepts());
        Self(Table(linear.w), intercepts, Some((Vector(linear.centre), Vector(linear.offsets))))
    }
}

impl Coefficients {
    fn linear(self) -> Result<Linear> {
        let Self(Table(w), Vector(mut intercepts), centred) = self;
        let (k, d) = (w.rows(), w.columns());
        if let [shared] = intercepts[..] {
            intercepts = vec![shared; k];
        }
        ensure(k > 0 && intercepts.len() == k, "intercept_ needs one value for each row of coef_")?;
        let mut linear = Linear { centre: vec![], w, offsets: vec![], link: Link::Identity };
        if let Some((Vector(centre), Vector(offsets))) = centred.filter(|(centre, _)| centre.0.len() == d) {
            linear = Linear { centre, offsets, ..linear };
            if linear.offsets.len() == k && linear.intercepts() == intercepts {
                return Ok(linear);
            }
        }
        Ok(Linear { centre: vec![0.0; d], offsets: intercepts, ..linear })
    }
}

/// `minrisk._linear.Settings`.
#[derive(FromPyObject)]
pub struct Settings {
    loss: String,
    quantile: f64,
    power: f64,
    l1_ratio: f64,
    positive: bool,
    intercept: bool,
    gap: f64,
    iterations: usize,
    n_jobs: Option<isize>,
}

impl Settings {
    fn learner(&self, penalty: f64) -> Learner {
        let learner = match &*self.loss {
            "pinball" => return Learner::quantile(self.quantile).penalty(penalty).intercept(self.intercept),
            "log" => Learner::logistic(),
            "tweedie" => Learner::tweedie(self.power),
            "tweedie-identity" => Learner::tweedie_identity(self.power),
            _ => Learner::least_squares(),
        };
        (learner.penalty(penalty).l1_ratio(self.l1_ratio).positive(self.positive))
            .intercept(self.intercept)
            .tolerance(self.gap)
            .iterations(self.iterations)
    }
}

#[derive(IntoPyObject)]
pub struct LinearFit {
    coefficients: Coefficients,
    iterations: usize,
    warnings: Vec<(bool, String)>,
    /// If asked for and known: the smaller of XᵀX and X·Xᵀ, for X centred and weighted.
    gram: Option<Table>,
    /// If asked for: each output's duality gap.
    gaps: Option<Vector>,
}

/// One fit for each penalty. `extra` may ask for "gram" or "gaps".
#[pyfunction]
pub fn fit_linear(
    py: Python,
    examples: Examples,
    settings: Settings,
    penalties: Vec<f64>,
    start: Option<Coefficients>,
    extra: Option<&str>,
) -> PyResult<Vec<LinearFit>> {
    let data = examples.lend()?;
    run(py, settings.n_jobs, examples.size().saturating_mul(penalties.len()), || {
        let (data, start) = (data()?, start.map(Coefficients::linear).transpose()?);
        let path: Vec<Learner> = penalties.iter().map(|&penalty| settings.learner(penalty)).collect();
        let finish = |solved: Solved| {
            Ok(LinearFit {
                gram: (extra == Some("gram")).then(|| solved.gram(data.total_weight())).flatten().map(Table),
                gaps: (extra == Some("gaps")).then(|| solved.duality_gaps(&data)).transpose()?.map(Vector),
                iterations: solved.iterations(),
                warnings: worded(&solved.warnings()),
                coefficients: solved.linear.into(),
            })
        };
        solve_path(&path, &data, start.as_ref())?.into_iter().map(finish).collect()
    })
}

/// Ridge with exact leave-one-out residuals. `choose` gets, for each penalty, each output's mean squared residual, and
/// with `keep` the residuals of the rows of positive weight. It returns the positions of the penalties to fit.
#[pyfunction]
pub fn leave_one_out(
    py: Python,
    examples: Examples,
    penalties: Vec<f64>,
    intercept: bool,
    keep: bool,
    choose: Bound<PyAny>,
) -> PyResult<Vec<Coefficients>> {
    let (data, size) = (examples.lend()?, examples.size());
    let (data, mut all) = run(py, None, size.saturating_mul(penalties.len()), || {
        let data = data()?;
        let all = LeaveOneOut::compute(&data, &penalties, intercept, keep)?;
        Ok((data, all))
    })?;
    let (errors, residuals) = (std::mem::take(&mut all.errors), std::mem::take(&mut all.residuals));
    let chosen: Vec<usize> = choose.call1((Rows(errors, data.outputs()), Vector(residuals)))?.extract()?;
    run(py, None, size, || chosen.iter().map(|&at| Ok(all.fit(&data, penalties[at], intercept)?.into())).collect())
}

/// Beyond the scores themselves, a single score is taken as the log odds of the second of two classes.
#[pyfunction]
pub fn linear_answer(
    py: Python,
    x: Inputs,
    coefficients: Coefficients,
    question: Question,
    n_jobs: Option<isize>,
) -> PyResult<Answer> {
    let (matrix, k) = (x.lend()?, coefficients.0.0.rows());
    run(py, n_jobs, x.size().saturating_mul(k), || {
        let (x, linear) = (matrix()?, coefficients.linear()?);
        ensure(x.columns() == linear.centre.len(), "coef_ needs one value for each column of X")?;
        if k > 1 || question == Question::Scores {
            return question.answer(&x, k, |x, scale| linear.scores(x, scale));
        }
        let scores = linear.scores(&x, Scale::Raw)?;
        Ok(match question {
            Question::Mode => Answer::Choices(Rows(scores.iter().map(|&score| isize::from(score > 0.0)).collect(), 1)),
            Question::Probabilities => Answer::Numbers(Rows(Conditional::from_log_odds(&scores).means(), 2)),
            _ => Answer::Numbers(Rows(Conditional::from_log_odds(&scores).values().0.to_vec(), 2)),
        })
    })
}
