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
mod fault;
mod glimpse;
#[cfg(feature = "media")]
mod image;
mod item;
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
mod words;

pub use encoding::TextDecoder;
pub use fault::Fault;
pub(crate) use fault::{Result, guarded};
pub use glimpse::{Preview, preview};
pub use item::{Item, Vector};
pub use map::{Encoders, FeatureMap};
pub use medium::Medium;
