//! Building ONNX graphs of standard operators.

mod answers;
mod features;
mod graph;
pub mod proto;

pub use answers::{best_number, from_log_odds, linked, log_sigmoid};
pub use features::feature_graph;
pub use graph::{Graph, Value};
