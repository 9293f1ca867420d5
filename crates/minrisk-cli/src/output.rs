//! Files that the command writes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{self, Path, PathBuf};

use minrisk::Model;
use minrisk_io::{Error, Result};
use tempfile::NamedTempFile;

/// A path that can be written and is not an input. Nothing there changes until the content is complete.
pub struct Output {
    given: PathBuf,
    /// With links followed, so that a link stays one.
    real: PathBuf,
}

impl Output {
    /// Checks the path now, so that no long work is lost to it.
    pub fn new<'a>(given: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let refuse = |why: String| Err(Error::Input(format!("{}: {why}; name another file with -o", given.display())));
        let output = Self { given: given.to_owned(), real: resolve(given) };
        if output.real.is_dir() || given.to_string_lossy().ends_with(path::is_separator) {
            return refuse("this is a folder".into());
        } else if output.is_device() {
            return Ok(output);
        } else if let Some(input) = inputs.into_iter().find(|input| output.is_within(input)) {
            return refuse(format!("writing here would change the input {}", input.display()));
        } else if let Err(error) = output.draft() {
            return refuse(format!("nothing can be written in {} ({})", output.folder().display(), error.kind()));
        }
        Ok(output)
    }

    pub fn save(&self, model: &Model) -> Result<()> {
        if !self.is_device() {
            return Ok(model.save(&self.real)?);
        }
        let copy = NamedTempFile::new().map_err(|source| self.error(source))?;
        model.save(copy.path())?;
        self.write(|out| io::copy(&mut File::open(copy.path())?, out).map(drop))
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            content(&mut out).and_then(|()| out.flush())
        };
        let write = || {
            if self.is_device() {
                return fill(&File::create(&self.given)?);
            }
            let draft = self.draft()?;
            if let Ok(old) = fs::metadata(&self.real) {
                draft.as_file().set_permissions(old.permissions())?;
            }
            fill(draft.as_file())?;
            draft.as_file().sync_all()?;
            draft.persist(&self.real).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|source| self.error(source))
    }

    /// A device or a pipe, such as `/dev/null`, is written to and not replaced.
    fn is_device(&self) -> bool {
        fs::metadata(&self.given).is_ok_and(|found| !found.is_file())
    }

    /// Whether this is the input, or would be read as one of its parts.
    fn is_within(&self, input: &Path) -> bool {
        let real = resolve(if input == Path::new("-") { Path::new("/dev/stdin") } else { input });
        let mut parts = input.to_str().and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten().flatten();
        real == self.real || real == self.folder() || parts.any(|part| resolve(&part) == self.real)
    }

    fn folder(&self) -> &Path {
        self.real.parent().unwrap_or(&self.real)
    }

    /// A new file beside the output, with the usual permissions. It is deleted unless it is persisted.
    fn draft(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new().make_in(self.folder(), |path| File::create_new(path))
    }

    fn error(&self, source: io::Error) -> Error {
        Error::Io { path: self.given.clone(), source }
    }
}

/// The one spelling of a path, whether or not its file exists yet.
fn resolve(path: &Path) -> PathBuf {
    let whole = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = || Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?));
    whole.canonicalize().ok().or_else(in_real_folder).unwrap_or(whole)
}
