//! A last step from a predictor's answers to the user's loss, fitted on held-out answers.

use crate::{
    data::Data,
    decide::{Conditional, Loss, Rule, first_lowest, quantile},
    model::Member,
    predictor::{Link, Predictor},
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
pub enum Form {
    Probabilities,
    Offsets,
    Factors { shift: f64 },
}

impl Form {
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
    pub fn cross_fitted(self, answer: &Conditional, held: &Data, folds: &Folds, rule: &Rule) -> Conditional {
        folds.cross_fitted(|rest, own| {
            let rest: Vec<u32> = spread(rest.len(), 10_000, 0).into_iter().map(|at| rest[at as usize]).collect();
            let (correction, own) = (self.fit(&answer.select(&rest), &held.select(&rest), rule), answer.select(own));
            correction.map(|correction| correction.apply(&own)).unwrap_or(own)
        })
    }
}

/// The offset, or given a shift the factor, of lowest empirical risk.
fn best_change(answers: &[f64], data: &Data, output: usize, shift: Option<f64>, rule: &Rule) -> f64 {
    let truths = data.target.output(output);
    let change = |(i, (y, a)): (usize, (&f64, &f64))| match shift.map(|shift| (y + shift, (a + shift).max(1e-100))) {
        None => (y - a, data.weight(i)),
        Some((y, a)) => (y / a, data.weight(i) * if rule.loss == Loss::Squared { a * a } else { a }),
    };
    let mut changes: Vec<(f64, f64)> = truths.iter().zip(answers).enumerate().map(change).collect();
    if !matches!(rule.loss, Loss::User(_)) {
        return rule.best_number(&mut changes);
    }
    let moved = |a: f64, by: f64| shift.map_or(a + by, |shift| (a + shift) * by - shift);
    let rows = spread(answers.len(), 500, 0);
    let risk = |&by: &f64| {
        rows.iter().map(|&i| i as usize).map(|i| data.weight(i) * rule.cost(truths[i], moved(answers[i], by))).sum()
    };
    let tried: Vec<f64> = (0..=24).map(|step| quantile(&mut changes, (f64::from(step) + 0.5) / 25.0)).collect();
    tried[first_lowest(tried.iter().map(risk)) as usize]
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

    /// Makes it part of a member. Offsets and factors move a linear predictor's intercept.
    pub fn install(&self, member: &mut Member) {
        match (self, &mut member.predictor) {
            (Self::Probabilities(calibration), _) => member.calibration = Some(calibration.clone()),
            (Self::Offsets(changes) | Self::Factors { factors: changes, .. }, Predictor::Linear(linear)) => {
                let change = |by: f64| if linear.link == Link::Exp { by.ln() } else { by };
                linear.offsets = linear.offsets.iter().zip(changes).map(|(offset, &by)| offset + change(by)).collect();
            }
            _ => unreachable!("only linear means are moved"),
        }
    }
}
