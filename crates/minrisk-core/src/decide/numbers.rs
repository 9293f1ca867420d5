//! The Bayes action for a distribution of numbers, which is given as pairs of value and weight.

use super::{Action, definition::NumberCost, first_lowest};

/// The quantiles that are tried, beside the mean, where nothing is known of a cost.
const SEARCHED_LEVELS: [f64; 13] = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];
/// A user's function may be slow to call, so it is given about this many answers at once.
const BATCH: usize = 1 << 16;
/// A relative error divides by at least this.
pub const LEAST_SIZE: f64 = 1e-100;

impl NumberCost {
    /// The action for each of `count` distributions. `fill` is given the position of one, and an empty list for it.
    pub fn best(&self, count: usize, mut fill: impl FnMut(usize, &mut Vec<(f64, f64)>)) -> Vec<f64> {
        let (mut actions, mut sample, mut batch) = (Vec::with_capacity(count), vec![], Batch::default());
        for at in 0..count {
            sample.clear();
            fill(at, &mut sample);
            if self.is_relative {
                sample.iter_mut().for_each(|(y, weight)| *weight /= y.abs().max(LEAST_SIZE));
            }
            match self.action {
                Action::Mean => actions.push(mean(&sample)),
                Action::Quantile(level) => actions.push(quantile(&mut sample, level)),
                Action::Searched => {
                    batch.add(&mut sample);
                    if batch.truths.len() >= BATCH || at + 1 == count {
                        actions.extend(std::mem::take(&mut batch).cheapest(self));
                    }
                }
            }
        }
        actions
    }
}

/// Each value of some distributions, beside each action that is tried for its distribution.
#[derive(Default)]
struct Batch {
    truths: Vec<f64>,
    weights: Vec<f64>,
    actions: Vec<f64>,
    /// For each distribution, the actions that are tried and the number of its values.
    tried: Vec<(Vec<f64>, usize)>,
}

impl Batch {
    fn add(&mut self, sample: &mut [(f64, f64)]) {
        let mut tried = vec![mean(sample)];
        tried.extend(SEARCHED_LEVELS.map(|level| quantile(sample, level)));
        tried.dedup();
        for &action in &tried {
            self.truths.extend(sample.iter().map(|(y, _)| y));
            self.weights.extend(sample.iter().map(|(_, weight)| weight));
            self.actions.resize(self.truths.len(), action);
        }
        self.tried.push((tried, sample.len()));
    }

    fn cheapest(self, numbers: &NumberCost) -> Vec<f64> {
        let costs = (numbers.cost)(&self.truths, &self.actions);
        let mut terms = costs.iter().zip(&self.weights).map(|(cost, weight)| weight * cost);
        let cheapest = |(tried, values): &(Vec<f64>, usize)| {
            tried[first_lowest(tried.iter().map(|_| terms.by_ref().take(*values).sum())) as usize]
        };
        self.tried.iter().map(cheapest).collect()
    }
}

fn mean(sample: &[(f64, f64)]) -> f64 {
    let (first, total) = (sample[0].0, sample.iter().map(|(_, weight)| weight).sum::<f64>());
    first + sample.iter().map(|(y, weight)| (y - first) * weight).sum::<f64>() / total
}

/// The lowest value that has at least `level` of the weight at or below it. Sorts the pairs of value and weight.
pub fn quantile(sample: &mut [(f64, f64)], level: f64) -> f64 {
    sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = (level - 1e-12) * sample.iter().map(|(_, weight)| weight).sum::<f64>();
    let reached = sample.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0 && *weight > 0.0
    });
    reached.unwrap_or(&sample[sample.len() - 1]).0
}
