//! The duality gap of the elastic net: a bound on how far its objective is above the minimum.

use minrisk_kernels::math::dot;

use super::{Linear, Solved, solved::Products};
use crate::{
    dataset::{Dataset, Frame},
    error::Result,
    matrix::Grid,
    objective::Squared,
    solve::{EmpiricalRisk, Penalty},
};

impl Solved {
    /// For least squares on these rows, the gap of each output. It depends on the residuals r only through the means of r²
    /// and x·r.
    pub fn duality_gaps(&self, dataset: &Dataset) -> Result<Vec<f64>> {
        let (linear, penalty) = (&self.linear, self.penalty);
        let (squares, pulls) = match self.products.as_deref() {
            Some(Products::Tall(scatter)) => {
                let fitted = linear.w.times(&scatter.xx);
                let pulls = Grid::from_fn(fitted.rows(), fitted.columns(), |k, j| scatter.yx[(k, j)] - fitted[(k, j)]);
                let square = |(k, w)| scatter.yy[k] - dot(w, scatter.yx.row(k)) - dot(w, pulls.row(k));
                (linear.w.iter().enumerate().map(square).collect(), pulls)
            }
            Some(Products::Wide(_)) | None => residual_moments(dataset, linear)?,
        };
        Ok(linear
            .w
            .iter()
            .zip(pulls.iter())
            .zip(squares)
            .map(|((w, pull), square)| gap(w, pull, square, penalty))
            .collect())
    }
}

/// The mean of ½r² has the gradient −mean(x·r). The score at the centre is the coefficient of a column of ones.
fn residual_moments(dataset: &Dataset, linear: &Linear) -> Result<(Vec<f64>, Grid)> {
    let (frame, d) = (Frame { shift: linear.centre.clone(), ones: true }, linear.w.columns());
    let moments = |k: usize| {
        let w = Grid::from_fn(1, d + 1, |_, j| if j < d { linear.w[(k, j)] } else { linear.offsets[k] });
        let (half, gradient) = EmpiricalRisk::new(dataset, &frame, Squared, &[k]).evaluate(&w, 0.0)?;
        Ok((2.0 * half, gradient))
    };
    let (squares, gradients): (Vec<_>, Vec<_>) = (0..linear.w.rows()).map(moments).collect::<Result<_>>()?;
    Ok((squares, Grid::from_fn(gradients.len(), d, |k, j| -gradients[k][(0, j)])))
}

/// With the dual point s·r, the gap is ½(1 − s)²·r² + penalty(w) + penalty*(s·pull) − s·pull·w.
fn gap(w: &[f64], pull: &[f64], square: f64, penalty @ Penalty { l1, l2, .. }: Penalty) -> f64 {
    let sizes = || pull.iter().enumerate().map(|(j, &pull)| penalty.on(j, w.len()).allowed_pull(pull).max(0.0));
    let (s, conjugate) = match (l2 > 0.0, sizes().fold(0.0, f64::max)) {
        (true, _) => (1.0, sizes().map(|size| (size - l1).max(0.0).powi(2)).sum::<f64>() / (2.0 * l2)),
        // Without any penalty no point is feasible short of the minimum, and the squared gradient stands in.
        (false, _) if l1 == 0.0 => return sizes().map(|size| size * size).sum(),
        (false, largest) => (l1 / largest.max(l1), 0.0),
    };
    let penalty: f64 = w.iter().map(|w| l1 * w.abs() + 0.5 * l2 * w * w).sum();
    (0.5 * (1.0 - s).powi(2) * square + penalty + conjugate - s * dot(pull, w)).max(0.0)
}
