//! The rows that a search runs on, their folds, and how out-of-fold answers are judged.

use std::time::Duration;

use minrisk_kernels::parallel::{each, pieces};

use super::{
    Split,
    dependence::{Dependence, Hints},
    problem::Problem,
};
use crate::{
    data::Data,
    decide::{Conditional, Loss, Rule},
    error::{Result, ensure},
    family::Constraints,
    features::{Column, Inputs},
    model::TargetRange,
    random::spread,
    risk::Folds,
};

/// At most so many rows are tested, and at least the second number however wide they are. All others are learned from.
const MOST_ROWS: usize = 60_000;
const LEAST_ROWS: usize = 5000;
/// More rows are tested if that takes in so many of the rarer of two classes.
const RARE_ROWS: usize = 500;
/// For each second of a time limit, the search runs on so many stored values, and tests one in so many of their rows.
const VALUES_A_SECOND: f64 = 4e5;
const ROWS_OF_A_TESTED: usize = 5;
/// Stored values times scores of the tested rows, past which fewer folds save more than a narrower interval is worth.
const TESTED_WORK: usize = 150_000_000;
/// A pass costs no less for 2 scores than for 1, or for 10 on n-grams; past 20, the slow models are not tried.
const SCORES_THAT_COUNT: [usize; 3] = [2, 10, 20];
/// Rows times classes or outputs that are tested: the answers of one setting.
const MOST_ANSWERS: usize = 1_000_000;
/// Out-of-fold answers are kept side by side up to so many values, which only hundreds of classes reach.
const MOST_KEPT_ANSWERS: usize = 50_000_000;

pub struct Validation<'a> {
    /// The rows in memory, or under a short time limit a sample of them, and what they show of each column.
    pub sample: Inputs<'a>,
    /// Its positions among the rows in memory.
    pub sampled: Vec<u32>,
    pub dependence: Dependence,
    pub folds: Folds,
    /// Each fold's training rows.
    pub training: Vec<Inputs<'a>>,
    /// The rows that get an out-of-fold answer, in the order of those answers.
    pub tested: Data<'a>,
    pub rule: &'a Rule,
    /// A smooth loss with the same best predictor: less noisy than counting mistakes.
    pub guide: Rule,
    pub constraints: &'a Constraints,
    /// Where answers are kept, if the targets show that.
    pub range: Option<TargetRange>,
    /// How many folds the memory allows side by side.
    folds_at_once: usize,
}

/// Out-of-fold answers, with the user's loss and the guide's on each row.
#[derive(Clone)]
pub struct Judged {
    pub answer: Conditional,
    pub losses: Vec<f64>,
    pub guide: Vec<f64>,
}

impl<'a> Validation<'a> {
    pub fn split(problem: &'a Problem, hints: &Hints) -> Result<Self> {
        let (Problem { data, rule, options, .. }, columns) = (problem, problem.profiled());
        let affordable = |limit: Duration| (limit.as_secs_f64() * VALUES_A_SECOND) as usize / data.x.row_length();
        let count = options.time_limit.map_or(usize::MAX, |limit| affordable(limit).max(LEAST_ROWS));
        let (sampled, most_tested) = (
            spread(data.rows(), count, options.seed),
            most_tested(problem).min((count / ROWS_OF_A_TESTED).max(LEAST_ROWS)),
        );
        let mut sample = Inputs::new(&data.select(&sampled), columns);
        ensure!(problem.as_given || !sample.is_empty(), "no input differs between rows; give examples that do");
        let is_open = options.split == Split::Auto && data.groups.is_none() && data.times.is_none();
        let mut dependence =
            if is_open { Dependence::find(&sample, columns, &hints.select(&sampled)) } else { Dependence::default() };
        dependence.mark(&mut sample.data);
        let rows = sample.data.clone();
        let of_entities = dependence
            .entities
            .as_ref()
            .and_then(|entities| Folds::of_entities(&rows, &entities.partition.of_row, most_tested, options.seed));
        dependence.entities.take_if(|_| of_entities.is_none());
        let folds = of_entities.map_or_else(|| Folds::new(&rows, most_tested, options.seed), Ok)?;
        // A textbook model is its coefficients, and the best action under a user's function may lie anywhere.
        let is_free = options.constraints.is_textbook() || matches!(rule.loss, Loss::Function(_));
        let lowest = problem.overview().map(|overview| overview.lowest_target);
        Ok(Self {
            training: each(folds.folds.len(), |fold| Inputs::new(&rows.select(&folds.folds[fold].train), columns)),
            tested: folds.tested_rows(&rows),
            range: match rule.is_for_tags() {
                true => Some(TargetRange::of_tags(data.target.width())),
                false => TargetRange::evident(data, lowest, rows.times.is_some()).filter(|_| !is_free),
            },
            guide: if rule.judges_choices() { Rule::new(&Loss::Squared, data.labels())? } else { rule.clone() },
            constraints: &options.constraints,
            folds_at_once: problem.budget().folds_at_once(rows.rows() * rows.x.row_length()),
            sample,
            sampled,
            dependence,
            folds,
            rule,
        })
    }

    pub fn has_vectors(&self) -> bool {
        !self.sample.spans.is_empty()
    }

    /// The rows that a fold is tested on.
    pub fn test_rows(&self, fold: usize) -> Data<'a> {
        self.sample.data.select(&self.folds.folds[fold].test)
    }

    /// A job for each of `count` folds, side by side as far as the memory allows.
    pub fn each_fold<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        pieces(0..count, self.folds_at_once.min(count.max(1)))
            .flat_map(|some| each(some.len(), |at| job(some.start + at)))
            .collect()
    }

    /// For how many settings, or trials, the out-of-fold answers may be kept: at least the ends of a path and its middle.
    pub fn most_kept(&self) -> usize {
        (MOST_KEPT_ANSWERS / (self.tested.rows() * self.tested.target.width())).max(3)
    }

    pub fn judge(&self, answer: Conditional) -> Result<Judged> {
        let answer = self.range.as_ref().map(|range| range.confine(&answer)).unwrap_or(answer);
        let losses = self.rule.losses(&answer, &self.tested);
        ensure!(losses.iter().all(|loss| loss.abs() < 1e150), "a held-out loss is not finite");
        let guide = if self.rule.judges_choices() { self.guide.losses(&answer, &self.tested) } else { losses.clone() };
        Ok(Judged { answer, losses, guide })
    }

    /// Whether `a` is lower than `b` by more than this many standard errors.
    pub fn beats(&self, a: &[f64], b: &[f64], errors: f64) -> bool {
        self.folds.units.difference(b, a).exceeds(errors)
    }
}

fn most_tested(Problem { data, columns, .. }: &Problem) -> usize {
    let ([of_tables, of_texts, most], outputs) = (SCORES_THAT_COUNT, data.target.width());
    let least = if data.x.is_sparse() && columns.iter().any(Column::is_vector) { of_texts } else { of_tables };
    let affordable = TESTED_WORK / (data.x.row_length() * outputs.clamp(least, most));
    let usual = affordable.min(MOST_ANSWERS / outputs).clamp(LEAST_ROWS, MOST_ROWS);
    let second = data.codes().iter().filter(|&&class| class == 1).count();
    let rarer = if data.labels().len() == 2 { second.min(data.rows() - second) } else { data.rows() };
    usual.max(data.rows() * RARE_ROWS.min(rarer) / rarer.max(1))
}
