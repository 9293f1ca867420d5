//! Least squares, ridge, lasso and elastic net.

use std::sync::Arc;

use minrisk_kernels::{math::dot, parallel::each};

use super::{
    Linear, Solved,
    likelihood::iterate,
    solved::{Products, Setup, stack},
};
use crate::{
    dataset::Dataset,
    error::Result,
    matrix::{FloatType, Grid},
    objective::{Objective, Squared},
    solve::{
        EmpiricalRisk, MOST_DIRECT, Outcome, Penalty,
        coordinate::{Descent, Stored},
        dual,
        least_squares::{Inverse, Solution, tall},
        refinement,
        wide::Kernel,
    },
    stats::Scatter,
};

/// Least squares classifies through one-hot targets. A class without rows gets probability 0.
pub fn least_squares_form(dataset: &Dataset, mut solution: Solution) -> Linear {
    let absent = solution.offsets.iter_mut().zip(dataset.class_weights()).filter(|(_, weight)| *weight == 0.0);
    absent.for_each(|(offset, _)| *offset = f64::NEG_INFINITY);
    Linear::new(solution, Squared.link(dataset.has_classes()))
}

/// The mean of ½(y − η)² plus each penalty in turn.
pub fn fit_least_squares(dataset: &Dataset, penalties: &[Penalty], setup: Setup) -> Result<Vec<Solved>> {
    let (d, outputs, in_memory) = (dataset.columns(), dataset.outputs(), dataset.in_memory());
    // Rows in partitions cannot be multiplied with each other, so they count as many.
    let n = if in_memory.is_some() { dataset.rows() } else { dataset.rows().max(d) };
    let (smooth, exact) = (penalties.iter().all(|p| p.is_smooth()), penalties.iter().all(|p| p.l2 == 0.0));
    // A direct method costs this many passes, and an iterative one some hundreds for each output.
    let costs = dataset.row_costs(&dataset.frame(false));
    let (side, cycles) = if d <= n { (d, n * costs.gram) } else { (n, n.saturating_mul(n * d) / 6) };
    let passes = cycles.saturating_add(side.saturating_pow(3) / 25) / (3 * n * costs.product * outputs);
    let direct = side <= 500
        || (side <= MOST_DIRECT
            && n.min(d) * d <= 1 << 28
            && (passes <= 400 || (smooth && exact) || in_memory.is_none()));
    let finish = |solution, outcome| Solved::new(least_squares_form(dataset, solution), outcome);
    if let Some(data) = in_memory.filter(|data| dual::suits(data, penalties, setup.intercept, setup.stop)) {
        return Ok(dual::squares(data, penalties)?.into_iter().map(|(s, o)| finish(s, o)).collect());
    }
    // Each output and each penalty would need passes of its own to be refined.
    if let Some(data) = in_memory.filter(|_| direct && smooth && outputs * penalties.len() == 1 && !setup.with_errors) {
        let (intercept, ridge) = (setup.intercept, penalties[0].l2);
        let refined = match d > n {
            true => refinement::wide(data, intercept, ridge).map(|(fit, kernel)| (fit, Products::Wide(kernel))),
            false => refinement::tall(dataset, data, intercept, ridge).map(|(fit, sums)| (fit, Products::Tall(sums))),
        };
        if let Some((solution, products)) = refined {
            return Ok(solved_from(vec![finish(solution, Outcome::default())], products));
        }
    }
    if let Some(data) = in_memory.filter(|_| direct && smooth && d > n) {
        let kernel = Kernel::compute(data, outputs, setup.intercept, FloatType::F64)?;
        let fits = penalties.iter().map(|penalty| Ok(finish(kernel.solve(&data.x, penalty.l2)?, Outcome::default())));
        return Ok(solved_from(fits.collect::<Result<_>>()?, Products::Wide(kernel)));
    }
    if !direct || d > n.max(200) {
        let frame = dataset.frame(setup.intercept);
        let path = |k| iterate(&EmpiricalRisk::new(dataset, &frame, Squared, &[k]), penalties, setup, k, false);
        let paths = each(outputs, path).into_iter().collect::<Result<Vec<_>>>()?;
        return Ok((0..penalties.len())
            .map(|at| stack(paths.iter().map(|path| &path[at])))
            .map(|(s, o)| finish(s, o))
            .collect());
    }
    let scatter = Scatter::compute(dataset, outputs, setup.intercept)?;
    let mut w = setup
        .start
        .filter(|start| (start.w.rows(), start.w.columns()) == (outputs, d))
        .map_or_else(|| Grid::zeros(outputs, d), |start| start.w.clone());
    let fit = |&penalty: &Penalty| {
        if penalty.is_smooth() {
            let inverse = Inverse::new(dataset, &scatter, setup.intercept, penalty.l2)?;
            return Ok(finish(tall(dataset, &scatter, &inverse, setup.intercept, penalty.l2)?, Outcome::default()));
        }
        let mut outcome = Outcome::default();
        for k in 0..outputs {
            let gradients: Vec<f64> =
                scatter.xx.iter().zip(scatter.yx.row(k)).map(|(xx, yx)| dot(xx, w.row(k)) - yx).collect();
            let mut descent =
                Descent { quadratic: Stored::new(&scatter.xx), gradients: &gradients, penalty: &|j| penalty.on(j, d) };
            let sweeps =
                descent.run(w.row_mut(k), (0.01 * setup.stop.gap).max(1e-26) * scatter.yy[k], setup.stop.iterations);
            outcome.unconverged |= sweeps.is_none();
            outcome.iterations = outcome.iterations.max(sweeps.unwrap_or(setup.stop.iterations));
        }
        Ok(finish(Solution::through_means(&scatter, w.clone()), outcome))
    };
    Ok(solved_from(penalties.iter().map(fit).collect::<Result<_>>()?, Products::Tall(scatter)))
}

fn solved_from(fits: Vec<Solved>, products: Products) -> Vec<Solved> {
    let products = Arc::new(products);
    fits.into_iter().map(|fit| Solved { products: Some(products.clone()), ..fit }).collect()
}
