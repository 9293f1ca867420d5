//! Every recipe on every fold.

use super::{trial::Trial, validation::Validation, winner::Winner};
use crate::{
    error::Result,
    family::{Recipe, Settings},
    model::Candidate,
    risk::Optimism,
};

pub struct Race {
    /// The best, as many as the memory can keep the answers of.
    pub trials: Vec<Trial>,
    /// The others.
    pub dropped: Vec<Candidate>,
    pub optimism: Optimism,
}

/// `tell` gets the position and the name of each recipe as it starts. The race fails only if every recipe does.
pub fn race(validation: &Validation, recipes: Vec<Recipe<Settings>>, tell: impl Fn(usize, &str)) -> Result<Race> {
    let mut race = Race { trials: vec![], dropped: vec![], optimism: Optimism::new(&validation.folds.units) };
    let mut failure = None;
    for (step, recipe) in recipes.into_iter().enumerate() {
        tell(step, &format!("{}, {}", recipe.path[0].name(), recipe.features()));
        match Trial::run(validation, recipe, &mut race.optimism) {
            Ok(trial) => race.trials.push(trial),
            Err(error) => failure = failure.or(Some(error)),
        }
        if race.trials.len() > validation.most_kept() {
            let worst =
                (0..race.trials.len()).max_by(|&a, &b| validation.rank(&race.trials[a].judged, &race.trials[b].judged));
            race.dropped.push(Winner::single(&race.trials.remove(worst.expect("a trial"))).candidate(validation));
        }
    }
    failure.filter(|_| race.trials.is_empty()).map_or(Ok(race), Err)
}
