//! Why an input has no features.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Nothing if the work panics, as another crate's decoder may on a damaged file.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Why there is no vector.
#[derive(Clone, Debug)]
pub enum Fault {
    /// This item cannot be read, but others may be.
    Item(String),
    /// None can, until the user does what this says.
    All(String),
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        Self::Item(format!("it cannot be read ({})", cause.to_string().trim().replace('\n', " ")))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Item(message) | Self::All(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Fault {}
