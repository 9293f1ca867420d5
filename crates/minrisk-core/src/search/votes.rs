//! The shares of an average, grown one vote at a time (Caruana and others, 2004).

use minrisk_kernels::{
    math::{dot, ln_1p},
    vectorized,
};

use super::validation::Validation;
use crate::{
    data::Data,
    decide::{Conditional, Rule, first_lowest},
    random::spread,
};

/// Shares are multiples of about a twelfth. Finer ones fit the noise of the out-of-fold rows.
const VOTES: usize = 12;
/// Each member costs a fit, room in the file, and time on every prediction.
const MOST_MEMBERS: usize = 5;
/// The share of the risk that a member must gain.
const LEAST_GAIN: f64 = 1e-3;
/// Shares are chosen on at most so many rows, which fix a few numbers well.
const MOST_ROWS: usize = 20_000;
/// No true class counts as less likely than this, so that one row cannot rule out a member.
const LEAST_PROBABILITY: f64 = 1e-7;

/// Positions among some answers, with shares that sum to 1. The largest share comes first.
pub type Shares = Vec<(usize, f64)>;

/// What an average is fitted by.
#[derive(Clone, Copy)]
enum Score<'a> {
    /// The log loss of classes, which tells models apart where mistakes cannot.
    Log,
    /// The squared error of their probabilities.
    Brier,
    Numbers(&'a Rule),
}

impl<'a> Score<'a> {
    /// The best models of vectors are often least squares, which choose well but give no small probability its due.
    fn suiting(validation: &'a Validation) -> Self {
        match validation.tested.target.is_classes() {
            true if validation.rule.judges_choices() && validation.has_vectors() => Self::Brier,
            true => Self::Log,
            false => Self::Numbers(&validation.guide),
        }
    }
}

/// What an average's risk depends on: under the log loss the probability of each row's class, and otherwise each answer.
struct Ballot<'a> {
    score: Score<'a>,
    truths: Vec<f64>,
    weights: Vec<f64>,
    answers: Vec<Vec<f64>>,
}

/// The shares of these answers for `data` whose average does best on some of its rows.
pub fn vote(answers: &[&Conditional], data: &Data, rows: &[u32], validation: &Validation) -> Shares {
    let score = Score::suiting(validation);
    let most = MOST_ROWS / if matches!(score, Score::Brier) { data.target.width().isqrt() } else { 1 };
    let rows: Vec<u32> = spread(rows.len(), most, 0).iter().map(|&at| rows[at as usize]).collect();
    let ballot = Ballot::new(answers, data, &rows, score);
    let (mut risk, mut shares) = ballot.best_shares(&Vec::from_iter(0..answers.len()));
    // The smallest member goes for as long as the others do about as well without it.
    while let [others @ .., _] = &shares[..]
        && !others.is_empty()
    {
        let (without, fewer) = ballot.best_shares(&others.iter().map(|(at, _)| *at).collect::<Vec<_>>());
        if shares.len() <= MOST_MEMBERS && without - risk > LEAST_GAIN * risk.abs() {
            break;
        }
        (risk, shares) = (risk.min(without), fewer);
    }
    shares
}

impl<'a> Ballot<'a> {
    fn new(answers: &[&Conditional], data: &Data, rows: &[u32], score: Score<'a>) -> Self {
        let (width, has_classes) = (data.target.width(), data.target.is_classes());
        let outputs = |i: usize| match score {
            Score::Log => data.codes()[i] as usize..data.codes()[i] as usize + 1,
            Score::Brier | Score::Numbers(_) => 0..width,
        };
        let cells: Vec<(usize, usize)> =
            rows.iter().flat_map(|&i| outputs(i as usize).map(move |k| (i as usize, k))).collect();
        let of_member = |answer: &&Conditional| {
            let own = cells.iter().map(|&(i, k)| answer.values().0[i * width + k]);
            own.map(|value| if has_classes { value.exp().max(LEAST_PROBABILITY) } else { value }).collect()
        };
        Self {
            score,
            truths: cells.iter().map(|&(i, k)| data.target.get(i, k)).collect(),
            weights: cells.iter().map(|&(i, _)| data.weight(i)).collect(),
            answers: answers.iter().map(of_member).collect(),
        }
    }

    /// The lowest summed loss that votes for these members reach, and its shares.
    fn best_shares(&self, members: &[usize]) -> (f64, Shares) {
        let (mut votes, mut sums) = (vec![0; members.len()], vec![0.0; self.truths.len()]);
        let (mut best, mut losses) = ((f64::INFINITY, vec![(members[0], 1.0)]), sums.clone());
        for count in 1..=if members.len() > 1 { VOTES } else { 1 } {
            let share = 1.0 / count as f64;
            let risks: Vec<f64> = members.iter().map(|&at| self.risk(&sums, at, share, &mut losses)).collect();
            let next = first_lowest(risks.iter().copied()) as usize;
            votes[next] += 1;
            sums.iter_mut().zip(&self.answers[members[next]]).for_each(|(sum, answer)| *sum += answer);
            if risks[next] < best.0 {
                let voted = members.iter().zip(&votes).filter(|(_, votes)| **votes > 0);
                best = (risks[next], voted.map(|(&at, &votes)| (at, f64::from(votes) * share)).collect());
            }
        }
        best.1.sort_by(|a, b| b.1.total_cmp(&a.1));
        best
    }

    /// With one more vote for this member, where each vote has this share.
    fn risk(&self, sums: &[f64], member: usize, share: f64, losses: &mut [f64]) -> f64 {
        let means = sums.iter().zip(&self.answers[member]).map(|(sum, answer)| (sum + answer) * share);
        match self.score {
            Score::Brier => {
                losses.iter_mut().zip(means.zip(&self.truths)).for_each(|(loss, (p, y))| *loss = (y - p).powi(2))
            }
            Score::Numbers(rule) => losses.copy_from_slice(&rule.costs(&self.truths, &Vec::from_iter(means))),
            // −ln p as ln(1 + (1/p − 1)), since that logarithm has a vector form.
            Score::Log => {
                vectorized!(losses.iter_mut().zip(means).for_each(|(loss, p)| *loss = ln_1p((1.0 / p - 1.0).max(0.0))))
            }
        }
        dot(losses, &self.weights)
    }
}
