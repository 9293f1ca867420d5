//! A table whose columns are typed.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::column::Column;
use super::conventions::Conventions;
use super::names;
use super::place::{Place, Places};
use super::raw::Remarks;
use super::sparse::Sparse;
use crate::{Error, Result};

/// Typed columns of equal length, with what was inferred on the way. A table has at least one row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    /// The name of every column of the source, left out or not, because positions count them all.
    pub(super) source_names: Vec<String>,
    pub(super) has_header: bool,
    pub(super) sparse: Option<Sparse>,
    /// If the table is a folder, each row's file.
    pub(super) files: Vec<OsString>,
    pub(super) places: Places,
    pub(super) conventions: Conventions,
    pub(super) remarks: Remarks,
}

impl Table {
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

    /// How its values are written, by which to read other tables like it.
    pub fn conventions(&self) -> &Conventions {
        &self.conventions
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
