//! What a model file stores of a feature map. These names, and the features that each stands for, are part of its
//! format: other features get a new variant. Tags are external, since Dask's workers get this without field names.
//!
//! ```json
//! {"text": {"built_in": {"texts": 2, "terms": [[HASH, COUNT]]}}}
//! {"image": {"built_in": {"side": 96}}}
//! {"sound": {"encoder": {"name": "owner/name", "commit": "HEX", "sha256": {"FILE": "HEX"}, "parts": [384]}}}
//! {"video": {"frames": {"built_in": {"side": 96}}, "track": {"built_in": {}}}}
//! ```

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Medium;
use crate::limits::{MOST_N_GRAMS, SIDES};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Recipe {
    Text(Features<NGrams>),
    Image(Features<Square>),
    Sound(Features<Spectrum>),
    Video { frames: Features<Square>, track: Features<Spectrum> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Features<T> {
    BuiltIn(T),
    Encoder(Identity),
}

/// Those of the training texts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NGrams {
    pub texts: u32,
    /// Each one's hash, ascending, and how many of the texts had it.
    #[serde(deserialize_with = "terms")]
    pub terms: Vec<(u32, u32)>,
}

/// What images are stretched to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Square {
    #[serde(deserialize_with = "side")]
    pub side: usize,
}

/// Training fixes nothing of a sound's features.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spectrum {}

/// Where an encoder can be had again, and what it is known by.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    /// `owner/name` or `owner/name@revision` on the hub, or the absolute path of a folder.
    pub name: String,
    /// What that name stood for on the hub.
    pub commit: Option<String>,
    /// Of each file that is read, by its name.
    pub sha256: BTreeMap<String, String>,
    /// The widths of an embedding's parts.
    pub parts: Vec<usize>,
    /// Of a text's encoder: whether all its files' settings count, and not only its length and first-token pooling.
    #[serde(default)]
    pub follows_settings: bool,
}

impl Recipe {
    pub fn medium(&self) -> Medium {
        match self {
            Self::Text(_) => Medium::Text,
            Self::Image(_) => Medium::Image,
            Self::Sound(_) => Medium::Sound,
            Self::Video { .. } => Medium::Video,
        }
    }

    pub fn n_grams(&self) -> Option<&NGrams> {
        if let Self::Text(Features::BuiltIn(n_grams)) = self { Some(n_grams) } else { None }
    }

    /// It only counts for the built-in features of images and frames.
    pub fn side(&self) -> usize {
        match self {
            Self::Image(Features::BuiltIn(square)) | Self::Video { frames: Features::BuiltIn(square), .. } => {
                square.side
            }
            _ => *SIDES.start(),
        }
    }

    /// Of the item, or of a video's frames or track.
    pub fn encoder(&self, medium: Medium) -> Option<&Identity> {
        match (self, medium) {
            (Self::Text(text), Medium::Text) => text.encoder(),
            (Self::Image(image) | Self::Video { frames: image, .. }, Medium::Image) => image.encoder(),
            (Self::Sound(sound) | Self::Video { track: sound, .. }, Medium::Sound) => sound.encoder(),
            _ => None,
        }
    }

    /// Each with what it encodes.
    pub fn encoders(&self) -> impl Iterator<Item = (Medium, &Identity)> {
        [Medium::Text, Medium::Image, Medium::Sound].into_iter().filter_map(|of| Some((of, self.encoder(of)?)))
    }
}

impl<T> Features<T> {
    fn encoder(&self) -> Option<&Identity> {
        if let Self::Encoder(identity) = self { Some(identity) } else { None }
    }
}

impl Identity {
    /// What `--encoder` takes to give these very files.
    pub fn pinned(&self) -> String {
        let repository = self.name.split('@').next().unwrap_or_default();
        self.commit.as_ref().map_or_else(|| self.name.clone(), |commit| format!("{repository}@{commit}"))
    }
}

fn terms<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(u32, u32)>, D::Error> {
    match Vec::<(u32, u32)>::deserialize(from)? {
        terms if terms.len() > MOST_N_GRAMS => {
            Err(D::Error::custom(format!("{} n-grams are past the limit of {MOST_N_GRAMS}", terms.len())))
        }
        terms if terms.is_sorted_by(|a, b| a.0 < b.0) => Ok(terms),
        _ => Err(D::Error::custom("the n-grams are out of order")),
    }
}

fn side<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
    let (side, (least, most)) = (usize::deserialize(from)?, SIDES.into_inner());
    match SIDES.contains(&side) {
        true => Ok(side),
        false => Err(D::Error::custom(format!("a side of {side} pixels is past the limit of {least} to {most}"))),
    }
}
