//! What a cell looks like, under any convention.

use super::{date, number};
use crate::table::cell::Cell;
use crate::table::marks::{DateOrder, Decimal};
use crate::table::raw::Raw;
use crate::table::values::Kind;

/// So many cells that are not missing show what a column holds.
pub(in crate::table) const TELLING_CELLS: usize = 15;

pub(in crate::table) fn look(text: &str) -> Kind {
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

pub(in crate::table) fn look_at(cell: &Cell) -> Kind {
    match cell {
        Cell::Text(text) => look(text),
        Cell::Number(_) => Kind::Numbers,
        Cell::Date(_) => Kind::Dates,
        Cell::List(_) => Kind::Labels,
    }
}

/// Numbers or dates, if most of the first few cells look so.
pub(in crate::table) fn usual(looks: impl Iterator<Item = Kind>) -> Kind {
    let looks: Vec<Kind> = looks.take(TELLING_CELLS).collect();
    let is_most = |kind: &Kind| 2 * looks.iter().filter(|look| *look == kind).count() > looks.len();
    [Kind::Numbers, Kind::Dates].into_iter().find(is_most).unwrap_or(Kind::Labels)
}

/// What a column's first cells look like, from this row on.
pub(in crate::table) fn usual_in(column: &Raw, first_row: usize, is_missing: impl Fn(&Cell) -> bool) -> Kind {
    match column {
        Raw::Numbers(_) => Kind::Numbers,
        Raw::Mixed(cells) => {
            usual((first_row..cells.codes.len()).map(|row| cells.cell(row)).filter(|c| !is_missing(c)).map(look_at))
        }
        Raw::Unreadable { .. } => Kind::Labels,
    }
}
