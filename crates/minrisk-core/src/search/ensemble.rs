//! The choice of a winner among the trials and their average.

use std::borrow::Cow;

use super::{
    field::Stopped,
    race::Race,
    trial::{CLEARLY, Trial},
    validation::{Judged, Validation},
    votes::{Shares, vote},
    winner::Winner,
};
use crate::{
    data::pick,
    decide::{Conditional, first_lowest},
    error::Result,
    model::Candidate,
    risk::{Optimism, Risk},
};

/// The best of many single trials is flattered by its choice, so it must beat the average by so many standard errors.
const FLATTERY: f64 = 0.5;

pub struct Choice<'a> {
    pub winner: Winner<'a>,
    /// The winner first, and then the others by their risk.
    pub candidates: Vec<Candidate>,
    pub optimism: Optimism,
}

/// The guide chooses, unless another is clearly better under the user's loss.
pub fn choose<'a>(validation: &Validation, race: &'a Race) -> Result<Choice<'a>> {
    let (units, trials) = (&validation.folds.units, &race.trials[..]);
    let mut optimism = Optimism::new(units);
    trials.iter().flat_map(|trial| &trial.tried).for_each(|losses| optimism.add(units, losses));
    let mut entrants: Vec<Winner> = trials.iter().map(Winner::single).collect();
    let mut guided = first_lowest(entrants.iter().map(|entrant| units.mean(&entrant.judged.guide))) as usize;
    if let Some((shares, judged)) = average(validation, trials)? {
        optimism.add(units, &judged.losses);
        if !validation.beats(&entrants[guided].judged.guide, &judged.guide, FLATTERY) {
            guided = entrants.len();
        }
        let trials = shares.into_iter().map(|(at, share)| (&trials[at], share)).collect();
        entrants.push(Winner { trials, judged: Cow::Owned(judged) });
    }
    let lowest = first_lowest(entrants.iter().map(|entrant| units.mean(&entrant.judged.losses))) as usize;
    let is_overruled = validation.beats(&entrants[lowest].judged.losses, &entrants[guided].judged.losses, CLEARLY);
    let winner = entrants.remove(if is_overruled { lowest } else { guided });

    let stopped = race.stopped.iter().map(|stopped| stopped_candidate(validation, stopped, &race.heat_rows, &winner));
    let mut others: Vec<_> = entrants.iter().map(|entrant| entrant.candidate(validation)).chain(stopped).collect();
    others.sort_by(|a, b| a.risk.estimate.total_cmp(&b.risk.estimate));
    Ok(Choice { candidates: [vec![winner.candidate(validation)], others].concat(), winner, optimism })
}

/// The average and its out-of-fold answers, for each fold under the shares that the other folds chose.
fn average(validation: &Validation, trials: &[Trial]) -> Result<Option<(Shares, Judged)>> {
    if !validation.constraints.allows_average() {
        return Ok(None);
    }
    let answers: Vec<&Conditional> = trials.iter().map(|trial| &trial.judged.answer).collect();
    let vote = |rows: &[u32]| vote(&answers, &validation.tested, rows, validation);
    let shares = vote(&Vec::from_iter(0..validation.tested.rows() as u32));
    if shares.len() == 1 {
        return Ok(None);
    }
    let answer = validation.folds.cross_fitted(|rest, own| {
        // The first period has no earlier one to learn from.
        let chosen = if rest.is_empty() { shares.clone() } else { vote(rest) };
        let parts: Vec<Conditional> = chosen.iter().map(|&(at, _)| answers[at].select(own)).collect();
        Conditional::mixture(&chosen.iter().map(|&(_, share)| share).zip(&parts).collect::<Vec<_>>())
    });
    Ok(Some((shares, validation.judge(answer)?)))
}

/// Its risk on the heat's rows, in the proportion that the winner's risk on all rows has to the winner's on those.
fn stopped_candidate(validation: &Validation, stopped: &Stopped, heat_rows: &[u32], winner: &Winner) -> Candidate {
    let (all, of_heat) = (&validation.folds.units, validation.folds.units.select(heat_rows));
    let proportion = all.mean(&winner.judged.losses) / of_heat.mean(&pick(&winner.judged.losses, 1, heat_rows));
    let Risk { estimate, low, high } = Risk::estimate(&stopped.losses, &of_heat, validation.rule);
    let most = validation.rule.bounds().1.unwrap_or(f64::MAX);
    let [estimate, low, high] = [estimate, low, high]
        .map(|risk| if proportion > 0.0 && proportion.is_finite() { (risk * proportion).min(most) } else { risk });
    let words = [stopped.settings.setting(), "stopped early".into()];
    Candidate {
        model: stopped.settings.name().into(),
        features: stopped.features.clone(),
        setting: words.into_iter().filter(|words| !words.is_empty()).collect::<Vec<_>>().join(", "),
        risk: Risk { estimate, low, high },
    }
}
