//! A table in partitions, on disk or on a cluster. The job gives every partition the same task, and merges their answers.

mod spill;
mod survey;
mod task;
mod wire;

use std::sync::Arc;

use minrisk_core::dataset::Sums;
use minrisk_core::partitions::{Partitions, Request};

pub(super) use spill::Spill;
pub(super) use survey::Place;
pub(super) use task::{Store, Task};
pub use wire::{Cluster, merge_answers, pack_partition, run_task};

use super::schema::Schema;

/// The examples of all partitions, for the search.
pub(super) struct Coded<'a> {
    store: &'a dyn Store,
    schema: Arc<Schema>,
}

impl<'a> Coded<'a> {
    pub fn new(store: &'a dyn Store, schema: &Schema) -> Self {
        // Groups and times only say how to split the sample.
        Self { store, schema: Arc::new(Schema { group: None, time: None, ..schema.clone() }) }
    }
}

impl Partitions for Coded<'_> {
    fn ask(&self, request: &Request) -> std::result::Result<Sums, minrisk::Error> {
        Ok(self.store.run(&Task::Pass(self.schema.clone(), request.clone()))?.sums)
    }
}
