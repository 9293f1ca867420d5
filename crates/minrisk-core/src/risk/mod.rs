//! Estimates of risk, and what else held-out rows can tell.

pub mod bayes;
mod calibration;
mod conformal;
mod folds;
mod interval;
mod noise;
mod optimism;

pub use bayes::BayesRisk;
pub use calibration::{Calibration, CalibrationFigures};
pub use conformal::{Scores, label_scores, label_sets};
pub use folds::Folds;
pub use interval::{Difference, Risk, Units};
pub use noise::{Noise, NoiseScale};
pub use optimism::Optimism;
pub use {calibration::STRONGEST, noise::SCALES};
