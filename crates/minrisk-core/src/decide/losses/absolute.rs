//! |y − a|. The Bayes action is the median.

use crate::decide::definition::{Action, Definition, ForNumbers, NumberCost};

pub const NAME: &str = "absolute";

pub fn define() -> Definition<'static> {
    let cost = || Ok(NumberCost::new(Action::Quantile(0.5), |y, a| (y - a).abs()));
    Definition { classes: None, numbers: Some(ForNumbers { risk: "the mean absolute error", cost: Box::new(cost) }) }
}
