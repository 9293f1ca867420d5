//! Where each row came from.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A row's place in its source. It prints as `sales.csv, line 7`, or `sales.parquet, row 6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    /// The file's path, as given.
    pub file: &'a str,
    /// The line on which the row starts or, in a format without lines, the row's number. Both count from 1.
    pub line: usize,
    unit: &'static str,
}

impl<'a> Place<'a> {
    pub(super) fn line(file: &'a str, line: usize) -> Self {
        Self { file, line, unit: "line" }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} {}", self.file, self.unit, self.line)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct File {
    name: String,
    has_lines: bool,
    first_row: usize,
}

/// The places of all the rows of one or more files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Places {
    files: Vec<File>,
    lines: Vec<usize>,
}

impl Places {
    pub fn from_lines(file: &str, lines: Vec<usize>) -> Self {
        Self { files: vec![File { name: file.to_owned(), has_lines: true, first_row: 0 }], lines }
    }

    pub fn from_rows(file: &str, lines: Vec<usize>) -> Self {
        Self { files: vec![File { name: file.to_owned(), has_lines: false, first_row: 0 }], lines }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Whether each row has a file.
    pub fn are_whole(&self) -> bool {
        self.files.first().is_some_and(|file| file.first_row == 0)
            && self.files.is_sorted_by_key(|file| file.first_row)
            && self.files.iter().all(|file| file.first_row <= self.rows())
    }

    /// The first file, which stands for the table in messages.
    pub fn source(&self) -> &str {
        &self.files[0].name
    }

    pub fn get(&self, row: usize) -> Place<'_> {
        let file = &self.files[self.files.partition_point(|file| file.first_row <= row) - 1];
        Place { file: &file.name, line: self.lines[row], unit: if file.has_lines { "line" } else { "row" } }
    }

    pub fn append(&mut self, other: Self) {
        let offset = self.rows();
        self.files.extend(other.files.into_iter().map(|file| File { first_row: file.first_row + offset, ..file }));
        self.lines.extend(other.lines);
    }

    /// `rows` rise.
    pub fn select(&self, rows: &[u32]) -> Self {
        let moved = |file: &File| File {
            first_row: rows.partition_point(|&row| (row as usize) < file.first_row),
            ..file.clone()
        };
        Self { files: self.files.iter().map(moved).collect(), lines: minrisk_core::pick(&self.lines, 1, rows) }
    }
}
