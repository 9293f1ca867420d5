//! q·(y − a) if a is too low, and (1 − q)·(a − y) otherwise. The Bayes action is the quantile q.

use crate::{
    decide::definition::{Action, Definition, ForNumbers, NumberCost},
    error::ensure,
};

pub const NAME: &str = "pinball:Q";

pub fn define(&level: &f64) -> Definition<'static> {
    let cost = move || {
        ensure!(level > 0.0 && level < 1.0, "the level of a pinball loss must lie between 0 and 1, not {level}");
        let cost = move |y: f64, a: f64| (level * (y - a)).max((1.0 - level) * (a - y));
        Ok(NumberCost::new(Action::Quantile(level), cost))
    };
    let numbers = ForNumbers { risk: "the mean pinball loss of that quantile", cost: Box::new(cost) };
    Definition { classes: None, numbers: Some(numbers) }
}
