//! Empirical risk minimisation: least squares, ridge, lasso, elastic net and quantile regression.

use std::sync::Arc;

use super::{Basis, Fit, Setup, likelihood::iterate};
use crate::{
    data::Data,
    error::{Result, ensure},
    matrix::{Design, Grid, kernels::math::dot},
    pass::each,
    predictor::{Linear, Link},
    random::spread,
    solve::{
        Objective, Outcome, Penalty,
        coordinate::{Descent, Stored},
        dual,
        least_squares::{Inverse, Solution, tall},
        quantile::Problem,
        wide::Kernel,
    },
    stats::Scatter,
    whole::Training,
};

/// The largest side of a square matrix that a direct method factors.
pub const MOST_DIRECT: usize = 6000;

/// Least squares classifies through one-hot targets. A class without rows gets probability 0.
pub(super) fn linear(data: &Data, mut solution: Solution) -> Linear {
    let absent = solution.offsets.iter_mut().zip(data.class_weights()).filter(|(_, weight)| *weight == 0.0);
    absent.for_each(|(offset, _)| *offset = f64::NEG_INFINITY);
    Linear::new(solution, if data.target.is_classes() { Link::Simplex } else { Link::Identity })
}

/// The mean of ½(y − η)² plus each penalty in turn.
pub fn squares(data: &Data, penalties: &[Penalty], setup: Setup) -> Result<Vec<Fit>> {
    // Rows that are not at hand cannot be multiplied with each other, so they count as many.
    let (d, outputs) = (data.x.columns(), data.target.width());
    let n = if data.whole.is_some() { data.all_rows().max(d) } else { data.rows() };
    let (smooth, exact) = (penalties.iter().all(|p| p.is_smooth()), penalties.iter().all(|p| p.l2 == 0.0));
    // A direct method costs this many passes, and an iterative one some hundreds for each output.
    let design = Design::shifted(&data.x, vec![0.0; d]);
    let (side, cycles) = if d <= n { (d, n * design.gram_cost()) } else { (n, n.saturating_mul(n * d) / 6) };
    let passes = cycles.saturating_add(side.saturating_pow(3) / 25) / (3 * n * design.row_cost() * outputs);
    let direct = side <= 500
        || (side <= MOST_DIRECT
            && n.min(d) * d <= 1 << 28
            && (passes <= 400 || (smooth && exact) || data.whole.is_some()));
    let finish = |solution, outcome| Fit::solved(linear(data, solution), outcome);
    if dual::suits(data, penalties, setup.intercept, setup.stop) {
        return Ok(dual::squares(data, penalties)?.into_iter().map(|(s, o)| finish(s, o)).collect());
    }
    if direct && smooth && d > n {
        let kernel = Kernel::of(data, outputs, setup.intercept)?;
        let fits = penalties.iter().map(|penalty| Ok(finish(kernel.solve(penalty.l2)?, Outcome::default())));
        return Ok(solved_from(fits.collect::<Result<_>>()?, Basis::Wide(kernel)));
    }
    if !direct || d > n.max(200) {
        let design = Design::new(&data.x, setup.intercept);
        let path = |k| iterate(&Objective::of(data, design.clone(), &Training::Squared(k)), penalties, setup, k, false);
        let paths = each(outputs, path).into_iter().collect::<Result<Vec<_>>>()?;
        return Ok((0..penalties.len())
            .map(|at| stack(paths.iter().map(|path| &path[at])))
            .map(|(s, o)| finish(s, o))
            .collect());
    }
    let scatter = Scatter::of(data, outputs, setup.intercept)?;
    let mut w = setup
        .start
        .filter(|start| (start.w.rows(), start.w.columns()) == (outputs, d))
        .map_or_else(|| Grid::zeros(outputs, d), |start| start.w.clone());
    let fit = |&penalty: &Penalty| {
        if penalty.is_smooth() {
            let inverse = Inverse::new(data, &scatter, setup.intercept, penalty.l2)?;
            return Ok(finish(tall(data, &scatter, &inverse, setup.intercept, penalty.l2), Outcome::default()));
        }
        let mut outcome = Outcome::default();
        for k in 0..outputs {
            let slopes: Vec<f64> =
                scatter.xx.iter().zip(scatter.yx.row(k)).map(|(xx, yx)| dot(xx, w.row(k)) - yx).collect();
            let mut descent =
                Descent { quadratic: Stored::new(&scatter.xx), slopes: &slopes, penalty, free: &|_| false };
            let sweeps =
                descent.run(w.row_mut(k), (0.01 * setup.stop.gap).max(1e-26) * scatter.yy[k], setup.stop.iterations);
            outcome.unconverged |= sweeps.is_none();
            outcome.iterations = outcome.iterations.max(sweeps.unwrap_or(setup.stop.iterations));
        }
        Ok(finish(Solution::through_means(&scatter, w.clone()), outcome))
    };
    Ok(solved_from(penalties.iter().map(fit).collect::<Result<_>>()?, Basis::Tall(scatter)))
}

fn solved_from(fits: Vec<Fit>, basis: Basis) -> Vec<Fit> {
    let basis = Arc::new(basis);
    fits.into_iter().map(|fit| Fit { basis: Some(basis.clone()), ..fit }).collect()
}

/// The mean pinball loss plus l1·‖w‖₁, for each output by itself.
pub fn quantile(data: &Data, level: f64, l1: f64, intercept: bool) -> Result<Fit> {
    ensure!(!data.target.is_classes(), "quantile regression predicts numbers, but the target is a class");
    ensure!(level > 0.0 && level < 1.0, "the quantile must lie between 0 and 1, not {level}");
    data.in_memory("quantile regression")?;
    let d = data.x.columns();
    ensure!(d <= MOST_DIRECT, "quantile regression takes at most {MOST_DIRECT} columns, not {d}; drop some");
    data.x.check_finite()?;
    let (design, sample) = (Design::new(&data.x, intercept), spread(data.rows(), 1001, 0));
    let solve = |output: usize| {
        let mut targets: Vec<f64> = sample.iter().map(|&i| data.target.get(i as usize, output)).collect();
        let middle = if intercept { *targets.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1 } else { 0.0 };
        let (w, outcome) = Problem { design: &design, data, output, middle, quantile: level, l1 }.solve();
        (
            Solution {
                centre: design.shift.clone(),
                w: Grid::from_rows(&w, 1, d),
                offsets: vec![middle + w.get(d).unwrap_or(&0.0)],
            },
            outcome,
        )
    };
    let (solution, outcome) = stack(each(data.target.width(), solve).iter());
    Ok(Fit::solved(Linear::new(solution, Link::Identity), outcome))
}

/// The fits of single outputs about one centre, as one.
pub(super) fn stack<'a>(fits: impl Iterator<Item = &'a (Solution, Outcome)>) -> (Solution, Outcome) {
    let (solutions, outcomes): (Vec<&Solution>, Vec<&Outcome>) =
        fits.map(|(solution, outcome)| (solution, outcome)).unzip();
    let solution = Solution {
        centre: solutions[0].centre.clone(),
        w: Grid::from_fn(solutions.len(), solutions[0].centre.len(), |k, j| solutions[k].w[(0, j)]),
        offsets: solutions.iter().map(|solution| solution.offsets[0]).collect(),
    };
    let outcome = Outcome {
        iterations: outcomes.iter().map(|outcome| outcome.iterations).max().unwrap_or(0),
        unconverged: outcomes.iter().any(|outcome| outcome.unconverged),
        separated: outcomes.iter().any(|outcome| outcome.separated),
    };
    (solution, outcome)
}
