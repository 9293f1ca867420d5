//! Bytes to text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, UTF_8};
use rayon::prelude::*;

use crate::table::input::Input;
use crate::table::raw::Remarks;
use crate::{Error, Result};

/// The detector is slow beyond ASCII, so it sees only the blocks of this size around the first byte that is not.
const WINDOW: usize = 1 << 15;

/// A text, in stretches of whole lines.
pub(in crate::table) struct Text {
    input: Input,
    /// There is none for as long as all bytes are ASCII.
    decoder: Option<Decoder>,
    /// What has been decoded but not used.
    rest: String,
    pub is_over: bool,
    pub remarks: Remarks,
}

impl Text {
    pub fn new(input: Input) -> Self {
        Self { input, decoder: None, rest: String::new(), is_over: false, remarks: Remarks::default() }
    }

    /// The lines that end in the next `size` bytes, or else the first one.
    pub fn lines(&mut self, size: usize) -> Result<String> {
        let mut text = std::mem::take(&mut self.rest);
        while !self.is_over {
            let (bytes, before);
            ((bytes, self.is_over), before) = (self.input.read(size)?, text.len());
            self.decode(bytes, &mut text);
            // A final `\r` may be half of a line end.
            let new = text[before..].trim_end_matches('\r');
            if let Some(end) = new.rfind(['\n', '\r']).filter(|_| !self.is_over) {
                self.rest = text.split_off(before + end + 1);
                break;
            }
        }
        Ok(text)
    }

    /// Makes `unused` the start of the next lines.
    pub fn put_back(&mut self, unused: &str) {
        self.rest.insert_str(0, unused);
    }

    fn decode(&mut self, bytes: Vec<u8>, text: &mut String) {
        if self.decoder.is_none()
            && let Some(foreign) = bytes.par_chunks(WINDOW).position_first(|block| !block.is_ascii())
        {
            let (start, end) = (foreign.saturating_sub(1) * WINDOW, bytes.len().min((foreign + 2) * WINDOW));
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&bytes[start..end], self.is_over && end == bytes.len());
            // A byte-order mark overrules the guess.
            self.decoder = Some(detector.guess(None, Utf8Detection::Allow).new_decoder());
        }
        let Some(decoder) = &mut self.decoder else {
            let ascii = String::from_utf8(bytes).expect("ASCII");
            // Keeping the buffer spares a copy of the whole file.
            return if text.is_empty() { *text = ascii } else { text.push_str(&ascii) };
        };
        let mut is_damaged = false;
        for (index, window) in bytes.chunks(WINDOW).enumerate() {
            text.reserve(decoder.max_utf8_buffer_length(window.len()).expect("a short window"));
            is_damaged |= decoder.decode_to_string(window, text, self.is_over && (index + 1) * WINDOW >= bytes.len()).2;
        }
        let (file, encoding, mut remarks) = (&self.input.name, decoder.encoding(), Remarks::default());
        if encoding != UTF_8 {
            let note = format!("the text is read as {}; if it looks wrong, save it as UTF-8", encoding.name());
            remarks.notes.push(note);
        }
        if is_damaged {
            let warning = format!("{file}: some bytes are not valid {} and are read as \u{fffd}", encoding.name());
            remarks.warnings.push(warning);
        }
        self.remarks.append(remarks);
    }
}

/// Refuses what starts with many control characters.
pub(super) fn check(file: &str, text: &str) -> Result<()> {
    match text.bytes().take(1000).filter(|byte| *byte < 9).count() > 10.max(text.len().min(1000) / 100) {
        true => Err(Error::at(file, "this is neither text nor a known table format; save it as CSV in UTF-8")),
        false => Ok(()),
    }
}
