//! An encoder's files, in the layout of the Transformers library.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::limits::{MOST_SETTINGS_BYTES, MOST_WEIGHTS_BYTES, check_bytes, past};
use crate::medium::Medium;

/// Why files are not an encoder.
pub type Loaded<T> = Result<T, String>;

pub const CONFIG: &str = "config.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const TOKENIZER: &str = "tokenizer.json";
pub const PREPROCESSOR: &str = "preprocessor_config.json";
pub const TOKENIZER_SETTINGS: &str = "tokenizer_config.json";
pub const MODULES: &str = "modules.json";
pub const PROMPTS: &str = "config_sentence_transformers.json";
/// The folder of the pooling's settings, where no modules are listed.
pub const POOLING: &str = "1_Pooling";
pub const LENGTH: &str = "sentence_bert_config.json";

const REMEDY: &str = "use a smaller encoder";

/// Reads the files of a folder, and keeps the checksum of each. Saved models depend on which are read.
pub struct Files<'a> {
    folder: &'a Path,
    pub sha256: BTreeMap<String, String>,
}

impl<'a> Files<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, sha256: BTreeMap::new() }
    }

    pub fn bytes(&mut self, name: &str) -> Loaded<Vec<u8>> {
        let path = self.folder.join(name);
        let file = path.metadata().ok().filter(fs::Metadata::is_file).ok_or_else(|| format!("it has no {name}"))?;
        check_size(name, file.len())?;
        let bytes = fs::read(path).map_err(within(name))?;
        self.sha256.insert(name.into(), format!("{:x}", Sha256::digest(&bytes)));
        Ok(bytes)
    }

    pub fn json(&mut self, name: &str) -> Loaded<Value> {
        serde_json::from_slice(&self.bytes(name)?).map_err(within(name))
    }

    /// `null` if the file is absent.
    pub fn optional(&mut self, name: &str) -> Loaded<Value> {
        if self.folder.join(name).exists() { self.json(name) } else { Ok(Value::Null) }
    }
}

/// The value at a path such as `size/height`.
pub fn setting<T: DeserializeOwned>(config: &Value, path: &str) -> Loaded<T> {
    let value = config.pointer(&format!("/{path}")).and_then(|value| T::deserialize(value).ok());
    value.ok_or_else(|| format!("its settings lack {path}"))
}

pub fn most_bytes(name: &str) -> u64 {
    if name.ends_with(WEIGHTS) { MOST_WEIGHTS_BYTES } else { MOST_SETTINGS_BYTES }
}

pub fn check_size(name: &str, bytes: u64) -> Loaded<()> {
    check_bytes(bytes, most_bytes(name), REMEDY).map_err(within(name))
}

/// A count that this file declares, unless it is past the limit.
pub fn at_most(name: &str, count: usize, what: &str, most: usize) -> Loaded<usize> {
    if count <= most { Ok(count) } else { Err(within(name)(past(format!("{count} {what}"), most, REMEDY))) }
}

/// Puts the file's name before a cause.
pub fn within<E: Display>(name: &str) -> impl Fn(E) -> String {
    move |cause| format!("{name}: {cause}")
}

/// What the network of these settings encodes.
pub fn medium(config: &Value) -> Loaded<Medium> {
    match config["model_type"].as_str() {
        Some("bert") if config.get("position_embedding_type").is_none_or(|kind| kind == "absolute") => Ok(Medium::Text),
        Some("dinov2") => Ok(Medium::Image),
        Some("whisper") => Ok(Medium::Sound),
        other => Err(format!(
            "it is a network of type {}; those that run are bert (such as minilm), dinov2 and whisper",
            other.unwrap_or("unknown")
        )),
    }
}

/// Whether it is safe as a part of a path and of an address.
pub fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
