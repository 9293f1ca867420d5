//! A column of lists of numbers, such as embeddings.

use std::borrow::Cow;

use super::missing::Missing;
use crate::table::cell::{Cell, Mixed};

/// The entry that is no list of the column's length, and that length.
pub(super) struct Misfit {
    pub entry: usize,
    pub length: usize,
}

/// A stored list, or `[1, 2.5]` or `[1. 2.5]` as Python and NumPy write one.
fn parse(cell: &Cell) -> Option<Cow<'_, [f64]>> {
    if let Cell::List(values) = cell {
        return Some(Cow::Borrowed(values));
    }
    let items = cell.text()?.trim().strip_prefix('[')?.strip_suffix(']')?;
    let number = |item| if matches!(item, "None" | "null") { Some(f64::NAN) } else { fast_float2::parse(item).ok() };
    items.split([',', ' ', '\n', '\r']).filter(|item| !item.is_empty()).map(number).collect()
}

/// A column for each position in the lists, unless the cells are no lists. `known` is their length in earlier rows.
pub(super) fn members(cells: &Mixed, known: Option<usize>, missing: &Missing) -> Result<Option<Vec<Vec<f64>>>, Misfit> {
    let mut lists = Vec::new();
    for (entry, cell) in cells.entries.iter().enumerate() {
        lists.push(match (parse(cell), known) {
            (Some(list), _) => list,
            _ if missing.cell_among_numbers(cell) => Cow::Borrowed(&[][..]),
            (None, Some(length)) => return Err(Misfit { entry, length }),
            (None, None) => return Ok(None),
        });
    }
    let Some(length) = known.or_else(|| lists.iter().map(|list| list.len()).find(|&length| length > 0)) else {
        return Ok(None);
    };
    let misfits = |list: &Cow<[f64]>| ![0, length].contains(&list.len()) || list.iter().any(|x| x.is_infinite());
    if let Some(entry) = lists.iter().position(misfits) {
        // Whole numbers in lists of any length are tags, which are read as words are.
        let are_tags = known.is_none() && lists.iter().all(|list| list.iter().all(|x| x.fract() == 0.0));
        return if are_tags { Ok(None) } else { Err(Misfit { entry, length }) };
    }
    let member =
        |at: usize| cells.codes.iter().map(|&code| *lists[code as usize].get(at).unwrap_or(&f64::NAN)).collect();
    Ok(Some((0..length).map(member).collect()))
}
