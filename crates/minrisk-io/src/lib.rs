//! Tables as people save them, and minrisk's whole job from a path to a result.

mod error;
pub mod table;

pub use error::{Error, Result};
