//! Replacing a file all at once.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

/// Writes beside `path` and renames, so that `path` is always a whole file. A link stays one, and permissions are kept.
pub fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let (real, old) = (path.canonicalize().or_else(|_| std::path::absolute(path))?, fs::metadata(path).ok());
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "only an ordinary file can be replaced"));
    }
    let folder = real.parent().unwrap_or(&real);
    let fill = |file: &mut File| {
        old.map(|old| file.set_permissions(old.permissions())).transpose()?;
        write(file)?;
        file.sync_all()
    };
    #[cfg(target_os = "linux")]
    if let Some((mut file, link)) = unnamed_in(folder) {
        use rustix::fs::{AtFlags, CWD, linkat};
        fill(&mut file)?;
        let name = |draft: &Path| Ok(linkat(CWD, &link, CWD, draft, AtFlags::SYMLINK_FOLLOW)?);
        return Ok(tempfile::Builder::new().make_in(folder, name)?.persist(&real)?);
    }
    // Made by `File`, since a temporary file would be private to its owner.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    fill(draft.as_file_mut())?;
    draft.persist(&real)?;
    Ok(())
}

/// A draft that the system deletes however the process ends, and the path by which it can be given a name, as open(2)
/// describes for `O_TMPFILE`. Some file systems have none.
#[cfg(target_os = "linux")]
fn unnamed_in(folder: &Path) -> Option<(File, String)> {
    use rustix::fs::{Mode, OFlags, open};
    let draft = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from_raw_mode(0o666)).ok()?;
    let link = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&draft));
    Path::new(&link).exists().then(|| (draft.into(), link))
}
