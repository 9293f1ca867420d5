//! The rules that make numbers, dates or labels of a column's cells.

mod codes;
pub(super) mod date;
pub(super) mod labels;
mod lists;
pub(super) mod look;
pub(super) mod missing;
pub(super) mod number;
mod reading;
pub(super) mod stamp;
pub(super) mod typer;
pub(super) mod wish;
