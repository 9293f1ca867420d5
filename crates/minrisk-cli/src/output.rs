//! Files that the command writes.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{self, Path, PathBuf};

use minrisk_io::table::{is_part_of, resolve};
use minrisk_io::{Error, Result};

/// A path that can be written and is not an input. Nothing there changes until the content is complete.
pub struct Output {
    given: PathBuf,
    /// With links followed.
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
        } else if let Some(input) = inputs.into_iter().find(|input| is_part_of(given, input)) {
            return refuse(format!("writing here would change the input {}", input.display()));
        } else if let Err(error) = output.unnamed() {
            return refuse(format!("nothing can be written in {} ({})", output.folder().display(), error.kind()));
        }
        Ok(output)
    }

    pub fn save(&self, bytes: &[u8]) -> Result<()> {
        self.replace(|file| file.write_all(bytes))
    }

    /// For content that takes long. It waits in a file without a name, which Ctrl-C does not leave behind.
    pub fn stream<T>(&self, content: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        if self.is_device() {
            return content(&mut File::create(&self.given).map_err(|source| self.error(source))?);
        }
        let mut unnamed = self.unnamed().map_err(|source| self.error(source))?;
        let result = content(&mut unnamed)?;
        self.replace(|file| unnamed.rewind().and_then(|()| io::copy(&mut unnamed, file)).map(drop))?;
        Ok(result)
    }

    fn replace(&self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let written = match self.is_device() {
            true => File::create(&self.given).and_then(|mut device| write(&mut device)),
            false => minrisk_core::replace(&self.real, write),
        };
        written.map_err(|source| self.error(source))
    }

    /// A device or a pipe, such as `/dev/null`, is written to and not replaced.
    fn is_device(&self) -> bool {
        fs::metadata(&self.given).is_ok_and(|found| !found.is_file())
    }

    fn folder(&self) -> &Path {
        self.real.parent().unwrap_or(&self.real)
    }

    fn unnamed(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.folder())
    }

    fn error(&self, source: io::Error) -> Error {
        Error::Io { path: self.given.clone(), source }
    }
}
