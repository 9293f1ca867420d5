//! The Bayes decision rule: at each x, the action of lowest conditional risk.

mod conditional;
mod loss;

pub use conditional::Conditional;
pub use loss::{Costs, Loss, UserLoss};

use crate::{
    data::Target,
    error::{Result, ensure, invalid},
    matrix::kernels::math::{dot, exp},
};

/// Under log loss a probability counts as at least this, so that one surprise costs 34.5 and not everything.
pub const LEAST_PROBABILITY: f64 = 1e-15;

/// An answer for each row.
#[derive(Clone, Debug)]
pub enum Actions {
    /// Positions among the classes, or among the actions of a cost matrix.
    Choices(Vec<u32>),
    /// Row after row, a number for each output.
    Numbers(Vec<f64>),
}

/// A loss, checked against a target and laid out in the order of its classes.
#[derive(Clone)]
pub struct Rule {
    pub loss: Loss,
    /// The names that choices refer to.
    pub actions: Vec<String>,
    /// For each action, its cost under each class.
    pub costs: Option<Vec<Vec<f64>>>,
}

impl Rule {
    /// `labels` is empty when the target is numbers.
    pub fn new(loss: &Loss, labels: &[String]) -> Result<Self> {
        let (mut actions, k) = (labels.to_vec(), labels.len());
        let costs = match loss {
            Loss::ZeroOne | Loss::Log | Loss::Costs(_) if k == 0 => {
                return Err(invalid!(
                    "the {loss} loss is for classes, but the target is a number; use squared, absolute or pinball"
                ));
            }
            Loss::Absolute | Loss::Pinball(_) if k > 0 => {
                return Err(invalid!(
                    "the {loss} loss is for numbers, but the target is a class; use zero-one, log or costs"
                ));
            }
            Loss::Pinball(level) if !(*level > 0.0 && *level < 1.0) => {
                return Err(invalid!("the level of a pinball loss must lie between 0 and 1, not {level}"));
            }
            Loss::User(UserLoss(None)) => {
                return Err(invalid!("a model file holds no code; give the model's loss function again"));
            }
            Loss::User(UserLoss(Some(cost))) if k > 0 => {
                Some((0..k).map(|a| (0..k).map(|y| cost(y as f64, a as f64)).collect()).collect())
            }
            Loss::Costs(costs) => {
                actions.clone_from(&costs.actions);
                Some(costs.by_action(labels)?)
            }
            _ => None::<Vec<Vec<f64>>>,
        };
        ensure!(
            costs.iter().flatten().flatten().all(|cost| cost.is_finite()),
            "the loss function gave a cost that is not finite"
        );
        Ok(Self { loss: loss.clone(), actions, costs })
    }

    /// The Bayes action for each row. Ties go to the first action. Where the loss judges probabilities, the likeliest class.
    pub fn decide(&self, conditional: &Conditional) -> Actions {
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

    fn choose(&self, log_p: &[f64]) -> u32 {
        let Some(costs) = &self.costs else { return first_lowest(log_p.iter().map(|log_p| -log_p)) };
        let p: Vec<f64> = log_p.iter().map(|&log_p| exp(log_p)).collect();
        first_lowest(costs.iter().map(|costs| dot(costs, &p)))
    }

    /// The Bayes action for a distribution given as pairs of value and weight: its mean, or a quantile.
    pub fn best_number(&self, sample: &mut [(f64, f64)]) -> f64 {
        let (first, total) = (sample[0].0, sample.iter().map(|(_, weight)| weight).sum::<f64>());
        let mean = first + sample.iter().map(|(y, weight)| (y - first) * weight).sum::<f64>() / total;
        match self.loss {
            Loss::Absolute => quantile(sample, 0.5),
            Loss::Pinball(level) => quantile(sample, level),
            Loss::User(_) => {
                // Nothing is known of the function, so the mean and a ladder of quantiles are tried.
                let ladder = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];
                let mut tries: Vec<f64> =
                    std::iter::once(mean).chain(ladder.map(|level| quantile(sample, level))).collect();
                tries.dedup();
                tries[first_lowest(
                    tries.iter().map(|&a| sample.iter().map(|&(y, weight)| weight * self.cost(y, a)).sum()),
                ) as usize]
            }
            _ => mean,
        }
    }

    /// The loss of answering the number `action` when the truth is `y`.
    #[inline]
    pub fn cost(&self, y: f64, action: f64) -> f64 {
        match &self.loss {
            Loss::Absolute => (y - action).abs(),
            Loss::Pinball(level) => (level * (y - action)).max((1.0 - level) * (action - y)),
            Loss::User(UserLoss(Some(cost))) => cost(y, action),
            _ => (y - action) * (y - action),
        }
    }

    /// The loss that each row's Bayes action meets, summed over outputs.
    pub fn losses(&self, conditional: &Conditional, target: &Target) -> Vec<f64> {
        match (target, conditional) {
            (Target::Classes { codes, .. }, Conditional::Classes { log_p, classes }) => {
                let loss = |(log_p, &y): (&[f64], &u32)| match (&self.loss, &self.costs) {
                    (Loss::Log, _) => -log_p[y as usize].max(LEAST_PROBABILITY.ln()),
                    (Loss::Squared, _) => {
                        (0..).zip(log_p).map(|(k, &log_p)| (exp(log_p) - f64::from(k == y)).powi(2)).sum()
                    }
                    (_, Some(costs)) => costs[self.choose(log_p) as usize][y as usize],
                    _ => f64::from(self.choose(log_p) != y),
                };
                log_p.chunks_exact(*classes).zip(codes.iter()).map(loss).collect()
            }
            (Target::Numbers { values, outputs }, _) => {
                let Actions::Numbers(actions) = self.decide(conditional) else {
                    unreachable!("numbers answer numbers")
                };
                let loss = |(y, a): (&[f64], &[f64])| y.iter().zip(a).map(|(&y, &a)| self.cost(y, a)).sum();
                values.chunks_exact(*outputs).zip(actions.chunks_exact(*outputs)).map(loss).collect()
            }
            _ => unreachable!("classes answer classes"),
        }
    }

    /// The lowest and the highest loss of a row, where they are known.
    pub fn bounds(&self) -> (Option<f64>, Option<f64>) {
        let costs = || self.costs.iter().flatten().flatten().copied();
        match self.loss {
            _ if self.costs.is_some() => (costs().reduce(f64::min), costs().reduce(f64::max)),
            Loss::ZeroOne => (Some(0.0), Some(1.0)),
            Loss::Squared if !self.actions.is_empty() => (Some(0.0), Some(2.0)),
            Loss::User(_) => (None, None),
            _ => (Some(0.0), None),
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
