//! Rare events, on which a loss that counts mistakes says little: the best action may be the same for every row.

use super::baseline;
use crate::{
    data::rows_by_code,
    decide::{Actions, Loss, Rule},
    error::Result,
    model::{LogLoss, Overlooked},
    risk::Risk,
    search::{validation::Validation, winner::Winner},
};

/// The user's loss tells a model from a constant if their risks are so many standard errors apart. Nearer than that,
/// the part that one column has in the difference is lost in noise.
const FAR_APART: f64 = 4.0;
/// A model has learned something if its log loss is so many standard errors below that of a constant.
const LEARNED: f64 = 2.0;
/// A class is overlooked if it has at least so many rows, and less than this share of them get it as their answer.
const FEWEST_ROWS: usize = 10;
const LOW_RECALL: f64 = 0.1;
/// A class is rare if it has less than this part of an even share.
const RARE: f64 = 0.5;

/// The log loss, in place of the user's.
pub struct ProperScore {
    pub rule: Rule,
    pub risks: LogLoss,
    pub beats_constant: bool,
}

impl ProperScore {
    /// For classes or tags.
    pub fn measure(validation: &Validation, winner: &Winner) -> Result<Option<Self>> {
        let (Validation { tested, folds, .. }, answer) = (validation, &winner.judged.answer);
        if !tested.target.is_classes() && !validation.rule.is_for_tags() {
            return Ok(None);
        }
        let rule = Rule::new(&Loss::Log, tested.labels())?;
        let (own, constant) = (rule.losses(answer, tested), baseline::losses(validation, &rule));
        let [risk, baseline] = [&own, &constant].map(|losses| Risk::estimate(losses, &folds.units, &rule));
        let beats_constant = folds.units.difference(&constant, &own).exceeds(LEARNED);
        Ok(Some(Self { rule, risks: LogLoss { risk, baseline }, beats_constant }))
    }

    /// Whether to go by it, given the user's losses of the best constant.
    pub fn is_needed(&self, validation: &Validation, winner: &Winner, constant: &[f64]) -> bool {
        validation.rule.judges_choices()
            && !validation.folds.units.difference(constant, &winner.judged.losses).exceeds(FAR_APART)
    }

    /// Of the rare classes that are hardly ever answered, the commonest. A user who gave costs has chosen that.
    pub fn overlooked(&self, validation: &Validation, winner: &Winner) -> Option<Overlooked> {
        let (Validation { tested, rule, .. }, labels) = (validation, validation.tested.labels());
        if !self.beats_constant || rule.cost_matrix().is_some() {
            return None;
        }
        let Actions::Choices(choices) = rule.decide(&winner.judged.answer, &tested.x) else { return None };
        let (shares, total) = (tested.class_shares(), tested.total_weight());
        let figures = |(class, rows): (usize, Vec<u32>)| {
            let found = rows.iter().map(|&row| row as usize).filter(|&row| choices[row] as usize == class);
            let recall = found.fold(0.0, |sum, row| sum + tested.weight(row)) / (total * shares[class]);
            (rows.len() >= FEWEST_ROWS && recall < LOW_RECALL && shares[class] * (labels.len() as f64) < RARE)
                .then(|| Overlooked { label: labels[class].clone(), share: shares[class], recall })
        };
        let all = rows_by_code(tested.codes(), labels.len()).into_iter().enumerate().filter_map(figures);
        all.max_by(|a, b| a.share.total_cmp(&b.share))
    }
}
