//! The whole job: from a table to a model, and from a model and a table to answers or a risk.

mod answered;
mod carry;
mod coding;
mod costs;
mod counts;
mod domains;
mod drift;
mod evaluate;
mod evidence;
mod export;
mod file_names;
mod fit;
mod held_out;
mod inputs;
mod labels;
mod media;
mod memory;
mod monotone;
mod novelty;
mod options;
mod other_answers;
mod partitions;
mod predict;
mod ranks;
mod reasons;
mod record;
mod schema;
pub mod service;
mod subgroups;
mod tags;
mod target;
mod task;
mod time_limit;
mod training;
mod warnings;
mod whole_numbers;

pub use costs::{parse_costs, read_costs};
pub use drift::{DriftOptions, Drifted, drift};
pub use evaluate::{Comparison, EvaluateOptions, Evaluated, evaluate};
pub(crate) use evidence::{Evidence, Row};
pub use export::{ExportOptions, export, onnx};
pub use fit::{Fit, fit};
pub(crate) use labels::positive_class;
pub use memory::Memory;
pub use options::{FitOptions, LossOfClasses, Progress};
pub use other_answers::Answers;
pub use predict::{PredictOptions, Predicted, predict, predict_blocks};
pub use ranks::Top;
pub use record::{Field, RecordPredictor};
pub use task::Task;
pub use time_limit::TimeLimit;

use minrisk::Model;

/// The job on a table whose partitions lie on other machines, whose own software carries the bytes. It serves the Python
/// module, and may change in any release.
pub mod cluster {
    pub use super::fit::fit_on_cluster;
    pub use super::partitions::{Cluster, merge_answers, pack_partition, run_task};
}

/// What a model has learned. It prints as a summary for people.
#[derive(Clone, Debug)]
pub struct Inspection {
    pub(crate) model: Model,
}

/// A model's risk, coefficients, and the importance and effect of each column.
pub fn inspect(model: &Model) -> Inspection {
    Inspection { model: model.clone() }
}

/// What each of a model's inputs holds: `number`, `category`, `date`, `text`, `image`, `sound`, `video` or `vector`.
pub(crate) fn kinds(model: &Model) -> Vec<String> {
    let schema = schema::Schema::from_model(model).ok();
    let media = schema.as_ref().map_or(&[][..], |schema| &schema.media);
    let kind = |column: &minrisk::Column| match media.iter().find(|media| media.column == column.name()) {
        Some(media) => media.map.medium().to_string(),
        None if column.is_vector() => "vector".into(),
        None if column.is_date() => "date".into(),
        None => column.levels().map_or("number", |_| "category").into(),
    };
    model.columns().iter().map(kind).collect()
}
