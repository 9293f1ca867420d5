//! Files that the command writes.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{self, Path, PathBuf};

use minrisk_io::{Error, Result};
use tempfile::NamedTempFile;

/// A path that can be written and is not an input. Nothing there changes until the content is complete.
pub struct Output {
    given: PathBuf,
    /// With links followed, so that a link stays one.
    real: PathBuf,
}

impl Output {
    /// Checks the path now, so that no long work is lost to it. `flag` named it.
    pub fn new<'a>(given: &Path, flag: &str, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let refuse =
            |why: String| Err(Error::Input(format!("{}: {why}; name another file with {flag}", given.display())));
        let output = Self { given: given.to_owned(), real: resolve(given) };
        if output.real.is_dir() || given.to_string_lossy().ends_with(path::is_separator) {
            return refuse("this is a folder".into());
        } else if given == Path::new("-") {
            return refuse("this cannot go to standard output".into());
        } else if output.is_device() {
            return Ok(output);
        } else if let Some(input) = inputs.into_iter().find(|input| output.is_within(input)) {
            return refuse(format!("writing here would change the input {}", input.display()));
        } else if let Err(error) = output.draft() {
            return refuse(format!("nothing can be written in {} ({})", output.folder().display(), error.kind()));
        }
        Ok(output)
    }

    pub fn save(&self, bytes: &[u8]) -> Result<()> {
        self.write(|out| out.write_all(bytes).map_err(|source| self.error(source)))
    }

    pub fn write<T>(&self, content: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let failed = |source| self.error(source);
        if self.is_device() {
            return content(&mut File::create(&self.given).map_err(failed)?);
        }
        // The content may take long, and a file without a name is not left behind by Ctrl-C.
        let mut unnamed = tempfile::tempfile_in(self.folder()).map_err(failed)?;
        let result = content(&mut unnamed)?;
        let mut draft = self.draft().map_err(failed)?;
        if let Ok(old) = fs::metadata(&self.real) {
            draft.as_file().set_permissions(old.permissions()).map_err(failed)?;
        }
        unnamed.rewind().and_then(|()| io::copy(&mut unnamed, draft.as_file_mut())).map_err(failed)?;
        draft.as_file().sync_all().map_err(failed)?;
        draft.persist(&self.real).map_err(|failure| failed(failure.error))?;
        Ok(result)
    }

    /// A device or a pipe, such as `/dev/null`, is written to and not replaced.
    fn is_device(&self) -> bool {
        fs::metadata(&self.given).is_ok_and(|found| !found.is_file())
    }

    /// Whether this is the input, or would be read as one of its parts.
    fn is_within(&self, input: &Path) -> bool {
        let real = resolve(if input == Path::new("-") { Path::new("/dev/stdin") } else { input });
        let mut parts = input.to_str().and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten().flatten();
        let is_model = self.real.extension().is_some_and(|end| end == "minrisk");
        real == self.real || (real == self.folder() && !is_model) || parts.any(|part| resolve(&part) == self.real)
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
