//! Bytes to text, for tables and for files of text alike.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding};

/// So many bytes, from the first that is not ASCII, show the encoding. The detector is too slow for a whole table.
const SAMPLE: usize = 1 << 16;

/// Decodes one text, a stretch at a time. A byte-order mark gives its encoding, or else it is detected.
///
/// ```
/// let mut decoder = minrisk_media::TextDecoder::default();
/// assert_eq!(decoder.decode(b"Z\xfcrich und K\xf6ln".to_vec(), true), "Zürich und Köln");
/// assert_eq!(decoder.encoding(), "windows-1252");
/// ```
#[derive(Default)]
pub struct TextDecoder {
    /// There is none for as long as all bytes are ASCII.
    decoder: Option<Decoder>,
    has_replaced: bool,
}

impl TextDecoder {
    /// The text of the next bytes.
    pub fn decode(&mut self, mut bytes: Vec<u8>, is_last: bool) -> String {
        let ascii = Encoding::ascii_valid_up_to(&bytes);
        if self.decoder.is_some() || ascii < bytes.len() {
            let decoder = self.decoder.get_or_insert_with(|| {
                let (mut detector, end) =
                    (EncodingDetector::new(Iso2022JpDetection::Deny), bytes.len().min(ascii + SAMPLE));
                detector.feed(&bytes[..end], is_last && end == bytes.len());
                detector.guess(None, Utf8Detection::Allow).new_decoder()
            });
            let mut text = vec![0; decoder.max_utf8_buffer_length(bytes.len()).expect("it fits in memory")];
            let (_, _, length, has_replaced) = decoder.decode_to_utf8(&bytes, &mut text, is_last);
            text.truncate(length);
            text.shrink_to_fit();
            (bytes, self.has_replaced) = (text, self.has_replaced || has_replaced);
        }
        String::from_utf8(bytes).expect("ASCII or decoded")
    }

    /// The name of the encoding so far.
    pub fn encoding(&self) -> &'static str {
        self.decoder.as_ref().map_or(encoding_rs::UTF_8, Decoder::encoding).name()
    }

    /// Whether any bytes were not valid, and became U+FFFD.
    pub fn has_replaced(&self) -> bool {
        self.has_replaced
    }
}
