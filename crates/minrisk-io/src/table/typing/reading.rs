//! Reading a column's cells under one convention: one decimal mark and unit, or one order of day and month.
//!
//! A flag settles a mark; failing that the column's own cells do, then the other columns, and then the training table.

use indexmap::IndexMap;

use super::date;
use super::look::look;
use super::number::{self, CLOCK, Number};
use super::wish::Wish;
use crate::table::cell::{Cell, Present};
use crate::table::conventions::Convention;
use crate::table::marks::{DateOrder, Decimal, winner};
use crate::table::names::quote;
use crate::table::options::ReadOptions;
use crate::table::raw::Raw;
use crate::table::values::Kind;

/// So many of each column's texts vote on the table's marks.
const VOTERS: usize = 200;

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

/// The decimal mark and the order of dates that the flags give, and those of the table as a whole.
pub(super) struct Marks {
    given_decimal: Option<Decimal>,
    given_order: Option<DateOrder>,
    table_decimal: Option<Decimal>,
    table_order: Option<DateOrder>,
    knows_units: bool,
}

/// Each text with its entry.
fn texts<'a>(cells: &'a [Present]) -> impl Iterator<Item = (usize, &'a str)> {
    cells.iter().filter_map(|present| Some((present.entry, present.cell.text()?)))
}

impl Marks {
    pub fn new<'c>(
        columns: impl Iterator<Item = (&'c Raw, &'c Wish)>,
        [proved, customary]: [Option<Decimal>; 2],
        options: &ReadOptions,
    ) -> Self {
        let mut typed: Vec<&str> = Vec::new();
        // A column that differed from the others in training says nothing of them.
        for (column, _) in columns.filter(|(_, wish)| wish.remembered == (None, None)) {
            let Raw::Mixed(cells) = column else { continue };
            let first: Vec<&str> = cells.entries.iter().take(VOTERS).filter_map(Cell::text).collect();
            if 2 * first.iter().filter(|text| look(text) != Kind::Labels).count() > first.len() {
                typed.extend(first);
            }
        }
        let (decimal, training) = (winner(typed.iter().filter_map(|text| number::proves(text))), &options.conventions);
        Self {
            given_decimal: options.decimal,
            given_order: options.dates,
            knows_units: training.are_known,
            table_decimal: decimal.or(proved).or(training.decimal).or(customary),
            table_order: winner(typed.iter().filter_map(|text| date::proves(text))).or(training.order),
        }
    }

    /// The order of a column whose own cells show none.
    pub fn order(&self, wish: &Wish) -> Option<DateOrder> {
        self.given_order.or(wish.remembered.1).or(self.table_order)
    }

    /// `convention` is what earlier rows have shown, and gains what these do.
    pub fn numbers(&self, cells: &[Present], wish: &Wish, convention: &mut Convention) -> Reading {
        let own = || winner(texts(cells).filter_map(|(_, text)| number::proves(text)));
        let settled =
            self.given_decimal.or(convention.decimal).or_else(own).or(wish.remembered.0).or(self.table_decimal);
        if texts(cells).any(|(_, text)| text.contains(['.', ','])) {
            convention.decimal = settled;
        }
        let decimal = settled.unwrap_or(Decimal::Point);
        let ambiguous = || texts(cells).filter(|(_, text)| number::is_ambiguous(text));
        // Every program writes 1.234 with a decimal point, so only 1,234 is doubtful enough to stop for.
        let doubtful = || ambiguous().find(|(_, text)| text.contains(',')).or_else(|| ambiguous().next());
        let mut doubt = settled.is_none().then(doubtful).flatten().map(|(entry, text)| {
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
            Cell::Date(_) | Cell::List(_) => None,
        };
        let mut numbers: Vec<Option<Number>> = cells.iter().map(|present| parse(present.cell)).collect();
        if let Some((entry, unit)) = commonest_unit(&numbers, cells)
            && convention.known_unit().is_none_or(|known| known == unit)
        {
            let message =
                format!("the numbers are in {}, but had no unit in training; check that it was the same", quote(unit));
            let is_new =
                self.knows_units && wish.is_expected && convention.known_unit().is_none() && !number::is_fraction(unit);
            doubt = doubt.or(is_new.then_some(Doubt { entry, message, is_fatal: false }));
            convention.unit = Some(unit.to_owned());
        }
        if convention.unit.as_deref() == Some(CLOCK) {
            read_minutes(&mut numbers, cells, wish, convention);
        }
        let unit = convention.unit.as_deref().unwrap_or_default();
        // A bare 5 among percentages could be 5% or 500%. A stored fraction is how a spreadsheet keeps 5% or 6:00.
        let value = |(number, present): (&Option<Number>, &Present)| {
            let Number { value, unit: own } = number.as_ref()?;
            let most = if present.cell.text().is_some() { 0.0 } else { 1.0 };
            (own == unit || (own.is_empty() && (!number::is_fraction(unit) || value.abs() <= most))).then_some(*value)
        };
        let values = numbers.iter().zip(cells).map(value).collect();

        let mut notes = Vec::new();
        if self.given_decimal.is_none() && texts(cells).any(|(_, text)| text.contains(',')) {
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
            CLOCK => notes.push("holds times: 6:00:00 is read as 0.25 days (--categorical changes this)".into()),
            _ => notes.push(format!("holds numbers in {} (--categorical changes this)", quote(unit))),
        }
        if let Some((_, text)) = texts(cells).find(|(_, text)| number::after_bound(text.trim()).is_some()) {
            notes.push(format!("has bounds such as {}, read as the bound (--categorical changes this)", quote(text)));
        }
        Reading { values, doubt, notes }
    }

    /// As [`numbers`](Self::numbers).
    pub fn dates(&self, cells: &[Present], wish: &Wish, convention: &mut Convention) -> Reading {
        let own = || winner(texts(cells).filter_map(|(_, text)| date::proves(text)));
        let differs = |(_, text): &(usize, &str)| {
            date::parse(text, DateOrder::DayFirst) != date::parse(text, DateOrder::MonthFirst)
        };
        let depends = texts(cells).find(differs);
        let settled = depends.and_then(|_| self.given_order.or(convention.order).or_else(own).or(self.order(wish)));
        convention.order = settled.or(convention.order);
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
            Cell::Text(text) => date::parse(text, order).or_else(|| convention.stamp?.days(text.trim().parse().ok()?)),
            Cell::Date(days) => Some(*days),
            Cell::Number(number) => convention.stamp?.days(*number),
            Cell::List(_) => None,
        };
        let note = settled.filter(|_| self.given_order.is_none()).map(|order| match order {
            DateOrder::DayFirst => "has dates with the day first (--dates month-first changes this)".into(),
            DateOrder::MonthFirst => "has dates with the month first (--dates day-first changes this)".into(),
        });
        let values = cells.iter().map(|present| parse(present.cell)).collect();
        Reading { values, doubt, notes: note.into_iter().collect() }
    }
}

/// The commonest currency sign, or any other unit that most cells have, with the first entry that has it.
fn commonest_unit<'a>(numbers: &'a [Option<Number>], cells: &[Present]) -> Option<(usize, &'a str)> {
    let mut counts: IndexMap<&str, (usize, usize)> = IndexMap::new();
    for (number, present) in numbers.iter().zip(cells) {
        if let Some(number) = number.as_ref().filter(|number| !number.unit.is_empty()) {
            counts.entry(&number.unit).or_insert((present.entry, 0)).1 += present.rows;
        }
    }
    let total: usize = cells.iter().map(|present| present.rows).sum();
    let (unit, (entry, count)) = counts.into_iter().rev().max_by_key(|&(_, (_, count))| count)?;
    (unit.ends_with(number::is_currency) || 2 * count > total).then_some((entry, unit))
}

/// Beside `1:02:03`, as among the times of a race, `59:30` is minutes and seconds.
fn read_minutes(numbers: &mut [Option<Number>], cells: &[Present], wish: &Wish, convention: &mut Convention) {
    let colons = |present: &Present| present.cell.text().map_or(0, |text| text.matches(':').count());
    let is_past_a_day = |number: &Option<Number>| number.as_ref().is_some_and(|number| number.value > 1.0);
    convention.minutes_first |= wish.settled_kind().is_none()
        && cells.iter().any(|present| colons(present) == 2)
        && cells.iter().zip(&*numbers).any(|(present, number)| colons(present) == 1 && is_past_a_day(number));
    let short = numbers.iter_mut().zip(cells).filter(|(_, present)| convention.minutes_first && colons(present) == 1);
    short.filter_map(|(number, _)| number.as_mut()).for_each(|number| number.value /= 60.0);
}
