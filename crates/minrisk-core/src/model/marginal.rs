//! The distribution of one value over the training rows, in a few numbers.

use crate::validity::{are_finite, ascend};

/// How many rows fell in each bin of one value. It holds no row.
#[derive(Clone, Debug)]
pub struct Marginal {
    /// For numbers, the highest value of each bin, ascending. A category has none, as each level is a bin.
    pub tops: Vec<f64>,
    /// For numbers, the mean of each bin.
    pub means: Vec<f64>,
    /// The rows of each bin, then those past the last bin, and last those whose value is missing.
    pub counts: Vec<f64>,
    /// For numbers, their standard deviation.
    pub deviation: f64,
    /// What a row is worth beside an independent one: under 1 if the rows of a group are alike.
    pub worth: f64,
}

impl Marginal {
    /// In at most `bins` bins of about equal counts. Equal values share a bin, and few values get one each.
    pub fn from_numbers(values: &[f64], bins: usize) -> Self {
        let mut sorted: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let are_few = sorted.chunk_by(|a, b| a == b).nth(bins).is_none();
        let (mut tops, mut means, mut counts, mut rest) = (vec![], vec![], vec![], &sorted[..]);
        while !rest.is_empty() {
            let top = rest[if are_few { 0 } else { rest.len().div_ceil(bins - tops.len()) - 1 }];
            let bin = rest.split_off(..rest.partition_point(|&value| value <= top)).expect("a part of the rest");
            tops.push(top);
            means.push(top + bin.iter().map(|value| value - top).sum::<f64>() / bin.len() as f64);
            counts.push(bin.len() as f64);
        }
        counts.extend([0.0, (values.len() - sorted.len()) as f64]);
        let mut marginal = Self { tops, means, counts, deviation: 0.0, worth: 1.0 };
        let mean = marginal.mean();
        let squares: f64 = sorted.iter().map(|value| (value - mean).powi(2)).sum();
        marginal.deviation = (squares / sorted.len().max(1) as f64).sqrt().min(f64::MAX);
        marginal
    }

    pub fn from_codes(codes: &[f64], levels: usize) -> Self {
        let mut marginal =
            Self { tops: vec![], means: vec![], counts: vec![0.0; levels + 2], deviation: 0.0, worth: 1.0 };
        for &code in codes {
            let bin = marginal.bin(code);
            marginal.counts[bin] += 1.0;
        }
        marginal
    }

    /// Without the two for values past the last and for missing ones.
    pub fn bins(&self) -> usize {
        self.counts.len() - 2
    }

    /// A value's position among the counts.
    pub fn bin(&self, value: f64) -> usize {
        match &self.tops[..] {
            _ if value.is_nan() => self.bins() + 1,
            [] if value >= 0.0 => (value as usize).min(self.bins()),
            [] => self.bins(),
            tops => tops.partition_point(|&top| top < value),
        }
    }

    pub fn rows(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// Of the numbers that are not missing; NaN if there are none.
    pub fn mean(&self) -> f64 {
        let (first, present) = (self.means.first().copied().unwrap_or(f64::NAN), self.counts[..self.bins()].iter());
        first
            + self.means.iter().zip(&self.counts).map(|(mean, count)| (mean - first) * count).sum::<f64>()
                / present.sum::<f64>()
    }

    /// The value that stands for each bin that has rows, with its share of them.
    pub fn shares(&self) -> impl Iterator<Item = (f64, f64)> {
        let (rows, missing) = (self.rows(), self.bins() + 1);
        let value = move |bin: usize| {
            if bin == missing { f64::NAN } else { self.means.get(bin).copied().unwrap_or(bin as f64) }
        };
        self.counts
            .iter()
            .enumerate()
            .filter(|(_, count)| **count > 0.0)
            .map(move |(bin, count)| (value(bin), count / rows))
    }

    /// The value at which the shares reach `level`.
    pub fn quantile(&self, level: f64) -> f64 {
        let (mut passed, mut last) = (0.0, f64::NAN);
        for (value, share) in self.shares() {
            (passed, last) = (passed + share, value);
            if passed >= level {
                break;
            }
        }
        last
    }

    /// Whether it could have been made of numbers, or else of the codes of so many levels.
    pub fn is_valid(&self, levels: Option<usize>) -> bool {
        let Self { tops, means, counts, deviation, worth } = self;
        ascend(tops)
            && are_finite(means, tops.len())
            && counts.len() == levels.unwrap_or(tops.len()) + 2
            && (levels.is_none() || tops.is_empty())
            && counts.iter().all(|count| (0.0..=f64::from(u32::MAX)).contains(count))
            && self.rows() >= 1.0
            && *deviation >= 0.0
            && *worth > 0.0
            && *worth <= 1.0
    }
}
