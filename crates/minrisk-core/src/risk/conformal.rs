//! Conformal prediction: a new row's score falls among held-out scores as theirs do among each other.

use super::Units;
use crate::{
    data::{pick, rows_by_code},
    decide::{Conditional, first_lowest},
    matrix::Matrix,
    random::mix,
};

/// The distribution of a score over held-out rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// How many independent rows they are worth.
    pub rows: usize,
    /// Ascending, and equally likely.
    pub values: Vec<f64>,
    /// If there are fewer values than rows: the lowest and then as many of the highest of `rows` such values.
    pub tails: Option<Vec<f64>>,
}

/// The most values that are kept, and those of each tail. Past the tails, a rank is off by at most 3% of its tail.
const MOST_VALUES: usize = 2000;
const TAIL: usize = 500;
/// Up to this rank from the end, one sample moves the share that is missed by over a tenth.
const UNSURE_RANKS: usize = 100;
/// Without tails, a level must have so many of the values beyond it.
const FEWEST_BEYOND: usize = 5;

impl Scores {
    pub fn new(scores: &[f64], units: &Units) -> Self {
        let mut pairs: Vec<(f64, f64)> = scores.iter().copied().zip(units.shares.iter().copied()).collect();
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let equally_likely = |count: usize| {
            let (mut passed, mut values) = (0.0, vec![]);
            for &(score, share) in &pairs {
                passed += share;
                values.resize(((passed * count as f64 + 0.5) as usize).min(count), score);
            }
            values
        };
        let rows = units.effective_rows(scores);
        let tails = (rows > MOST_VALUES)
            .then(|| equally_likely(rows))
            .map(|all| [&all[..TAIL], &all[all.len() - TAIL..]].concat());
        Self { rows, values: equally_likely(pairs.len().min(MOST_VALUES)), tails }
    }

    /// The level that a new score stays at or under with at least this probability, if there were rows enough.
    pub fn above(&self, probability: f64) -> Option<f64> {
        self.place(probability).map(|(values, beyond)| values[values.len() - 1 - beyond])
    }

    /// The same from the other side.
    pub fn below(&self, probability: f64) -> Option<f64> {
        self.place(probability).map(|(values, beyond)| values[beyond])
    }

    /// The lowest value that has at least this share of them at or below it.
    pub fn quantile(&self, level: f64) -> f64 {
        let rank = ((level - 1e-12) * self.values.len() as f64).ceil() as usize;
        self.values[rank.clamp(1, self.values.len()) - 1]
    }

    /// The highest probability that has a level.
    pub fn highest_probability(&self) -> f64 {
        (self.rows - self.fewest_beyond()) as f64 / (self.rows + 1) as f64
    }

    /// The rows that must lie beyond a level for the kept values to show it.
    fn fewest_beyond(&self) -> usize {
        let is_coarse = self.tails.is_none() && self.rows > self.values.len();
        if is_coarse { (FEWEST_BEYOND * self.rows / self.values.len()).min(self.rows) } else { 0 }
    }

    /// The values that hold the rank ⌈(rows + 1)·probability⌉, and how many of them lie beyond it.
    fn place(&self, probability: f64) -> Option<(&[f64], usize)> {
        let rank = ((self.rows as f64 + 1.0) * probability - 1e-9).ceil().max(1.0) as usize;
        let beyond = self.rows.checked_sub(rank).filter(|&beyond| beyond >= self.fewest_beyond())?;
        Some(match &self.tails {
            Some(tails) if beyond < tails.len() / 2 => {
                // The k-th score from the end leaves k ± √k rows in so many beyond it. Where that matters, go √k further out.
                let k = beyond + 1;
                let safer = if k <= UNSURE_RANKS { (k as f64 - (k as f64).sqrt()) as usize } else { k };
                (tails, safer.max(1) - 1)
            }
            _ => (&self.values, (beyond as u128 * self.values.len() as u128 / self.rows as u128) as usize),
        })
    }
}

/// For each class, the scores of its own held-out rows, so that its rows are covered however rare they are.
#[derive(Clone, Debug)]
pub struct ClassScores {
    pub by_class: Vec<Option<Scores>>,
}

/// Up to so many classes, one with too few rows for a level is in every set. Of more, sets would hold little else.
const FEW_CLASSES: usize = 10;
/// Of more classes, only one with so many rows has a level of its own.
const FEWEST_OF_A_CLASS: usize = 30;

impl ClassScores {
    /// From the scores of rows, and their classes.
    pub fn new(scores: &[f64], codes: &[u32], classes: usize, units: &Units) -> Self {
        let fewest = if classes <= FEW_CLASSES { 1 } else { FEWEST_OF_A_CLASS };
        let own =
            |rows: Vec<u32>| (rows.len() >= fewest).then(|| Scores::new(&pick(scores, 1, &rows), &units.select(&rows)));
        Self { by_class: rows_by_code(codes, classes).into_iter().map(own).collect() }
    }

    /// For each class, the level that its rows stay at or under with this probability. `shared` is that of all rows.
    pub fn levels(&self, probability: f64, shared: f64) -> Vec<f64> {
        let otherwise = if self.by_class.len() <= FEW_CLASSES { f64::INFINITY } else { shared };
        self.by_class
            .iter()
            .map(|own| own.as_ref().and_then(|own| own.above(probability)).unwrap_or(otherwise))
            .collect()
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

/// For each row, the classes whose misfit is at most their level. `levels` gives those of a row.
pub fn label_sets<'l>(x: &Matrix, answer: &Conditional, levels: impl Fn(usize) -> &'l [f64]) -> Vec<Vec<usize>> {
    let set = |(i, log_p)| {
        let levels = levels(i);
        misfits(x, i, log_p).enumerate().filter(|&(k, misfit)| misfit <= levels[k]).map(|(k, _)| k).collect()
    };
    answer.values().0.chunks_exact(answer.values().1).enumerate().map(set).collect()
}
