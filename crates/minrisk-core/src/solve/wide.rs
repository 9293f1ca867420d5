//! Least squares and ridge with more columns than rows, through the products of the rows.

use minrisk_kernels::{
    math::{add_scaled, dot},
    parallel::{block_rows, sweep},
    vectorized,
};

use super::{Cholesky, least_squares::Solution, spectral::eigen};
use crate::{
    data::Data,
    error::Result,
    matrix::{Design, FloatType, Grid, Matrix, row_products},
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
    /// Centring leaves `roots` in the null space. No target has a part there, so it is given this eigenvalue.
    filling: f64,
}

impl Kernel {
    pub fn compute(data: &Data, outputs: usize, intercept: bool, float_type: FloatType) -> Result<Self> {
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
        let mut matrix = row_products([n, centre.len()], float_type, &|i, columns, out| {
            let (rest, root) = (&rest[columns.clone()], roots[i]);
            vectorized! {
                data.x.read_shifted(i, columns, &centre, out, |x| x);
                for (x, rest) in out.iter_mut().zip(rest) {
                    *x = (*x - rest) * root;
                }
            }
        });
        let trace: f64 = matrix.diagonal().iter().sum();
        if !trace.is_finite() {
            return Err(data.x.why_not_finite());
        }
        let filling = if intercept { trace / n as f64 } else { 0.0 };
        (0..n).for_each(|i| add_scaled(matrix.row_mut(i), roots[i] * filling, &roots));
        Ok(Self { centre, rest, target_mean, roots, targets, matrix, filling })
    }

    /// The matrix, plus `ridge` on its diagonal.
    pub fn ridged(&self, ridge: f64) -> Grid {
        let mut matrix = self.matrix.clone();
        (0..matrix.rows()).for_each(|i| matrix[(i, i)] += ridge);
        matrix
    }

    /// A·Aᵀ itself: nothing is left along `roots` if the rows were centred, not even rounding.
    pub fn unfilled(&self) -> Grid {
        if self.filling == 0.0 {
            return self.matrix.clone();
        }
        let (roots, n) = (&self.roots, self.roots.len());
        // With r = roots and u = K·r, projecting r out of both sides leaves K − u·rᵀ − r·uᵀ + (r·u)·r·rᵀ.
        let mut along: Vec<f64> = self.matrix.iter().map(|row| dot(row, roots)).collect();
        let overlap = dot(&along, roots);
        add_scaled(&mut along, -overlap / 2.0, roots);
        Grid::from_fn(n, n, |i, j| self.matrix[(i, j)] - (along[i] * roots[j] + roots[i] * along[j]))
    }

    /// The shortest w that minimises the mean of ½(y − η)² plus ridge/2·‖w‖²: Aᵀ·(A·Aᵀ + ridge)⁻¹·y. `x` has
    /// the rows that this was computed from.
    pub fn solve(&self, x: &Matrix, ridge: f64) -> Result<Solution> {
        let (factor, mut dual) = (Cholesky::new(self.ridged(ridge), 1e-11), self.targets.clone());
        if factor.dependent().is_none() {
            (0..dual.rows()).for_each(|k| factor.solve(dual.row_mut(k)));
        } else {
            let (values, vectors) = eigen(&self.matrix)?;
            let parts = dual.times(&vectors);
            let scaled =
                |k, j: usize| if values[j] > 1e-13 * values[0] { parts[(k, j)] / (values[j] + ridge) } else { 0.0 };
            dual = Grid::from_fn(dual.rows(), values.len(), scaled).times_transposed(&vectors);
        }
        Ok(self.primal(x, &dual))
    }

    /// The fit whose coefficients are dual·A.
    pub fn primal(&self, x: &Matrix, dual: &Grid) -> Solution {
        let factors = Grid::from_fn(dual.rows(), dual.columns(), |k, i| dual[(k, i)] * self.roots[i]);
        let mut w = combine(&factors, x, &self.centre);
        (0..w.rows()).for_each(|k| add_scaled(w.row_mut(k), -factors.row(k).iter().sum::<f64>(), &self.rest));
        Solution { centre: self.centre.clone(), w, offsets: self.target_mean.clone() }
    }

    /// y − (matrix + ridge)·dual for the first output, from the rows themselves and so without the matrix's rounding.
    pub fn residuals(&self, x: &Matrix, ridge: f64, dual: &[f64]) -> Vec<f64> {
        let w = self.primal(x, &Grid::from_rows(dual, 1, dual.len())).w;
        let scores = Design::shifted(x, self.centre.clone()).dense().scores(&w, |_, _| {});
        let level = self.filling * dot(&self.roots, dual) - dot(w.row(0), &self.rest);
        (0..dual.len()).map(|i| self.targets[(0, i)] - self.roots[i] * (scores[i] + level) - ridge * dual[i]).collect()
    }
}

/// factors·(X − shift).
fn combine(factors: &Grid, x: &Matrix, shift: &[f64]) -> Grid {
    let (design, k, d) = (Design::shifted(x, shift.to_vec()).dense(), factors.rows(), x.columns());
    sweep(x.rows(), block_rows(design.costs().product * k, k * d), |block| {
        let mut sums = Grid::zeros(k, d);
        design.factors(k, block, |rows, x| {
            x.add_product(&Grid::from_fn(k, rows.len(), |k, at| factors[(k, rows.start + at)]), &mut sums);
        });
        sums
    })
}
