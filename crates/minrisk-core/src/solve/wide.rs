//! Least squares and ridge with more columns than rows, through the products of the rows.

use minrisk_kernels::{
    math::{add_scaled, dot},
    parallel::{block_rows, sweep},
};

use super::{Cholesky, least_squares::Solution, spectral::eigen};
use crate::{
    data::Data,
    error::Result,
    matrix::{Design, Grid, Matrix, row_products},
};

/// A·Aᵀ, for the centred rows A, each times the root of its share of the weight.
#[derive(Debug)]
pub struct Kernel {
    /// The mean of x is `centre + rest`, where `rest` is what rounding lost.
    centre: Vec<f64>,
    rest: Vec<f64>,
    target_mean: Vec<f64>,
    pub roots: Vec<f64>,
    /// Centred and scaled like the rows, one row for each output.
    pub targets: Grid,
    pub matrix: Grid,
}

impl Kernel {
    pub fn compute(data: &Data, outputs: usize, intercept: bool) -> Result<Self> {
        let (n, total) = (data.rows(), data.total_weight());
        let shares: Vec<f64> = (0..n).map(|i| if intercept { data.weight(i) / total } else { 0.0 }).collect();
        let (mut centre, mut rest) = (vec![0.0; data.x.columns()], vec![0.0; data.x.columns()]);
        if intercept {
            // Differences from one row, so that the mean of equal values is that value.
            let origin = data.x.row(0);
            let mean = combine(&Grid::from_rows(&shares, 1, n), &data.x, &origin);
            for (j, (origin, mean)) in origin.iter().zip(mean.row(0)).enumerate() {
                centre[j] = origin + mean;
                rest[j] = mean - (centre[j] - origin);
            }
        }
        let roots: Vec<f64> = (0..n).map(|i| (data.weight(i) / total).sqrt()).collect();
        let target_mean: Vec<f64> = (0..outputs).map(|k| dot(&shares, &data.target.output(k))).collect();
        let targets = Grid::from_fn(outputs, n, |k, i| (data.target.get(i, k) - target_mean[k]) * roots[i]);
        let mut matrix = row_products([n, centre.len()], &|i, columns, out| {
            let first = columns.start;
            out.fill(0.0);
            data.x.entries_within(i, columns, |j, x| out[j - first] = x);
            for ((x, centre), rest) in out.iter_mut().zip(&centre[first..]).zip(&rest[first..]) {
                *x = (*x - centre - rest) * roots[i];
            }
        });
        let trace: f64 = matrix.diagonal().iter().sum();
        if !trace.is_finite() {
            return Err(data.x.why_not_finite());
        }
        // Centring leaves `roots` in the null space. No target has a part there, so it may as well be filled.
        for i in (0..n).filter(|_| intercept) {
            add_scaled(matrix.row_mut(i), roots[i] * trace / n as f64, &roots);
        }
        Ok(Self { centre, rest, target_mean, roots, targets, matrix })
    }

    /// The shortest w that minimises the mean of ½(y − η)² plus ridge/2·‖w‖²: Aᵀ·(A·Aᵀ + ridge)⁻¹·y. `x` has
    /// the rows that this was computed from.
    pub fn solve(&self, x: &Matrix, ridge: f64) -> Result<Solution> {
        let (mut matrix, mut dual) = (self.matrix.clone(), self.targets.clone());
        (0..matrix.rows()).for_each(|i| matrix[(i, i)] += ridge);
        let factor = Cholesky::new(matrix, 1e-11);
        if factor.dependent().is_none() {
            (0..dual.rows()).for_each(|k| factor.solve(dual.row_mut(k)));
        } else {
            let (values, vectors) = eigen(&self.matrix)?;
            let parts = dual.times(&vectors);
            let scaled =
                |k, j: usize| if values[j] > 1e-13 * values[0] { parts[(k, j)] / (values[j] + ridge) } else { 0.0 };
            dual = Grid::from_fn(dual.rows(), values.len(), scaled).times_transposed(&vectors);
        }
        let factors = Grid::from_fn(dual.rows(), dual.columns(), |k, i| dual[(k, i)] * self.roots[i]);
        let mut w = combine(&factors, x, &self.centre);
        (0..w.rows()).for_each(|k| add_scaled(w.row_mut(k), -factors.row(k).iter().sum::<f64>(), &self.rest));
        Ok(Solution { centre: self.centre.clone(), w, offsets: self.target_mean.clone() })
    }
}

/// factors·(X − shift).
fn combine(factors: &Grid, x: &Matrix, shift: &[f64]) -> Grid {
    let (design, k, d) = (Design::shifted(x, shift.to_vec()).dense(), factors.rows(), x.columns());
    sweep(x.rows(), block_rows(design.costs().product * k, k * d), |block| {
        let mut sums = Grid::zeros(k, d);
        design.tiles(block, |rows, tile| {
            tile.add_product(&Grid::from_fn(k, rows.len(), |k, at| factors[(k, rows.start + at)]), &mut sums);
        });
        sums
    })
}
