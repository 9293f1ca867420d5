//! Bytes to text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, UTF_8};
use rayon::prelude::*;

use crate::table::Place;
use crate::table::input::Input;
use crate::table::limits::{self, LONGEST_LINE};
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

    /// The lines that end in the next `size` bytes, or else the first one. They start on `first_line`.
    pub fn lines(&mut self, size: usize, first_line: usize) -> Result<String> {
        let (mut text, mut wanted, mut checked) = (std::mem::take(&mut self.rest), size, 0);
        while !self.is_over {
            let (bytes, before);
            let most = self.input.stride().min(if wanted > 0 { wanted } else { size });
            ((bytes, self.is_over), before) = (self.input.read(most)?, text.len());
            wanted = wanted.saturating_sub(bytes.len());
            self.decode(bytes, &mut text);
            // Going from each line to the last that starts within the limit looks at few bytes.
            while let Some(stretch) = text.as_bytes().get(checked..=checked + LONGEST_LINE) {
                let end = memchr::memrchr2(b'\n', b'\r', stretch);
                checked += 1 + end.ok_or_else(|| self.too_long(first_line + line_ends(&text[..checked])))?;
            }
            // A final `\r` may be half of a line end.
            let new = text[before..].trim_end_matches('\r');
            if wanted == 0
                && !self.is_over
                && let Some(end) = new.rfind(['\n', '\r'])
            {
                self.rest = text.split_off(before + end + 1);
                break;
            }
        }
        Ok(text)
    }

    fn too_long(&self, line: usize) -> Error {
        let place = Place::line(&self.input.name, line);
        limits::too_long(place, "the line", LONGEST_LINE, "give each row a line of its own")
    }

    /// Makes `unused` the start of the next lines.
    pub fn put_back(&mut self, unused: String) {
        self.rest = unused + &self.rest;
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

/// How many of LF, CRLF and CR a text holds.
pub(in crate::table) fn line_ends(text: &str) -> usize {
    text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}

/// Refuses what starts with many control characters.
pub(super) fn check(file: &str, text: &str) -> Result<()> {
    match text.bytes().take(1000).filter(|byte| *byte < 9).count() > 10.max(text.len().min(1000) / 100) {
        true => Err(Error::at(file, "this is neither text nor a known table format; save it as CSV in UTF-8")),
        false => Ok(()),
    }
}
