//! Results as text for people, and as JSON for programs.

mod evaluation;
pub mod fit;
pub mod inspection;
mod json;
pub mod text;
