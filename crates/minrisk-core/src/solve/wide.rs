//! Least squares and ridge with more columns than rows, through the products of the rows.

use minrisk_kernels::math::{add_scaled, dot};

use super::{Cholesky, least_squares::Solution, spectral::eigen};
use crate::{
    data::Data,
    error::Result,
    matrix::{Design, Grid},
};

/// The centred rows A, each times the root of its share of the weight, and A·Aᵀ.
#[derive(Debug)]
pub struct Kernel {
    centre: Vec<f64>,
    target_mean: Vec<f64>,
    rows: Grid,
    pub roots: Vec<f64>,
    /// Centred and scaled like the rows, one row for each output.
    pub targets: Grid,
    pub matrix: Grid,
}

impl Kernel {
    pub fn compute(data: &Data, outputs: usize, intercept: bool) -> Result<Self> {
        let (n, total) = (data.rows(), data.total_weight());
        let shares: Vec<f64> = (0..n).map(|i| if intercept { data.weight(i) / total } else { 0.0 }).collect();
        let mut centre = if intercept { data.x.row(0) } else { vec![0.0; data.x.columns()] };
        let (mut rows, mut mean) = (Design::shifted(&data.x, centre.clone()).to_grid(), vec![0.0; centre.len()]);
        rows.iter().zip(&shares).for_each(|(row, &share)| add_scaled(&mut mean, share, row));
        add_scaled(&mut centre, 1.0, &mean);
        let roots: Vec<f64> = (0..n).map(|i| (data.weight(i) / total).sqrt()).collect();
        (0..n).for_each(|i| rows.row_mut(i).iter_mut().zip(&mean).for_each(|(x, mean)| *x = (*x - mean) * roots[i]));
        let target_mean: Vec<f64> = (0..outputs).map(|k| dot(&shares, &data.target.output(k))).collect();
        let targets = Grid::from_fn(outputs, n, |k, i| (data.target.get(i, k) - target_mean[k]) * roots[i]);
        let mut matrix = rows.row_products();
        let trace: f64 = matrix.diagonal().iter().sum();
        if !trace.is_finite() {
            return Err(data.x.why_not_finite());
        }
        // Centring leaves `roots` in the null space. No target has a part there, so it may as well be filled.
        for i in (0..n).filter(|_| intercept) {
            add_scaled(matrix.row_mut(i), roots[i] * trace / n as f64, &roots);
        }
        Ok(Self { centre, target_mean, rows, roots, targets, matrix })
    }

    /// The shortest w that minimises the mean of ½(y − η)² plus ridge/2·‖w‖²: Aᵀ·(A·Aᵀ + ridge)⁻¹·y.
    pub fn solve(&self, ridge: f64) -> Result<Solution> {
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
        Ok(Solution { centre: self.centre.clone(), w: dual.times(&self.rows), offsets: self.target_mean.clone() })
    }
}
