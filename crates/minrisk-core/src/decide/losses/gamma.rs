//! 2·(ln(a/y) + y/a − 1): the Tweedie deviance of power 2, for amounts whose noise grows in step with them.

use crate::decide::definition::Definition;

pub const NAME: &str = "gamma";

pub fn define() -> Definition<'static> {
    super::tweedie::of_power(2.0, "the mean gamma deviance")
}
