//! The rows that a model is fitted on, wherever they lie: in memory, on disk or on workers.

mod census;
mod pass;
mod state;
mod sums;

use std::{borrow::Cow, ops::Range, sync::Arc};

use minrisk_kernels::{parallel::sweep, pool::checkpoint};

use crate::{
    data::Data,
    error::{Error, Result, ensure, too_large},
    matrix::{Design, Grid, RowCosts},
};

pub use census::Census;
pub(crate) use census::CensusPass;
pub(crate) use pass::{AnyPass, Frame, Pass, PassReader};
pub use state::State;
pub use sums::Sums;

/// Examples of positive weight. A solver asks for a pass over them, and gets back its merged sums.
pub struct Dataset<'a>(Rows<'a>);

enum Rows<'a> {
    InMemory(Data<'a>),
    Partitioned { census: Census, run: RunPass<'a> },
}

/// Runs a pass on every partition, and merges the sums in a fixed order.
pub(crate) type RunPass<'a> = Box<dyn Fn(Arc<dyn AnyPass>) -> Result<Sums> + Send + Sync + 'a>;

impl<'a> Dataset<'a> {
    /// These examples, without those of weight 0.
    pub fn new(data: Data<'a>) -> Self {
        let positive = match data.without_zero_weights() {
            Cow::Owned(positive) => Some(positive),
            Cow::Borrowed(_) => None,
        };
        Self(Rows::InMemory(positive.unwrap_or(data)))
    }

    pub(crate) fn partitioned(run: RunPass<'a>, census: Census) -> Self {
        Self(Rows::Partitioned { census, run })
    }

    /// The statistic of all the rows.
    pub(crate) fn sum(&self, pass: impl Pass) -> Result<Sums> {
        match &self.0 {
            Rows::InMemory(data) => pass.sums(data, &State::new(0)),
            Rows::Partitioned { run, .. } => {
                checkpoint();
                run(Arc::new(pass))
            }
        }
    }

    /// The rows, if they are in memory.
    pub(crate) fn in_memory(&self) -> Option<&Data<'a>> {
        match &self.0 {
            Rows::InMemory(data) => Some(data),
            Rows::Partitioned { .. } => None,
        }
    }

    /// The rows, for a model that cannot be fitted by passes.
    pub(crate) fn require_memory(&self, model: &str) -> Result<&Data<'a>> {
        self.in_memory().ok_or_else(|| {
            Error::Memory(format!(
                "{model} needs all its rows in memory; allow more, or use another model or fewer rows"
            ))
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.0 {
            Rows::InMemory(data) => data.rows(),
            Rows::Partitioned { census, .. } => census.rows,
        }
    }

    /// The number of input columns.
    pub fn columns(&self) -> usize {
        match &self.0 {
            Rows::InMemory(data) => data.x.columns(),
            Rows::Partitioned { census, .. } => census.centres.columns(),
        }
    }

    /// The classes. There are none if the targets are numbers.
    pub fn labels(&self) -> &[String] {
        match &self.0 {
            Rows::InMemory(data) => data.labels(),
            Rows::Partitioned { census, .. } => &census.labels,
        }
    }

    /// The outputs or classes that have a score: of two classes, only the second.
    pub(crate) fn scored(&self) -> std::ops::Range<usize> {
        usize::from(self.labels().len() == 2)..self.outputs()
    }

    pub(crate) fn has_classes(&self) -> bool {
        !self.labels().is_empty()
    }

    /// The classes, for a model that only classifies.
    pub(crate) fn require_classes(&self, model: &str) -> Result<&[String]> {
        ensure!(self.has_classes(), "{model} predicts classes, but the target is a number");
        Ok(self.labels())
    }

    /// The number of classes or outputs.
    pub fn outputs(&self) -> usize {
        match &self.0 {
            Rows::InMemory(data) => data.target.width(),
            Rows::Partitioned { census, .. } => census.labels.len().max(census.target_means.len()),
        }
    }

    /// The summed weight of all rows.
    pub fn total_weight(&self) -> f64 {
        match &self.0 {
            Rows::InMemory(data) => data.total_weight(),
            Rows::Partitioned { census, .. } => census.weights.iter().sum(),
        }
    }

    /// The summed weight of each class; empty for numbers.
    pub fn class_weights(&self) -> Vec<f64> {
        match &self.0 {
            Rows::InMemory(data) => data.class_weights(),
            Rows::Partitioned { census, .. } => census.weights[..census.labels.len()].to_vec(),
        }
    }

    /// The mean of an output, or the share of a class. It is exact for a constant.
    pub(crate) fn target_mean(&self, output: usize) -> f64 {
        match &self.0 {
            Rows::InMemory(data) => {
                let first = data.target.get(0, output);
                let sum =
                    |rows: Range<usize>| rows.map(|i| data.weight(i) * (data.target.get(i, output) - first)).sum();
                first + sweep::<f64>(data.rows(), 1 << 15, sum) / data.total_weight()
            }
            Rows::Partitioned { census, .. } if self.has_classes() => census.weights[output] / self.total_weight(),
            Rows::Partitioned { census, .. } => census.target_means[output],
        }
    }

    /// The lowest target of all outputs, if they are numbers.
    pub(crate) fn lowest_target(&self) -> f64 {
        match &self.0 {
            Rows::InMemory(data) => data.targets().into_iter().fold(f64::MAX, f64::min),
            Rows::Partitioned { census, .. } => census.lowest_target,
        }
    }

    /// The highest value of each column, or 0 if that is higher.
    pub(crate) fn highest_values(&self) -> Result<Vec<f64>> {
        match &self.0 {
            Rows::InMemory(Data { x, .. }) => {
                x.check_finite()?;
                let mut highest = vec![0.0f64; x.columns()];
                (0..x.rows()).for_each(|i| x.entries(i, |j, value| highest[j] = highest[j].max(value)));
                Ok(highest)
            }
            Rows::Partitioned { census, .. } => Ok(census.highest.iter().map(|value| value.max(0.0)).collect()),
        }
    }

    /// With an intercept, the frame that moves each column near its mean, and a constant one to exact zeros.
    pub(crate) fn frame(&self, intercept: bool) -> Frame {
        let shift = match &self.0 {
            _ if !intercept => vec![0.0; self.columns()],
            Rows::InMemory(data) => Design::new(&data.x, true).shift,
            Rows::Partitioned { census, .. } => census.centre(),
        };
        Frame { shift, ones: intercept }
    }

    /// For each class, the point that `choose` finds for its rows, or in partitions one near their mean. A column that
    /// is constant within the class has its exact value there.
    pub(crate) fn class_origins(&self, choose: impl FnOnce(&Data) -> Grid) -> Grid {
        match &self.0 {
            Rows::InMemory(data) => choose(data),
            Rows::Partitioned { census, .. } => census.centres.clone(),
        }
    }

    pub(crate) fn row_costs(&self, frame: &Frame) -> RowCosts {
        self.in_memory().map_or_else(|| RowCosts::dense(frame.columns()), |data| frame.design(&data.x).costs())
    }

    /// Why a pass gave sums that are not finite.
    pub(crate) fn why_not_finite(&self) -> Error {
        self.in_memory().map_or_else(too_large, |data| data.x.why_not_finite())
    }
}
