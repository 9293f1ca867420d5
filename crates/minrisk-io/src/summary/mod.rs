//! Results as text for people, and as JSON for programs.

mod evaluation;
mod fit;
mod inspection;
mod json;
mod text;
