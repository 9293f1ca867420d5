//! The rules that make numbers, dates or labels of a column's cells.

pub(super) mod date;
pub(super) mod labels;
mod missing;
pub(super) mod number;
mod reading;

use foldhash::HashSet;

pub(crate) use missing::Missing;
use reading::{Conventions, Reading};

use super::limits::{self, LONGEST_CELL};
use super::names::quote;
use super::place::Places;
use super::raw::{Cell, Mixed, Raw, Remarks};
use super::{Column, DateOrder, Decimal, Kind, ReadOptions, Values};
use crate::{Error, Result};

/// What one text looks like, under any convention.
pub(super) fn look(text: &str) -> Kind {
    if !text.contains(char::is_numeric) {
        // A column may be called `inf`.
        Kind::Labels
    } else if [Decimal::Point, Decimal::Comma].iter().any(|&mark| number::parse(text, mark).is_some()) {
        Kind::Numbers
    } else if [DateOrder::DayFirst, DateOrder::MonthFirst].iter().any(|&order| date::parse(text, order).is_some()) {
        Kind::Dates
    } else {
        Kind::Labels
    }
}

/// What the caller asks of a column.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wish {
    pub kind: Option<Kind>,
    pub keep_spelling: bool,
    /// If not, a column that breaks the rules is read as labels.
    pub may_fail: bool,
    /// What the column's earlier blocks have shown.
    pub shown: Shown,
}

/// What a column's own cells prove.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shown {
    kind: Option<Kind>,
    decimal: Option<Decimal>,
    order: Option<DateOrder>,
}

/// Types the columns of one table.
pub(super) struct Typer<'a> {
    places: &'a Places,
    missing: Missing,
    conventions: Conventions,
}

impl<'a> Typer<'a> {
    pub fn new<'c>(
        columns: impl Iterator<Item = &'c Raw>,
        decimal: Option<Decimal>,
        places: &'a Places,
        options: &ReadOptions,
    ) -> Self {
        Self { places, missing: Missing::new(options), conventions: Conventions::new(columns, decimal, options) }
    }

    /// Types a block of a column, and notes in `wish` what that shows.
    pub fn column(&self, name: &str, raw: Raw, wish: &mut Wish) -> Result<(Column, Remarks)> {
        let (column, remarks) = self.typed(name, raw, wish)?;
        wish.shown.kind = wish.shown.kind.or_else(|| (!column.is_empty()).then(|| column.kind()));
        Ok((column, remarks))
    }

    fn typed(&self, name: &str, raw: Raw, wish: &mut Wish) -> Result<(Column, Remarks)> {
        let mut remarks = Remarks::default();
        let column = |values, spelling| Column { name: name.to_owned(), values, spelling };
        let cells = match raw {
            Raw::Unreadable { type_name, .. } if wish.may_fail => {
                let message =
                    format!("column '{name}' holds {type_name}, which cannot be used; pass --ignore '{name}'");
                return Err(Error::at(self.places.source(), message));
            }
            Raw::Numbers(mut values)
                if matches!(wish.kind.or(wish.shown.kind), None | Some(Kind::Numbers))
                    && !values.iter().any(|v| v.is_infinite()) =>
            {
                values.iter_mut().filter(|value| self.missing.number(**value)).for_each(|value| *value = f64::NAN);
                return Ok((column(Values::Numbers(values), None), remarks));
            }
            raw => raw.into_mixed(),
        };
        if wish.may_fail
            && let Some(entry) = cells.entries.iter().position(|cell| cell.text_length() > LONGEST_CELL)
        {
            let remedy = format!("shorten it, or pass --ignore {}", quote(name));
            return Err(limits::too_long(self.entry_place(&cells, entry, name), "the cell", LONGEST_CELL, &remedy));
        }
        let typed = match self.numbers_or_dates(name, &cells, wish, &mut remarks) {
            Err(_) if !wish.may_fail => None,
            typed => typed?,
        };
        let column = if let Some((kind, values)) = typed {
            let spelling = wish.keep_spelling.then(|| labels::of_values(&values, |row| cells.cell(row).to_string()));
            column(if kind == Kind::Dates { Values::Dates(values) } else { Values::Numbers(values) }, spelling)
        } else {
            let labels = labels::of_cells(&cells, &self.missing);
            if let Some((row, message)) = labels::near_duplicate(&labels) {
                remarks.warnings.push(format!("{}: {message}", self.cell_place(row, name)));
            }
            column(Values::Labels(labels), None)
        };
        Ok((column, if wish.may_fail { remarks } else { Remarks::default() }))
    }

    fn cell_place(&self, row: usize, name: &str) -> String {
        format!("{}, column {}", self.places.get(row), quote(name))
    }

    /// The place of the first row that has an entry.
    fn entry_place(&self, cells: &Mixed, entry: usize, name: &str) -> String {
        self.cell_place(cells.codes.iter().position(|&code| code as usize == entry).unwrap_or(0), name)
    }

    /// The column's kind and values, or `None` if it holds labels.
    fn numbers_or_dates(
        &self,
        name: &str,
        cells: &Mixed,
        wish: &mut Wish,
        remarks: &mut Remarks,
    ) -> Result<Option<(Kind, Vec<f64>)>> {
        let forced = wish.kind.or(wish.shown.kind);
        if forced == Some(Kind::Labels) {
            return Ok(None);
        }
        let mut counts = vec![0; cells.entries.len()];
        cells.codes.iter().for_each(|&code| counts[code as usize] += 1);
        let present: Vec<(usize, &Cell, usize)> = (cells.entries.iter().zip(counts).enumerate())
            .filter(|(_, (cell, _))| !self.missing.cell_among_numbers(cell))
            .map(|(entry, (cell, count))| (entry, cell, count))
            .collect();
        let Some(kind) = forced.or_else(|| self.majority(cells, &present)) else { return Ok(None) };
        let Reading { values, doubt, notes } = match kind {
            Kind::Dates => self.conventions.dates(&present, &mut wish.shown.order),
            _ => self.conventions.numbers(&present, &mut wish.shown.decimal),
        };
        let place = |entry: usize| self.entry_place(cells, entry, name);
        let noun = if kind == Kind::Dates { "date" } else { "number" };

        let mut by_entry = vec![f64::NAN; cells.entries.len()];
        let mut strays = Vec::new();
        for (&(entry, cell, count), value) in present.iter().zip(values) {
            match value {
                Some(value) if kind == Kind::Numbers && self.missing.number(value) => {}
                Some(value) => by_entry[entry] = value,
                None => strays.push((entry, cell, count)),
            }
        }
        if let Some(&(entry, cell, _)) = strays.first() {
            let text = quote(&cell.to_string());
            if forced.is_none() && !are_slips(&strays, &by_entry, present.iter().map(|cell| cell.2).sum()) {
                remarks.warnings.push(format!(
                    "{}: {text} is not a {noun}, so the column is read as labels; if it means a missing value, pass \
                     --missing {text}",
                    place(entry)
                ));
                return Ok(None);
            }
            let flags = format!(", or pass --categorical '{name}' or --ignore '{name}'");
            return Err(Error::at(
                place(entry),
                format!(
                    "{text} is not a {noun} like the column's other values; correct it, or pass --missing {text} if \
                     it means a missing value{}",
                    if wish.kind.is_none() { &flags } else { "" }
                ),
            ));
        }
        if let Some(entry) = by_entry.iter().position(|value| value.is_infinite()) {
            let text = quote(&cells.entries[entry].to_string());
            let message = format!("{text} is infinite; correct it, or pass --missing {text} to read it as missing");
            return Err(Error::at(place(entry), message));
        }
        match doubt {
            Some(doubt) if doubt.is_fatal => return Err(Error::at(place(doubt.entry), doubt.message)),
            Some(doubt) => remarks.warnings.push(format!("{}: {}", place(doubt.entry), doubt.message)),
            None => {}
        }
        remarks.notes.extend(notes.iter().map(|note| format!("column '{name}' {note}")));
        Ok(Some((kind, cells.spread(&by_entry))))
    }

    /// Numbers or dates, if more than half of the present cells look so.
    fn majority(&self, cells: &Mixed, present: &[(usize, &Cell, usize)]) -> Option<Kind> {
        if present.is_empty() {
            // A column of nothing but `None` holds a category.
            return labels::of_cells(cells, &self.missing).levels.is_empty().then_some(Kind::Numbers);
        }
        let (mut numbers, mut dates, mut total) = (0, 0, 0);
        for &(_, cell, count) in present {
            total += count;
            match cell {
                Cell::Number(_) => numbers += count,
                Cell::Date(_) => dates += count,
                Cell::Text(text) => match look(text) {
                    Kind::Numbers => numbers += count,
                    Kind::Dates => dates += count,
                    Kind::Labels if number::parse(text, Decimal::Point).is_some() => numbers += count,
                    Kind::Labels => {}
                },
            }
        }
        [(Kind::Numbers, numbers), (Kind::Dates, dates)].into_iter().find(|(_, n)| 2 * n > total).map(|(kind, _)| kind)
    }
}

/// Whether the cells that did not parse are slips, and not signs of a column of codes such as `1`, `2`, `3+`.
fn are_slips(strays: &[(usize, &Cell, usize)], values: &[f64], total: usize) -> bool {
    let count: usize = strays.iter().map(|stray| stray.2).sum();
    let texts: HashSet<String> = strays.iter().map(|stray| stray.1.to_string()).collect();
    let distinct: HashSet<u64> = values.iter().filter(|value| !value.is_nan()).map(|value| value.to_bits()).collect();
    2 * count < total && (count <= 2 || (distinct.len() > 10 && (10 * count <= total || texts.len() <= 2)))
}
