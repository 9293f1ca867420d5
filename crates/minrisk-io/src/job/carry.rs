//! Columns that `--carry` copies from the rows to their answers.

use super::schema::Schema;
use crate::table::names::{Index, quote};
use crate::table::{Cells, Kind, ReadOptions, Table};
use crate::{Error, Result};

/// The options under which these columns keep their spelling. One that the model does not use is read as text.
pub(super) fn reading(carried: &[String], schema: &Schema, read: &ReadOptions) -> ReadOptions {
    let inputs: Vec<String> = schema.inputs.iter().map(|input| input.name().to_owned()).collect();
    let index = Index::new(&inputs);
    let others = carried.iter().filter(|col| index.by_name(col).is_none());
    let expected = others.map(|col| (col.clone(), Kind::Labels)).collect();
    ReadOptions { keep_spelling: carried.to_vec(), expected, ..read.clone() }
}

/// Puts them before the answers.
pub(super) fn prepend(carried: &[String], table: &Table, columns: &mut Vec<(String, Cells)>) -> Result<()> {
    for (at, col) in carried.iter().enumerate() {
        let column = table.column(col)?;
        check_free(column.name(), columns.iter().map(|(name, _)| name.as_str()))?;
        let labels = column.labels();
        let cells = (0..table.rows()).map(|row| labels.get(row).map(String::from));
        columns.insert(at, (column.name().to_owned(), Cells::Text(cells.collect())));
    }
    Ok(())
}

/// An error if a carried column would have the name of another of the output.
pub(super) fn check_free<'a>(name: &str, mut taken: impl Iterator<Item = &'a str>) -> Result<()> {
    match taken.any(|taken| taken == name) {
        true => Err(Error::Input(format!(
            "the answers already have a column {}; do not carry it, or rename it",
            quote(name)
        ))),
        false => Ok(()),
    }
}
