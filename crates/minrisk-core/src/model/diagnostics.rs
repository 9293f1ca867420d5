//! What a report draws from graded examples.

use super::{Grades, Model};
use crate::{
    decide::{Rule, TAG_THRESHOLD, first_lowest},
    error::Result,
    random::spread,
    risk::{CalibrationFigures, Ranked, Units},
};

/// Figures to draw.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// For classes, how well the probabilities matched what happened.
    pub calibration: Option<CalibrationFigures>,
    /// For two classes: the Bayes rule's threshold on the second's probability, and the risk at each of many.
    pub thresholds: Option<(f64, Vec<[f64; 2]>)>,
    /// For two classes, from the likeliest rows to all of them.
    pub gains: Vec<Gain>,
    /// For each target that is a number, some answers with their truths.
    pub pairs: Vec<Vec<[f64; 2]>>,
}

/// What is found by taking the rows that are likeliest to be positive.
#[derive(Clone, Copy, Debug)]
pub struct Gain {
    /// Their share of all rows.
    pub taken: f64,
    /// The share of them that are positive.
    pub precision: f64,
    /// Their share of the positive rows.
    pub recall: f64,
}

/// A curve has a point each time the share of the rows, or of the positive rows, has grown by this much.
const GAIN_STEP: f64 = 0.01;

/// A costly answer.
#[derive(Clone, Debug)]
pub struct Mistake {
    /// Its position among the grades.
    pub at: usize,
    /// What it cost.
    pub loss: f64,
    /// For classes, the truth, the action and the truth's probability.
    pub classes: Option<(String, String, f64)>,
    /// For numbers, each target's truth and answer.
    pub numbers: Vec<[f64; 2]>,
}

impl Mistake {
    /// The costliest first, and of equals the surest.
    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        let chance = |of: &Self| of.classes.as_ref().map_or(0.0, |classes| classes.2);
        other.loss.total_cmp(&self.loss).then(chance(self).total_cmp(&chance(other)))
    }
}

impl Grades {
    /// The number of examples.
    pub fn count(&self) -> usize {
        self.losses.len()
    }

    /// The costliest `count` from the position `first` on. An answer that no other would have beaten is no mistake.
    pub fn mistakes(&self, model: &Model, first: usize, count: usize) -> Result<Vec<Mistake>> {
        let (rule, k) = (model.rule_for(&self.labels)?, model.targets().len());
        let is_mistake = |&at: &usize| match self.are_mistakes.get(at) {
            Some(&is_mistake) => is_mistake,
            None if model.has_tags() => {
                (at * k..(at + 1) * k).any(|at| f64::from(self.answers[at] > TAG_THRESHOLD) != self.truths[at])
            }
            None => self.losses[at] > 0.0,
        };
        let mut rows: Vec<usize> = (first..self.count()).filter(is_mistake).collect();
        let chance = |at: usize| self.chances.get(at).map_or(0.0, |chances| chances[1]);
        rows.sort_by(|&a, &b| self.losses[b].total_cmp(&self.losses[a]).then(chance(a).total_cmp(&chance(b))));
        let mistake = |at: usize| Mistake {
            at,
            loss: self.losses[at],
            classes: self.codes.get(at).map(|&y| {
                (self.labels[y as usize].clone(), rule.actions[self.choices[at] as usize].clone(), chance(at).into())
            }),
            numbers: self.truths.iter().zip(&self.answers).skip(at * k).take(k).map(|(&y, &a)| [y, a]).collect(),
        };
        Ok(rows.into_iter().take(count).map(mistake).collect())
    }

    /// The figures of the model that made the last predictions.
    pub fn diagnostics(&self, model: &Model) -> Result<Diagnostics> {
        if model.has_tags() {
            return Ok(Diagnostics::default());
        } else if self.labels.is_empty() {
            let (rows, k) = (spread(self.count(), 1000, 0), model.targets().len());
            let pairs = |output: usize| {
                rows.iter().map(|&i| i as usize * k + output).map(|at| [self.answers[at], self.truths[at]]).collect()
            };
            return Ok(Diagnostics { pairs: (0..k).map(pairs).collect(), ..Diagnostics::default() });
        }
        let total = if self.weights.is_empty() { self.count() as f64 } else { self.weights.iter().sum() };
        let share = |at: usize| self.weights.get(at).unwrap_or(&1.0) / total;
        let (rule, is_binary) = (model.rule_for(&self.labels)?, model.labels().len() == 2);
        let event = |(at, &[p, of_truth]): (usize, &[f32; 2])| {
            [p.into(), f64::from(if is_binary { self.codes[at] == 1 } else { p == of_truth }), share(at)]
        };
        let calibration = Some(CalibrationFigures::from_events(self.chances.iter().enumerate().map(event).collect()));
        // Costs by row give each row a threshold of its own.
        let answers = (is_binary && rule.costs_by_row().is_empty()).then(|| [0, 1].map(|class| cheapest(&rule, class)));
        let thresholds = answers.filter(|[below, above]| below != above).map(|[below, above]| {
            // From a threshold of 0, each row changes its answer once.
            let mut changes = [0.0; 102];
            for (at, (&y, [p, _])) in self.codes.iter().zip(&self.chances).enumerate() {
                changes[0] += share(at) * cost(&rule, y, above);
                changes[(100.0 * p) as usize + 1] += share(at) * (cost(&rule, y, below) - cost(&rule, y, above));
            }
            let risks =
                changes[..101].iter().scan(0.0, |risk, change| Some(std::mem::replace(risk, *risk + change) + change));
            let regrets =
                [cost(&rule, 0, above) - cost(&rule, 0, below), cost(&rule, 1, below) - cost(&rule, 1, above)];
            (
                regrets[0] / (regrets[0] + regrets[1]),
                risks.zip(0..).map(|(risk, at)| [f64::from(at) / 100.0, risk]).collect(),
            )
        });
        let gains = self.ranked(model, &Units::new(&self.examples()?), gains).unwrap_or_default();
        Ok(Diagnostics { calibration, thresholds, gains, pairs: vec![] })
    }
}

fn gains(ranked: Ranked) -> Vec<Gain> {
    let (all, mut last) = (ranked.all(), 0.0);
    let gains = ranked.cuts.iter().map(|cut| Gain {
        taken: cut.positives + cut.negatives,
        precision: cut.precision(),
        recall: cut.positives / all.positives,
    });
    let is_drawn = |(at, gain): &(usize, Gain)| {
        let is_far = gain.taken + gain.recall >= last + GAIN_STEP;
        last = if is_far { gain.taken + gain.recall } else { last };
        is_far || at + 1 == ranked.cuts.len()
    };
    gains.enumerate().filter(is_drawn).map(|(_, gain)| gain).collect()
}

/// A loss that judges probabilities counts wrong classes here.
fn cost(rule: &Rule, class: u32, action: u32) -> f64 {
    rule.cost_matrix().map_or(f64::from(class != action), |costs| costs[action as usize][class as usize])
}

fn cheapest(rule: &Rule, class: u32) -> u32 {
    rule.cost_matrix().map_or(class, |costs| first_lowest(costs.iter().map(|costs| costs[class as usize])))
}
