//! JSON Lines: one object a row.

use indexmap::IndexMap;
use serde_json::Value;

use crate::table::place::Places;
use crate::table::raw::{Cell, Raw, RawTable};
use crate::table::{Decimal, Place};
use crate::{Error, Result};

/// Whether the text starts like a JSON object, or an array of them, which earns a clearer error than as CSV.
pub(super) fn starts(text: &str) -> bool {
    let text = text.trim_start();
    let object = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{');
    object.is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

pub(super) fn read(file: &str, text: &str) -> Result<RawTable> {
    let mut columns: IndexMap<String, Vec<Cell>> = IndexMap::new();
    let mut lines = Vec::new();
    for (json, line) in text.lines().zip(1..).filter(|(json, _)| !json.trim().is_empty()) {
        let object: IndexMap<String, Value> = serde_json::from_str(json).map_err(|error| {
            let message =
                format!("this is not a JSON object (see character {}); write one object a line", error.column());
            Error::at(Place::line(file, line), message)
        })?;
        for (name, value) in object {
            add(&mut columns, lines.len(), name, value);
        }
        lines.push(line);
    }
    let rows = lines.len();
    let column = |mut cells: Vec<Cell>| {
        cells.resize(rows, Cell::EMPTY);
        Raw::Mixed(cells.into_iter().collect())
    };
    let (header, columns) = columns.into_iter().map(|(name, cells)| (name, column(cells))).unzip();
    Ok(RawTable {
        decimal: Some(Decimal::Point),
        ..RawTable::new(Some(header), columns, Places::of_lines(file, lines))
    })
}

/// Puts a value in its row. An object or an array becomes one column for each of its members.
fn add(columns: &mut IndexMap<String, Vec<Cell>>, row: usize, name: String, value: Value) {
    let cell = match value {
        Value::Object(members) => {
            return members.into_iter().for_each(|(key, value)| add(columns, row, format!("{name}.{key}"), value));
        }
        Value::Array(items) => {
            return items.into_iter().zip(1..).for_each(|(value, i)| add(columns, row, format!("{name}_{i}"), value));
        }
        Value::Null => Cell::EMPTY,
        Value::String(text) => Cell::Text(text),
        // Whole numbers stay text, because long identifiers do not fit a float.
        Value::Number(number) if number.is_f64() => number.as_f64().map_or(Cell::EMPTY, Cell::Number),
        other => Cell::Text(other.to_string()),
    };
    let cells = columns.entry(name).or_default();
    cells.resize(row, Cell::EMPTY);
    cells.push(cell);
}
