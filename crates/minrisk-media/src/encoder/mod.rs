//! Pretrained networks as feature maps.

mod bert;
mod cache;
mod dino;
mod files;
mod hub;
mod transformer;
mod weights;
mod whisper;

use std::path::Path;

use bert::Bert;
use cache::cached;
use dino::Dino;
use files::{CONFIG, Files, Loaded};
use hub::Repository;
use serde_json::Value;
pub use transformer::mean;
use whisper::Whisper;

use crate::image::Picture;
use crate::recipe::Identity;
use crate::video::Clip;
use crate::{Fault, Item, Medium, Result, guarded, sound};

pub struct Encoder {
    pub identity: Identity,
    pub medium: Medium,
    network: Network,
}

enum Network {
    Bert(Box<Bert>),
    Dino(Dino),
    Whisper(Whisper),
}

impl Encoder {
    /// From a folder, or else by its name on the hub.
    pub fn open(name: &str) -> Result<Self> {
        Self::find(name, |repository| repository.download())
    }

    /// The one that a model names, if it is on this machine.
    pub fn reopen(saved: &Identity) -> Result<Self> {
        let pinned = saved.pinned();
        let name = if Repository::named(&pinned).is_ok_and(|own| own.is_kept()) { &pinned } else { &saved.name };
        Self::find(name, |_| Err(format!("it is not on this machine; --encoder {pinned} downloads it")))
    }

    fn find(name: &str, absent: impl FnOnce(&Repository) -> Loaded<Self>) -> Result<Self> {
        let found = || match std::path::absolute(name) {
            Ok(folder) if folder.is_dir() => Self::read(&folder, folder.to_string_lossy().into_owned(), None),
            _ => Repository::named(name).and_then(|own| if own.is_kept() { own.kept() } else { absent(&own) }),
        };
        let found = guarded(found).unwrap_or_else(|| Err("its files are damaged".into()));
        found.map_err(|why| Fault::All(format!("the encoder '{name}' cannot be used: {why}")))
    }

    fn read(folder: &Path, name: String, commit: Option<String>) -> Loaded<Self> {
        let mut files = Files::new(folder);
        let config = files.json(CONFIG)?;
        let medium = medium_of(&config)?;
        let network = match medium {
            Medium::Text => Network::Bert(Bert::load(&mut files, &config)?.into()),
            Medium::Image => Network::Dino(Dino::load(&mut files, &config)?),
            _ => Network::Whisper(Whisper::load(&mut files, &config)?),
        };
        let parts = match &network {
            Network::Bert(bert) => vec![bert.transformer.width()],
            Network::Dino(dino) => vec![dino.transformer.width(); 2],
            Network::Whisper(whisper) => vec![whisper.transformer.width()],
        };
        Ok(Self { identity: Identity { name, commit, sha256: files.sha256, parts }, medium, network })
    }

    /// Of an item of its own medium.
    pub fn embed(&self, item: Item) -> Result<Vec<f32>> {
        cached(&self.identity, "item", item, || match (&self.network, item) {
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
        let width = self.identity.parts.iter().sum();
        cached(&self.identity, "video", item, || match &self.network {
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
