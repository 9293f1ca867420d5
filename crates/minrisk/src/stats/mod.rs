//! Statistics of rows that can be added up: all that least squares and the generative models need.

mod classes;
mod scatter;
mod softmax;

pub use classes::{ClassMoments, Spread};
pub use scatter::Scatter;
pub use softmax::{log_softmax, normalize_logs, softmax};
