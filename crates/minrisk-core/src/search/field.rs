//! The candidates that have run the heat: who leads, what follows them, and who goes on to the other folds.

use super::{
    heat::{Entrant, Heat},
    purse::{Bid, SLIGHT_WORK},
};
use crate::family::Settings;

/// A candidate within so many standard errors of the best may have lost the heat by chance.
const CLOSE: f64 = 1.0;
/// Such a candidate is worth the other folds if it takes at most this share of the leaders' work.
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

    /// Those that go on, and those that stop.
    pub fn divide(mut self) -> (Vec<Entrant>, Vec<Stopped>) {
        let (others, mut finalists) = (self.entrants.split_off(self.leaders), vec![]);
        for entrant in others {
            if self.joins_the_leaders(&entrant) { finalists.push(entrant) } else { self.stop(entrant) }
        }
        self.entrants.extend(finalists);
        (self.entrants, self.stopped)
    }

    /// Whether a candidate that does not lead runs the other folds too.
    fn joins_the_leaders(&self, entrant: &Entrant) -> bool {
        let (heat, leaders) = (self.heat, self.leaders());
        let has_run_every_fold = heat.folds.start == 0;
        if has_run_every_fold || entrant.work() <= SLIGHT_WORK {
            return true;
        }
        // A named model has few candidates, and vectors took longer to make than any takes to fit.
        let is_affordable = heat.validation.constraints.model.is_some()
            || heat.validation.has_vectors()
            || entrant.work() <= CHEAP * leaders.iter().map(|leader| leader.work()).sum::<f64>();
        let family = entrant.recipe.path[0].name();
        let adds_a_vital_family =
            entrant.recipe.is_vital && leaders.iter().all(|leader| leader.recipe.path[0].name() != family);
        let best = leaders.iter().map(|leader| &leader.standing).min_by(|a, b| a.risk.total_cmp(&b.risk));
        (is_affordable || adds_a_vital_family)
            && best.is_some_and(|best| heat.lag(&entrant.standing.answer, &best.answer) < CLOSE)
    }
}
