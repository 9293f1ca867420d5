//! What every reader gives: columns that are not yet typed.

use std::fmt;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::place::Places;
use super::typing::date;
use super::{Decimal, Sparse, limits, names};
use crate::{Error, Result};

/// A column in memory: of a [`Source`](super::Source), or of answers.
#[derive(Clone, Debug)]
pub enum Cells {
    /// Numbers; NaN is missing.
    Numbers(Vec<f64>),
    /// Days since 1970-01-01; NaN is missing.
    Dates(Vec<f64>),
    /// Texts, typed as a file's cells are; `None` is missing.
    Text(Vec<Option<String>>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell {
    Text(String),
    Number(f64),
    Date(f64),
}

impl Cell {
    pub const EMPTY: Self = Self::Text(String::new());

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            Self::Number(value) | Self::Date(value) => value.is_nan(),
        }
    }

    pub fn text_length(&self) -> usize {
        if let Self::Text(text) = self { text.len() } else { 0 }
    }
}

/// Whether a float is too large to tell neighbouring integers apart. Long identifiers are kept as text for that.
pub(super) fn may_be_rounded(value: f64) -> bool {
    value.abs() >= (1u64 << 53) as f64
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text.trim()),
            _ if self.is_empty() => Ok(()),
            Self::Number(value) => write!(f, "{value}"),
            Self::Date(days) => f.write_str(&date::format(*days)),
        }
    }
}

/// Cells of any type. Rows may share an entry, so that a repeated text is parsed once; entries need not be
/// distinct, and are in order of first appearance.
#[derive(Debug, Default)]
pub(super) struct Mixed {
    pub entries: Vec<Cell>,
    pub codes: Vec<u32>,
}

impl Mixed {
    /// One entry for each distinct text.
    pub fn of_texts<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut entries, mut by_address) = (IndexSet::<&str, RandomState>::default(), HashMap::default());
        let code = |text: &'a str| {
            let mut by_content = || entries.insert_full(text).0 as u32;
            // A long text that many rows point to is hashed once.
            if text.len() < 1000 {
                by_content()
            } else {
                *by_address.entry((text.as_ptr(), text.len())).or_insert_with(by_content)
            }
        };
        let codes = texts.map(code).collect();
        Self { entries: entries.into_iter().map(|text| Cell::Text(text.to_owned())).collect(), codes }
    }

    /// Gives a cell to the last row that was put, in place of its own, or to a later one. Those between are empty.
    pub fn put(&mut self, row: usize, cell: Cell) {
        if row < self.codes.len() {
            self.codes.pop();
            self.entries.pop();
        }
        self.fill_to(row, Cell::EMPTY);
        self.fill_to(row + 1, cell);
    }

    /// With empty cells at the end, up to so many rows.
    pub fn padded(mut self, rows: usize) -> Self {
        self.fill_to(rows, Cell::EMPTY);
        self
    }

    fn fill_to(&mut self, rows: usize, cell: Cell) {
        if self.codes.len() < rows {
            self.codes.resize(rows, self.entries.len() as u32);
            self.entries.push(cell);
        }
    }

    pub fn cell(&self, row: usize) -> &Cell {
        &self.entries[self.codes[row] as usize]
    }

    /// One value a row, from one value an entry.
    pub fn spread<T: Copy>(&self, by_entry: &[T]) -> Vec<T> {
        self.codes.iter().map(|&code| by_entry[code as usize]).collect()
    }
}

impl FromIterator<Cell> for Mixed {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        let entries: Vec<Cell> = cells.into_iter().collect();
        Self { codes: (0..entries.len() as u32).collect(), entries }
    }
}

#[derive(Debug)]
pub(super) enum Raw {
    Numbers(Vec<f64>),
    Mixed(Mixed),
    /// A type that no rule covers. It is an error only if the column is wanted.
    Unreadable {
        rows: usize,
        type_name: String,
    },
}

impl Raw {
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Mixed(mixed) => mixed.codes.len(),
            Self::Unreadable { rows, .. } => *rows,
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Numbers(values) => values.iter().all(|value| value.is_nan()),
            Self::Mixed(mixed) => mixed.entries.iter().all(Cell::is_empty),
            Self::Unreadable { .. } => false,
        }
    }

    /// About the room that it takes.
    pub fn bytes(&self) -> usize {
        let texts = if let Self::Mixed(mixed) = self { mixed.entries.iter().map(Cell::text_length).sum() } else { 0 };
        8 * self.rows() + texts
    }

    pub fn into_mixed(self) -> Mixed {
        match self {
            Self::Numbers(values) => values.into_iter().map(Cell::Number).collect(),
            Self::Mixed(mixed) => mixed,
            Self::Unreadable { rows, .. } => Mixed { entries: vec![Cell::EMPTY], codes: vec![0; rows] },
        }
    }

    /// Joins the pieces of one column, in order.
    pub fn concat(mut pieces: Vec<Self>) -> Self {
        if pieces.len() == 1 {
            return pieces.remove(0);
        }
        let rows = pieces.iter().map(Self::rows).sum();
        let mut numbers = Vec::new();
        for piece in &pieces {
            match piece {
                Self::Numbers(values) => numbers.push(values.as_slice()),
                Self::Unreadable { type_name, .. } => return Self::Unreadable { rows, type_name: type_name.clone() },
                Self::Mixed(_) => {}
            }
        }
        if numbers.len() == pieces.len() {
            return Self::Numbers(numbers.concat());
        }
        let mut whole = Mixed { entries: Vec::new(), codes: Vec::with_capacity(rows) };
        for piece in pieces.into_iter().map(Self::into_mixed) {
            let offset = whole.entries.len() as u32;
            whole.codes.extend(piece.codes.iter().map(|code| code + offset));
            whole.entries.extend(piece.entries);
        }
        Self::Mixed(whole)
    }
}

impl From<Cells> for Raw {
    fn from(cells: Cells) -> Self {
        match cells {
            Cells::Numbers(values) => Self::Numbers(values),
            Cells::Dates(days) => Self::Mixed(days.into_iter().map(Cell::Date).collect()),
            Cells::Text(texts) => Self::Mixed(texts.into_iter().map(|t| Cell::Text(t.unwrap_or_default())).collect()),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Remarks {
    /// Adds remarks that are new, since the parts of a table tend to repeat each other's.
    pub fn append(&mut self, other: Self) {
        for (ours, theirs) in [(&mut self.notes, other.notes), (&mut self.warnings, other.warnings)] {
            if theirs.is_empty() {
                continue;
            }
            let known: HashSet<&String> = ours.iter().collect();
            let new: Vec<String> = theirs.into_iter().filter(|remark| !known.contains(remark)).collect();
            ours.extend(new);
        }
    }
}

#[derive(Debug)]
pub(super) struct RawTable {
    /// The header's cells, one a column, or `None` if there is no header.
    pub header: Option<Vec<String>>,
    pub columns: Vec<Raw>,
    pub places: Places,
    pub sparse: Option<Sparse>,
    /// The decimal mark that the format, or the numbers that the reader has parsed, point to.
    pub decimal: Option<Decimal>,
    pub remarks: Remarks,
}

impl RawTable {
    pub fn new(header: Option<Vec<String>>, columns: Vec<Raw>, places: Places) -> Self {
        Self { header, columns, places, sparse: None, decimal: None, remarks: Remarks::default() }
    }

    /// A table from a source that has columns rather than lines.
    pub fn from_columns(source: &str, columns: Vec<(String, Raw)>) -> Result<Self> {
        limits::check_columns(source, columns.len())?;
        let rows = columns.first().map_or(0, |(_, raw)| raw.rows());
        if let Some((name, raw)) = columns.iter().find(|(_, raw)| raw.rows() != rows) {
            let (first, found) = (&columns[0].0, raw.rows());
            return Err(Error::at(
                source,
                format!("column '{name}' has {found} rows but '{first}' has {rows}; give columns of equal length"),
            ));
        }
        let (header, columns) = columns.into_iter().unzip();
        Ok(Self::new(Some(header), columns, Places::of_rows(source, (1..=rows).collect())))
    }

    pub fn names(&self) -> Vec<String> {
        names::complete(self.header.as_deref().unwrap_or_default(), self.columns.len())
    }
}
