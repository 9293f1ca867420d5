//! The crate's one error type.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// A result whose error is this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why something could not be done.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The data or the options are wrong. The message gives the place and the remedy.
    Input(String),
    /// The operating system refused or failed.
    Io {
        /// The file or folder concerned.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
    /// The caller asked the work to stop.
    Interrupted,
}

impl Error {
    /// Whether the user can mend this by changing the data or the command: exit status 2 rather than 1.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Input(_) => true,
            Self::Io { source, .. } => {
                matches!(source.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory)
            }
            Self::Interrupted => false,
        }
    }

    pub(crate) fn at(place: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self::Input(format!("{place}: {message}"))
    }

    pub(crate) fn io(path: &Path, source: io::Error) -> Self {
        Self::Io { path: path.to_owned(), source }
    }
}

impl From<minrisk::Error> for Error {
    fn from(error: minrisk::Error) -> Self {
        match error {
            minrisk::Error::Io { path, source } => Self::Io { path, source },
            minrisk::Error::Interrupted => Self::Interrupted,
            minrisk::Error::Memory(message) => Self::Input(format!("{message} (--memory sets how much is allowed)")),
            other => Self::Input(other.to_string()),
        }
    }
}

impl From<Error> for minrisk::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => Self::Input(message),
            Error::Io { path, source } => Self::Io { path, source },
            Error::Interrupted => Self::Interrupted,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(message) => f.write_str(message),
            Self::Io { path, source } => write!(f, "{}: {source}", path.display()),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {}
