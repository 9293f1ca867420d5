//! How long a fit may take.

use std::str::FromStr;
use std::time::{Duration, Instant};

use jiff::SignedDuration;

use crate::table::names::quote;
use crate::{Error, Result};

/// The share of the limit that is kept for what follows the search: the test rows, the report and the file.
const KEPT_SHARE: f64 = 0.1;

/// The longest that a fit may take. It parses from `90s`, `5m`, `1h 30m` or a number of seconds.
///
/// ```
/// use std::time::Duration;
///
/// assert_eq!("1m 30s".parse::<minrisk_io::TimeLimit>()?, Duration::from_secs(90).into());
/// # Ok::<(), minrisk_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeLimit(Duration);

impl TimeLimit {
    /// What is left for the search of a fit that began at `start`.
    pub(super) fn left_to_search(self, start: Instant) -> Duration {
        self.0.mul_f64(1.0 - KEPT_SHARE).saturating_sub(start.elapsed())
    }
}

impl From<Duration> for TimeLimit {
    fn from(limit: Duration) -> Self {
        Self(limit)
    }
}

impl FromStr for TimeLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let limit = match text.trim().parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => text.trim().to_lowercase().parse::<SignedDuration>().ok().and_then(|time| time.try_into().ok()),
        };
        limit.filter(|limit| !limit.is_zero()).map(Self).ok_or_else(|| {
            Error::Input(format!("--time-limit is a time above 0, such as 90s, 5m or 2h, not {}", quote(text)))
        })
    }
}
