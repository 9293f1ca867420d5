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

pub use minrisk_core::{
    Column, Costs, Data, Datafit, Distribution, Error, Learner, Loss, LossFunction, Matrix, Metric, Model, Predictions,
    PreparedModel, Result, Risk, RowPrediction, Search, Simulation, Split, Threads, Values, Warning,
    family::trees::TreeLoss,
};

/// The plain records that a [`Model`] reports.
pub mod figures {
    pub use minrisk_core::model::{
        AnswerDrift, Assessment, BayesRisk, Bias, CalibrationFigures, Candidate, ClassFigures, Coefficient,
        ColumnDrift, CurvePoint, Drift, Effect, EntityRisks, Evaluation, Explanations, Importance, LogLoss, Overlooked,
        Ranking, ResidualFigures, Subgroup, TagFigures,
    };
}
