//! A typed column.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::raw::Cell;
use super::typing::labels;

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

/// A named, typed column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub(super) name: String,
    pub(super) values: Values,
    pub(super) spelling: Option<Labels>,
}

impl Column {
    /// The name, which no other column of the table has.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Which kind of values the column holds.
    pub fn kind(&self) -> Kind {
        match self.values {
            Values::Numbers(_) => Kind::Numbers,
            Values::Dates(_) => Kind::Dates,
            Values::Labels(_) => Kind::Labels,
        }
    }

    /// Whether every value is missing.
    pub(crate) fn is_empty(&self) -> bool {
        match &self.values {
            Values::Numbers(values) | Values::Dates(values) => values.iter().all(|value| value.is_nan()),
            Values::Labels(labels) => labels.levels.is_empty(),
        }
    }

    /// The column as labels, whatever its kind.
    ///
    /// In a column named in [`keep_spelling`](super::ReadOptions::keep_spelling), a number or date is spelled as it
    /// first was in the source, so `1` and `1.0` are one label. Otherwise it takes its shortest or ISO form.
    pub fn labels(&self) -> Cow<'_, Labels> {
        match (&self.values, &self.spelling) {
            (Values::Labels(labels), _) | (_, Some(labels)) => Cow::Borrowed(labels),
            (Values::Numbers(values), None) => {
                Cow::Owned(labels::of_values(values, |row| Cell::Number(values[row]).to_string()))
            }
            (Values::Dates(values), None) => {
                Cow::Owned(labels::of_values(values, |row| Cell::Date(values[row]).to_string()))
            }
        }
    }
}
