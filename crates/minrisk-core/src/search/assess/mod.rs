//! From the winner of a search to all that is reported of it.

mod advice;
mod baseline;
mod bayes_range;
mod conformal;
mod effects;
mod importance;
mod learning_curve;
mod ranks;
mod rare;
mod subsets;
mod tuning;

use super::{clock::Clock, problem::Problem, validation::Validation, winner::Winner};
use crate::{
    data::{Data, pick},
    decide::Conditional,
    error::Result,
    model::{Assessment, Candidate, EntityRisks, Fitted, Grades, Model, Predictions, Summaries, mean_answer},
    random::spread,
    risk::{CalibrationFigures, Optimism, Risk, Units},
};

pub use tuning::Tuning;

/// Folds share their training rows, so out-of-fold losses vary together: units count as this many times fewer.
const DEPENDENCE: f64 = 1.5;
/// The training risk is that of at most so many answers, and of between so many rows.
const TRAINING_ANSWERS: usize = 10_000_000;
const TRAINING_ROWS: [usize; 2] = [5000, 20_000];

/// What a search saw, and its model does not keep.
pub struct Details {
    /// The winner's out-of-fold answers.
    pub grades: Grades,
    /// Each one's position among the rows of positive weight.
    pub rows: Vec<u32>,
    /// The winner's risk along its tuned setting, if that was asked for.
    pub tuning: Option<Tuning>,
    answer: Conditional,
}

impl Details {
    /// Some of the out-of-fold answers, by their positions among them. `data` holds the rows of positive weight.
    pub fn predictions<'a>(&self, model: &Model, data: &Data<'a>, positions: &[u32]) -> Result<Predictions<'a>> {
        model.decided(&data.x.select(&pick(&self.rows, 1, positions)), self.answer.select(positions))
    }
}

#[derive(Clone, Copy)]
pub struct Assessor<'a> {
    pub problem: &'a Problem<'a>,
    pub validation: &'a Validation<'a>,
    pub winner: &'a Winner<'a>,
    pub clock: &'a Clock<'a>,
}

impl Assessor<'_> {
    /// Adds to `fitted` what the out-of-fold answers show.
    pub fn assess(&self, fitted: &mut Fitted, candidates: Vec<Candidate>, optimism: &Optimism) -> Result<()> {
        let (Self { problem, validation, winner, clock }, data) = (*self, self.problem.data);
        let (units, rule) = (&validation.folds.units, validation.rule);
        let (risk, entities) = self.risks(optimism.estimate(rule.bounds().1.is_some(), problem.options.seed));
        let constant = baseline::losses(validation, rule);
        let (baseline, score) =
            (Risk::estimate(&constant, units, rule), rare::ProperScore::measure(validation, winner)?);
        let overlooked = score.as_ref().and_then(|score| score.overlooked(validation, winner));
        let score = score.filter(|score| score.is_needed(validation, winner, &constant));
        let judge = score.as_ref().map_or(rule, |score| &score.rule);
        let [curve, judged_curve] =
            learning_curve::learning_curves(validation, winner, problem.profiled(), clock, [rule, judge]);
        let bayes_risk = bayes_range::bayes_risk(validation, winner, risk, curve.fall, clock)?;
        let importance = importance::importance(validation, winner, &problem.columns, judge)?;
        let seen = (TRAINING_ANSWERS / data.target.width()).clamp(TRAINING_ROWS[0], TRAINING_ROWS[1]);
        let seen = data.select(&spread(data.rows(), seen, 0));
        let (tested, answer) = (&validation.tested, &winner.judged.answer);
        let calibration = tested
            .target
            .is_classes()
            .then(|| CalibrationFigures::measure(answer, winner.uncalibrated(), &tested.target, &units.shares));
        let coverage = conformal::fit(fitted, problem, validation, winner)?;
        let training_answer = mean_answer(&fitted.members, &seen.x, rule)?;
        fitted.summaries = Some(Summaries::new(&validation.sample.data, problem.profiled(), answer));
        let (ranking, guarantees) = ranks::ranking(fitted, validation, winner, DEPENDENCE).unzip();
        fitted.guarantees = guarantees;
        let advice = match &score {
            Some(score) => advice::advice_by_score(validation, score, &judged_curve),
            None => advice::advice(validation, risk, baseline, bayes_risk.as_ref(), &curve),
        };
        fitted.assessment = Some(Assessment {
            rows: problem.rows(),
            risk,
            method: method(problem.rows(), validation, optimism),
            training_risk: seen.mean(&rule.losses(&training_answer, &seen)),
            baseline,
            advice: advice.into(),
            bayes_risk,
            learning_curve: curve.points,
            candidates,
            effects: effects::effects((&seen, &training_answer), &fitted.members, rule, &problem.columns, &importance)?,
            importance,
            calibration,
            coverage,
            dependence: validation.dependence.finding(),
            entities,
            ranking,
            tags: ranks::tags(fitted, validation, winner, DEPENDENCE),
            log_loss: score.map(|score| score.risks),
            overlooked,
        });
        Ok(())
    }

    /// The winner's risk. If rows share entities, it is the higher of that on known ones and that on new ones, and its
    /// interval spans both.
    fn risks(&self, optimism: f64) -> (Risk, Option<EntityRisks>) {
        let (Validation { folds, tested, rule, .. }, losses) = (self.validation, &self.winner.judged.losses);
        let risk = |losses: &[f64], units: &Units| Risk::adjusted(losses, units, rule, optimism, DEPENDENCE);
        let Some([known, new]) = &folds.kinds else { return (risk(losses, &folds.units), None) };
        // The known entities are given, so only their rows are drawn.
        let known = risk(&pick(losses, 1, known), &Units::new(&tested.select(known)));
        let new = risk(&pick(losses, 1, new), &folds.units.select(new));
        let both = Risk {
            estimate: known.estimate.max(new.estimate),
            low: known.low.min(new.low),
            high: known.high.max(new.high),
        };
        (both, Some(EntityRisks { known, new }))
    }

    pub fn details(&self, model: &Model, with_tuning: bool) -> Result<Details> {
        let (Validation { sampled, folds, tested, .. }, mut grades) = (self.validation, Grades::default());
        // Where a row is tested twice, the report shows it as a row of a new entity.
        let shown = folds.of_new_entities();
        let answer = self.winner.judged.answer.select(&shown);
        grades.add_answers(model, &answer, &tested.select(&shown))?;
        Ok(Details {
            grades,
            rows: pick(sampled, 1, &pick(&folds.tested, 1, &shown)),
            tuning: with_tuning.then(|| tuning::tuning(self.validation, self.winner, self.clock)).transpose()?,
            answer,
        })
    }
}

fn method(rows: usize, validation: &Validation, optimism: &Optimism) -> String {
    let (folds, units) = (validation.folds.folds.len(), validation.folds.units.count);
    let tested = validation.tested.rows();
    let mut words = match (&validation.sample.data.times, &validation.sample.data.groups) {
        (None, _) if validation.folds.kinds.is_some() => {
            format!("{folds}-fold cross-validation over {units} groups, as known and as new ones")
        }
        (Some(_), _) if validation.folds.kinds.is_some() => {
            format!("{folds} tests on later rows of {units} groups, as known and as new ones")
        }
        (None, None) if tested < validation.sample.data.rows() => {
            format!("{folds} tests on {tested} held-out rows in all")
        }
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
