//! What a user tells a fit.

use std::sync::Arc;

use minrisk::{Loss, Split};

use super::{Memory, Task, TimeLimit};
use crate::Result;
use crate::table::{ReadOptions, Source};

/// Is told the share of the work that is done, from 0 to 1, and the present step.
pub type Progress = Arc<dyn Fn(f64, &str) + Send + Sync>;

/// Makes a loss from the classes, once the table has shown them.
pub type LossOfClasses = Arc<dyn Fn(&[String]) -> Result<Loss> + Send + Sync>;

/// What to [`fit`](super::fit()). Only `targets` is needed. A COL is a name, a position from 1, or `last`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct FitOptions {
    /// `--target`: the COLs to predict. A LIBSVM file needs none, nor does a folder with a subfolder for each class.
    pub targets: Vec<String>,
    /// `--task`. It is inferred if `None`.
    pub task: Option<Task>,
    /// `--loss` or `--costs`. The default is zero-one for classes and tags, squared for numbers, and Poisson with an exposure.
    pub loss: Option<Loss>,
    /// Takes the place of `loss` if the target holds classes: for a loss function that needs their labels.
    pub loss_of_classes: Option<LossOfClasses>,
    /// `--positive`: of two classes, the one that rankings look for. The default is the rarer.
    pub positive: Option<String>,
    /// `--tags`: what parts the tags in a cell of the one target. Several targets of 0 and 1 are tags without it.
    pub tags: Option<String>,
    /// `--exposure`: the COL in step with which the target grows, such as the years that a policy ran. It is not an input.
    pub exposure: Option<String>,
    /// `--increasing`: COLs with which the answer, or the probability of the positive class, never falls.
    pub increasing: Vec<String>,
    /// `--decreasing`: COLs with which it never rises.
    pub decreasing: Vec<String>,
    /// `--model`: one of [`Search::MODELS`](minrisk::Search::MODELS). `auto` or `None` tries all that suit the loss.
    pub model: Option<String>,
    /// `--features plain`: numbers as they are, and categories one-hot.
    pub plain_features: bool,
    /// `--penalty`. It is tuned if `None`.
    pub penalty: Option<f64>,
    /// `--neighbors`. It is tuned if `None`.
    pub neighbors: Option<usize>,
    /// `--weight`: the COL of each row's weight, by which its loss is multiplied. It is not an input.
    pub weight: Option<String>,
    /// `--count`: the COL that says for how many independent rows each stands. It is not an input.
    pub count: Option<String>,
    /// `--split`. `group` and `time` overrule it.
    pub split: Split,
    /// `--group`: the COL whose groups each stay on one side of every split. It is not an input. If there is no
    /// such column, it is a regular expression on the names of the files, whose first group is a row's group.
    pub group: Option<String>,
    /// `--time`: the COL by which only later rows are tested on. It is also an input, unless it is ignored.
    pub time: Option<String>,
    /// `--keep`: COLs that are inputs although they look like identifiers.
    pub keep: Vec<String>,
    /// `--text`: COLs that are free text although they look like categories or identifiers.
    pub text: Vec<String>,
    /// `--test`: rows on which to measure the chosen model. They are read, and checked, before the search.
    pub test: Option<Source>,
    /// `--seed`.
    pub seed: u64,
    /// `--memory`. Past it, the rows wait on disk and the search runs on a sample.
    pub memory: Option<Memory>,
    /// `--time-limit`: the fit ends within it, with the best model so far. A long one is spent on more candidates.
    pub time_limit: Option<TimeLimit>,
    /// `--held-out`: whether to keep [`Fit::held_out`](super::Fit::held_out). The table must fit in memory.
    pub held_out: bool,
    /// `--report`: whether to keep what [`Fit::html`](super::Fit::html) shows. It takes one more fit.
    pub report: bool,
    /// How to read both tables.
    pub read: ReadOptions,
    /// Whom to tell how the search is going.
    pub progress: Option<Progress>,
}

impl FitOptions {
    /// The loss, unless it is the default for the target.
    pub(super) fn given_loss(&self) -> Option<Loss> {
        self.loss.clone().or(self.exposure.as_ref().map(|_| Loss::Poisson))
    }

    /// How to read the training table.
    pub(super) fn reading(&self) -> ReadOptions {
        let mut read = self.read.clone();
        read.keep_spelling.extend(self.targets.iter().chain(&self.keep).cloned());
        // A LIBSVM file's target is its first column, and need not be named.
        read.keep_spelling.extend(self.targets.is_empty().then(|| "1".into()));
        read.categorical.extend(self.text.clone());
        read.categorical.extend(self.targets.iter().filter(|_| self.tags.is_some()).cloned());
        // An ignored column may still give the weights, groups or times.
        let roles = [&self.weight, &self.count, &self.exposure, &self.group, &self.time];
        read.ignore.retain(|col| !roles.iter().any(|role| role.as_ref() == Some(col)));
        read
    }
}
