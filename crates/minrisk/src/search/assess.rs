//! From the winner of a search to its model and all that is reported of it.

use super::{Winner, explain, room, trial::Bench};
use crate::{
    data::{Data, Target, pick},
    decide::Conditional,
    error::Result,
    features::{Column, scalars},
    model::{Assessment, Candidate, Fitted, member::average},
    random::spread,
    risk::{Buckets, CalibrationFigures, Noise, Risk, Scores, label_scores},
};

/// Folds share their training rows, so held-out losses vary together: rows count as this many times fewer.
const DEPENDENCE: f64 = 1.5;

/// Adds to `fitted`, whose members were fitted on `rows` rows, of which `all` are at hand, what the held-out rows show.
pub fn assess(
    fitted: &mut Fitted,
    (all, rows, profiled): (&Data, usize, &[Column]),
    (bench, winner): (&Bench, &Winner),
    (buckets, candidates, seed): (&Buckets, Vec<Candidate>, u64),
) -> Result<()> {
    let (units, rule, judged) = (&bench.folds.units, &bench.rule, &winner.judged);
    let risk = Risk::adjusted(&judged.losses, units, rule, buckets.optimism(seed), DEPENDENCE);
    let baseline = Risk::of(&rule.losses(&best_constant(bench), &bench.held.target), units, rule);
    let (learning_curve, fall) = explain::learning_curve(bench, winner, profiled);
    let bayes_risk = room::bayes_risk(bench, winner, risk, fall)?;
    let importance = explain::importance(bench, winner, &fitted.columns)?;
    let seen = all.select(&spread(all.rows(), (10_000_000 / all.target.width()).clamp(5000, 100_000), 0));
    let training = rule.losses(&average(&fitted.members, &seen.x, rule)?, &seen.target);
    let (calibration, coverage) = match &bench.held.target {
        Target::Classes { codes, .. } => {
            let scores = label_scores(&bench.held.x, &judged.answer, codes);
            fitted.label_scores = Some(Scores::new(&scores, &units.shares));
            let figures =
                CalibrationFigures::of(&judged.answer, winner.uncorrected(), &bench.held.target, &units.shares);
            (Some(figures), coverage(bench, &scores, |all| Some(f64::MIN..=all.above(0.9)?)))
        }
        target => {
            let noise =
                |k| Noise::fit(&bench.held, k, &judged.answer.output(k), scalars(&fitted.columns), &bench.folds);
            let (noise, scores): (_, Vec<_>) =
                (0..target.width()).map(noise).collect::<Result<Vec<_>>>()?.into_iter().unzip();
            fitted.noise = noise;
            let covered =
                scores.iter().map(|scores| coverage(bench, scores, |all| Some(all.below(0.95)?..=all.above(0.95)?)));
            (None, covered.sum::<Option<f64>>().map(|sum| sum / target.width() as f64))
        }
    };
    fitted.assessment = Some(Assessment {
        rows,
        risk,
        method: method(rows, bench, buckets),
        training_risk: (0..seen.rows()).map(|i| seen.weight(i) * training[i]).sum::<f64>() / seen.total_weight(),
        baseline,
        advice: room::advice(bench, risk, baseline, bayes_risk.as_ref(), &learning_curve, fall).into(),
        bayes_risk,
        learning_curve,
        candidates,
        effects: explain::effects(all, &fitted.members, rule, &fitted.columns, &importance)?,
        importance,
        calibration,
        coverage,
    });
    Ok(())
}

/// The Bayes action for P(y) alone, on each held row.
fn best_constant(bench: &Bench) -> Conditional {
    let (data, rows) = (bench.data, bench.held.rows());
    if data.target.is_classes() {
        let log_p: Vec<f64> = data.class_shares().into_iter().map(f64::ln).collect();
        return Conditional::classes(log_p.repeat(rows), log_p.len());
    }
    let best = |k| {
        bench
            .rule
            .best_number(&mut (0..data.rows()).map(|i| (data.target.get(i, k), data.weight(i))).collect::<Vec<_>>())
    };
    let values: Vec<f64> = (0..data.target.width()).map(best).collect();
    Conditional::Points { outputs: values.len(), values: values.repeat(rows) }
}

/// The share of held rows whose score lies in the range that the other folds' scores give.
fn coverage(
    bench: &Bench,
    scores: &[f64],
    range: impl Fn(&Scores) -> Option<std::ops::RangeInclusive<f64>>,
) -> Option<f64> {
    let (shares, mut covered, mut weight) = (&bench.folds.units.shares, 0.0, 0.0);
    for (rest, own) in (0..bench.folds.folds.len()).map(|fold| bench.folds.split_held(fold)) {
        let Some(range) = range(&Scores::new(&pick(scores, 1, &rest), &pick(shares, 1, &rest))) else { continue };
        for i in own.into_iter().map(|i| i as usize) {
            covered += shares[i] * f64::from(range.contains(&scores[i]));
            weight += shares[i];
        }
    }
    (weight > 0.0).then(|| covered / weight)
}

fn method(rows: usize, bench: &Bench, buckets: &Buckets) -> String {
    let (folds, units) = (bench.folds.folds.len(), bench.folds.units.count);
    let mut words = match (&bench.data.times, &bench.data.groups) {
        (None, None) => format!("{folds}-fold cross-validation"),
        (None, Some(_)) => format!("{folds}-fold cross-validation over {units} groups"),
        (Some(_), None) => format!("{folds} tests on later rows"),
        (Some(_), Some(_)) => format!("{folds} tests on later rows of {units} other groups"),
    };
    if bench.data.rows() < rows {
        words += &format!(", on a seeded sample of {} rows", bench.data.rows());
    }
    if buckets.settings() > 1 {
        words += &format!(", corrected for choosing among {} settings", buckets.settings());
    }
    words
}
