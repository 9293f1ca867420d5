//! The main job: race every family, choose by out-of-fold risk under the user's loss, and say how sure that is.
//!
//! [`search`] runs the stages in turn, each of which has a file of its name.

mod admissible;
mod assess;
mod checks;
mod clock;
mod correction;
mod dependence;
mod ensemble;
mod field;
mod heat;
mod options;
mod pipeline;
mod plan;
mod problem;
mod purse;
mod race;
mod refit;
mod trial;
mod validation;
mod votes;
mod walk;
mod winner;

use minrisk_kernels::pool::in_pool;

use crate::{data::Data, error::Result, model::Model, partitions::Partitions};
use assess::Assessor;
use clock::Clock;
use ensemble::Choice;
use problem::Problem;
use validation::Validation;

pub use assess::{Details, Tuning};
pub use dependence::{Grouping, Hints, names_an_entity, words};
pub use options::{Search, Split};

/// The shares of the work that are done, about.
const AFTER_THE_RACE: f64 = 0.75;
const AFTER_THE_REFIT: f64 = 0.87;

impl Search {
    /// The best model for these examples, fitted on all of them. NaN in their inputs is a missing value.
    pub fn run(&self, data: &Data) -> Result<Model> {
        Ok(search(self, data, Extras::default())?.model)
    }
}

/// What a search can be given beside its rows.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// All the rows, of which those in memory are a sample. The winner is fitted on these.
    pub partitions: Option<&'a dyn Partitions>,
    /// What else is known of how the rows depend on each other.
    pub hints: Option<&'a Hints>,
    /// Whether to measure the [`Tuning`], which takes one more fit.
    pub tuning: bool,
}

/// What a search found.
pub struct Outcome {
    /// The winner, fitted on all rows.
    pub model: Model,
    /// What the model does not keep.
    pub details: Details,
}

/// [`Search::run`], with its extras.
///
/// ```
/// use minrisk_core::{Search, Simulation, search::{Extras, search}};
///
/// let data = "circle".parse::<Simulation>()?.sample(100, 0)?;
/// let found = search(&Search::new().model("knn"), &data, Extras { tuning: true, ..Extras::default() })?;
/// assert_eq!(found.details.tuning.unwrap().setting, "neighbours");
/// # Ok::<(), minrisk_core::Error>(())
/// ```
pub fn search(options: &Search, data: &Data, extras: Extras) -> Result<Outcome> {
    in_pool(|| {
        let clock = Clock::start(options);
        let weighted: Vec<u32> = (0..data.rows() as u32).filter(|&row| data.weight(row as usize) > 0.0).collect();
        let (data, hints) =
            (data.without_zero_weights(), extras.hints.map(|hints| hints.select(&weighted)).unwrap_or_default());
        let (problem, mut fitted) = Problem::describe(options, &data, extras.partitions)?;
        let validation = Validation::split(&problem, &hints)?;
        let allowance = purse::allowance(&problem, &validation);
        let recipes = plan::recipes(&problem, &validation, allowance)?;
        let race = race::race(&validation, recipes, allowance, &clock)?;
        let Choice { winner, candidates, optimism } = ensemble::choose(&validation, &race)?;

        let best = Some(candidates[0].risk.estimate);
        clock.tell(AFTER_THE_RACE, best, "fitting the winner");
        refit::refit(&mut fitted, &problem, &validation, &winner, &clock)?;
        clock.tell(AFTER_THE_REFIT, best, "measuring it");
        let assessor = Assessor { problem: &problem, validation: &validation, winner: &winner, clock: &clock };
        assessor.assess(&mut fitted, candidates, &optimism)?;
        let model = Model::new(fitted);
        let details = assessor.details(&model, extras.tuning)?;
        clock.tell(1.0, None, "done");
        Ok(Outcome { model, details })
    })
}
