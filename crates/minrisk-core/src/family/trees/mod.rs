//! Sums of decision trees: boosting, which is empirical risk minimisation over them, and random forests, which average
//! over the neighbourhoods that their leaves make.
//!
//! Both grow the same trees. `binning` cuts the columns, `bins` holds the rows as bytes, `shard` has their gradients,
//! `histogram` sums those, `splitting` finds the best split of a node, `grower` grows a tree and `leaves` gives it its
//! values. The rows are `local` or `partitioned`, and `form` and `predictor` are the result.

mod arrays;
mod binning;
mod bins;
mod boosting;
mod bootstrap;
mod builder;
mod candidates;
mod examples;
mod forest;
mod form;
mod graph;
mod grower;
mod histogram;
mod learner;
mod leaves;
mod local;
mod one_row;
mod partitioned;
mod predictor;
mod rows;
mod sampling;
mod settings;
mod shapley;
mod shard;
mod source;
mod splitting;

pub use arrays::TreeArrays;
pub use boosting::{Boosted, Boosting, EarlyStopping, TreeLoss};
pub(crate) use candidates::ForestSettings;
pub use forest::{Forest, Planted};
pub use form::Trees;
pub(crate) use predictor::Ensemble;
pub use settings::TreeSettings;
pub(crate) use shapley::TreeShapley;
