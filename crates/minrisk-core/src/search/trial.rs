//! One recipe on every fold: its best setting, and its out-of-fold answers there.

use minrisk_kernels::parallel::{each, pieces};

use super::{
    correction::{Correction, CorrectionKind},
    validation::{Judged, Validation},
};
use crate::{
    decide::{Conditional, Loss, first_lowest},
    error::Result,
    family::{Recipe, Settings},
    risk::Optimism,
};

/// By how many standard errors a setting or a calibration must lower the user's risk to overrule the guide's choice.
const CLEARLY: f64 = 1.5;
/// The same to overrule a textbook model that the user asked for.
const BEYOND_DOUBT: f64 = 2.5;
/// By how many a calibration must improve the probabilities where it leaves the user's risk as it is.
const SOMEWHAT: f64 = 1.0;
/// The rows that one fold must be tested on for its risk to end a path early.
const FEWEST_TO_STOP_EARLY: usize = 200;
/// Fewer out-of-fold rows cannot fit the four numbers of a calibration.
const FEWEST_TO_CALIBRATE: usize = 30;

pub struct Trial {
    pub recipe: Recipe<Settings>,
    /// The chosen one of its path.
    pub settings: Settings,
    pub judged: Judged,
    /// The position on the path, and the out-of-fold risk, of each setting that could be fitted.
    pub risks: Vec<(usize, f64)>,
    pub correction: Option<Correction>,
    /// The answers before their probabilities were calibrated, if they were.
    pub uncalibrated: Option<Conditional>,
}

/// One setting's out-of-fold losses.
struct Scored {
    /// Its position on the path.
    at: usize,
    losses: Vec<f64>,
    guide_risk: f64,
}

impl Trial {
    /// Tells `optimism` the losses of every setting. Fails only if no setting can be fitted on all folds.
    pub fn run(validation: &Validation, mut recipe: Recipe<Settings>, optimism: &mut Optimism) -> Result<Self> {
        recipe.path.truncate(useful_length(validation, &recipe));
        if let (most, count) = (validation.most_kept(), recipe.path.len())
            && most < count
        {
            recipe.path = (0..most).map(|at| recipe.path[at * (count - 1) / (most - 1)].clone()).collect();
        }
        let Validation { folds, tested, rule, .. } = validation;
        let (mut answers, kind) = (out_of_fold(validation, &recipe)?, CorrectionKind::needed(&recipe, rule));
        let judge = |raw: &Conditional| {
            validation.judge(kind.map_or_else(|| raw.clone(), |kind| kind.cross_fitted(raw, tested, folds, rule)))
        };
        // Only the chosen setting's corrected answers are wanted, and they are quickly made again.
        let score = |at: usize| {
            let judged = judge(answers[at].as_ref().ok()?);
            Some(judged.map(|Judged { losses, guide, .. }| Scored { at, losses, guide_risk: folds.units.mean(&guide) }))
        };
        let (mut scored, mut failure) = (vec![], None);
        for outcome in each(answers.len(), score).into_iter().flatten() {
            match outcome {
                Ok(setting) => scored.push(setting),
                Err(error) => failure = Some(error),
            }
        }
        if scored.is_empty() {
            return Err(failure.or_else(|| answers.pop()?.err()).expect("every setting failed"));
        }
        scored.iter().for_each(|setting| optimism.add(&folds.units, &setting.losses));
        let risks: Vec<(usize, f64)> =
            scored.iter().map(|setting| (setting.at, folds.units.mean(&setting.losses))).collect();
        let best = &scored[first_lowest(risks.iter().map(|(_, risk)| *risk)) as usize];
        let guided = &scored[first_lowest(scored.iter().map(|setting| setting.guide_risk)) as usize];
        let (usual, errors) = if recipe.prefers_first { (&scored[0], BEYOND_DOUBT) } else { (guided, CLEARLY) };
        let at = if validation.beats(&best.losses, &usual.losses, errors) { best.at } else { usual.at };
        let raw = answers.swap_remove(at)?;
        drop(answers);
        let (judged, correction) = (judge(&raw)?, kind.and_then(|kind| kind.fit(&raw, tested, rule)));
        let mut trial =
            Self { settings: recipe.path[at].clone(), recipe, judged, risks, correction, uncalibrated: None };
        trial.calibrate(validation, optimism)?;
        Ok(trial)
    }

    /// Corrects the probabilities where that lowers the out-of-fold risk, or leaves it and improves them.
    fn calibrate(&mut self, validation: &Validation, optimism: &mut Optimism) -> Result<()> {
        let (Validation { folds, tested, rule, constraints, .. }, old) = (validation, &self.judged);
        if !tested.target.is_classes() || tested.rows() < FEWEST_TO_CALIBRATE {
            return Ok(());
        }
        let new = validation.judge(CorrectionKind::Probabilities.cross_fitted(&old.answer, tested, folds, rule))?;
        optimism.add(&folds.units, &new.losses);
        let pays = if constraints.is_textbook() && rule.loss == Loss::ZeroOne {
            validation.beats(&new.losses, &old.losses, BEYOND_DOUBT)
        } else {
            validation.beats(&new.losses, &old.losses, CLEARLY)
                || (validation.beats(&new.guide, &old.guide, SOMEWHAT)
                    && !validation.beats(&old.losses, &new.losses, 0.0))
        };
        self.correction = pays.then(|| CorrectionKind::Probabilities.fit(&old.answer, tested, rule)).flatten();
        if self.correction.is_some() {
            self.uncalibrated = Some(std::mem::replace(&mut self.judged, new).answer);
        }
        Ok(())
    }

    /// Its setting, in words.
    pub fn setting(&self) -> String {
        let parts =
            [self.settings.setting(), if self.uncalibrated.is_some() { "calibrated".into() } else { String::new() }];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }
}

/// For each setting, its answers on the rows of all folds, or why it failed on one.
fn out_of_fold(validation: &Validation, recipe: &Recipe<Settings>) -> Result<Vec<Result<Conditional>>> {
    let of_fold =
        |fold: usize| recipe.answers(&validation.training[fold], &validation.test_rows(fold).x, validation.rule);
    let by_fold = validation.each_fold(validation.training.len(), of_fold).into_iter();
    let mut by_fold = by_fold.map(|answers| Ok(answers?.into_iter())).collect::<Result<Vec<_>>>()?;
    let of_setting = |_| {
        let answers: Vec<_> =
            by_fold.iter_mut().map(|answers| answers.next().expect("an answer for each setting")).collect();
        Ok(Conditional::joined(&answers.into_iter().collect::<Result<Vec<_>>>()?))
    };
    Ok(recipe.path.iter().map(of_setting).collect())
}

/// How far to follow the path. If it stops early, the last fold goes ahead until its risk rises.
fn useful_length(validation: &Validation, recipe: &Recipe<Settings>) -> usize {
    let (count, fold) = (recipe.path.len(), validation.training.len() - 1);
    let test = validation.test_rows(fold);
    if !recipe.stops_early || test.rows() < FEWEST_TO_STOP_EARLY {
        return count;
    }
    let risk = |at: usize| {
        let alone = Recipe { path: vec![recipe.path[at].clone()], ..recipe.clone() };
        let answer = alone.answers(&validation.training[fold], &test.x, validation.rule).ok()?.pop()?.ok()?;
        Some(test.mean(&validation.guide.losses(&answer, &test.target)))
    };
    // Two at a time, whatever the number of threads. The last is tried if the one before it still gains.
    let (mut risks, mut lowest) =
        (pieces(0..count - 1, 2).flat_map(|some| each(some.len(), |at| risk(some.start + at))), f64::MAX);
    let rises = |risk: Option<f64>| risk.is_some_and(|risk| risk > std::mem::replace(&mut lowest, risk));
    risks.position(rises).map_or(count, |at| at + 1)
}
