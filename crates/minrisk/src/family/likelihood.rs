//! Maximum likelihood: logistic, softmax and Poisson regression, and the user's own loss.

use super::{Fit, Setup, erm::stack};
use crate::{
    data::Data,
    datafit::Datafit,
    error::{Result, ensure},
    matrix::{Design, Grid, kernels::math::dot},
    pass::each,
    predictor::{Linear, Link},
    solve::{Objective, Outcome, Penalty, RowLoss, dual, least_squares::Solution, proximal, quasi_newton::Solver},
    whole::Training,
};

/// The most coefficients of one model.
const MOST_COEFFICIENTS: usize = 1 << 27;

/// Logistic regression for two classes, and softmax for more. A class without rows gets probability 0.
pub fn logistic(data: &Data, penalties: &[Penalty], setup: Setup) -> Result<Vec<Fit>> {
    let (labels, weights, d) = (data.class_codes("logistic regression")?.1, data.class_weights(), data.x.columns());
    let present: Vec<usize> = (0..labels.len()).filter(|&class| weights[class] > 0.0).collect();
    ensure!(present.len() > 1, "every row has the one class {:?}; a classifier needs at least two", labels[present[0]]);
    ensure!(
        labels.len() * d <= MOST_COEFFICIENTS,
        "{} classes by {d} columns is over the limit of 2²⁷ coefficients",
        labels.len()
    );
    let training =
        if let [_, second] = present[..] { Training::Logistic(second) } else { Training::Softmax(present.clone()) };
    let objective = Objective::of(data, Design::new(&data.x, setup.intercept), &training);
    let finish = |(solution, outcome): (Solution, Outcome)| {
        if labels.len() == 2 {
            return Fit::solved(Linear::new(solution, Link::Logit), outcome);
        }
        let (mut w, mut offsets) = (Grid::zeros(labels.len(), d), vec![f64::NEG_INFINITY; labels.len()]);
        offsets[present[0]] = 0.0;
        for (row, &class) in present[present.len() - solution.w.rows()..].iter().enumerate() {
            w.row_mut(class).copy_from_slice(solution.w.row(row));
            offsets[class] = solution.offsets[row];
        }
        Fit::solved(Linear { centre: solution.centre, w, offsets, link: Link::Softmax }, outcome)
    };
    if dual::suits(data, penalties, setup.intercept, setup.stop) {
        let fits = match &objective.loss {
            RowLoss::Softmax { codes, classes } => dual::softmax(data, (codes, *classes), penalties)?,
            RowLoss::Scalar { .. } => dual::logistic(data, present[1], penalties)?,
        };
        return Ok(fits.into_iter().map(finish).collect());
    }
    let setup = Setup { start: setup.start.filter(|_| present.len() == labels.len()), ..setup };
    Ok(iterate(&objective, penalties, setup, 0, true)?.into_iter().map(finish).collect())
}

/// A mean of e^η, for each output by itself.
pub fn poisson(data: &Data, penalties: &[Penalty], setup: Setup) -> Result<Vec<Fit>> {
    ensure!(!data.target.is_classes(), "Poisson regression predicts counts, but the target is a class");
    for targets in (0..data.target.width()).map(|k| data.target.output(k)) {
        let lowest =
            targets.iter().copied().chain(data.whole.map(|whole| whole.census.lowest_target)).fold(0.0, f64::min);
        ensure!(lowest == 0.0, "Poisson regression needs targets that are not negative, but one is {lowest}");
        ensure!(targets.iter().any(|&y| y > 0.0), "Poisson regression needs a target above 0, but all are 0");
    }
    let design = Design::new(&data.x, setup.intercept);
    let objective = |output| Objective::of(data, design.clone(), &Training::Poisson(output));
    by_output(data.target.width(), objective, Link::Exp, penalties, setup)
}

/// The user's loss. For two classes its score is taken as the log odds of the second.
pub fn custom(data: &Data, datafit: &dyn Datafit, penalties: &[Penalty], setup: Setup) -> Result<Vec<Fit>> {
    let classes = data.target.is_classes();
    ensure!(!classes || data.target.width() == 2, "a loss of one score takes two classes, not {}", data.target.width());
    let (design, first) = (Design::new(&data.x, setup.intercept), usize::from(classes));
    let objective = |output| {
        let loss = RowLoss::Scalar { datafit, targets: data.target.output(first + output) };
        Objective::new(design.clone(), loss, data.weights.as_deref().map(Into::into))
    };
    let link = if classes { Link::Logit } else { Link::Identity };
    by_output(data.target.width() - first, objective, link, penalties, setup)
}

fn by_output<'a>(
    outputs: usize,
    objective: impl Fn(usize) -> Objective<'a> + Sync,
    link: Link,
    penalties: &[Penalty],
    setup: Setup,
) -> Result<Vec<Fit>> {
    let path = |k: usize| iterate(&objective(k), penalties, setup, k, link == Link::Exp);
    let paths = each(outputs, path).into_iter().collect::<Result<Vec<_>>>()?;
    let fits = (0..penalties.len()).map(|at| stack(paths.iter().map(|path| &path[at])));
    Ok(fits.map(|(solution, outcome)| Fit::solved(Linear::new(solution, link), outcome)).collect())
}

/// Minimises a row loss under each penalty in turn, each from the answer before. `output` is its row in `setup.start`.
pub(super) fn iterate(
    objective: &Objective,
    penalties: &[Penalty],
    setup: Setup,
    output: usize,
    may_separate: bool,
) -> Result<Vec<(Solution, Outcome)>> {
    let (k, d, design) = (objective.scores(), objective.design.x.columns(), &objective.design);
    let mut w = Grid::zeros(k, design.columns());
    let start = setup.start.filter(|start| start.centre.len() == d && start.w.rows() >= output + k);
    let start = start.filter(|start| start.offsets[output..][..k].iter().all(|offset| offset.is_finite()));
    for class in 0..k {
        if let Some(start) = start {
            w.row_mut(class)[..d].copy_from_slice(start.w.row(output + class));
        }
        if setup.intercept {
            w[(class, d)] = match start {
                Some(start) => start.intercepts()[output + class] + dot(&design.shift, w.row(class)),
                None => objective.best_constant(class),
            };
        }
    }
    crate::solve::centre_classes(&mut w, if penalties.iter().all(|p| p.is_smooth()) { 0 } else { d }..design.columns());
    let mut solver = Solver::new(w, start.is_none());
    let solve = |&penalty: &Penalty| {
        let outcome = match penalty.is_smooth() {
            true => solver.minimize(objective, penalty.l2, setup.stop, may_separate)?,
            false => proximal::minimize(objective, penalty, setup.stop, &mut solver.w)?,
        };
        let offsets = solver.w.iter().map(|w| *w.get(d).unwrap_or(&0.0)).collect();
        Ok((
            Solution { centre: design.shift.clone(), w: Grid::from_fn(k, d, |class, j| solver.w[(class, j)]), offsets },
            outcome,
        ))
    };
    penalties.iter().map(solve).collect()
}
