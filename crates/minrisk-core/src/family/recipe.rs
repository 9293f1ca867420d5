//! One way to make a model: a representation, a scale for the target, and the settings to choose among.

/// The features that a learner sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Representation {
    /// Sparse columns, untouched.
    AsGiven,
    /// Numbers in their own units and one-hot categories, each without its first if the fit has no penalty.
    Textbook { with_reference: bool },
    /// Standardised numbers and one-hot categories.
    Standard,
    /// One number for each column, for naive Bayes.
    Coded,
    /// For trees: numbers as they are, missing or not, and the codes of categories.
    Unfilled,
    /// A slow curve of each column.
    Coarse,
    /// A curve of each column.
    Additive,
    /// Those curves, and up to this many features of crosses.
    Crossed { most_features: usize },
    /// The columns under learned scales.
    Scaled,
    /// A kernel map of the scaled columns.
    Kernel { landmarks: usize, breadth: f64 },
}

/// The most rows that a kernel map's dense features are fitted on.
pub const MOST_KERNEL_ROWS: usize = 60_000;

#[derive(Clone)]
pub struct Recipe<S> {
    pub representation: Representation,
    /// If given, the learner sees ln(y + this).
    pub log_shift: Option<f64>,
    /// Whether many categories are coded by their targets. That needs all training rows in memory.
    pub encodes: bool,
    /// If there are vector columns, whether they are among its features.
    pub sees_vectors: Option<bool>,
    /// Settings that differ in what is tuned, the simplest first.
    pub path: Vec<S>,
    /// Whether the later settings are so slow that one fold should go ahead, and end the path where its risk rises.
    pub stops_early: bool,
    /// Whether the first setting is the textbook model, which is kept unless another is clearly better.
    pub prefers_first: bool,
}

impl<S> Recipe<S> {
    pub fn map<T>(self, convert: impl Fn(S) -> T) -> Recipe<T> {
        let Self { representation, log_shift, encodes, sees_vectors, path, stops_early, prefers_first } = self;
        let path = path.into_iter().map(convert).collect();
        Recipe { representation, log_shift, encodes, sees_vectors, path, stops_early, prefers_first }
    }

    /// Whether its coefficients are those of the user's own columns.
    pub fn is_plain(&self) -> bool {
        self.sees_vectors != Some(true)
            && matches!(
                self.representation,
                Representation::AsGiven | Representation::Textbook { .. } | Representation::Standard
            )
    }

    /// Its features, in words.
    pub fn features(&self) -> String {
        let features = match self.representation {
            Representation::Coarse | Representation::Additive => "splines",
            Representation::Crossed { .. } => "splines and crosses",
            Representation::Scaled => "learned scales",
            Representation::Kernel { breadth, .. } if breadth < 1.0 => "narrow kernel map",
            Representation::Kernel { .. } => "wide kernel map",
            Representation::AsGiven
            | Representation::Textbook { .. }
            | Representation::Standard
            | Representation::Coded
            | Representation::Unfilled => "plain",
        };
        let vectors = if self.sees_vectors == Some(false) { ", numbers and categories only" } else { "" };
        format!("{features}{vectors}{}", if self.log_shift.is_some() { ", log target" } else { "" })
    }
}
