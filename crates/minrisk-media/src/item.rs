//! An input, and its features.

use std::path::Path;

/// One input.
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    /// A text itself.
    Text(&'a str),
    /// A file of any medium.
    File(&'a Path),
}

/// The features of an item.
#[derive(Clone, Debug, PartialEq)]
pub enum Vector {
    /// Every value.
    Dense(Vec<f32>),
    /// Those that are not 0, by rising position.
    Sparse(Vec<(u32, f32)>),
}
