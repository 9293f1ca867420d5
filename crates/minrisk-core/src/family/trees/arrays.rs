//! Trees as flat arrays, which is how they are stored, and what those must satisfy.

use minrisk_kernels::sets::BinSet;

use super::binning::{Cuts, Feature};
use crate::{
    error::{Result, ensure, invalid},
    validity::are_finite,
};

/// Set in a reference to a leaf. Without it, the reference is to a fork.
pub const LEAF: u32 = 1 << 31;
/// A test from this on is a set of categories.
pub const FIRST_SET: u32 = 256;
/// No sum of the values of all trees can overflow.
const LARGEST_VALUE: f64 = 1e200;

/// Trees as they are stored. Forks and leaves are numbered through all trees, depth first and left first.
///
/// ```
/// use minrisk_core::{Link, Matrix, family::trees::{TreeArrays, Trees}};
///
/// let (leaf, cuts, values) = (1 << 31, vec![2.5], vec![-1.0, 1.0]);
/// let (inputs, roots, forks, rows) = (vec![0, 0, 1], vec![0], vec![1, 0, leaf, leaf + 1], vec![5, 5]);
/// let stump = TreeArrays { columns: 1, inputs, cuts, roots, forks, values, rows, ..TreeArrays::default() };
/// let x = Matrix::by_rows(&[2.5, 3.0, f64::NAN], 1)?;
/// assert_eq!(Trees::new(stump, vec![10.0], Link::Identity)?.scores(&x)?, [9.0, 11.0, 11.0]);
/// # Ok::<(), minrisk_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TreeArrays {
    /// The number of columns of X.
    pub columns: usize,
    /// Three numbers for each input: its column, 1 for categories or else 0, and its number of cuts. Columns ascend.
    pub inputs: Vec<u32>,
    /// The ascending thresholds or levels of each input in turn. A value's bin is the number of thresholds below it, or
    /// the position of its level, or for another level the number of levels.
    pub cuts: Vec<f64>,
    /// A reference for each tree: the number of a fork, or 2³¹ plus that of a leaf.
    pub roots: Vec<u32>,
    /// Four numbers for each fork. The first is twice its input, plus 1 if a missing number goes right. The second is
    /// the last bin that goes left, or 256 plus the number of a set. Then come the references to its children.
    pub forks: Vec<u32>,
    /// Eight words for each set, with a bit for each bin that goes left.
    pub sets: Vec<u32>,
    /// What each leaf adds to each score.
    pub values: Vec<f64>,
    /// For a forest of numbers, the targets of one row of each leaf.
    pub draws: Vec<f64>,
    /// The training rows of each leaf.
    pub rows: Vec<u32>,
}

impl TreeArrays {
    pub(super) fn forks(&self) -> &[[u32; 4]] {
        self.forks.as_chunks().0
    }

    #[inline(always)]
    pub(super) fn set(&self, test: u32) -> BinSet {
        let words = &self.sets[8 * (test - FIRST_SET) as usize..][..8];
        std::array::from_fn(|at| u64::from(words[2 * at]) | u64::from(words[2 * at + 1]) << 32)
    }

    pub(super) fn in_set(&self, test: u32, bin: u8) -> bool {
        self.sets[8 * (test - FIRST_SET) as usize + usize::from(bin / 32)] >> (bin % 32) & 1 == 1
    }

    /// The inputs, unless any array is damaged.
    pub(super) fn checked_inputs(&self) -> Result<Vec<Feature>> {
        let Self { columns, inputs, cuts, roots, forks, sets, values, draws, rows } = self;
        ensure!(
            inputs.len() % 3 == 0 && forks.len() % 4 == 0 && sets.len() % 8 == 0,
            "an array of its trees is cut short"
        );
        let mut cuts = &cuts[..];
        let feature = |&[column, kind, count]: &[u32; 3]| {
            let own = cuts.split_off(..count as usize)?;
            let are_levels = kind == 1 && own.iter().all(|&level| f64::from(level as u32) == level);
            let cuts = if are_levels {
                Cuts::Levels(own.iter().map(|&level| level as u32).collect())
            } else {
                Cuts::Thresholds(own.to_vec())
            };
            Some(Feature { column: column as usize, cuts, is_sparse: false })
                .filter(|feature| (kind == 0 || are_levels) && feature.is_valid(*columns))
        };
        let features: Option<Vec<Feature>> = inputs.as_chunks().0.iter().map(feature).collect();
        let features = features.filter(|all| all.is_sorted_by_key(|feature| feature.column));
        let features =
            features.ok_or_else(|| invalid!("an input of its trees does not fit its columns or its cuts"))?;
        for (at, &[slot, test, ..]) in self.forks().iter().enumerate() {
            let fits = |feature: &Feature| match feature.is_category() {
                true => test.checked_sub(FIRST_SET).is_some_and(|set| (set as usize) < sets.len() / 8),
                false => (test as usize) < feature.bins() - 1,
            };
            ensure!(features.get(slot as usize / 2).is_some_and(fits), "fork {at} of its trees does not fit its input");
        }

        // Each node must be the next in its numbering, so none is reached twice and every walk ends.
        let (mut next, mut pending) = ([0, LEAF], roots.iter().rev().copied().collect::<Vec<_>>());
        while let Some(node) = pending.pop() {
            let kind = usize::from(node >= LEAF);
            let fork = self.forks().get(node as usize).filter(|_| kind == 0);
            ensure!(node == next[kind] && (kind == 1 || fork.is_some()), "a node of its trees is out of place");
            next[kind] = node.wrapping_add(1);
            pending.extend(fork.into_iter().flat_map(|&[_, _, left, right]| [right, left]));
        }
        ensure!(
            !roots.is_empty() && [next[0], next[1] - LEAF].map(|count| count as usize) == [forks.len() / 4, rows.len()],
            "its trees lack some of their nodes"
        );
        let is_whole = !values.is_empty()
            && values.len() % rows.len() == 0
            && (draws.is_empty() || are_finite(draws, values.len()));
        ensure!(
            is_whole && values.iter().all(|value| value.abs() <= LARGEST_VALUE),
            "a value of its trees is missing or too large"
        );
        Ok(features)
    }
}
