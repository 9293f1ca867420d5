//! What a mistake costs.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    str::FromStr,
    sync::Arc,
};

use crate::error::{Error, Result, ensure, invalid};

/// The cost l(y, a) of answering a when the truth is y.
///
/// ```
/// use minrisk::Loss;
///
/// assert_eq!("pinball:0.9".parse::<Loss>()?, Loss::Pinball(0.9));
/// let late_costs_more = Loss::function(|truth, answer| if answer < truth { 3.0 * (truth - answer) } else { answer - truth });
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// 1 for a wrong class. The Bayes action is the mode.
    ZeroOne,
    /// −ln of the probability given to the true class, which counts as at least 10⁻¹⁵.
    Log,
    /// (y − a)², summed over outputs. The Bayes action is the mean. For classes it is the Brier score.
    Squared,
    /// |y − a|. The Bayes action is the median.
    Absolute,
    /// q·(y − a) if a is too low, and (1 − q)·(a − y) otherwise. The Bayes action is the quantile q.
    Pinball(f64),
    /// A cost for each class and action.
    Costs(Costs),
    #[doc(hidden)]
    User(UserLoss),
}

/// The user's function, which a model loses when it is saved.
#[derive(Clone)]
pub struct UserLoss(pub Option<Arc<dyn Fn(f64, f64) -> f64 + Send + Sync>>);

impl Loss {
    /// The user's own function of the truth and the answer. Classes come as their positions among the model's labels.
    pub fn function(cost: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::User(UserLoss(Some(Arc::new(cost))))
    }
}

impl PartialEq for UserLoss {
    fn eq(&self, other: &Self) -> bool {
        matches!((&self.0, &other.0), (Some(a), Some(b)) if Arc::ptr_eq(a, b))
    }
}

impl fmt::Debug for UserLoss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("function")
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ZeroOne => "zero-one",
            Self::Log => "log",
            Self::Squared => "squared",
            Self::Absolute => "absolute",
            Self::Pinball(level) => return write!(f, "pinball:{level}"),
            Self::Costs(_) => "costs",
            Self::User(_) => "function",
        })
    }
}

impl FromStr for Loss {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let plain = name.trim().to_lowercase().replace('_', "-");
        let level = plain
            .strip_prefix("pinball:")
            .and_then(|level| level.parse().ok())
            .filter(|&level| level > 0.0 && level < 1.0);
        let named = [Self::ZeroOne, Self::Log, Self::Squared, Self::Absolute]
            .into_iter()
            .find(|loss| loss.to_string() == plain);
        named.or(level.map(Self::Pinball)).ok_or_else(|| {
            invalid!(
                "{name:?} is not a loss; use zero-one, log, squared, absolute, or pinball:Q with Q between 0 and 1"
            )
        })
    }
}

/// A cost matrix. There may be more actions than classes, such as asking for a review.
///
/// ```
/// use minrisk::{Costs, Loss};
///
/// let costs = Costs::new(&["good", "bad"], &["lend", "refuse", "review"], &[0.0, 1.0, 0.2, 5.0, 0.0, 0.2])?;
/// let loss = Loss::Costs(costs);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Costs {
    #[doc(hidden)]
    pub truths: Vec<String>,
    #[doc(hidden)]
    pub actions: Vec<String>,
    #[doc(hidden)]
    pub values: Vec<f64>,
}

impl Costs {
    /// `values` holds a row for each true label, with the cost of each action.
    pub fn new(truths: &[impl ToString], actions: &[impl ToString], values: &[f64]) -> Result<Self> {
        let truths: Vec<String> = truths.iter().map(ToString::to_string).collect();
        let actions: Vec<String> = actions.iter().map(ToString::to_string).collect();
        let (rows, columns) = (truths.len(), actions.len());
        ensure!(rows > 0 && columns > 0, "a cost matrix needs a true label and an action");
        ensure!(
            values.len() == rows * columns,
            "{rows} labels and {columns} actions need {} costs, not {}",
            rows * columns,
            values.len()
        );
        ensure!(values.iter().all(|cost| cost.abs() <= 1e100), "every cost must be a finite number");
        for names in [&truths, &actions] {
            let mut seen = HashSet::new();
            if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
                return Err(invalid!("the cost matrix names {name:?} twice; keep one"));
            }
        }
        Ok(Self { truths, actions, values: values.to_vec() })
    }

    /// For each action, its cost under each of `labels`.
    pub(super) fn by_action(&self, labels: &[String]) -> Result<Vec<Vec<f64>>> {
        let rows: HashMap<&String, usize> = self.truths.iter().zip(0..).collect();
        let row = |label: &String| {
            rows.get(label).copied().ok_or_else(|| {
                invalid!("the cost matrix has no row for the class {label:?}, only for {:?}; add one", self.truths)
            })
        };
        let (rows, count) = (labels.iter().map(row).collect::<Result<Vec<_>>>()?, self.actions.len());
        Ok((0..count).map(|action| rows.iter().map(|row| self.values[row * count + action]).collect()).collect())
    }
}
