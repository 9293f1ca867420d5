//! JSON Lines: one object a row.

use indexmap::IndexMap;
use indexmap::map::Entry;
use serde_json::Value;

use crate::table::cell::{Cell, Mixed};
use crate::table::limits::{self, Width};
use crate::table::place::Places;
use crate::table::raw::{Raw, RawTable};
use crate::table::{Decimal, Place};
use crate::{Error, Result};

/// Whether the text starts like a JSON object, or an array of them, which earns a clearer error than as CSV.
pub(super) fn starts(text: &str) -> bool {
    let text = text.trim_start();
    let object = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{');
    object.is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

pub(super) fn read(file: &str, text: &str) -> Result<RawTable> {
    let mut columns = Columns::default();
    let mut lines = Vec::new();
    for (json, line) in text.lines().zip(1..).filter(|(json, _)| !json.trim().is_empty()) {
        let place = Place::line(file, line);
        let object: IndexMap<String, Value> = serde_json::from_str(json).map_err(|error| {
            let message =
                format!("this is not a JSON object (see character {}); write one object a line", error.column());
            Error::at(place, message)
        })?;
        object.into_iter().try_for_each(|(name, value)| columns.add(place, lines.len(), name, value))?;
        lines.push(line);
        let spanned = lines.len() as u64 * columns.cells.len() as u64;
        let remedy = "use the same keys on each line, or save sparse features as LIBSVM";
        limits::check_spread(place, columns.held, spanned, remedy)?;
    }
    let column = |(name, cells): (String, Mixed)| (name, Raw::Mixed(cells.padded(lines.len())));
    let (header, columns) = columns.cells.into_iter().map(column).unzip();
    Ok(RawTable {
        customary_decimal: Some(Decimal::Point),
        ..RawTable::new(Some(header), columns, Places::from_lines(file, lines))
    })
}

#[derive(Default)]
struct Columns {
    cells: IndexMap<String, Mixed>,
    width: Width,
    /// How many values were added.
    held: u64,
}

impl Columns {
    /// Puts a value in its row. An object or an array becomes one column for each of its members.
    fn add(&mut self, place: Place, row: usize, name: String, value: Value) -> Result<()> {
        let mut add = |name, value| self.add(place, row, name, value);
        let cell = match value {
            Value::Object(members) => {
                return members.into_iter().try_for_each(|(key, value)| add(format!("{name}.{key}"), value));
            }
            Value::Array(items) => {
                return items.into_iter().zip(1..).try_for_each(|(value, i)| add(format!("{name}_{i}"), value));
            }
            Value::Null => Cell::EMPTY,
            Value::String(text) => Cell::Text(text),
            // Whole numbers stay text, because long identifiers do not fit a float.
            Value::Number(number) if number.is_f64() => number.as_f64().map_or(Cell::EMPTY, Cell::Number),
            other => Cell::Text(other.to_string()),
        };
        let column = self.cells.entry(name);
        if let Entry::Vacant(new) = &column {
            self.width.add(place, new.key())?;
        }
        column.or_default().put(row, cell);
        self.held += 1;
        Ok(())
    }
}
