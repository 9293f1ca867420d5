//! Pretrained networks as feature maps.

mod bert;
mod cache;
mod dino;
mod hub;
mod transformer;
mod weights;
mod whisper;

use std::path::Path;

use bert::Bert;
use dino::Dino;
use serde_json::Value;
use sha2::Digest;
pub use transformer::mean;
use weights::{CONFIG, Files, Loaded};
use whisper::Whisper;

use crate::image::Picture;
use crate::map::Identity;
use crate::video::Clip;
use crate::{Fault, Item, Medium, Result, sound};

const SHORT_NAMES: [(&str, &str); 3] = [
    ("minilm", "sentence-transformers/all-MiniLM-L6-v2"),
    ("dinov2", "facebook/dinov2-small"),
    ("whisper", "openai/whisper-tiny"),
];

pub struct Encoder {
    pub identity: Identity,
    network: Network,
}

enum Network {
    Bert(Box<Bert>),
    Dino(Dino),
    Whisper(Whisper),
}

impl Encoder {
    /// From a folder, or else by its name on the hub.
    pub fn open(name: &str, may_download: bool) -> Result<Self> {
        Self::load(name, may_download).map_err(|why| Fault::All(format!("the encoder '{name}' cannot be used: {why}")))
    }

    fn load(given: &str, may_download: bool) -> Loaded<Self> {
        let (name, folder) = if Path::new(given).is_dir() {
            let folder = std::path::absolute(given).map_err(|error| error.to_string())?;
            (folder.to_string_lossy().into_owned(), folder)
        } else {
            let name =
                SHORT_NAMES.iter().find(|(short, _)| short.eq_ignore_ascii_case(given)).map_or(given, |named| named.1);
            let folder = hub::folder(name).ok_or(
                "there is no such folder; give --encoder a folder, owner/name on the hub, minilm, dinov2 or whisper",
            )?;
            match may_download {
                _ if folder.is_dir() => {}
                true => hub::download(name, &folder)?,
                false => return Err(format!("it is not on this machine; --encoder {name} downloads it")),
            }
            (name.to_owned(), folder)
        };
        let mut files = Files { folder: &folder, checksum: Digest::new() };
        let config = files.json(CONFIG)?;
        let medium = medium_of(&config)?;
        let network = match medium {
            Medium::Text => Network::Bert(Bert::load(&mut files, &config)?.into()),
            Medium::Image => Network::Dino(Dino::load(&mut files, &config)?),
            _ => Network::Whisper(Whisper::load(&mut files, &config)?),
        };
        Ok(Self { identity: Identity { name, medium, checksum: format!("{:x}", files.checksum.finalize()) }, network })
    }

    /// The widths of an embedding's parts.
    pub fn parts(&self) -> Vec<usize> {
        match &self.network {
            Network::Bert(bert) => vec![bert.transformer.width()],
            Network::Dino(dino) => vec![dino.transformer.width(); 2],
            Network::Whisper(whisper) => vec![whisper.transformer.width()],
        }
    }

    /// Of an item of its own medium.
    pub fn embed(&self, item: Item) -> Result<Vec<f32>> {
        self.cached("item", item, || match (&self.network, item) {
            (Network::Bert(bert), _) => bert.embed(&crate::text::read(item)?),
            (Network::Dino(dino), Item::File(path)) => Ok(dino.embed(&Picture::read(path)?)),
            (Network::Whisper(whisper), Item::File(path)) => {
                Ok(whisper.embed(&sound::read(path, whisper.bands, true)?))
            }
            _ => unreachable!("images and sounds are files"),
        })
    }

    /// The mean over these frames of a video, or that of its sound track, which is zeros if it has none.
    pub fn embed_video(&self, item: Item, clip: &Clip, frames: &[&Picture]) -> Result<Vec<f32>> {
        let width = self.parts().iter().sum();
        self.cached("video", item, || match &self.network {
            Network::Dino(dino) => {
                Ok(mean(&frames.iter().flat_map(|frame| dino.embed(frame)).collect::<Vec<_>>(), width))
            }
            Network::Whisper(whisper) => {
                let power = clip.sound(whisper.bands)?;
                Ok(if power.is_empty() { vec![0.0; width] } else { whisper.embed(&power) })
            }
            Network::Bert(_) => unreachable!("a video has no text"),
        })
    }

    fn cached(&self, usage: &str, item: Item, embed: impl FnOnce() -> Result<Vec<f32>>) -> Result<Vec<f32>> {
        cache::cached(&self.identity.checksum, (usage, item), self.parts().iter().sum(), embed)
    }
}

fn medium_of(config: &Value) -> Loaded<Medium> {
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
