//! Results as text for people, and as JSON for programs.

pub mod drift;
mod evaluation;
pub mod fit;
pub mod inspection;
mod json;
pub mod plain;
pub mod ranking;
pub mod subgroups;
pub mod text;
