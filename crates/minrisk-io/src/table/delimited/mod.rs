//! Delimited text.

mod body;
mod records;
mod sample;

use rayon::prelude::*;

use super::layout::{self, Row};
use super::limits::{self, LONGEST_LINE, MOST_COLUMNS};
use super::lines::Text;
use super::place::Places;
use super::raw::{Piece, Pieces, Raw, RawTable, Remarks};
use super::typing::missing::Missing;
use super::typing::{number, wish};
use super::{Decimal, Kind, Place, ReadOptions, Separator, names};
use crate::{Error, Result};
use body::{Body, Fault, Flaw, Plan, Rules};
use records::{BadQuote, Dialect, after_line_end};

/// How a file is laid out, as its first lines show, and how far it has been read.
struct Delimited {
    file: String,
    text: Text,
    plans: Vec<Plan>,
    rules: Rules,
    /// The decimal mark that the numbers prove, and the one that the separator points to.
    proved_decimal: Option<Decimal>,
    customary_decimal: Option<Decimal>,
    next_line: usize,
}

/// `lines` are the first of `rest`.
pub(super) fn open(file: &str, lines: String, rest: Text, options: &ReadOptions) -> Result<(Piece, Option<Pieces>)> {
    let text = trimmed(lines, &rest);
    let declared = sample::declared(&text);
    let (start, first_line) = declared.map_or((0, 1), |(_, end)| (end, 2));
    let separator = options.separator.or(declared.map(|d| d.0)).unwrap_or_else(|| sample::separator(&text, options));
    if !separator.is_usable() {
        return Err(Error::at(file, format!("'{separator}' cannot be a separator; pass another to --separator")));
    }
    let tabbed =
        separator == Separator::Byte(b'\t') && options.separator.is_none() && sample::is_aligned(&text, options);
    let separator = if tabbed { Separator::Spaces } else { separator };
    let dialect = Dialect { separator, quoting: true, tabbed };
    let sample = sample::take(&text, start, first_line, dialect);
    if sample.rows.is_empty() {
        return Err(Error::at(file, "the file is empty"));
    }
    sample.rows.iter().try_for_each(|row| limits::check_columns(Place::line(file, row.line), row.cells.len()))?;
    let mut layout = layout::find(&sample.rows, options);
    if options.separator.is_none() {
        layout.remarks.notes.insert(0, format!("the separator is {separator} (--separator changes this)"));
    }

    let rows = &sample.rows[layout.body..];
    let (start, first_line) = layout.body.checked_sub(1).map_or((start, first_line), |above| sample.ends[above]);
    // Where commas part the fields, numbers have decimal points unless their cells show otherwise.
    let customary = matches!(separator, Separator::Byte(b',') | Separator::Spaces).then_some(Decimal::Point);
    let shows_commas = rows.iter().flat_map(|row| &row.cells).any(|cell| is_decimal_comma(cell));
    let decimal = options.decimal.unwrap_or(if shows_commas { Decimal::Comma } else { Decimal::Point });
    let decimal_is_sure = options.decimal.is_some()
        || (customary == Some(decimal) && options.conventions.decimal.is_none_or(|trained| trained == decimal));
    let missing = Missing::new(options);
    let plans = plans(rows, layout.header.as_deref(), layout.width, decimal, &missing, options);
    let (header, titles) = (layout.header, layout.titles);
    let rules = Rules { dialect, decimal, decimal_is_sure, missing, every_row: options.every_row, header, titles };
    let mut reader = Delimited {
        file: file.to_owned(),
        text: rest,
        plans,
        rules,
        proved_decimal: None,
        customary_decimal: customary,
        next_line: first_line,
    };
    let first = reader.piece(text, start, layout.remarks)?;
    let next = move |size| match reader.text.is_over {
        true => Ok(None),
        false => {
            let lines = reader.text.lines(size, reader.next_line)?;
            reader.piece(trimmed(lines, &reader.text), 0, Remarks::default()).map(Some)
        }
    };
    Ok((first, Some(Box::new(next))))
}

/// Without the blank lines that end a file.
fn trimmed(mut lines: String, of: &Text) -> String {
    if of.is_over {
        lines.truncate(lines.trim_end_matches(['\n', '\r', ' ', '\u{1a}']).len());
    }
    lines
}

impl Delimited {
    /// The rows of `text`, from the byte `start`.
    fn piece(&mut self, mut text: String, mut start: usize, mut remarks: Remarks) -> Result<Piece> {
        let read = |rules: &Rules, text: &str, start| {
            Body { text, start, first_line: self.next_line, rules }.read(&self.plans)
        };
        let (mut outcome, separator) = (read(&self.rules, &text, start), self.rules.dialect.separator);
        // The lines may end inside a quoted field. Its row is left for the next piece, or completed if it is the first.
        while let Err(Fault { flaw: Flaw::Quote(BadQuote::Open), position, .. }) = outcome
            && !self.text.is_over
            && text.len() - position <= LONGEST_LINE
        {
            let row = text.split_off(position);
            let length = row.len();
            self.text.put_back(row);
            if position == start {
                (text, start) = (trimmed(self.text.lines(length, self.next_line)?, &self.text), 0);
            }
            outcome = read(&self.rules, &text, start);
        }
        // Tab-separated files and plain lists of texts are often written with no quoting at all.
        if matches!(outcome, Err(Fault { flaw: Flaw::Quote(_), .. }))
            && matches!(separator, Separator::Byte(b'\t') | Separator::None)
        {
            self.rules.dialect.quoting = false;
            outcome = read(&self.rules, &text, start);
            remarks.notes.push("quotation marks do not pair up, so they are read as plain text".into());
        }
        let rows = outcome.map_err(|fault| explain(&fault, &self.file, &text, self.plans.len(), separator))?;
        // The text is as large as the table; freeing it before the pieces are joined lowers the peak.
        let bytes = text.len();
        drop(text);

        self.next_line = rows.next_line;
        if rows.proves_decimal {
            (self.proved_decimal, self.rules.decimal_is_sure) = (Some(self.rules.decimal), true);
            let note = "numbers have decimal commas (--decimal point changes this)";
            remarks.notes.extend((self.rules.decimal == Decimal::Comma).then(|| note.into()));
        }
        remarks.append(self.text.remarks());
        let columns = rows.pieces.into_par_iter().map(Raw::concat).collect();
        let table = RawTable::new(self.rules.header.clone(), columns, Places::from_lines(&self.file, rows.lines));
        let (decimal, customary_decimal, titles) =
            (self.proved_decimal, self.customary_decimal, self.rules.titles.clone());
        Ok(Piece { table: RawTable { titles, decimal, customary_decimal, remarks, ..table }, bytes })
    }
}

fn is_decimal_comma(cell: &str) -> bool {
    cell.contains(',') && number::proves(cell) == Some(Decimal::Comma)
}

/// Columns that start with plain numbers skip the making of texts, unless their spelling is wanted.
fn plans(
    rows: &[Row],
    header: Option<&[String]>,
    width: usize,
    decimal: Decimal,
    missing: &Missing,
    options: &ReadOptions,
) -> Vec<Plan> {
    let cells = |column: usize| rows.iter().filter_map(move |row| row.cells.get(column));
    let header = header.unwrap_or_default();
    // `last` passes over empty columns at the end.
    let is_used = |&column: &usize| cells(column).chain(header.get(column)).any(|cell| !cell.is_empty());
    let used = (0..width).rfind(is_used).map_or(0, |last| last + 1);
    let wishes = wish::wishes(&names::complete(header, used), options);
    let plan = |column: usize| {
        let may_parse = wishes.get(column).is_some_and(|wish| {
            let is_numbers = matches!(wish.kind, None | Some(Kind::Numbers)) || wish.shown.convention.stamp.is_some();
            is_numbers && !wish.keep_spelling && wish.remembered.0.is_none()
        });
        let mut present = cells(column).filter(|cell| !missing.among_numbers(cell)).peekable();
        let is_plain = present.peek().is_some() && present.all(|cell| number::plain(cell, decimal).is_some());
        if may_parse && is_plain { Plan::Numbers } else { Plan::Text }
    };
    (0..width).map(plan).collect()
}

fn explain(fault: &Fault, file: &str, text: &str, width: usize, separator: Separator) -> Error {
    let line = names::quote(text[fault.position..after_line_end(text, fault.position)].trim_end());
    let place = Place::line(file, fault.line);
    let message = match fault.flaw {
        Flaw::Quote(BadQuote::Open) if text.len() - fault.position > LONGEST_LINE => {
            return limits::too_long(place, &format!("the quote that opens in {line}"), LONGEST_LINE, "close it");
        }
        Flaw::Ragged(found) if found > MOST_COLUMNS => return limits::too_wide(place),
        Flaw::Quote(_) => format!(
            "a quote in {line} is not closed at the end of its field; close it, and write \"\" for a quote inside"
        ),
        Flaw::Ragged(found) => {
            let fields = if found == 1 { "field" } else { "fields" };
            let remedy = if found > width {
                "put quotes around a value that holds the separator"
            } else {
                "complete or delete the row"
            };
            format!(
                "{line} has {found} {fields} but the table has {width}; {remedy}, or pass --separator if it is not {separator}"
            )
        }
    };
    Error::at(place, message)
}
