//! Exact Shapley values of scores that are a sum of terms.
//!
//! An absent column is drawn from its training values, independently of the others. A term of one column then gives it
//! the term's value less its mean. A product of several shares its value out by Shapley's formula.

use std::ops::Range;

use minrisk_kernels::{
    math::dot,
    parallel::{block_rows, fill},
};

use crate::{
    family::linear::Linear,
    features::{Column, Factor, Features, Span, Term, places},
    matrix::{Grid, Matrix},
    model::ColumnSummary,
};

/// A product has a value for each subset of its factors.
const MOST_FACTORS: usize = 4;

pub struct Additive {
    /// A row for each feature, with its coefficient in each score.
    w: Grid,
    /// The column of each feature, unless it belongs to a product.
    players: Vec<Option<usize>>,
    /// For each column, the mean of what its own features add to each score.
    means: Grid,
    products: Vec<Product>,
    /// The scores when no column is present.
    pub usual: Vec<f64>,
}

/// A term whose factors each read another column.
struct Product {
    term: Term,
    /// The position of its first feature.
    start: usize,
    /// The mean of each factor's functions.
    means: Vec<Vec<f64>>,
}

/// The column that each feature is made of, unless it is made of several. There is no answer for a kernel.
pub fn players(features: &Features, columns: &[Column], count: usize) -> Option<Vec<Option<usize>>> {
    let places = places(columns);
    let of_matrix = |j: usize| Some(places.partition_point(|place| place.end <= j));
    let (terms, spans) = match features {
        Features::Identity => return Some((0..count).map(of_matrix).collect()),
        Features::Terms { terms, spans, kernel: None } => (terms, spans),
        Features::Terms { kernel: Some(_), .. } => return None,
    };
    let of_term = |term: &Term| {
        let first = term.factors.first().map_or(0, |factor| factor.source.column);
        let player = of_matrix(first).filter(|_| term.factors.iter().all(|factor| factor.source.column == first));
        std::iter::repeat_n(player, term.width())
    };
    let of_spans: Vec<_> = spans.iter().flat_map(Span::columns).map(of_matrix).collect();
    // Where the terms have no feature, one of zeros stands in.
    let of_terms = terms.iter().flat_map(of_term).chain([Some(0)]).take(count - of_spans.len());
    Some(of_terms.chain(of_spans).collect())
}

impl Additive {
    /// There is none for a kernel, nor for a product that reads a column twice. Without `summaries`, absent is 0.
    pub fn new(linear: &Linear, features: &Features, columns: &[Column], summaries: &[ColumnSummary]) -> Option<Self> {
        let (players, places) = (players(features, columns, linear.centre.len())?, places(columns));
        // A row in which each number has its mean, which is right for all that is linear in it.
        let mut row = vec![0.0; places.last().map_or(0, |place| place.end)];
        for ((summary, column), place) in summaries.iter().zip(columns).zip(&places) {
            if column.is_vector() {
                row[place.start..][..summary.mean.len()].copy_from_slice(&summary.mean);
            } else {
                let known = summary.marginals[0].shares().filter(|(value, _)| !value.is_nan());
                row[place.start] = known.map(|(value, share)| value * share).sum();
            }
        }
        let mut mean_features = features.apply(&Matrix::by_rows(&row, row.len()).ok()?).row(0);
        let mut mean_of = |term: &Term, column: usize| {
            let (mut mean, at_mean) = (vec![0.0; term.width()], row[column]);
            let marginal = summaries.get(column).filter(|_| !columns[column].is_vector()).map(|of| &of.marginals[0]);
            for (value, share) in marginal.map_or(vec![(at_mean, 1.0)], |marginal| marginal.shares().collect()) {
                row[column] = value;
                term.emit(&row, |j, value| mean[j] += share * value);
            }
            row[column] = at_mean;
            mean
        };
        let (mut products, mut start) = (vec![], 0);
        for term in if let Features::Terms { terms, .. } = features { &terms[..] } else { &[] } {
            let read: Vec<usize> = term.factors.iter().map(|factor| factor.source.column).collect();
            if read.iter().all(|column| *column == read[0]) {
                let mean = mean_of(term, read.first().copied().unwrap_or(0));
                mean_features[start..][..mean.len()].copy_from_slice(&mean);
            } else {
                let is_own = |at: usize| {
                    places.get(read[at]) == Some(&(read[at]..read[at] + 1)) && !read[..at].contains(&read[at])
                };
                if read.len() > MOST_FACTORS || !(0..read.len()).all(is_own) {
                    return None;
                }
                let alone = |Factor { source, basis }: &Factor| {
                    mean_of(&Term::single(*source, basis.clone(), 1.0), source.column)
                };
                let product = Product { term: term.clone(), start, means: term.factors.iter().map(alone).collect() };
                mean_features[product.features()].fill(0.0);
                product.emit(&[], 0, &mut |j, value| mean_features[j] = value);
                products.push(product);
            }
            start += term.width();
        }
        let (w, mut usual) = (linear.w.transposed(), linear.offsets.clone());
        let mut means = Grid::zeros(columns.len(), usual.len());
        for (j, (mean, player)) in mean_features.iter().zip(&players).enumerate() {
            usual.iter_mut().zip(w.row(j)).for_each(|(usual, w)| *usual += w * (mean - linear.centre[j]));
            if let Some(player) = *player {
                means.row_mut(player).iter_mut().zip(w.row(j)).for_each(|(sum, w)| *sum += w * mean);
            }
        }
        Some(Self { w, players, means, products, usual })
    }

    /// Row after row, each column's Shapley value of a weighted sum of the scores. Each row has its own `weights`.
    pub fn values(&self, x: &Matrix, features: &Matrix, weights: &[f64]) -> Vec<f64> {
        let (columns, scores) = (self.means.rows(), self.usual.len());
        let mut all = vec![0.0; x.rows() * columns];
        let of_products: usize = self.products.iter().map(|product| product.features().len()).sum();
        let block = block_rows((features.row_length() + columns + of_products) * (scores + 20), 0);
        fill(&mut all, columns, block, |rows, out| {
            for (i, out) in rows.zip(out.chunks_exact_mut(columns)) {
                let weights = &weights[i * scores..][..scores];
                out.iter_mut().zip(self.means.iter()).for_each(|(out, means)| *out = -dot(means, weights));
                features.entries(i, |j, value| {
                    self.players[j].into_iter().for_each(|player| out[player] += value * dot(self.w.row(j), weights));
                });
                for product in &self.products {
                    product.share_out(|column| x.get(i, column), |j| dot(self.w.row(j), weights), out);
                }
            }
        });
        all
    }
}

impl Product {
    fn features(&self) -> Range<usize> {
        self.start..self.start + self.term.width()
    }

    /// Calls `put(feature, mean)` where only the factors in the set of bits `present` have their `values`.
    fn emit(&self, values: &[f64], present: usize, put: &mut dyn FnMut(usize, f64)) {
        let mut entries = vec![(0, self.term.scale)];
        for (at, (factor, means)) in self.term.factors.iter().zip(&self.means).enumerate() {
            let mut own = vec![];
            match present >> at & 1 {
                1 => factor.basis.emit(values[at], |j, value| own.push((j, value))),
                _ => own.extend(means.iter().copied().enumerate()),
            }
            let times =
                |&(i, product): &(usize, f64)| own.iter().map(move |(j, value)| (i * means.len() + j, product * value));
            entries = entries.iter().flat_map(times).collect();
        }
        entries.into_iter().for_each(|(j, value)| put(self.start + j, value));
    }

    /// Adds each factor's Shapley value to its column's.
    fn share_out(&self, value_of: impl Fn(usize) -> f64, coefficient: impl Fn(usize) -> f64, out: &mut [f64]) {
        let factors = &self.term.factors;
        let values: Vec<f64> =
            factors.iter().map(|Factor { source, .. }| source.part.extract(value_of(source.column))).collect();
        let factorial = |n: usize| (1..=n).product::<usize>() as f64;
        // The chance that a factor joins after just these others.
        let chance =
            |others: usize| factorial(others) * factorial(factors.len() - 1 - others) / factorial(factors.len());
        for present in 0..1usize << factors.len() {
            let (mut worth, count) = (0.0, present.count_ones() as usize);
            self.emit(&values, present, &mut |j, value| worth += coefficient(j) * value);
            for (at, factor) in factors.iter().enumerate() {
                out[factor.source.column] +=
                    worth * if present >> at & 1 == 1 { chance(count - 1) } else { -chance(count) };
            }
        }
    }
}
