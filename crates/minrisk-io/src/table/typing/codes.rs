//! Cells that would parse as numbers or as missing, but are categories.

use foldhash::HashSet;

use super::number;
use crate::table::cell::{Cell, Mixed, Present, may_be_rounded};
use crate::table::marks::Decimal;

/// With fewer rows, values may all differ and still be categories.
const FEWEST_ROWS_OF_AMOUNTS: usize = 20;
/// Where widths differ, one row in so many must have a leading zero. Fewer are slips of typing.
const RAREST_PADDING: usize = 20;
/// Huge amounts differ in width by more digits than this. Random identifiers seldom do.
const WIDTHS_OF_IDENTIFIERS: usize = 4;
/// Whole numbers with at most so many values may be the steps of a scale, whose `>2` is not 2.
const MOST_STEPS: usize = 10;

/// Why a column that looks like numbers holds codes, if it does. It continues the sentence "column 'x' ...".
pub(super) fn why_codes(cells: &Mixed, present: &[Present]) -> Option<&'static str> {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if cells.is_categorical && present.iter().all(|p| p.cell.to_string().parse::<i128>().is_ok()) {
        return Some("is stored as categories");
    }
    let texts = || present.iter().filter_map(|p| Some((p.cell.text()?.trim(), p.rows)));
    let whole = || texts().map(|(text, rows)| (text.trim_start_matches('-'), rows)).filter(|(text, _)| is_digits(text));
    let padded: usize = texts().filter(|(text, _)| number::is_padded(text) && is_digits(text)).map(|p| p.1).sum();
    let is_long = whole().any(|(text, _)| text.len() > 15 && text.parse().is_ok_and(may_be_rounded));
    if padded == 0 && !is_long {
        return None;
    }
    // Fractions and signs belong to amounts, unless letters stand beside them, as in `V45` and `250.01`.
    let has_letters =
        texts().any(|(text, _)| number::parse(text, Decimal::Point).is_none() && text.contains(char::is_alphabetic));
    if whole().count() < present.len() && !has_letters {
        return None;
    }
    let rows: usize = whole().map(|(_, rows)| rows).sum();
    let distinct: HashSet<&str> = whole().map(|(text, _)| text).collect();
    let seldom_repeat = rows >= FEWEST_ROWS_OF_AMOUNTS && 2 * distinct.len() > rows;
    let widths = || distinct.iter().map(|text| text.len());
    let spread = widths().max()? - widths().min()?;
    if is_long {
        return (!seldom_repeat || spread <= WIDTHS_OF_IDENTIFIERS).then_some("has codes too long for a number");
    }
    // Older programs pad amounts to one width.
    let are_codes = if spread == 0 { !seldom_repeat } else { RAREST_PADDING * padded >= rows };
    are_codes.then_some("has codes with leading zeros")
}

/// Whether cells such as `>2` or `<=50` name classes, and are no readings past an instrument's limit.
pub(super) fn are_brackets(present: &[Present], values: &[Option<f64>]) -> bool {
    let is_bound = |p: &Present| p.cell.text().is_some_and(|text| number::after_bound(text.trim()).is_some());
    if !present.iter().any(is_bound) {
        return false;
    }
    let exact = || present.iter().zip(values).filter(|(p, _)| !is_bound(p)).filter_map(|(_, value)| *value);
    exact().all(|value| value.fract() == 0.0) && exact().map(f64::to_bits).collect::<HashSet<_>>().len() <= MOST_STEPS
}

/// Whether labels are codes in capitals, mostly of two letters, among which `NA` is Namibia or North America.
pub(super) fn are_two_letter_codes<'a>(labels: impl Iterator<Item = &'a Cell>) -> bool {
    let mut distinct = HashSet::default();
    for cell in labels {
        match cell.text().map(str::trim) {
            Some(text) if text.bytes().all(|byte| byte.is_ascii_uppercase()) => distinct.insert(text),
            _ => return false,
        };
    }
    !distinct.is_empty() && 2 * distinct.iter().filter(|text| text.len() == 2).count() >= distinct.len()
}
