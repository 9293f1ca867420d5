//! A mean training loss over a design: its value and gradient in one pass.

use crate::{
    data::{Data, Target, pick},
    datafit::{Datafit, Logistic, Poisson, Squared},
    matrix::{
        Design, Grid,
        kernels::{math::sum_pairs, vectorized},
    },
    pass::{block_rows, each, pieces, sweep},
    random::spread,
    stats::softmax,
    whole::{Frame, Pass, Training, Whole},
};
use std::borrow::Cow;

/// The loss of each row, with its targets.
#[derive(Clone)]
pub enum RowLoss<'a> {
    Scalar {
        datafit: &'a dyn Datafit,
        targets: Cow<'a, [f64]>,
    },
    /// −ln P(y) with P(k) ∝ e^ηₖ.
    Softmax {
        codes: Cow<'a, [u32]>,
        classes: usize,
    },
}

/// The weighted mean of a row loss, as a function of coefficients that have one row for each score.
pub struct Objective<'a> {
    pub design: Design<'a>,
    pub loss: RowLoss<'a>,
    weights: Option<Cow<'a, [f64]>>,
    pub total_weight: f64,
    /// The mean of the lowest loss that each row allows.
    pub least: f64,
    /// If the rows only stand in for others: those, and the loss as they are told it.
    pub whole: Option<(Whole<'a>, Training)>,
    /// Of those rows, each part takes one in this many.
    step: usize,
    /// Whether the loss is known to be the squared one, whose curvature takes no pass.
    is_squared: bool,
}

impl<'a> Objective<'a> {
    /// The weighted mean of a known loss over all the rows of `data`.
    pub fn of(data: &'a Data, design: Design<'a>, training: &Training) -> Self {
        let scalar = |datafit, output| RowLoss::Scalar { datafit, targets: data.target.output(output) };
        let loss = match (training, &data.target) {
            (&Training::Squared(output), _) => scalar(&Squared as &dyn Datafit, output),
            (&Training::Logistic(class), _) => scalar(&Logistic, class),
            (&Training::Poisson(output), _) => scalar(&Poisson, output),
            (Training::Softmax(present), Target::Classes { codes, labels }) => {
                let place = |&code: &u32| present.partition_point(|&class| class < code as usize) as u32;
                let codes =
                    if present.len() == labels.len() { codes[..].into() } else { codes.iter().map(place).collect() };
                RowLoss::Softmax { codes, classes: present.len() }
            }
            (Training::Softmax(_), _) => unreachable!("softmax is of classes"),
        };
        let whole = data.whole.map(|whole| (whole, training.clone()));
        Self {
            whole,
            is_squared: matches!(training, Training::Squared(_)),
            ..Self::new(design, loss, data.weights.as_deref().map(Into::into))
        }
    }

    pub fn new(design: Design<'a>, loss: RowLoss<'a>, weights: Option<Cow<'a, [f64]>>) -> Self {
        let total_weight = weights.as_ref().map_or(design.rows() as f64, |weights| weights.iter().sum());
        let mut objective =
            Self { design, loss, weights, total_weight, least: 0.0, whole: None, step: 1, is_squared: false };
        if let RowLoss::Scalar { datafit, targets } = &objective.loss {
            let sum = |rows: std::ops::Range<usize>| rows.map(|i| objective.share(i) * datafit.least(targets[i])).sum();
            objective.least = sweep(targets.len(), 1 << 15, sum);
        }
        objective
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let loss = match &self.loss {
            RowLoss::Scalar { datafit, targets } => {
                RowLoss::Scalar { datafit: *datafit, targets: pick(targets, 1, rows).into() }
            }
            RowLoss::Softmax { codes, classes } => {
                RowLoss::Softmax { codes: pick(codes, 1, rows).into(), classes: *classes }
            }
        };
        Self::new(self.design.select(rows), loss, self.weights.as_deref().map(|weights| pick(weights, 1, rows).into()))
    }

    /// The number of rows that a pass goes over.
    pub fn rows(&self) -> usize {
        self.whole.as_ref().map_or(self.design.rows(), |(whole, _)| whole.census.rows / self.step)
    }

    /// The same on one row in `step`, spread evenly.
    pub fn thinned(&self, step: usize) -> Self {
        let rows = self.design.rows();
        if self.whole.is_some() {
            return Self { whole: self.whole.clone(), step: step * self.step, ..self.select(&spread(rows, rows, 0)) };
        }
        let mut sample = self.select(&spread(rows, rows / step, 0));
        sample.design.x = sample.design.x.gathered();
        sample
    }

    /// How a part makes its design.
    pub fn frame(&self) -> Frame {
        Frame::of(&self.design).thinned(self.step)
    }

    /// The number of scores of a row.
    pub fn scores(&self) -> usize {
        match self.loss {
            RowLoss::Scalar { .. } => 1,
            RowLoss::Softmax { classes, .. } => classes,
        }
    }

    /// A row's share of the total weight.
    #[inline(always)]
    pub fn share(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row]) / self.total_weight
    }

    /// A score that suits all rows alike, to start from.
    pub fn best_constant(&self, class: usize) -> f64 {
        let mean = |term: &(dyn Fn(usize) -> f64 + Sync)| {
            sweep(self.design.rows(), 1 << 16, |rows| rows.map(|i| self.share(i) * term(i)).sum::<f64>())
        };
        match &self.loss {
            RowLoss::Softmax { codes, .. } => mean(&|i| f64::from(codes[i] as usize == class)).ln(),
            RowLoss::Scalar { datafit, targets } => datafit.start(mean(&|i| targets[i])),
        }
    }

    /// Roughly the cycles that [`Self::evaluate`] takes for a row.
    pub fn row_cost(&self) -> usize {
        self.design.row_cost() * (2 + self.scores()) + 10 * self.scores()
    }

    /// The mean loss above its least, plus l2/2·‖w‖², and the gradient.
    pub fn evaluate(&self, w: &Grid, l2: f64) -> (f64, Grid) {
        let (sum, mut gradient) = match &self.whole {
            None => self.sums(w),
            Some(_) if !w.iter().flatten().all(|w| w.is_finite()) => return (f64::NAN, w.clone()),
            Some((whole, training)) => {
                let mut sums = (whole.ask)(Pass::Value(self.frame(), training.clone(), w.clone())).added;
                (sums[0][(0, 0)], sums.remove(1))
            }
        };
        gradient.scale(1.0 / self.total_weight);
        let (mut value, penalised) = (sum / self.total_weight, self.design.x.columns());
        vectorized!(for class in 0..w.rows() {
            let w = &w.row(class)[..penalised];
            value += 0.5 * l2 * sum_pairs(w, w, |a, b| a * b);
            gradient.row_mut(class).iter_mut().zip(w).for_each(|(slope, w)| *slope += l2 * w);
        });
        (value, gradient)
    }

    /// The weighted sum of the loss above its least, and its gradient.
    fn sums(&self, w: &Grid) -> (f64, Grid) {
        let (k, d, height) = (w.rows(), w.columns(), self.design.tile_rows());
        let (sum, gradient) = sweep(self.design.rows(), block_rows(self.row_cost(), k * d), |block| {
            let (mut sum, mut gradient) = (0.0, Grid::zeros(k, d));
            let (mut scores, mut values, ones) = (Grid::zeros(k, height), vec![0.0; height], vec![1.0; height]);
            self.design.tiles(block, |rows, tile| {
                tile.times(w, &mut scores);
                match &self.loss {
                    RowLoss::Scalar { datafit, targets } => {
                        datafit.values_and_slopes(&targets[rows.clone()], scores.row_mut(0), &mut values)
                    }
                    RowLoss::Softmax { codes, .. } => {
                        softmax(&mut scores, &codes[rows.clone()], &mut values);
                        codes[rows.clone()].iter().enumerate().for_each(|(i, &code)| scores[(code as usize, i)] -= 1.0);
                    }
                }
                let weights = self.weights.as_ref().map_or(&ones[..rows.len()], |weights| &weights[rows]);
                vectorized! {
                    sum += sum_pairs(weights, &values, |weight, value| weight * value);
                    for class in 0..if self.weights.is_some() { k } else { 0 } {
                        scores.row_mut(class).iter_mut().zip(weights).for_each(|(slope, weight)| *slope *= weight);
                    }
                }
                tile.add_product(&scores, &mut gradient);
            });
            (sum, gradient)
        });
        (sum - self.least * self.total_weight, gradient)
    }

    /// The most that any row's score is from 0.
    pub fn largest_score(&self, w: &Grid) -> f64 {
        match &self.whole {
            None => largest_score(&self.design, w),
            Some((whole, _)) => (whole.ask)(Pass::LargestScore(Frame::of(&self.design), w.clone())).highest[0][(0, 0)],
        }
    }

    /// What the Hessian at `w` is made from.
    pub fn curvature(&self, w: &Grid) -> Curvature<'_> {
        if self.is_squared {
            return Curvature { objective: self, values: vec![1.0; self.design.rows()] };
        }
        let values = self.design.scores(w, |rows, scores| match &self.loss {
            RowLoss::Scalar { datafit, targets } => datafit.curvatures(&targets[rows], scores.row_mut(0)),
            RowLoss::Softmax { .. } => softmax(scores, &[], &mut vec![0.0; scores.columns()]),
        });
        Curvature { objective: self, values }
    }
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

/// For each row, its curvature, or for softmax its probabilities.
pub struct Curvature<'a> {
    pub objective: &'a Objective<'a>,
    pub values: Vec<f64>,
}

impl Curvature<'_> {
    /// The size of a row's weight in the Hessian's block for two scores. For different scores its sign is negative.
    #[inline(always)]
    pub fn weight(&self, row: usize, a: usize, b: usize) -> f64 {
        self.objective.share(row)
            * match self.objective.scores() {
                1 => self.values[row].max(0.0),
                k if a == b => self.values[row * k + a] * (1.0 - self.values[row * k + a]),
                k => self.values[row * k + a] * self.values[row * k + b],
            }
    }

    /// The Hessian's diagonal Σ weight·x², and Σ weight·x, each shaped like the coefficients.
    pub fn diagonal(&self) -> (Grid, Grid) {
        let (design, k) = (&self.objective.design, self.objective.scores());
        sweep(design.rows(), block_rows(self.objective.row_cost(), k * design.columns()), |block| {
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

    /// Σ weight·x·xᵀ for two scores, from about `budget` rows drawn in proportion to their weights.
    pub fn block(&self, a: usize, b: usize, budget: usize) -> Grid {
        let design = &self.objective.design;
        let weights = (0..design.rows()).map(|i| self.weight(i, a, b));
        if budget >= design.rows() {
            return design.gram(Some(&weights.collect::<Vec<_>>()));
        }
        let quantum = weights.clone().sum::<f64>() / budget as f64;
        let (mut rows, mut kept, mut random) = (vec![], vec![], crate::random::generator(0));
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
        design.select(&rows).gram(Some(&kept))
    }
}
