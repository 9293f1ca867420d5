//! An average of the best candidates, grown one vote at a time (Caruana and others, 2004).

use super::trial::{Bench, Judged, Trial};
use crate::{
    decide::{Conditional, first_lowest},
    error::Result,
    random::spread,
};

const VOTES: usize = 8;
const MOST_MEMBERS: usize = 4;

/// Positions among the trials, with shares that sum to 1.
pub type Shares = Vec<(usize, f64)>;

/// The average and its held-out answers, for each fold under the shares that the other folds chose.
pub fn average(bench: &Bench, trials: &[Trial]) -> Result<Option<(Shares, Judged)>> {
    let shares = choose(bench, trials, &(0..bench.held.rows() as u32).collect::<Vec<_>>());
    if shares.len() == 1 {
        return Ok(None);
    }
    let answer = bench.folds.cross_fitted(|rest, own| {
        let chosen = if rest.is_empty() { vec![(0, 1.0)] } else { choose(bench, trials, rest) };
        let parts: Vec<Conditional> = chosen.iter().map(|&(at, _)| trials[at].judged.answer.select(own)).collect();
        Conditional::mixture(&chosen.iter().map(|&(_, share)| share).zip(&parts).collect::<Vec<_>>())
    });
    Ok(Some((shares, bench.judge(answer)?)))
}

/// By the user's loss for numbers, and by the squared error of the probabilities for classes.
fn choose(bench: &Bench, trials: &[Trial], rows: &[u32]) -> Shares {
    let width = bench.held.target.width();
    let rows: Vec<u32> =
        spread(rows.len(), (60_000 / width).max(1000), 0).iter().map(|&at| rows[at as usize]).collect();
    let cells = || rows.iter().flat_map(|&i| (0..width).map(move |k| (i as usize, k)));
    let truths: Vec<(f64, f64)> = cells().map(|(i, k)| (bench.held.target.get(i, k), bench.held.weight(i))).collect();
    let answers: Vec<Vec<f64>> = trials.iter().map(|trial| trial.judged.answer.select(&rows).means()).collect();
    let cost = |y: f64, a: f64| if bench.held.target.is_classes() { (y - a) * (y - a) } else { bench.rule.cost(y, a) };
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
        if count == 1 || risks[next] < best.0 - 1e-4 * best.0.abs() {
            let voted = votes.iter().enumerate().filter(|(_, votes)| **votes > 0);
            best = (risks[next], voted.map(|(at, &votes)| (at, votes as f64 * share)).collect());
        }
    }
    best.1
}
