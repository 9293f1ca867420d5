//! The dense vectors: built-in features of images, sounds and videos, and embeddings.

use std::path::Path;
use std::sync::Arc;

pub use crate::encoder::Encoder;
use crate::encoder::mean;
use crate::image::{self, Picture};
use crate::limits::SIDES;
use crate::video::{Clip, motion};
use crate::{Item, Medium, Result, guarded, sound};

/// The frames of a video whose appearance is averaged.
const FRAMES: usize = 4;

/// The side at which to see such images: the median of their own, as far as that is worth its work.
pub fn side(items: &[Item]) -> usize {
    let own = |item: &Item| match item {
        Item::File(path) if path.is_file() => {
            guarded(|| image::size(path))?.ok().map(|[width, height]| width.min(height))
        }
        _ => None,
    };
    let mut sides: Vec<u32> = items.iter().step_by(items.len() / 100 + 1).filter_map(own).collect();
    sides.sort_unstable();
    sides.get(sides.len() / 2).map_or(0, |&side| side as usize).clamp(*SIDES.start(), *SIDES.end())
}

/// The widths of the parts of the built-in features of an image, a sound, or a video's motion.
pub fn parts(medium: Medium, side: usize) -> Vec<usize> {
    match medium {
        Medium::Image => image::features::parts(side),
        Medium::Video => motion::PARTS.into(),
        _ => sound::features::PARTS.into(),
    }
}

pub fn vector(medium: Medium, item: Item, side: usize, encoders: &[Arc<Encoder>]) -> Result<Vec<f32>> {
    let find = |medium: Medium| encoders.iter().find(|encoder| encoder.medium == medium);
    let bands = sound::features::BANDS;
    match (medium, item, find(medium)) {
        (_, _, Some(encoder)) => encoder.embed(item),
        (Medium::Image, Item::File(path), _) => Ok(image::features::compute(&Picture::read(path)?, side)),
        (Medium::Sound, Item::File(path), _) => Ok(sound::features::compute(sound::read(path, bands, false)?)),
        (Medium::Video, Item::File(path), _) => {
            let clip = Clip::open(path)?;
            let runs = clip.frames()?;
            let all: Vec<&Picture> = runs.iter().flatten().collect();
            let frames: [_; FRAMES] = std::array::from_fn(|at| all[(2 * at + 1) * all.len() / (2 * FRAMES)]);
            let embedded = |medium: Medium| find(medium).map(|encoder| encoder.embed_video(item, &clip, &frames));
            let appearance = embedded(Medium::Image).unwrap_or_else(|| {
                let each = frames.map(|frame| image::features::compute(frame, side));
                Ok(mean(&each.concat(), each[0].len()))
            })?;
            let track = embedded(Medium::Sound).unwrap_or_else(|| clip.sound(bands).map(sound::features::compute))?;
            Ok([motion::compute(&runs), appearance, track].concat())
        }
        _ => unreachable!("only texts are given as themselves"),
    }
}

/// Nothing if the file cannot be read.
pub fn has_picture(path: &Path) -> Option<bool> {
    Clip::open(path).ok().map(|clip| clip.has_picture())
}

pub fn thumbnail(medium: Medium, path: &Path) -> Option<Vec<u8>> {
    match medium {
        Medium::Image => Picture::read(path).ok()?.thumbnail(),
        Medium::Video => {
            let frames: Vec<Picture> = Clip::open(path).ok()?.frames().ok()?.into_iter().flatten().collect();
            frames[frames.len() / 2].thumbnail()
        }
        _ => None,
    }
}
