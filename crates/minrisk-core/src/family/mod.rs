//! The families of models, one to a folder. `interface` says what each provides, and `list` names them all.

pub mod discriminant;
pub mod linear;
pub mod naive_bayes;
mod named;
pub mod neighbors;
pub(crate) mod network;
pub mod trees;

mod budget;
mod interface;
mod learner;
mod list;
mod plan;
mod priors;
mod recipe;

pub(crate) use budget::Budget;
pub use budget::LEAST_MEMORY;
pub use interface::Predicts;
pub(crate) use interface::{
    Answer, Estimate, Family, Fit, Form, Forms, Judge, NamedModel, Precision, RowAnswerer, Tuned,
};
pub use learner::Learner;
pub use list::model_predicts;
pub(crate) use list::{FAMILY_PASSES, MODEL_NAMES, Predictor, Settings};
pub(crate) use plan::{Constraints, Plan, SparseInputs, Stage, TargetShape, Vectors};
pub use priors::log_priors;
pub(crate) use recipe::{Recipe, Representation};
