//! Cutting text into records and fields.
//!
//! Fields are borrowed from the text. Unlike the usual CSV parsers this one takes runs of spaces for a separator,
//! allows padding around quotes, and reports a quote that is never closed instead of swallowing the lines below.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};

use crate::table::Separator;
use crate::table::limits::MOST_COLUMNS;
use crate::table::lines::line_ends;

#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub separator: Separator,
    /// If not, quotation marks are plain text.
    pub quoting: bool,
    /// Between runs of spaces: whether a field that follows a tab may hold spaces.
    pub tabbed: bool,
}

/// A field opens a quote that does not close at a field's end.
#[derive(Clone, Copy, Debug)]
pub(super) enum BadQuote {
    /// The text ends first.
    Open,
    /// It closes within a field.
    Stray,
}

pub(super) struct Records<'a> {
    text: &'a str,
    dialect: Dialect,
    /// The byte at which the next record starts.
    pub position: usize,
    /// The line ends passed so far.
    pub lines: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, position: usize, dialect: Dialect) -> Self {
        Self { text, dialect, position, lines: 0 }
    }

    /// Replaces `fields` with those of the next record, without their padding. There is always at least one,
    /// and at most one more than a table may have.
    pub fn read(&mut self, fields: &mut Vec<Cow<'a, str>>) -> Result<(), BadQuote> {
        fields.clear();
        loop {
            self.position = self.after_padding(self.position);
            let is_quoted = self.dialect.quoting && self.byte(self.position) == Some(b'"');
            let field = if is_quoted { self.quoted()? } else { self.bare().into() };
            if fields.len() <= MOST_COLUMNS {
                fields.push(field);
            }
            if self.dialect.separator == Separator::Spaces {
                self.position = self.after_padding(self.position);
            }
            match self.byte(self.position) {
                None => return Ok(()),
                Some(b'\n' | b'\r') => {
                    self.position = after_line_end(self.text, self.position);
                    self.lines += 1;
                    return Ok(());
                }
                Some(_) => self.position += usize::from(self.dialect.separator != Separator::Spaces),
            }
        }
    }

    fn byte(&self, position: usize) -> Option<u8> {
        self.text.as_bytes().get(position).copied()
    }

    fn after_padding(&self, mut position: usize) -> usize {
        while matches!(self.byte(position), Some(byte @ (b' ' | b'\t')) if self.dialect.separator != Separator::Byte(byte))
        {
            position += 1;
        }
        position
    }

    /// Where a field without quotes that starts at `start` ends.
    fn field_end(&self, start: usize) -> usize {
        let rest = &self.text.as_bytes()[start..];
        let length = match self.dialect.separator {
            Separator::Byte(separator) => memchr3(separator, b'\n', b'\r', rest),
            Separator::Spaces if self.dialect.tabbed && self.text[..start].trim_end_matches(' ').ends_with('\t') => {
                memchr3(b'\t', b'\n', b'\r', rest)
            }
            Separator::Spaces => rest.iter().position(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')),
            Separator::None => memchr2(b'\n', b'\r', rest),
        };
        start + length.unwrap_or(rest.len())
    }

    fn bare(&mut self) -> &'a str {
        let start = self.position;
        self.position = self.field_end(start);
        self.text[start..self.position].trim_ascii_end()
    }

    fn quoted(&mut self) -> Result<Cow<'a, str>, BadQuote> {
        let start = self.position + 1;
        let (mut close, mut has_doubled_quotes) = (start, false);
        loop {
            close += memchr(b'"', &self.text.as_bytes()[close..]).ok_or(BadQuote::Open)?;
            if self.byte(close + 1) != Some(b'"') {
                break;
            }
            (close, has_doubled_quotes) = (close + 2, true);
        }
        let end = self.field_end(close + 1);
        if end > self.after_padding(close + 1) {
            // In `"Best" seller` the quotes are text, and reading them so moves no field's boundary.
            return if self.field_end(start) == end { Ok(self.bare().into()) } else { Err(BadQuote::Stray) };
        }
        let inside = &self.text[start..close];
        if memchr2(b'\n', b'\r', inside.as_bytes()).is_some() {
            self.lines += line_ends(inside);
        }
        self.position = end;
        let inside = inside.trim_ascii();
        Ok(if has_doubled_quotes { inside.replace("\"\"", "\"").into() } else { inside.into() })
    }
}

/// The start of the first line that begins after `position`, or the text's end.
pub(super) fn after_line_end(text: &str, position: usize) -> usize {
    let rest = text.as_bytes().get(position..).unwrap_or_default();
    match memchr2(b'\n', b'\r', rest) {
        Some(end) => position + end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 },
        None => text.len(),
    }
}
