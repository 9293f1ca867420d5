//! The winner's risk along its tuned setting.

use std::ops::ControlFlow;

use crate::{
    error::Result,
    random::spread,
    search::{clock::Clock, correction::CorrectionKind, validation::Validation, winner::Winner},
};

/// The training risk is that of at most so many rows of the last fold. It is only drawn.
const TRAINING_ROWS: usize = 2000;

/// The risks along the setting that was tuned.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The name of the winner's largest member.
    pub model: String,
    /// The name of the setting.
    pub setting: &'static str,
    /// Each value with its training risk and its out-of-fold risk, the simplest model first.
    pub points: Vec<[f64; 3]>,
    /// The position of the chosen value among those.
    pub chosen: usize,
}

pub fn tuning(validation: &Validation, winner: &Winner, clock: &Clock) -> Result<Tuning> {
    let trial = winner.trials.iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("a member").0;
    let (path, inputs) = (&trial.recipe.path, &validation.training[validation.training.len() - 1]);
    let seen = inputs.data.select(&spread(inputs.data.rows(), TRAINING_ROWS, 0));
    let (mut answers, end) = (vec![], trial.risks.last().map_or(0, |(at, _)| at + 1));
    let mut keep = |answer| {
        answers.push(answer);
        if clock.left() == Some(0.0) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    drop(trial.recipe.walk(&path[..end], inputs, &seen.x, validation.rule, &mut keep)?);
    let point = |&(at, risk): &(usize, f64)| {
        let tuned = path[at].tuned(&path[(at + 1) % path.len()]);
        let raw = answers.get(at)?.as_ref().ok().filter(|_| tuned.curve == trial.settings.tuned(&path[0]).curve)?;
        let correction = CorrectionKind::needed(&trial.recipe, validation.rule)
            .and_then(|kind| kind.fit(raw, &seen, validation.rule));
        let losses =
            validation.rule.losses(&correction.map_or_else(|| raw.clone(), |correction| correction.apply(raw)), &seen);
        Some((at, [tuned.value, seen.mean(&losses), risk]))
    };
    let mut points: Vec<(usize, [f64; 3])> = trial.risks.iter().filter_map(point).collect();
    points.sort_by_key(|(at, _)| *at);
    let chosen = points.iter().position(|(at, _)| path[*at].setting() == trial.settings.setting()).unwrap_or(0);
    let (model, setting) = (trial.settings.name().into(), path[0].tuned(&path[path.len() - 1]).name);
    Ok(Tuning { model, setting, points: points.into_iter().map(|(_, point)| point).collect(), chosen })
}
