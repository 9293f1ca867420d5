//! Pretrained networks as feature maps.

mod bert;
mod cache;
mod client;
mod dino;
mod files;
mod hub;
mod pipeline;
mod transformer;
mod weights;
mod whisper;

use std::path::Path;

use bert::Bert;
use cache::cached;
use dino::Dino;
use files::{CONFIG, Files, Loaded};
use hub::Repository;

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
    /// From a folder, or else by its name on the hub. See [`Identity::follows_settings`].
    pub fn open(name: &str, follows_settings: bool) -> Result<Self> {
        Self::find(name, follows_settings, None)
    }

    /// The one that a model names, if it is on this machine.
    pub fn reopen(saved: &Identity) -> Result<Self> {
        let (pinned, follows_settings) = (saved.pinned(), saved.follows_settings);
        let name = if Repository::named(&pinned).is_ok_and(|own| own.is_kept(follows_settings)) {
            &pinned
        } else {
            &saved.name
        };
        Self::find(name, follows_settings, Some(format!("it is not on this machine; --encoder {pinned} downloads it")))
    }

    /// `if_absent` is the refusal that takes the place of a download.
    fn find(name: &str, follows_settings: bool, if_absent: Option<String>) -> Result<Self> {
        let found = || match std::path::absolute(name) {
            Ok(folder) if folder.is_dir() => {
                Self::read(&folder, folder.to_string_lossy().into_owned(), None, follows_settings)
            }
            _ => {
                let own = Repository::named(name)?;
                let read = |folder: &Path, commit| Self::read(folder, own.name(), commit, follows_settings);
                if own.is_kept(follows_settings) {
                    own.kept(read)
                } else {
                    if_absent.map_or_else(|| own.download(read), Err)
                }
            }
        };
        let found = guarded(found).unwrap_or_else(|| Err("its files are damaged".into()));
        found.map_err(|why| Fault::All(format!("the encoder '{name}' cannot be used: {why}")))
    }

    fn read(folder: &Path, name: String, commit: Option<String>, follows_settings: bool) -> Loaded<Self> {
        let mut files = Files::new(folder);
        let config = files.json(CONFIG)?;
        let medium = files::medium(&config)?;
        let network = match medium {
            Medium::Text => Network::Bert(Bert::load(&mut files, &config, follows_settings)?.into()),
            Medium::Image => Network::Dino(Dino::load(&mut files, &config)?),
            _ => Network::Whisper(Whisper::load(&mut files, &config)?),
        };
        let parts = match &network {
            Network::Bert(bert) => vec![bert.pipeline.width],
            Network::Dino(dino) => vec![dino.transformer.width(); 2],
            Network::Whisper(whisper) => vec![whisper.transformer.width()],
        };
        let follows_settings = follows_settings && medium == Medium::Text;
        Ok(Self { identity: Identity { name, commit, sha256: files.sha256, parts, follows_settings }, medium, network })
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
