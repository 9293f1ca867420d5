//! Local averaging: the votes or the targets of the nearest rows.

mod form;
mod graph;
mod learner;
mod settings;

pub(crate) use form::Neighbors;
pub(crate) use settings::Knn;
