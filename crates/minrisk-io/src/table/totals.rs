//! A row of totals below the data, which would pass for one huge example.

use super::{Column, Labels, Table, Values};

/// The sum of each column over the blocks so far, and their rows.
#[derive(Default)]
pub(super) struct Totals {
    sums: Vec<f64>,
    rows: usize,
}

impl Totals {
    /// Leaves out the block's last row if it alone is labelled as a total and holds the sum of some column. Notes
    /// below that row do not count, and go with it.
    pub fn leave_out(&mut self, table: &mut Table) {
        let Some(row) = (0..table.rows()).rfind(|&row| !is_note(table, row)) else { return };
        self.sums.resize(table.columns.len(), 0.0);
        self.rows += row + 1;
        let mut ends_in_sum = false;
        for (column, sum) in table.columns.iter().zip(&mut self.sums) {
            let Values::Numbers(values) = &column.values else { continue };
            let last = values[row];
            *sum += values[..row].iter().filter(|value| !value.is_nan()).sum::<f64>();
            // The cells are often rounded for display after the total was taken.
            ends_in_sum |= (*sum - last).abs() < 1e-3 * sum.abs();
            *sum += if last.is_nan() { 0.0 } else { last };
        }
        if self.rows >= 3 && ends_in_sum && table.columns.iter().any(|column| says_total(column, row)) {
            let notes = if row + 1 < table.rows() { ", with the notes below it" } else { "" };
            let warning = format!("{} holds the totals of the rows above and is left out{notes}", table.place(row));
            table.remarks.warnings.push(warning);
            (row..table.rows()).for_each(|_| leave_out_last(table));
        }
    }
}

/// Whether one of the last few rows holds no more than one text, such as `Source: ...`.
fn is_note(table: &Table, row: usize) -> bool {
    const MOST: usize = 20;
    let weight = |column: &Column| match &column.values {
        Values::Numbers(values) | Values::Dates(values) => 2 * usize::from(!values[row].is_nan()),
        Values::Labels(labels) => usize::from(labels.get(row).is_some()),
    };
    row + MOST >= table.rows() && table.columns.iter().map(weight).sum::<usize>() <= 1
}

fn leave_out_last(table: &mut Table) {
    table.places.pop();
    for column in &mut table.columns {
        match &mut column.values {
            Values::Numbers(values) | Values::Dates(values) => values.truncate(values.len() - 1),
            Values::Labels(labels) => pop(labels),
        }
        column.spelling.iter_mut().for_each(pop);
    }
}

fn says_total(column: &Column, row: usize) -> bool {
    let Values::Labels(labels) = &column.values else { return false };
    let text = labels.get(row).unwrap_or_default().to_lowercase();
    ["total", "totals", "grand total", "sum"].contains(&text.trim_end_matches(':'))
        && !labels.codes[..row].contains(&labels.codes[row])
}

fn pop(labels: &mut Labels) {
    // Levels are in order of first appearance, so one that only the last row has is the last level.
    if labels.codes.pop().is_some_and(|code| code != Labels::MISSING && !labels.codes.contains(&code)) {
        labels.levels.pop();
    }
}
