//! Several labels a row: a column of 0 and 1 for each tag, or one column that lists a row's tags.

use foldhash::HashMap;
use minrisk::Loss;
use serde::{Deserialize, Serialize};

use super::{FitOptions, Task, labels};
use crate::table::names::{list, quote};
use crate::table::{Column, Table, Values};
use crate::{Error, Result};

/// Each tag is a score of every candidate. More are likelier to be free text, or to be parted by another separator.
const MOST_TAGS: usize = 1000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tags {
    pub names: Vec<String>,
    /// What parts the tags, if one column lists them.
    pub separator: Option<String>,
}

impl Tags {
    /// If these targets are tags. `task` is the one that the options leave no choice about.
    pub fn find(
        table: &Table,
        targets: &[&Column],
        rows: &[usize],
        (options, task): (&FitOptions, Option<Task>),
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let found = match &options.tags {
            Some(separator) => Self::listed(table, targets, separator)?,
            None if task == Some(Task::Regression) || options.loss == Some(Loss::Squared) => return Ok(None),
            None if !are_indicators(targets, rows) => return Ok(None),
            None => {
                let names: Vec<String> = targets.iter().map(|column| column.name().to_owned()).collect();
                let all = list(names.iter(), 6);
                notes.push(format!("{all} hold 0 and 1, so each is a tag (--task regression changes this)"));
                Self { names, separator: None }
            }
        };
        match &options.loss {
            None | Some(Loss::ZeroOne | Loss::Log) => Ok(Some(found)),
            Some(loss) => Err(Error::Input(format!(
                "the {loss} loss is not for tags; use zero-one or log, or fit one tag as the only --target"
            ))),
        }
    }

    fn listed(table: &Table, targets: &[&Column], separator: &str) -> Result<Self> {
        let [target] = targets else {
            return Err(Error::Input(
                "--tags is for one target that lists them; leave it out, or keep one --target".into(),
            ));
        };
        if separator.is_empty() {
            return Err(Error::Input("--tags takes what parts the tags of a cell, such as , or |".into()));
        }
        let cells = target.labels();
        let names: indexmap::IndexSet<&str> = cells.levels.iter().flat_map(|cell| split(cell, separator)).collect();
        let mut names: Vec<String> = names.into_iter().map(String::from).collect();
        labels::sort(&mut names);
        let fault = match names.len() {
            0 => "no tag; fill it in, or choose another --target".into(),
            1..=MOST_TAGS => return Ok(Self { names, separator: Some(separator.into()) }),
            count => format!("{count} tags, past the limit of {MOST_TAGS}; check the separator, or drop the rarest"),
        };
        Err(Error::at(table.source(), format!("the target {} has {fault}", quote(target.name()))))
    }

    /// Row after row, 1 or 0 for each tag. Tags that training did not have are left out, with a warning.
    pub fn indicators(
        &self,
        table: &Table,
        targets: &[&Column],
        rows: &[usize],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<f64>> {
        let Some(separator) = &self.separator else {
            let cell = |row: usize, column: &Column| {
                indicator(column, row)
                    .ok_or_else(|| Error::at(table.cell(row, column.name()), "a tag is 0 or 1; correct it"))
            };
            return rows.iter().flat_map(|&row| targets.iter().map(move |column| cell(row, column))).collect();
        };
        let places: HashMap<&str, usize> = self.names.iter().map(String::as_str).zip(0..).collect();
        let (cells, mut new) = (targets[0].labels(), indexmap::IndexMap::new());
        let mut indicators = vec![0.0; rows.len() * self.names.len()];
        for (&row, own) in rows.iter().zip(indicators.chunks_exact_mut(self.names.len())) {
            for tag in split(cells.get(row).unwrap_or_default(), separator) {
                match places.get(tag) {
                    Some(&place) => own[place] = 1.0,
                    None => _ = new.entry(tag).or_insert(row),
                }
            }
        }
        if let Some((_, &row)) = new.first() {
            let (place, new) = (table.cell(row, targets[0].name()), list(new.keys(), 5));
            warnings.push(format!(
                "{place}: {new} did not occur in training; such a tag is never given, and is not counted"
            ));
        }
        Ok(indicators)
    }
}

fn split<'a>(cell: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> {
    cell.split(separator).map(str::trim).filter(|tag| !tag.is_empty())
}

/// Whether there are several columns of 0 and 1, and not always a single 1, which would make them classes.
fn are_indicators(columns: &[&Column], rows: &[usize]) -> bool {
    let counts = || rows.iter().map(|&row| columns.iter().map(|column| indicator(column, row)).sum::<Option<f64>>());
    columns.len() > 1 && counts().all(|count| count.is_some()) && counts().any(|count| count != Some(1.0))
}

/// 1 or 0, if that is what the cell says.
pub(super) fn indicator(column: &Column, row: usize) -> Option<f64> {
    match column.values() {
        Values::Numbers(values) => Some(values[row]).filter(|&value| value == 0.0 || value == 1.0),
        Values::Labels(cells) => cells.get(row).and_then(labels::truth).map(f64::from),
        Values::Dates(_) => None,
    }
}
