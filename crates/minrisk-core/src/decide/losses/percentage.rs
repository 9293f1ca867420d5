//! |y − a|/|y|. The Bayes action is the median with each y weighed by 1/|y|, which lies nearer to 0 than the median.

use crate::decide::{
    Domain,
    definition::{Action, Definition, ForNumbers, NumberCost},
};

pub const NAME: &str = "percentage";

pub fn define() -> Definition<'static> {
    let error = |y: f64, a: f64| ((y - a) / y).abs();
    let cost = move || {
        Ok(NumberCost { domain: Domain::NotZero, is_relative: true, ..NumberCost::new(Action::Quantile(0.5), error) })
    };
    let numbers = ForNumbers { risk: "the mean absolute percentage error", cost: Box::new(cost) };
    Definition { classes: None, numbers: Some(numbers) }
}
