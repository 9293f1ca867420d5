//! Partitions, tasks and answers as bytes, for a cluster whose own software carries them.

use std::collections::BTreeMap;
use std::sync::Arc;

use minrisk::Column;
use minrisk_core::partitions::{RELEASE, Request};
use minrisk_core::{
    dataset::{State, Sums},
    garbled,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::survey::Survey;
use super::task::{Answer, Store, Task};
use crate::job::media::Media;
use crate::job::schema::Schema;
use crate::table::{Cells, Shown, Table};
use crate::{FitOptions, Result};

/// Machines that each hold some [packed partitions](pack_partition).
pub trait Cluster: Sync {
    /// What [`run_task`] gives on each partition, [merged](merge_answers) in the partitions' order.
    fn run(&self, task: &[u8]) -> Result<Vec<u8>>;
}

#[derive(Serialize, Deserialize)]
enum Sent {
    Survey(Vec<String>),
    Gather(Vec<String>, BTreeMap<usize, Vec<u32>>),
    /// The schema's note, its inputs before the vectors, its classes, and the request.
    Pass(Box<Schema>, Vec<SentColumn>, Vec<String>, Vec<u8>),
}

/// Its name, whether it holds dates, and its categories.
type SentColumn = (String, bool, Option<Vec<String>>);

pub(super) fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every length is known")
}

pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(postcard::from_bytes(bytes).map_err(|_| garbled())?)
}

/// The partition with this number, which has at least one row, typed as a fit with these options reads it; and
/// what it shows of its columns. `first` is what the first partition has shown, unless this is it.
pub fn pack_partition(
    partition: usize,
    columns: Vec<(String, Cells)>,
    options: &FitOptions,
    first: Option<&[u8]>,
) -> Result<(Vec<u8>, Vec<u8>)> {
    let above: Vec<Shown> = first.map(unpack).transpose()?.unwrap_or_default();
    let (table, shown) = Table::from_part(&format!("partition {partition}"), columns, &options.reading(), &above)?;
    Ok((pack(&table), pack(&shown)))
}

/// A partition's answer to a task.
pub fn run_task(task: &[u8], partition: usize, packed: &[u8], state: &State) -> Result<Vec<u8>> {
    let task = match unpack(task.strip_prefix(RELEASE).ok_or_else(garbled)?)? {
        Sent::Survey(targets) => Task::Survey(targets),
        Sent::Gather(targets, wanted) => Task::Gather(targets, wanted),
        Sent::Pass(schema, inputs, classes, request) => {
            let column = |(name, is_date, levels): SentColumn| match levels {
                Some(levels) => Column::category(name, &levels),
                None if is_date => Column::date(name),
                None => Column::number(name),
            };
            let inputs = inputs.into_iter().map(column).chain(schema.media.iter().map(Media::input)).collect();
            let schema = Schema { inputs, classes, ..*schema };
            Task::Pass(Arc::new(schema), Request::from_bytes(&request)?)
        }
    };
    if !task.concerns(partition) {
        return Ok(answer_bytes(&Answer::default()));
    }
    let read = || Ok(Some(unpack(packed)?).filter(Table::is_whole).ok_or_else(garbled)?);
    Ok(answer_bytes(&task.run(partition, state, read)?))
}

/// The answers of consecutive partitions, as one.
pub fn merge_answers(answers: &[&[u8]]) -> Result<Vec<u8>> {
    let mut all = Answer::default();
    answers.iter().try_for_each(|bytes| all.merge(answer_from(bytes)?))?;
    Ok(answer_bytes(&all))
}

fn answer_bytes(answer: &Answer) -> Vec<u8> {
    pack(&(&answer.survey, &answer.rows, answer.sums.to_bytes()))
}

fn answer_from(bytes: &[u8]) -> Result<Answer> {
    let (survey, rows, sums): (Survey, Vec<Table>, Vec<u8>) = unpack(bytes)?;
    let sums = Sums::from_bytes(&sums)?;
    if rows.iter().all(Table::is_whole) { Ok(Answer { survey, rows, sums }) } else { Err(garbled().into()) }
}

impl Store for &dyn Cluster {
    fn run(&self, task: &Task) -> Result<Answer> {
        let sent = match task {
            Task::Survey(targets) => Sent::Survey(targets.clone()),
            Task::Gather(targets, wanted) => Sent::Gather(targets.clone(), wanted.clone()),
            Task::Pass(schema, request) => {
                let column = |c: &Column| (c.name().to_owned(), c.is_date(), c.levels().map(<[String]>::to_vec));
                let inputs = schema.inputs.iter().filter(|input| !input.is_vector()).map(column).collect();
                Sent::Pass(Box::new(Schema::clone(schema)), inputs, schema.classes.clone(), request.to_bytes()?)
            }
        };
        answer_from(&Cluster::run(*self, &[RELEASE, &pack(&sent)].concat())?)
    }
}
