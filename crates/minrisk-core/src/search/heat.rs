//! The heat of a race: the few folds on which every candidate is tried, before the leaders go on to the others.

use std::{ops::Range, time::Instant};

use super::{correction::CorrectionKind, validation::Validation, votes::vote, walk::Walk};
use crate::{
    data::Data,
    decide::Conditional,
    error::{Result, invalid},
    family::{Recipe, Settings},
};

/// A heat has as many folds as test this many rows. Fewer could not tell a fair candidate from a hopeless one.
const FEWEST_ROWS: u32 = 250;

pub struct Heat<'a> {
    pub validation: &'a Validation<'a>,
    /// The last folds, which under times learn from the most rows.
    pub folds: Range<usize>,
    /// Their test rows, and the positions of those among the out-of-fold rows.
    rows: Data<'a>,
    pub positions: Vec<u32>,
}

/// A recipe that has run the heat.
pub struct Entrant {
    pub recipe: Recipe<Settings>,
    /// One for each fold of the heat.
    pub walks: Vec<Walk>,
    pub standing: Standing,
}

/// How a recipe's best setting did in the heat.
pub struct Standing {
    /// Its position on the path.
    pub at: usize,
    pub answer: Conditional,
    /// By the guide.
    pub risk: f64,
}

impl<'a> Heat<'a> {
    pub fn new(validation: &'a Validation<'a>) -> Self {
        let (folds, positions) = validation.folds.last(FEWEST_ROWS);
        Self { validation, folds, rows: validation.tested.select(&positions), positions }
    }

    /// Runs all the recipes side by side. The longest start first, so that the cores end together.
    pub fn run(&self, mut recipes: Vec<Recipe<Settings>>, deadline: Option<Instant>) -> Vec<Result<Entrant>> {
        recipes
            .sort_by(|a, b| (b.is_vital, b.total_work()).partial_cmp(&(a.is_vital, a.total_work())).expect("no NaN"));
        let count = self.folds.len();
        let walk = |job: usize| {
            let (recipe, fold) = (&recipes[job / count], self.folds.start + job % count);
            Walk::run(self.validation, (recipe, 0..recipe.path.len()), fold, deadline)
        };
        let mut walks = self.validation.each_fold(recipes.len() * count, walk).into_iter();
        let of_recipe = |_| Vec::from_iter(walks.by_ref().take(count)).into_iter().collect();
        let walks: Vec<Result<Vec<Walk>>> = recipes.iter().map(of_recipe).collect();
        let standing = |at: usize| self.standing(&recipes[at], walks[at].as_ref().ok()?);
        let standings = self.validation.each_fold(recipes.len(), standing);
        let entrant = |((recipe, walks), standing): ((_, Result<Vec<Walk>>), _)| match (walks?, standing) {
            (walks, Some(standing)) => Ok(Entrant { recipe, walks, standing }),
            (walks, None) => Err(walks.into_iter().find_map(Walk::failure).unwrap_or_else(not_finite)),
        };
        recipes.into_iter().zip(walks).zip(standings).map(entrant).collect()
    }

    /// Corrections are fitted to the heat's own rows. Their few numbers flatter all candidates about alike.
    fn standing(&self, recipe: &Recipe<Settings>, walks: &[Walk]) -> Option<Standing> {
        let Validation { rule, guide, range, .. } = self.validation;
        let corrected = |kind: Option<CorrectionKind>, at: usize, answer: Conditional| {
            let correction = kind.and_then(|kind| kind.fit(&answer, &self.rows, rule));
            let answer = correction.map(|correction| correction.apply(&answer)).unwrap_or(answer);
            let answer = range.as_ref().map(|range| range.confine(&answer)).unwrap_or(answer);
            let risk = self.rows.mean(&guide.losses(&answer, &self.rows));
            (risk.abs() < 1e150).then_some(Standing { at, answer, risk })
        };
        let of_setting = |at: usize| corrected(CorrectionKind::needed(recipe, rule), at, joined(walks, at)?);
        let best = reached(walks).filter_map(of_setting).min_by(|a, b| a.risk.total_cmp(&b.risk))?;
        let calibration = self.rows.target.is_classes().then_some(CorrectionKind::Probabilities);
        let calibrated = corrected(calibration, best.at, best.answer.clone()).filter(|new| new.risk < best.risk);
        Some(calibrated.unwrap_or(best))
    }

    /// Of entrants in the order of their risks: the members of the best average, or the first if only one may win.
    pub fn leaders(&self, entrants: &[Entrant]) -> Vec<usize> {
        if entrants.is_empty() || !self.validation.constraints.allows_average() {
            return (0..entrants.len().min(1)).collect();
        }
        let answers: Vec<&Conditional> = entrants.iter().map(|entrant| &entrant.standing.answer).collect();
        let shares = vote(&answers, &self.rows, &Vec::from_iter(0..self.rows.rows() as u32), self.validation);
        shares.into_iter().map(|(at, _)| at).collect()
    }

    /// Under the user's loss.
    pub fn risk(&self, answer: &Conditional) -> f64 {
        self.rows.mean(&self.losses(answer))
    }

    /// Each row's loss under the user's rule.
    pub fn losses(&self, answer: &Conditional) -> Vec<f64> {
        self.validation.rule.losses(answer, &self.rows)
    }

    /// By how many standard errors one answer is worse than another, by the guide.
    pub fn lag(&self, own: &Conditional, other: &Conditional) -> f64 {
        let [own, other] = [own, other].map(|answer| self.validation.guide.losses(answer, &self.rows));
        let difference = self.validation.folds.units.select(&self.positions).difference(&own, &other);
        difference.mean / difference.error.max(f64::MIN_POSITIVE)
    }
}

impl Entrant {
    /// The work that one of its folds took.
    pub fn work(&self) -> f64 {
        let of_walk = |walk: &Walk| self.recipe.work[walk.positions().end - 1];
        self.walks.iter().map(of_walk).sum::<f64>() / self.walks.len() as f64
    }

    /// The same in seconds.
    pub fn seconds(&self) -> f64 {
        self.walks.iter().map(|walk| walk.seconds(usize::MAX)).sum::<f64>() / self.walks.len() as f64
    }
}

/// The positions on a path that all its walks started before, and at least half of them reached.
pub fn reached(walks: &[Walk]) -> Range<usize> {
    let mut ends: Vec<usize> = walks.iter().map(|walk| walk.positions().end).collect();
    ends.sort_unstable();
    walks.iter().map(|walk| walk.positions().start).max().unwrap_or(0)..ends[ends.len() / 2]
}

/// The answers of one setting on all these folds, unless it failed on one.
pub fn joined(walks: &[Walk], at: usize) -> Option<Conditional> {
    Some(Conditional::joined(&walks.iter().map(|walk| walk.answer(at).cloned()).collect::<Option<Vec<_>>>()?))
}

pub fn not_finite() -> crate::Error {
    invalid!("a held-out loss is not finite; check the loss, or rescale")
}
