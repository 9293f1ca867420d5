//! LDA on more columns than a covariance can have. The n rows span at most n directions, so their products do.
//!
//! With Z the rows less their class means, scaled so that S = Zᵀ·Z, and Z·Zᵀ = U·Λ·Uᵀ:
//! S⁺ = Zᵀ·U·Λ⁻²·Uᵀ·Z, and (a·S + b·I)⁻¹ = (I − Zᵀ·U·diag(a/(a·λ + b))·Uᵀ·Z)/b.

use minrisk_kernels::math::dot;

use super::covariances::Shrinkage;
use crate::{
    dataset::Dataset,
    error::{Result, ensure, invalid},
    matrix::Grid,
    solve::{MOST_DIRECT, spectral::eigen},
    stats::{ClassMoments, Spread},
};

/// A direction of the standardised columns counts if its variance is over this: the square of scikit-learn's `tol`.
const LEAST_VARIANCE: f64 = 1e-8;

/// Whether the columns are too many for a covariance, and the rows few enough to do without one.
pub fn is_wide(dataset: &Dataset) -> bool {
    dataset.columns() > MOST_DIRECT && dataset.rows() <= MOST_DIRECT && dataset.in_memory().is_some()
}

/// The rows of [wide](is_wide) data, in place of their covariance within the classes.
pub struct Residuals {
    z: Grid,
    /// Each column's variance within the classes.
    variances: Vec<f64>,
}

impl Residuals {
    /// With the class means, whose spread is each class's variances.
    pub fn compute(dataset: &Dataset) -> Result<(ClassMoments, Self)> {
        dataset.require_classes("LDA")?;
        let (data, moments) =
            (dataset.in_memory().expect("it is wide"), ClassMoments::compute(dataset, Spread::Variances)?);
        let classes = moments.weights.iter().filter(|&&weight| weight > 0.0).count();
        ensure!(
            dataset.rows() > classes,
            "LDA needs more rows than classes to estimate a covariance, but has {classes} of each"
        );
        let (mut z, d, total) =
            (Grid::zeros(data.rows(), dataset.columns()), dataset.columns(), dataset.total_weight());
        let pooled =
            |j: usize| moments.spread.iter().zip(&moments.weights).map(|(own, weight)| own[j] * weight / total).sum();
        let variances: Vec<f64> = (0..d).map(pooled).collect();
        for (i, &class) in data.codes().iter().enumerate() {
            let (row, mean, root) = (z.row_mut(i), moments.means.row(class as usize), (data.weight(i) / total).sqrt());
            data.x.read_row(i, row);
            (0..d).for_each(|j| {
                row[j] = if variances[j] > 0.0 { root * (row[j] - moments.centre[j] - mean[j]) } else { 0.0 }
            });
        }
        Ok((moments, Self { z, variances }))
    }

    /// S⁻¹·μ for each row μ of `means`. Without shrinkage, S is inverted only where the standardised rows vary, as
    /// scikit-learn's `svd` solver does.
    pub fn solve(&self, means: &Grid, shrinkage: Shrinkage) -> Result<Grid> {
        let (d, k) = (means.columns(), means.rows());
        let (amount, goal) = match shrinkage {
            Shrinkage::ToMeanVariance(amount) => (amount, self.variances.iter().sum::<f64>() / d as f64),
            Shrinkage::ToIdentity(amount) => (amount, 1.0),
            Shrinkage::LedoitWolf => {
                return Err(invalid!(
                    "automatic shrinkage takes at most {MOST_DIRECT} columns, not {d}; give an amount from 0 to 1"
                ));
            }
        };
        ensure!((0.0..=1.0).contains(&amount), "shrinkage must lie from 0 to 1, not {amount}");
        let (a, b) = (1.0 - amount, amount * goal);
        let scale = |&variance: &f64| if b == 0.0 && variance > 0.0 { variance.sqrt().recip() } else { 1.0 };
        let scales: Vec<f64> = self.variances.iter().map(scale).collect();
        let scaled = |grid: &Grid| Grid::from_fn(grid.rows(), d, |i, j| grid[(i, j)] * scales[j]);
        let (z, means) = (scaled(&self.z), scaled(means));
        let across = z.transposed();
        let (values, u) = eigen(&z.times(&across))?;
        let factor = |value: f64| match b > 0.0 {
            true => a / (a * value.max(0.0) + b),
            false if value > LEAST_VARIANCE => value.powi(-2),
            false => 0.0,
        };
        let along = means.times(&across).times(&u);
        let along = Grid::from_fn(k, values.len(), |class, axis| along[(class, axis)] * factor(values[axis]));
        let within = along.times(&u.transposed()).times(&z);
        Ok(if b > 0.0 { Grid::from_fn(k, d, |c, j| (means[(c, j)] - within[(c, j)]) / b) } else { scaled(&within) })
    }
}

/// As [`discriminant_axes`](super::discriminant_axes), from `w`, which holds S⁻¹·μ for each centred mean μ.
pub fn wide_axes(w: &Grid, means: &Grid, priors: &[f64]) -> Result<(Grid, Vec<f64>)> {
    let k = means.rows();
    let (values, vectors) =
        eigen(&Grid::from_fn(k, k, |a, b| (priors[a] * priors[b]).sqrt() * dot(w.row(a), means.row(b))))?;
    let share = |axis: usize, class: usize| {
        if values[axis] > 0.0 { vectors[(class, axis)] * (priors[class] / values[axis]).sqrt() } else { 0.0 }
    };
    let axes = super::fit::oriented(Grid::from_fn(k, k, share).times(w), means);
    Ok((axes, values.iter().map(|value| value.max(0.0)).collect()))
}
