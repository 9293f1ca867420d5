//! One date, as people write it, to and from days since 1970.

use jiff::civil::{Date, DateTime, Time, date};
use jiff::{SignedDuration, Timestamp};

use crate::table::marks::DateOrder;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const SECONDS_A_DAY: f64 = 86_400.0;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Days since 1970. A time with an offset is taken to UTC; one without is taken as it is.
pub(in crate::table) fn parse(text: &str, order: DateOrder) -> Option<f64> {
    let text = text.trim();
    if !(6..=48).contains(&text.len()) || !text.is_ascii() {
        return None;
    }
    let (day, time) = match text.find(':') {
        Some(colon) => {
            let (day, time) = text.split_at(text[..colon].rfind([' ', 'T'])?);
            (day, seconds(&time[1..])?)
        }
        None => (text, 0.0),
    };
    Some((DateTime::from(calendar_day(day, order)?).duration_since(EPOCH).as_secs_f64() + time) / SECONDS_A_DAY)
}

pub(super) fn days_since_1970(day: Date) -> f64 {
    DateTime::from(day).duration_since(EPOCH).as_secs_f64() / SECONDS_A_DAY
}

/// The only order in which the text is a date, if there is just one.
pub(super) fn proves(text: &str) -> Option<DateOrder> {
    match (parse(text, DateOrder::DayFirst), parse(text, DateOrder::MonthFirst)) {
        (Some(_), None) => Some(DateOrder::DayFirst),
        (None, Some(_)) => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// The ISO form, to the millisecond, without a time at midnight.
pub(crate) fn format(days: f64) -> String {
    match EPOCH.checked_add(SignedDuration::from_millis((days * SECONDS_A_DAY * 1e3).round() as i64)) {
        Ok(moment) if moment.time() == Time::midnight() => moment.date().to_string(),
        Ok(moment) => moment.to_string(),
        Err(_) => days.to_string(),
    }
}

fn calendar_day(text: &str, order: DateOrder) -> Option<Date> {
    let mut parts = text.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let (a, b, c) = (parts.next()?, parts.next()?, parts.next()?);
    let named = month_named(a).is_some() || month_named(b).is_some();
    let joined_by = |mark: char| text.matches(mark).count() == 2;
    // Versions such as 1.2.10 are not dates.
    let dotted = joined_by('.') && (a.len() == 4 || c.len() == 4 || (a.len() == 2 && b.len() == 2));
    if parts.next().is_some() || !(named || dotted || joined_by('/') || joined_by('-')) {
        return None;
    }
    let (year, month, day) = match order {
        _ if month_named(a).is_some() => (c, a, b),
        _ if a.len() == 4 && digits(a).is_some() => (a, b, c),
        DateOrder::MonthFirst if !named => (c, a, b),
        _ => (c, b, a),
    };
    let year = match (year.len(), digits(year)?) {
        (4, year) => year,
        // The POSIX rule for two digits.
        (2, year) => year + if year < 69 { 2000 } else { 1900 },
        _ => return None,
    };
    let small = |text: &str| digits(text).filter(|_| text.len() <= 2).map(|value| value as i8);
    let day = ["st", "nd", "rd", "th"].iter().find_map(|suffix| day.strip_suffix(suffix)).unwrap_or(day);
    Date::new(year, month_named(month).or_else(|| small(month))?, small(day)?).ok()
}

fn digits(text: &str) -> Option<i16> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn month_named(text: &str) -> Option<i8> {
    let starts = |name: &&str| name.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
    MONTHS.iter().position(starts).filter(|_| text.len() >= 3).map(|index| index as i8 + 1)
}

/// Seconds from midnight UTC, for `9:30`, `9:30:15.5 PM` or `09:30:15+02:00`.
fn seconds(text: &str) -> Option<f64> {
    let (clock, rest) = text.split_at(text.find(|c: char| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(text.len()));
    let (hour, minutes) = clock.split_once(':')?;
    let (hour, zone) = match (digits(hour)?, rest.trim().to_ascii_uppercase().as_str()) {
        (hour @ 1..=12, "AM") => (hour % 12, "Z"),
        (hour @ 1..=12, "PM") => (hour % 12 + 12, "Z"),
        (hour, "" | "UTC" | "GMT") => (hour, "Z"),
        (hour, _) => (hour, rest.trim()),
    };
    let moment: Timestamp = format!("1970-01-01T{hour:02}:{minutes}{zone}").parse().ok()?;
    Some(moment.as_duration().as_secs_f64())
}
