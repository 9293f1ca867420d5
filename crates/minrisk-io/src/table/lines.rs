//! A text, in stretches of whole lines.

use minrisk_media::TextDecoder;

use crate::table::Place;
use crate::table::input::Input;
use crate::table::limits::{self, LONGEST_LINE};
use crate::table::raw::Remarks;
use crate::{Error, Result};

pub(super) struct Text {
    input: Input,
    decoder: TextDecoder,
    /// What has been decoded but not used.
    rest: String,
    pub is_over: bool,
}

impl Text {
    pub fn new(input: Input) -> Self {
        Self { input, decoder: TextDecoder::default(), rest: String::new(), is_over: false }
    }

    /// The lines that end in the next `size` bytes, or else the first one. They start on `first_line`.
    pub fn lines(&mut self, size: usize, first_line: usize) -> Result<String> {
        let (mut text, mut wanted, mut checked) = (std::mem::take(&mut self.rest), size, 0);
        while !self.is_over {
            let (bytes, before);
            let most = self.input.stride().min(if wanted > 0 { wanted } else { size });
            ((bytes, self.is_over), before) = (self.input.read(most)?, text.len());
            wanted = wanted.saturating_sub(bytes.len());
            let decoded = self.decoder.decode(bytes, self.is_over);
            // Keeping the buffer spares a copy of the whole file.
            if text.is_empty() {
                text = decoded
            } else {
                text.push_str(&decoded)
            }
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

    /// On the encoding of the lines so far.
    pub fn remarks(&self) -> Remarks {
        let (file, encoding) = (&self.input.name, self.decoder.encoding());
        let note = format!("the text is read as {encoding}; if it looks wrong, save it as UTF-8");
        let warning = format!("{file}: some bytes are not valid {encoding} and are read as \u{fffd}");
        Remarks {
            notes: Vec::from_iter((encoding != "UTF-8").then_some(note)),
            warnings: Vec::from_iter(self.decoder.has_replaced().then_some(warning)),
        }
    }
}

/// How many of LF, CRLF and CR a text holds.
pub(super) fn line_ends(text: &str) -> usize {
    text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}

/// Refuses what starts with many control characters.
pub(super) fn check(file: &str, text: &str) -> Result<()> {
    match text.bytes().take(1000).filter(|byte| *byte < 9).count() > 10.max(text.len().min(1000) / 100) {
        true => Err(Error::at(file, "this is neither text nor a known table format; save it as CSV in UTF-8")),
        false => Ok(()),
    }
}
