//! Classification or regression.

use std::fmt;
use std::str::FromStr;

use crate::table::names::quote;
use crate::{Error, Result};

/// What kind of thing is predicted. It parses from, and prints as, `classification` or `regression`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// A class, or several tags.
    Classification,
    /// A number, or several.
    Regression,
}

impl Task {
    /// The task of a fitted model.
    pub fn of(model: &minrisk::Model) -> Self {
        if model.labels().is_empty() && !model.has_tags() { Self::Regression } else { Self::Classification }
    }
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let task = [Self::Classification, Self::Regression].into_iter().find(|task| task.to_string() == text);
        task.ok_or_else(|| Error::Input(format!("--task is classification or regression, not {}", quote(text))))
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
        })
    }
}
