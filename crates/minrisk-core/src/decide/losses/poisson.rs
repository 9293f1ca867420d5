//! 2·(y·ln(y/a) − y + a): the Tweedie deviance of power 1, for counts.

use crate::decide::definition::Definition;

pub const NAME: &str = "poisson";

pub fn define() -> Definition<'static> {
    super::tweedie::of_power(1.0, "the mean Poisson deviance")
}
