//! The winner's risk when it learns from fewer rows.

use super::subsets::{last_folds, thinned};
use crate::{
    data::pick,
    features::{Column, Inputs},
    model::{CurvePoint, mean_answer},
    risk::{Difference, Risk},
    search::{
        validation::Validation,
        winner::{Rows, Winner},
    },
};

/// The shares of each fold's training rows that are tried, beside all of them.
const SHARES: [f64; 3] = [0.125, 0.25, 0.5];
/// A fit to fewer rows says nothing of the curve.
const FEWEST_ROWS: f64 = 8.0;

pub struct LearningCurve {
    pub points: Vec<CurvePoint>,
    /// From half the rows to all of them.
    pub fall: Option<Difference>,
}

pub fn learning_curve(validation: &Validation, winner: &Winner, profiled: &[Column]) -> LearningCurve {
    let (folds, positions) = last_folds(validation);
    let (units, full) = (validation.folds.units.select(&positions), pick(&winner.judged.losses, 1, &positions));
    let rows =
        folds.iter().map(|&fold| validation.training[fold].data.rows()).sum::<usize>() as f64 / folds.len() as f64;
    let losses = |share: f64| {
        let of_fold = |at: usize| {
            let (train, test) = (&validation.training[folds[at]].data, validation.test_rows(folds[at]));
            let (members, _) =
                winner.members(validation, &Inputs::new(&thinned(train, share), profiled), share, Rows::Fold).ok()?;
            Some(validation.rule.losses(&mean_answer(&members, &test.x, validation.rule).ok()?, &test.target))
        };
        let losses = validation.each_fold(folds.len(), of_fold).into_iter().collect::<Option<Vec<_>>>()?.concat();
        losses.iter().all(|loss| loss.abs() < 1e150).then_some((share, losses))
    };
    let mut points: Vec<_> =
        SHARES.into_iter().filter(|share| share * rows >= FEWEST_ROWS).filter_map(losses).collect();
    let fall = points.last().filter(|(share, _)| *share == 0.5).map(|(_, half)| units.difference(half, &full));
    points.push((1.0, full));
    let point = |(share, losses): (f64, Vec<f64>)| CurvePoint {
        rows: (share * rows) as usize,
        risk: Risk::estimate(&losses, &units, validation.rule),
    };
    LearningCurve { points: points.into_iter().map(point).collect(), fall }
}
