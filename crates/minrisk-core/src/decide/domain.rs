//! The targets that a loss of numbers is defined on.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Any,
    NotZero,
    NotNegative,
    Positive,
    /// 1 where a row has a tag, and otherwise 0.
    Tags,
}

impl Domain {
    pub fn holds(self, y: f64) -> bool {
        match self {
            Self::Any => true,
            Self::NotZero => y != 0.0,
            Self::NotNegative => y >= 0.0,
            Self::Positive => y > 0.0,
            Self::Tags => y == 0.0 || y == 1.0,
        }
    }

    /// What it takes, and losses that take more.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Any => ("any number", "squared"),
            Self::NotZero => ("targets other than 0", "absolute"),
            Self::NotNegative => ("targets that are not negative", "squared or absolute"),
            Self::Positive => ("targets above 0", "tweedie:1.5, which allows 0, or squared"),
            Self::Tags => ("classes, or tags of 0 and 1", "squared, absolute or pinball"),
        }
    }
}
