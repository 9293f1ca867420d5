//! Building ONNX graphs of standard operators.

mod answers;
mod features;
mod graph;
pub mod proto;

pub use answers::{from_log_odds, linked, log_sigmoid, quantile_level};
pub use features::feature_graph;
pub use graph::{Graph, Value};
