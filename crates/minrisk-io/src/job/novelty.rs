//! How new rows differ from the training rows, in which alone the model's risk was measured.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use minrisk::{Matrix, Model};
use minrisk_core::model::{names_entities, ranges};

use super::answered::is_missing;
use crate::table::names::{Index, list, quote};
use crate::table::{Column, Table};
use crate::{Error, Result};

/// With fewer rows, a column that is empty or out of range in all of them may be so by chance.
const FEWEST_ROWS: usize = 3;
/// A column with at most one strange value in so many rows, or with just one, has strays.
const ROWS_OF_A_STRAY: usize = 20;
/// An empty column is no surprise if the training rows' gaps give it this chance.
const LEAST_CHANCE: f64 = 0.001;
/// So many values, or columns, are named in a line.
const MOST_NAMED: usize = 5;
/// So many columns get a line of their own.
const MOST_LINES: usize = 10;

/// Counts the strange values of each input, over the blocks of a table.
pub(super) struct Novelty {
    model: Model,
    source: String,
    rows: usize,
    columns: Vec<Tally>,
}

#[derive(Clone, Default)]
struct Tally {
    missing: usize,
    /// Numbers beyond the training range.
    outside: usize,
    /// Numbers beyond it by over half its length, and unseen categories.
    strange: usize,
    /// The place of the first of those.
    first: String,
    unseen: IndexSet<String>,
}

/// The share of missing values among these rows, of each column that has any.
pub(super) fn gaps(table: &Table, rows: &[usize]) -> BTreeMap<String, f32> {
    let share = |column: &Column| {
        let missing = rows.iter().filter(|&&row| is_missing(column, row)).count();
        (missing > 0).then(|| (column.name().to_owned(), missing as f32 / rows.len() as f32))
    };
    table.columns().iter().filter_map(share).collect()
}

/// A training range with half its length added at each end, beyond which a number is strange. A constant has none.
pub(super) fn usual_range([low, high]: [f64; 2]) -> [f64; 2] {
    let margin = if high > low { (high - low) / 2.0 } else { f64::NAN };
    [low - margin, high + margin]
}

/// An error at the first category that training did not have, but for those of customers and the like.
pub(super) fn check_seen(model: &Model, table: &Table, x: &Matrix) -> Result<()> {
    for (at, input) in model.columns().iter().enumerate().filter(|(at, _)| !names_entities(model, *at)) {
        let Some(levels) = input.levels() else { continue };
        let Some(row) = (0..x.rows()).find(|&row| x.get(row, at) >= levels.len() as f64) else { continue };
        let text = quote(table.column(input.name())?.labels().get(row).unwrap_or_default());
        let known = list(levels.iter(), MOST_LINES);
        let message = format!("{text} did not occur in training; use one of {known}, or allow it with ?unseen=true");
        return Err(Error::at(table.cell(row, input.name()), message));
    }
    Ok(())
}

impl Novelty {
    pub fn new(model: &Model) -> Self {
        let scalars = model.columns().iter().take_while(|column| !column.is_vector()).count();
        Self { model: model.clone(), source: String::new(), rows: 0, columns: vec![Tally::default(); scalars] }
    }

    /// `row_of` gives the row of the table from which each row of `x` came.
    pub fn add(&mut self, table: &Table, x: &Matrix, row_of: impl Fn(usize) -> usize) {
        // What a LIBSVM row leaves out is 0, and not missing.
        if table.sparse().is_some() {
            return;
        } else if self.rows == 0 {
            self.source = table.source().to_owned();
        }
        self.rows += x.rows();
        let names: Vec<String> = table.columns().iter().map(|column| column.name().to_owned()).collect();
        let index = Index::new(&names);
        for (at, (tally, input)) in self.columns.iter_mut().zip(self.model.columns()).enumerate() {
            let [low, high] = ranges(&self.model).get(at).copied().unwrap_or([f64::NAN; 2]);
            let ([lowest, highest], mut labels) = (usual_range([low, high]), None);
            for (row, value) in x.column(at).into_iter().enumerate() {
                tally.missing += usize::from(value.is_nan());
                let is_strange = match input.levels() {
                    Some(levels) => value >= levels.len() as f64,
                    None => value < lowest || value > highest,
                };
                // Later dates are what new rows should have.
                let is_outside = input.levels().is_none() && !input.is_date() && (value < low || value > high);
                tally.outside += usize::from(is_strange || is_outside);
                if !is_strange {
                    continue;
                } else if tally.strange == 0 {
                    tally.first = table.cell(row_of(row), input.name());
                }
                tally.strange += 1;
                if input.levels().is_some()
                    && tally.unseen.len() <= MOST_NAMED
                    && let Some(column) = index.by_name(input.name())
                {
                    let labels = labels.get_or_insert_with(|| table.columns()[column].labels());
                    tally.unseen.extend(labels.get(row_of(row)).map(String::from));
                }
            }
        }
    }

    /// First the columns that broke as a whole, then those with many strange values, and last one line for the strays.
    pub fn warnings(&self, gaps: &BTreeMap<String, f32>) -> Vec<String> {
        let (Self { source, rows, .. }, mut lines, mut strays) = (self, vec![], vec![]);
        for (at, (tally, input)) in self.columns.iter().zip(self.model.columns()).enumerate() {
            let (name, present) = (quote(input.name()), rows - tally.missing);
            let chance = gaps.get(input.name()).map_or(0.0, |&share| f64::from(share).powf(*rows as f64));
            let range = ranges(&self.model).get(at).filter(|_| !input.is_date());
            let range = range.map(|[low, high]| format!(" ({low} to {high})")).unwrap_or_default();
            let unseen = list(tally.unseen.iter().take(MOST_NAMED), MOST_NAMED)
                + if tally.unseen.len() > MOST_NAMED { " and others" } else { "" };
            let own_line = || match input.levels() {
                Some(_) => format!(
                    "{}: {unseen} did not occur in training; the average category stands in ({} of {rows} rows)",
                    tally.first, tally.strange
                ),
                None => format!(
                    "in {} of {rows} rows, {:?} lies far outside its range in training{range}; the model's risk was not \
                     measured there",
                    tally.strange,
                    input.name()
                ),
            };
            if present == 0 && *rows >= FEWEST_ROWS && chance < LEAST_CHANCE {
                lines.push((0, format!("{source}: {name} is empty in every row, unlike in training, so the answers do without it; check how it was saved")));
            } else if present >= FEWEST_ROWS && ROWS_OF_A_STRAY * (present - tally.outside) < present {
                lines.push((0, match input.levels() {
                    Some(_) => own_line(),
                    None => format!("{source}: {name} lies outside its range in training{range} in {} of {rows} rows, so the answers cannot be trusted; check its unit", tally.outside),
                }));
            } else if tally.strange > (rows / ROWS_OF_A_STRAY).max(1) {
                lines.push((1, own_line()));
            } else if tally.strange > 0 {
                strays.push((input.name(), tally, own_line()));
            }
        }
        lines.sort_by_key(|(rank, _)| *rank);
        let more = (lines.len() > MOST_LINES)
            .then(|| format!("{source}: {} more columns are as unlike training", lines.len() - MOST_LINES));
        let together = match &strays[..] {
            [] => None,
            [(_, _, only)] => Some(only.clone()),
            [(_, first, _), ..] => Some(format!(
                "{} stray values in {} are unseen categories or lie far outside the training range, such as at {}",
                strays.iter().map(|(_, tally, _)| tally.strange).sum::<usize>(),
                list(strays.iter().map(|(name, ..)| name), MOST_NAMED),
                first.first
            )),
        };
        lines.into_iter().take(MOST_LINES).map(|(_, line)| line).chain(more).chain(together).collect()
    }
}
