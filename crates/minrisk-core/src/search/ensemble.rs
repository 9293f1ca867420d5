//! The choice of a winner among the trials and an average of the best, which is grown one vote at a time (Caruana and others, 2004).

use std::borrow::Cow;

use super::{
    trial::Trial,
    validation::{Judged, Validation},
    winner::Winner,
};
use crate::{
    decide::{Conditional, first_lowest},
    error::Result,
    model::Candidate,
    random::spread,
    risk::Optimism,
};

/// Shares are multiples of about an eighth. Finer ones fit the noise of the out-of-fold rows.
const VOTES: usize = 8;
/// Each member costs a refit, and time on every prediction.
const MOST_MEMBERS: usize = 4;
/// Shares are chosen on at most so many answers, but on at least so many rows.
const MOST_ANSWERS: usize = 60_000;
const FEWEST_ROWS: usize = 1000;
/// The share of the risk that one more vote must gain.
const LEAST_GAIN: f64 = 1e-4;

/// Positions among the trials, with shares that sum to 1.
type Shares = Vec<(usize, f64)>;

/// The winner, and all candidates: the winner first, and then the others by their risk.
pub fn choose<'a>(
    validation: &Validation,
    trials: &'a [Trial],
    dropped: Vec<Candidate>,
    optimism: &mut Optimism,
) -> Result<(Winner<'a>, Vec<Candidate>)> {
    let mut entrants: Vec<Winner> = trials.iter().map(Winner::single).collect();
    if !validation.constraints.plain
        && validation.constraints.model.is_none()
        && let Some((shares, judged)) = average(validation, trials)?
    {
        optimism.add(&validation.folds.units, &judged.losses);
        let trials = shares.into_iter().map(|(at, share)| (&trials[at], share)).collect();
        entrants.push(Winner { trials, judged: Cow::Owned(judged) });
    }
    entrants.sort_by(|a, b| validation.rank(&a.judged, &b.judged));
    let mut candidates: Vec<_> = entrants.iter().map(|entrant| entrant.candidate(validation)).chain(dropped).collect();
    candidates[1..].sort_by(|a, b| a.risk.estimate.total_cmp(&b.risk.estimate));
    Ok((entrants.swap_remove(0), candidates))
}

/// The average and its out-of-fold answers, for each fold under the shares that the other folds chose.
fn average(validation: &Validation, trials: &[Trial]) -> Result<Option<(Shares, Judged)>> {
    let shares = vote(validation, trials, &(0..validation.tested.rows() as u32).collect::<Vec<_>>());
    if shares.len() == 1 {
        return Ok(None);
    }
    let answer = validation.folds.cross_fitted(|rest, own| {
        let chosen = if rest.is_empty() { vec![(0, 1.0)] } else { vote(validation, trials, rest) };
        let parts: Vec<Conditional> = chosen.iter().map(|&(at, _)| trials[at].judged.answer.select(own)).collect();
        Conditional::mixture(&chosen.iter().map(|&(_, share)| share).zip(&parts).collect::<Vec<_>>())
    });
    Ok(Some((shares, validation.judge(answer)?)))
}

/// By the user's loss for numbers, and by the squared error of the probabilities for classes.
fn vote(validation: &Validation, trials: &[Trial], rows: &[u32]) -> Shares {
    let width = validation.tested.target.width();
    let rows: Vec<u32> =
        spread(rows.len(), (MOST_ANSWERS / width).max(FEWEST_ROWS), 0).iter().map(|&at| rows[at as usize]).collect();
    let cells = || rows.iter().flat_map(|&i| (0..width).map(move |k| (i as usize, k)));
    let truths: Vec<(f64, f64)> =
        cells().map(|(i, k)| (validation.tested.target.get(i, k), validation.tested.weight(i))).collect();
    let answers: Vec<Vec<f64>> = trials.iter().map(|trial| trial.judged.answer.select(&rows).means()).collect();
    let cost = |y: f64, a: f64| {
        if validation.tested.target.is_classes() { (y - a) * (y - a) } else { validation.rule.cost(y, a) }
    };
    let (mut votes, mut sums, mut best) = (vec![0; trials.len()], vec![0.0; truths.len()], (f64::INFINITY, vec![]));
    for count in 1..=VOTES {
        let (full, share) = (votes.iter().filter(|&&votes| votes > 0).count() == MOST_MEMBERS, 1.0 / count as f64);
        let risk = |(answers, &votes): (&Vec<f64>, &usize)| match full && votes == 0 {
            true => f64::INFINITY,
            false => {
                truths.iter().zip(&sums).zip(answers).map(|((&(y, w), sum), a)| w * cost(y, (sum + a) * share)).sum()
            }
        };
        let risks: Vec<f64> = answers.iter().zip(&votes).map(risk).collect();
        let next = first_lowest(risks.iter().copied()) as usize;
        votes[next] += 1;
        sums.iter_mut().zip(&answers[next]).for_each(|(sum, a)| *sum += a);
        if count == 1 || risks[next] < best.0 - LEAST_GAIN * best.0.abs() {
            let voted = votes.iter().enumerate().filter(|(_, votes)| **votes > 0);
            best = (risks[next], voted.map(|(at, &votes)| (at, votes as f64 * share)).collect());
        }
    }
    best.1
}
