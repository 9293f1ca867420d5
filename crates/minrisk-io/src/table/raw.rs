//! What every reader gives: columns that are not yet typed.

use std::borrow::Cow;

use foldhash::HashSet;
use minrisk_core::pick;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Mixed};
use super::marks::Decimal;
use super::place::Places;
use super::sparse::Sparse;
use super::{limits, names};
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

    pub fn cell(&self, row: usize) -> Cow<'_, Cell> {
        match self {
            Self::Numbers(values) => Cow::Owned(Cell::Number(values[row])),
            Self::Mixed(mixed) => Cow::Borrowed(mixed.cell(row)),
            Self::Unreadable { .. } => Cow::Owned(Cell::EMPTY),
        }
    }

    fn select(self, rows: &[u32]) -> Self {
        match self {
            Self::Numbers(values) => Self::Numbers(pick(&values, 1, rows)),
            Self::Mixed(mixed) => {
                let codes = pick(&mixed.codes, 1, rows);
                Self::Mixed(mixed.recoded(codes.into_iter()))
            }
            Self::Unreadable { type_name, .. } => Self::Unreadable { rows: rows.len(), type_name },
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
            Self::Unreadable { rows, .. } => Mixed::new(vec![Cell::EMPTY], vec![0; rows]),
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
        let mut whole = Mixed::new(Vec::new(), Vec::with_capacity(rows));
        for piece in pieces.into_iter().map(Self::into_mixed) {
            let offset = whole.entries.len() as u32;
            whole.codes.extend(piece.codes.iter().map(|code| code + offset));
            whole.entries.extend(piece.entries);
            whole.is_categorical |= piece.is_categorical;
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
    /// The rows of text above the header.
    pub titles: Vec<Vec<String>>,
    /// The decimal mark that the numbers which the reader has parsed prove.
    pub decimal: Option<Decimal>,
    /// The decimal mark that the format usually has.
    pub customary_decimal: Option<Decimal>,
    /// Whether the caller holds the rows, and so expects an answer for each one of them.
    pub is_in_memory: bool,
    pub remarks: Remarks,
}

impl RawTable {
    pub fn new(header: Option<Vec<String>>, columns: Vec<Raw>, places: Places) -> Self {
        let (sparse, titles, decimal, customary_decimal, is_in_memory, remarks) = Default::default();
        Self { header, columns, places, sparse, titles, decimal, customary_decimal, is_in_memory, remarks }
    }

    /// `rows` rise.
    pub fn remove(&mut self, rows: &[usize]) {
        if !rows.is_empty() {
            let stays = |row: &u32| rows.binary_search(&(*row as usize)).is_err();
            let kept: Vec<u32> = (0..self.places.rows() as u32).filter(stays).collect();
            self.columns = self.columns.drain(..).map(|column| column.select(&kept)).collect();
            self.places = self.places.select(&kept);
        }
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
        Ok(Self::new(Some(header), columns, Places::from_rows(source, (1..=rows).collect())))
    }

    pub fn names(&self) -> Vec<String> {
        names::complete(self.header.as_deref().unwrap_or_default(), self.columns.len())
    }
}

/// Some rows of a file, and about how many bytes they took.
pub(super) struct Piece {
    pub table: RawTable,
    pub bytes: usize,
}

/// Gives the next piece of a file, of about so many bytes.
pub(super) type Pieces = Box<dyn FnMut(usize) -> Result<Option<Piece>> + Send>;

impl From<RawTable> for Piece {
    fn from(table: RawTable) -> Self {
        Self { bytes: table.columns.iter().map(Raw::bytes).sum(), table }
    }
}
