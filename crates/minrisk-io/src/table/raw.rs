//! What every reader gives: columns that are not yet typed.

use std::borrow::Cow;
use std::fmt;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use minrisk_core::pick;
use serde::{Deserialize, Serialize};

use super::marks::Decimal;
use super::place::Places;
use super::sparse::Sparse;
use super::typing::date;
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

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell {
    Text(String),
    Number(f64),
    Date(f64),
    List(Box<[f64]>),
}

/// A cell that is not missing.
pub(super) struct Present<'a> {
    pub entry: usize,
    pub cell: &'a Cell,
    /// How many share it.
    pub rows: usize,
}

impl Cell {
    pub const EMPTY: Self = Self::Text(String::new());

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            Self::Number(value) | Self::Date(value) => value.is_nan(),
            Self::List(values) => values.is_empty(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn text_length(&self) -> usize {
        if let Self::List(values) = self { 8 * values.len() } else { self.text().map_or(0, str::len) }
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
            Self::List(values) => write!(f, "[{}]", values.iter().map(f64::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// Cells of any type. Rows may share an entry, so that a repeated text is parsed once; entries need not be
/// distinct, and are in order of first appearance.
#[derive(Debug, Default)]
pub(super) struct Mixed {
    pub entries: Vec<Cell>,
    pub codes: Vec<u32>,
    /// Whether the source stores them as categories.
    pub is_categorical: bool,
}

impl Mixed {
    pub fn new(entries: Vec<Cell>, codes: Vec<u32>) -> Self {
        Self { entries, codes, is_categorical: false }
    }

    /// With other codes for its entries, and without the entries that no row then has.
    pub fn recoded(mut self, codes: impl Iterator<Item = u32>) -> Self {
        let (mut new_codes, mut entries) = (vec![None; self.entries.len()], Vec::new());
        let renumber = |code: u32| {
            *new_codes[code as usize].get_or_insert_with(|| {
                entries.push(std::mem::replace(&mut self.entries[code as usize], Cell::EMPTY));
                entries.len() as u32 - 1
            })
        };
        Self { codes: codes.map(renumber).collect(), entries, is_categorical: self.is_categorical }
    }

    /// Gives these rows one cell in place of their own. Their old entries stay until [`compacted`](Self::compacted).
    pub fn set(&mut self, rows: impl IntoIterator<Item = usize>, cell: Cell) {
        rows.into_iter().for_each(|row| self.codes[row] = self.entries.len() as u32);
        self.entries.push(cell);
    }

    pub fn compacted(mut self) -> Self {
        let codes = std::mem::take(&mut self.codes);
        self.recoded(codes.into_iter())
    }

    pub fn present(&self, is_missing: impl Fn(&Cell) -> bool) -> Vec<Present<'_>> {
        let mut counts = vec![0; self.entries.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        let all =
            self.entries.iter().zip(counts).enumerate().map(|(entry, (cell, rows))| Present { entry, cell, rows });
        all.filter(|present| !is_missing(present.cell)).collect()
    }

    /// One entry for each distinct text.
    pub fn from_texts<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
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
        Self::new(entries.into_iter().map(|text| Cell::Text(text.to_owned())).collect(), codes)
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
        Self { codes: (0..entries.len() as u32).collect(), entries, is_categorical: false }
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
