//! What a loss must say of itself.

use std::sync::Arc;

use crate::error::Result;

/// A loss, for each kind of target that it applies to.
pub struct Definition<'a> {
    pub classes: Option<ForClasses<'a>>,
    pub numbers: Option<ForNumbers<'a>>,
}

pub struct ForClasses<'a> {
    /// What its risk is, in words.
    pub risk: &'static str,
    /// Lays it out in the order of some labels.
    #[allow(clippy::type_complexity)]
    pub cost: Box<dyn Fn(&[String]) -> Result<ClassCost> + 'a>,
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
    /// For each action, its cost under each class.
    Matrix { actions: Vec<String>, costs: Vec<Vec<f64>> },
    /// A proper score of the log probabilities and the true class, from 0 up.
    Score { score: fn(&[f64], usize) -> f64, highest: Option<f64> },
}

/// The cost of an answer, given the truth and then the answer.
pub type CostFunction = Arc<dyn Fn(f64, f64) -> f64 + Send + Sync>;

/// What an answer costs when the truth is a number.
#[derive(Clone)]
pub struct NumberCost {
    pub cost: CostFunction,
    pub action: Action,
    /// The lowest cost, if it is known.
    pub lowest: Option<f64>,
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
