//! Supervised learning as decision theory.

#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod datafit;
#[doc(hidden)]
pub mod decide;
mod error;
#[doc(hidden)]
pub mod family;
mod learner;
#[doc(hidden)]
pub mod matrix;
#[doc(hidden)]
pub mod pass;
#[doc(hidden)]
pub mod predictor;
mod random;
#[doc(hidden)]
pub mod solve;
#[doc(hidden)]
pub mod stats;
mod threads;

pub use data::Data;
pub use datafit::Datafit;
pub use decide::{Costs, Loss};
pub use error::{Error, Warning};
pub use family::naive_bayes::Distribution;
pub use learner::Learner;
pub use matrix::Matrix;
pub use predictor::neighbors::Metric;
pub use threads::Threads;
