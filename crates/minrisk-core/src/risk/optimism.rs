//! How much the best of many held-out risks flatters its model (Tsamardinos, Greasidou and Borboudakis, 2018).

use minrisk_kernels::math::dot;
use rand::RngExt;

use super::Units;
use crate::{decide::first_lowest, random::generator};

/// Enough for a bootstrap, and a prime, so that periodic rows do not fall in step with the buckets.
const MOST_BUCKETS: usize = 251;
/// With so many, the error of resampling is a twentieth of that of one choice.
const RESAMPLES: usize = 400;

/// The summed losses of every setting that was tried, in a few buckets of whole units.
pub struct Optimism {
    weights: Vec<f64>,
    sums: Vec<Vec<f64>>,
}

impl Optimism {
    pub fn new(units: &Units) -> Self {
        let mut buckets = Self { weights: vec![0.0; units.count.min(MOST_BUCKETS)], sums: vec![] };
        buckets.weights = buckets.sum(units, &vec![1.0; units.of_row.len()]);
        buckets
    }

    pub fn add(&mut self, units: &Units, losses: &[f64]) {
        self.sums.push(self.sum(units, losses));
    }

    /// How many settings there were.
    pub fn settings(&self) -> usize {
        self.sums.len()
    }

    fn sum(&self, units: &Units, losses: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.weights.len()];
        for ((&unit, share), loss) in units.of_row.iter().zip(&units.shares).zip(losses) {
            sums[unit as usize % self.weights.len()] += share * loss;
        }
        sums
    }

    /// Chooses on a bootstrap sample of buckets and tests on the rest, many times; how far that lies above the best.
    ///
    /// Under an unbounded loss, a loser that explodes on one row is chosen whenever that row is not drawn. That says nothing
    /// of the best, so no bucket adds more than the best loses on its own worst.
    pub fn estimate(&self, is_bounded: bool, seed: u64) -> f64 {
        let (count, mut random) = (self.weights.len(), generator(seed));
        let risks: Vec<f64> = self.sums.iter().map(|sums| sums.iter().sum()).collect();
        let best = &self.sums[first_lowest(risks.into_iter()) as usize];
        let most = if is_bounded { f64::INFINITY } else { best.iter().fold(0.0, |most, sum| sum.abs().max(most)) };
        let (mut excess, mut weight) = (0.0, 0.0);
        for _ in 0..RESAMPLES {
            let mut draws = vec![0.0; count];
            (0..count).for_each(|_| draws[random.random_range(0..count)] += 1.0);
            let chosen = &self.sums[first_lowest(self.sums.iter().map(|sums| dot(sums, &draws))) as usize];
            for bucket in (0..count).filter(|&bucket| draws[bucket] == 0.0) {
                excess += (chosen[bucket] - best[bucket]).min(most);
                weight += self.weights[bucket];
            }
        }
        if weight > 0.0 { (excess / weight).max(0.0) } else { 0.0 }
    }
}
