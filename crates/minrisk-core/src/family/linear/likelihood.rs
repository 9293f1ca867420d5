//! Maximum likelihood: iterative fits of any objective.

use minrisk_kernels::{math::dot, parallel::each};

use super::{
    Linear, Solved,
    solved::{Setup, stack},
};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    matrix::Grid,
    objective::{AnyObjective, Link, Logistic, Softmax},
    solve::{
        EmpiricalRisk, Outcome, Penalty, centre_classes, dual, least_squares::Solution, proximal, quasi_newton::Solver,
    },
};

/// The most coefficients of one model.
const MOST_COEFFICIENTS: usize = 1 << 27;

/// Logistic regression for two classes, and softmax for more. A class without rows gets probability 0.
pub fn fit_logistic(dataset: &Dataset, penalties: &[Penalty], setup: Setup) -> Result<Vec<Solved>> {
    let (labels, weights, d) = (dataset.labels(), dataset.class_weights(), dataset.columns());
    let present: Vec<usize> = (0..labels.len()).filter(|&class| weights[class] > 0.0).collect();
    ensure!(present.len() > 1, "every row has the one class {:?}; a classifier needs at least two", labels[present[0]]);
    ensure!(
        labels.len() * d <= MOST_COEFFICIENTS,
        "{} classes by {d} columns is over the limit of 2²⁷ coefficients",
        labels.len()
    );
    let finish = |(solution, outcome): (Solution, Outcome)| {
        if labels.len() == 2 {
            return Solved::new(Linear::new(solution, Link::Logit), outcome);
        }
        let (mut w, mut offsets) = (Grid::zeros(labels.len(), d), vec![f64::NEG_INFINITY; labels.len()]);
        offsets[present[0]] = 0.0;
        for (row, &class) in present[present.len() - solution.w.rows()..].iter().enumerate() {
            w.row_mut(class).copy_from_slice(solution.w.row(row));
            offsets[class] = solution.offsets[row];
        }
        Solved::new(Linear { centre: solution.centre, w, offsets, link: Link::Softmax }, outcome)
    };
    if let Some(data) = dataset.in_memory().filter(|data| dual::suits(data, penalties, setup.intercept, setup.stop)) {
        let position = |&code: &u32| present.partition_point(|&class| class < code as usize) as u32;
        let fits = match present[..] {
            [_, second] => dual::logistic(data, second, penalties)?,
            _ => {
                dual::softmax(data, (&data.codes().iter().map(position).collect::<Vec<_>>(), present.len()), penalties)?
            }
        };
        return Ok(fits.into_iter().map(finish).collect());
    }
    let frame = dataset.frame(setup.intercept);
    let risk = match present[..] {
        [_, second] => EmpiricalRisk::new(dataset, &frame, Logistic, &[second]),
        _ => EmpiricalRisk::new(dataset, &frame, Softmax, &present),
    };
    let setup = Setup { start: setup.start.filter(|_| present.len() == labels.len()), ..setup };
    Ok(iterate(&risk, penalties, setup, 0, true)?.into_iter().map(finish).collect())
}

/// One score for each output. Two classes have one score, that of the second.
pub fn fit_by_output(
    dataset: &Dataset,
    objective: &AnyObjective,
    penalties: &[Penalty],
    setup: Setup,
) -> Result<Vec<Solved>> {
    let (frame, first) = (dataset.frame(setup.intercept), usize::from(dataset.has_classes()));
    let link = objective.link(dataset.has_classes());
    let path = |k: usize| {
        let risk = EmpiricalRisk::new(dataset, &frame, objective.clone(), &[first + k]);
        iterate(&risk, penalties, setup, k, link != Link::Identity && !dataset.has_classes())
    };
    let paths = each(dataset.outputs() - first, path).into_iter().collect::<Result<Vec<_>>>()?;
    let fits = (0..penalties.len()).map(|at| stack(paths.iter().map(|path| &path[at])));
    Ok(fits.map(|(solution, outcome)| Solved::new(Linear::new(solution, link), outcome)).collect())
}

/// Minimises an empirical risk under each penalty in turn, each from the answer before. `output` is its row in `setup.start`.
pub(super) fn iterate(
    risk: &EmpiricalRisk,
    penalties: &[Penalty],
    setup: Setup,
    output: usize,
    may_separate: bool,
) -> Result<Vec<(Solution, Outcome)>> {
    let (k, d, frame) = (risk.scores(), risk.penalised(), risk.frame());
    let mut w = Grid::zeros(k, frame.columns());
    let start = setup.start.filter(|start| start.centre.len() == d && start.w.rows() >= output + k);
    let start = start.filter(|start| start.offsets[output..][..k].iter().all(|offset| offset.is_finite()));
    for class in 0..k {
        if let Some(start) = start {
            w.row_mut(class)[..d].copy_from_slice(start.w.row(output + class));
        }
        if setup.intercept {
            w[(class, d)] = match start {
                Some(start) => start.intercepts()[output + class] + dot(&frame.shift, w.row(class)),
                None => risk.best_constant(class),
            };
        }
    }
    centre_classes(&mut w, if penalties.iter().all(|p| p.is_smooth()) { 0 } else { d }..frame.columns());
    let mut solver = Solver::new(w, start.is_none());
    let solve = |&penalty: &Penalty| {
        let outcome = match penalty.is_smooth() {
            true => solver.minimize(risk, penalty.l2, setup.stop, may_separate)?,
            false => proximal::minimize(risk, penalty, setup.stop, &mut solver.w)?,
        };
        let offsets = solver.w.iter().map(|w| *w.get(d).unwrap_or(&0.0)).collect();
        Ok((
            Solution { centre: frame.shift.clone(), w: Grid::from_fn(k, d, |class, j| solver.w[(class, j)]), offsets },
            outcome,
        ))
    };
    penalties.iter().map(solve).collect()
}
