//! A loss, ready to decide and to judge.

use minrisk_kernels::math::{dot, exp};

use super::{
    Action, Conditional, Loss,
    definition::{ClassCost, Definition, NumberCost},
};
use crate::{
    data::Target,
    error::{Result, invalid},
};

/// The quantiles that are tried, beside the mean, where nothing is known of a cost.
const SEARCHED_LEVELS: [f64; 13] = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];

/// An answer for each row.
#[derive(Clone, Debug)]
pub enum Actions {
    /// Positions among the classes, or among the actions of a cost matrix.
    Choices(Vec<u32>),
    /// Row after row, a number for each output.
    Numbers(Vec<f64>),
}

/// A loss, checked against a target and laid out in the order of its classes.
///
/// ```
/// use minrisk_core::{Costs, Loss, decide::Rule};
///
/// let costs = Costs::new(&["good", "bad"], &["lend", "refuse"], &[0.0, 1.0, 5.0, 0.0])?;
/// let rule = Rule::new(&Loss::Costs(costs), &["good".into(), "bad".into()])?;
/// assert_eq!(rule.choose(&[0.8f64.ln(), 0.2f64.ln()]), 1); // lending would cost 1, and refusing 0.8
/// # Ok::<(), minrisk_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Rule {
    pub(crate) loss: Loss,
    /// The names that choices refer to; empty for numbers.
    pub(crate) actions: Vec<String>,
    cost: Cost,
}

#[derive(Clone)]
enum Cost {
    Classes(ClassCost),
    Numbers(NumberCost),
}

impl Rule {
    /// `labels` is empty when the target is numbers.
    pub fn new(loss: &Loss, labels: &[String]) -> Result<Self> {
        let Definition { classes, numbers } = loss.definition();
        let cost = if labels.is_empty() {
            let numbers = numbers.ok_or_else(|| {
                invalid!("the {loss} loss is for classes, but the target is a number; use squared, absolute or pinball")
            })?;
            Cost::Numbers((numbers.cost)()?)
        } else {
            let classes = classes.ok_or_else(|| {
                invalid!("the {loss} loss is for numbers, but the target is a class; use zero-one, log or costs")
            })?;
            Cost::Classes((classes.cost)(labels)?)
        };
        let actions = match &cost {
            Cost::Classes(ClassCost::Matrix { actions, .. }) => actions.clone(),
            Cost::Classes(ClassCost::Mistakes | ClassCost::Score { .. }) | Cost::Numbers(_) => labels.to_vec(),
        };
        Ok(Self { loss: loss.clone(), actions, cost })
    }

    /// For each action, its cost under each class, if the loss is such a matrix.
    pub(crate) fn cost_matrix(&self) -> Option<&[Vec<f64>]> {
        if let Cost::Classes(ClassCost::Matrix { costs, .. }) = &self.cost { Some(costs) } else { None }
    }

    /// Whether it judges only the action that is chosen for a class, and not the probabilities behind it.
    pub(crate) fn judges_choices(&self) -> bool {
        matches!(self.cost, Cost::Classes(ClassCost::Mistakes | ClassCost::Matrix { .. }))
    }

    /// Whether it is a proper score without a highest value, as the log loss is.
    pub(crate) fn is_unbounded_score(&self) -> bool {
        matches!(self.cost, Cost::Classes(ClassCost::Score { highest: None, .. }))
    }

    /// The Bayes action, if the target is numbers.
    pub(crate) fn action(&self) -> Option<Action> {
        if let Cost::Numbers(numbers) = &self.cost { Some(numbers.action) } else { None }
    }

    /// The Bayes action for each row.
    pub(crate) fn decide(&self, conditional: &Conditional) -> Actions {
        match conditional {
            Conditional::Classes { log_p, classes } => {
                Actions::Choices(log_p.chunks_exact(*classes).map(|log_p| self.choose(log_p)).collect())
            }
            Conditional::Points { values, .. } => Actions::Numbers(values.clone()),
            Conditional::Samples { values, shares, count, outputs } => {
                let (mut out, mut sample) = (vec![], vec![]);
                for (values, shares) in values.chunks_exact(count * outputs).zip(shares.chunks_exact(*count)) {
                    for output in 0..*outputs {
                        sample.clear();
                        sample.extend(values[output..].iter().step_by(*outputs).copied().zip(shares.iter().copied()));
                        out.push(self.best_number(&mut sample));
                    }
                }
                Actions::Numbers(out)
            }
        }
    }

    /// The position of the Bayes action for one row's log probabilities. Ties go to the first action. Under a score of
    /// the probabilities it is the likeliest class.
    pub fn choose(&self, log_p: &[f64]) -> u32 {
        let Some(costs) = self.cost_matrix() else { return first_lowest(log_p.iter().map(|log_p| -log_p)) };
        let p: Vec<f64> = log_p.iter().map(|&log_p| exp(log_p)).collect();
        first_lowest(costs.iter().map(|costs| dot(costs, &p)))
    }

    /// The Bayes action for a distribution of numbers, given as pairs of value and weight.
    pub(crate) fn best_number(&self, sample: &mut [(f64, f64)]) -> f64 {
        let (first, total) = (sample[0].0, sample.iter().map(|(_, weight)| weight).sum::<f64>());
        let mean = first + sample.iter().map(|(y, weight)| (y - first) * weight).sum::<f64>() / total;
        match self.numbers().action {
            Action::Mean => mean,
            Action::Quantile(level) => quantile(sample, level),
            Action::Searched => {
                let mut tries: Vec<f64> =
                    std::iter::once(mean).chain(SEARCHED_LEVELS.map(|level| quantile(sample, level))).collect();
                tries.dedup();
                let risk = |&a: &f64| sample.iter().map(|&(y, weight)| weight * self.cost(y, a)).sum();
                tries[first_lowest(tries.iter().map(risk)) as usize]
            }
        }
    }

    /// The loss of answering the number `action` when the truth is `y`.
    #[inline]
    pub(crate) fn cost(&self, y: f64, action: f64) -> f64 {
        (self.numbers().cost)(y, action)
    }

    #[inline]
    fn numbers(&self) -> &NumberCost {
        let Cost::Numbers(numbers) = &self.cost else { unreachable!("a rule for classes is asked for no number") };
        numbers
    }

    /// The loss that each row's Bayes action meets, summed over outputs.
    pub(crate) fn losses(&self, conditional: &Conditional, target: &Target) -> Vec<f64> {
        match (&self.cost, target) {
            (Cost::Classes(cost), Target::Classes { codes, .. }) => {
                let (log_p, classes) = conditional.values();
                let loss = |(log_p, &y): (&[f64], &u32)| match cost {
                    ClassCost::Mistakes => f64::from(self.choose(log_p) != y),
                    ClassCost::Matrix { costs, .. } => costs[self.choose(log_p) as usize][y as usize],
                    ClassCost::Score { score, .. } => score(log_p, y as usize),
                };
                log_p.chunks_exact(classes).zip(codes.iter()).map(loss).collect()
            }
            (Cost::Numbers(_), Target::Numbers { values, outputs }) => {
                let Actions::Numbers(actions) = self.decide(conditional) else {
                    unreachable!("numbers answer numbers")
                };
                let loss = |(y, a): (&[f64], &[f64])| y.iter().zip(a).map(|(&y, &a)| self.cost(y, a)).sum();
                values.chunks_exact(*outputs).zip(actions.chunks_exact(*outputs)).map(loss).collect()
            }
            (Cost::Classes(_), Target::Numbers { .. }) | (Cost::Numbers(_), Target::Classes { .. }) => {
                unreachable!("a rule is made for its target")
            }
        }
    }

    /// The lowest and the highest loss of a row, where they are known.
    pub(crate) fn bounds(&self) -> (Option<f64>, Option<f64>) {
        match &self.cost {
            Cost::Classes(ClassCost::Mistakes) => (Some(0.0), Some(1.0)),
            Cost::Classes(ClassCost::Matrix { costs, .. }) => {
                let all = || costs.iter().flatten().copied();
                (all().reduce(f64::min), all().reduce(f64::max))
            }
            Cost::Classes(ClassCost::Score { highest, .. }) => (Some(0.0), *highest),
            Cost::Numbers(numbers) => (numbers.lowest, None),
        }
    }
}

/// The position of the first lowest value.
pub fn first_lowest(values: impl Iterator<Item = f64>) -> u32 {
    (0..).zip(values).fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
}

/// The lowest value that has at least `level` of the weight at or below it. Sorts the pairs of value and weight.
pub fn quantile(sample: &mut [(f64, f64)], level: f64) -> f64 {
    sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = (level - 1e-12) * sample.iter().map(|(_, weight)| weight).sum::<f64>();
    let reached = sample.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0 && *weight > 0.0
    });
    reached.unwrap_or(&sample[sample.len() - 1]).0
}
