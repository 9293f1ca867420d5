//! The kinds of input, and the files that hold them.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A kind of input that is no number, date or category. It prints as `text`, `image`, `sound` or `video`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Medium {
    Text,
    Image,
    Sound,
    Video,
}

/// HEIC and AVIF are not read. They are listed so that such photos are named, and not passed over as strays.
const EXTENSIONS: [(Medium, &str); 4] = [
    (Medium::Text, "txt text md"),
    (Medium::Image, "png jpg jpeg jpe jfif webp gif bmp tif tiff pbm pgm ppm heic heif avif"),
    (Medium::Sound, "wav wave flac ogg oga opus mp3 m4a aac aif aiff wma amr"),
    (Medium::Video, "mp4 m4v mov avi mkv webm mpg mpeg wmv flv 3gp 3g2 ts mts m2ts ogv y4m mxf vob asf dv mjpeg"),
];

impl Medium {
    /// What a file holds, going by its name.
    pub fn named(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        let has_it = |(_, all): &(Self, &str)| all.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
        EXTENSIONS.into_iter().find(has_it).map(|(medium, _)| medium)
    }
}

impl fmt::Display for Medium {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["text", "image", "sound", "video"][*self as usize])
    }
}
