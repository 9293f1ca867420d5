//! 1 for a wrong class, or a wrong tag. The Bayes action is the mode.

use crate::decide::{
    Domain,
    definition::{Action, ClassCost, Definition, ForClasses, ForNumbers, NumberCost},
};

pub const NAME: &str = "zero-one";

/// A row is given each tag whose probability is above this.
pub const TAG_THRESHOLD: f64 = 0.5;

pub fn define() -> Definition<'static> {
    let classes = ForClasses { risk: "the share of wrong answers", cost: Box::new(|_| Ok(ClassCost::Mistakes)) };
    let of_tags = || {
        let cost = NumberCost::new(Action::Mean, |y, p| f64::from(f64::from(p > TAG_THRESHOLD) != y));
        Ok(NumberCost { domain: Domain::Tags, highest: Some(1.0), ..cost })
    };
    let tags = ForNumbers { risk: "the share of tags that are wrongly given or left out", cost: Box::new(of_tags) };
    Definition { classes: Some(classes), numbers: Some(tags) }
}
