//! A quick look into files: for a report, or to see what they hold.

use std::path::Path;

use crate::{Item, Medium, dense, guarded, text};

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
