//! Replacing a file all at once.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

/// Writes beside `path` and renames, so that `path` is always a whole file. A link stays one, and permissions are kept.
pub fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let (real, old) = (path.canonicalize().unwrap_or_else(|_| path.to_owned()), fs::metadata(path).ok());
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "only an ordinary file can be replaced"));
    }
    // Made by `File`, since a temporary file would be private to its owner.
    let mut draft = tempfile::Builder::new().make_in(real.parent().unwrap_or(&real), |path| File::create_new(path))?;
    old.map(|old| draft.as_file().set_permissions(old.permissions())).transpose()?;
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(real)?;
    Ok(())
}
