//! What may be chosen: one trial, or an average of several.

use std::borrow::Cow;

use super::{
    trial::Trial,
    validation::{Judged, Validation},
};
use crate::{
    decide::Conditional,
    error::Result,
    model::{Candidate, Member},
    risk::Risk,
};

/// The trials that make up the chosen model, with their shares, and their joint out-of-fold answers.
pub struct Winner<'a> {
    pub trials: Vec<(&'a Trial, f64)>,
    pub judged: Cow<'a, Judged>,
}

impl<'a> Winner<'a> {
    pub fn single(trial: &'a Trial) -> Self {
        Self { trials: vec![(trial, 1.0)], judged: Cow::Borrowed(&trial.judged) }
    }

    /// As it was fitted on one fold.
    pub fn fold_members(&self, validation: &Validation, fold: usize) -> Result<Vec<Member>> {
        let of_trial =
            |(trial, share): &(&Trial, f64)| trial.finished(trial.fold_members[fold].clone(), *share, validation);
        self.trials.iter().map(of_trial).collect()
    }

    /// The time of one fold's fits.
    pub fn seconds(&self) -> f64 {
        self.trials.iter().map(|(trial, _)| trial.seconds).sum()
    }

    pub fn uncalibrated(&self) -> Option<&Conditional> {
        if let [(trial, _)] = self.trials[..] { trial.uncalibrated.as_ref() } else { None }
    }

    pub fn candidate(&self, validation: &Validation) -> Candidate {
        let risk = Risk::estimate(&self.judged.losses, &validation.folds.units, validation.rule);
        if let [(trial, _)] = self.trials[..] {
            return Candidate {
                model: trial.settings.name().into(),
                features: trial.recipe.features(),
                setting: trial.setting(),
                risk,
            };
        }
        let part = |(trial, share): &(&Trial, f64)| {
            format!("{:.0}% {} ({})", 100.0 * share, trial.settings.name(), trial.recipe.features())
        };
        let setting = self.trials.iter().map(part).collect::<Vec<_>>().join(" + ");
        Candidate { model: "average".into(), features: String::new(), setting, risk }
    }
}
