//! Dates and times that are written as numbers.

use foldhash::HashSet;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::date::days_since_1970;
use crate::table::marks::DateOrder;
use crate::table::spelling::words;

/// Words by which a column's name says that it holds times, in the languages that spreadsheets most often have.
const TIME_WORDS: &str = "time day ts unix unixtime epoch utc at created updated modified when zeit";
/// Those that say so even beside other words and of amounts as common as serial numbers, which `per_day` does not.
const DATE_WORDS: &str = "date datetime timestamp dt born dob birthday birthdate datum fecha";
/// Days since 1970 of the years 1900 and 2200. A number that stands for a day beyond them is no date.
const CALENDAR: std::ops::Range<f64> = -25_567.0..84_006.0;
/// The years 1950 to 2060: those in which a serial number is taken for a date.
const SERIAL_YEARS: std::ops::Range<f64> = -7_305.0..32_872.0;
/// The years 1990 to 2060: those in which a number is taken for a Unix time.
const UNIX_YEARS: std::ops::Range<f64> = 7_305.0..32_872.0;
/// Without a telling name, Unix times must span from a day to five years. Amounts vary more, and serial numbers less.
const UNIX_SPAN: std::ops::Range<f64> = 1.0..1_827.0;
/// Without a telling name, so many distinct values must fit. One number in 27 of its range is a date by chance.
const FEWEST_VALUES: usize = 5;
/// The serial number of 1970-01-01 in Excel's 1900 system.
const SERIAL_OF_1970: f64 = 25_569.0;

/// How a number stands for a time. These names are part of the model file's format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::table) enum Stamp {
    /// Seconds since 1970, times ten to this power.
    Unix(u8),
    /// `20240131`
    YearFirst,
    /// `31012024` or `01312024`
    YearLast(DateOrder),
    /// A spreadsheet's days since 1900.
    Serial,
}

impl Stamp {
    /// Each way in which all of a column's numbers are times, as far as they and its name are evidence of that.
    pub fn candidates(name: &str, numbers: &[f64]) -> Vec<Self> {
        let present = || numbers.iter().copied().filter(|number| !number.is_nan());
        let says = |known: &str| words(name).iter().any(|word| known.split(' ').any(|known| known == word));
        let is_named = || says(DATE_WORDS) || says(TIME_WORDS);
        let is_varied = || {
            let mut seen = HashSet::default();
            present().any(|number| seen.insert(number.to_bits()) && seen.len() >= FEWEST_VALUES)
        };
        let fits = |stamp: &Self| {
            let all_in = |years: std::ops::Range<f64>| {
                present().all(|number| stamp.days(number).is_some_and(|days| years.contains(&days)))
            };
            let span = || {
                let ends = [f64::min, f64::max].map(|end| present().reduce(end).and_then(|end| stamp.days(end)));
                ends[1].zip(ends[0]).map_or(0.0, |(last, first)| last - first)
            };
            match stamp {
                Self::Unix(_) => all_in(UNIX_YEARS) && (is_named() || (is_varied() && UNIX_SPAN.contains(&span()))),
                Self::Serial => (says(DATE_WORDS) || (words(name).len() == 1 && is_named())) && all_in(SERIAL_YEARS),
                _ => all_in(CALENDAR) && (is_named() || is_varied()),
            }
        };
        let [day_first, month_first] = [DateOrder::DayFirst, DateOrder::MonthFirst].map(Self::YearLast);
        let all =
            [Self::YearFirst, day_first, month_first, Self::Serial].into_iter().chain([0, 3, 6, 9].map(Self::Unix));
        all.filter(|stamp| present().next().is_some() && fits(stamp)).collect()
    }

    /// Days since 1970, unless the number is no such time.
    pub fn days(self, number: f64) -> Option<f64> {
        let digits = || (number.fract() == 0.0 && (1e6..1e8).contains(&number)).then_some(number as i32);
        let day =
            |year: i32, month: i32, day: i32| Date::new(year as i16, month as i8, day as i8).ok().map(days_since_1970);
        let days = match self {
            Self::Unix(power) => Some(number / 10f64.powi(power.into()) / 86_400.0),
            Self::Serial => Some(number - SERIAL_OF_1970),
            Self::YearFirst => digits().and_then(|n| day(n / 10_000, n / 100 % 100, n % 100)),
            Self::YearLast(DateOrder::DayFirst) => {
                digits().and_then(|n| day(n % 10_000, n / 10_000 % 100, n / 1_000_000))
            }
            Self::YearLast(DateOrder::MonthFirst) => {
                digits().and_then(|n| day(n % 10_000, n / 1_000_000, n / 10_000 % 100))
            }
        };
        days.filter(|days| CALENDAR.contains(days))
    }

    /// The days of each number, or else the first row that is no such time.
    pub fn convert(self, numbers: &[f64]) -> Result<Vec<f64>, usize> {
        let days =
            |(row, &number): (usize, &f64)| if number.is_nan() { Ok(number) } else { self.days(number).ok_or(row) };
        numbers.iter().enumerate().map(days).collect()
    }

    /// What a column of them holds, in words.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Unix(_) => "Unix times",
            Self::YearFirst | Self::YearLast(_) => "dates as eight digits",
            Self::Serial => "dates as a spreadsheet's serial numbers",
        }
    }
}
