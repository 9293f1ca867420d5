//! Downloading an encoder from the Hugging Face hub, once.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::files::{self, CONFIG, Files, LENGTH, Loaded, POOLING, PREPROCESSOR, TOKENIZER, WEIGHTS};
use super::{Encoder, cache, medium_of};
use crate::Medium;

const SHORT_NAMES: [(&str, &str); 3] = [
    ("minilm", "sentence-transformers/all-MiniLM-L6-v2"),
    ("dinov2", "facebook/dinov2-small"),
    ("whisper", "openai/whisper-tiny"),
];
/// The file, beside those that were downloaded, that holds their commit.
const COMMIT: &str = "commit";

pub struct Repository<'a> {
    /// `owner/name`.
    name: &'a str,
    revision: Option<&'a str>,
    /// Where it is kept.
    folder: PathBuf,
}

impl<'a> Repository<'a> {
    /// From `owner/name` or a short name, and perhaps `@revision`.
    pub fn named(given: &'a str) -> Loaded<Self> {
        let (name, revision) = given.split_once('@').map_or((given, None), |(name, revision)| (name, Some(revision)));
        let name = SHORT_NAMES.iter().find(|(short, _)| short.eq_ignore_ascii_case(name)).map_or(name, |known| known.1);
        let (owner, model) = name
            .split_once('/')
            .filter(|&(owner, model)| [owner, model].into_iter().chain(revision).all(is_word))
            .ok_or(
                "there is no such folder; give --encoder a folder, owner/name on the hub, minilm, dinov2 or whisper",
            )?;
        Ok(Self { name, revision, folder: cache::root().join("encoders").join(owner).join(at(model, revision)) })
    }

    pub fn is_kept(&self) -> bool {
        self.folder.is_dir()
    }

    /// The copy on this machine.
    pub fn kept(&self) -> Loaded<Encoder> {
        let folder = self.folder.display();
        self.read(&self.folder).map_err(|why| format!("{why}; delete {folder} to have it downloaded again"))
    }

    fn read(&self, folder: &Path) -> Loaded<Encoder> {
        let commit = fs::read_to_string(folder.join(COMMIT)).ok().filter(|commit| is_word(commit));
        Encoder::read(folder, at(self.name, self.revision), commit)
    }

    /// It is kept only if it is whole and runs.
    pub fn download(&self) -> Loaded<Encoder> {
        if variable("HF_HUB_OFFLINE").is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
        {
            return Err("it is not on this machine, and HF_HUB_OFFLINE is set; unset it, or give a folder".into());
        }
        let owner = self.folder.parent().expect("an owner's folder");
        let draft = fs::create_dir_all(owner).and_then(|()| tempfile::tempdir_in(owner)).map_err(unwritable)?;
        let settings = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_per_read(Some(Duration::from_secs(300)))
            .http_status_as_error(false)
            // The hub redirects to itself, where the token is needed, and to its storage, which must not see it.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        let agent: Agent = settings.build().into();
        let fetch = |file: &str| self.fetch(&agent, file, draft.path());
        fetch(CONFIG)?;
        let others: &[&str] = match medium_of(&Files::new(draft.path()).json(CONFIG)?)? {
            Medium::Text => &[TOKENIZER, POOLING, LENGTH, WEIGHTS],
            Medium::Image => &[PREPROCESSOR, WEIGHTS],
            _ => &[WEIGHTS],
        };
        others.iter().try_for_each(|file| fetch(file))?;
        let encoder = self.read(draft.path())?;
        match fs::rename(draft.path(), &self.folder) {
            // Another process may have been quicker.
            Err(error) if !self.is_kept() => Err(unwritable(error)),
            _ => Ok(encoder),
        }
    }

    /// If a file other than the first is absent, that is for the network's reader to judge.
    fn fetch(&self, agent: &Agent, file: &str, folder: &Path) -> Loaded<()> {
        let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let (hub, revision) = (hub.trim_end_matches('/'), self.revision.unwrap_or("main"));
        let mut request = agent.get(format!("{hub}/{}/resolve/{revision}/{file}", self.name));
        if let Some(token) = variable("HF_TOKEN") {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request.call();
        let response =
            response.map_err(|error| format!("the hub cannot be reached ({error}); try again, or give a folder"))?;
        match response.status().as_u16() {
            200 => {}
            404 if file != CONFIG => return Ok(()),
            status => return Err(refusal(status, header(&response, "X-Error-Code"))),
        }
        if let Some(commit) = header(&response, "X-Repo-Commit").filter(|_| file == CONFIG) {
            fs::write(folder.join(COMMIT), commit).map_err(unwritable)?;
        }
        files::check_size(file, response.body().content_length().unwrap_or(0))?;
        let path = folder.join(file);
        let mut out = fs::create_dir_all(path.parent().expect("in the folder"))
            .and_then(|()| fs::File::create(&path))
            .map_err(unwritable)?;
        // One byte more is enough to be refused.
        let mut body = response.into_body().into_reader().take(files::most_bytes(file) + 1);
        let copied = io::copy(&mut body, &mut out).and_then(|_| out.sync_all());
        copied.map_err(|error| format!("the download of {file} failed ({error}); try again"))
    }
}

fn at(name: &str, revision: Option<&str>) -> String {
    revision.map_or_else(|| name.to_owned(), |revision| format!("{name}@{revision}"))
}

fn refusal(status: u16, code: Option<&str>) -> String {
    match (status, code) {
        (_, Some("GatedRepo")) => "it is gated; accept its terms on the hub, and set HF_TOKEN".into(),
        (_, Some("RevisionNotFound")) => "the hub has no such revision of it; check what follows the @".into(),
        (_, Some("EntryNotFound")) => format!("it has no {CONFIG}"),
        // The hub does not tell a stranger whether a model is absent or private.
        (401 | 403 | 404, _) => "it is no folder, and no open model on the hub; check the name, and HF_TOKEN".into(),
        _ => format!("the hub answers with status {status}; try again later, or give a folder"),
    }
}

fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Whether it is safe as a part of a path and of an address.
fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn unwritable(error: io::Error) -> String {
    format!("{}: {error}; set MINRISK_CACHE to another folder", cache::root().display())
}
