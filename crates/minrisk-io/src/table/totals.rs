//! A row of totals below the data, which would pass for one huge example.

use super::{Column, Labels, Table, Values};

/// The sum of each column over the blocks so far, and their rows.
#[derive(Default)]
pub(super) struct Totals {
    sums: Vec<f64>,
    rows: usize,
}

impl Totals {
    /// Leaves out the block's last row if it alone is labelled as a total and holds the sum of some column.
    pub fn leave_out(&mut self, table: &mut Table) {
        self.sums.resize(table.columns.len(), 0.0);
        self.rows += table.rows();
        let mut ends_in_sum = false;
        for (column, sum) in table.columns.iter().zip(&mut self.sums) {
            let Values::Numbers(values) = &column.values else { continue };
            let Some((last, others)) = values.split_last() else { continue };
            *sum += others.iter().filter(|value| !value.is_nan()).sum::<f64>();
            // The cells are often rounded for display after the total was taken.
            ends_in_sum |= (*sum - last).abs() < 1e-3 * sum.abs();
            *sum += if last.is_nan() { 0.0 } else { *last };
        }
        if self.rows >= 3 && ends_in_sum && table.columns.iter().any(says_total) {
            leave_out_last(table);
        }
    }
}

fn leave_out_last(table: &mut Table) {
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

fn pop(labels: &mut Labels) {
    // Levels are in order of first appearance, so one that only the last row has is the last level.
    if labels.codes.pop().is_some_and(|code| code != Labels::MISSING && !labels.codes.contains(&code)) {
        labels.levels.pop();
    }
}
