//! What can go wrong, and what is worth a warning.

use std::{fmt, io, path::PathBuf};

/// Why a call failed. The message names the place and the remedy.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The data or a setting cannot be used as given.
    Input(String),
    /// A model file is damaged, or comes from a newer release.
    Format(String),
    /// A file could not be read or written.
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
    /// The work needs more memory than [`Search::memory`](crate::Search::memory) allows, or rows that are not in memory.
    Memory(String),
    /// The caller asked the work to stop.
    Interrupted,
}

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(message) | Self::Format(message) | Self::Memory(message) => f.write_str(message),
            Self::Io { path, source } => write!(f, "{}: {source}", path.display()),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Io { source, .. } => Some(source),
            _ => None,
        }
    }
}

/// A reason to doubt a result that was computed all the same.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// Some rows can be fitted perfectly, so without a penalty no finite coefficients are best.
    Separation,
    /// The solver stopped short of its tolerance.
    NotConverged,
    /// Something about the data, in words.
    Data(String),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Separation => {
                "separation: some rows can be fitted perfectly, so the coefficients grow without bound; add a penalty"
            }
            Self::NotConverged => "the fit did not converge; allow more iterations or raise the penalty",
            Self::Data(message) => message,
        })
    }
}

/// An [`Error::Input`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::error::Error::Input(format!($($message)+)) };
}

/// Returns an [`Error::Input`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)+));
        }
    };
}

pub(crate) use {ensure, invalid};

/// For a sum that overflowed although each of its terms is finite.
pub(crate) fn too_large() -> Error {
    invalid!("the numbers are too large to work with; rescale them")
}

/// For a partition, a request or an answer that does not fit the others.
pub fn garbled() -> Error {
    invalid!(
        "a message between client and worker does not fit the data; install the same release of minrisk on all \
         machines, and persist partitions that change when they are computed again"
    )
}
