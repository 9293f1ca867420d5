//! The training loss of a linear model on rows in memory: its value and gradient in one pass, and its Hessian weights.

use std::{borrow::Cow, ops::Range};

use minrisk_kernels::{
    math::sum_pairs,
    parallel::{block_rows, each, pieces, sweep},
    vectorized,
};
use serde::{Deserialize, Serialize};

use crate::{
    data::{Data, pick},
    dataset::Frame,
    matrix::{Design, FloatType, Grid, RowCosts},
    objective::{AnyObjective, Link},
    random::generator,
};

/// What a linear model is trained on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Training {
    pub frame: Frame,
    pub objective: AnyObjective,
    /// For each score, the output or the class that it stands for. Several are classes, in ascending order.
    pub outputs: Vec<usize>,
}

impl Training {
    /// Whether it can be applied to these rows with these coefficients.
    pub fn suits(&self, data: &Data, w: &Grid) -> bool {
        let (outputs, k) = (&self.outputs, data.target.width());
        let is_scored = |&code: &u32| outputs.binary_search(&(code as usize)).is_ok();
        let fits_targets = match self.objective.link(data.target.is_classes()) {
            Link::Softmax => {
                data.target.is_classes()
                    && outputs.len() > 1
                    && (outputs.len() == k || data.codes().iter().all(is_scored))
            }
            Link::Identity | Link::Exp | Link::Logit | Link::Simplex | Link::Sigmoid => outputs.len() == 1,
        };
        let ascend = outputs.is_sorted_by(|a, b| a < b) && outputs.last().is_some_and(|&last| last < k);
        ascend
            && fits_targets
            && self.frame.suits(data)
            && [w.rows(), w.columns()] == [outputs.len(), self.frame.columns()]
    }

    /// Each row's target, as an [`Objective`](crate::objective::Objective) takes it.
    fn targets<'a>(&self, data: &'a Data) -> Cow<'a, [f64]> {
        match self.outputs[..] {
            [output] => data.target.output(output),
            _ => data.codes().iter().map(|&code| self.outputs.partition_point(|&k| k < code as usize) as f64).collect(),
        }
    }
}

/// The loss of each row, as a function of coefficients that have one row for each score.
pub struct RowLosses<'a> {
    pub design: Design<'a>,
    objective: AnyObjective,
    /// The number of scores of a row.
    pub scores: usize,
    targets: Cow<'a, [f64]>,
    weights: Option<Cow<'a, [f64]>>,
    pub total_weight: f64,
    /// The mean of the lowest loss that each row allows.
    pub least: f64,
}

impl<'a> RowLosses<'a> {
    pub fn new(data: &'a Data, training: &Training) -> Self {
        let losses = Self {
            design: training.frame.design(&data.x),
            objective: training.objective.clone(),
            scores: training.outputs.len(),
            targets: training.targets(data),
            weights: data.weights.as_deref().map(Into::into),
            total_weight: 0.0,
            least: 0.0,
        };
        losses.with_totals()
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let losses = Self {
            design: self.design.select(rows),
            objective: self.objective.clone(),
            targets: pick(&self.targets, 1, rows).into(),
            weights: self.weights.as_deref().map(|weights| pick(weights, 1, rows).into()),
            ..*self
        };
        losses.with_totals()
    }

    fn with_totals(mut self) -> Self {
        self.total_weight = self.weights.as_ref().map_or(self.rows() as f64, |weights| weights.iter().sum());
        let sum = |rows: Range<usize>| rows.map(|i| self.share(i) * self.objective.least(self.targets[i])).sum();
        self.least = sweep(self.rows(), 1 << 15, sum);
        self
    }

    pub fn rows(&self) -> usize {
        self.design.rows()
    }

    /// A row's share of the total weight.
    #[inline(always)]
    pub fn share(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row]) / self.total_weight
    }

    /// The mean target of one score.
    pub fn target_mean(&self, score: usize) -> f64 {
        let target =
            |i: usize| if self.scores > 1 { f64::from(self.targets[i] == score as f64) } else { self.targets[i] };
        sweep(self.rows(), 1 << 16, |rows| rows.map(|i| self.share(i) * target(i)).sum::<f64>())
    }

    fn row_cost(&self) -> usize {
        gradient_cost(self.design.costs(), self.scores)
    }

    /// The weighted sum of the loss above its least, and its gradient.
    pub fn sums(&self, w: &Grid) -> (f64, Grid) {
        let (k, d, height) = (w.rows(), w.columns(), self.design.tile_rows());
        let (sum, gradient) = sweep(self.design.rows(), block_rows(self.row_cost(), k * d), |block| {
            let (mut sum, mut gradient) = (0.0, Grid::zeros(k, d));
            let (mut scores, mut values, ones) = (Grid::zeros(k, height), vec![0.0; height], vec![1.0; height]);
            self.design.factors(k, block, |rows, x| {
                x.times(w, &mut scores);
                self.objective.values_and_gradients(&self.targets[rows.clone()], &mut scores, &mut values);
                let weights = self.weights.as_ref().map_or(&ones[..rows.len()], |weights| &weights[rows]);
                vectorized! {
                    sum += sum_pairs(weights, &values, |weight, value| weight * value);
                    for class in 0..if self.weights.is_some() { k } else { 0 } {
                        scores.row_mut(class).iter_mut().zip(weights).for_each(|(gradient, weight)| *gradient *= weight);
                    }
                }
                x.add_product(&scores, &mut gradient);
            });
            (sum, gradient)
        });
        (sum - self.least * self.total_weight, gradient)
    }

    /// What the Hessian at `w` is made from.
    pub fn hessian_weights(&self, w: &Grid) -> HessianWeights<'_> {
        let values = match self.objective.constant_hessian() {
            Some(constant) => vec![constant; self.rows()],
            None => self.design.scores(w, |rows, scores| self.objective.hessians(&self.targets[rows], scores)),
        };
        HessianWeights { losses: self, values }
    }
}

/// Roughly the cycles that the loss and the gradient of one row take.
pub fn gradient_cost(costs: RowCosts, scores: usize) -> usize {
    costs.product * (2 + scores) + 10 * scores
}

/// The most that the score of any of these rows is from 0.
pub fn largest_score(design: &Design, w: &Grid) -> f64 {
    let of_block = |at: usize| {
        let (mut largest, mut scores) = (0.0f64, Grid::zeros(w.rows(), design.tile_rows()));
        design.tiles(at << 13..design.rows().min((at + 1) << 13), |_, tile| {
            tile.times(w, &mut scores);
            largest = scores.iter().flatten().fold(largest, |largest, score| largest.max(score.abs()));
        });
        largest
    };
    each(design.rows().div_ceil(1 << 13), of_block).into_iter().fold(0.0, f64::max)
}

/// For each row, the second derivative of its loss, or for softmax its probabilities.
pub struct HessianWeights<'a> {
    pub losses: &'a RowLosses<'a>,
    pub values: Vec<f64>,
}

impl HessianWeights<'_> {
    /// The size of a row's weight in the Hessian's block for two scores. For different scores its sign is negative.
    #[inline(always)]
    pub fn weight(&self, row: usize, a: usize, b: usize) -> f64 {
        self.losses.share(row)
            * match self.losses.scores {
                1 => self.values[row].max(0.0),
                k if a == b => self.values[row * k + a] * (1.0 - self.values[row * k + a]),
                k => self.values[row * k + a] * self.values[row * k + b],
            }
    }

    /// If all rows have the same probabilities, as at a first guess: each class's block as a multiple of the first class's.
    pub fn block_ratios(&self) -> Option<Vec<f64>> {
        let first = self.values.get(..self.losses.scores).filter(|first| first.len() > 1)?;
        let variances = first.iter().map(|p| p * (1.0 - p));
        let unit = variances.clone().next().filter(|&unit| unit > 0.0)?;
        self.values.chunks(first.len()).all(|row| row == first).then(|| variances.map(|own| own / unit).collect())
    }

    /// The Hessian's diagonal Σ weight·x², and Σ weight·x, each shaped like the coefficients.
    pub fn diagonal(&self) -> (Grid, Grid) {
        let (design, k) = (&self.losses.design, self.losses.scores);
        sweep(design.rows(), block_rows(self.losses.row_cost(), k * design.columns()), |block| {
            let [mut squares, mut sums, mut weights] =
                [design.columns(), design.columns(), design.tile_rows()].map(|width| Grid::zeros(k, width));
            design.tiles(block, |rows, tile| {
                for class in 0..k {
                    let own = weights.row_mut(class).iter_mut().zip(rows.clone());
                    own.for_each(|(out, i)| *out = self.weight(i, class, class));
                }
                tile.add_product(&weights, &mut sums);
                tile.map(|_, x| x * x);
                tile.add_product(&weights, &mut squares);
            });
            (squares, sums)
        })
    }

    /// Σ weight·x·xᵀ for two scores, from about `budget` rows drawn in proportion to their weights. Only the products
    /// of such a sample are in `float_type`.
    pub fn block(&self, [a, b]: [usize; 2], budget: usize, float_type: FloatType) -> Grid {
        let design = &self.losses.design;
        let weights = (0..design.rows()).map(|i| self.weight(i, a, b));
        if budget >= design.rows() {
            return design.gram(Some(&weights.collect::<Vec<_>>()));
        }
        let quantum = weights.clone().sum::<f64>() / budget as f64;
        let (mut rows, mut kept, mut random) = (vec![], vec![], generator(0));
        // Systematic sampling, with a new phase now and then so that periodic rows cannot fall in step.
        for run in pieces(0..design.rows(), 4 * design.rows() / budget) {
            let mut carried = quantum * rand::RngExt::random::<f64>(&mut random);
            for (i, weight) in run.map(|i| (i as u32, self.weight(i, a, b))) {
                carried += weight.min(quantum);
                if carried >= quantum && weight > 0.0 {
                    carried -= quantum;
                    rows.push(i);
                    kept.push(weight.max(quantum));
                }
            }
        }
        match float_type {
            FloatType::F32 => design.select(&rows).rough_gram(&kept),
            FloatType::F64 => design.select(&rows).gram(Some(&kept)),
        }
    }
}
