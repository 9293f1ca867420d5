//! One pipeline of a model: features, a predictor, and what follows it.

use super::TargetRange;
use crate::{
    decide::{Conditional, Rule},
    error::Result,
    family::Predictor,
    features::Features,
    matrix::Matrix,
    risk::Calibration,
};

#[derive(Clone, Debug)]
pub struct Member {
    /// Its weight in the model's average.
    pub share: f64,
    pub features: Features,
    pub predictor: Predictor,
    /// The predictor answers y + shift, which is positive where it was fitted on logarithms.
    pub shift: f64,
    pub calibration: Option<Calibration>,
    /// Where its answers for numbers stay.
    pub range: Option<TargetRange>,
}

impl Member {
    pub fn new(features: Features, predictor: Predictor) -> Self {
        Self { share: 1.0, features, predictor, shift: 0.0, calibration: None, range: None }
    }

    /// Class probabilities, or the Bayes action for numbers.
    pub fn answer(&self, x: &Matrix, rule: &Rule) -> Result<Conditional> {
        let answer = settled(self.predictor.conditional_for(&self.features.apply(x), rule)?, rule, self.shift);
        let answer = self.range.as_ref().map(|range| range.confine(&answer)).unwrap_or(answer);
        Ok(self.calibration.as_ref().map(|calibration| calibration.apply(&answer)).unwrap_or(answer))
    }

    /// What [`answer`](Self::answer) does after the predictor, for the probabilities or the numbers of one row.
    #[inline]
    pub fn finish_row(&self, means: &mut [f64]) {
        if let Some(calibration) = &self.calibration {
            return calibration.apply_to_row(means);
        }
        if self.shift != 0.0 {
            means.iter_mut().for_each(|mean| *mean -= self.shift);
        }
        self.range.iter().for_each(|range| range.confine_values(means, 1));
    }
}

/// Classes as they are, and for numbers the Bayes action less `shift`.
pub fn settled(conditional: Conditional, rule: &Rule, shift: f64) -> Conditional {
    if matches!(conditional, Conditional::Classes { .. }) {
        return conditional;
    }
    conditional.like(rule.best_numbers(&conditional).into_iter().map(|action| action - shift).collect())
}

/// The members' weighted mean answer.
pub fn mean_answer(members: &[Member], x: &Matrix, rule: &Rule) -> Result<Conditional> {
    if let [member] = members {
        return member.answer(x, rule);
    }
    let answers = members.iter().map(|member| member.answer(x, rule)).collect::<Result<Vec<_>>>()?;
    Ok(Conditional::mixture(&members.iter().map(|member| member.share).zip(&answers).collect::<Vec<_>>()))
}
