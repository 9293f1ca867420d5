//! Comparing texts as people read them.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// A text without the differences that cannot be seen: padding, no-break spaces, and how accents are stored.
pub(super) fn tidy(text: &str) -> Cow<'_, str> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
    match text.is_ascii() {
        true => text.into(),
        false => text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect::<String>().into(),
    }
}

pub(crate) use minrisk_core::search::words;
