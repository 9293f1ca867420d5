//! The candidates that can keep to the loss's domain and to the user's monotone constraints.

use super::Search;
use crate::{
    decide::Rule,
    error::{Result, ensure, invalid},
    family::{Estimate, Recipe, Representation, Settings},
    features::Direction,
    model::Fitted,
    objective::AnyObjective,
};

/// Those that the user asked for, as directions of the answer, or of the log odds of the second of two classes.
pub fn directions(options: &Search, fitted: &Fitted) -> Result<Vec<Direction>> {
    let (increasing, decreasing) = (&options.increasing, &options.decreasing);
    if let Some(name) = increasing.iter().find(|name| decreasing.contains(name)) {
        return Err(invalid!("{name:?} is both increasing and decreasing; keep one"));
    }
    let (classes, targets) = (fitted.labels.len(), fitted.targets.len());
    let direction = |name: &String, sign: f64| {
        ensure!(
            targets == 1 && classes <= 2,
            "a monotone effect needs two classes or one target, but there are {}; leave it out",
            classes.max(targets)
        );
        let column = fitted.number_column(name).map_err(|error| invalid!("{name:?} is to be monotone, but {error}"))?;
        Ok(Direction { column, sign: if fitted.positive() == Some(0) { -sign } else { sign } })
    };
    let rising = increasing.iter().map(|name| direction(name, 1.0));
    rising.chain(decreasing.iter().map(|name| direction(name, -1.0))).collect()
}

/// The recipes that may be tried, each with these directions. `named` is the model that the user asked for.
pub fn admissible(
    recipes: Vec<Recipe<Settings>>,
    rule: &Rule,
    directions: &[Direction],
    named: Option<&str>,
) -> Result<Vec<Recipe<Settings>>> {
    // A model that the user named is fitted even if its answers may leave the loss's domain.
    let is_bounded = named.is_none() && AnyObjective::demanded_by(rule).is_some();
    let admits = |recipe: &Recipe<Settings>| {
        (!is_bounded || matches!(recipe.path[0].estimate(), Estimate::PositiveMean | Estimate::Distribution))
            && (directions.is_empty() || can_be_monotone(recipe, rule))
    };
    let kept = filtered(recipes, &admits, directions);
    let cause = named.map_or("no model that suits these inputs can".into(), |name| format!("{name} cannot"));
    ensure!(
        !kept.is_empty() || directions.is_empty(),
        "{cause} keep an effect monotone here; use boosting, ridge for numbers or logistic for classes, on named columns"
    );
    Ok(kept)
}

/// What follows a recipe that is left out takes its place.
fn filtered(
    recipes: Vec<Recipe<Settings>>,
    admits: &impl Fn(&Recipe<Settings>) -> bool,
    directions: &[Direction],
) -> Vec<Recipe<Settings>> {
    let kept = |mut recipe: Recipe<Settings>| {
        let next = filtered(std::mem::take(&mut recipe.next), admits, directions);
        if admits(&recipe) { vec![Recipe { next, directions: directions.to_vec(), ..recipe }] } else { next }
    };
    recipes.into_iter().flat_map(kept).collect()
}

fn can_be_monotone(recipe: &Recipe<Settings>, rule: &Rule) -> bool {
    // A kernel map mixes all columns, and sparse ones that are used as given have no terms to turn.
    !matches!(recipe.representation, Representation::Kernel { .. } | Representation::AsGiven)
        && recipe.path[0].can_be_monotone(rule)
}
