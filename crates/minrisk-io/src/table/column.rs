//! A typed column.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::typing::labels;
use super::values::{Kind, Labels, Values};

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
                Cow::Owned(labels::spell_values(values, |row| Cell::Number(values[row]).to_string()))
            }
            (Values::Dates(values), None) => {
                Cow::Owned(labels::spell_values(values, |row| Cell::Date(values[row]).to_string()))
            }
        }
    }
}
