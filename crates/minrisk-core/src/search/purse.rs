//! The work that a race may spend, counted for one fold. By default it follows from the rows alone, and under a time
//! limit from the seconds that are left.

use minrisk_kernels::parallel::threads;

use super::{
    clock::Clock,
    heat::{Entrant, Heat},
    problem::Problem,
    validation::Validation,
};
use crate::family::{Recipe, Settings};

/// Any table is allowed this much work for one candidate, and so much more for each cell and each root of its scores.
const LEAST_ALLOWANCE: f64 = 15e6;
const CELL_ALLOWANCE: f64 = 500.0;
/// Vectors took long to make, and only costly models learn much from them.
const VECTOR_ALLOWANCE: f64 = 6e9;
/// The share of the allowance within which a candidate joins the first round. Costlier ones wait for spare work.
const FIRST_ROUND_SHARE: f64 = 0.4;
/// Paths stop once they have learned what they can, so their work in the first round shows how hard the table is. The
/// later rounds may take this many times as much, beside so many allowances.
const LATER_ROUNDS: f64 = 0.8;
const LATER_ALLOWANCES: f64 = 0.75;
/// The first round takes at most this share of the work that a time limit allows, and any round this share of the time left.
const MOST_OF_A_ROUND: f64 = 0.5;
/// A recipe of fixed length takes at most this share of what is left, while paths that stop early wait for the rest.
const MOST_BESIDE_PATHS: f64 = 0.5;
/// A model that the user named has no rivals to share with, and its later rounds get so many allowances instead.
const NAMED_ALLOWANCES: f64 = 4.0;
/// A path is left whole if that takes at most this many times its share. The best penalty is often among the last.
const OVERRUN: f64 = 2.0;
/// A candidate of less work than this is not worth ruling out: about a millisecond.
pub const SLIGHT_WORK: f64 = 1.5e6;
/// The refit and the assessment take about as long as so many more folds.
const FOLDS_AFTER_THE_RACE: f64 = 1.5;
/// The seconds of a unit of work until they have been measured, on a slow or busy machine.
const ASSUMED_SECONDS: f64 = 2e-9;

/// The work that one fold of a candidate may take before anything is known of its promise.
pub fn allowance(problem: &Problem, validation: &Validation) -> f64 {
    let (train, has_vectors) = (&validation.training[0].data, problem.as_given || validation.has_vectors());
    let cells = train.rows() * train.x.row_length() * (train.target.width() - 1).max(1).isqrt();
    LEAST_ALLOWANCE + CELL_ALLOWANCE * cells as f64 + if has_vectors { VECTOR_ALLOWANCE } else { 0.0 }
}

/// A recipe that asks to join a round.
pub struct Bid {
    pub recipe: Recipe<Settings>,
    /// The position on its path that it must be able to reach to be worth starting.
    pub reach: usize,
}

impl Bid {
    /// For a recipe that has no forerunner. A path that stops early has mostly done so after two thirds.
    pub fn opening(recipe: Recipe<Settings>) -> Self {
        Self { reach: 2 * recipe.path.len() / 3, recipe }
    }

    pub fn work(&self) -> f64 {
        self.recipe
            .work
            .get(self.reach)
            .filter(|_| self.recipe.stops_early)
            .copied()
            .unwrap_or(self.recipe.total_work())
    }
}

pub struct Purse<'a> {
    clock: &'a Clock<'a>,
    allowance: f64,
    /// Whether the user named the model. All its first candidates are then tried, and more of their successors.
    is_named: bool,
    heat_folds: f64,
    /// What a leader costs after the heat, in folds.
    later_folds: f64,
    /// Without a time limit, the work of all rounds together. It is known after the first.
    total: Option<f64>,
    /// The work so far, and the seconds that it took.
    spent: f64,
    seconds: f64,
}

impl<'a> Purse<'a> {
    pub fn new(clock: &'a Clock, allowance: f64, heat: &Heat) -> Self {
        let (heat_folds, later_folds) = (heat.folds.len() as f64, heat.folds.start as f64 + FOLDS_AFTER_THE_RACE);
        let is_named = heat.validation.constraints.model.is_some();
        Self { clock, allowance, is_named, heat_folds, later_folds, total: None, spent: 0.0, seconds: 0.0 }
    }

    /// The first round, which has at least the cheapest recipe, and the bids that wait.
    pub fn open(&self, recipes: Vec<Recipe<Settings>>) -> (Vec<Recipe<Settings>>, Vec<Bid>) {
        let mut bids: Vec<Bid> = recipes.into_iter().map(Bid::opening).collect();
        bids.sort_by(|a, b| a.work().total_cmp(&b.work()));
        let most = if self.is_named { f64::INFINITY } else { FIRST_ROUND_SHARE * self.allowance };
        let mut left = MOST_OF_A_ROUND * self.left(&[]);
        let joins = |bid: &mut Bid| {
            let is_paid = bid.work() <= most.min(left);
            left -= if is_paid { bid.work() } else { 0.0 };
            is_paid || bid.recipe.is_vital
        };
        let mut first: Vec<Bid> = bids.extract_if(.., joins).collect();
        first.extend(first.is_empty().then(|| bids.remove(0)));
        (first.into_iter().map(|bid| bid.recipe).collect(), bids)
    }

    /// For one round of the heat.
    pub fn pay(&mut self, entrants: &[Entrant]) {
        self.spent += entrants.iter().map(Entrant::work).sum::<f64>();
        self.seconds += entrants.iter().map(Entrant::seconds).sum::<f64>();
        let of_paths: f64 = entrants.iter().filter(|entrant| entrant.recipe.stops_early).map(Entrant::work).sum();
        let least = if self.is_named { NAMED_ALLOWANCES } else { LATER_ALLOWANCES };
        self.total.get_or_insert(self.spent + least * self.allowance + LATER_ROUNDS * of_paths);
    }

    /// As many of these bids as the work pays for, in their order. Paths that stop early share what the others leave.
    pub fn grant(&self, bids: Vec<Bid>, leaders: &[&Entrant]) -> Vec<Recipe<Settings>> {
        let (mut round, mut left) = (vec![], self.left(leaders));
        let mut paths = bids.iter().filter(|bid| bid.recipe.stops_early).count();
        for bid in bids {
            let (least, Bid { mut recipe, .. }) = (bid.work(), bid);
            let granted = if recipe.stops_early { least.max(left / paths as f64) } else { least };
            paths -= usize::from(recipe.stops_early);
            if recipe.total_work() > OVERRUN * granted {
                recipe.shorten(granted);
            }
            let most = if recipe.stops_early || paths == 0 { left } else { MOST_BESIDE_PATHS * left };
            if recipe.total_work().min(granted) <= most.max(if self.clock.left().is_none() { SLIGHT_WORK } else { 0.0 })
            {
                left -= recipe.total_work();
                round.push(recipe);
            }
        }
        round
    }

    /// What the next round may spend, if these leaders and all its own entrants are still to run every fold.
    fn left(&self, leaders: &[&Entrant]) -> f64 {
        let Some(seconds_left) = self.clock.left() else { return self.total.unwrap_or(f64::INFINITY) - self.spent };
        let cores = (threads() as f64).min(self.later_folds);
        let owed = self.later_folds * leaders.iter().map(|leader| leader.seconds()).sum::<f64>();
        let seconds_of_work = if self.spent > 0.0 { self.seconds / self.spent } else { ASSUMED_SECONDS };
        (seconds_left * cores - owed) / (self.heat_folds + self.later_folds) / seconds_of_work
    }

    /// The share of the time that is left within which a round must end.
    pub fn share_of_a_round(&self) -> f64 {
        (self.heat_folds / (self.heat_folds + self.later_folds)).min(MOST_OF_A_ROUND)
    }
}
