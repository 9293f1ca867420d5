//! Naive Bayes, with a kind of distribution for each column.

mod counts;
mod form;
mod learner;
mod multinomial;
mod posterior;
mod settings;
mod tallies;

pub use counts::Distribution;
pub use form::{Naive, NaiveColumn};
pub use multinomial::multinomial_scores;
pub(crate) use settings::NaiveBayes;
pub use tallies::Tallies;
