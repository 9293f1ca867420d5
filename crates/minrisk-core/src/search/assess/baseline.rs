//! The risk of the best constant answer.

use crate::{
    data::Data,
    decide::{Conditional, Rule},
    risk::Risk,
    search::validation::Validation,
};

/// Under times, each fold's constant comes from its earlier rows alone.
pub fn baseline(Validation { folds, sample, training, tested, rule, .. }: &Validation) -> Risk {
    let of_fold = |fold: usize| best_constant(&training[fold].data, rule, folds.span(fold).len());
    let answer = match folds.follow_time() {
        true => Conditional::joined(&(0..training.len()).map(of_fold).collect::<Vec<_>>()),
        false => best_constant(&sample.data, rule, tested.rows()),
    };
    Risk::estimate(&rule.losses(&answer, &tested.target), &folds.units, rule)
}

/// The Bayes action for P(y) alone, so many times.
fn best_constant(data: &Data, rule: &Rule, rows: usize) -> Conditional {
    if data.target.is_classes() {
        // A class that has not yet been seen counts as half a row.
        let shares: Vec<f64> = data
            .class_shares()
            .into_iter()
            .map(|share| if share > 0.0 { share } else { 0.5 / data.rows() as f64 })
            .collect();
        let total: f64 = shares.iter().sum();
        return Conditional::classes(
            shares.iter().map(|share| (share / total).ln()).collect::<Vec<_>>().repeat(rows),
            shares.len(),
        );
    }
    let best = |k| {
        rule.best_number(&mut (0..data.rows()).map(|i| (data.target.get(i, k), data.weight(i))).collect::<Vec<_>>())
    };
    let values: Vec<f64> = (0..data.target.width()).map(best).collect();
    Conditional::Points { outputs: values.len(), values: values.repeat(rows) }
}
