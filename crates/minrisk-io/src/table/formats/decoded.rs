//! Calling a format's library.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, Result};

/// What a format's library may fail with.
pub(super) type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs a binary format's reader. The libraries can panic on a damaged file, which is bad input all the same.
pub(super) fn decode<T>(file: &str, format: &str, reader: impl FnOnce() -> Decoded<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(reader)).unwrap_or_else(|_| Err("it is damaged".into()));
    outcome.map_err(|error| match error.downcast::<Error>() {
        Ok(ours) => *ours,
        Err(theirs) => Error::at(file, format!("it cannot be read as {format} ({theirs}); save or copy it again")),
    })
}
