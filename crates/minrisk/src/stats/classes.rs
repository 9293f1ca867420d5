//! The weight, mean and spread of each class, in one pass.

use crate::{
    data::Data,
    error::Result,
    matrix::{Design, Grid, kernels::vectorized},
    pass::{block_rows, sweep},
    whole::Pass,
};

/// Which second moments to take.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    /// The variance of each column in each class.
    Variances,
    /// One covariance within the classes.
    Pooled,
}

#[derive(Clone)]
pub struct ClassMoments {
    pub weights: Vec<f64>,
    /// Near the mean of all rows. Class means are kept relative to it, so that their differences keep their digits.
    pub centre: Vec<f64>,
    /// One row for each class, relative to `centre`.
    pub means: Grid,
    /// A row of variances for each class, or the pooled covariance; divided by the weight.
    pub spread: Grid,
}

impl ClassMoments {
    pub fn of(data: &Data, codes: &[u32], spread: Spread) -> Result<Self> {
        let (weights, d) = (data.class_weights(), data.x.columns());
        let k = weights.len();
        // Sums are about a row of the class, so a column that is constant there has a variance of exactly 0.
        let (mut origins, mut seen) = (Grid::zeros(k, d), vec![false; k]);
        for (i, &code) in codes.iter().enumerate() {
            if !std::mem::replace(&mut seen[code as usize], true) {
                data.x.read_row(i, origins.row_mut(code as usize));
            }
        }
        let pass = || Pass::ClassMoments { origins: origins.clone(), pooled: spread == Spread::Pooled };
        let sums = data.sum(pass, || Self::sums(data, &origins, spread))?;
        let [mut means, mut second] = sums.try_into().expect("two grids");
        if spread == Spread::Pooled {
            second.mirror();
        }
        if !second.iter().flatten().all(|square| square.is_finite()) {
            return Err(data.x.why_not_finite());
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
        let first = origins.row(codes[0] as usize);
        let offset = |j: usize| (0..k).map(|c| weights[c] * (origins[(c, j)] - first[j] + means[(c, j)])).sum::<f64>();
        let centre: Vec<f64> = (0..d).map(|j| first[j] + offset(j) / total).collect();
        let means = Grid::from_fn(k, d, |c, j| if seen[c] { origins[(c, j)] - centre[j] + means[(c, j)] } else { 0.0 });
        Ok(Self { weights, centre, means, spread })
    }

    /// With each row less its class's origin: Σ x for each class, and Σ x² for each or the lower triangle of Σ x·xᵀ.
    pub fn sums(data: &Data, origins: &Grid, spread: Spread) -> Result<Vec<Grid>> {
        let (k, d, codes) = (origins.rows(), origins.columns(), data.class_codes("a class's moments")?.0);
        let design = Design::shifted(&data.x, vec![0.0; d]).dense();
        let (height, cost) = if spread == Spread::Pooled { (d, design.gram_cost()) } else { (k, d + 8) };
        Ok(sweep(data.rows(), block_rows(cost, (k + height) * d).max(4 * Design::TALL), |block| {
            let (mut sums, mut second) = (Grid::zeros(k, d), Grid::zeros(height, d));
            let add = |rows: std::ops::Range<usize>, tile: &mut crate::matrix::Tile| {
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
        }))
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
