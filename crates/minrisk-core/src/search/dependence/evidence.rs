//! Tests of whether some rows are more alike than chance allows, in their targets or in their inputs.

use super::{
    Partition,
    pilot::{self, centred},
};
use crate::{
    features::{Features, Inputs, Term},
    random::{mix, shuffled, spread},
};

/// The standard errors that a sign of dependence must reach. Several are looked for in every table.
pub const BEYOND_CHANCE: f64 = 4.0;
/// A lower correlation between the residuals of a part's rows moves no risk.
const LEAST_CORRELATION: f64 = 0.02;
/// The same for the residuals of trees, which on a sample still miss some of what is smooth.
const LEAST_SURPRISE: f64 = 0.15;
/// Neighbouring values are related if their residuals correlate by so many standard errors, or by this much.
const ROUGH_ERRORS: f64 = 2.5;
const SMOOTH: f64 = 0.35;
/// So many pairs give a mean distance to a few percent.
const PAIRS: usize = 400;

pub struct Evidence<'a> {
    pub inputs: &'a Inputs<'a>,
    /// The rows that count: one of each set of copies.
    pub distinct: Vec<u32>,
    /// What distances are measured in, beside the vectors.
    terms: Vec<Term>,
}

/// How near some pairs of rows are, beside pairs of the same class that were drawn at random.
pub struct Likeness {
    /// Of the mean squared distances.
    pub ratio: f64,
    /// By how many standard errors they are nearer.
    pub errors: f64,
}

impl<'a> Evidence<'a> {
    pub fn new(inputs: &'a Inputs<'a>, copies: Option<&Partition>) -> Self {
        let distinct = copies.map_or_else(|| (0..inputs.data.rows() as u32).collect(), Partition::firsts);
        Self { inputs, distinct, terms: vec![] }
    }

    /// The same, with distances in only these of the columns, and in the vectors.
    pub fn measuring(&self, is_used: impl Fn(usize) -> bool) -> Self {
        let mut terms = self.inputs.coarse();
        terms.retain(|term| is_used(term.factors[0].source.column));
        Self { inputs: self.inputs, distinct: self.distinct.clone(), terms }
    }

    /// Whether the rows of a part share something of their targets that the columns outside `key` do not explain.
    pub fn shares_targets(&self, parts: &Partition, key: &[usize]) -> bool {
        self.are_shared(self.residuals(key), parts, LEAST_CORRELATION)
    }

    /// The same for what trees on all the columns cannot foresee of parts that they have not seen. Most parts that
    /// only the data suggests are a curve or an interaction that the linear fit missed, and this tells them apart.
    pub fn surprise_trees(&self, parts: &Partition) -> bool {
        // Trees learn too little from vectors to tell.
        if !self.inputs.spans.is_empty() || self.inputs.is_empty() {
            return true;
        }
        let data = self.inputs.data.select(&self.distinct);
        let is_first = |at: u32| mix(0, parts.of_row[self.distinct[at as usize] as usize].into()).is_multiple_of(2);
        let halves: (Vec<u32>, Vec<u32>) = (0..data.rows() as u32).partition(|&at| is_first(at));
        pilot::residuals_across(self.inputs, &data, [&halves.0, &halves.1])
            .is_none_or(|residuals| self.are_shared(residuals, parts, LEAST_SURPRISE))
    }

    /// Whether the residuals of a part's rows correlate beyond chance, and by at least so much.
    fn are_shared(&self, by_output: Vec<Vec<f64>>, parts: &Partition, correlation: f64) -> bool {
        let (mut products, mut variance, mut most) = (0.0, 0.0, 0.0);
        for residuals in by_output {
            // For each part: its rows, and the sums of r, r² and r⁴.
            let mut sums = vec![[0.0; 4]; parts.count()];
            for (&row, r) in self.distinct.iter().zip(&residuals) {
                let own = &mut sums[parts.of_row[row as usize] as usize];
                own.iter_mut().zip([1.0, *r, r * r, r.powi(4)]).for_each(|(sum, term)| *sum += term);
            }
            let mean_square = residuals.iter().map(|r| r * r).sum::<f64>() / residuals.len() as f64;
            for [rows, first, second, fourth] in sums {
                products += first * first - second;
                variance += 2.0 * (second * second - fourth);
                most += rows * (rows - 1.0) * mean_square;
            }
        }
        variance > 0.0 && products > BEYOND_CHANCE * variance.sqrt() && products > correlation * most
    }

    /// Whether the mean residuals of neighbouring values of a column are unrelated, as for a code and not for an amount.
    pub fn is_rough(&self, parts: &Partition, column: usize) -> bool {
        let (firsts, mut order) = (parts.firsts(), Vec::from_iter(0..parts.count()));
        let value = |part: usize| self.inputs.data.x.get(firsts[part] as usize, column);
        order.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let (mut products, mut squares) = (0.0, 0.0);
        for residuals in self.residuals(&[column]) {
            let mut means = vec![0.0; parts.count()];
            for (part, r) in self.distinct.iter().map(|&row| parts.of_row[row as usize] as usize).zip(residuals) {
                means[part] += r / parts.sizes[part] as f64;
            }
            products += order.windows(2).map(|pair| means[pair[0]] * means[pair[1]]).sum::<f64>();
            squares += means.iter().map(|mean| mean * mean).sum::<f64>();
        }
        products < (ROUGH_ERRORS / (parts.count() as f64).sqrt()).min(SMOOTH) * squares
    }

    /// Of the distinct rows, for each output: centred, and in units of their mean size.
    fn residuals(&self, key: &[usize]) -> Vec<Vec<f64>> {
        pilot::linear_residuals(self.inputs, &self.inputs.data.select(&self.distinct), key)
    }

    /// Of each row and another of its part and its class.
    pub fn within(&self, parts: &Partition) -> Option<Likeness> {
        self.likeness(self.mates(|row| parts.of_row[row as usize]))
    }

    /// Pairs of two classes are left out, as a class is alike in itself and no entity.
    pub fn likeness(&self, mut pairs: Vec<(u32, u32)>) -> Option<Likeness> {
        if self.terms.is_empty() && self.inputs.spans.is_empty() && !self.inputs.is_empty() {
            return None;
        }
        pairs.retain(|&(a, b)| self.class(a) == self.class(b));
        let mut others = vec![None; self.inputs.data.rows()];
        self.mates(|_| 0).into_iter().for_each(|(row, other)| others[row as usize] = Some(other));
        let chosen = spread(pairs.len(), PAIRS, 0).into_iter().map(|at| pairs[at as usize]);
        let (pairs, drawn): (Vec<_>, Vec<_>) =
            chosen.filter_map(|(a, b)| Some(((a, b), (a, others[a as usize]?)))).unzip();
        if pairs.len() < super::FEWEST_ROWS / 2 {
            return None;
        }
        let (near, usual) = (self.distances(&pairs), self.distances(&drawn));
        let (count, mut sorted) = (pairs.len() as f64, usual.clone());
        // A few far rows must not make up the means.
        let cap = *sorted.select_nth_unstable_by(usual.len() * 3 / 4, f64::total_cmp).1;
        let mean = |distances: &[f64]| distances.iter().map(|d| d.min(cap)).sum::<f64>() / count;
        let gaps = centred(near.iter().zip(&usual).map(|(near, usual)| usual.min(cap) - near.min(cap)).collect());
        let error = gaps.iter().map(|gap| gap * gap).sum::<f64>().sqrt() / count;
        let (near, usual) = (mean(&near), mean(&usual));
        (usual > 0.0).then(|| Likeness { ratio: near / usual, errors: (usual - near) / error })
    }

    /// Each distinct row with another of its class and its part, drawn at random.
    fn mates(&self, part: impl Fn(u32) -> u32) -> Vec<(u32, u32)> {
        let mut rows: Vec<u32> =
            shuffled(self.distinct.len(), 0).iter().map(|&at| self.distinct[at as usize]).collect();
        let cell = |&row: &u32| (part(row), self.class(row));
        rows.sort_by_key(cell);
        let cells = rows.chunk_by(|a, b| cell(a) == cell(b)).filter(|cell| cell.len() > 1);
        cells.flat_map(|cell| cell.iter().copied().zip(cell.iter().copied().cycle().skip(1))).collect()
    }

    fn class(&self, row: u32) -> u32 {
        self.inputs.data.codes().get(row as usize).copied().unwrap_or(0)
    }

    /// The squared distance between the standardised inputs of each pair.
    pub fn distances(&self, pairs: &[(u32, u32)]) -> Vec<f64> {
        let features = match self.inputs.is_empty() {
            true => Features::Identity,
            false => Features::Terms { terms: self.terms.clone(), spans: self.inputs.spans.clone(), kernel: None },
        };
        let mut distances = Vec::with_capacity(pairs.len());
        for some in pairs.chunks(PAIRS) {
            let rows: Vec<u32> = some.iter().flat_map(|&(a, b)| [a, b]).collect();
            let x = features.apply(&self.inputs.data.x.select(&rows));
            let mut gaps = vec![0.0; x.columns()];
            for (a, b) in (0..some.len()).map(|pair| (2 * pair, 2 * pair + 1)) {
                x.entries(a, |j, value| gaps[j] += value);
                x.entries(b, |j, value| gaps[j] -= value);
                let mut sum = 0.0;
                [a, b].into_iter().for_each(|row| x.entries(row, |j, _| sum += std::mem::take(&mut gaps[j]).powi(2)));
                distances.push(sum);
            }
        }
        distances
    }
}
