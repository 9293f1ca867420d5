//! What the memory allows a search to try.

use crate::{
    error::{Error, Result},
    features::Overview,
};

/// A program needs about this many bytes, however few it is allowed.
pub const LEAST_MEMORY: usize = 32 << 20;

/// A matrix of products is held about eight times over while its sums merge and it is factored.
const BYTES_OF_A_PRODUCT: usize = 64;
/// What a fold holds for each cell of its rows, with their splines.
const BYTES_OF_A_CELL: usize = 240;

/// What trees keep for a row beside its bins and its scores: its target, its weight, its key and its place.
const BYTES_OF_A_BINNED_ROW: usize = 40;
/// The partitions may keep one part in so many of the memory between passes.
pub const STATES_SHARE: usize = 4;

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub bytes: Option<usize>,
    /// If given, only a sample of these rows is in memory.
    pub partitioned: Option<&'a Overview>,
}

impl Budget<'_> {
    fn bytes(&self) -> usize {
        self.bytes.map_or(usize::MAX, |bytes| bytes.max(LEAST_MEMORY))
    }

    /// An error unless this model may hold so many products of its `width` features.
    pub fn check_products(&self, model: &str, width: usize, products: usize) -> Result<()> {
        let needed = products.saturating_mul(BYTES_OF_A_PRODUCT);
        if self.partitioned.is_none() || needed <= self.bytes() {
            return Ok(());
        }
        let megabytes = needed.div_ceil(1_000_000);
        Err(Error::Memory(format!(
            "{model} needs about {megabytes} MB for the products of {width} features; allow more memory, or ignore some columns"
        )))
    }

    /// An error unless the partitions may keep the bins and the scores of their rows between passes.
    pub fn check_bins(&self, model: &str, features: usize, scores: usize) -> Result<()> {
        let needed = self
            .partitioned
            .map_or(0, |all| all.rows.saturating_mul(2 * features + 24 * scores + BYTES_OF_A_BINNED_ROW));
        if needed <= self.bytes() / STATES_SHARE {
            return Ok(());
        }
        let megabytes = needed.saturating_mul(STATES_SHARE).div_ceil(1_000_000);
        Err(Error::Memory(format!(
            "{model} needs about {megabytes} MB to keep all rows as bins; allow more memory, or ignore some columns"
        )))
    }

    /// An error unless all rows are in memory, as this model needs them.
    pub fn check_in_memory(&self, model: &str) -> Result<()> {
        let Some(Overview { rows, .. }) = self.partitioned else { return Ok(()) };
        Err(Error::Memory(format!(
            "{model} needs all {rows} rows in one machine's memory; allow more, or use fewer rows or another model"
        )))
    }

    /// How many folds of a sample with this many cells may be fitted at once.
    pub fn folds_at_once(&self, cells: usize) -> usize {
        (self.bytes() / BYTES_OF_A_CELL / cells.max(1)).max(1)
    }

    /// The most features of a linear model with this many scores, where several folds each have one.
    pub fn most_features(&self, scores: usize) -> usize {
        (self.bytes() / 2 / BYTES_OF_A_PRODUCT / scores).isqrt()
    }

    /// The most features that can be held for this many rows, in half the memory.
    pub fn most_dense_features(&self, rows: usize) -> usize {
        (self.bytes() / 16 / rows).max(1)
    }
}
