//! What a partition is asked, and what it answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use minrisk_core::dataset::{State, Sums};
use minrisk_core::garbled;
use minrisk_core::partitions::Request;

use super::survey::Survey;
use crate::job::answered::answered_rows;
use crate::job::coding::Coder;
use crate::job::media::Setting;
use crate::job::schema::Schema;
use crate::job::target;
use crate::table::Table;
use crate::table::names::quote;
use crate::{Error, Result};

pub(in crate::job) enum Task {
    /// Counts the rows that have these targets, and finds a few that show each column's values.
    Survey(Vec<String>),
    /// Hands over some of the rows that have these targets: for each partition, their positions among those.
    Gather(Vec<String>, BTreeMap<usize, Vec<u32>>),
    Pass(Arc<Schema>, Request),
}

/// Only the field that the task asks for is filled.
#[derive(Default)]
pub(in crate::job) struct Answer {
    pub survey: Survey,
    pub rows: Vec<Table>,
    pub sums: Sums,
}

pub(in crate::job) trait Store: Sync {
    /// The answers of all partitions, merged in their order.
    fn run(&self, task: &Task) -> Result<Answer>;
}

impl Task {
    /// Whether this partition has anything to answer.
    pub fn concerns(&self, partition: usize) -> bool {
        !matches!(self, Self::Gather(_, wanted) if !wanted.contains_key(&partition))
    }

    /// The answer of the partition with this number. `read` gives its rows, if its state is not enough.
    pub fn run(&self, partition: usize, state: &State, read: impl FnOnce() -> Result<Table>) -> Result<Answer> {
        let mut answer = Answer::default();
        if let Self::Pass(_, request) = self
            && let Some(sums) = request.resume(state)
        {
            return Ok(Answer { sums, ..answer });
        }
        let table = &read()?;
        match self {
            Self::Survey(targets) => answer.survey = Survey::take(partition, table, &target::columns(table, targets)?),
            Self::Gather(targets, wanted) => {
                let answered = answered_rows(table, &target::columns(table, targets)?);
                let row = |&at: &u32| answered.get(at as usize).map(|&row| row as u32);
                let rows =
                    wanted[&partition].iter().map(row).collect::<Option<Vec<_>>>().filter(|rows| rows.is_sorted());
                answer.rows.push(table.select(&rows.ok_or_else(garbled)?));
            }
            Self::Pass(schema, request) => {
                let Some(data) = Coder::new(schema, &Setting::default()).examples(table)? else { return Ok(answer) };
                if let Some(class) = data.labels().get(schema.classes.len()) {
                    let message =
                        format!("the class {} is spelled unlike the other rows'; spell them alike", quote(class));
                    return Err(Error::at(table.source(), message));
                }
                answer.sums = request.answer(&data, state)?;
            }
        }
        Ok(answer)
    }
}

impl Answer {
    pub fn merge(&mut self, later: Self) -> Result<()> {
        self.rows.extend(later.rows);
        self.sums.absorb(later.sums)?;
        self.survey.merge(later.survey)
    }
}
