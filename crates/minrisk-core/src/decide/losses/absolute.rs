//! |y − a|. The Bayes action is the median.

use std::sync::Arc;

use crate::decide::definition::{Action, Definition, ForNumbers, NumberCost};

pub const NAME: &str = "absolute";

pub fn define() -> Definition<'static> {
    let cost =
        || Ok(NumberCost { cost: Arc::new(|y, a| (y - a).abs()), action: Action::Quantile(0.5), lowest: Some(0.0) });
    Definition { classes: None, numbers: Some(ForNumbers { risk: "the mean absolute error", cost: Box::new(cost) }) }
}
