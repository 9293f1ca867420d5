//! Embeddings on disk, each in a file that is named after the encoder and the content.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

use crate::recipe::Identity;
use crate::{Fault, Item, Result};

/// Raised when an embedding's recipe changes.
const VERSION: &str = "1";

pub fn root() -> PathBuf {
    let usual = || dirs::cache_dir().unwrap_or_else(env::temp_dir).join("minrisk");
    env::var_os("MINRISK_CACHE").filter(|path| !path.is_empty()).map_or_else(usual, PathBuf::from)
}

/// The values that were kept for this use of this content, or else those of `embed`, which are then kept.
pub fn cached(
    encoder: &Identity,
    usage: &str,
    item: Item,
    embed: impl FnOnce() -> Result<Vec<f32>>,
) -> Result<Vec<f32>> {
    let mut hash = Sha256::new_with_prefix([VERSION, usage, ""].join(" "));
    hash.update(if encoder.follows_settings { "settings " } else { "" });
    encoder.sha256.values().for_each(|checksum| hash.update(checksum));
    match item {
        Item::Text(text) => hash.update(text),
        Item::File(path) => {
            _ = fs::File::open(path).and_then(|mut file| io::copy(&mut file, &mut hash)).map_err(Fault::damaged)?
        }
    }
    let key = format!("{:x}", hash.finalize());
    let path = root().join("embeddings").join(&key[..2]).join(&key[2..]);
    let (kept, width) = (fs::read(&path).unwrap_or_default(), encoder.parts.iter().sum::<usize>());
    if let Some((bytes, _)) =
        kept.split_at_checked(4 * width).filter(|(bytes, check)| *check == &Sha256::digest(bytes)[..4])
    {
        return Ok(bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect());
    }
    let embedding = embed()?;
    // Without a cache the work is only slower.
    let _ = keep(&path, &embedding);
    Ok(embedding)
}

fn keep(path: &Path, embedding: &[f32]) -> io::Result<()> {
    let bytes: Vec<u8> = embedding.iter().flat_map(|x| x.to_le_bytes()).collect();
    fs::create_dir_all(path.parent().expect("in the cache"))?;
    // A file that is half written fails its check, and is written again.
    fs::File::create(path)?.write_all(&[&bytes, &Sha256::digest(&bytes)[..4]].concat())
}
