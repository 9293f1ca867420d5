//! Downloading an encoder from the Hugging Face hub, once.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use ureq::tls::{RootCerts, TlsConfig};

use super::weights::{CONFIG, LENGTH, Loaded, POOLING, PREPROCESSOR, TOKENIZER, WEIGHTS};
use super::{cache, medium_of};
use crate::Medium;

/// Where the encoder `owner/name` is kept, if that is such a name.
pub fn folder(name: &str) -> Option<PathBuf> {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (owner, model) = name.split_once('/').filter(|(owner, model)| is_word(owner) && is_word(model))?;
    Some(cache::root().join("encoders").join(owner).join(model))
}

/// The folder appears whole or not at all.
pub fn download(name: &str, folder: &Path) -> Loaded<()> {
    let owner = folder.parent().expect("an owner's folder");
    let unwritable = |error: io::Error| format!("{}: {error}; set MINRISK_CACHE to another folder", owner.display());
    let draft = fs::create_dir_all(owner).and_then(|()| tempfile::tempdir_in(owner)).map_err(unwritable)?;
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let settings = ureq::Agent::config_builder().tls_config(tls).timeout_connect(Some(Duration::from_secs(30)));
    let agent: ureq::Agent = settings.timeout_recv_response(Some(Duration::from_secs(300))).build().into();
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let fetch = |file: &str, is_needed: bool| {
        let mut request = agent.get(format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/')));
        if let Some(token) = env::var("HF_TOKEN").ok().filter(|token| !token.is_empty()) {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = match request.call() {
            Err(ureq::Error::StatusCode(404)) if !is_needed => return Ok(()),
            Err(ureq::Error::StatusCode(404)) if file != CONFIG => return Err(format!("it has no {file}")),
            // The hub does not tell a stranger whether a model is absent or private.
            Err(ureq::Error::StatusCode(401 | 403 | 404)) => {
                return Err("it is no folder, and no open model on the hub; check the name, or set HF_TOKEN".into());
            }
            response => {
                response.map_err(|error| format!("the hub cannot be reached ({error}); try again, or give a folder"))?
            }
        };
        let path = draft.path().join(file);
        let mut out = fs::create_dir_all(path.parent().expect("in the draft"))
            .and_then(|()| fs::File::create(&path))
            .map_err(unwritable)?;
        let copied = io::copy(&mut response.into_body().into_reader(), &mut out).and_then(|_| out.sync_all());
        copied.map_err(|error| format!("the download of {file} failed ({error}); try again"))
    };
    fetch(CONFIG, true)?;
    let config = fs::read(draft.path().join(CONFIG)).map_err(unwritable)?;
    match medium_of(&serde_json::from_slice(&config).map_err(|error| format!("{CONFIG}: {error}"))?)? {
        Medium::Text => {
            [(TOKENIZER, true), (POOLING, false), (LENGTH, false)].iter().try_for_each(|&(file, is)| fetch(file, is))?
        }
        Medium::Image => fetch(PREPROCESSOR, true)?,
        _ => {}
    }
    fetch(WEIGHTS, true)?;
    // Another process may have been quicker.
    fs::rename(draft.path(), folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(unwritable(error)) })
}
