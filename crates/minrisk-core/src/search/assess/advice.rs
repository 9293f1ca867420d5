//! What would lower the risk, in one sentence.

use super::{bayes_range::FEWEST_UNITS, learning_curve::LearningCurve, rare::ProperScore};
use crate::{
    decide::Loss,
    risk::{BayesRisk, Risk},
    search::validation::Validation,
};

/// The curve falls if each earlier point is above the last by this share of the risk, and its last fall is more than so
/// many standard errors.
const LEAST_FALL: f64 = 0.02;
const LIKELY_FALL: f64 = 1.5;
/// A fall by this share of the risk shows in a picture of the curve, however unsure it is.
const VISIBLE_FALL: f64 = 0.05;
/// A risk is low if it is within this share of the way from its floor to that of a constant answer.
const LOW: f64 = 0.05;
/// The share of the risk by which it may lie above the Bayes range's bottom and still count as there. The bound of Cover
/// and Hart is loose by up to a half, and that for squared loss is not.
const SLACK_OF_CLASSES: f64 = 0.25;
const SLACK_OF_SQUARES: f64 = 0.15;

const TOO_FEW_ROWS: &str = "More rows would help most: there are too few to tell how much room is left.";
const NO_BETTER: &str = "Better features would help most: these columns do little better than a constant answer.";

pub fn advice(
    validation: &Validation,
    risk: Risk,
    baseline: Risk,
    range: Option<&BayesRisk>,
    curve: &LearningCurve,
) -> &'static str {
    let Validation { tested, rule, .. } = validation;
    let least_cost = |(row, &y)| rule.least_cost(y, |column| tested.x.get(row, column));
    let least = tested.mean(&tested.codes().iter().enumerate().map(least_cost).collect::<Vec<_>>());
    let (excess, constant) = (risk.estimate - least, baseline.estimate - least);
    let falls = falls(curve, excess);
    let slack = if validation.rule.loss == Loss::Squared { SLACK_OF_SQUARES } else { SLACK_OF_CLASSES };
    let is_tight = range.is_some_and(|range| range.reliable && risk.estimate - range.low <= slack * excess);
    match () {
        () if risk.high - least <= LOW * constant && !falls => {
            "Nothing much is left to gain: the risk is already near its floor."
        }
        () if falls => "More rows would help most: the risk is still falling as rows are added.",
        () if validation.tested.rows() < FEWEST_UNITS => TOO_FEW_ROWS,
        () if risk.high >= baseline.estimate && risk.estimate > baseline.low => NO_BETTER,
        () if seems_to_fall(curve, excess) => {
            "More rows may help: the risk fell as rows were added, though the last fall could be chance."
        }
        () if is_tight => "Nothing much is left to gain from these columns: only new information could lower the risk.",
        () if excess <= LOW * constant => {
            "More rows would help most: the risk is already low, and they would make that surer."
        }
        () => "Better features would help most: more rows no longer lower the risk by much.",
    }
}

/// Where the user's loss can hardly tell the model from a constant answer. `curve` is that of the log loss.
pub fn advice_by_score(validation: &Validation, score: &ProperScore, curve: &LearningCurve) -> &'static str {
    // Most of the log loss of a rare event is its own uncertainty, so a fall is held against what has been gained.
    let gain = (score.risks.baseline.estimate - score.risks.risk.estimate).min(score.risks.risk.estimate);
    match (score.beats_constant, falls(curve, gain)) {
        (true, true) => {
            "More rows would help most: the probabilities beat a constant's, and still improve as rows are added."
        }
        _ if validation.tested.rows() < FEWEST_UNITS => TOO_FEW_ROWS,
        (true, false) => {
            "Better features would help most: the probabilities beat a constant's, but seldom by enough to change the \
             best answer, and more rows no longer improve them by much."
        }
        (false, _) => NO_BETTER,
    }
}

/// Whether the curve still falls by a fair share of `size`, and surely so.
fn falls(curve: &LearningCurve, size: f64) -> bool {
    ends_lowest(curve, LEAST_FALL * size.abs()) && curve.fall.is_some_and(|fall| fall.exceeds(LIKELY_FALL))
}

/// Whether a reader would see it fall, so that the advice must not deny it.
fn seems_to_fall(curve: &LearningCurve, size: f64) -> bool {
    curve.fall.is_some() && ends_lowest(curve, VISIBLE_FALL * size.abs())
}

/// A drop that only undoes an earlier, random rise of the learning curve does not count.
fn ends_lowest(curve: &LearningCurve, margin: f64) -> bool {
    let is_above = |last: f64| curve.points.iter().rev().skip(1).all(|point| point.risk.estimate - last > margin);
    curve.points.last().is_some_and(|last| is_above(last.risk.estimate))
}
