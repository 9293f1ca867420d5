//! A first look at every row, so that a sample can show all that the whole table holds.

use indexmap::IndexMap;
use minrisk_core::MOST_CLASSES;
use serde::{Deserialize, Serialize};

use crate::job::answered::{Unanswered, answered_rows};
use crate::job::warnings::Warnings;
use crate::table::names::quote;
use crate::table::{Column, Kind, Labels, Table, Values};
use crate::{Error, Result};

/// A partition, and a position among its rows that have a target.
pub(in crate::job) type Place = (usize, u32);

#[derive(Default, Serialize, Deserialize)]
pub(in crate::job) struct Survey {
    /// Each partition, and how many of its rows have a target.
    pub counts: Vec<(usize, usize)>,
    /// As [`Table::cells`] counts them, and all the rows that they are in.
    pub cells: [usize; 2],
    pub unanswered: Unanswered,
    pub notes: Vec<String>,
    pub warnings: Warnings,
    pub columns: Vec<Seen>,
}

/// The first rows that have each of a column's first values.
#[derive(Serialize, Deserialize)]
pub(in crate::job) struct Seen {
    name: String,
    /// There is none while every cell is empty.
    kind: Option<Kind>,
    is_target: bool,
    rows: IndexMap<Value, Vec<Place>>,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Value {
    Missing,
    Bits(u64),
    Label(String),
}

impl Survey {
    pub fn take(partition: usize, table: &Table, targets: &[&Column]) -> Self {
        let (rows, mut survey) = (answered_rows(table, targets), Self::default());
        survey.counts.push((partition, rows.len()));
        survey.cells = [table.cells(), table.rows()];
        survey.unanswered = Unanswered::count(table, &rows);
        survey.notes = table.notes().to_vec();
        survey.warnings.add(table.warnings().to_vec());
        let is_target = |column: &Column| targets.iter().any(|target| target.name() == column.name());
        survey.columns =
            table.columns().iter().map(|column| Seen::collect(column, is_target(column), partition, &rows)).collect();
        survey
    }

    pub fn merge(&mut self, later: Self) -> Result<()> {
        self.counts.extend(later.counts);
        self.cells = [0, 1].map(|at| self.cells[at].saturating_add(later.cells[at]));
        self.unanswered.merge(later.unanswered);
        let new: Vec<String> = later.notes.into_iter().filter(|note| !self.notes.contains(note)).collect();
        self.notes.extend(new);
        self.warnings.merge(later.warnings);
        if self.columns.is_empty() {
            self.columns = later.columns;
            return Ok(());
        }
        self.columns.iter_mut().zip(later.columns).try_for_each(|(ours, theirs)| ours.merge(theirs))
    }
}

impl Seen {
    fn collect(column: &Column, is_target: bool, partition: usize, rows: &[usize]) -> Self {
        let kind = (!column.is_empty()).then(|| column.kind());
        let mut seen = Self { name: column.name().to_owned(), kind, is_target, rows: IndexMap::new() };
        let (values, rows_each) = seen.room();
        let key = |row: usize| match column.values() {
            Values::Labels(Labels { codes, .. }) => (codes[row] != Labels::MISSING).then_some(codes[row].into()),
            Values::Numbers(values) | Values::Dates(values) => {
                (!values[row].is_nan()).then_some((values[row] + 0.0).to_bits())
            }
        };
        let mut by_key: IndexMap<Option<u64>, Vec<Place>, foldhash::fast::RandomState> = IndexMap::default();
        for (&row, at) in rows.iter().zip(0..) {
            let places = by_key.entry(key(row)).or_default();
            places.extend((places.len() < rows_each).then_some((partition, at)));
            if by_key.len() == values {
                break;
            }
        }
        let value = |key: Option<u64>| match (key, column.values()) {
            (None, _) => Value::Missing,
            (Some(code), Values::Labels(labels)) => Value::Label(labels.levels[code as usize].clone()),
            (Some(bits), _) => Value::Bits(bits),
        };
        seen.rows = by_key.into_iter().map(|(key, places)| (value(key), places)).collect();
        seen
    }

    /// How many values are looked for, and how many rows of each: enough to tell classes from amounts, to give a
    /// category an indicator, and to see that numbers vary.
    fn room(&self) -> (usize, usize) {
        match self.kind {
            _ if self.is_target => (MOST_CLASSES + 1, 5),
            Some(Kind::Labels) => (2000, 1),
            _ => (2, 1),
        }
    }

    fn merge(&mut self, later: Self) -> Result<()> {
        if self.name != later.name || self.kind.zip(later.kind).is_some_and(|(ours, theirs)| ours != theirs) {
            return Err(Error::Input(format!(
                "column {} is not of one kind in all partitions; give it one type, or pass --categorical or --ignore",
                quote(&self.name)
            )));
        }
        self.kind = self.kind.or(later.kind);
        let (values, rows_each) = self.room();
        for (value, places) in later.rows {
            if self.rows.len() < values || self.rows.contains_key(&value) {
                let ours = self.rows.entry(value).or_default();
                ours.extend(places.into_iter().take(rows_each.saturating_sub(ours.len())));
            }
        }
        Ok(())
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.rows.values().flatten().copied()
    }
}
