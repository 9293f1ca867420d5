//! Choosing each column's kind, and refusing the cells that do not fit it.

use foldhash::HashSet;

use super::look::look_at;
use super::missing::Missing;
use super::reading::{Marks, Reading};
use super::stamp::Stamp;
use super::wish::Wish;
use super::{codes, labels, lists, number};
use crate::table::cell::{Cell, Mixed, Present};
use crate::table::column::Column;
use crate::table::limits::{self, LONGEST_CELL};
use crate::table::marks::Decimal;
use crate::table::names::quote;
use crate::table::options::ReadOptions;
use crate::table::place::Places;
use crate::table::raw::{Raw, Remarks};
use crate::table::values::{Kind, Labels, Values};
use crate::{Error, Result};

/// Types the columns of one table.
pub(in crate::table) struct Typer<'a> {
    places: &'a Places,
    missing: Missing,
    marks: Marks,
}

/// One block of one column, while it is typed.
struct Typing<'a> {
    typer: &'a Typer<'a>,
    name: &'a str,
    wish: &'a mut Wish,
    remarks: Remarks,
}

impl<'a> Typer<'a> {
    /// `decimals` are the marks that the reader's numbers prove, and that the format usually has.
    pub fn new<'c>(
        columns: impl Iterator<Item = (&'c Raw, &'c Wish)>,
        decimals: [Option<Decimal>; 2],
        places: &'a Places,
        options: &ReadOptions,
    ) -> Self {
        Self { places, missing: Missing::new(options), marks: Marks::new(columns, decimals, options) }
    }

    /// Types a block of a column, and notes in `wish` what that shows. A column of lists gives several.
    pub fn columns(&self, name: &str, raw: Raw, wish: &mut Wish) -> Result<(Vec<Column>, Remarks)> {
        let mut typing = Typing { typer: self, name, wish, remarks: Remarks::default() };
        let raw = if typing.wish.shown.convention.list.is_some() { Raw::Mixed(raw.into_mixed()) } else { raw };
        let columns = match typing.members(&raw)? {
            Some(members) => members,
            None => {
                let column = typing.column(raw)?;
                let shown = &mut typing.wish.shown.kind;
                *shown = shown.or_else(|| (!column.is_empty()).then(|| column.kind()));
                vec![column]
            }
        };
        Ok((columns, if typing.wish.may_fail { typing.remarks } else { Remarks::default() }))
    }
}

impl Typing<'_> {
    fn cell_place(&self, row: usize) -> String {
        format!("{}, column {}", self.typer.places.get(row), quote(self.name))
    }

    /// The place of the first row that has an entry.
    fn entry_place(&self, cells: &Mixed, entry: usize) -> String {
        self.cell_place(cells.codes.iter().position(|&code| code as usize == entry).unwrap_or(0))
    }

    /// `words` continue the sentence "column 'x' ...".
    fn note(&mut self, words: &str) {
        self.remarks.notes.push(format!("column '{}' {words}", self.name));
    }

    /// If the column holds lists, a column for each position in them.
    fn members(&mut self, raw: &Raw) -> Result<Option<Vec<Column>>> {
        let (Raw::Mixed(cells), None, false) = (raw, self.wish.settled_kind(), self.wish.keep_spelling) else {
            return Ok(None);
        };
        let members = match lists::members(cells, self.wish.shown.convention.list, &self.typer.missing) {
            Ok(Some(members)) => members,
            Err(lists::Misfit { entry, length }) if self.wish.may_fail => {
                let (text, name) = (quote(&cells.entries[entry].to_string()), quote(self.name));
                let message = format!(
                    "{text} is not a list of {length} finite numbers like the others; correct it, or pass --ignore {name}"
                );
                return Err(Error::at(self.entry_place(cells, entry), message));
            }
            _ => return Ok(None),
        };
        let (name, length) = (self.name, members.len());
        limits::check_columns(self.typer.places.source(), length)?;
        self.wish.shown.convention.list = Some(length);
        self.note(&format!("holds vectors, read as '{name}_1' to '{name}_{length}' (--categorical changes this)"));
        let column =
            |(at, values)| Column { name: format!("{name}_{at}"), values: Values::Numbers(values), spelling: None };
        Ok(Some((1..).zip(members).map(column).collect()))
    }

    fn column(&mut self, raw: Raw) -> Result<Column> {
        let (name, convention) = (self.name, &self.wish.shown.convention);
        let column = |values, spelling| Column { name: name.to_owned(), values, spelling };
        let takes_bare_numbers = match self.wish.settled_kind() {
            None | Some(Kind::Numbers) => convention.unit.as_deref().is_none_or(|unit| !number::is_fraction(unit)),
            Some(Kind::Dates) => convention.stamp.is_some(),
            Some(Kind::Labels) => false,
        };
        let cells = match raw {
            Raw::Unreadable { type_name, .. } if self.wish.may_fail => {
                let message =
                    format!("column '{name}' holds {type_name}, which cannot be used; pass --ignore '{name}'");
                return Err(Error::at(self.typer.places.source(), message));
            }
            Raw::Numbers(mut values) if takes_bare_numbers && !values.iter().any(|v| v.is_infinite()) => {
                values
                    .iter_mut()
                    .filter(|value| self.typer.missing.number(**value))
                    .for_each(|value| *value = f64::NAN);
                let days = match self.days(&values) {
                    Err(_) if !self.wish.may_fail => None,
                    days => days?,
                };
                return Ok(column(days.map_or(Values::Numbers(values), Values::Dates), None));
            }
            raw => raw.into_mixed(),
        };
        if self.wish.may_fail
            && let Some(entry) = cells.entries.iter().position(|cell| cell.text_length() > LONGEST_CELL)
        {
            let remedy = format!("shorten it, or pass --ignore {}", quote(name));
            return Err(limits::too_long(self.entry_place(&cells, entry), "the cell", LONGEST_CELL, &remedy));
        }
        let typed = match self.numbers_or_dates(&cells) {
            Err(_) if !self.wish.may_fail => None,
            typed => typed?,
        };
        let Some((kind, values)) = typed else { return Ok(column(Values::Labels(self.labels(&cells)), None)) };
        let spelling =
            self.wish.keep_spelling.then(|| labels::spell_values(&values, |row| cells.cell(row).to_string()));
        Ok(column(if kind == Kind::Dates { Values::Dates(values) } else { Values::Numbers(values) }, spelling))
    }

    fn labels(&mut self, cells: &Mixed) -> Labels {
        let (missing, shown) = (&self.typer.missing, &mut self.wish.shown);
        if !self.wish.is_expected && !shown.convention.keeps_na && missing.is_usual("NA") {
            let present = cells.entries.iter().filter(|cell| !missing.cell_among_numbers(cell));
            shown.has_two_letter_codes |= shown.kind.is_none() && codes::are_two_letter_codes(present);
            if shown.has_two_letter_codes && cells.entries.iter().any(|cell| cell.text().map(str::trim) == Some("NA")) {
                shown.convention.keeps_na = true;
                self.note("has codes of two letters, so NA is one of them (--missing NA changes this)");
            }
        }
        let keeps_na = self.wish.shown.convention.keeps_na && missing.is_usual("NA");
        let labels = labels::spell_cells(cells, missing, keeps_na);
        if let Some((row, message)) = labels::near_duplicate(&labels) {
            self.remarks.warnings.push(format!("{}: {message}", self.cell_place(row)));
        }
        labels
    }

    /// Whether the column's first numbers may yet turn out to be codes or times.
    fn is_open(&self) -> bool {
        self.wish.settled_kind().is_none() && !self.wish.is_numeric && self.wish.shown.convention.unit.is_none()
    }

    /// The days for which a column's numbers stand, if they are times.
    fn days(&mut self, numbers: &[f64]) -> Result<Option<Vec<f64>>> {
        let convention = &self.wish.shown.convention;
        if self.is_open() && !self.wish.keep_spelling && convention.stamp.is_none() {
            let stamp = match (&Stamp::candidates(self.name, numbers)[..], self.typer.marks.order(self.wish)) {
                ([Stamp::YearLast(_), Stamp::YearLast(_)], Some(order)) => Stamp::YearLast(order),
                ([Stamp::YearLast(_), Stamp::YearLast(_)], None) => {
                    let row = numbers.iter().position(|number| !number.is_nan()).unwrap_or(0);
                    let message = format!(
                        "'{:08}' may have the day or the month first; pass --dates day-first or --dates month-first, \
                         or --numeric {} if it is no date",
                        numbers[row],
                        quote(self.name)
                    );
                    return Err(Error::at(self.cell_place(row), message));
                }
                ([stamp, ..], _) => *stamp,
                ([], _) => return Ok(None),
            };
            self.wish.shown.convention.stamp = Some(stamp);
            self.note(&format!("holds {} (--numeric changes this)", stamp.noun()));
        }
        let Some(stamp) = self.wish.shown.convention.stamp.filter(|_| self.wish.kind != Some(Kind::Numbers)) else {
            return Ok(None);
        };
        stamp.convert(numbers).map(Some).map_err(|row| {
            let (number, noun) = (numbers[row], stamp.noun());
            let message =
                format!("'{number}' is not a date, in a column of {noun}; correct it, or pass --missing '{number}'");
            Error::at(self.cell_place(row), message)
        })
    }

    /// The column's kind and values, or `None` if it holds labels.
    fn numbers_or_dates(&mut self, cells: &Mixed) -> Result<Option<(Kind, Vec<f64>)>> {
        let (forced, Typer { missing, marks, .. }) = (self.wish.settled_kind(), self.typer);
        if forced == Some(Kind::Labels) {
            return Ok(None);
        }
        let present = cells.present(|cell| missing.cell_among_numbers(cell));
        let Some(kind) = forced.or_else(|| self.majority(cells, &present)) else { return Ok(None) };
        let mut convention = self.wish.shown.convention.clone();
        let Reading { values, doubt, notes } = match kind {
            Kind::Dates => marks.dates(&present, self.wish, &mut convention),
            _ => marks.numbers(&present, self.wish, &mut convention),
        };
        let (mut by_entry, mut strays) = (vec![f64::NAN; cells.entries.len()], Vec::new());
        for (cell, value) in present.iter().zip(&values) {
            match *value {
                Some(value) if kind == Kind::Numbers && missing.number(value) => {}
                Some(value) => by_entry[cell.entry] = value,
                None => strays.push(cell),
            }
        }
        if kind == Kind::Numbers && self.is_open() && codes::are_brackets(&present, &values) {
            return Ok(None);
        } else if kind == Kind::Numbers && self.is_open() && convention.unit.is_none() {
            if strays.is_empty()
                && !self.wish.keep_spelling
                && let Some(days) = self.days(&cells.spread(&by_entry))?
            {
                return Ok(Some((Kind::Dates, days)));
            } else if let Some(reason) = codes::why_codes(cells, &present) {
                self.note(&format!("{reason}, so it is read as labels (--numeric changes this)"));
                return Ok(None);
            }
        }
        if let Some(stray) = strays.first() {
            let (place, text) = (self.entry_place(cells, stray.entry), quote(&stray.cell.to_string()));
            let noun = if kind == Kind::Dates { "date" } else { "number" };
            if forced.is_some() || are_slips(&strays, &by_entry, present.iter().map(|cell| cell.rows).sum()) {
                return Err(Error::at(place, self.why_stray(stray.cell, noun, convention.known_unit())));
            }
            self.remarks.warnings.push(format!(
                "{place}: {text} is not a {noun}, so the column is read as labels; if it means a missing value, pass \
                 --missing {text}"
            ));
            return Ok(None);
        }
        if let Some(entry) = by_entry.iter().position(|value| value.is_infinite()) {
            let text = quote(&cells.entries[entry].to_string());
            let message = format!("{text} is infinite; correct it, or pass --missing {text} to read it as missing");
            return Err(Error::at(self.entry_place(cells, entry), message));
        }
        if let Some(doubt) = doubt {
            let message = format!("{}: {}", self.entry_place(cells, doubt.entry), doubt.message);
            if doubt.is_fatal {
                return Err(Error::Input(message));
            }
            self.remarks.warnings.push(message);
        }
        notes.iter().for_each(|note| self.note(note));
        self.wish.shown.convention = convention;
        Ok(Some((kind, cells.spread(&by_entry))))
    }

    /// Why a cell does not fit its column, whose unit this is, and the remedy.
    fn why_stray(&self, cell: &Cell, noun: &str, unit: Option<&str>) -> String {
        let (written, name) = (cell.to_string(), self.name);
        let own = [Decimal::Point, Decimal::Comma].into_iter().find_map(|mark| number::parse(&written, mark));
        let text = quote(&written);
        if let Some((_, unit)) = own.zip(unit).filter(|(own, unit)| own.unit != *unit) {
            return format!("{text} is not in {} like the column's other values; convert it", quote(unit));
        }
        let flags = format!(", or pass --categorical '{name}' or --ignore '{name}'");
        format!(
            "{text} is not a {noun} like the column's other values; correct it, or pass --missing {text} if it means a \
             missing value{}",
            if self.wish.kind.is_none() { &flags } else { "" }
        )
    }

    /// Numbers or dates, if more than half of the present cells look so.
    fn majority(&self, cells: &Mixed, present: &[Present]) -> Option<Kind> {
        if present.is_empty() {
            // A column of nothing but `None` holds a category.
            return labels::spell_cells(cells, &self.typer.missing, false).levels.is_empty().then_some(Kind::Numbers);
        }
        let (mut numbers, mut dates, mut total) = (0, 0, 0);
        for &Present { cell, rows, .. } in present {
            total += rows;
            match look_at(cell) {
                Kind::Numbers => numbers += rows,
                Kind::Dates => dates += rows,
                // Such as `inf`.
                Kind::Labels
                    if cell.text().is_some_and(|text| number::plain(text.trim(), Decimal::Point).is_some()) =>
                {
                    numbers += rows;
                }
                Kind::Labels => {}
            }
        }
        [(Kind::Numbers, numbers), (Kind::Dates, dates)].into_iter().find(|(_, n)| 2 * n > total).map(|(kind, _)| kind)
    }
}

/// Whether the cells that did not parse are slips, and not signs of a column of codes such as `1`, `2`, `3+`.
fn are_slips(strays: &[&Present], values: &[f64], total: usize) -> bool {
    let count: usize = strays.iter().map(|stray| stray.rows).sum();
    let texts: HashSet<String> = strays.iter().map(|stray| stray.cell.to_string()).collect();
    let distinct: HashSet<u64> = values.iter().filter(|value| !value.is_nan()).map(|value| value.to_bits()).collect();
    2 * count < total && (count <= 2 || (distinct.len() > 10 && (10 * count <= total || texts.len() <= 2)))
}
