//! From the winner of a search to all that is reported of it.

mod advice;
mod bayes_range;
mod effects;
mod importance;
mod learning_curve;
mod subsets;
mod tuning;

use super::{problem::Problem, validation::Validation, winner::Winner};
use crate::{
    data::pick,
    decide::Conditional,
    error::Result,
    features::scalars,
    model::{Assessment, Candidate, Fitted, Grades, Model, mean_answer},
    random::spread,
    risk::{CalibrationFigures, Noise, Optimism, Risk, Scores, label_scores},
};

pub use tuning::Tuning;

/// Folds share their training rows, so out-of-fold losses vary together: units count as this many times fewer.
const DEPENDENCE: f64 = 1.5;
/// The training risk is that of at most so many answers, and of between so many rows.
const TRAINING_ANSWERS: usize = 10_000_000;
const TRAINING_ROWS: [usize; 2] = [5000, 100_000];
/// The level at which the coverage of sets and intervals is reported.
const REPORTED_COVERAGE: f64 = 0.9;

/// What a search saw, and its model does not keep.
pub struct Details {
    /// The winner's out-of-fold answers.
    pub grades: Grades,
    /// Each one's position among the rows of positive weight.
    pub rows: Vec<u32>,
    /// The winner's risk along its tuned setting.
    pub tuning: Tuning,
}

#[derive(Clone, Copy)]
pub struct Assessor<'a> {
    pub problem: &'a Problem<'a>,
    pub validation: &'a Validation<'a>,
    pub winner: &'a Winner<'a>,
}

impl Assessor<'_> {
    /// Adds to `fitted` what the out-of-fold answers show.
    pub fn assess(&self, fitted: &mut Fitted, candidates: Vec<Candidate>, optimism: &Optimism) -> Result<()> {
        let (Self { problem, validation, winner }, data) = (*self, self.problem.data);
        let (units, rule) = (&validation.folds.units, validation.rule);
        let risk =
            Risk::adjusted(&winner.judged.losses, units, rule, optimism.estimate(problem.options.seed), DEPENDENCE);
        let baseline = Risk::estimate(&rule.losses(&best_constant(validation), &validation.tested.target), units, rule);
        let curve = learning_curve::learning_curve(validation, winner, problem.profiled());
        let bayes_risk = bayes_range::bayes_risk(validation, winner, risk, curve.fall)?;
        let importance = importance::importance(validation, winner, &problem.columns)?;
        let seen = (TRAINING_ANSWERS / data.target.width()).clamp(TRAINING_ROWS[0], TRAINING_ROWS[1]);
        let seen = data.select(&spread(data.rows(), seen, 0));
        let (tested, answer) = (&validation.tested, &winner.judged.answer);
        let calibration = tested
            .target
            .is_classes()
            .then(|| CalibrationFigures::measure(answer, winner.uncalibrated(), &tested.target, &units.shares));
        let coverage = self.fit_conformal(fitted)?;
        fitted.assessment = Some(Assessment {
            rows: problem.rows(),
            risk,
            method: method(problem.rows(), validation, optimism),
            training_risk: seen.mean(&rule.losses(&mean_answer(&fitted.members, &seen.x, rule)?, &seen.target)),
            baseline,
            advice: advice::advice(validation, risk, baseline, bayes_risk.as_ref(), &curve).into(),
            bayes_risk,
            learning_curve: curve.points,
            candidates,
            effects: effects::effects(data, &fitted.members, rule, &problem.columns, &importance)?,
            importance,
            calibration,
            coverage,
        });
        Ok(())
    }

    /// Gives `fitted` the scores behind its sets or intervals, and returns their coverage.
    fn fit_conformal(&self, fitted: &mut Fitted) -> Result<Option<f64>> {
        let (Validation { tested, folds, .. }, answer) = (self.validation, &self.winner.judged.answer);
        if tested.target.is_classes() {
            let scores = label_scores(&tested.x, answer, tested.codes());
            fitted.label_scores = Some(Scores::new(&scores, &folds.units.shares));
            return Ok(coverage(self.validation, &scores, |all| Some(f64::MIN..=all.above(REPORTED_COVERAGE)?)));
        }
        let (outputs, side) = (tested.target.width(), (1.0 + REPORTED_COVERAGE) / 2.0);
        let noise = |k| Noise::fit(tested, k, &answer.output(k), scalars(&self.problem.columns), folds);
        let (noise, scores): (_, Vec<_>) = (0..outputs).map(noise).collect::<Result<_>>()?;
        fitted.noise = noise;
        let covered = scores
            .iter()
            .map(|scores| coverage(self.validation, scores, |all| Some(all.below(side)?..=all.above(side)?)));
        Ok(covered.sum::<Option<f64>>().map(|sum| sum / outputs as f64))
    }

    pub fn details(&self, model: &Model) -> Result<Details> {
        let (Validation { sampled, folds, tested, .. }, mut grades) = (self.validation, Grades::default());
        grades.add_answers(model, &self.winner.judged.answer, tested)?;
        Ok(Details {
            grades,
            rows: pick(sampled, 1, &folds.tested),
            tuning: tuning::tuning(self.validation, self.winner)?,
        })
    }
}

/// The Bayes action for P(y) alone, on each out-of-fold row.
fn best_constant(validation: &Validation) -> Conditional {
    let (data, rows) = (&validation.sample.data, validation.tested.rows());
    if data.target.is_classes() {
        let log_p: Vec<f64> = data.class_shares().into_iter().map(f64::ln).collect();
        return Conditional::classes(log_p.repeat(rows), log_p.len());
    }
    let best = |k| {
        validation
            .rule
            .best_number(&mut (0..data.rows()).map(|i| (data.target.get(i, k), data.weight(i))).collect::<Vec<_>>())
    };
    let values: Vec<f64> = (0..data.target.width()).map(best).collect();
    Conditional::Points { outputs: values.len(), values: values.repeat(rows) }
}

/// The share of out-of-fold rows whose score lies in the range that the other folds' scores give.
fn coverage(
    validation: &Validation,
    scores: &[f64],
    range: impl Fn(&Scores) -> Option<std::ops::RangeInclusive<f64>>,
) -> Option<f64> {
    let (shares, mut covered, mut weight) = (&validation.folds.units.shares, 0.0, 0.0);
    for (rest, own) in (0..validation.folds.folds.len()).map(|fold| validation.folds.informing_rows(fold)) {
        let Some(range) = range(&Scores::new(&pick(scores, 1, &rest), &pick(shares, 1, &rest))) else { continue };
        for i in own.into_iter().map(|i| i as usize) {
            covered += shares[i] * f64::from(range.contains(&scores[i]));
            weight += shares[i];
        }
    }
    (weight > 0.0).then(|| covered / weight)
}

fn method(rows: usize, validation: &Validation, optimism: &Optimism) -> String {
    let (folds, units) = (validation.folds.folds.len(), validation.folds.units.count);
    let mut words = match (&validation.sample.data.times, &validation.sample.data.groups) {
        (None, None) => format!("{folds}-fold cross-validation"),
        (None, Some(_)) => format!("{folds}-fold cross-validation over {units} groups"),
        (Some(_), None) => format!("{folds} tests on later rows"),
        (Some(_), Some(_)) => format!("{folds} tests on later rows of {units} other groups"),
    };
    if validation.sample.data.rows() < rows {
        words += &format!(", on a seeded sample of {} rows", validation.sample.data.rows());
    }
    if optimism.settings() > 1 {
        words += &format!(", corrected for choosing among {} settings", optimism.settings());
    }
    words
}
