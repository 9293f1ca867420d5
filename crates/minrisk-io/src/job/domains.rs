//! Whether a loss is defined on the rows of a table. The core checks that too, but knows no file, line or column.

use minrisk::Loss;
use minrisk_core::decide::Rule;

use super::answered::is_missing;
use crate::table::names::{list, quote};
use crate::table::{Column, Kind, Table, Values};
use crate::{Error, Result};

/// The columns that its costs depend on.
pub(super) fn cost_columns(loss: Option<&Loss>) -> Vec<&str> {
    let Some(Loss::Costs(costs)) = loss else { return vec![] };
    costs.columns().iter().flatten().map(String::as_str).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// An error unless each column that a cost names is one of numbers, which may be an input. `taken` are those that may not.
pub(super) fn check_cost_columns(table: &Table, loss: Option<&Loss>, taken: &[&String]) -> Result<()> {
    let Some(Loss::Costs(costs)) = loss else { return Ok(()) };
    for (at, name) in costs.columns().iter().enumerate().filter_map(|(at, name)| Some((at, name.as_ref()?))) {
        let fault = match table.columns().iter().find(|column| column.name() == name) {
            None if table.source_names().contains(name) => "which is ignored; leave that --ignore out".into(),
            None => {
                let present = list(table.source_names().iter(), 12);
                format!("but there is no such column; write a number there, or name one of {present}")
            }
            Some(_) if taken.contains(&name) => "which is no input, as it has another role; name another column".into(),
            Some(column) if column.kind() != Kind::Numbers => {
                format!("which does not hold numbers; name another column, or pass --numeric {}", quote(name))
            }
            Some(_) => continue,
        };
        let (truth, action) =
            (&costs.truths()[at / costs.actions().len()], &costs.actions()[at % costs.actions().len()]);
        let cell = format!("the cost of {} when the truth is {}", quote(action), quote(truth));
        return Err(Error::at(table.source(), format!("{cell} depends on {}, {fault}", quote(name))));
    }
    Ok(())
}

/// An error unless these rows have all that their costs depend on, and these targets lie in the loss's domain.
pub(super) fn check_rows(table: &Table, loss: &Loss, targets: &[String], rows: &[usize]) -> Result<()> {
    for column in cost_columns(Some(loss)).into_iter().filter_map(|name| table.column(name).ok()) {
        if let Some(&row) = rows.iter().find(|&&row| is_missing(column, row)) {
            let message = "the value is missing, but the costs depend on it; fill it in or delete the row";
            return Err(Error::at(table.cell(row, column.name()), message));
        }
    }
    // A loss of classes has no rule for numbers, and any number may be a class.
    let Ok(rule) = Rule::new(loss, &[]) else { return Ok(()) };
    let objection = |column: &Column| {
        let Values::Numbers(values) = column.values() else { return None };
        rows.iter()
            .find_map(|&row| rule.objection(values[row]).map(|why| Error::at(table.cell(row, column.name()), why)))
    };
    targets.iter().filter_map(|name| table.column(name).ok()).find_map(objection).map_or(Ok(()), Err)
}
