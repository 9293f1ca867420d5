//! Conformal prediction: a new row's score falls among held-out scores as theirs do among each other.

use crate::{
    decide::{Conditional, first_lowest},
    matrix::Matrix,
    random::mix,
};

/// The distribution of a score over held-out rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// How many rows there were.
    pub rows: usize,
    /// Ascending, and equally likely.
    pub values: Vec<f64>,
}

impl Scores {
    const MOST: usize = 2000;

    /// From scores and their weights.
    pub fn new(scores: &[f64], weights: &[f64]) -> Self {
        let mut pairs: Vec<(f64, f64)> = scores.iter().copied().zip(weights.iter().copied()).collect();
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let count = pairs.len().min(Self::MOST);
        let (step, mut passed, mut values) = (weights.iter().sum::<f64>() / count as f64, 0.0, vec![]);
        for (score, weight) in pairs {
            passed += weight;
            values.resize(((passed / step + 0.5) as usize).min(count), score);
        }
        Self { rows: scores.len(), values }
    }

    /// The level that a new score stays at or under with at least this probability, if there were rows enough.
    pub fn above(&self, probability: f64) -> Option<f64> {
        self.rank(probability).map(|rank| self.values[rank - 1])
    }

    /// The same from the other side.
    pub fn below(&self, probability: f64) -> Option<f64> {
        self.rank(probability).map(|rank| self.values[self.values.len() - rank])
    }

    /// ⌈(rows + 1)·probability⌉, as a position from 1 among the values kept.
    fn rank(&self, probability: f64) -> Option<usize> {
        let rank = ((self.rows as f64 + 1.0) * probability - 1e-9).ceil().max(1.0) as usize;
        (rank <= self.rows).then(|| (rank as u128 * self.values.len() as u128).div_ceil(self.rows as u128) as usize)
    }
}

/// How badly each class fits a row: −ln p, and −1 for the likeliest, so that no set is empty.
///
/// A little noise, fixed by the row's own values, breaks ties; they would make coverage move in jumps.
fn misfits<'a>(x: &Matrix, row: usize, log_p: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let mut hash = 0u64;
    x.entries(row, |j, x| hash = if x.abs() > 0.0 { mix(mix(hash, j as u64), x.to_bits()) } else { hash });
    let (noise, top) =
        (0.1 * (mix(hash, 1) >> 11) as f64 / (1u64 << 53) as f64, first_lowest(log_p.iter().map(|l| -l)));
    (0..).zip(log_p).map(move |(class, log_p)| if class == top { -1.0 } else { noise - log_p.max(-750.0) })
}

/// The misfit of each row's true class.
pub fn label_scores(x: &Matrix, answer: &Conditional, codes: &[u32]) -> Vec<f64> {
    let rows = answer.values().0.chunks_exact(answer.values().1).zip(codes).enumerate();
    rows.map(|(i, (log_p, &code))| misfits(x, i, log_p).nth(code as usize).expect("a class")).collect()
}

/// For each row, the classes whose misfit is at most `level`.
pub fn label_sets(x: &Matrix, answer: &Conditional, level: f64) -> Vec<Vec<usize>> {
    let set =
        |(i, log_p)| misfits(x, i, log_p).enumerate().filter(|(_, misfit)| *misfit <= level).map(|(k, _)| k).collect();
    answer.values().0.chunks_exact(answer.values().1).enumerate().map(set).collect()
}
