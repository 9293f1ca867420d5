//! Users' text on a terminal.

/// The text with its control characters written as escapes, so that a terminal shows them and does not obey them.
///
/// ```
/// assert_eq!(minrisk_io::printable("red\u{1b}[31m\n"), r"red\u{1b}[31m\n");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_obeyed(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A control character, or a mark that reverses the direction of writing, which would garble the rest of the line.
pub(crate) fn is_obeyed(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
