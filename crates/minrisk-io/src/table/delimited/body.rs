//! Reading the rows of delimited text, in parallel.
//!
//! The text is cut into chunks by size, at line ends. A cut may fall inside a quoted field; the chunk before it then
//! runs past the cut, which shows the mistake, and the next chunk is read again from the right place.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::records::{BadQuote, Dialect, Records, after_line_end};
use crate::table::Decimal;
use crate::table::cell::{Cell, Mixed, may_be_rounded};
use crate::table::limits::MOST_COLUMNS;
use crate::table::raw::Raw;
use crate::table::typing::look::look;
use crate::table::typing::missing::Missing;
use crate::table::typing::number;
use crate::table::values::Kind;

/// A title stands at most so many lines above its header.
const TITLE_LINES: usize = 5;

/// How to read a column.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Plan {
    /// Straight to numbers, as long as every cell is a plain number or missing.
    Numbers,
    Text,
    Skip,
}

pub(super) struct Fault {
    pub line: usize,
    pub position: usize,
    pub flaw: Flaw,
}

pub(super) enum Flaw {
    Quote(BadQuote),
    /// A row of this many fields.
    Ragged(usize),
}

pub(super) struct Body<'a> {
    pub text: &'a str,
    pub start: usize,
    pub first_line: usize,
    pub rules: &'a Rules,
}

pub(super) struct Rules {
    pub dialect: Dialect,
    /// The mark of the columns that go straight to numbers.
    pub decimal: Decimal,
    /// Whether `1.234` or `1,234` can be read with that mark without more proof.
    pub decimal_is_sure: bool,
    pub missing: Missing,
    /// Whether a line of separators alone is a row.
    pub every_row: bool,
    pub header: Option<Vec<String>>,
    /// The rows of text above the header.
    pub titles: Vec<Vec<String>>,
}

pub(super) struct Rows {
    /// Each column's pieces, one a chunk.
    pub pieces: Vec<Vec<Raw>>,
    pub lines: Vec<usize>,
    pub next_line: usize,
    /// Whether some number could only be read with the body's decimal mark.
    pub proves_decimal: bool,
}

enum Piece<'a> {
    Numbers { values: Vec<f64>, proves_decimal: bool, is_ambiguous: bool },
    Text { entries: IndexSet<Cow<'a, str>, RandomState>, codes: Vec<u32> },
    Skipped,
}

/// Each column's pieces, each row's line, and the line after the last.
type Pass<'a> = (Vec<Vec<Piece<'a>>>, Vec<usize>, usize);

struct Chunk<'a> {
    pieces: Vec<Piece<'a>>,
    /// Each row's line, counted from the chunk's first.
    lines: Vec<usize>,
    line_count: usize,
    end: usize,
}

impl<'a> Body<'a> {
    pub fn read(&self, plans: &[Plan]) -> Result<Rows, Fault> {
        let (mut columns, lines, next_line) = self.pass(plans)?;
        let proves = |piece: &Piece| matches!(piece, Piece::Numbers { proves_decimal: true, .. });
        let mut proves_decimal = false;
        // Columns that turned out to need the full rules are read once more, as text.
        let mut second_plan = |pieces: &Vec<Piece>| {
            let is_ambiguous = pieces.iter().any(|piece| matches!(piece, Piece::Numbers { is_ambiguous: true, .. }));
            let is_proved = pieces.iter().any(proves);
            if pieces.iter().any(|piece| matches!(piece, Piece::Skipped)) || (is_ambiguous && !is_proved) {
                return Plan::Text;
            }
            proves_decimal |= is_proved;
            Plan::Skip
        };
        let again: Vec<Plan> = columns.iter().map(&mut second_plan).collect();
        if again.contains(&Plan::Text) {
            for ((column, text), plan) in columns.iter_mut().zip(self.pass(&again)?.0).zip(again) {
                if plan == Plan::Text {
                    *column = text;
                }
            }
        }
        let pieces = columns.into_par_iter().map(|pieces| pieces.into_iter().map(Piece::into_raw).collect()).collect();
        Ok(Rows { pieces, lines, next_line, proves_decimal })
    }

    fn pass(&self, plans: &[Plan]) -> Result<Pass<'a>, Fault> {
        // A wide table gets longer chunks, so that each still has hundreds of rows.
        let size = (1 << 19).max(plans.len() << 12);
        let mut spans = Vec::new();
        let mut position = self.start;
        while position < self.text.len() {
            let end = after_line_end(self.text, position + size);
            spans.push((position, end));
            position = end;
        }
        let guesses: Vec<_> = spans.par_iter().map(|&(start, end)| self.chunk(start, end, plans)).collect();

        let mut columns: Vec<Vec<Piece>> = plans.iter().map(|_| Vec::new()).collect();
        let (mut lines, mut position, mut line) = (Vec::new(), self.start, self.first_line);
        for ((start, end), guess) in spans.into_iter().zip(guesses) {
            let chunk = if start == position { guess } else { self.chunk(position, end, plans) };
            let chunk = chunk.map_err(|fault| Fault { line: line + fault.line, ..fault })?;
            lines.extend(chunk.lines.iter().map(|offset| line + offset));
            columns.iter_mut().zip(chunk.pieces).for_each(|(column, piece)| column.push(piece));
            (position, line) = (chunk.end, line + chunk.line_count);
        }
        Ok((columns, lines, line))
    }

    /// Reads the records that start in `start..end`.
    fn chunk(&self, start: usize, end: usize, plans: &[Plan]) -> Result<Chunk<'a>, Fault> {
        let bytes = self.text.as_bytes().get(start..end).unwrap_or_default();
        let capacity = (memchr::memchr_iter(b'\n', bytes).count() + 1).min(bytes.len() / plans.len());
        let mut pieces: Vec<Piece> = plans.iter().map(|plan| Piece::new(*plan, capacity)).collect();
        let mut records = Records::new(self.text, start, self.rules.dialect);
        let (mut lines, mut fields) = (Vec::with_capacity(capacity), Vec::new());
        let are_blank = |fields: &[Cow<str>]| fields.iter().all(|field| field.trim().is_empty());
        while records.position < end {
            let (line, position) = (records.lines, records.position);
            records.read(&mut fields).map_err(|quote| Fault { line, position, flaw: Flaw::Quote(quote) })?;
            let ragged = Fault { line, position, flaw: Flaw::Ragged(fields.len()) };
            if fields.len() > MOST_COLUMNS {
                return Err(ragged);
            }
            // With one column, a blank line is how a missing value is written.
            if plans.len() > 1 && are_blank(&fields) && !(self.rules.every_row && fields.len() >= plans.len()) {
                continue;
            }
            if !fields.get(plans.len()..).is_some_and(are_blank) {
                if self.is_title(&fields, records.position) {
                    continue;
                }
                return Err(ragged);
            }
            lines.push(line);
            for (piece, field) in pieces.iter_mut().zip(fields.drain(..)) {
                self.push(piece, field);
            }
        }
        Ok(Chunk { pieces, lines, line_count: records.lines, end: records.position })
    }

    /// Whether a ragged row, which ends at `end`, is the title once more, or words above the header once more.
    #[cold]
    fn is_title(&self, fields: &[Cow<str>], end: usize) -> bool {
        let Rules { header: Some(header), titles, dialect, .. } = self.rules else { return false };
        let (mut below, mut row) = (Records::new(self.text, end, *dialect), Vec::new());
        let is_header = |_| below.read(&mut row).is_ok() && row.iter().take(header.len()).eq(header);
        let first = fields[0].trim_start_matches('\u{feff}');
        (look(first) == Kind::Labels && !first.is_empty() && titles.iter().any(|title| title[0] == first))
            || (fields.iter().all(|field| look(field) == Kind::Labels) && (0..TITLE_LINES).any(is_header))
    }

    #[inline]
    fn push(&self, piece: &mut Piece<'a>, field: Cow<'a, str>) {
        match piece {
            Piece::Numbers { values, proves_decimal, is_ambiguous } => {
                match number::plain(&field, self.rules.decimal) {
                    // Digits with a leading zero, or more than a float keeps, may be a code.
                    Some(value)
                        if value.is_finite()
                            && !((number::is_padded(&field) || may_be_rounded(value))
                                && !field.contains(['.', ',', 'e', 'E'])) =>
                    {
                        values.push(value);
                        if !self.rules.decimal_is_sure
                            && !*proves_decimal
                            && field.bytes().any(|b| b == b'.' || b == b',')
                        {
                            *proves_decimal = !number::is_ambiguous(&field);
                            *is_ambiguous |= !*proves_decimal;
                        }
                    }
                    _ if self.rules.missing.among_numbers(&field) => values.push(f64::NAN),
                    _ => *piece = Piece::Skipped,
                }
            }
            Piece::Text { entries, codes } => codes.push(entries.insert_full(field).0 as u32),
            Piece::Skipped => {}
        }
    }
}

impl Piece<'_> {
    fn new(plan: Plan, rows: usize) -> Self {
        match plan {
            Plan::Numbers => {
                Self::Numbers { values: Vec::with_capacity(rows), proves_decimal: false, is_ambiguous: false }
            }
            Plan::Text => Self::Text { entries: IndexSet::default(), codes: Vec::with_capacity(rows) },
            Plan::Skip => Self::Skipped,
        }
    }

    fn into_raw(self) -> Raw {
        match self {
            Self::Numbers { values, .. } => Raw::Numbers(values),
            Self::Text { entries, codes } => {
                Raw::Mixed(Mixed::new(entries.into_iter().map(|text| Cell::Text(text.into())).collect(), codes))
            }
            Self::Skipped => Raw::Numbers(Vec::new()),
        }
    }
}
