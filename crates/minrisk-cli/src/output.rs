//! Files that the command writes.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{self, Path, PathBuf};

use minrisk::Model;
use minrisk_core::MAGIC;
use minrisk_io::table::{is_part_of, resolve};
use minrisk_io::{Error, Result};

/// So many letters of the target go into a file's name.
const LONGEST_TARGET: usize = 40;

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

    pub fn path(&self) -> &Path {
        &self.given
    }

    /// An error if a model saved here would replace anything but a model or an empty file.
    pub fn check_is_model(&self) -> Result<()> {
        let mut start = Vec::new();
        if self.real.is_file() {
            let read = File::open(&self.real).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start));
            read.map_err(|source| self.error(source))?;
        }
        let message = format!("{}: this file is no model; delete it, or name another with -o", self.given.display());
        if start.is_empty() || start == MAGIC { Ok(()) } else { Err(Error::Input(message)) }
    }

    /// Itself if it is free or holds a model of the same targets, and otherwise the first such of `NAME-TARGET.minrisk`,
    /// `NAME-TARGET-2.minrisk` and so on.
    pub fn free_for(self, model: &Model) -> Self {
        let is_free =
            |path: &PathBuf| !path.is_file() || Model::load(path).is_ok_and(|old| old.targets() == model.targets());
        let letters = model.targets().join("-").chars().take(LONGEST_TARGET).collect::<String>();
        let target = letters.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        let stem = format!("{}-{target}", self.given.file_stem().unwrap_or_default().to_string_lossy());
        let name = |copy: usize| if copy == 1 { format!("{stem}.minrisk") } else { format!("{stem}-{copy}.minrisk") };
        let others = (1..).map(|copy| self.given.with_file_name(name(copy)));
        let given = [self.given.clone()].into_iter().chain(others).find(is_free).expect("the names do not end");
        Self { real: resolve(&given), given }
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
