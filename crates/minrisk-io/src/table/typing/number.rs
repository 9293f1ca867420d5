//! One number, as people write it.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::table::Decimal;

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
    let (text, mut sign) = take_sign(text.trim());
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
