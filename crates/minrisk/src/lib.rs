//! Supervised learning as decision theory: give it examples and what a mistake costs, and it returns the predictor of
//! lowest expected cost, an interval for that cost, and how much room is left.
//!
//! A [`Search`] tunes and compares every family. A [`Learner`] fits one model with given settings. Both take [`Data`],
//! whose inputs are a borrowed [`Matrix`], and give a [`Model`], which decides by a [`Loss`].
//!
//! ```
//! use minrisk::{Matrix, Search, Simulation};
//!
//! let examples = "two-gaussians".parse::<Simulation>()?.sample(1000, 0)?;
//! let model = Search::new().run(&examples)?;
//! let risk = model.assessment().unwrap().risk;
//! println!("{} errs on {:.2} to {:.2} of new rows", model.name(), risk.low, risk.high);
//! assert_eq!(model.predict(&Matrix::by_rows(&[-1.0, 2.0], 1)?)?.labels(), ["0", "1"]);
//! # Ok::<(), minrisk::Error>(())
//! ```

#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod datafit;
#[doc(hidden)]
pub mod decide;
#[doc(hidden)]
pub mod distributed;
mod error;
#[doc(hidden)]
pub mod family;
mod features;
mod format;
mod learner;
#[doc(hidden)]
pub mod matrix;
mod model;
#[cfg(feature = "onnx")]
mod onnx;
#[doc(hidden)]
pub mod pass;
#[doc(hidden)]
pub mod predictor;
mod random;
mod risk;
mod search;
mod simulate;
#[doc(hidden)]
pub mod solve;
#[doc(hidden)]
pub mod stats;
mod threads;
#[doc(hidden)]
pub mod whole;

pub use data::Data;
pub use datafit::Datafit;
pub use decide::{Costs, Loss};
pub use error::{Error, Result, Warning};
pub use family::naive_bayes::Distribution;
pub use features::Column;
#[doc(hidden)]
pub use format::replace;
pub use learner::Learner;
pub use matrix::{Matrix, Values};
#[doc(hidden)]
pub use model::{Grades, diagnostics};
pub use model::{Model, Predictions};
pub use predictor::neighbors::Metric;
pub use risk::Risk;
pub use search::Search;
pub use simulate::Simulation;
pub use threads::Threads;

/// The plain records that a [`Model`] reports.
pub mod figures {
    pub use crate::{
        model::{
            Assessment, Candidate, ClassFigures, Coefficient, CurvePoint, Effect, Evaluation, Importance,
            ResidualFigures,
        },
        risk::{BayesRisk, CalibrationFigures},
    };
}
