//! What would lower the risk, in one sentence.

use super::{bayes_range::FEWEST_UNITS, learning_curve::LearningCurve};
use crate::{
    decide::Loss,
    risk::{BayesRisk, Risk, bayes},
    search::validation::Validation,
};

/// The curve falls if each earlier point is above the last by this share of the risk, and its last fall is more than so
/// many standard errors.
const LEAST_FALL: f64 = 0.02;
const LIKELY_FALL: f64 = 1.5;
/// A risk is low if it is within this share of the way from its floor to that of a constant answer.
const LOW: f64 = 0.05;
/// The share of the risk by which it may lie above the Bayes range's bottom and still count as there. The bound of Cover
/// and Hart is loose by up to a half, and that for squared loss is not.
const SLACK_OF_CLASSES: f64 = 0.25;
const SLACK_OF_SQUARES: f64 = 0.15;

pub fn advice(
    validation: &Validation,
    risk: Risk,
    baseline: Risk,
    range: Option<&BayesRisk>,
    LearningCurve { points: curve, fall }: &LearningCurve,
) -> &'static str {
    let least = if validation.rule.cost_matrix().is_some() {
        bayes::lowest_risk(0.0, validation.rule, &validation.tested.class_shares())
    } else {
        0.0
    };
    let (excess, constant) = (risk.estimate - least, baseline.estimate - least);
    // Ignore a drop that only undoes an earlier, random rise of the learning curve.
    let ends_lowest = curve.split_last().is_some_and(|(last, earlier)| {
        earlier.iter().all(|point| point.risk.estimate - last.risk.estimate > LEAST_FALL * excess.abs())
    });
    let falls = ends_lowest && fall.is_some_and(|fall| fall.exceeds(LIKELY_FALL));
    let slack = if validation.rule.loss == Loss::Squared { SLACK_OF_SQUARES } else { SLACK_OF_CLASSES };
    let is_tight = range.is_some_and(|range| range.reliable && risk.estimate - range.low <= slack * excess);
    match () {
        () if risk.high - least <= LOW * constant && !falls => {
            "Nothing much is left to gain: the risk is already near its floor."
        }
        () if falls => "More rows would help most: the risk is still falling as rows are added.",
        () if validation.tested.rows() < FEWEST_UNITS => {
            "More rows would help most: there are too few to tell how much room is left."
        }
        () if risk.high >= baseline.estimate && risk.estimate > baseline.low => {
            "Better features would help most: these columns do little better than a constant answer."
        }
        () if is_tight => "Nothing much is left to gain from these columns: only new information could lower the risk.",
        () if excess <= LOW * constant => {
            "More rows would help most: the risk is already low, and they would make that surer."
        }
        () => "Better features would help most: more rows no longer lower the risk by much.",
    }
}
