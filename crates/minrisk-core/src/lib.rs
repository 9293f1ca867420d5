//! The mathematics of minrisk: matrices in, models out.
//!
//! Programs use the crate `minrisk`, which gives the items of this one that keep working from release to release. The
//! rest is what minrisk's tables, command and Python module are built on, and may change in any release.

mod data;
pub mod dataset;
pub mod decide;
mod error;
pub mod family;
mod features;
mod format;
mod learner;
mod matrix;
pub mod model;
pub mod neighbors;
mod objective;
mod onnx;
pub mod partitions;
mod random;
mod risk;
pub mod search;
mod simulate;
mod solve;
mod stats;
mod threads;
mod validity;

pub use data::{Data, MOST_CLASSES, pick};
pub use decide::{Costs, Loss, LossFunction};
pub use error::{Error, Result, Warning, garbled};
pub use family::{Learner, naive_bayes::Distribution};
pub use features::Column;
pub use format::{MAGIC, replace};
pub use learner::fit_dataset;
pub use matrix::{Grid, Matrix, Values};
pub use model::{Model, Predictions, PreparedModel, RowPrediction};
pub use neighbors::Metric;
pub use objective::{Datafit, Link};
pub use random::sample_rows;
pub use risk::Risk;
pub use search::{Search, Split};
pub use simulate::Simulation;
pub use solve::spectral::eigen;
pub use stats::{ClassMoments, Scale};
pub use threads::Threads;
