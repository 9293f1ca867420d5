//! The weight, mean and spread of each class, in one pass.

use std::ops::Range;

use minrisk_kernels::{
    parallel::{block_rows, sweep},
    vectorized,
};
use serde::{Deserialize, Serialize};

use crate::{
    data::Data,
    dataset::{Dataset, Pass, State, Sums},
    error::{Result, garbled},
    matrix::{Design, Grid, Tile},
};

/// Which second moments to take.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Spread {
    /// The variance of each column in each class.
    Variances,
    /// One covariance within the classes.
    Pooled,
}

/// The weight, mean and spread of each class.
#[derive(Clone)]
pub struct ClassMoments {
    /// The summed weight of each class.
    pub weights: Vec<f64>,
    /// Near the mean of all rows. Class means are kept relative to it, so that their differences keep their digits.
    pub centre: Vec<f64>,
    /// One row for each class, relative to `centre`.
    pub means: Grid,
    /// A row of variances for each class, or the pooled covariance; divided by the weight.
    pub spread: Grid,
}

impl ClassMoments {
    pub(crate) fn compute(dataset: &Dataset, spread: Spread) -> Result<Self> {
        let (weights, d) = (dataset.class_weights(), dataset.columns());
        let k = weights.len();
        // Sums are about a point of the class, so a column that is constant there has a variance of exactly 0.
        let origins = dataset.class_origins(first_rows);
        let sums = dataset.sum(ClassMomentsPass { origins: origins.clone(), spread })?.added;
        let [mut means, mut second] = sums.try_into().map_err(|_| garbled())?;
        if spread == Spread::Pooled {
            second.mirror();
        }
        if !second.iter().flatten().all(|square| square.is_finite()) {
            return Err(dataset.why_not_finite());
        }
        let per_weight = |class: usize| if weights[class] > 0.0 { 1.0 / weights[class] } else { 0.0 };
        let sums = means.clone();
        (0..k).for_each(|class| means.row_mut(class).iter_mut().for_each(|mean| *mean *= per_weight(class)));
        let total: f64 = weights.iter().sum();
        let spread = match spread {
            Spread::Variances => {
                Grid::from_fn(k, d, |c, j| (second[(c, j)] * per_weight(c) - means[(c, j)].powi(2)).max(0.0))
            }
            Spread::Pooled => {
                let between = sums.transposed().times(&means);
                Grid::from_fn(d, d, |i, j| (second[(i, j)] - between[(i.max(j), i.min(j))]) / total)
            }
        };
        let first_present = || weights.iter().position(|&weight| weight > 0.0).expect("a row");
        let first = origins.row(dataset.in_memory().map_or_else(first_present, |data| data.codes()[0] as usize));
        let offset = |j: usize| (0..k).map(|c| weights[c] * (origins[(c, j)] - first[j] + means[(c, j)])).sum::<f64>();
        let centre: Vec<f64> = (0..d).map(|j| first[j] + offset(j) / total).collect();
        let means =
            Grid::from_fn(
                k,
                d,
                |c, j| if weights[c] > 0.0 { origins[(c, j)] - centre[j] + means[(c, j)] } else { 0.0 },
            );
        Ok(Self { weights, centre, means, spread })
    }

    /// With variances: makes these the moments of their own rows and those of `other`.
    pub fn absorb(&mut self, other: &Self) {
        for (c, (mine, theirs)) in
            self.weights.iter_mut().zip(&other.weights).enumerate().filter(|(_, (_, w))| **w > 0.0)
        {
            *mine += theirs;
            let share = theirs / *mine;
            for j in 0..self.centre.len() {
                let step = (other.centre[j] - self.centre[j]) + other.means[(c, j)] - self.means[(c, j)];
                self.means[(c, j)] += share * step;
                self.spread[(c, j)] =
                    (1.0 - share) * (self.spread[(c, j)] + share * step * step) + share * other.spread[(c, j)];
            }
        }
    }

    /// The variance of the class means, for each column.
    pub fn between(&self) -> Vec<f64> {
        let total: f64 = self.weights.iter().sum();
        let average = |term: &dyn Fn(usize) -> f64| {
            self.weights.iter().enumerate().map(|(c, w)| w * term(c)).sum::<f64>() / total
        };
        let heaviest =
            (0..self.weights.len()).max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b])).unwrap_or(0);
        let variance = |j: usize| {
            let step = |c: usize| self.means[(c, j)] - self.means[(heaviest, j)];
            let mean = average(&step);
            average(&|c| (step(c) - mean).powi(2))
        };
        (0..self.centre.len()).map(variance).collect()
    }
}

/// The first row of each class.
fn first_rows(data: &Data) -> Grid {
    let (mut rows, mut seen) = (Grid::zeros(data.labels().len(), data.x.columns()), vec![false; data.labels().len()]);
    for (i, &code) in data.codes().iter().enumerate() {
        if !std::mem::replace(&mut seen[code as usize], true) {
            data.x.read_row(i, rows.row_mut(code as usize));
        }
    }
    rows
}

/// With each row less its class's origin: Σ x for each class, and Σ x² for each or the lower triangle of Σ x·xᵀ.
#[derive(Serialize, Deserialize)]
pub struct ClassMomentsPass {
    origins: Grid,
    spread: Spread,
}

impl Pass for ClassMomentsPass {
    const NAME: &str = "class-moments";

    fn suits(&self, data: &Data) -> bool {
        has_row_for_each_class(&self.origins, data)
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let (origins, spread, codes) = (&self.origins, self.spread, data.codes());
        let (k, d) = (origins.rows(), origins.columns());
        let design = Design::shifted(&data.x, vec![0.0; d]).dense();
        let (height, cost) = if spread == Spread::Pooled { (d, design.costs().gram) } else { (k, d + 8) };
        let sums: Vec<Grid> = sweep(data.rows(), block_rows(cost, (k + height) * d).max(4 * Design::TALL), |block| {
            let (mut sums, mut second) = (Grid::zeros(k, d), Grid::zeros(height, d));
            let add = |rows: Range<usize>, tile: &mut Tile| {
                vectorized!(for (at, i) in rows.clone().enumerate() {
                    let (class, weight, row) = (codes[i] as usize, data.weight(i), tile.grid().row_mut(at));
                    for ((x, origin), sum) in row.iter_mut().zip(origins.row(class)).zip(sums.row_mut(class)) {
                        *x -= origin;
                        *sum += weight * *x;
                    }
                    if spread == Spread::Variances {
                        second.row_mut(class).iter_mut().zip(row).for_each(|(square, x)| *square += weight * *x * *x);
                    }
                });
                if spread == Spread::Pooled {
                    tile.add_gram(data.weights.as_deref().map(|weights| &weights[rows]), &mut second);
                }
            };
            if spread == Spread::Pooled {
                design.tall_tiles(block, add)
            } else {
                design.tiles(block, add)
            }
            vec![sums, second]
        });
        Ok(sums.into())
    }
}

/// Whether the grid holds a point of these inputs for each of their classes.
pub fn has_row_for_each_class(grid: &Grid, data: &Data) -> bool {
    data.target.is_classes() && [grid.rows(), grid.columns()] == [data.labels().len(), data.x.columns()]
}
