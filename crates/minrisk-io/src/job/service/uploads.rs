//! The pictures, sounds, videos and documents of a request, as files that the server itself names.
//!
//! Every value of a column that `predict` might read as a path passes through here, so no request can name a file.

use std::fs;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use minrisk_media::Medium;
use tempfile::TempDir;

use super::Refusal;
use crate::Field;
use crate::table::names::quote;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A private folder, which is made for the first file and deleted with all of them.
#[derive(Default)]
pub struct Uploads {
    folder: Option<TempDir>,
    /// Each file's path, with the record and the field that it came from.
    files: Vec<(String, usize, String)>,
}

impl Uploads {
    /// The path of a file that holds this value: a text itself, or else bytes in base64, bare or as a `data:` URL.
    pub fn save(&mut self, medium: Medium, record: usize, name: &str, field: Field) -> Result<Option<String>, Refusal> {
        let bytes = match field {
            Field::Missing => return Ok(None),
            Field::Text(text) if medium == Medium::Text => Some(text.as_bytes().to_vec()),
            Field::Number(value) if medium == Medium::Text => Some(value.to_string().into_bytes()),
            Field::Text(text) => {
                let encoded =
                    text.strip_prefix("data:").and_then(|url| url.split_once(";base64,")).map_or(text, |parts| parts.1);
                BASE64.decode(encoded.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()).ok()
            }
            Field::Number(_) => None,
        };
        let bytes = bytes.ok_or_else(|| {
            let place = format!("record {}, field {}", record + 1, quote(name));
            Refusal::new(
                422,
                format!("{place}: this is not base64; send the bytes of the {medium}, as no path or URL is read"),
            )
            .about(name)
        })?;
        let failed =
            |error: std::io::Error| Refusal::new(500, format!("no temporary file can be written ({})", error.kind()));
        let folder = match &self.folder {
            Some(folder) => folder,
            None => self.folder.insert(tempfile::tempdir().map_err(failed)?),
        };
        let path =
            folder.path().join(format!("{}.{}", self.files.len(), if medium == Medium::Text { "txt" } else { "bin" }));
        fs::write(&path, bytes).map_err(failed)?;
        let path = path.to_string_lossy().into_owned();
        self.files.push((path.clone(), record, name.into()));
        Ok(Some(path))
    }

    /// If a message says why one of the files cannot be used, the same about its field.
    pub fn refusal(&self, message: &str) -> Option<Refusal> {
        self.files.iter().find_map(|(path, record, name)| {
            let cause = message.split_once(path.as_str())?.1.strip_prefix(": ")?;
            Some(Refusal::new(422, format!("record {}, field {}: {cause}", record + 1, quote(name))).about(name))
        })
    }
}
