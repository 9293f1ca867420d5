//! The values of a typed column.

use serde::{Deserialize, Serialize};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Finite numbers.
    Numbers,
    /// Dates, perhaps with times.
    Dates,
    /// Categories, booleans or free text.
    Labels,
}

/// A column's values, one a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// Finite numbers; NaN is missing.
    Numbers(Vec<f64>),
    /// Days since 1970-01-01, with the time of day as the fraction; NaN is missing.
    Dates(Vec<f64>),
    /// Categories, booleans or free text.
    Labels(Labels),
}

/// Texts, each stored once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Labels {
    /// The distinct texts, in order of first appearance.
    pub levels: Vec<String>,
    /// For each row, an index into `levels`, or [`Labels::MISSING`].
    pub codes: Vec<u32>,
}

impl Labels {
    /// The code of a missing value.
    pub const MISSING: u32 = u32::MAX;

    /// A row's text, or `None` if it is missing or there is no such row.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(*self.codes.get(row)? as usize).map(String::as_str)
    }
}
