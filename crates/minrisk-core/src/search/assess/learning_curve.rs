//! The winner's risk when it learns from fewer rows.

use super::subsets::{last_folds, thinned};
use crate::{
    decide::{Conditional, Rule},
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

/// One curve under each of these losses, from the same fits.
pub fn learning_curves<const N: usize>(
    validation: &Validation,
    winner: &Winner,
    profiled: &[Column],
    judges: [&Rule; N],
) -> [LearningCurve; N] {
    let (folds, positions) = last_folds(validation);
    let (units, tested) = (validation.folds.units.select(&positions), validation.tested.select(&positions));
    let rows =
        folds.iter().map(|&fold| validation.training[fold].data.rows()).sum::<usize>() as f64 / folds.len() as f64;
    let answer = |share: f64| {
        let of_fold = |at: usize| {
            let (train, test) = (&validation.training[folds[at]].data, validation.test_rows(folds[at]));
            let (members, _) =
                winner.members(validation, &Inputs::new(&thinned(train, share), profiled), share, Rows::Fold).ok()?;
            mean_answer(&members, &test.x, validation.rule).ok()
        };
        let answers = validation.each_fold(folds.len(), of_fold).into_iter().collect::<Option<Vec<_>>>()?;
        Some((share, Conditional::joined(&answers)))
    };
    let mut answers: Vec<_> =
        SHARES.into_iter().filter(|share| share * rows >= FEWEST_ROWS).filter_map(answer).collect();
    answers.push((1.0, winner.judged.answer.select(&positions)));
    judges.map(|judge| {
        let mut losses: Vec<_> =
            answers.iter().map(|(share, answer)| (*share, judge.losses(answer, &tested))).collect();
        losses.retain(|(_, losses)| losses.iter().all(|loss| loss.abs() < 1e150));
        let fall =
            if let [.., (0.5, half), (_, full)] = &losses[..] { Some(units.difference(half, full)) } else { None };
        let point = |(share, losses): (f64, Vec<f64>)| CurvePoint {
            rows: (share * rows) as usize,
            risk: Risk::estimate(&losses, &units, judge),
        };
        LearningCurve { points: losses.into_iter().map(point).collect(), fall }
    })
}
