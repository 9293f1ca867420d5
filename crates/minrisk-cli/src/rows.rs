//! Columns as CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use minrisk_io::{Cells, printable};

pub struct Rows<'a> {
    csv: csv::Writer<&'a mut dyn Write>,
    on_terminal: bool,
    has_header: bool,
}

impl<'a> Rows<'a> {
    /// `on_terminal` escapes control characters, which a file keeps so that labels stay as they were.
    pub fn new(out: &'a mut dyn Write, on_terminal: bool) -> Self {
        Self { csv: csv::Writer::from_writer(out), on_terminal, has_header: false }
    }

    /// Writes a block of rows, and before the first one the header.
    pub fn write(&mut self, columns: &[(String, Cells)]) -> io::Result<()> {
        let text = |text: &str| if self.on_terminal { printable(&inert(text)) } else { inert(text).into_owned() };
        let rows = match &columns[0].1 {
            Cells::Numbers(values) | Cells::Dates(values) => values.len(),
            Cells::Text(texts) => texts.len(),
        };
        if !std::mem::replace(&mut self.has_header, true) {
            self.csv.write_record(columns.iter().map(|(name, _)| text(name))).map_err(cause)?;
        }
        for row in 0..rows {
            let cells = columns.iter().map(|(_, cells)| match cells {
                Cells::Numbers(values) | Cells::Dates(values) => number(values[row]),
                Cells::Text(texts) => text(texts[row].as_deref().unwrap_or_default()),
            });
            self.csv.write_record(cells).map_err(cause)?;
        }
        self.csv.flush()
    }
}

/// The bytes of a CSV file of these columns.
pub fn as_csv(columns: &[(String, Cells)]) -> Vec<u8> {
    let mut bytes = vec![];
    Rows::new(&mut bytes, false).write(columns).expect("memory takes any bytes");
    bytes
}

/// The system's own error, by which a closed pipe is known.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// The shortest text that reads back as the same number, or none for no answer.
fn number(value: f64) -> String {
    if value.is_nan() {
        String::new()
    } else if value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// Puts an apostrophe before what a spreadsheet would run as a formula. Signs and numbers, alone or in a set, are safe.
fn inert(text: &str) -> Cow<'_, str> {
    let is_safe = |part: &str| matches!(part, "+" | "-") || part.parse().is_ok_and(f64::is_finite);
    // Some spreadsheets trim a cell first, and some take the wide signs of East Asian text.
    let starts_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if (starts_formula || text.starts_with(['\t', '\r'])) && !text.split('|').all(is_safe) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
