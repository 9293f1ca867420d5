//! −ln of the probability given to the true class, or to the truth of a tag.

use crate::decide::{
    Domain,
    definition::{Action, ClassCost, Context, Definition, ForClasses, ForNumbers, NumberCost},
};

/// A probability counts as at least this, so that one surprise costs 34.5 and not everything.
const LEAST_PROBABILITY: f64 = 1e-15;

pub const NAME: &str = "log";

pub fn define() -> Definition<'static> {
    let of_classes = |_: &Context| {
        let score = |log_p: &[f64], class: usize| -log_p[class].max(LEAST_PROBABILITY.ln());
        Ok(ClassCost::Score { score, highest: None })
    };
    let of_tags = || {
        let cost = |y: f64, p: f64| -(if y == 1.0 { p } else { 1.0 - p }).clamp(LEAST_PROBABILITY, 1.0).ln();
        Ok(NumberCost { domain: Domain::Tags, ..NumberCost::new(Action::Mean, cost) })
    };
    let risk = "the mean of -ln(probability given to the truth)";
    Definition {
        classes: Some(ForClasses { risk, cost: Box::new(of_classes) }),
        numbers: Some(ForNumbers { risk, cost: Box::new(of_tags) }),
    }
}
