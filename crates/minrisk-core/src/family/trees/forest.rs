//! Random forests: the mean of deep trees, each grown on a bootstrap sample with random features (Breiman, 2001).

use minrisk_kernels::{parallel::each, pool::in_pool};

use super::{
    arrays::TreeArrays,
    bootstrap::MOST_BOOTSTRAP,
    builder::{flatten, join},
    examples::{Examples, Holdout, Sampling, Task},
    form::Trees,
    grower::Grower,
    leaves::{drawn_targets, make_monotone, newton_steps},
    rows::{Rows, count_bits},
    settings::{MOST_TREES, TreeSettings},
    source::Source,
};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    objective::{Link, Squared},
};

/// Each node of a tree on partitions costs every partition a histogram to send.
pub const MOST_PARTITIONED_LEAVES: usize = 4096;

/// The settings of a random forest. Splits lower the variance of the targets, which for classes is the Gini impurity.
///
/// ```
/// use minrisk_core::{Data, Matrix, dataset::Dataset, family::trees::Forest};
///
/// let x = Matrix::by_rows(&[5.0, 1.0, 5.0, 2.0, 5.0, 3.0, 5.0, 4.0], 2)?;
/// let dataset = Dataset::new(Data::classes(x, &["low", "low", "high", "high"])?);
/// assert_eq!(Forest::default().fit(&dataset)?.importances, [0.0, 1.0]);
/// # Ok::<(), minrisk_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    /// Of each tree.
    pub tree: TreeSettings,
    /// The number of trees.
    pub trees: usize,
    /// How often each tree draws each row, on average. Without it, each sees all rows once.
    pub bootstrap: Option<f64>,
    /// Whether to answer each row by the trees that did not see it.
    pub out_of_bag: bool,
}

impl Default for Forest {
    fn default() -> Self {
        Self { tree: TreeSettings::default(), trees: 100, bootstrap: Some(1.0), out_of_bag: false }
    }
}

/// What growing a forest gives.
pub struct Planted {
    /// Their scores are the probabilities of the classes, or the means.
    pub trees: Trees,
    /// Each column's share of the gains of a tree, on average.
    pub importances: Vec<f64>,
    /// If asked for, the scores of each row by the trees that did not see it: NaN if all did.
    pub out_of_bag: Vec<f64>,
}

/// A tree, and the share of its gains that each of its forks has, with their columns.
type Grown = (TreeArrays, Vec<(u32, f32)>);

impl Forest {
    /// Grows the trees. NaN in X is a missing value.
    pub fn fit(&self, dataset: &Dataset) -> Result<Planted> {
        in_pool(|| self.plant(dataset))
    }

    fn plant(&self, dataset: &Dataset) -> Result<Planted> {
        let rows = Rows::new(dataset, &self.tree, self.task(dataset)?)?;
        // Every tree starts from the units that suit the first, so no tree waits for another.
        let (mut source, mut grower) = (rows.source(), rows.grower(false));
        grower.start(&mut *source, 0)?;
        let grown: Vec<Result<Grown>> = match rows.examples {
            Some(_) => each(self.trees, |tree| self.grow(&rows, grower.clone(), &mut *rows.source(), tree)),
            None => (0..self.trees)
                .map(|tree| self.grow(&rows, grower.clone(), &mut *source, tree).map(Ok))
                .collect::<Result<_>>()?,
        };
        let (trees, gains): (Vec<_>, Vec<_>) = grown.into_iter().collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let mut importances = vec![0.0; dataset.columns()];
        gains.into_iter().flatten().for_each(|(column, share)| importances[column as usize] += f64::from(share));
        let total: f64 = importances.iter().sum();
        importances.iter_mut().for_each(|share| *share /= total.max(f64::MIN_POSITIVE));

        let arrays = join(&trees, &rows.layout, dataset.columns())?;
        let trees = match dataset.has_classes() {
            true => Trees::new(arrays, vec![0.0; dataset.outputs()], Link::Simplex)?,
            false => Trees::new(arrays, rows.task.offsets.clone(), Link::Identity)?,
        };
        let out_of_bag =
            rows.examples.as_ref().filter(|_| self.out_of_bag).map(|examples| out_of_bag(&trees, examples, dataset));
        Ok(Planted { out_of_bag: out_of_bag.transpose()?.unwrap_or_default(), trees, importances })
    }

    fn task(&self, dataset: &Dataset) -> Result<Task> {
        ensure!(
            (1..=MOST_TREES).contains(&self.trees),
            "a forest takes from 1 tree to {MOST_TREES}, not {}",
            self.trees
        );
        if let Some(mean) = self.bootstrap {
            ensure!(
                mean > 0.0 && mean <= MOST_BOOTSTRAP,
                "the share of rows must lie above 0 and up to {MOST_BOOTSTRAP}, not {mean}"
            );
        }
        ensure!(self.bootstrap.is_some() || !self.out_of_bag, "without a bootstrap no row is out of bag; draw one");
        if self.out_of_bag {
            dataset.require_memory("a forest with out-of-bag answers")?;
        }
        let leaves =
            self.tree.leaves.min(1 << self.tree.depth.min(32)).min(dataset.rows() / self.tree.leaf_rows.max(1));
        ensure!(
            dataset.in_memory().is_some() || leaves <= MOST_PARTITIONED_LEAVES,
            "a forest on rows in partitions takes at most {MOST_PARTITIONED_LEAVES} leaves a tree; limit its leaves or its depth"
        );
        // Numbers are taken about their mean. With few digits, it leaves whole targets exact.
        let centre = |output| f64::from_bits(dataset.target_mean(output).to_bits() & u64::MAX << 32);
        let near = |output| if dataset.has_classes() { 0.0 } else { centre(output) };
        Ok(Task {
            objective: Squared.into(),
            offsets: dataset.scored().map(near).collect(),
            adds_trees: false,
            sampling: self.bootstrap.map_or(Sampling::All, Sampling::Bootstrap),
            holdout: Holdout::None,
            tracks_losses: false,
            count_bits: count_bits(dataset),
            seed: self.tree.seed,
        })
    }

    fn grow(&self, rows: &Rows, mut grower: Grower, source: &mut dyn Source, index: usize) -> Result<Grown> {
        let (offsets, classes) = (&rows.task.offsets, rows.dataset.labels().len());
        let started = grower.start(source, index)?;
        let tree = grower.grow(source, &started)?;
        let mut values = newton_steps(source, &tree, offsets.len(), 0.0, false)?;
        if tree.leaves[0].rows == 0 {
            // The bootstrap of a few rows may draw none.
            values = rows
                .dataset
                .scored()
                .zip(offsets)
                .map(|(output, offset)| rows.dataset.target_mean(output) - offset)
                .collect();
        }
        make_monotone(&tree, &grower.directions, &mut values);
        let mut draws = vec![];
        if classes == 0 {
            let means: Vec<f64> =
                values.iter().zip(offsets.iter().cycle()).map(|(value, offset)| value + offset).collect();
            draws = drawn_targets(source, &means, offsets.len())?;
            make_monotone(&tree, &grower.directions, &mut draws);
        } else if classes == 2 {
            values = values.into_iter().map(|p| p.clamp(0.0, 1.0)).flat_map(|p| [1.0 - p, p]).collect();
        }
        values.iter_mut().for_each(|value| *value /= self.trees as f64);
        let total: f64 = tree.forks.iter().map(|fork| fork.gain).sum();
        let gains = tree
            .forks
            .iter()
            .map(|fork| (rows.layout.features[fork.test.feature].column as u32, (fork.gain / total) as f32));
        Ok((flatten(&tree, &rows.layout, values, draws), gains.collect()))
    }
}

fn out_of_bag(trees: &Trees, examples: &Examples, dataset: &Dataset) -> Result<Vec<f64>> {
    // Each row's sums are followed by the number of its trees.
    let (x, values, width) = (&dataset.require_memory("a forest")?.x, &trees.arrays().values, trees.offsets.len());
    let mut sums = vec![0.0; x.rows() * (width + 1)];
    trees.ensemble.visit(x, 0..trees.count(), (&mut sums, width + 1), &|tree, first, leaves, sums| {
        let rows =
            sums.chunks_exact_mut(width + 1).zip(leaves).zip(examples.drawn_weights(tree, first..first + leaves.len()));
        for ((sums, &leaf), _) in rows.filter(|(_, weight)| *weight == 0.0) {
            sums.iter_mut()
                .zip(values[leaf as usize * width..][..width].iter().chain(&[1.0]))
                .for_each(|(sum, value)| *sum += value);
        }
    })?;
    let count = trees.count() as f64;
    let scores = |sums: &[f64]| {
        sums.iter().zip(&trees.offsets).map(|(sum, offset)| offset + sum * count / sums[width]).collect::<Vec<_>>()
    };
    Ok(sums.chunks_exact(width + 1).flat_map(scores).collect())
}
