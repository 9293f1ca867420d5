//! Gradient boosting: each tree takes a damped Newton step on the training loss (Friedman, 2001).

use std::{fmt, ops::ControlFlow, sync::Arc};

use minrisk_kernels::pool::in_pool;

use super::{
    arrays::TreeArrays,
    bins::Layout,
    builder::{flatten, join},
    examples::{Holdout, Purpose, Sampling, Task},
    form::Trees,
    leaves::{make_monotone, newton_steps, quantiles},
    rows::{Rows, count_bits},
    settings::{MOST_TREES, TreeSettings},
};
use crate::{
    data::Data,
    dataset::Dataset,
    error::{Result, ensure},
    objective::{AnyObjective, Datafit, Link, Pinball, Poisson},
    random::uniform,
};

/// The most that one tree may change a score under a link: a factor of 20 in the odds or in the mean. Newton's step for
/// a class that was all but ruled out is far longer than the loss warrants.
const LONGEST_STEP: f64 = 3.0;

/// The training loss of boosted trees.
///
/// ```
/// use minrisk::{Data, Learner, Matrix, TreeLoss};
///
/// let data = Data::numbers(Matrix::by_rows(&[0.0; 5], 1)?, &[1.0, 2.0, 3.0, 4.0, 90.0])?;
/// let median = Learner::boosting().training_loss(TreeLoss::quantile(0.5)).fit(&data)?;
/// assert!((median.predict(&Matrix::by_rows(&[0.0], 1)?)?.numbers()[0] - 3.0).abs() < 1e-6);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct TreeLoss(pub(super) Option<AnyObjective>);

impl TreeLoss {
    /// The pinball loss at this level; 0.5 is half the absolute loss.
    pub fn quantile(level: f64) -> Self {
        Self(Some(Pinball(level).into()))
    }

    /// For counts with the mean e^η.
    pub fn poisson() -> Self {
        Self(Some(Poisson.into()))
    }

    /// For amounts with the mean e^η, whose variance is this power of it; 2 is the gamma distribution.
    pub fn tweedie(power: f64) -> Self {
        Self(Some(AnyObjective::of_power(power)))
    }

    /// The user's own. The default is the log loss for classes, and the squared loss for numbers.
    pub fn custom(datafit: impl Datafit + 'static) -> Self {
        Self(Some(AnyObjective::custom(datafit)))
    }
}

impl PartialEq for TreeLoss {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(ours), Some(theirs)) => ours.is_same(theirs) && ours.quantile_level() == theirs.quantile_level(),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }
}

impl fmt::Debug for TreeLoss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TreeLoss({})", self.0.as_ref().map_or("default", |objective| objective.name()))
    }
}

/// When boosting ends before its last round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EarlyStopping {
    /// The share of the rows that is held out: whole groups, or the latest rows if they have times. At 0, the training
    /// loss decides.
    pub share: f64,
    /// It ends after so many rounds without a lower loss.
    pub patience: usize,
    /// By how much the mean loss must fall to count as lower.
    pub tolerance: f64,
}

/// The settings of boosted trees. All classes or outputs share each tree, whose leaves hold a value for each.
///
/// ```
/// use minrisk_core::{Data, Matrix, dataset::Dataset, family::trees::{Boosting, EarlyStopping}};
///
/// let x = Matrix::by_rows((0..200).map(f64::from).collect::<Vec<_>>(), 1)?;
/// let dataset = Dataset::new(Data::numbers(x, (0..200).map(|i| f64::from(i / 100)).collect::<Vec<_>>())?);
/// let stopping = Some(EarlyStopping { share: 0.2, patience: 5, tolerance: 1e-3 });
/// let boosted = Boosting { stopping, ..Boosting::default() }.fit(&dataset)?;
/// assert!(boosted.trees.count() < 100 && boosted.held_out_losses.len() == boosted.trees.count() + 1);
/// # Ok::<(), minrisk_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Boosting {
    /// Of each tree. With k scores, a tree has up to ⌈√k⌉ times its leaves.
    pub tree: TreeSettings,
    /// The training loss.
    pub loss: TreeLoss,
    /// The most trees.
    pub rounds: usize,
    /// The share of its Newton step that each tree takes.
    pub rate: f64,
    /// The share of the rows that each tree sees.
    pub row_share: f64,
    /// Without it, all rounds are run.
    pub stopping: Option<EarlyStopping>,
}

impl Default for Boosting {
    fn default() -> Self {
        let tree = TreeSettings { leaves: 31, leaf_rows: 20, ..TreeSettings::default() };
        Self { tree, loss: TreeLoss::default(), rounds: 100, rate: 0.1, row_share: 1.0, stopping: None }
    }
}

/// What boosting gives.
pub struct Boosted {
    /// One for each round.
    pub trees: Trees,
    /// With early stopping, the mean training loss before the first round and after each.
    pub training_losses: Vec<f64>,
    /// The same on the rows that were held out, if any were.
    pub held_out_losses: Vec<f64>,
}

/// The trees of the rounds so far, each by itself.
pub(super) struct Grown {
    pub trees: Vec<TreeArrays>,
    layout: Arc<Layout>,
    columns: usize,
    pub offsets: Vec<f64>,
    link: Link,
}

pub(super) struct Rounds {
    pub grown: Grown,
    /// With early stopping: on the training rows, and on those that were held out.
    losses: [Vec<f64>; 2],
}

impl Grown {
    /// The trees of these rounds, on top of the offsets.
    pub fn sum(&self, rounds: std::ops::Range<usize>) -> Result<Trees> {
        Trees::new(join(&self.trees[rounds], &self.layout, self.columns)?, self.offsets.clone(), self.link)
    }
}

impl Boosting {
    /// Grows the trees. NaN in X is a missing value.
    pub fn fit(&self, dataset: &Dataset) -> Result<Boosted> {
        let Rounds { losses: [training_losses, held_out_losses], grown } =
            in_pool(|| self.boost(dataset, &mut |_| Ok(ControlFlow::Continue(()))))?;
        Ok(Boosted { trees: grown.sum(0..grown.trees.len())?, training_losses, held_out_losses })
    }

    /// `watch` is shown the trees after each round, and may end the boosting.
    pub(super) fn boost(
        &self,
        dataset: &Dataset,
        watch: &mut dyn FnMut(&Grown) -> Result<ControlFlow<()>>,
    ) -> Result<Rounds> {
        let task = self.task(dataset)?;
        let (scores, level, link) =
            (task.scores(), task.objective.quantile_level(), task.objective.link(dataset.has_classes()));
        let settings = self.tree_for(scores);
        let rows = Rows::new(dataset, &settings, task)?;
        let (mut source, mut grower, mut offsets) = (rows.source(), rows.grower(true), rows.task.offsets.clone());
        let source = &mut *source;
        if let Some(level) = level {
            // The best constant is the one leaf of a tree without forks.
            grower.start(source, usize::MAX)?;
            source.settle(vec![0], 1);
            let steps = quantiles(source, 1, scores, level)?;
            source.add(&steps);
            offsets.iter_mut().zip(steps).for_each(|(offset, step)| *offset += step);
        }

        let mut grown = Grown { trees: vec![], layout: rows.layout.clone(), columns: dataset.columns(), offsets, link };
        let mut losses = [vec![], vec![]];
        let longest = if link == Link::Identity { f64::INFINITY } else { LONGEST_STEP };
        while grown.trees.len() < self.rounds || self.stopping.is_some() {
            let started = grower.start(source, grown.trees.len())?;
            if let Some(stopping) = &self.stopping {
                for (losses, [sum, weight]) in losses.iter_mut().zip(started.root.losses) {
                    losses.extend((weight > 0.0).then(|| sum / weight));
                }
                if grown.trees.len() == self.rounds || stopping.ends(&losses[usize::from(!losses[1].is_empty())]) {
                    break;
                }
            }
            let tree = grower.grow(source, &started)?;
            let mut values = match level {
                Some(level) => quantiles(source, tree.leaves.len(), scores, level)?,
                None => newton_steps(source, &tree, scores, settings.penalty, scores == 1)?,
            };
            values.iter_mut().for_each(|value| *value = (self.rate * *value).clamp(-longest, longest));
            ensure!(
                values.iter().all(|value| value.abs() < 1e160),
                "boosting diverges at tree {}; lower the learning rate",
                grown.trees.len()
            );
            make_monotone(&tree, &grower.directions, &mut values);
            source.add(&values);
            grown.trees.push(flatten(&tree, &rows.layout, values, vec![]));
            if watch(&grown)?.is_break() {
                break;
            }
        }
        Ok(Rounds { grown, losses })
    }

    /// The settings of a tree that so many scores share.
    pub(super) fn tree_for(&self, scores: usize) -> TreeSettings {
        let factor = if self.tree.leaves < 2 { 1 } else { (scores - 1).isqrt() + 1 };
        TreeSettings { leaves: self.tree.leaves.saturating_mul(factor), ..self.tree.clone() }
    }

    fn task(&self, dataset: &Dataset) -> Result<Task> {
        let Self { rounds, rate, row_share, stopping, .. } = *self;
        ensure!((1..=MOST_TREES).contains(&rounds), "boosting takes from 1 round to {MOST_TREES}, not {rounds}");
        ensure!(rate > 0.0 && rate.is_finite(), "the learning rate must be finite and above 0, not {rate}");
        ensure!(row_share > 0.0 && row_share <= 1.0, "the share of rows must lie above 0 and up to 1, not {row_share}");
        let objective = self.loss.0.clone().unwrap_or_else(|| AnyObjective::usual(dataset));
        objective.check(dataset)?;
        let mut task = Task {
            offsets: dataset.scored().map(|output| objective.best_constant(dataset.target_mean(output))).collect(),
            objective,
            adds_trees: true,
            sampling: if row_share < 1.0 { Sampling::Share(row_share) } else { Sampling::All },
            holdout: Holdout::None,
            tracks_losses: stopping.is_some(),
            count_bits: count_bits(dataset),
            seed: self.tree.seed,
        };
        if let Some(EarlyStopping { share, patience, tolerance }) = stopping {
            ensure!(
                (0.0..1.0).contains(&share),
                "the share of rows that is held out must lie from 0 to below 1, not {share}"
            );
            ensure!(patience >= 1, "early stopping must wait for at least 1 round");
            ensure!(tolerance >= 0.0, "the tolerance of early stopping must not be negative, but is {tolerance}");
            task.holdout = if share > 0.0 {
                holdout(dataset.in_memory(), share, task.seed(Purpose::Holdout, 0))
            } else {
                Holdout::None
            };
        }
        Ok(task)
    }
}

impl EarlyStopping {
    fn ends(&self, losses: &[f64]) -> bool {
        let recent = losses.len().checked_sub(self.patience.saturating_add(1)).map(|first| &losses[first..]);
        recent.is_some_and(|recent| recent[1..].iter().all(|&loss| loss >= recent[0] - self.tolerance))
    }
}

/// About this share of the rows. Where they have times or groups, some of those lie on each side if there are two.
fn holdout(data: Option<&Data>, share: f64, seed: u64) -> Holdout {
    // The last of the ordered values that is kept, when the later ones are held out.
    let last_kept = |mut values: Vec<f64>| {
        values.sort_unstable_by(f64::total_cmp);
        let below_highest = values.partition_point(|&value| value < values[values.len() - 1]);
        values[(((1.0 - share) * values.len() as f64) as usize).min(below_highest).saturating_sub(1)]
    };
    match data.map_or((None, None), |data| (data.times.as_deref(), data.groups.as_deref())) {
        (Some(times), _) => Holdout::After(last_kept(times.to_vec())),
        (None, Some(groups)) => {
            Holdout::Share(-last_kept(groups.iter().map(|&group| -uniform(seed, group.into())).collect()))
        }
        (None, None) => Holdout::Share(share),
    }
}
