//! Reading a column's cells under one convention: one decimal mark and unit, or one order of day and month.
//!
//! A flag settles the convention; failing that the column's own cells do, and failing that the other columns.

use indexmap::IndexMap;

use super::number::{self, Number};
use super::{date, look};
use crate::table::names::quote;
use crate::table::raw::{Cell, Raw};
use crate::table::{DateOrder, Decimal, Kind, ReadOptions};

/// The cells that are not missing: each with its entry's index, and the number of rows that share it.
type Present<'a> = [(usize, &'a Cell, usize)];

pub(super) struct Reading {
    /// For each present cell its value, or `None` if it does not follow the convention.
    pub values: Vec<Option<f64>>,
    pub doubt: Option<Doubt>,
    /// Each continues the sentence "column 'x' ...".
    pub notes: Vec<String>,
}

/// A cell with two readings and nothing to choose by.
pub(super) struct Doubt {
    pub entry: usize,
    pub message: String,
    pub is_fatal: bool,
}

pub(super) struct Conventions {
    given_decimal: Option<Decimal>,
    given_order: Option<DateOrder>,
    table_decimal: Option<Decimal>,
    table_order: Option<DateOrder>,
}

fn text(cell: &Cell) -> Option<&str> {
    if let Cell::Text(text) = cell { Some(text) } else { None }
}

/// The choice that most votes are for; the first one voted for, in a tie.
fn winner<T: Copy + PartialEq>(votes: impl Iterator<Item = T>) -> Option<T> {
    let votes: Vec<T> = votes.collect();
    let first = *votes.first()?;
    let against: Vec<T> = votes.iter().copied().filter(|vote| *vote != first).collect();
    Some(if 2 * against.len() > votes.len() { against[0] } else { first })
}

impl Conventions {
    pub fn new<'c>(columns: impl Iterator<Item = &'c Raw>, decimal: Option<Decimal>, options: &ReadOptions) -> Self {
        let mut typed: Vec<&str> = Vec::new();
        for column in columns {
            let Raw::Mixed(cells) = column else { continue };
            let first: Vec<&str> = cells.entries.iter().take(200).filter_map(text).collect();
            if 2 * first.iter().filter(|text| look(text) != Kind::Labels).count() > first.len() {
                typed.extend(first);
            }
        }
        Self {
            given_decimal: options.decimal,
            given_order: options.dates,
            table_decimal: winner(typed.iter().filter_map(|text| number::proves(text))).or(decimal),
            table_order: winner(typed.iter().filter_map(|text| date::proves(text))),
        }
    }

    /// `shown` is the mark that the column's own cells have proved.
    pub fn numbers(&self, cells: &Present, shown: &mut Option<Decimal>) -> Reading {
        let texts = || cells.iter().filter_map(|&(entry, cell, _)| Some((entry, text(cell)?)));
        let own = || winner(texts().filter_map(|(_, text)| number::proves(text)));
        *shown = self.given_decimal.or(*shown).or_else(own);
        let settled = shown.or(self.table_decimal);
        let decimal = settled.unwrap_or(Decimal::Point);
        let ambiguous = || texts().filter(|(_, text)| number::is_ambiguous(text));
        // Every program writes 1.234 with a decimal point, so only 1,234 is doubtful enough to stop for.
        let doubtful = || ambiguous().find(|(_, text)| text.contains(',')).or_else(|| ambiguous().next());
        let doubt = settled.is_none().then(doubtful).flatten().map(|(entry, text)| {
            let is_fatal = text.contains(',');
            let message = match is_fatal {
                true => "may have a thousands comma or a decimal comma; pass --decimal point or --decimal comma",
                false => "is read with a decimal point; if the point parts thousands, pass --decimal comma",
            };
            Doubt { entry, message: format!("{} {message}", quote(text)), is_fatal }
        });

        let parse = |cell: &Cell| match cell {
            Cell::Text(text) => number::parse(text, decimal),
            Cell::Number(value) => Some(Number { value: *value, unit: String::new() }),
            Cell::Date(_) => None,
        };
        let numbers: Vec<Option<Number>> = cells.iter().map(|cell| parse(cell.1)).collect();
        let unit = unit(&numbers, cells);
        // A bare 5 among percentages could be 5% or 500%.
        let agrees = |n: &&Number| n.unit == unit || (n.unit.is_empty() && (unit != "%" || n.value == 0.0));
        let values = numbers.iter().map(|number| number.as_ref().filter(agrees).map(|number| number.value)).collect();

        let mut notes = Vec::new();
        if self.given_decimal.is_none() && texts().any(|(_, text)| text.contains(',')) {
            notes.push(match decimal {
                Decimal::Point => "has commas between thousands (--decimal comma changes this)".into(),
                Decimal::Comma => "has decimal commas (--decimal point changes this)".into(),
            });
        } else if self.given_decimal.is_none() && decimal == Decimal::Comma && ambiguous().next().is_some() {
            notes.push("has points between thousands (--decimal point changes this)".into());
        }
        match unit {
            "" => {}
            "%" => notes.push("holds percentages: 5% is read as 0.05 (--categorical changes this)".into()),
            _ => notes.push(format!("holds numbers in {} (--categorical changes this)", quote(unit))),
        }
        Reading { values, doubt, notes }
    }

    /// `shown` is the order that the column's own cells have proved.
    pub fn dates(&self, cells: &Present, shown: &mut Option<DateOrder>) -> Reading {
        let texts = || cells.iter().filter_map(|&(entry, cell, _)| Some((entry, text(cell)?)));
        let own = || winner(texts().filter_map(|(_, text)| date::proves(text)));
        let differs = |(_, text): &(usize, &str)| {
            date::parse(text, DateOrder::DayFirst) != date::parse(text, DateOrder::MonthFirst)
        };
        let depends = texts().find(differs);
        *shown = self.given_order.or(*shown).or_else(|| depends.and_then(|_| own()));
        let settled = depends.and(shown.or(self.table_order));
        let order = settled.unwrap_or(DateOrder::DayFirst);
        let doubt = depends.filter(|_| settled.is_none()).map(|(entry, text)| {
            let remedy = "pass --dates day-first or --dates month-first";
            Doubt {
                entry,
                message: format!("{} may have the day or the month first; {remedy}", quote(text)),
                is_fatal: true,
            }
        });
        let parse = |cell: &Cell| match cell {
            Cell::Text(text) => date::parse(text, order),
            Cell::Date(days) => Some(*days),
            Cell::Number(_) => None,
        };
        let note = settled.filter(|_| self.given_order.is_none()).map(|order| match order {
            DateOrder::DayFirst => "has dates with the day first (--dates month-first changes this)".into(),
            DateOrder::MonthFirst => "has dates with the month first (--dates day-first changes this)".into(),
        });
        Reading { values: cells.iter().map(|cell| parse(cell.1)).collect(), doubt, notes: note.into_iter().collect() }
    }
}

/// The column's unit: the commonest currency sign, or any other unit that most cells have.
fn unit<'a>(numbers: &'a [Option<Number>], cells: &Present) -> &'a str {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for (number, &(_, _, count)) in numbers.iter().zip(cells) {
        if let Some(number) = number.as_ref().filter(|number| !number.unit.is_empty()) {
            *counts.entry(&number.unit).or_default() += count;
        }
    }
    let total: usize = cells.iter().map(|cell| cell.2).sum();
    let commonest = counts.into_iter().rev().max_by_key(|&(_, count)| count);
    commonest
        .filter(|(unit, count)| unit.ends_with(number::is_currency) || 2 * count > total)
        .map_or("", |(unit, _)| unit)
}
