//! A last step from a predictor's answers to the user's loss, fitted on out-of-fold answers.

use crate::{
    data::{Data, pick},
    decide::{Action, Conditional, LEAST_SIZE, Rule, first_lowest, quantile},
    error::{Result, invalid},
    family::{Estimate, Recipe, Settings},
    model::Member,
    objective::Link,
    random::spread,
    risk::{Calibration, Folds},
};

#[derive(Clone)]
pub enum Correction {
    Probabilities(Calibration),
    /// A mean becomes the best action for its residuals: a + offset, for each output.
    Offsets(Vec<f64>),
    /// The same for an exponential: (a + shift)·factor − shift.
    Factors {
        factors: Vec<f64>,
        shift: f64,
    },
}

/// Which correction to fit.
#[derive(Clone, Copy)]
pub enum CorrectionKind {
    Probabilities,
    Offsets,
    Factors { shift: f64 },
}

/// Each fold's correction is fitted on at most so many rows of the others, which fix a few numbers well.
const MOST_ROWS: usize = 10_000;
/// Where nothing is known of the cost, so many quantiles of the changes are tried, each on so many rows.
const SEARCHED_CHANGES: u32 = 25;
const SEARCHED_ROWS: usize = 500;

impl CorrectionKind {
    /// The correction without which a recipe's numbers do not answer the loss.
    pub fn needed(recipe: &Recipe<Settings>, rule: &Rule) -> Option<Self> {
        let action = rule.action()?;
        if let Some(shift) = recipe.log_shift {
            return Some(Self::Factors { shift });
        }
        match (recipe.path[0].estimate(), action) {
            (Estimate::Distribution, _) | (Estimate::Mean | Estimate::PositiveMean, Action::Mean) => None,
            (Estimate::Quantile(_), Action::Quantile(_)) if !rule.is_relative() => None,
            // The scores of a tag are its log odds, to which no offset of its probability can be added.
            _ if rule.is_for_tags() => None,
            (Estimate::PositiveMean, _) => Some(Self::Factors { shift: 0.0 }),
            (Estimate::Mean | Estimate::Quantile(_) | Estimate::Unknown, _) => Some(Self::Offsets),
        }
    }

    pub fn fit(self, answer: &Conditional, data: &Data, rule: &Rule) -> Option<Correction> {
        let each_output =
            |shift| (0..data.target.width()).map(move |k| best_change(&answer.output(k), data, k, shift, rule));
        match self {
            _ if data.rows() == 0 => None,
            Self::Probabilities => Calibration::fit(answer, data).map(Correction::Probabilities),
            Self::Offsets => Some(Correction::Offsets(each_output(None).collect())),
            Self::Factors { shift } => {
                let factors =
                    each_output(Some(shift)).map(|factor| if factor.is_finite() { factor.max(1e-9) } else { 1.0 });
                Some(Correction::Factors { factors: factors.collect(), shift })
            }
        }
    }

    /// Each fold's answers, corrected by what the other folds show.
    pub fn cross_fitted(self, answer: &Conditional, tested: &Data, folds: &Folds, rule: &Rule) -> Conditional {
        folds.cross_fitted(|rest, own| {
            let rest: Vec<u32> = spread(rest.len(), MOST_ROWS, 0).into_iter().map(|at| rest[at as usize]).collect();
            let (correction, own) = (self.fit(&answer.select(&rest), &tested.select(&rest), rule), answer.select(own));
            correction.map(|correction| correction.apply(&own)).unwrap_or(own)
        })
    }
}

/// The offset, or given a shift the factor, of lowest empirical risk.
fn best_change(answers: &[f64], data: &Data, output: usize, shift: Option<f64>, rule: &Rule) -> f64 {
    let truths = data.target.output(output);
    // Under the deviance of power p, the best factor is a mean of the ratios, weighed by a^(2−p). Squares have p = 0.
    let power = if rule.action() == Some(Action::Mean) { 2.0 - rule.power().unwrap_or(0.0) } else { 1.0 };
    let change = |(i, (y, a)): (usize, (&f64, &f64))| {
        let weight = if rule.is_relative() { data.weight(i) / y.abs().max(LEAST_SIZE) } else { data.weight(i) };
        match shift.map(|shift| (y + shift, (a + shift).max(LEAST_SIZE))) {
            None => (y - a, weight),
            Some((y, a)) => (y / a, weight * if power == 2.0 { a * a } else { a.powf(power) }),
        }
    };
    let mut changes: Vec<(f64, f64)> = truths.iter().zip(answers).enumerate().map(change).collect();
    match rule.action() {
        Some(Action::Quantile(level)) => return quantile(&mut changes, level),
        Some(Action::Mean) | None => return rule.best_number(&changes),
        Some(Action::Searched) => {}
    }
    let moved = |a: f64, by: f64| shift.map_or(a + by, |shift| (a + shift) * by - shift);
    let rows = spread(answers.len(), SEARCHED_ROWS, 0);
    let tried: Vec<f64> = (0..SEARCHED_CHANGES)
        .map(|step| quantile(&mut changes, (f64::from(step) + 0.5) / f64::from(SEARCHED_CHANGES)))
        .collect();
    let actions: Vec<f64> =
        tried.iter().flat_map(|&by| rows.iter().map(move |&i| moved(answers[i as usize], by))).collect();
    let costs = rule.costs(&pick(&truths, 1, &rows).repeat(tried.len()), &actions);
    let risk = |costs: &[f64]| rows.iter().zip(costs).map(|(&i, cost)| data.weight(i as usize) * cost).sum();
    tried[first_lowest(costs.chunks_exact(rows.len()).map(risk)) as usize]
}

impl Correction {
    pub fn apply(&self, answer: &Conditional) -> Conditional {
        let values = answer.values().0.iter();
        match self {
            Self::Probabilities(calibration) => calibration.apply(answer),
            Self::Offsets(offsets) => answer.like(values.zip(offsets.iter().cycle()).map(|(a, by)| a + by).collect()),
            Self::Factors { factors, shift } => {
                answer.like(values.zip(factors.iter().cycle()).map(|(a, by)| (a + shift) * by - shift).collect())
            }
        }
    }

    /// Makes it part of a member. Offsets and factors move the intercepts of its predictor.
    pub fn install(&self, member: &mut Member) -> Result<()> {
        match self {
            Self::Probabilities(calibration) => member.calibration = Some(calibration.clone()),
            Self::Offsets(changes) | Self::Factors { factors: changes, .. } => {
                let scores =
                    member.predictor.linked_scores().ok_or_else(|| invalid!("this model cannot answer this loss"))?;
                for (offset, &by) in scores.offsets.iter_mut().zip(changes) {
                    *offset += if *scores.link == Link::Exp { by.ln() } else { by };
                }
            }
        }
        Ok(())
    }
}
