//! The candidates that have run the heat: who leads, what follows them, and who goes on to the other folds.

use super::{
    heat::{Entrant, Heat},
    purse::{Bid, SLIGHT_WORK},
};
use crate::family::Settings;

/// Beside the leaders, a candidate goes on if it is within so many standard errors of the best, and either takes at most
/// this share of their work or is vital and of a family that does not lead.
const CLOSE: f64 = 1.0;
const CHEAP: f64 = 0.25;

pub struct Field<'a> {
    heat: &'a Heat<'a>,
    /// The leaders by their shares, and then the others by their risks.
    entrants: Vec<Entrant>,
    leaders: usize,
    stopped: Vec<Stopped>,
}

/// A candidate that ran only the heat.
pub struct Stopped {
    pub features: String,
    pub settings: Settings,
    /// Of the heat's rows.
    pub losses: Vec<f64>,
}

impl<'a> Field<'a> {
    pub fn new(heat: &'a Heat<'a>) -> Self {
        Self { heat, entrants: vec![], leaders: 0, stopped: vec![] }
    }

    /// Keeps as many of the best as the memory can keep the answers of.
    pub fn admit(&mut self, entrants: Vec<Entrant>) {
        self.entrants.extend(entrants);
        self.entrants.sort_by(|a, b| a.standing.risk.total_cmp(&b.standing.risk));
        let most = self.heat.validation.most_kept().min(self.entrants.len());
        self.entrants.split_off(most).into_iter().for_each(|entrant| self.stop(entrant));
        let leaders = self.heat.leaders(&self.entrants);
        let mut ranked: Vec<(usize, Entrant)> = self.entrants.drain(..).enumerate().collect();
        ranked.sort_by_key(|(at, _)| leaders.iter().position(|leader| leader == at).unwrap_or(usize::MAX));
        (self.entrants, self.leaders) = (ranked.into_iter().map(|(_, entrant)| entrant).collect(), leaders.len());
    }

    fn stop(&mut self, Entrant { recipe, standing, .. }: Entrant) {
        let (settings, losses) = (recipe.path[standing.at].clone(), self.heat.losses(&standing.answer));
        self.stopped.push(Stopped { features: recipe.features(), settings, losses });
    }

    pub fn leaders(&self) -> Vec<&Entrant> {
        self.entrants[..self.leaders].iter().collect()
    }

    /// What follows the leaders, and whatever is slight. With `has_time`, what follows the others takes its turn once the
    /// leaders have nothing left to try.
    pub fn successors(&mut self, has_time: bool) -> Vec<Bid> {
        let is_open = has_time && self.leaders().iter().all(|leader| leader.recipe.next.is_empty());
        let mut bids = vec![];
        for (rank, Entrant { recipe, standing, .. }) in self.entrants.iter_mut().enumerate() {
            let next =
                recipe.next.extract_if(.., |next| is_open || rank < self.leaders || next.total_work() <= SLIGHT_WORK);
            // It can hardly do better unless it gets as far as its forerunner.
            bids.extend(next.map(|recipe| Bid { recipe, reach: standing.at + 1 }));
        }
        bids
    }

    /// The lowest risk in the heat so far, under the user's loss.
    pub fn best_risk(&self) -> Option<f64> {
        self.entrants.iter().map(|entrant| self.heat.risk(&entrant.standing.answer)).reduce(f64::min)
    }

    /// Those that go on, and those that stop. The former are the leaders, and any that may have lost by chance.
    pub fn divide(mut self) -> (Vec<Entrant>, Vec<Stopped>) {
        let (heat, leaders) = (self.heat, self.leaders());
        let best = leaders.iter().map(|leader| &leader.standing).min_by(|a, b| a.risk.total_cmp(&b.risk));
        // A named model has few candidates, and vectors took longer to make than any takes to fit.
        let most_work = match heat.validation.constraints.model.is_some() || heat.validation.has_vectors() {
            true => f64::INFINITY,
            false => CHEAP * leaders.iter().map(|leader| leader.work()).sum::<f64>(),
        };
        let goes_on = |(rank, entrant): (usize, &Entrant)| {
            let name = entrant.recipe.path[0].name();
            let is_missed =
                entrant.recipe.is_vital && leaders.iter().all(|leader| leader.recipe.path[0].name() != name);
            let is_close = || best.is_some_and(|best| heat.lag(&entrant.standing.answer, &best.answer) < CLOSE);
            let is_free = heat.folds.start == 0 || entrant.work() <= SLIGHT_WORK;
            rank < leaders.len() || is_free || ((is_missed || entrant.work() <= most_work) && is_close())
        };
        let (verdicts, mut finalists) = (Vec::from_iter(self.entrants.iter().enumerate().map(goes_on)), vec![]);
        for (entrant, goes_on) in std::mem::take(&mut self.entrants).into_iter().zip(verdicts) {
            if goes_on { finalists.push(entrant) } else { self.stop(entrant) }
        }
        (finalists, self.stopped)
    }
}
