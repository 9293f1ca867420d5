//! The subgroups of `evaluate --by`: one for each value of a column, or for each fifth of its numbers.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use minrisk::figures::Subgroup;
use minrisk::{Data, Model, Predictions};
use minrisk_core::model::{Grades, covered};

use super::labels;
use crate::table::names::quote;
use crate::table::{Table, Values, format_date};
use crate::{Error, Result};

/// That of the sets and intervals whose coverage is measured.
const COVERAGE: f64 = 0.9;
const MOST_SUBGROUPS: usize = 1000;
/// Numbers with more values than this are cut into ranges. Whole numbers that the model does not take for amounts may be
/// codes, and are allowed more.
const MOST_AMOUNTS: usize = 12;
const MOST_CODES: usize = 100;
const RANGES: usize = 5;

/// The graded examples of a table, by the value of a column.
#[derive(Default)]
pub(super) struct Subgroups {
    /// As the user gave it, until a block has shown its name.
    pub column: String,
    /// The positions among the grades of the examples that have each label, of those that have a number, and of the rest.
    labelled: IndexMap<String, Vec<u32>, RandomState>,
    numbered: Vec<(f64, u32)>,
    missing: Vec<u32>,
    are_dates: bool,
    count: u32,
    covered: Vec<f64>,
}

impl Subgroups {
    pub fn new(col: &str) -> Self {
        Self { column: col.into(), ..Self::default() }
    }

    /// `data` came from these rows of the table.
    pub fn add(&mut self, table: &Table, rows: &[usize], data: &Data, predictions: &Predictions) -> Result<()> {
        let column = table.column(&self.column)?;
        self.column = column.name().into();
        self.are_dates |= matches!(column.values(), Values::Dates(_));
        for (&row, at) in rows.iter().zip(self.count..) {
            match column.values() {
                Values::Numbers(values) | Values::Dates(values) if !values[row].is_nan() => {
                    self.numbered.push((values[row] + 0.0, at))
                }
                Values::Labels(labels) if let Some(label) = labels.get(row) => {
                    self.labelled.entry(label.into()).or_default().push(at)
                }
                _ => self.missing.push(at),
            }
        }
        if self.labelled.len() > MOST_SUBGROUPS {
            let message =
                format!("{} has over {MOST_SUBGROUPS} values; give --by a column with fewer", quote(&self.column));
            return Err(Error::at(table.source(), message));
        }
        self.count += rows.len() as u32;
        // A model that was never tested on held-out rows has no sets or intervals.
        self.covered.extend(covered(predictions, data, COVERAGE).unwrap_or_default());
        Ok(())
    }

    pub fn finish(mut self, model: &Model, grades: &Grades) -> Result<Vec<Subgroup>> {
        let mut groups = self.ranges(model.columns().iter().any(|input| input.name() == self.column));
        let mut names: Vec<String> = self.labelled.keys().cloned().collect();
        labels::sort(&mut names);
        groups.extend(names.into_iter().map(|name| (Some(name.clone()), std::mem::take(&mut self.labelled[&name]))));
        groups.extend((!self.missing.is_empty()).then_some((None, self.missing)));
        let covered = if self.covered.len() == self.count as usize { &self.covered[..] } else { &[] };
        Ok(grades.subgroups(model, groups, covered)?)
    }

    /// The subgroups of numbers or dates, ascending. Equal values stay together.
    fn ranges(&mut self, is_input: bool) -> Vec<(Option<String>, Vec<u32>)> {
        self.numbered.sort_by(|a, b| a.0.total_cmp(&b.0));
        let may_be_codes = !is_input && !self.are_dates && self.numbered.iter().all(|(value, _)| value.fract() == 0.0);
        let most = if may_be_codes { MOST_CODES } else { MOST_AMOUNTS };
        let are_few = self.numbered.chunk_by(|a, b| a.0 == b.0).nth(most).is_none();
        let spell = |value: f64| if self.are_dates { format_date(value) } else { value.to_string() };
        let (mut groups, mut rest) = (vec![], &self.numbered[..]);
        while let Some(&(low, _)) = rest.first() {
            let high = if are_few { low } else { rest[rest.len().div_ceil(RANGES - groups.len()) - 1].0 };
            let own = rest.split_off(..rest.partition_point(|(value, _)| *value <= high)).expect("a part of the rest");
            let name = if low == high { spell(low) } else { format!("{} to {}", spell(low), spell(high)) };
            groups.push((Some(name), own.iter().map(|(_, at)| *at).collect()));
        }
        groups
    }
}
