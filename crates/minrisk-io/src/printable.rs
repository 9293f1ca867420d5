//! Users' text on a terminal.

/// The text with its control characters written as escapes, so that a terminal shows them and does not obey them.
///
/// ```
/// assert_eq!(minrisk_io::printable("red\u{1b}[31m\n"), r"red\u{1b}[31m\n");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        // The marks that reverse the direction of writing would garble the rest of the line.
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
