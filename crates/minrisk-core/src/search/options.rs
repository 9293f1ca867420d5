//! What a user tells a search.

use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use crate::{
    decide::Loss,
    error::{Error, invalid},
    family::{Constraints, MODEL_NAMES},
    features::Column,
};

/// Finds the predictor of lowest expected cost. Its [`Model::assessment`] says how good it is.
///
/// ```
/// use minrisk::{Costs, Loss, Search, Simulation};
///
/// let data = "rare-positives".parse::<Simulation>()?.sample(1000, 0)?;
/// let costs = Costs::new(&["0", "1"], &["pass", "stop"], &[0.0, 1.0, 20.0, 0.0])?;
/// let model = Search::new().loss(Loss::Costs(costs)).run(&data)?;
/// let found = model.assessment().unwrap();
/// assert!(found.risk.high < found.baseline.estimate);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Search {
    pub(super) loss: Option<Loss>,
    pub(super) constraints: Constraints,
    pub(super) columns: Option<Vec<Column>>,
    pub(super) targets: Option<Vec<String>>,
    pub(super) positive: Option<String>,
    pub(super) increasing: Vec<String>,
    pub(super) decreasing: Vec<String>,
    pub(super) split: Split,
    pub(super) seed: u64,
    pub(super) memory: Option<usize>,
    pub(super) time_limit: Option<Duration>,
    pub(super) progress: Option<Progress>,
}

/// How a [`Search`] holds rows out. It parses from `auto` or `random`.
///
/// ```
/// use minrisk::{Search, Simulation, Split};
///
/// let originals = "noise-columns".parse::<Simulation>()?.sample(100, 0)?;
/// let copied = originals.select(&(0..300).map(|row| row % 100).collect::<Vec<_>>());
/// let finding = |split| Search::new().split(split).run(&copied).map(|model| model.assessment().unwrap().dependence.clone());
/// assert!(finding(Split::Auto)?.unwrap().contains("copies") && finding("random".parse()?)?.is_none());
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Split {
    /// As the rows are found to depend on each other: by copies, by the calendar, or by a customer or the like.
    #[default]
    Auto,
    /// At random, as if the rows were independent.
    Random,
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "auto" => Ok(Self::Auto),
            "random" => Ok(Self::Random),
            _ => Err(invalid!("the split is auto or random, not {text:?}")),
        }
    }
}

type Progress = Arc<dyn Fn(f64, &str) + Send + Sync>;

impl Search {
    /// The names that [`model`](Self::model) takes.
    pub const MODELS: &[&str] = MODEL_NAMES;

    /// Every family that suits the data, on built features, under zero-one loss for classes and squared for numbers.
    pub fn new() -> Self {
        Self::default()
    }

    /// What a mistake costs.
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss: Some(loss), ..self }
    }

    /// Tunes only this one of [`MODELS`](Self::MODELS).
    pub fn model(mut self, name: &str) -> Self {
        self.constraints.model = Some(name.trim().to_lowercase().replace('_', "-")).filter(|name| name != "auto");
        self
    }

    /// Whether to keep to numbers and one-hot categories: the textbook models.
    pub fn plain_features(mut self, plain: bool) -> Self {
        self.constraints.plain = plain;
        self
    }

    /// Fixes the linear models' penalty; 0 means none. For LDA or QDA by name it is the shrinkage, and for naive Bayes
    /// the pseudo-count. With plain features it acts on the columns in their own units, and otherwise on standard ones.
    pub fn penalty(mut self, penalty: f64) -> Self {
        self.constraints.penalty = Some(penalty);
        self
    }

    /// Fixes the number of neighbours. With plain features, distances are in the columns' own units.
    pub fn neighbors(mut self, count: usize) -> Self {
        self.constraints.neighbors = Some(count);
        self
    }

    /// What each input column is. By default they are numbers called `x0`, `x1` and so on.
    pub fn columns(self, columns: Vec<Column>) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// The targets' names: one for classes, and one for each output for numbers.
    pub fn targets(self, names: Vec<String>) -> Self {
        Self { targets: Some(names), ..self }
    }

    /// Says that the targets are these tags: 1 where a row has one, and otherwise 0. The loss is zero-one, unless it is log.
    pub fn tags(self, names: Vec<String>) -> Self {
        Self { loss: self.loss.clone().or(Some(Loss::ZeroOne)), ..self.targets(names) }
    }

    /// Of two classes, the one that rankings look for. The default is the rarer.
    pub fn positive(self, label: impl Into<String>) -> Self {
        Self { positive: Some(label.into()), ..self }
    }

    /// Adds a column of numbers with which the answer, or the probability of the [positive](Self::positive) class, never
    /// falls. Only models that can obey for every input are tried.
    ///
    /// ```
    /// use minrisk::{Data, Matrix, Search};
    ///
    /// let x: Vec<f64> = (0..100).map(|row| f64::from(row * 37 % 100) / 10.0).collect();
    /// let data = Data::numbers(Matrix::by_rows(&x, 1)?, x.iter().map(|x| x + 2.0 * x.sin()).collect::<Vec<_>>())?;
    /// let model = Search::new().increasing("x0").run(&data)?;
    /// assert!(model.predict(&Matrix::by_rows(&[2.0, 3.0, 4.0, 50.0], 1)?)?.numbers().is_sorted());
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn increasing(mut self, column: impl Into<String>) -> Self {
        self.increasing.push(column.into());
        self
    }

    /// Adds one with which it never rises.
    pub fn decreasing(mut self, column: impl Into<String>) -> Self {
        self.decreasing.push(column.into());
        self
    }

    /// Whether to look for rows that depend on each other. [Groups](crate::Data::groups) and [times](crate::Data::times)
    /// overrule it.
    pub fn split(self, split: Split) -> Self {
        Self { split, ..self }
    }

    /// Decides how rows are dealt into folds. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Ends within about this time, with the best model so far. A long limit is spent on more candidates. The model then
    /// depends on the speed of the machine.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let data = "circle".parse::<minrisk::Simulation>()?.sample(300, 0)?;
    /// let model = minrisk::Search::new().time_limit(Duration::from_millis(200)).run(&data)?;
    /// assert!(model.assessment().unwrap().risk.estimate < 0.5);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Is told the share of the work that is done, and the step that starts.
    pub fn progress(self, report: impl Fn(f64, &str) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Keeps to candidates whose work fits in about this many bytes. A smaller budget may choose another model.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Search({})", self.constraints.model.as_deref().unwrap_or("auto"))
    }
}
