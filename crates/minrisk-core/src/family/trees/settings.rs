//! The settings that boosting and forests share.

use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    features::Coding,
};

/// The bins of a column, without that of its missing values. All of them fit in a byte.
pub const MOST_BINS: usize = 255;

/// With more places to cut than this, a node might as well try all.
pub const MOST_DRAWN_CUTS: usize = 16;

/// Counts and Hessians share 62 bits, so more rows would leave a Hessian no digits.
const MOST_ROWS: usize = 1 << 29;

/// More trees than this are a slip: they would take days, and gain nothing.
pub const MOST_TREES: usize = 1_000_000;

/// How each tree is grown.
///
/// ```
/// use minrisk_core::family::trees::TreeSettings;
///
/// let stumps = TreeSettings { leaves: 2, ..TreeSettings::default() };
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TreeSettings {
    /// The most leaves. The split of highest gain is made first.
    pub leaves: usize,
    /// The most splits from the root to a leaf.
    pub depth: usize,
    /// The fewest rows in a leaf.
    pub leaf_rows: usize,
    /// The fewest rows in a node that is split.
    pub split_rows: usize,
    /// The least share of the root's Hessian in a leaf. For a forest that is the share of the weight.
    pub leaf_share: f64,
    /// The least gain of a split, over the root's Hessian. For a forest that is the fall in the variance.
    pub least_gain: f64,
    /// The L2 penalty on a leaf's value, beside the summed loss of its rows.
    pub penalty: f64,
    /// The share of the features that each node draws.
    pub feature_share: f64,
    /// If given, each node draws only so many evenly spaced places to cut a number, up to 16. A sum of such trees is smoother.
    pub drawn_cuts: Option<usize>,
    /// The most bins of a column of numbers.
    pub bins: usize,
    /// The columns whose values are the codes of categories: whole numbers from 0, with anything else missing.
    pub categories: Vec<usize>,
    /// The columns with which the answer must not fall.
    pub increasing: Vec<usize>,
    /// The columns with which it must not rise.
    pub decreasing: Vec<usize>,
    /// Fixes every random choice.
    pub seed: u64,
}

impl Default for TreeSettings {
    fn default() -> Self {
        Self {
            leaves: usize::MAX,
            depth: usize::MAX,
            leaf_rows: 1,
            split_rows: 2,
            leaf_share: 0.0,
            least_gain: 0.0,
            penalty: 0.0,
            feature_share: 1.0,
            drawn_cuts: None,
            bins: MOST_BINS,
            categories: vec![],
            increasing: vec![],
            decreasing: vec![],
            seed: 0,
        }
    }
}

impl TreeSettings {
    /// An error unless they suit these rows, with this many scores each.
    pub(super) fn check(&self, dataset: &Dataset, scores: usize) -> Result<()> {
        let Self { leaves, depth, leaf_rows, leaf_share, least_gain, penalty, feature_share, bins, .. } = *self;
        ensure!(
            dataset.rows() <= MOST_ROWS,
            "trees take at most {MOST_ROWS} rows, not {}; give a sample",
            dataset.rows()
        );
        ensure!(leaves >= 2, "a tree needs at least 2 leaves, not {leaves}");
        ensure!(depth >= 1, "a tree needs a depth of at least 1");
        ensure!(
            self.drawn_cuts.is_none_or(|cuts| (1..=MOST_DRAWN_CUTS).contains(&cuts)),
            "a node draws from 1 to {MOST_DRAWN_CUTS} places to cut"
        );
        ensure!(leaf_rows >= 1, "a leaf needs at least 1 row");
        ensure!((0.0..=0.5).contains(&leaf_share), "a leaf's least share must lie from 0 to 0.5, not {leaf_share}");
        ensure!(
            (0.0..f64::INFINITY).contains(&least_gain),
            "the least gain must be finite and not negative, not {least_gain}"
        );
        ensure!((0.0..=1e150).contains(&penalty), "the penalty must be finite and not negative, not {penalty}");
        ensure!(
            feature_share > 0.0 && feature_share <= 1.0,
            "the share of features must lie above 0 and up to 1, not {feature_share}"
        );
        ensure!((2..=MOST_BINS).contains(&bins), "the number of bins must lie from 2 to {MOST_BINS}, not {bins}");
        let (columns, monotone) = (dataset.columns(), || self.increasing.iter().chain(&self.decreasing));
        for &column in monotone().chain(&self.categories) {
            ensure!(column < columns, "a setting names column {column} (from 0), but X has {columns} columns");
        }
        for column in monotone() {
            ensure!(
                !self.categories.contains(column),
                "column {column} (from 0) holds categories, which have no order; drop its constraint"
            );
            ensure!(
                self.increasing.contains(column) != self.decreasing.contains(column),
                "column {column} (from 0) is both increasing and decreasing; keep one"
            );
            ensure!(
                scores == 1,
                "a monotone constraint needs two classes or one output, but there are {scores}; drop it"
            );
        }
        Ok(())
    }

    /// 1 for an increasing column, −1 for a decreasing one, and otherwise 0.
    pub(super) fn direction(&self, column: usize) -> i8 {
        i8::from(self.increasing.contains(&column)) - i8::from(self.decreasing.contains(&column))
    }

    pub(super) fn learn_codings(&mut self, codings: &[Coding]) {
        self.categories = (0..codings.len()).filter(|&at| matches!(codings[at], Coding::Category)).collect();
    }
}
