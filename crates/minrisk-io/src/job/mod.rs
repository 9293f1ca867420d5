//! The whole job: from a table to a model, and from a model and a table to answers or a risk.

mod coding;
mod costs;
mod evaluate;
mod fit;
mod inputs;
mod labels;
mod predict;
mod schema;
mod target;

pub use costs::read_costs;
pub use evaluate::{Comparison, EvaluateOptions, Evaluated, evaluate};
pub use fit::{Fit, FitOptions, LossOfClasses, Progress, fit};
pub use predict::{PredictOptions, Predicted, predict};
pub use target::Task;

use minrisk::Model;

/// What a model has learned. It prints as a summary for people.
#[derive(Clone, Debug)]
pub struct Inspection {
    pub(crate) model: Model,
}

/// A model's risk, coefficients, and the importance and effect of each column.
pub fn inspect(model: &Model) -> Inspection {
    Inspection { model: model.clone() }
}
