//! The winner's risk when it learns from fewer rows.

use super::subsets::{last_folds, thinned};
use crate::{
    decide::{Conditional, Rule},
    family::Precision,
    features::{Column, Inputs},
    model::{CurvePoint, mean_answer},
    risk::{Difference, Risk},
    search::{clock::Clock, trial::Trial, validation::Validation, winner::Winner},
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
    clock: &Clock,
    judges: [&Rule; N],
) -> [LearningCurve; N] {
    let (folds, positions) = last_folds(validation);
    let (units, tested) = (validation.folds.units.select(&positions), validation.tested.select(&positions));
    let rows =
        folds.iter().map(|&fold| validation.training[fold].data.rows()).sum::<usize>() as f64 / folds.len() as f64;
    let has_time = clock.allows(folds.len() as f64 * winner.seconds());
    let shares: Vec<f64> = SHARES.into_iter().filter(|share| has_time && share * rows >= FEWEST_ROWS).collect();
    let answer = |job: usize| {
        // The largest share starts first, so that the cores end together.
        let (share, fold) = (shares[shares.len() - 1 - job / folds.len()], folds[job % folds.len()]);
        let (inputs, test) =
            (Inputs::new(&thinned(&validation.training[fold].data, share), profiled), validation.test_rows(fold));
        let member = |(trial, own): &(&Trial, f64)| {
            let (member, _) =
                trial.recipe.member(&inputs, trial.settings_for(share, Precision::Rough, validation), None)?;
            trial.finished(member, *own, validation)
        };
        let members = winner.trials.iter().map(member).collect::<crate::Result<Vec<_>>>().ok()?;
        mean_answer(&members, &test.x, validation.rule).ok()
    };
    let by_job = validation.each_fold(shares.len() * folds.len(), answer);
    let of_share = |(&share, by_fold): (&f64, &[Option<Conditional>])| {
        Some((share, Conditional::joined(&by_fold.iter().cloned().collect::<Option<Vec<_>>>()?)))
    };
    let mut answers: Vec<_> = shares.iter().zip(by_job.chunks(folds.len()).rev()).filter_map(of_share).collect();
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
