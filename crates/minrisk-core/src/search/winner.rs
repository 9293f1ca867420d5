//! What may be chosen: one trial, or an average of several.

use std::borrow::Cow;

use super::{
    trial::Trial,
    validation::{Judged, Validation},
};
use crate::{
    decide::Conditional,
    error::{Result, Warning},
    family::Precision,
    features::Inputs,
    model::{Candidate, Member},
    partitions::Partitions,
    risk::Risk,
};

/// The trials that make up the chosen model, with their shares, and their joint out-of-fold answers.
pub struct Winner<'a> {
    pub trials: Vec<(&'a Trial, f64)>,
    pub judged: Cow<'a, Judged>,
}

/// Which rows a winner is fitted on.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    /// Those of a fold.
    Fold,
    /// All that are in memory, or else all of these partitions.
    All(Option<&'a dyn Partitions>),
}

impl<'a> Winner<'a> {
    pub fn single(trial: &'a Trial) -> Self {
        Self { trials: vec![(trial, 1.0)], judged: Cow::Borrowed(&trial.judged) }
    }

    /// Fitted on these rows, which are this share of those that it was tuned for.
    pub fn members(
        &self,
        validation: &Validation,
        inputs: &Inputs,
        share: f64,
        rows: Rows,
    ) -> Result<(Vec<Member>, Vec<Warning>)> {
        let (mut members, mut all) = (vec![], vec![]);
        for (trial, own) in &self.trials {
            let (precision, partitions) = match rows {
                Rows::Fold => (Precision::Rough, None),
                // Only coefficients that a user reads need all their digits.
                Rows::All(partitions) if trial.recipe.is_plain() => (Precision::Full, partitions),
                Rows::All(partitions) => (Precision::Rough, partitions),
            };
            let (mut member, warnings) =
                trial.recipe.member(inputs, trial.settings.rescaled(share, precision), partitions)?;
            trial.correction.iter().try_for_each(|correction| correction.install(&mut member))?;
            members.push(Member { share: *own, range: validation.range.clone(), ..member });
            all.extend(warnings);
        }
        all.dedup();
        Ok((members, all))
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
