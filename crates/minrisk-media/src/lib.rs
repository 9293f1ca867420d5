//! Texts, images, sounds and videos as vectors.
//!
//! This crate is internal to minrisk, and any of its items may change in any release. Use `minrisk-io`.
//!
//! ```
//! use minrisk_media::{FeatureMap, Item, Medium};
//!
//! let texts = ["the cat sat", "the cat ran"].map(Item::Text);
//! let map = FeatureMap::fit(Medium::Text, &texts, &Default::default(), 1000);
//! assert_eq!(map.vector(Item::Text("THE  CAT"))?, map.vector(Item::Text("the cat"))?);
//! # Ok::<(), minrisk_media::Fault>(())
//! ```

#[cfg_attr(not(feature = "media"), path = "lean.rs")]
mod dense;
#[cfg(feature = "media")]
mod encoder;
mod encoding;
#[cfg(feature = "media")]
mod image;
#[cfg_attr(not(feature = "media"), allow(dead_code))]
mod limits;
mod map;
mod medium;
mod recipe;
#[cfg(feature = "media")]
mod sound;
mod text;
#[cfg(feature = "media")]
mod video;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub use encoding::TextDecoder;
pub use map::{Encoders, FeatureMap};
pub use medium::Medium;

/// One input.
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    /// A text itself.
    Text(&'a str),
    /// A file of any medium.
    File(&'a Path),
}

/// The features of an item.
#[derive(Clone, Debug, PartialEq)]
pub enum Vector {
    /// Every value.
    Dense(Vec<f32>),
    /// Those that are not 0, by rising position.
    Sparse(Vec<(u32, f32)>),
}

/// A glimpse of a file, for people.
pub enum Preview {
    /// A text's first few hundred letters.
    Text(String),
    /// A small picture of an image, or of a frame of a video.
    Jpeg(Vec<u8>),
}

/// There is none of a sound, or of a file that cannot be read.
pub fn preview(medium: Medium, path: &Path) -> Option<Preview> {
    match medium {
        _ if !path.is_file() => None,
        Medium::Text => Some(Preview::Text(text::read(Item::File(path)).ok()?.chars().take(400).collect())),
        _ => guarded(|| dense::thumbnail(medium, path))?.map(Preview::Jpeg),
    }
}

impl Medium {
    /// What files with the extensions of videos hold: sounds, if some of them are looked at and none has a picture.
    pub fn held_by_clips(paths: &[&Path]) -> Self {
        /// Each look starts a program.
        const LOOKS: usize = 8;
        let some = paths.iter().step_by(paths.len().div_ceil(LOOKS).max(1)).filter(|path| path.is_file());
        let mut pictures = some.filter_map(|path| dense::has_picture(path)).peekable();
        if pictures.peek().is_some() && pictures.all(|has_picture| !has_picture) { Self::Sound } else { Self::Video }
    }
}

/// Nothing if the work panics, as another crate's decoder may on a damaged file.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Why there is no vector.
#[derive(Clone, Debug)]
pub enum Fault {
    /// This item cannot be read, but others may be.
    Item(String),
    /// None can, until the user does what this says.
    All(String),
}

type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    fn damaged(cause: impl fmt::Display) -> Self {
        Self::Item(format!("it cannot be read ({})", cause.to_string().trim().replace('\n', " ")))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Item(message) | Self::All(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Fault {}
