//! The first rows of a text, and the separator that they show.

use std::cmp::Reverse;

use super::records::{Dialect, Records, after_line_end};
use crate::table::layout::{Row, SAMPLE_ROWS, commonest};
use crate::table::typing::look::look;
use crate::table::{Decimal, Kind, ReadOptions, Separator};

pub(super) struct Sample {
    pub rows: Vec<Row>,
    /// For each row the byte after its end, and the number of the line that starts there.
    pub ends: Vec<(usize, usize)>,
}

/// The first rows that are not blank, from the byte `start`, which is on `first_line`.
pub(super) fn take(text: &str, start: usize, first_line: usize, dialect: Dialect) -> Sample {
    let mut sample = Sample { rows: Vec::new(), ends: Vec::new() };
    let (mut position, mut line, mut fields) = (start, first_line, Vec::new());
    // Long rows are costly to look at, and a few of them say enough.
    let is_enough = |rows: usize, position: usize| {
        rows >= SAMPLE_ROWS || (rows >= 20 && position > 1 << 18) || (rows >= 6 && position > 1 << 23)
    };
    while position < text.len() && !is_enough(sample.rows.len(), position) {
        let mut records = Records::new(text, position, dialect);
        if records.read(&mut fields).is_err() {
            // A bad quote is reported when the rows are read; it must not stop the search for a separator.
            records = Records::new(text, position, Dialect { quoting: false, ..dialect });
            records.read(&mut fields).ok();
        }
        let cells: Vec<String> = fields.iter().map(|field| field.trim().to_owned()).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            sample.rows.push(Row { line, cells });
            sample.ends.push((records.position, line + records.lines));
        }
        (position, line) = (records.position, line + records.lines);
    }
    sample
}

/// The separator that a first line such as `sep=;` gives to Excel, and the byte after that line.
pub(super) fn declared(text: &str) -> Option<(Separator, usize)> {
    let end = after_line_end(text, 0);
    let rest = text[..end].trim_start_matches('"').strip_prefix("sep=")?;
    Some((rest.get(..1)?.parse().ok()?, end))
}

/// Whether the field before the first tab is really several columns of numbers, aligned by spaces.
pub(super) fn is_aligned(text: &str, options: &ReadOptions) -> bool {
    let rows = |separator| take(text, 0, 1, Dialect { separator, quoting: true, tabbed: true }).rows;
    // Telephone numbers and thousands have single spaces and no points.
    let has_numbers = |row: &&Row| {
        let (field, parts) = (&row.cells[0], row.cells[0].split_whitespace());
        let numbers = parts.clone().filter(|part| look(part) == Kind::Numbers).count();
        numbers > 1
            && 2 * numbers > parts.count()
            && (field.contains("  ") || field.contains('.'))
            && look(field) == Kind::Labels
    };
    let takes_numbers = options.expected.is_empty() || options.expected.iter().any(|(_, kind)| *kind != Kind::Labels);
    let by_tabs = rows(Separator::Byte(b'\t'));
    takes_numbers && 2 * by_tabs.iter().filter(has_numbers).count() >= by_tabs.len() && {
        let by_spaces = rows(Separator::Spaces);
        let share = |rows: &[Row]| {
            let width = commonest(rows.iter().map(|row| row.cells.len()));
            rows.iter().filter(|row| Some(row.cells.len()) == width).count()
        };
        share(&by_spaces) >= share(&by_tabs)
    }
}

/// The separator that gives the most rows the same number of fields.
pub(super) fn separator(text: &str, options: &ReadOptions) -> Separator {
    let rows = |separator| take(text, 0, 1, Dialect { separator, quoting: true, tabbed: false }).rows;
    let lines = rows(Separator::None);
    let is_value = |row: &Row| look(&row.cells[0]) != Kind::Labels;
    let values_only = lines.len() > 1 && lines[1..].iter().all(is_value);
    let is_name = |row: &Row| options.expected.iter().any(|(name, _)| *name == row.cells[0]);
    if (values_only && options.decimal == Some(Decimal::Comma)) || lines.first().is_some_and(is_name) {
        return Separator::None;
    }
    let mut best = ((0.0, Reverse(0)), Separator::None);
    // A tie goes to the one that leaves fewer quotes in the cells, as one that cuts through quoted fields leaves many.
    // Then it goes to the earlier, which is the less likely to occur within cells.
    for separator in b"\t;|,".map(Separator::Byte).into_iter().chain([Separator::Spaces]) {
        let rows = rows(separator);
        let quotes = rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.contains('"')).count();
        let merit = (agreement(&rows, separator, values_only).unwrap_or(0.0), Reverse(quotes));
        if merit > best.0 {
            best = (merit, separator);
        }
    }
    best.1
}

/// The share of rows with the usual number of fields, or `None` if the separator seems to lie within cells.
fn agreement(rows: &[Row], separator: Separator, values_only: bool) -> Option<f64> {
    let mut rows: Vec<&Row> = rows.iter().collect();
    if rows.iter().any(|row| !row.is_comment()) {
        rows.retain(|row| !row.is_comment());
    }
    let width = commonest(rows.iter().map(|row| row.cells.len()).filter(|&width| width > 1))?;
    let agreeing: Vec<&Row> = rows.iter().copied().filter(|row| row.cells.len() == width).collect();
    let share = agreeing.len() as f64 / rows.len() as f64;
    let (top, below) = (agreeing[0], &agreeing[1..]);
    let is_typed = |row: &Row, column: usize| look(&row.cells[column]) != Kind::Labels;
    let is_typed_below =
        |c: usize| 2 * below.iter().take(9).filter(|row| is_typed(row, c)).count() > below.len().min(9);
    let has_header = || (0..width).any(|column| !is_typed(top, column) && is_typed_below(column));
    let starts_at_once = rows[0].cells.len() > 1;
    let is_sound = match separator {
        Separator::Spaces => {
            let has_values =
                || (0..width).any(|column| is_typed_below(column) || (below.is_empty() && is_typed(top, column)));
            let splits_lists = top.cells[0].ends_with([',', ';']);
            let splits_values =
                values_only && below.iter().any(|row| row.cells.iter().any(|c| c.parse::<f64>().is_err()));
            share > 0.5 && has_values() && !splits_lists && !splits_values && (top.line == rows[0].line || has_header())
        }
        // One name above `1,5` or `Lee, Ann` heads a single column; a title stands apart or above a header.
        Separator::Byte(b',') if !starts_at_once => {
            let follows_gap = rows.windows(2).any(|pair| pair[1].line == top.line && top.line > pair[0].line + 1);
            let is_even = width > 2 && rows.iter().skip_while(|r| r.line < top.line).all(|r| r.cells.len() == width);
            !values_only && share >= 0.5 && (follows_gap || is_even || has_header())
        }
        _ => share > 0.5 || (starts_at_once && rows[0].cells.iter().all(|cell| cell.split(' ').count() <= 3)),
    };
    is_sound.then_some(share)
}
