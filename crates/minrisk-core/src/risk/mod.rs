//! Estimates of risk, and what else held-out rows can tell.

mod bands;
pub mod bayes;
mod calibration;
mod conformal;
mod folds;
mod guarantees;
mod interval;
mod noise;
mod optimism;
mod ranking;

pub use bands::{Band, ByScale, MOST_BANDS};
pub use bayes::BayesRisk;
pub use calibration::{Calibration, CalibrationFigures};
pub use conformal::{ClassScores, Scores, label_scores, label_sets};
pub use folds::Folds;
pub use guarantees::Guarantees;
pub use interval::{Difference, Risk, Units};
pub use noise::{Noise, NoiseScale};
pub use optimism::Optimism;
pub use ranking::{Ranked, Ranking};
pub use {calibration::STRONGEST, noise::SCALES};
