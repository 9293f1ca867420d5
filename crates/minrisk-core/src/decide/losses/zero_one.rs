//! 1 for a wrong class. The Bayes action is the mode.

use crate::decide::definition::{ClassCost, Definition, ForClasses};

pub const NAME: &str = "zero-one";

pub fn define() -> Definition<'static> {
    let classes = ForClasses { risk: "the share of wrong answers", cost: Box::new(|_| Ok(ClassCost::Mistakes)) };
    Definition { classes: Some(classes), numbers: None }
}
