//! What a family of models provides: its settings, its candidates, its fit and its fitted form.

use std::{any::Any, ops::ControlFlow};

pub use super::named::{NamedModel, Predicts};
use super::{Plan, Recipe};
use crate::{
    dataset::{Dataset, PassReader},
    decide::{Conditional, Rule},
    error::{Result, Warning, invalid},
    features::{Coding, Span},
    matrix::{Grid, Matrix},
    objective::{AnyObjective, Link},
    onnx::Value,
};

/// The settings of one model of a family.
pub trait Family: Clone + Send + Sync + Sized {
    /// What a fit gives.
    type Form: Form + Clone;

    /// The names by which a user asks for its models.
    const MODELS: &[NamedModel];

    /// The passes of its own that a worker must know.
    const PASSES: &[PassReader];

    /// The recipes that are worth their work at this stage of a plan. A model that the user named and that cannot be
    /// fitted is an error.
    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>>;

    /// A fit for each of some settings that [share their work](Self::shares_work_with). `start` is the fit to a sample.
    fn fit_path(path: &[Self], dataset: &Dataset, start: Option<&Self::Form>) -> Result<Vec<Result<Fit<Self::Form>>>>;

    /// Shows `judge` what each of those fits answers for `x`, and may end the path where it says to.
    fn walk(path: &[Self], dataset: &Dataset, x: &Matrix, judge: Judge) -> Result<Forms<Self::Form>> {
        Ok(kept(show(Self::fit_path(path, dataset, None)?, judge, |form| form.conditional(x))))
    }

    /// Whether the two differ only in what is tuned.
    fn shares_work_with(&self, other: &Self) -> bool;

    fn name(&self) -> &'static str;

    /// The setting that is usually tuned, in words; empty if it is the default.
    fn setting(&self) -> String;

    /// What differs between these settings and others on their path.
    fn tuned(&self, other: &Self) -> Tuned;

    /// For this share of the rows that it was tuned on.
    fn rescaled(&self, share: f64, precision: Precision) -> Self;

    fn estimate(&self) -> Estimate;

    /// Takes what it must know of the columns of a representation that has codes for categories.
    fn learn_codings(&mut self, _codings: &[Coding], _spans: &[Span]) {}

    /// Whether its answer under this loss can be kept from falling as some of its features rise.
    fn can_be_monotone(&self, _rule: &Rule) -> bool {
        false
    }

    /// Keeps it so for the features at these positions. They are the first ones, unless the features are a tree's.
    fn keep_rising(&mut self, _features: &[usize]) {}

    /// P(y), if the user gave it.
    fn priors(&self) -> Option<&[f64]> {
        None
    }

    /// Whether [`standard_errors`](Self::standard_errors) are asked for, and valid.
    fn gives_standard_errors(&self) -> bool {
        false
    }

    /// For each score of a fit to these rows: that of the intercept, and then those of the coefficients.
    fn standard_errors(&self, _dataset: &Dataset, _form: &Self::Form) -> Result<Option<Grid>> {
        Ok(None)
    }
}

/// A fitted predictor of features.
pub trait Form: Any + Send + Sync {
    /// The number of input columns.
    fn columns(&self) -> usize;

    /// What it knows of P(y | x), for rows of that many columns.
    fn conditional(&self, x: &Matrix) -> Result<Conditional>;

    /// As much of that as this rule needs.
    fn conditional_for(&self, x: &Matrix, _rule: &Rule) -> Result<Conditional> {
        self.conditional(x)
    }

    /// The same for single rows and without allocating, if it has a way.
    fn row_answerer(&self, _rule: &Rule) -> Option<RowAnswerer> {
        None
    }

    /// Whether it answers numbers with a whole distribution, and so serves any loss.
    fn gives_distribution(&self) -> bool;

    /// Its link and its intercepts, if its answers are a link of scores.
    fn linked_scores(&mut self) -> Option<LinkedScores<'_>>;

    /// What it answers with. It fails for values, read from a file, that no fit gives or that could make it panic.
    fn check(&self) -> Result<Answer>;

    /// Its log probabilities, or its Bayes action for numbers, as part of an ONNX graph.
    fn graph<'g>(&self, x: Value<'g>, rule: &Rule) -> Result<Value<'g>>;
}

/// Takes a row, and writes the probability of each class or the answer for each output. A row that has no answer gets NaN.
pub type RowAnswerer = Box<dyn FnMut(&[f64], &mut [f64]) + Send>;

/// Is shown the answers of each setting of a path in turn, and says whether to go on.
pub type Judge<'a> = &'a mut dyn FnMut(Result<Conditional>) -> ControlFlow<()>;

/// Gives the form at a position of a path that was walked so far.
pub type Forms<F> = Box<dyn Fn(usize) -> Result<F> + Send + Sync>;

/// Shows `judge` the answers of fits that are all made already, and gives their forms.
pub fn show<F>(fits: Vec<Result<Fit<F>>>, judge: Judge, answer: impl Fn(&F) -> Result<Conditional>) -> Vec<Option<F>> {
    let mut forms = vec![];
    for fit in fits {
        let (answer, form) = fit.map_or_else(|error| (Err(error), None), |fit| (answer(&fit.form), Some(fit.form)));
        forms.push(form);
        if judge(answer).is_break() {
            break;
        }
    }
    forms
}

/// These forms, of which some may have failed.
pub fn kept<F: Form + Clone>(forms: Vec<Option<F>>) -> Forms<F> {
    Box::new(move |at| forms[at].clone().ok_or_else(|| invalid!("this setting could not be fitted")))
}

/// A fitted form, and reasons to doubt it.
pub struct Fit<F> {
    pub form: F,
    pub warnings: Vec<Warning>,
}

impl<F> Fit<F> {
    pub fn new(form: F) -> Self {
        Self { form, warnings: vec![] }
    }
}

/// What a fit estimates of P(y | x).
#[derive(Clone, Copy, PartialEq)]
pub enum Estimate {
    /// All of it.
    Distribution,
    Mean,
    /// The mean, through a link that keeps it above 0.
    PositiveMean,
    Quantile(f64),
    /// Whatever minimises the user's training loss.
    Unknown,
}

impl Estimate {
    /// That of a flexible model whose training loss is not the usual one.
    pub fn trained_on(objective: &AnyObjective) -> Self {
        let mean = if objective.link(false).is_positive() { Self::PositiveMean } else { Self::Unknown };
        objective.quantile_level().map_or(mean, Self::Quantile)
    }
}

/// How near an iterative fit comes to its minimum.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// As its settings say.
    Full,
    /// Until out-of-fold rows cannot tell the difference.
    Rough,
}

/// The setting that varies along a path.
pub struct Tuned {
    pub name: &'static str,
    pub value: f64,
    /// Tells apart the curves of a path that varies a second setting too.
    pub curve: usize,
}

impl Tuned {
    pub fn new(name: &'static str, value: f64) -> Self {
        Self { name, value, curve: 0 }
    }
}

pub struct LinkedScores<'a> {
    pub link: &'a mut Link,
    /// What is added to each score.
    pub offsets: &'a mut [f64],
}

/// What a form answers with: so many classes, or so many numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Classes(usize),
    Numbers(usize),
}
