//! A mistake on one of k classes costs 1/(k·P(y)), so that each class counts alike, however rare it is.

use crate::decide::definition::{ClassCost, Context, Definition, ForClasses};

pub const NAME: &str = "balanced";

pub fn define() -> Definition<'static> {
    let matrix = |&Context { labels, priors, .. }: &Context| {
        let mut mistakes = mistake_costs(priors);
        mistakes.resize(labels.len(), 1.0);
        let of_action = |action| mistakes.iter().enumerate().map(|(y, cost)| cost * f64::from(y != action)).collect();
        let costs = (0..labels.len()).map(of_action).collect();
        Ok(ClassCost::Matrix { actions: labels.to_vec(), costs, by_row: vec![] })
    };
    let classes = ForClasses { risk: "the share of wrong answers, averaged over the classes", cost: Box::new(matrix) };
    Definition { classes: Some(classes), numbers: None }
}

/// What a mistake on each class costs. On a class that never occurs it costs 1.
pub fn mistake_costs(priors: &[f64]) -> Vec<f64> {
    let classes = priors.iter().filter(|&&prior| prior > 0.0).count() as f64;
    priors.iter().map(|&prior| if prior > 0.0 { 1.0 / (classes * prior) } else { 1.0 }).collect()
}
