//! A row of totals below the data, which would pass for one huge example.

use super::{Column, Labels, Table, Values};

/// Leaves out the last row if it alone is labelled as a total and holds the sum of some column.
pub(super) fn leave_out(table: &mut Table) {
    if table.rows() < 3 || !table.columns.iter().any(says_total) || !table.columns.iter().any(ends_in_sum) {
        return;
    }
    let place = table.place(table.rows() - 1).to_string();
    table.remarks.warnings.push(format!("{place} holds the totals of the rows above and is left out"));
    table.places.pop();
    for column in &mut table.columns {
        match &mut column.values {
            Values::Numbers(values) | Values::Dates(values) => values.truncate(values.len() - 1),
            Values::Labels(labels) => pop(labels),
        }
        column.spelling.iter_mut().for_each(pop);
    }
}

fn says_total(column: &Column) -> bool {
    let Values::Labels(labels) = &column.values else { return false };
    let Some((last, others)) = labels.codes.split_last() else { return false };
    let text = labels.get(others.len()).unwrap_or_default().to_lowercase();
    ["total", "totals", "grand total", "sum"].contains(&text.trim_end_matches(':')) && !others.contains(last)
}

fn ends_in_sum(column: &Column) -> bool {
    let Values::Numbers(values) = &column.values else { return false };
    let Some((last, others)) = values.split_last() else { return false };
    let sum: f64 = others.iter().filter(|value| !value.is_nan()).sum();
    // The cells are often rounded for display after the total was taken.
    (sum - last).abs() < 1e-3 * sum.abs()
}

fn pop(labels: &mut Labels) {
    // Levels are in order of first appearance, so one that only the last row has is the last level.
    if labels.codes.pop().is_some_and(|code| code != Labels::MISSING && !labels.codes.contains(&code)) {
        labels.levels.pop();
    }
}
