//! How a table's values were written, so that later rows can be read alike.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::marks::{DateOrder, Decimal, winner};
use super::typing::stamp::Stamp;

/// What a table has shown of how its values are written: decimal marks, the order of day and month, units, and times
/// that look like numbers. Given as [`ReadOptions::conventions`](super::ReadOptions::conventions), it settles what
/// another table leaves open.
///
/// ```
/// use minrisk_io::table::{Cells, ReadOptions, Table, Values};
///
/// let prices = |text: &str| vec![("price".into(), Cells::Text(vec![Some(text.into())]))];
/// let conventions = Table::from_columns(prices("12,5"), &ReadOptions::default())?.conventions().clone();
/// let later = Table::from_columns(prices("1.500"), &ReadOptions { conventions, ..ReadOptions::default() })?;
/// assert_eq!(later.columns()[0].values(), &Values::Numbers(vec![1500.0]));
/// # Ok::<(), minrisk_io::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conventions {
    // These fields are part of the model file's format.
    /// Whether they come from a table at all, so that a column without a unit here had none.
    pub(super) are_known: bool,
    pub(super) decimal: Option<Decimal>,
    pub(super) order: Option<DateOrder>,
    /// By the name of each column that has any of its own.
    pub(super) columns: BTreeMap<String, Convention>,
}

/// How one column is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Convention {
    pub decimal: Option<Decimal>,
    pub order: Option<DateOrder>,
    /// The unit or currency in its cells.
    pub unit: Option<String>,
    /// The unit in a row below the header.
    pub stated_unit: Option<String>,
    /// Whether `45:30` is minutes and seconds.
    pub minutes_first: bool,
    pub stamp: Option<Stamp>,
    /// Whether `NA` is one of its labels.
    pub keeps_na: bool,
    /// The length of its lists.
    pub list: Option<usize>,
}

impl Convention {
    pub fn known_unit(&self) -> Option<&str> {
        self.unit.as_deref().or(self.stated_unit.as_deref())
    }
}

impl Conventions {
    /// From those of the named columns, and the decimal mark that the reader has found.
    pub(super) fn collect<'a>(
        columns: impl Iterator<Item = (&'a String, &'a Convention)> + Clone,
        decimal: Option<Decimal>,
    ) -> Self {
        let decimal = decimal.or_else(|| winner(columns.clone().filter_map(|(_, own)| own.decimal)));
        let order = winner(columns.clone().filter_map(|(_, own)| own.order));
        let unusual = |(name, own): (&String, &Convention)| {
            let own = Convention {
                decimal: own.decimal.filter(|_| own.decimal != decimal),
                order: own.order.filter(|_| own.order != order),
                ..own.clone()
            };
            (own != Convention::default()).then(|| (name.clone(), own))
        };
        Self { are_known: true, decimal, order, columns: columns.filter_map(unusual).collect() }
    }

    /// Adds what later rows of the same table have shown.
    pub(crate) fn merge(&mut self, later: Self) {
        (self.decimal, self.order) = (self.decimal.or(later.decimal), self.order.or(later.order));
        for (name, theirs) in later.columns {
            let keeps_na = theirs.keeps_na;
            self.columns.entry(name).or_insert(theirs).keeps_na |= keeps_na;
        }
    }

    /// The days since 1970 for which these numbers of a column stand, if it has held times as numbers.
    pub(crate) fn days(&self, column: &str, numbers: &[f64]) -> Option<Vec<f64>> {
        self.columns.get(column)?.stamp?.convert(numbers).ok()
    }
}
