//! From the user's columns to the matrix that a learner sees.

mod build;
mod check;
mod column;
mod crosses;
mod encoding;
mod expand;
mod kernel;
mod map;
mod monotone;
mod one_row;
mod overview;
mod profile;
mod repeats;
mod scales;
mod screening;
mod term;
mod unfilled;
mod vectors;
mod weighing;

pub use build::{Coding, Inputs};
pub use check::{MOST_FEATURES, checked_width};
pub use column::{Column, Kind, are_in_order, places, scalars, width};
pub use crosses::Residuals;
pub use kernel::KernelMap;
pub use map::Features;
pub use monotone::{Directed, Direction};
pub use one_row::RowFeatures;
pub use overview::{Overview, OverviewPass};
pub use scales::work as scaling_work;
pub use screening::MOST_CURVED;
pub use term::{Basis, Factor, Part, REFERENCE, Source, Term, UNSEEN, level};
pub use vectors::Span;
