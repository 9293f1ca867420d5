//! The main job: tune every family, choose by out-of-fold risk under the user's loss, and say how sure that is.
//!
//! [`search`] runs the stages in turn, each of which has a file of its name.

mod assess;
mod checks;
mod correction;
mod dependence;
mod ensemble;
mod options;
mod pipeline;
mod plan;
mod problem;
mod race;
mod refit;
mod trial;
mod validation;
mod winner;

use minrisk_kernels::pool::in_pool;

use crate::{data::Data, error::Result, model::Model, partitions::Partitions};
use assess::Assessor;
use problem::Problem;
use race::Race;
use validation::Validation;

pub use assess::{Details, Tuning};
pub use dependence::{Grouping, Hints, names_an_entity, words};
pub use options::{Search, Split};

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
    /// Whether to keep the [`Details`], which takes one more fit.
    pub details: bool,
}

/// What a search found.
pub struct Outcome {
    /// The winner, fitted on all rows.
    pub model: Model,
    /// What a report shows of the search, if that was asked for.
    pub details: Option<Details>,
}

/// [`Search::run`], with its extras.
///
/// ```
/// use minrisk_core::{Search, Simulation, search::{Extras, search}};
///
/// let data = "circle".parse::<Simulation>()?.sample(100, 0)?;
/// let found = search(&Search::new().model("knn"), &data, Extras { details: true, ..Extras::default() })?;
/// assert_eq!(found.details.unwrap().tuning.setting, "neighbours");
/// # Ok::<(), minrisk_core::Error>(())
/// ```
pub fn search(options: &Search, data: &Data, extras: Extras) -> Result<Outcome> {
    in_pool(|| {
        let weighted: Vec<u32> = (0..data.rows() as u32).filter(|&row| data.weight(row as usize) > 0.0).collect();
        let (data, hints) =
            (data.without_zero_weights(), extras.hints.map(|hints| hints.select(&weighted)).unwrap_or_default());
        let (problem, mut fitted) = Problem::describe(options, &data, extras.partitions)?;
        let validation = Validation::split(&problem, &hints)?;
        let recipes = plan::recipes(&problem, &validation)?;

        // The refit counts as one step, and the assessment as two.
        let (raced, steps) = (recipes.len(), recipes.len() + 3);
        let tell =
            |step: usize, words: &str| options.progress.iter().for_each(|tell| tell(step as f64 / steps as f64, words));
        let Race { trials, dropped, mut optimism } = race::race(&validation, recipes, tell)?;
        let (winner, candidates) = ensemble::choose(&validation, &trials, dropped, &mut optimism)?;

        tell(raced, "fitting the winner");
        refit::refit(&mut fitted, &problem, &validation, &winner)?;
        tell(raced + 1, "measuring it");
        let assessor = Assessor { problem: &problem, validation: &validation, winner: &winner };
        assessor.assess(&mut fitted, candidates, &optimism)?;
        let model = Model::new(fitted);
        let details = extras.details.then(|| assessor.details(&model)).transpose()?;
        tell(steps, "done");
        Ok(Outcome { model, details })
    })
}
