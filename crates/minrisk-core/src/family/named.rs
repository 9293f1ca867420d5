//! The names by which a user asks for models.

/// A model that a user can ask for.
pub struct NamedModel {
    pub name: &'static str,
    pub predicts: Predicts,
    /// Whether its number of neighbours can be fixed.
    pub has_neighbors: bool,
}

impl NamedModel {
    pub const fn new(name: &'static str, predicts: Predicts) -> Self {
        Self { name, predicts, has_neighbors: false }
    }
}

/// The targets that a model takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Predicts {
    /// Only classes.
    Classes,
    /// Only numbers.
    Numbers,
    /// Numbers, or else classes through their one-hot vectors.
    MainlyNumbers,
    /// Both alike.
    Either,
}
