//! Reading a table, as it was saved, into typed columns.
//!
//! Each format's reader gives untyped columns; one set of rules then makes numbers, dates or labels of them.
//! `docs/data.md` lists the formats and the rules. Programs need only the items that the crate's root gives too; the rest
//! may change in any release.
//!
//! ```
//! use minrisk_io::table::{Cells, Kind, ReadOptions, Table};
//!
//! let price = Cells::Text(vec![Some("$1,200.50".into()), None]);
//! let table = Table::from_columns(vec![("price".into(), price)], &ReadOptions::default())?;
//! assert_eq!(table.column("price")?.kind(), Kind::Numbers);
//! # Ok::<(), minrisk_io::Error>(())
//! ```

mod assemble;
mod blocks;
mod column;
mod delimited;
pub(crate) mod folder;
mod formats;
mod input;
mod layout;
mod limits;
pub(crate) mod names;
mod options;
mod paths;
mod place;
mod raw;
mod rows;
mod source;
mod sparse;
mod totals;
mod typing;

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use blocks::{BLOCK, Blocks};
pub use column::{Column, Kind, Labels, Values};
pub use options::{DateOrder, Decimal, ReadOptions, Separator};
pub use paths::{is_part_of, resolve};
pub use place::Place;
pub use raw::Cells;
pub use source::Source;
pub use sparse::Sparse;
pub(crate) use typing::Missing;
pub(crate) use typing::date::format as format_date;

use crate::{Error, Result};
use place::Places;
pub(crate) use raw::Remarks;

/// Typed columns of equal length, with what was inferred on the way. A table has at least one row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    columns: Vec<Column>,
    /// The name of every column of the source, left out or not, because positions count them all.
    source_names: Vec<String>,
    has_header: bool,
    sparse: Option<Sparse>,
    /// If the table is a folder, each row's file.
    files: Vec<OsString>,
    places: Places,
    remarks: Remarks,
}

impl Table {
    /// Reads a file, standard input (`-`), or the files of a folder or a glob pattern as one table.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::load(path.as_ref().into(), options)
    }

    /// Makes a table of named columns in memory, typed by the same rules as a file's.
    pub fn from_columns(columns: Vec<(String, Cells)>, options: &ReadOptions) -> Result<Self> {
        Self::load(Source::Columns(columns), options)
    }

    pub(crate) fn load(source: Source, options: &ReadOptions) -> Result<Self> {
        Ok(Blocks::open(source, options, &[], [usize::MAX; 2])?.0)
    }

    /// A part of a table that lies on several machines. `name` stands for it in messages.
    pub(crate) fn of_part(name: &str, columns: Vec<(String, Cells)>, options: &ReadOptions) -> Result<Self> {
        Ok(assemble::Assembler::first(source::of_columns(name, columns)?, options)?.0)
    }

    pub(crate) fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    pub(crate) fn with_remarks(self, remarks: Remarks) -> Self {
        Self { remarks, ..self }
    }

    /// What stands for the table in messages.
    pub(crate) fn source(&self) -> &str {
        self.places.source()
    }

    pub(crate) fn source_names(&self) -> &[String] {
        &self.source_names
    }

    /// A row's file, if the table is a folder.
    pub(crate) fn file(&self, row: usize) -> Option<&Path> {
        self.files.get(row).map(Path::new)
    }

    /// The place of a cell, for a message.
    pub(crate) fn cell(&self, row: usize, column: &str) -> String {
        format!("{}, column {}", self.place(row), names::quote(column))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.places.rows()
    }

    /// The columns in the source's order, without those that were ignored or left out.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The index in [`columns`](Self::columns) of COL: a name, a position from 1 in the source, or `last`.
    ///
    /// A name wins over a position, and may differ in letter case or word separators if only one column matches.
    pub fn find(&self, col: &str) -> Result<usize> {
        let source = self.places.source();
        let name = &self.source_names[names::resolve(&self.source_names, col, source)?];
        self.columns.iter().position(|column| column.name() == name).ok_or_else(|| {
            Error::at(source, format!("column '{name}' is left out, by --ignore or as empty or a row number"))
        })
    }

    /// The column that [`find`](Self::find) finds.
    pub fn column(&self, col: &str) -> Result<&Column> {
        Ok(&self.columns[self.find(col)?])
    }

    /// Whether the source names its columns. If not, they are called `column1`, `column2` and so on.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// The features of a LIBSVM file, whose only column is `label`.
    pub fn sparse(&self) -> Option<&Sparse> {
        self.sparse.as_ref()
    }

    /// Where a row, counted from 0, came from.
    ///
    /// # Panics
    ///
    /// If the table has no such row.
    pub fn place(&self, row: usize) -> Place<'_> {
        self.places.get(row)
    }

    /// What was inferred, each with the flag that changes it.
    pub fn notes(&self) -> &[String] {
        &self.remarks.notes
    }

    /// What the user should check.
    pub fn warnings(&self) -> &[String] {
        &self.remarks.warnings
    }
}
