//! A table in parts, on disk or on a cluster. The job gives every part the same task, and merges their answers.

mod spill;
mod survey;
mod wire;

use std::collections::BTreeMap;
use std::sync::Arc;

use minrisk::distributed::{Parts, Request};
use minrisk::whole::{Sums, garbled};

pub(super) use spill::Spill;
pub(super) use survey::{Place, Survey};
pub use wire::{Cluster, merge_answers, pack_part, run_task};

use super::answered::answered_rows;
use super::coding::Coder;
use super::schema::Schema;
use super::target;
use crate::table::Table;
use crate::table::names::quote;
use crate::{Error, Result};

pub(super) enum Task {
    /// Counts the rows that have these targets, and finds a few that show each column's values.
    Survey(Vec<String>),
    /// Hands over some of the rows that have these targets: for each part, their positions among those.
    Gather(Vec<String>, BTreeMap<usize, Vec<u32>>),
    Pass(Arc<Schema>, Request),
}

/// Only the field that the task asks for is filled.
#[derive(Default)]
pub(super) struct Answer {
    pub survey: Survey,
    pub rows: Vec<Table>,
    pub sums: Sums,
}

pub(super) trait Store: Sync {
    /// The answers of all parts, merged in their order.
    fn run(&self, task: &Task) -> Result<Answer>;
}

impl Task {
    /// Whether this part has anything to answer.
    fn concerns(&self, part: usize) -> bool {
        !matches!(self, Self::Gather(_, wanted) if !wanted.contains_key(&part))
    }

    fn run(&self, part: usize, table: &Table) -> Result<Answer> {
        let mut answer = Answer::default();
        match self {
            Self::Survey(targets) => answer.survey = Survey::of(part, table, &target::columns(table, targets)?),
            Self::Gather(targets, wanted) => {
                let answered = answered_rows(table, &target::columns(table, targets)?);
                let row = |&at: &u32| answered.get(at as usize).map(|&row| row as u32);
                let rows = wanted[&part].iter().map(row).collect::<Option<Vec<_>>>().filter(|rows| rows.is_sorted());
                answer.rows.push(table.select(&rows.ok_or_else(garbled)?));
            }
            Self::Pass(schema, request) => {
                let Some(data) = Coder::new(schema).examples(table)? else { return Ok(answer) };
                if let Some(class) = data.target.labels().get(schema.classes.len()) {
                    let message =
                        format!("the class {} is spelled unlike the other rows'; spell them alike", quote(class));
                    return Err(Error::at(table.source(), message));
                }
                answer.sums = request.answer(&data)?;
            }
        }
        Ok(answer)
    }
}

impl Answer {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.rows.extend(later.rows);
        self.sums.absorb(later.sums)?;
        self.survey.merge(later.survey)
    }
}

/// The examples of all parts, for the search.
pub(super) struct Coded<'a> {
    store: &'a dyn Store,
    schema: Arc<Schema>,
}

impl<'a> Coded<'a> {
    pub fn new(store: &'a dyn Store, schema: &Schema) -> Self {
        // Groups and times only say how to split the sample.
        Self {
            store,
            schema: Arc::new(Schema { group: None, time: None, setting: Default::default(), ..schema.clone() }),
        }
    }
}

impl Parts for Coded<'_> {
    fn ask(&self, request: &Request) -> std::result::Result<Sums, minrisk::Error> {
        Ok(self.store.run(&Task::Pass(self.schema.clone(), request.clone()))?.sums)
    }
}
