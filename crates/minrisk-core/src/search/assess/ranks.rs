//! How well the out-of-fold probabilities order the rows.

use crate::{
    model::{Fitted, TagFigures, tag_figures},
    risk::{Guarantees, Ranked, Ranking},
    search::{validation::Validation, winner::Winner},
};

/// For two classes, the figures, and what thresholds can promise. Units count as fewer by the factor `dependence`.
pub fn ranking(
    fitted: &Fitted,
    validation: &Validation,
    winner: &Winner,
    dependence: f64,
) -> Option<(Ranking, Guarantees)> {
    let (positive, rows) = (fitted.positive()?, validation.folds.of_new_entities());
    let scores: Vec<f64> = winner.judged.answer.select(&rows).means().into_iter().skip(positive).step_by(2).collect();
    let is_positive: Vec<bool> =
        rows.iter().map(|&row| validation.tested.codes()[row as usize] as usize == positive).collect();
    let units = validation.folds.units.select(&rows);
    let ranked = Ranked::new(&scores, &is_positive, &units)?;
    Some((ranked.figures(&fitted.labels[positive], dependence), Guarantees::new(&ranked, dependence)))
}

/// For tags, the figures of each.
pub fn tags(fitted: &Fitted, validation: &Validation, winner: &Winner, dependence: f64) -> Option<Vec<TagFigures>> {
    fitted.has_tags().then(|| {
        let rows = validation.folds.of_new_entities();
        let (p, units) = (winner.judged.answer.select(&rows).means(), validation.folds.units.select(&rows));
        tag_figures(&fitted.targets, &p, &validation.tested.target.select(&rows), &units, dependence)
    })
}
