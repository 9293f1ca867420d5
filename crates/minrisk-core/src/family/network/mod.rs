//! A small neural network: maximum likelihood over smooth functions of all columns at once.
//!
//! `examples` holds the rows in single precision, `layer` has one layer's products and their gradients, `adam` moves
//! the weights, and `training` runs the epochs. `form` is the result.

mod adam;
mod candidates;
mod examples;
mod form;
mod layer;
mod one_row;
mod training;

pub use form::{Layer, Network};
pub use training::NetworkSettings;
