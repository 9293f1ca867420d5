//! Linear models: an objective or the pinball loss, times a penalty.

mod candidates;
mod duality;
mod family;
mod form;
mod learner;
mod least_squares;
mod leave_one_out;
mod likelihood;
mod one_row;
mod quantile;
mod settings;
mod solved;
mod standard_errors;
mod work;

pub use form::Linear;
pub use learner::solve_path;
pub use leave_one_out::LeaveOneOut;
pub(crate) use settings::LinearSettings;
pub use solved::Solved;
