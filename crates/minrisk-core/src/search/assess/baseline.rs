//! The best constant answer.

use crate::{
    data::Data,
    decide::{Conditional, Rule, first_lowest},
    search::validation::Validation,
};

/// Its loss on each out-of-fold row. Under times, each fold's constant comes from its earlier rows alone.
pub fn losses(validation: &Validation, rule: &Rule) -> Vec<f64> {
    let Validation { folds, sample, training, tested, .. } = validation;
    let of_fold =
        |fold: usize| best_constant(&training[fold].data, rule, &tested.select(&folds.span(fold).collect::<Vec<_>>()));
    if folds.follow_time() {
        (0..training.len()).flat_map(of_fold).collect()
    } else {
        best_constant(&sample.data, rule, tested)
    }
}

/// The losses on `tested` of the one answer that suits `data` best.
fn best_constant(data: &Data, rule: &Rule, tested: &Data) -> Vec<f64> {
    if rule.costs_by_row().is_empty() {
        return rule.losses(&marginal(data, rule, tested.rows()), tested);
    }
    let costs = |data: &Data, action: u32| -> Vec<f64> {
        let cost = |(row, &y)| rule.cost_of_action(y, action, |column| data.x.get(row, column));
        data.codes().iter().enumerate().map(cost).collect()
    };
    costs(tested, first_lowest((0..rule.actions.len() as u32).map(|action| data.mean(&costs(data, action)))))
}

/// P(y) alone, or for numbers its Bayes action, so many times.
fn marginal(data: &Data, rule: &Rule, rows: usize) -> Conditional {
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
    let values = rule.best_for_each(data.target.width(), |k, sample| {
        sample.extend((0..data.rows()).map(|i| (data.target.get(i, k), data.weight(i))));
    });
    Conditional::Points { outputs: values.len(), values: values.repeat(rows) }
}
