//! The two conventions that differ between countries: the order of day and month, and the decimal mark.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Which number of `01/02/2024` is the day. Parses from `day-first` or `month-first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DateOrder {
    /// `01/02/2024` is in February.
    DayFirst,
    /// `01/02/2024` is in January.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "day-first" => Ok(Self::DayFirst),
            "month-first" => Ok(Self::MonthFirst),
            _ => Err(Error::Input(format!("--dates is day-first or month-first, not '{text}'"))),
        }
    }
}

/// The decimal mark. The other of the two may part thousands. Parses from `point` or `comma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Error::Input(format!("--decimal is point or comma, not '{text}'"))),
        }
    }
}

/// The choice that most votes are for; the first one voted for, in a tie.
pub(super) fn winner<T: Copy + PartialEq>(votes: impl Iterator<Item = T>) -> Option<T> {
    let votes: Vec<T> = votes.collect();
    let first = *votes.first()?;
    let against: Vec<T> = votes.iter().copied().filter(|vote| *vote != first).collect();
    Some(if 2 * against.len() > votes.len() { against[0] } else { first })
}
