//! The rows that have a target, and the count of those that lack one.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::table::names::list;
use crate::table::{Column, Labels, Table, Values};

pub(super) fn is_missing(column: &Column, row: usize) -> bool {
    match column.values() {
        Values::Numbers(values) | Values::Dates(values) => values[row].is_nan(),
        Values::Labels(labels) => labels.codes[row] == Labels::MISSING,
    }
}

/// The rows that have every target.
pub(super) fn answered_rows(table: &Table, targets: &[&Column]) -> Vec<usize> {
    (0..table.rows()).filter(|&row| !targets.iter().any(|column| is_missing(column, row))).collect()
}

pub(super) fn no_examples(source: &str, targets: &[impl AsRef<str>]) -> Error {
    let names = list(targets.iter(), 6);
    Error::at(source, format!("no row has a value for the target {names}, or their weights are all zero; fill it in"))
}

/// The place of the first row without a target, and how many there are.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Unanswered(Option<String>, usize);

impl Unanswered {
    pub fn count(table: &Table, answered: &[usize]) -> Self {
        let first = (0..table.rows()).find(|&row| answered.get(row) != Some(&row));
        Self(first.map(|row| table.place(row).to_string()), table.rows() - answered.len())
    }

    pub fn merge(&mut self, later: Self) {
        *self = Self(self.0.take().or(later.0), self.1.saturating_add(later.1));
    }

    pub fn warning(&self, targets: &[String]) -> Option<String> {
        let (place, names) = (self.0.as_ref()?, list(targets.iter(), 6));
        Some(match self.1 {
            1 => format!("{place}: 1 row has no target {names} and is left out"),
            count => format!("{place}: {count} rows, from this one on, have no target {names} and are left out"),
        })
    }
}
