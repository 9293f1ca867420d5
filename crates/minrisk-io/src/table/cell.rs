//! Cells that are not yet typed.

use std::fmt;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::typing::date;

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
