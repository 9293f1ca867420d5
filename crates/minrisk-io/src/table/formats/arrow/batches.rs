//! What both formats give, and how much of it at once.

use arrow_array::RecordBatchReader;

use crate::table::limits::BLOCK;

pub(super) type Batches = Box<dyn RecordBatchReader + Send>;

/// For a file that unpacks to too much.
pub(super) const REMEDY: &str = "if it is sound, save it as CSV";

/// A piece costs something for each column, so even a wide one has dozens of rows.
pub(super) fn rows_at_once(size: usize, columns: usize) -> usize {
    (size.min(BLOCK) / 32 / columns.max(1)).clamp(32, 1 << 16)
}
