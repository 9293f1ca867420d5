//! The Bayes decision rule: at each x, the action of lowest conditional risk.

mod conditional;
mod definition;
mod losses;
mod rule;

pub use conditional::Conditional;
pub(crate) use definition::Action;
pub use losses::{Costs, Loss, LossFunction, describe_risk, loss_names};
pub(crate) use rule::{Actions, quantile};
pub use rule::{Rule, first_lowest};
