//! One recipe on one fold: its settings in turn, until the fold's risk rises or the time is up.

use std::{
    ops::{ControlFlow, Range},
    time::Instant,
};

use super::validation::Validation;
use crate::{
    decide::{Conditional, first_lowest},
    error::Result,
    family::{Forms, Recipe, Settings},
    model::Member,
};

/// A path ends after so many settings without a lower risk, on a fold that tests at least so many rows. The risk of
/// fewer rows rises more often by chance.
const PATIENCE: [(usize, usize); 3] = [(5000, 1), (150, 2), (0, 3)];
/// A risk counts as lower if it falls by this share of itself, or at the flat start of a path of its whole fall so far.
const LEAST_GAIN: f64 = 0.002;
/// A risk below this share of that fall is as good as gone, and must gain as if it were there.
const SOLVED: f64 = 0.1;
/// The next setting of a path may take this share of the time of all before it.
const NEXT_SHARE: f64 = 0.5;

pub struct Walk {
    /// The position on the path of its first setting.
    first: usize,
    /// Those of the fold's test rows, for each setting that was reached.
    answers: Vec<Result<Conditional>>,
    /// The time since its start, at each of those.
    seconds: Vec<f64>,
    members: Forms<Member>,
}

impl Walk {
    /// Along these positions of the recipe's path. If that stops early, it ends at about `deadline` at the latest.
    pub fn run(
        validation: &Validation,
        (recipe, positions): (&Recipe<Settings>, Range<usize>),
        fold: usize,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let (test, start) = (validation.test_rows(fold), Instant::now());
        let patience = PATIENCE.iter().find(|(rows, _)| test.rows() >= *rows).map_or(1, |(_, patience)| *patience);
        let (mut answers, mut seconds, mut risks) = (vec![], vec![], vec![]);
        let mut judge = |answer: Result<Conditional>| {
            let risk = |answer: &Conditional| test.mean(&validation.guide.losses(answer, &test));
            risks.extend(answer.as_ref().ok().filter(|_| recipe.stops_early).map(risk));
            answers.push(answer);
            seconds.push(start.elapsed().as_secs_f64());
            let is_late = deadline.is_some_and(|end| Instant::now() + start.elapsed().mul_f64(NEXT_SHARE) > end);
            match recipe.stops_early && (is_late || has_turned(&risks, patience)) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        let path = &recipe.path[positions.clone()];
        let members = recipe.walk(path, &validation.training[fold], &test.x, validation.rule, &mut judge)?;
        Ok(Self { first: positions.start, answers, seconds, members })
    }

    /// The positions on the path that it reached.
    pub fn positions(&self) -> Range<usize> {
        self.first..self.first + self.answers.len()
    }

    /// Past the end of the walk, its last setting stands in.
    fn index(&self, position: usize) -> usize {
        (position - self.first).min(self.answers.len() - 1)
    }

    pub fn answer(&self, position: usize) -> Option<&Conditional> {
        self.answers[self.index(position)].as_ref().ok()
    }

    pub fn member(&self, position: usize) -> Result<Member> {
        (self.members)(self.index(position))
    }

    pub fn seconds(&self, position: usize) -> f64 {
        self.seconds[self.index(position)]
    }

    /// Why its last setting failed, if it did.
    pub fn failure(mut self) -> Option<crate::Error> {
        self.answers.pop()?.err()
    }
}

/// Whether none of the last risks is clearly below those before them.
fn has_turned(risks: &[f64], patience: usize) -> bool {
    let Some(split @ 1..) = risks.len().checked_sub(patience) else { return false };
    let lowest = |risks: &[f64]| risks[first_lowest(risks.iter().copied()) as usize];
    let (before, since) = (lowest(&risks[..split]), lowest(&risks[split..]));
    let fall = risks[0] - before;
    before - since < LEAST_GAIN * before.abs().max(SOLVED * fall).min(fall)
}
