//! What may be chosen: one trial, or an average of several.

use std::borrow::Cow;

use super::trial::{Bench, Judged, Trial};
use crate::{
    decide::Conditional,
    distributed::Parts,
    error::{Result, Warning},
    features::Inputs,
    model::{Candidate, Member},
    risk::Risk,
};

/// The trials that make up the chosen model, with their shares, and their joint held-out answers.
pub struct Winner<'a> {
    pub trials: Vec<(&'a Trial, f64)>,
    pub judged: Cow<'a, Judged>,
}

/// Which rows a winner is fitted on.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    /// Those of a fold.
    Some,
    /// All that are at hand, or else all of these parts.
    All(Option<&'a dyn Parts>),
}

impl<'a> Winner<'a> {
    pub fn of(trial: &'a Trial) -> Self {
        Self { trials: vec![(trial, 1.0)], judged: Cow::Borrowed(&trial.judged) }
    }

    /// Fitted on these rows, which are this share of those that it was tuned for.
    pub fn members(&self, inputs: &Inputs, share: f64, rows: Rows) -> Result<(Vec<Member>, Vec<Warning>)> {
        let (mut members, mut all) = (vec![], vec![]);
        for (trial, own) in &self.trials {
            let (precisely, parts) = match rows {
                Rows::Some => (false, None),
                Rows::All(parts) => (trial.recipe.is_plain(), parts),
            };
            let (mut member, warnings) =
                trial.recipe.member(inputs, &trial.learner.retuned(share, precisely), parts)?;
            trial.correction.iter().for_each(|correction| correction.install(&mut member));
            members.push(Member { share: *own, ..member });
            all.extend(warnings);
        }
        all.dedup();
        Ok((members, all))
    }

    pub fn uncorrected(&self) -> Option<&Conditional> {
        if let [(trial, _)] = self.trials[..] { trial.uncorrected.as_ref() } else { None }
    }

    pub fn candidate(&self, bench: &Bench) -> Candidate {
        let risk = Risk::of(&self.judged.losses, &bench.folds.units, &bench.rule);
        if let [(trial, _)] = self.trials[..] {
            return Candidate {
                model: trial.learner.name().into(),
                features: trial.recipe.features(),
                setting: trial.setting(),
                risk,
            };
        }
        let part = |(trial, share): &(&Trial, f64)| {
            format!("{:.0}% {} ({})", 100.0 * share, trial.learner.name(), trial.recipe.features())
        };
        let setting = self.trials.iter().map(part).collect::<Vec<_>>().join(" + ");
        Candidate { model: "average".into(), features: String::new(), setting, risk }
    }
}
