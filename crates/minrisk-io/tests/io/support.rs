//! Reading a table from bytes, and showing it in a form that is easy to compare.

use minrisk_io::Result;
use minrisk_io::table::{Kind, ReadOptions, Table};

pub fn try_read(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.csv");
    std::fs::write(&path, bytes).unwrap();
    Table::read(path, options)
}

#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default())
}

#[track_caller]
pub fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Table {
    try_read(bytes, options).unwrap()
}

/// Each column as `name#1,2` for numbers, `name@...` for dates or `name:a,b` for labels; `~` is missing.
pub fn show(table: &Table) -> String {
    let columns = table.columns().iter().map(|column| {
        let labels = column.labels();
        let cells: Vec<&str> = (0..table.rows()).map(|row| labels.get(row).unwrap_or("~")).collect();
        let mark = match column.kind() {
            Kind::Numbers => '#',
            Kind::Dates => '@',
            Kind::Labels => ':',
        };
        format!("{}{mark}{}", column.name(), cells.join(","))
    });
    columns.collect::<Vec<_>>().join(" | ")
}

#[track_caller]
pub fn assert_reads(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = try_read(text, &ReadOptions::default()).map_or_else(|error| error.to_string(), |t| show(&t));
        assert_eq!(found, *expected, "reading {text:?}");
    }
}

#[track_caller]
pub fn assert_bad_input<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let error = result.unwrap_err();
    assert!(error.is_bad_input(), "{error}");
    assert_says(&[error.to_string()], parts);
}

#[track_caller]
pub fn assert_refused(bytes: impl AsRef<[u8]>, parts: &[&str]) {
    assert_bad_input(try_read(bytes, &ReadOptions::default()), parts);
}

#[track_caller]
pub fn assert_says(messages: &[String], parts: &[&str]) {
    assert!(messages.iter().any(|m| parts.iter().all(|part| m.contains(part))), "{parts:?} is not in {messages:?}");
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

/// A header, and a line for each of `0..rows`.
pub fn lines(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// A number from 0 to 1 that looks random, and is the same for the same row and column.
pub fn uniform(row: usize, column: usize) -> f64 {
    ((row as f64 * 12.9898 + column as f64 * 78.233 + 1.0).sin() * 43_758.545_3).rem_euclid(1.0)
}

pub fn file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

/// A quick fit of the last column.
pub fn fit_last(text: &str, model: &str) -> Result<minrisk_io::Fit> {
    let mut options = minrisk_io::FitOptions::default();
    (options.targets, options.model, options.plain_features) = (strings(&["last"]), Some(model.into()), true);
    minrisk_io::fit(file(text).path(), &options)
}
