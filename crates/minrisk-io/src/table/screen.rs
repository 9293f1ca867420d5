//! Leaving out the rows that are no examples, before any column is typed.

use super::cell::Cell;
use super::headings::Headings;
use super::names::quote;
use super::options::ReadOptions;
use super::raw::{Raw, RawTable};
use super::totals::Totals;
use super::typing::look::look_at;
use super::typing::missing::Missing;
use super::typing::wish::Wish;
use super::values::Kind;
use crate::{Error, Result};

pub(super) struct Screen {
    headings: Headings,
    totals: Totals,
    /// For each column, whether it must hold numbers or dates.
    is_typed: Vec<bool>,
    every_row: bool,
}

impl Screen {
    /// From a table's first block, whose row of units goes to `wishes`. `continues` if rows above it lie elsewhere.
    pub fn new(raw: &RawTable, wishes: &mut [Option<Wish>], options: &ReadOptions, continues: bool) -> Result<Self> {
        let kind = |at: usize| wishes.get(at)?.as_ref()?.settled_kind();
        let (kinds, missing): (Vec<_>, _) = ((0..raw.columns.len()).map(kind).collect(), Missing::new(options));
        // Among new rows, words in place of numbers are a mistake unless training had such a row too.
        let had_units = wishes.iter().flatten().any(|wish| wish.shown.convention.stated_unit.is_some());
        let headings = Headings::new(raw, &kinds, &missing, !continues && (options.expected.is_empty() || had_units));
        for (column, wish) in wishes.iter_mut().enumerate() {
            let Some((wish, unit)) = wish.as_mut().zip(headings.unit(column)) else { continue };
            if let Some(known) = wish.shown.convention.known_unit().filter(|known| wish.may_fail && *known != unit) {
                let (name, unit, known) = (quote(&raw.names()[column]), quote(unit), quote(known));
                let message = format!("column {name} is in {unit}, but was in {known} in training; convert it");
                return Err(Error::at(raw.places.get(0), message));
            }
            wish.shown.convention.stated_unit = Some(unit.to_owned());
        }
        let is_typed = kinds.iter().map(|kind| kind.is_some_and(|kind| kind != Kind::Labels)).collect();
        Ok(Self { headings, totals: Totals::new(raw, &missing, continues), is_typed, every_row: options.every_row })
    }

    pub fn apply(&mut self, raw: &mut RawTable) {
        if raw.sparse.is_some() {
            return;
        }
        let [units, repeats] = self.headings.find(raw);
        let mut headings = [&units[..], &repeats].concat();
        headings.sort_unstable();
        if self.every_row && raw.is_in_memory {
            self.clear_words(raw, &headings);
        } else {
            raw.remarks.notes.extend(left_out(raw, &units, "gives the units"));
            raw.remarks.notes.extend(left_out(raw, &repeats, "repeats the header or a title"));
            raw.remove(&headings);
        }
        let (mut totals, notes) = self.totals.find(raw);
        let with_notes = if notes.is_empty() { "" } else { ", with the notes below it" };
        let warning = left_out(raw, &totals, "holds the totals of other rows").map(|warning| warning + with_notes);
        totals.extend(notes);
        if self.every_row {
            self.clear_words(raw, &totals);
        } else {
            raw.remarks.warnings.extend(warning);
            raw.remove(&totals);
        }
    }

    /// Where such rows must get an answer, their words in columns of numbers and dates are missing values.
    fn clear_words(&self, raw: &mut RawTable, rows: &[usize]) {
        for (column, _) in raw.columns.iter_mut().zip(&self.is_typed).filter(|(_, is_typed)| **is_typed) {
            if let (Raw::Mixed(cells), [_, ..]) = (column, rows) {
                let words: Vec<usize> =
                    rows.iter().copied().filter(|&row| look_at(cells.cell(row)) == Kind::Labels).collect();
                cells.set(words, Cell::EMPTY);
                *cells = std::mem::take(cells).compacted();
            }
        }
    }
}

fn left_out(raw: &RawTable, rows: &[usize], why: &str) -> Option<String> {
    let (first, more) = rows.split_first()?;
    let more = if more.is_empty() { String::new() } else { format!(", as are {} more such rows", more.len()) };
    Some(format!("{} {why} and is left out{more}", raw.places.get(*first)))
}
