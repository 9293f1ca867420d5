//! What the training rows show of one source.

use std::sync::OnceLock;

use super::{Basis, REFERENCE, Source, UNSEEN, level};
use crate::{data::Data, random::spread};

pub struct Numbers {
    pub source: Source,
    pub mean: f64,
    pub deviation: f64,
    pub has_missing: bool,
    /// The values of at most 20,000 rows, without the missing ones.
    sample: Vec<f64>,
    counts: OnceLock<Vec<(f64, usize)>>,
}

pub struct Categories {
    pub source: Source,
    /// The share of the weight of each category, and last of the missing ones.
    pub shares: Vec<f64>,
}

impl Numbers {
    pub fn new(data: &Data, source: Source, column: &[f64]) -> Self {
        let known = || column.iter().map(|&x| source.part.extract(x)).enumerate().filter(|(_, x)| !x.is_nan());
        let (first, total) =
            (known().next().map_or(0.0, |(_, x)| x), known().map(|(i, _)| data.weight(i)).sum::<f64>());
        let mean_of = |term: &dyn Fn(f64) -> f64| known().map(|(i, x)| data.weight(i) / total * term(x)).sum::<f64>();
        let mean = first + mean_of(&|x| x - first);
        let sample = spread(column.len(), 20_000, 0).into_iter().map(|i| source.part.extract(column[i as usize]));
        Self {
            source,
            mean,
            deviation: mean_of(&|x| (x - mean).powi(2)).sqrt(),
            has_missing: column.iter().any(|x| x.is_nan()),
            sample: sample.filter(|x| !x.is_nan()).collect(),
            counts: OnceLock::new(),
        }
    }

    /// The distinct values, ascending, and how often the sample has each.
    pub fn counts(&self) -> &[(f64, usize)] {
        self.counts.get_or_init(|| {
            let mut sorted = if self.sample.is_empty() { vec![self.mean] } else { self.sample.clone() };
            sorted.sort_unstable_by(f64::total_cmp);
            sorted.chunk_by(|a, b| a == b).map(|run| (run[0] + 0.0, run.len())).collect()
        })
    }

    /// What turns x − mean into standard deviations.
    pub fn scale(&self) -> f64 {
        if self.deviation > 1e-150 { self.deviation.recip() } else { 1.0 }
    }

    /// At most `count` values from the lowest to the highest, with about as many rows between each two.
    pub fn knots(&self, count: usize) -> Vec<f64> {
        let counts = self.counts();
        if counts.len() <= count {
            return counts.iter().map(|&(value, _)| value).collect();
        }
        // A value that most rows share must not use up the knots.
        let mut cap = usize::MAX;
        for _ in 0..8 {
            cap = counts.iter().map(|&(_, rows)| rows.min(cap)).sum::<usize>().div_ceil(count);
        }
        let total: usize = counts.iter().map(|&(_, rows)| rows.min(cap)).sum();
        let (mut knots, mut passed) = (vec![], 0);
        for &(value, rows) in counts {
            passed += rows.min(cap);
            if passed * (count - 1) >= knots.len() * total {
                knots.push(value);
            }
        }
        knots
    }

    /// The `most` commonest values of those that five rows share, such as a cap or a round figure.
    pub fn frequent(&self, most: usize) -> Vec<f64> {
        let counts = self.counts();
        let mut frequent: Vec<(f64, usize)> = counts.iter().copied().filter(|&(_, rows)| rows >= 5).collect();
        frequent.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
        frequent.truncate(most);
        frequent.sort_by(|a, b| a.0.total_cmp(&b.0));
        frequent.into_iter().map(|(value, _)| value).collect()
    }

    /// Half the standard score, cut off at ±4, and half the rank in the same units: outliers keep their order only.
    pub fn tamed(&self) -> Basis {
        let (knots, counts, rows) = (self.knots(33), self.counts(), self.sample.len().max(1) as f64);
        let (mut below, mut values) = (0, vec![]);
        for &(value, count) in counts {
            if knots.get(values.len()) == Some(&value) {
                let rank = (below as f64 + count as f64 / 2.0) / rows - 0.5;
                values.push((((value - self.mean) * self.scale()).clamp(-4.0, 4.0) + 12f64.sqrt() * rank) / 2.0);
            }
            below += count;
        }
        Basis::Curve { knots, values }
    }
}

impl Categories {
    pub fn new(data: &Data, source: Source, column: &[f64], levels: usize) -> Self {
        let (mut shares, total) = (vec![0.0; levels + 1], data.total_weight());
        for (i, &x) in column.iter().enumerate() {
            if let Some(level) = level(x, levels) {
                shares[level] += data.weight(i) / total;
            }
        }
        Self { source, shares }
    }

    /// How many categories the rows have.
    pub fn count(&self) -> usize {
        self.shares.iter().filter(|&&share| share > 0.0).count()
    }

    /// A slot for each of the `most` most frequent categories, in their own order.
    pub fn slots(&self, most: usize, with_reference: bool) -> Vec<u32> {
        let mut kept: Vec<usize> = (0..self.shares.len()).filter(|&level| self.shares[level] > 0.0).collect();
        kept.sort_by(|&a, &b| self.shares[b].total_cmp(&self.shares[a]));
        kept.truncate(most);
        kept.sort_unstable();
        let mut slots = vec![UNSEEN; self.shares.len()];
        let numbers = with_reference.then_some(REFERENCE).into_iter().chain(0..);
        kept.into_iter().zip(numbers).for_each(|(level, slot)| slots[level] = slot);
        slots
    }

    /// Their indicators, without the first if it is the reference.
    pub fn levels(&self, most: usize, with_reference: bool) -> Basis {
        let slots = self.slots(most, with_reference);
        let shares = slots.iter().zip(&self.shares).filter(|(slot, _)| **slot < REFERENCE).map(|(_, share)| *share);
        Basis::Levels { shares: shares.collect(), slots }
    }
}

pub enum Profile {
    Numbers(Numbers),
    Categories(Categories),
}

impl Profile {
    pub fn source(&self) -> Source {
        match self {
            Self::Numbers(numbers) => numbers.source,
            Self::Categories(categories) => categories.source,
        }
    }
}
