//! The recipes that suit the data and the loss, from every family.

use super::{admissible::admissible, problem::Problem, validation::Validation};
use crate::{
    error::{Result, ensure},
    family::{Plan, Recipe, Settings, SparseInputs, Stage, TargetShape, Vectors},
    features::{Span, Term},
    matrix::Matrix,
};

pub fn recipes(problem: &Problem, validation: &Validation, allowance: f64) -> Result<Vec<Recipe<Settings>>> {
    let (Problem { data, rule, .. }, constraints) = (problem, &problem.options.constraints);
    let inputs = problem.partitioned.as_ref().map_or(&validation.sample, |partitioned| &partitioned.inputs);
    let (classes, sparse) = (data.labels().len(), inputs.is_empty().then(|| sparse_inputs(&data.x)));
    let mut plan = Plan {
        stage: Stage::Plain,
        constraints,
        rule,
        budget: problem.budget(),
        inputs,
        rows: validation.folds.folds.iter().map(|fold| fold.train.len()).min().expect("a fold"),
        tested: validation.folds.folds[0].test.len(),
        folds: validation.training.len(),
        rows_in_memory: data.rows(),
        allowance,
        width: if sparse.is_some() {
            data.x.columns()
        } else {
            inputs.plain(true, false).iter().map(Term::width).sum()
        },
        classes,
        scores: if classes == 2 { 1 } else { data.target.width() },
        target: TargetShape::new(&data.target, problem.overview().map(|overview| overview.lowest_target), rule),
        sparse,
        vectors: None,
    };
    let mut recipes = vec![];
    let mut propose = |plan: Plan, builds: bool| -> Result<()> {
        recipes.extend(Settings::candidates(&plan)?);
        recipes.extend(if builds { Settings::candidates(&Plan { stage: Stage::Built, ..plan })? } else { vec![] });
        Ok(())
    };
    // Vectors that say nothing must not spoil what the other columns say.
    if inputs.spans.is_empty() || (inputs.sources() > 0 && constraints.builds_features()) {
        propose(plan, plan.builds_curves())?;
    }
    if !inputs.spans.is_empty() {
        let widths = |dense_only: bool| {
            inputs
                .spans
                .iter()
                .filter(|span| !(dense_only && span.is_sparse()))
                .map(|span| span.columns().len())
                .sum::<usize>()
        };
        let (any_sparse, values) = (inputs.spans.iter().any(Span::is_sparse), data.rows() * data.x.row_length());
        (plan.vectors, plan.width) = (
            Some(Vectors { width: widths(false), dense: widths(true), any_sparse, values }),
            plan.width + widths(false),
        );
        propose(plan, constraints.builds_features())?;
    }
    if recipes.is_empty() {
        plan.budget.check_products("the smallest model", plan.width, plan.width.saturating_pow(2))?;
    }
    let mut recipes = admissible(recipes, rule, &problem.directions, constraints.model.as_deref())?;
    ensure!(!recipes.is_empty(), "no model suits these inputs; name one");
    recipes.iter_mut().for_each(|recipe| thin(recipe, validation.most_kept()));
    Ok(recipes)
}

/// Leaves each path at most so many settings, spread evenly over it.
fn thin(recipe: &mut Recipe<Settings>, most: usize) {
    let count = recipe.path.len();
    if most < count {
        let kept = (0..most).map(|at| at * (count - 1) / (most - 1));
        (recipe.path, recipe.work) = kept.map(|at| (recipe.path[at].clone(), recipe.work[at])).unzip();
    }
    recipe.next.iter_mut().for_each(|next| thin(next, most));
}

fn sparse_inputs(x: &Matrix) -> SparseInputs {
    let (mut squares, mut lowest) = (0.0, 0.0);
    (0..x.rows()).for_each(|i| x.entries(i, |_, x| (squares, lowest) = (squares + x * x, x.min(lowest))));
    SparseInputs { mean_square: (squares / x.rows() as f64).max(1e-100), are_counts: lowest == 0.0 }
}
