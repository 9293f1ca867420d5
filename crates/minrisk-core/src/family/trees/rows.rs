//! The rows of a fit, binned once for all its trees.

use std::sync::Arc;

use super::{
    binning::features,
    bins::Layout,
    examples::{Examples, Task},
    grower::Grower,
    local::Local,
    partitioned::{Partitioned, TreePass},
    sampling::{SamplePass, sampled_features},
    settings::TreeSettings,
    source::Source,
};
use crate::{
    dataset::{Dataset, PassReader},
    error::Result,
};

pub const PASSES: &[PassReader] = &[PassReader::new::<SamplePass>(), PassReader::new::<TreePass>()];

pub struct Rows<'a> {
    pub dataset: &'a Dataset<'a>,
    settings: &'a TreeSettings,
    pub task: Arc<Task>,
    pub layout: Arc<Layout>,
    /// If they are in memory.
    pub examples: Option<Arc<Examples>>,
}

impl<'a> Rows<'a> {
    pub fn new(dataset: &'a Dataset<'a>, settings: &'a TreeSettings, task: Task) -> Result<Self> {
        settings.check(dataset, task.scores())?;
        let features = dataset
            .in_memory()
            .map_or_else(|| sampled_features(dataset, settings), |data| Ok(features(data, settings)))?;
        let (task, layout) = (Arc::new(task), Arc::new(Layout::new(features)));
        let examples = dataset
            .in_memory()
            .map(|data| Examples::new(data, task.clone(), layout.clone()).map(Arc::new))
            .transpose()?;
        Ok(Self { dataset, settings, task, layout, examples })
    }

    pub fn source(&self) -> Box<dyn Source + '_> {
        match &self.examples {
            Some(examples) => Box::new(Local::new(examples.clone())),
            None => Box::new(Partitioned::new(self.dataset, &self.task, &self.layout)),
        }
    }

    /// `is_parallel` says whether one tree may use several threads.
    pub fn grower(&self, is_parallel: bool) -> Grower<'_> {
        Grower::new(
            &self.task,
            &self.layout,
            self.settings,
            self.dataset.total_weight() / self.dataset.rows() as f64,
            is_parallel,
        )
    }
}

/// The bits that count all rows.
pub fn count_bits(dataset: &Dataset) -> u32 {
    dataset.rows().ilog2() + 1
}
