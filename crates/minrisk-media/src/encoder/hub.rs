//! Getting an encoder from the Hugging Face hub, once.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::cache;
use super::client::{Client, home, variable};
use super::files::{
    self, CONFIG, LENGTH, Loaded, MODULES, PREPROCESSOR, PROMPTS, TOKENIZER, TOKENIZER_SETTINGS, WEIGHTS, is_word,
    within,
};
use super::pipeline::modules;
use crate::medium::Medium;

const SHORT_NAMES: [(&str, &str); 3] = [
    ("minilm", "sentence-transformers/all-MiniLM-L6-v2"),
    ("dinov2", "facebook/dinov2-small"),
    ("whisper", "openai/whisper-tiny"),
];
/// The file, beside those that were downloaded, that holds their commit.
const COMMIT: &str = "commit";
/// An empty file beside those of a text's encoder. It says that the hub was asked for all its settings.
const WITH_SETTINGS: &str = "with-settings";

pub struct Repository<'a> {
    /// `owner/name`.
    name: &'a str,
    revision: Option<&'a str>,
    /// Where it is kept.
    folder: PathBuf,
}

/// The files of one commit, as they come.
struct Download<'a> {
    repository: &'a Repository<'a>,
    /// There is none where `HF_HUB_OFFLINE` is set.
    client: Option<Client>,
    commit: Option<String>,
    files: Vec<(String, File)>,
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

    /// `owner/name`, and the revision if one was given.
    pub fn name(&self) -> String {
        at(self.name, self.revision)
    }

    pub fn is_kept(&self, with_settings: bool) -> bool {
        let has = |file: &str| self.folder.join(file).exists();
        self.folder.is_dir() && (!with_settings || !has(TOKENIZER) || has(WITH_SETTINGS))
    }

    /// What `read` makes of the copy on this machine, and of its commit.
    pub fn kept<T>(&self, read: impl Fn(&Path, Option<String>) -> Loaded<T>) -> Loaded<T> {
        let folder = self.folder.display();
        read(&self.folder, self.kept_commit())
            .map_err(|why| format!("{why}; delete {folder} to have it downloaded again"))
    }

    fn kept_commit(&self) -> Option<String> {
        fs::read_to_string(self.folder.join(COMMIT)).ok().filter(|commit| is_word(commit))
    }

    /// Gets the files that are not on this machine. A new copy is kept only if it is whole and can be read.
    pub fn download<T>(&self, read: impl Fn(&Path, Option<String>) -> Loaded<T>) -> Loaded<T> {
        let is_offline = variable("HF_HUB_OFFLINE")
            .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()));
        let mut download = Download {
            repository: self,
            client: (!is_offline).then(Client::new),
            commit: self.kept_commit(),
            files: vec![],
        };
        fs::create_dir_all(self.owner()).map_err(unwritable)?;
        download.all()?;
        if self.folder.is_dir() {
            download.save(&self.folder).map_err(unwritable)?;
            return self.kept(read);
        }
        let draft = tempfile::tempdir_in(self.owner()).map_err(unwritable)?;
        download.save(draft.path()).map_err(unwritable)?;
        let found = read(draft.path(), download.commit)?;
        match fs::rename(draft.path(), &self.folder) {
            // Another process may have been quicker.
            Err(error) if !self.folder.is_dir() => Err(unwritable(error)),
            _ => Ok(found),
        }
    }

    fn owner(&self) -> &Path {
        self.folder.parent().expect("an owner's folder")
    }

    /// Where Hugging Face's own libraries keep it.
    fn their_folder(&self) -> Option<PathBuf> {
        Some(home("HF_HUB_CACHE", "hub")?.join(format!("models--{}", self.name.replace('/', "--"))))
    }
}

impl Download<'_> {
    fn all(&mut self) -> Loaded<()> {
        let offline = || "it is not on this machine, and HF_HUB_OFFLINE is set; unset it, or give a folder".to_owned();
        let Repository { name, revision, folder } = self.repository;
        let revision = revision.unwrap_or("main");
        if let Some(client) = self.client.as_ref().filter(|_| !folder.is_dir()) {
            self.commit = client.commit(name, revision)?;
        } else if !folder.is_dir() {
            let named = self
                .repository
                .their_folder()
                .and_then(|theirs| fs::read_to_string(theirs.join("refs").join(revision)).ok());
            self.commit = Some(named.map_or(revision.into(), |commit| commit.trim().into()))
                .filter(|commit: &String| is_word(commit));
        }
        let config = self.json(CONFIG)?;
        let others: &[&str] =
            match files::medium(Some(&config).filter(|config| !config.is_null()).ok_or_else(offline)?)? {
                Medium::Text => &[TOKENIZER, TOKENIZER_SETTINGS, LENGTH, PROMPTS, WEIGHTS],
                Medium::Image => &[PREPROCESSOR, WEIGHTS],
                _ => &[WEIGHTS],
            };
        if others.contains(&TOKENIZER) {
            let listed = self.json(MODULES)?;
            // Transformers alone fetches no modules, so their absence counts only where it is on record.
            if self.client.is_none()
                && listed.is_null()
                && !self.theirs(".no_exist", MODULES).is_some_and(|path| path.exists())
            {
                return Err(offline());
            }
            for (kind, folder) in modules(&listed)? {
                let files = [CONFIG, WEIGHTS]
                    .into_iter()
                    .take(usize::from(kind == "Pooling") + 2 * usize::from(kind == "Dense"));
                files.into_iter().try_for_each(|file| self.fetch(&format!("{folder}/{file}")).map(drop))?;
            }
        }
        others.iter().try_for_each(|file| self.fetch(file).map(drop))
    }

    /// The place of a file of this commit in a part of their cache.
    fn theirs(&self, part: &str, file: &str) -> Option<PathBuf> {
        Some(self.repository.their_folder()?.join(part).join(self.commit.as_ref()?).join(file))
    }

    /// From our cache, from theirs, or from the hub.
    fn fetch(&mut self, name: &str) -> Loaded<Option<&mut File>> {
        let Repository { name: model, revision, folder } = self.repository;
        let mut file = [Some(folder.join(name)), self.theirs("snapshots", name)]
            .into_iter()
            .flatten()
            .find_map(|path| File::open(path).ok());
        if let (None, Some(client)) = (&file, &self.client) {
            // A file without a name leaves nothing behind at Ctrl-C.
            let scratch = || tempfile::tempfile_in(self.repository.owner()).map_err(unwritable);
            let revision = self.commit.as_deref().or(*revision).unwrap_or("main");
            file = client.fetch(model, revision, name, scratch)?;
        }
        let Some(file) = file else { return Ok(None) };
        self.files.push((name.into(), file));
        Ok(self.files.last_mut().map(|(_, file)| file))
    }

    /// `null` if the file is absent.
    fn json(&mut self, name: &str) -> Loaded<Value> {
        let Some(file) = self.fetch(name)? else { return Ok(Value::Null) };
        files::check_size(name, file.metadata().map_err(within(name))?.len())?;
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(within(name))?;
        serde_json::from_slice(&bytes).map_err(within(name))
    }

    /// Writes the files that the folder lacks.
    fn save(&mut self, folder: &Path) -> io::Result<()> {
        for (name, file) in self.files.iter_mut().filter(|(name, _)| !folder.join(name).exists()) {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().expect("in the folder"))?;
            let mut copy = File::create(path)?;
            file.rewind().and_then(|()| io::copy(file, &mut copy)).and_then(|_| copy.sync_all())?;
        }
        self.commit.iter().try_for_each(|commit| fs::write(folder.join(COMMIT), commit))?;
        fs::write(folder.join(WITH_SETTINGS), "")
    }
}

fn at(name: &str, revision: Option<&str>) -> String {
    revision.map_or_else(|| name.to_owned(), |revision| format!("{name}@{revision}"))
}

fn unwritable(error: io::Error) -> String {
    format!("{}: {error}; set MINRISK_CACHE to another folder", cache::root().display())
}
