//! How large a table's parts may be. `docs/data.md` lists the limits, which lie above what people bring.

use std::fmt::Display;

use crate::{Error, Result};

const MB: usize = 1_000_000;

/// In bytes.
pub(super) const LONGEST_CELL: usize = 16 * MB;
/// In bytes: of a line of text, of a row whose quote is open, and of all the columns' names.
pub(super) const LONGEST_LINE: usize = 64 * MB;
pub(super) const MOST_COLUMNS: usize = 1_000_000;
/// A model has a coefficient for each LIBSVM index up to the highest, used or not.
pub(super) const HIGHEST_INDEX: u64 = (1 << 25) - 1;
/// NumPy's own reader stops here too.
pub(super) const LONGEST_NPY_HEADER: usize = 10_000;

/// A file may unpack to this many bytes, however small it is.
const FREE_BYTES: u64 = 256 * MB as u64;
/// Beyond that, to so many times its size. Deflate gives 1,030 for one repeated byte, and under 400 for sparse data.
const MOST_EXPANSION: u64 = 500;

/// A table may span this many cells, however few of them its file holds.
pub(super) const FREE_CELLS: u64 = 10_000_000;
/// Beyond that, so many for each that it holds.
const MOST_SPREAD: u64 = 20;

/// `what` is longer than `limit` bytes.
pub(super) fn too_long(place: impl Display, what: &str, limit: usize, remedy: &str) -> Error {
    Error::at(place, format!("{what} is past the limit of {} MB; {remedy}", limit / MB))
}

pub(super) fn too_wide(place: impl Display) -> Error {
    let remedy = "give each example its own row, or save sparse features as LIBSVM";
    Error::at(place, format!("the table is past the limit of {MOST_COLUMNS} columns; {remedy}"))
}

pub(super) fn check_columns(place: impl Display, count: usize) -> Result<()> {
    if count > MOST_COLUMNS { Err(too_wide(place)) } else { Ok(()) }
}

/// Counts the columns that a reader makes up from nested values, whose names can far outgrow the file.
#[derive(Default)]
pub(super) struct Width {
    columns: usize,
    bytes: usize,
}

impl Width {
    pub fn add(&mut self, place: impl Display, name: &str) -> Result<()> {
        (self.columns, self.bytes) = (self.columns + 1, self.bytes + name.len());
        if self.bytes > LONGEST_LINE {
            return Err(too_long(place, "the length of the columns' names", LONGEST_LINE, "shorten them"));
        }
        check_columns(place, self.columns)
    }
}

/// Refuses a file of `packed` bytes that gives, or says that it gives, too many.
pub(super) fn check_expansion(place: impl Display, packed: u64, unpacked: u64, remedy: &str) -> Result<()> {
    if unpacked <= FREE_BYTES.max(packed.saturating_mul(MOST_EXPANSION)) {
        return Ok(());
    }
    let limit = format!("{} MB and {MOST_EXPANSION} times its size", FREE_BYTES / MB as u64);
    Err(Error::at(place, format!("unpacked, it is past the limit of {limit}; {remedy}")))
}

/// Refuses a table of `spanned` cells, of which its file holds too few.
pub(super) fn check_spread(place: impl Display, held: u64, spanned: u64, remedy: &str) -> Result<()> {
    if spanned <= FREE_CELLS.max(held.saturating_mul(MOST_SPREAD)) {
        return Ok(());
    }
    let limit = format!("{FREE_CELLS} cells and {MOST_SPREAD} times those held");
    Err(Error::at(place, format!("it spans {spanned} cells but holds {held}, past the limit of {limit}; {remedy}")))
}

/// The size of a block, in bytes of text or of numbers, where no memory is short.
pub(crate) const BLOCK: usize = 1 << 24;
