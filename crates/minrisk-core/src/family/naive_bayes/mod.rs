//! Naive Bayes, with a kind of distribution for each column.

mod counts;
mod form;
mod learner;
mod settings;
mod tallies;

pub use counts::Distribution;
pub use form::{Naive, NaiveColumn};
pub(crate) use settings::NaiveBayes;
pub use tallies::Tallies;
