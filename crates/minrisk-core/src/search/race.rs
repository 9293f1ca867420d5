//! The race. The candidates run a heat, the leaders' successors join it while the work lasts, and those that are then in
//! the lead run the other folds.

use std::{collections::BTreeSet, ops::Range};

use super::{
    clock::Clock,
    field::{Field, Stopped},
    heat::{Entrant, Heat},
    purse::{Purse, SLIGHT_WORK},
    trial::Trial,
    validation::Validation,
    walk::Walk,
};
use crate::{
    error::{Error, Result},
    family::{Recipe, Settings},
};

/// After the heat, so many settings on each side of its best are tried.
const NEAR_SETTINGS: usize = 2;
/// The share of a search's work that is done, about, when the heat ends. Each round takes half of what is left of it.
const AFTER_THE_HEAT: f64 = 0.35;
/// The share of the time that is left within which the finalists must end.
const FINALS_SHARE: f64 = 0.7;

pub struct Race {
    /// Those that ran every fold.
    pub trials: Vec<Trial>,
    pub stopped: Vec<Stopped>,
    /// The positions of the heat's rows among the out-of-fold rows.
    pub heat_rows: Vec<u32>,
}

/// It fails only if every recipe does.
pub fn race(validation: &Validation, recipes: Vec<Recipe<Settings>>, allowance: f64, clock: &Clock) -> Result<Race> {
    let (heat, mut failures) = (Heat::new(validation), vec![]);
    let mut purse = Purse::new(clock, allowance, &heat);
    let (mut round, mut waiting) = purse.open(recipes);
    let (mut field, mut progress) = (Field::new(&heat), 0.0);
    while !round.is_empty() {
        clock.tell(progress, field.best_risk(), &trying(&round));
        let entrants = passed(heat.run(round, clock.after(purse.share_of_a_round())), &mut failures);
        purse.pay(&entrants);
        field.admit(entrants);
        waiting.extend(field.successors(clock.left().is_some()));
        // While every candidate so far has failed, the next is tried whatever its work.
        round = match field.leaders() {
            leaders if leaders.is_empty() && !waiting.is_empty() => vec![waiting.remove(0).recipe],
            leaders => purse.grant(std::mem::take(&mut waiting), &leaders),
        };
        progress = progress.midpoint(AFTER_THE_HEAT);
    }
    let (best_risk, (finalists, stopped)) = (field.best_risk(), field.divide());
    clock.tell(AFTER_THE_HEAT, best_risk, &trying(finalists.iter().map(|entrant| &entrant.recipe)));
    let trials = passed(finals(&heat, finalists, clock), &mut failures);
    if trials.is_empty() {
        return Err(failures.pop().expect("a recipe failed"));
    }
    Ok(Race { trials, stopped, heat_rows: heat.positions })
}

fn passed<T>(outcomes: Vec<Result<T>>, failures: &mut Vec<Error>) -> Vec<T> {
    outcomes.into_iter().filter_map(|outcome| outcome.map_err(|error| failures.push(error)).ok()).collect()
}

fn trying<'r>(recipes: impl IntoIterator<Item = &'r Recipe<Settings>>) -> String {
    let names: BTreeSet<&str> = recipes.into_iter().map(|recipe| recipe.path[0].name()).collect();
    format!("trying {}", Vec::from_iter(names).join(", "))
}

/// Runs the finalists on the folds before the heat's.
fn finals(heat: &Heat, mut finalists: Vec<Entrant>, clock: &Clock) -> Vec<Result<Trial>> {
    let (validation, count, deadline) = (heat.validation, heat.folds.start, clock.after(FINALS_SHARE));
    finalists.sort_by(|a, b| b.work().total_cmp(&a.work()));
    let walk = |job: usize| {
        let entrant = &finalists[job / count];
        Walk::run(validation, (&entrant.recipe, promising(entrant)), job % count, deadline)
    };
    let mut walks = validation.each_fold(finalists.len() * count, walk).into_iter();
    let trial = |Entrant { recipe, walks: last, .. }| {
        let first: Vec<Result<Walk>> = walks.by_ref().take(count).collect();
        Trial::new(validation, recipe, first.into_iter().chain(last.into_iter().map(Ok)).collect::<Result<_>>()?)
    };
    finalists.into_iter().map(trial).collect()
}

/// The settings that are worth their work after the heat.
fn promising(entrant: &Entrant) -> Range<usize> {
    let Entrant { recipe, standing, .. } = entrant;
    let is_shared = recipe.total_work() < 2.0 * recipe.work[0];
    if is_shared || recipe.prefers_first || entrant.work() <= SLIGHT_WORK {
        return 0..recipe.path.len();
    }
    standing.at.saturating_sub(NEAR_SETTINGS)..recipe.path.len().min(standing.at + NEAR_SETTINGS + 1)
}
