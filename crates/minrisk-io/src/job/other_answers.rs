//! The answers of another tool, which `evaluate` compares a model with.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use minrisk::{Data, Loss, Model};
use minrisk_core::model::OtherAnswers;

use super::coding::numbers;
use super::labels;
use crate::table::names::{list, quote};
use crate::table::{Cells, Column, ReadOptions, Table};
use crate::{Error, Result};

/// A probability that was summed in single precision may pass 1 by so much.
const ROUNDING: f64 = 1e-6;

/// Where another tool's answers are: classes or actions, probabilities of the positive class, or numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Answers {
    /// `--against-column`: in a column of the table.
    Column(String),
    /// One for each row of the table.
    Given(Cells),
}

/// Gathers those of the graded examples, a block at a time.
pub(super) struct Gathered {
    col: String,
    /// The answers, if they are not in the table.
    given: Option<Arc<Table>>,
    /// Whether the table is in memory, so that a row's place is its number.
    is_in_memory: bool,
    /// The rows of the table so far.
    rows: usize,
    names: IndexSet<String, RandomState>,
    choices: Vec<u32>,
    values: Vec<f64>,
    /// If the model has an exposure, the answers are totals for these.
    pub exposures: Vec<f64>,
    /// The first answer that is no action, and the first that is no probability, each as an error.
    no_action: Option<Error>,
    no_probability: Option<Error>,
}

impl Gathered {
    pub fn new(answers: &Answers, model: &Model, is_in_memory: bool) -> Result<Self> {
        if model.targets().len() > 1 {
            return Err(Error::Input(
                "one column cannot answer several targets; compare with a model by --against".into(),
            ));
        }
        let (col, given) = match answers {
            Answers::Column(col) => (col.clone(), None),
            Answers::Given(cells) => {
                let options =
                    ReadOptions { every_row: true, keep_spelling: vec!["against".into()], ..ReadOptions::default() };
                ("against".into(), Some(Table::from_columns(vec![("against".into(), cells.clone())], &options)?.into()))
            }
        };
        let (names, choices, values, exposures) = Default::default();
        Ok(Self {
            col,
            given,
            is_in_memory,
            rows: 0,
            names,
            choices,
            values,
            exposures,
            no_action: None,
            no_probability: None,
        })
    }

    /// A row's position in the whole table.
    fn position(&self, block: &Table, row: usize) -> usize {
        if self.is_in_memory { block.place(row).line - 1 } else { self.rows + row }
    }

    /// Takes the answers to these examples, which came from these `rows` of the block.
    pub fn add(&mut self, model: &Model, block: &Table, data: &Data, rows: &[usize]) -> Result<()> {
        let Some(given) = self.given.clone() else {
            return self.take(model, data, block, block.column(&self.col)?, rows);
        };
        // Too few answers are refused at the end, when the rows have been counted.
        let rows: Vec<usize> =
            rows.iter().map(|&row| self.position(block, row)).filter(|&row| row < given.rows()).collect();
        self.take(model, data, &given, &given.columns()[0], &rows)
    }

    /// Moves on to the next block.
    pub fn pass(&mut self, block: &Table) {
        self.rows = self.position(block, block.rows() - 1) + 1;
    }

    fn take(&mut self, model: &Model, data: &Data, table: &Table, column: &Column, rows: &[usize]) -> Result<()> {
        let refusal = |row: usize, message: String| Error::at(table.cell(row, column.name()), message);
        if let Some(&row) = rows.iter().find(|&&row| super::answered::is_missing(column, row)) {
            return Err(refusal(row, "the other answer is missing; fill it in or delete the row".into()));
        } else if model.labels().is_empty() {
            let values = numbers(table, column)?;
            self.values.extend(rows.iter().map(|&row| values[row]));
            return Ok(());
        }
        let actions = if let Loss::Costs(costs) = model.loss() { costs.actions() } else { data.labels() };
        let (cells, positive) = (column.labels(), super::positive_class(model));
        let found = labels::find(&cells.levels, actions).0;
        for &row in rows {
            let level = cells.codes[row] as usize;
            let text = &cells.levels[level];
            let misfit = || {
                let or = positive.map(|class| format!(", or the probability of {}", quote(&model.labels()[class])));
                let actions = list(actions.iter(), 6);
                refusal(
                    row,
                    format!(
                        "{} is no answer; write one of {actions} in every row{}",
                        quote(text),
                        or.unwrap_or_default()
                    ),
                )
            };
            match found[level] {
                Some(action) => self.choices.push(self.names.insert_full(actions[action].clone()).0 as u32),
                None => drop(self.no_action.get_or_insert_with(misfit)),
            }
            match text
                .parse()
                .ok()
                .filter(|p| (0.0..=1.0 + ROUNDING).contains(p))
                .map(|p: f64| p.min(1.0))
                .zip(positive)
            {
                Some((p, positive)) => self.values.push(if positive == 1 { p } else { 1.0 - p }),
                None => drop(self.no_probability.get_or_insert_with(misfit)),
            }
        }
        Ok(())
    }

    /// A column of 0 and 1 holds classes, if those are their names.
    pub fn finish(mut self, model: &Model) -> Result<OtherAnswers> {
        if let Some(count) = self.given.as_deref().map(Table::rows).filter(|&count| count != self.rows) {
            return Err(Error::Input(format!(
                "there are {count} other answers for {} rows; give one for each",
                self.rows
            )));
        }
        self.values.iter_mut().zip(&self.exposures).for_each(|(total, exposure)| *total /= exposure);
        match (self.no_action, self.no_probability) {
            _ if model.labels().is_empty() => Ok(OtherAnswers::Numbers(self.values)),
            (None, _) => Ok(OtherAnswers::Actions(self.names.into_iter().collect(), self.choices)),
            (_, None) => Ok(OtherAnswers::Probabilities(self.values)),
            // Whichever reading held for longer was probably meant.
            (Some(no_action), Some(no_probability)) => {
                Err(if self.values.len() > self.choices.len() { no_probability } else { no_action })
            }
        }
    }
}
