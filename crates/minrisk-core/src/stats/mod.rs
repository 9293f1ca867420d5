//! Statistics of rows that can be added up, and class scores on their way to probabilities.

mod classes;
mod fisher;
mod quadrature;
mod scatter;
mod scores;
mod softmax;

pub use classes::ClassMoments;
pub(crate) use classes::{ClassMomentsPass, Spread, has_row_for_each_class};
pub(crate) use fisher::{Share, chance_of_excess};
pub(crate) use quadrature::gauss_legendre;
pub(crate) use scatter::{Scatter, ScatterPass};
pub use scores::Scale;
pub(crate) use scores::{LANES, checked, not_infinite, scores_by_lanes};
pub(crate) use softmax::{normalize_logs, normalize_row, softmax};
