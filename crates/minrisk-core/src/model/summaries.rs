//! What a model remembers of its training rows: each column's distribution, and that of its answers.
//!
//! New rows are tested for drift against these, and an explanation says how a row differs from them.

use std::ops::Range;

use minrisk_kernels::parallel::each;

use super::Marginal;
use crate::{
    data::Data,
    decide::Conditional,
    features::{Column, Kind, places},
    matrix::Matrix,
    random::{mix, spread},
    risk::Units,
    validity::are_finite,
};

/// The values that are read for all columns together, and the fewest and the most rows.
const ALL_VALUES: usize = 2_000_000;
const ROWS: [usize; 2] = [1000, 20_000];
/// The bins of all numbers together, and the fewest and the most of one.
const ALL_BINS: usize = 32_000;
const BINS: [usize; 2] = [4, 32];
/// A vector is summarised by so many sums of its entries, with random signs.
const PROJECTIONS: usize = 8;
/// Of a sparse vector, only the commonest entries are summed. Rare n-grams are in it only because a training text had them.
const COMMON_ENTRIES: usize = 128;

#[derive(Clone, Debug)]
pub struct Summaries {
    /// There are none if the inputs are many sparse numbers.
    pub columns: Vec<ColumnSummary>,
    /// For each class's probability or each target, the mean and the standard deviation of the out-of-fold answers.
    pub answers: Vec<[f64; 2]>,
    /// How many independent rows those answers are worth.
    pub answered: usize,
}

#[derive(Clone, Debug)]
pub struct ColumnSummary {
    /// That of its value, or for a vector one for each projection.
    pub marginals: Vec<Marginal>,
    /// For a sparse vector, the ascending positions in it of the entries that are projected.
    pub entries: Vec<u32>,
    /// For a dense vector, its mean.
    pub mean: Vec<f64>,
}

impl Summaries {
    /// `answer` holds out-of-fold answers for some or all of these examples.
    pub fn new(data: &Data, columns: &[Column], answer: &Conditional) -> Self {
        let count = (ALL_VALUES / data.x.row_length().max(1)).clamp(ROWS[0], ROWS[1]);
        let sample = data.select(&spread(data.rows(), count, 0));
        let groups = sample.groups.is_some().then(|| Units::new(&Data { weights: None, ..sample.clone() }));
        let (means, outputs) = (answer.means(), answer.values().1);
        let rows = means.len() / outputs;
        let moments = |output: usize| {
            let own = || means[output..].iter().step_by(outputs);
            let mean = own().sum::<f64>() / rows as f64;
            [mean, (own().map(|answer| (answer - mean).powi(2)).sum::<f64>() / rows as f64).sqrt()]
        };
        Self {
            columns: ColumnSummary::all(&sample.x, columns, groups.as_ref()),
            answers: (0..outputs).map(moments).collect(),
            answered: groups.map_or(rows, |groups| groups.effective_count().clamp(1, rows)),
        }
    }

    /// Whether they could have been made of these columns, and of answers of this width.
    pub fn are_valid(&self, columns: &[Column], outputs: usize) -> bool {
        let fits = |(summary, column): (&ColumnSummary, &Column)| {
            let ColumnSummary { marginals, entries, mean } = summary;
            marginals.len() == if column.is_vector() { PROJECTIONS } else { 1 }
                && marginals.iter().all(|marginal| marginal.is_valid(column.levels().map(<[_]>::len)))
                && entries.is_sorted()
                && are_finite(mean, if matches!(column.kind, Kind::Vector(_)) { column.width() } else { 0 })
        };
        [0, columns.len()].contains(&self.columns.len())
            && self.columns.iter().zip(columns).all(fits)
            && self.answers.len() == outputs
            && self.answered > 0
    }
}

impl ColumnSummary {
    pub fn all(x: &Matrix, columns: &[Column], groups: Option<&Units>) -> Vec<Self> {
        let (places, bins) = (places(columns), (ALL_BINS / columns.len().max(1)).clamp(BINS[0], BINS[1]));
        each(columns.len(), |j| Self::new(x, &columns[j], places[j].clone(), bins, groups))
    }

    fn new(x: &Matrix, column: &Column, place: Range<usize>, bins: usize, groups: Option<&Units>) -> Self {
        let mut summary = Self { marginals: vec![], entries: vec![], mean: vec![] };
        if column.is_vector() {
            let (mut sums, mut counts) = (vec![0.0; place.len()], vec![0u32; place.len()]);
            let mut missing = counts.clone();
            for i in 0..x.rows() {
                x.entries_within(i, place.clone(), |j, value| match j - place.start {
                    j if !value.is_finite() => missing[j] += 1,
                    j => (sums[j], counts[j]) = (sums[j] + value, counts[j] + u32::from(value != 0.0)),
                });
            }
            if matches!(column.kind, Kind::Vector(_)) {
                let mean = |(sum, missing): (&f64, u32)| sum / (x.rows() - missing as usize).max(1) as f64;
                summary.mean = sums.iter().zip(missing).map(mean).collect();
            } else {
                summary.entries = (0..place.len() as u32).filter(|&j| counts[j as usize] > 0).collect();
                summary.entries.sort_by_key(|&j| !counts[j as usize]);
                summary.entries.truncate(COMMON_ENTRIES);
                summary.entries.sort_unstable();
            }
        }
        let marginal = |values: &Vec<f64>| {
            let marginal = match column.levels() {
                Some(levels) => Marginal::from_codes(values, levels.len()),
                None => Marginal::from_numbers(values, bins),
            };
            let worth = groups.map_or(1.0, |groups| {
                let bins: Vec<f64> = values.iter().map(|&value| marginal.bin(value) as f64).collect();
                groups.effective_rows(&bins).clamp(1, bins.len()) as f64 / bins.len() as f64
            });
            Marginal { worth, ..marginal }
        };
        Self { marginals: summary.values(x, column, place).iter().map(marginal).collect(), ..summary }
    }

    /// For each marginal, its value in each of these rows.
    pub fn values(&self, x: &Matrix, column: &Column, place: Range<usize>) -> Vec<Vec<f64>> {
        if !column.is_vector() {
            return vec![x.column(place.start)];
        }
        let project = |i: usize| {
            let mut sums = [0.0; PROJECTIONS];
            x.entries_within(i, place.clone(), |j, value| {
                let j = j - place.start;
                if !self.mean.is_empty() || self.entries.binary_search(&(j as u32)).is_ok() {
                    // These signs are part of the model file's format.
                    let signs = mix(0, j as u64);
                    sums.iter_mut()
                        .zip(0..)
                        .for_each(|(sum, bit)| *sum += if signs >> bit & 1 == 1 { value } else { -value });
                }
            });
            sums
        };
        let rows: Vec<_> = (0..x.rows()).map(project).collect();
        (0..PROJECTIONS).map(|at| rows.iter().map(|sums| sums[at]).collect()).collect()
    }
}
