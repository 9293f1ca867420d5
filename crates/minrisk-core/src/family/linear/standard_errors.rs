//! Standard errors of unpenalised fits. Weights count as numbers of copies.

use minrisk_kernels::math::dot;

use super::Linear;
use crate::{
    dataset::{Dataset, Frame},
    error::Result,
    matrix::Grid,
    objective::{AnyObjective, Link, Softmax, Squared},
    solve::{Cholesky, EmpiricalRisk, least_squares::Inverse},
    stats::Scatter,
};

/// The most coefficients that get standard errors.
const MOST: usize = 2000;

/// For each score, the standard errors of the intercept and of each coefficient; `None` where they are not valid.
pub fn standard_errors(
    dataset: &Dataset,
    linear: &Linear,
    objective: &AnyObjective,
    intercept: bool,
) -> Result<Option<Grid>> {
    let (k, d, total) = (linear.w.rows(), linear.w.columns(), dataset.total_weight());
    if k * d > MOST || linear.offsets.iter().any(|offset| offset.is_infinite()) {
        return Ok(None);
    }
    if linear.link == Link::Identity {
        return least_squares(dataset, linear, intercept);
    }
    let frame = Frame { shift: linear.centre.clone(), ones: intercept };
    let width = frame.columns();
    let w = |first: usize, rows: usize| {
        Grid::from_fn(rows, width, |c, j| if j < d { linear.w[(first + c, j)] } else { linear.offsets[first + c] })
    };
    let hessian = |objective: AnyObjective, outputs: &[usize], w: Grid| {
        EmpiricalRisk::new(dataset, &frame, objective, outputs).exact_hessian(&w)
    };
    let hessians = match linear.link {
        Link::Logit => vec![hessian(objective.clone(), &[1], w(0, 1))?],
        Link::Exp | Link::Sigmoid => {
            (0..k).map(|output| hessian(objective.clone(), &[output], w(output, 1))).collect::<Result<_>>()?
        }
        Link::Softmax => vec![hessian(Softmax.into(), &(0..k).collect::<Vec<_>>(), w(0, k))?],
        Link::Identity | Link::Simplex => return Ok(None),
    };
    // Softmax is estimated against its last class, and each coefficient is reported against the mean of all classes.
    let free = if linear.link == Link::Softmax { k - 1 } else { 1 };
    let factors: Vec<Cholesky> = hessians
        .iter()
        .map(|h| Cholesky::new(Grid::from_fn(free * width, free * width, |i, j| h[(i, j)]), 1e-11))
        .collect();
    if factors.iter().any(|factor| (0..free * width).any(|j| !factor.keeps(j))) {
        return Ok(None);
    }
    let error = |class: usize, at: usize| {
        let part = |j: usize| match at {
            0 if j < d => -linear.centre[j] * f64::from(intercept),
            0 => 1.0,
            _ => f64::from(j + 1 == at),
        };
        let share = |c: usize| if linear.link == Link::Softmax { f64::from(c == class) - 1.0 / k as f64 } else { 1.0 };
        let mut contrast: Vec<f64> = (0..free * width).map(|i| share(i / width) * part(i % width)).collect();
        factors[class.min(factors.len() - 1)].forward(&mut contrast);
        (dot(&contrast, &contrast) / total).sqrt()
    };
    Ok(Some(Grid::from_fn(k, d + 1, error)))
}

/// From σ²·(Xᵀ·X)⁻¹, with σ² the residual sum of squares over its degrees of freedom.
fn least_squares(dataset: &Dataset, linear: &Linear, intercept: bool) -> Result<Option<Grid>> {
    let (k, d, scatter) = (linear.w.rows(), linear.w.columns(), Scatter::compute(dataset, 0, intercept)?);
    let freedom = scatter.weight - (d + usize::from(intercept)) as f64;
    if freedom <= 0.0 {
        return Ok(None);
    }
    let inverse = Inverse::precise(dataset, &scatter, intercept)?;
    if inverse.rank < d {
        return Ok(None);
    }
    let (root, frame) = (inverse.root(), Frame { shift: linear.centre.clone(), ones: true });
    let gap: Vec<f64> = (0..d).map(|j| -scatter.shift[j] - scatter.mean[j]).collect();
    let factor = |at: usize| match at {
        0 => f64::from(intercept) * (1.0 + root.iter().map(|row| dot(row, &gap).powi(2)).sum::<f64>()),
        _ => root.iter().map(|row| row[at - 1].powi(2)).sum(),
    };
    let squares = |output: usize| {
        let w = Grid::from(vec![[linear.w.row(output), &[linear.offsets[output]]].concat()]);
        Ok(2.0 * scatter.weight * EmpiricalRisk::new(dataset, &frame, Squared, &[output]).evaluate(&w, 0.0)?.0)
    };
    let variances = (0..k).map(|output| squares(output).map(|sum| sum / freedom)).collect::<Result<Vec<f64>>>()?;
    Ok(Some(Grid::from_fn(k, d + 1, |output, at| (variances[output] * factor(at) / scatter.weight).sqrt())))
}
