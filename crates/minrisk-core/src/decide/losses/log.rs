//! −ln of the probability given to the true class.

use crate::decide::definition::{ClassCost, Definition, ForClasses};

/// A probability counts as at least this, so that one surprise costs 34.5 and not everything.
const LEAST_PROBABILITY: f64 = 1e-15;

pub const NAME: &str = "log";

pub fn define() -> Definition<'static> {
    let cost = |_: &[String]| {
        let score = |log_p: &[f64], class: usize| -log_p[class].max(LEAST_PROBABILITY.ln());
        Ok(ClassCost::Score { score, highest: None })
    };
    let classes = ForClasses { risk: "the mean of -ln(probability given to the truth)", cost: Box::new(cost) };
    Definition { classes: Some(classes), numbers: None }
}
