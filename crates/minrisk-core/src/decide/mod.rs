//! The Bayes decision rule: at each x, the action of lowest conditional risk.

mod classes;
mod conditional;
mod definition;
mod domain;
mod losses;
mod numbers;
mod rule;

pub use classes::first_lowest;
pub use conditional::Conditional;
pub(crate) use definition::{Action, ColumnCosts, Context};
pub(crate) use domain::Domain;
pub use losses::{Costs, Loss, LossFunction, describe_risk, loss_names};
pub(crate) use losses::{TAG_THRESHOLD, mistake_costs};
pub(crate) use numbers::{LEAST_SIZE, quantile};
pub(crate) use rule::Actions;
pub use rule::Rule;
