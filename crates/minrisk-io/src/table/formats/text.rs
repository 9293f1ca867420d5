//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::UTF_8;
use rayon::prelude::*;

use crate::table::raw::Remarks;
use crate::{Error, Result};

/// The detector is slow beyond ASCII, so it sees only the blocks of this size around the first byte that is not.
const WINDOW: usize = 1 << 15;

pub(super) fn decode(file: &str, bytes: Vec<u8>) -> Result<(String, Remarks)> {
    let foreign = bytes.par_chunks(WINDOW).position_first(|block| !block.is_ascii()).unwrap_or(0) * WINDOW;
    let (start, end) = (foreign.saturating_sub(WINDOW), bytes.len().min(foreign + 2 * WINDOW));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[start..end], end == bytes.len());
    // A byte-order mark overrules the guess.
    let (text, encoding, is_damaged) = detector.guess(None, Utf8Detection::Allow).decode(&bytes);

    if text.bytes().take(1000).filter(|byte| *byte < 9).count() > 10.max(text.len().min(1000) / 100) {
        return Err(Error::at(file, "this is neither text nor a known table format; save it as CSV in UTF-8"));
    }
    let mut remarks = Remarks::default();
    if encoding != UTF_8 {
        remarks.notes.push(format!("the text is read as {}; if it looks wrong, save it as UTF-8", encoding.name()));
    }
    if is_damaged {
        remarks.warnings.push(format!("{file}: some bytes are not valid {} and are read as \u{fffd}", encoding.name()));
    }
    let text = match text {
        // Keeping the buffer spares a copy of the whole file.
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).map_err(|e| Error::at(file, e))?,
        text => text.into_owned(),
    };
    Ok((text, remarks))
}
