//! Thresholds on the probability of the positive class, with the precision and the recall that each can promise.

use statrs::distribution::{Beta, ContinuousCDF};

use super::ranking::{Cut, Ranked};
use crate::data::pick;

/// The chance that a promise is broken.
const ERROR: f64 = 0.05;
/// A threshold is kept each time the rows above it, or the positive rows below it, have changed by this factor.
const STEP: f64 = 1.03;
/// Precision is tested from each of so many thresholds downward, the first of which has so many rows above it.
const STARTS: i32 = 5;
const FIRST_START: f64 = 20.0;

#[derive(Clone, Debug)]
pub struct Guarantees {
    /// Falling.
    pub thresholds: Vec<f64>,
    /// For each threshold, what holds with 95% confidence for the new rows at or above it.
    pub precisions: Vec<f64>,
    pub recalls: Vec<f64>,
}

impl Guarantees {
    /// From held-out rows, which for recall count as fewer by the factor `dependence`. Precision has slack enough, as
    /// a start that is not needed leaves its share of the error unspent.
    pub fn new(ranked: &Ranked, dependence: f64) -> Self {
        let (all, kept) = (ranked.all(), kept_cuts(ranked));
        let (cuts, positives): (Vec<Cut>, _) = (kept.iter().map(|&at| ranked.cuts[at]).collect(), ranked.rows(true));
        // Recall rises as the threshold falls, so choosing among its bounds costs no confidence.
        let count = ranked.units.select(&positives).effective_rows(&pick(ranked.scores, 1, &positives)) as f64;
        let recall = |cut: &Cut| lower_bound(cut.positives / all.positives, count / dependence, ERROR);
        let threshold =
            |&at: &usize| ranked.cuts.get(at + 1).map_or(0.0, |next| next.score.midpoint(ranked.cuts[at].score));
        Self {
            thresholds: kept.iter().map(threshold).collect(),
            precisions: precisions(ranked, &cuts),
            recalls: cuts.iter().map(recall).collect(),
        }
    }

    /// The lowest threshold that promises this precision, or else the most that any does.
    pub fn for_precision(&self, precision: f64) -> Result<f64, f64> {
        self.found(self.precisions.iter().rposition(|&own| own >= precision), &self.precisions)
    }

    /// The highest threshold that promises this recall, or else the most that any does.
    pub fn for_recall(&self, recall: f64) -> Result<f64, f64> {
        self.found(self.recalls.iter().position(|&own| own >= recall), &self.recalls)
    }

    fn found(&self, at: Option<usize>, promises: &[f64]) -> Result<f64, f64> {
        at.map(|at| self.thresholds[at]).ok_or_else(|| promises.iter().copied().fold(0.0, f64::max))
    }
}

/// Positions among the cuts: a few hundred, closest together at the top and among the last positive rows.
fn kept_cuts(ranked: &Ranked) -> Vec<usize> {
    let (all, mut last) = (ranked.all(), Cut::default());
    let is_kept = |&at: &usize| {
        let cut = ranked.cuts[at];
        let is_far = cut.rows as f64 >= STEP * last.rows as f64
            || STEP * (all.positives - cut.positives) < all.positives - last.positives;
        last = if is_far { cut } else { last };
        is_far || cut.rows == all.rows
    };
    (0..ranked.cuts.len()).filter(is_kept).collect()
}

/// Precision need not fall with the threshold, so the best of its bounds would be too high. From a fixed start, a bound
/// counts only as far as all before it do, and the starts share the error (Angelopoulos and others, 2021).
fn precisions(ranked: &Ranked, cuts: &[Cut]) -> Vec<f64> {
    let all = ranked.all();
    // The rows of one group may be alike in their class.
    let classes: Vec<f64> = ranked.is_positive.iter().map(|&is| f64::from(is)).collect();
    let worth = (ranked.units.effective_rows(&classes) as f64 * all.squares).min(1.0);
    let bound = |cut: &Cut| {
        let count = (cut.positives + cut.negatives).powi(2) / cut.squares;
        lower_bound(cut.precision(), worth * count, ERROR / f64::from(STARTS))
    };
    let (bounds, mut promised): (Vec<f64>, _) = (cuts.iter().map(bound).collect(), vec![0.0; cuts.len()]);
    for start in 0..STARTS {
        let rows = FIRST_START * (all.rows as f64 / FIRST_START).powf(f64::from(start) / f64::from(STARTS));
        let mut lowest = f64::INFINITY;
        for at in cuts.partition_point(|cut| (cut.rows as f64) < rows)..cuts.len() {
            lowest = bounds[at].min(lowest);
            promised[at] = lowest.max(promised[at]);
        }
    }
    promised
}

/// The bound of Clopper and Pearson on a chance, of which this share was seen in so many trials.
fn lower_bound(share: f64, trials: f64, error: f64) -> f64 {
    let Ok(beta) = Beta::new(share * trials, (1.0 - share).max(0.0) * trials + 1.0) else { return 0.0 };
    let (mut low, mut high) = (0.0, share.min(1.0));
    for _ in 0..20 {
        let middle = f64::midpoint(low, high);
        *if beta.cdf(middle) < error { &mut low } else { &mut high } = middle;
    }
    low
}
