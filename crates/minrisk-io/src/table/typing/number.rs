//! One number, as people write it.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::table::marks::Decimal;

/// The unit of a time of day or a duration, whose value is in days.
pub(super) const CLOCK: &str = "h:mm";

#[derive(Clone, Debug, PartialEq)]
pub(in crate::table) struct Number {
    /// Perhaps infinite, never NaN.
    pub value: f64,
    /// A currency sign, `%`, a word such as `kg`, or nothing.
    pub unit: String,
}

pub(super) fn is_currency(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '¢' | '\u{20a0}'..='\u{20c0}')
}

/// Whether a value in this unit is read as a share of something, so that a bare number has two readings.
pub(in crate::table) fn is_fraction(unit: &str) -> bool {
    unit == "%" || unit == CLOCK
}

/// Whether it starts with a zero that no number needs.
#[inline]
pub(in crate::table) fn is_padded(text: &str) -> bool {
    // Without a branch on the first digit, which the processor could not foresee.
    text.as_bytes().first_chunk().is_some_and(|[first, second]| (*first == b'0') & second.is_ascii_digit())
}

/// What follows the sign in `<0.5` or `≥20`.
pub(super) fn after_bound(text: &str) -> Option<&str> {
    text.strip_prefix(['<', '>', '≤', '≥']).map(|rest| rest.strip_prefix('=').unwrap_or(rest).trim_start())
}

/// The days in `9:30`, `36:00:15.5` or `9 PM`.
fn clock(text: &str) -> Option<f64> {
    let (time, end) = text.split_at_checked(text.len().saturating_sub(2))?;
    let half = ["am", "pm"].iter().position(|half| half.eq_ignore_ascii_case(end));
    let time = if half.is_some() { time.trim_end() } else { text };
    let (hours, rest) = time.split_once(':').or(half.map(|_| (time, "00")))?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse::<u16>().ok())?;
    let sixtieths = |text: &str| digits(text).filter(|&count| text.len() == 2 && count < 60);
    let hours = match (digits(hours)?, half) {
        (hours @ 1..=12, Some(half)) => hours % 12 + 12 * half as u16,
        (hours, None) => hours,
        _ => return None,
    };
    sixtieths(seconds.split('.').next()?)?;
    let minutes = 60.0 * f64::from(hours) + f64::from(sixtieths(minutes)?);
    Some((60.0 * minutes + seconds.parse::<f64>().ok()?) / 86_400.0)
}

/// A number as a program writes it: no unit and no thousands separators. It may be infinite or NaN.
#[inline]
pub(in crate::table) fn plain(text: &str, decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point {
        return fast_float2::parse(text).ok();
    }
    let mut buffer = [0; 64];
    let swapped = buffer.get_mut(..text.len())?;
    for (to, from) in swapped.iter_mut().zip(text.bytes()) {
        *to = match from {
            b',' => b'.',
            b'.' => return None,
            _ => from,
        };
    }
    fast_float2::parse(swapped).ok()
}

pub(in crate::table) fn parse(text: &str, decimal: Decimal) -> Option<Number> {
    if let Some(value) = plain(text.trim(), decimal) {
        return (!value.is_nan()).then(|| Number { value, unit: String::new() });
    }
    if text.len() > 80 {
        return None;
    }
    // This turns full-width digits and no-break spaces into their ASCII forms.
    let text: Cow<str> = if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() };
    let text = text.trim();
    if let Some(value) = clock(text) {
        return Some(Number { value, unit: CLOCK.into() });
    }
    let (text, mut sign) = take_sign(after_bound(text).unwrap_or(text));
    let (mut text, unit) = take_unit(text);
    if sign.is_none() {
        (text, sign) = take_sign(text);
    }
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return None;
    }
    let digits = ungroup(text, decimal)?;
    // Shifting the exponent, unlike dividing, gives 12.3% exactly the value of 0.123.
    let digits = if unit == "%" { format!("{digits}e-2") } else { digits };
    Some(Number { value: sign.unwrap_or(1.0) * plain(&digits, decimal)?, unit: unit.to_owned() })
}

/// The only decimal mark under which the text is a number, if there is just one.
pub(in crate::table) fn proves(text: &str) -> Option<Decimal> {
    if !text.contains(['.', ',']) {
        return None;
    }
    match (parse(text, Decimal::Point), parse(text, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// Whether the text is one number with a decimal point and another with a decimal comma, as `1,234` is.
pub(in crate::table) fn is_ambiguous(text: &str) -> bool {
    text.contains(['.', ','])
        && parse(text, Decimal::Point).zip(parse(text, Decimal::Comma)).is_some_and(|(a, b)| a != b)
}

/// A leading sign, or an accountant's brackets or trailing minus.
fn take_sign(text: &str) -> (&str, Option<f64>) {
    const MINUS: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match (bracketed.or(text.strip_prefix(MINUS)).or(text.strip_suffix(MINUS)), text.strip_prefix('+')) {
        (Some(rest), _) => (rest.trim(), Some(-1.0)),
        (None, Some(rest)) => (rest, Some(1.0)),
        (None, None) => (text, None),
    }
}

fn take_unit(text: &str) -> (&str, &str) {
    // Capitals may say whose dollar it is: R$, US$.
    let after_capitals = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
    if let Some(rest) = after_capitals.strip_prefix(is_currency) {
        return (rest.trim_start(), &text[..text.len() - rest.len()]);
    }
    if let Some(rest) = text.strip_suffix(|c| c == '%' || is_currency(c)) {
        return (rest.trim_end(), &text[rest.len()..]);
    }
    // A word counts only after a space: `4G` and `11th` are labels.
    let is_word = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || c == '°');
    text.rsplit_once(' ').filter(|(_, word)| is_word(word)).unwrap_or((text, ""))
}

/// The text without its thousands separators, if they are where such separators go.
fn ungroup(text: &str, decimal: Decimal) -> Option<String> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let Some(separator) = whole.chars().find(|c| [other, ' ', '\'', '\u{2019}'].contains(c)) else {
        return Some(text.to_owned());
    };
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    // India groups by twos above the thousands: 12,34,567.
    let middle_fits = middle.iter().all(|g| g.len() == 3) || (separator == ',' && middle.iter().all(|g| g.len() == 2));
    let fits = (1..=3).contains(&first.len()) && !first.starts_with('0') && middle_fits && last.len() == 3;
    (fits && groups.iter().all(|g| g.bytes().all(|b| b.is_ascii_digit()))).then(|| groups.concat() + fraction)
}
