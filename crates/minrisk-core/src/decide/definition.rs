//! What a loss must say of itself.

use std::sync::Arc;

use super::Domain;
use crate::error::Result;

/// A loss, for each kind of target that it applies to.
pub struct Definition<'a> {
    pub classes: Option<ForClasses<'a>>,
    pub numbers: Option<ForNumbers<'a>>,
}

pub struct ForClasses<'a> {
    /// What its risk is, in words.
    pub risk: &'static str,
    /// Lays it out for some classes.
    #[allow(clippy::type_complexity)]
    pub cost: Box<dyn Fn(&Context) -> Result<ClassCost> + 'a>,
}

/// What a loss of classes may depend on, beside the truth and the answer.
pub struct Context<'a> {
    /// Empty when the target is numbers.
    pub labels: &'a [String],
    /// P(y), of the first so many labels.
    pub priors: &'a [f64],
    /// The position of the input column of numbers that has this name.
    pub column: &'a dyn Fn(&str) -> Result<usize>,
}

pub struct ForNumbers<'a> {
    /// What its risk is, in words.
    pub risk: &'static str,
    /// Fails if its parameter is out of range.
    pub cost: Box<dyn Fn() -> Result<NumberCost> + 'a>,
}

/// What an answer costs when the truth is a class.
#[derive(Clone)]
pub enum ClassCost {
    /// 1 for any other class.
    Mistakes,
    /// For each action, its cost under each class. Each of `by_row` is added to that.
    Matrix { actions: Vec<String>, costs: Vec<Vec<f64>>, by_row: Vec<ColumnCosts> },
    /// A proper score of the log probabilities and the true class, from 0 up.
    Score { score: fn(&[f64], usize) -> f64, highest: Option<f64> },
}

/// Costs that are multiples of a row's value in one input column.
#[derive(Clone)]
pub struct ColumnCosts {
    pub name: String,
    pub column: usize,
    /// For each action, its multiple under each class.
    pub multiples: Vec<Vec<f64>>,
}

/// The cost of each of some answers, given the truths and then the answers.
pub type CostFunction = Arc<dyn Fn(&[f64], &[f64]) -> Vec<f64> + Send + Sync>;

/// From the cost of one answer.
pub fn pairwise(cost: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> CostFunction {
    Arc::new(move |truths, answers| truths.iter().zip(answers).map(|(&y, &a)| cost(y, a)).collect())
}

/// What an answer costs when the truth is a number.
#[derive(Clone)]
pub struct NumberCost {
    pub cost: CostFunction,
    pub action: Action,
    /// Whether that is the action for a distribution in which each value y is weighed by 1/|y|.
    pub is_relative: bool,
    pub domain: Domain,
    /// The lowest cost and the highest, where they are known.
    pub lowest: Option<f64>,
    pub highest: Option<f64>,
    /// If it is the deviance of a distribution whose variance is a power of its mean: that power.
    pub power: Option<f64>,
}

impl NumberCost {
    /// A cost from 0 up, of any number.
    pub fn new(action: Action, cost: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self {
            cost: pairwise(cost),
            action,
            is_relative: false,
            domain: Domain::Any,
            lowest: Some(0.0),
            highest: None,
            power: None,
        }
    }
}

/// The Bayes action for a distribution of numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Mean,
    Quantile(f64),
    /// Nothing is known of the cost, so some actions are tried.
    Searched,
}

/// What a loss holds beside its name. By default it cannot be written after the name, as in `pinball:0.9`.
pub trait Parameter: Sized {
    const IS_WRITTEN: bool = false;

    fn parse(_text: &str) -> Option<Self> {
        None
    }

    fn written(&self) -> Option<String> {
        None
    }
}

impl Parameter for f64 {
    const IS_WRITTEN: bool = true;

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn written(&self) -> Option<String> {
        Some(self.to_string())
    }
}
