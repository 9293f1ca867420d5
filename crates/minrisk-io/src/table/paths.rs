//! The files that an input stands for: those that a pattern matches, or that a folder holds.

use std::collections::HashSet;
use std::path::{self, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::{DirEntry, WalkDir};

use crate::{Error, Result};

/// What operating systems and network drives leave in a folder, without a dot.
const LEFT: [&str; 8] = [
    "__MACOSX",
    "Icon\r",
    "Thumbs.db",
    "desktop.ini",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
    "@eaDir",
];

/// The extensions of tables. A part may also have none.
const TABLES: &str = "csv tsv gz parquet arrow feather jsonl xlsx xls ods npy npz svm txt data";

pub(super) fn is_table(path: &Path) -> bool {
    path.extension().is_none_or(|end| TABLES.split(' ').any(|known| end.eq_ignore_ascii_case(known)))
}

/// An error if the subfolders of these names hold a training set and a test set.
pub(super) fn check_not_splits(root: &Path, subfolders: &[String]) -> Result<()> {
    let called = |names: &[&str]| subfolders.iter().find(|name| names.contains(&&*name.to_lowercase()));
    let splits = called(&["train", "training"]).zip(called(&["test", "testing", "val", "valid", "validation"]));
    let Some((train, test)) = splits else { return Ok(()) };
    let [train, test] = [train, test].map(|split| root.join(split).display().to_string());
    Err(Error::at(
        root.display(),
        format!("its subfolders are splits, and not classes or parts; fit {train} with --test {test}"),
    ))
}

/// What a pattern matches, or else the path itself.
pub(super) fn matches(path: &Path) -> Result<Vec<PathBuf>> {
    let Some(text) = path.to_str().filter(|text| !path.exists() && text.contains(['*', '?', '['])) else {
        return Ok(vec![path.to_owned()]);
    };
    if !text.contains("**") {
        let found = glob::glob(text).map_err(|error| Error::at(text, error))?;
        return found.collect::<std::result::Result<_, _>>().map_err(|error| Error::io(path, error.into()));
    }
    // The walk of `glob` follows links round and round.
    let pattern = Pattern::new(text.trim_start_matches("./")).map_err(|error| Error::at(text, error))?;
    let base: PathBuf = path.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '['])).collect();
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let (paths, unread) = walk(&Path::new(".").join(base))?;
    unread.map_or(Ok(()), Err)?;
    let plain = paths.iter().map(|file| file.strip_prefix(".").unwrap_or(file));
    Ok(plain.filter(|file| pattern.matches_path_with(file, options)).map(Path::to_owned).collect())
}

/// Whether a file written at `output` would replace the input, or be read as one of its parts.
pub fn is_part_of(output: &Path, input: &Path) -> bool {
    let (output, input) = (resolve(output), if input == Path::new("-") { Path::new("/dev/stdin") } else { input });
    let mut parts = matches(input).into_iter().flatten().chain([input.to_owned()]).map(|part| resolve(&part));
    let is_within = |part: &Path| Some(part) == output.parent() || (output.starts_with(part) && is_table(&output));
    parts.any(|part| part == output || (is_within(&part) && !is_model(&output)))
}

/// The one spelling of a path, whether or not its file exists yet.
pub fn resolve(path: &Path) -> PathBuf {
    let whole = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = || Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?));
    whole.canonicalize().ok().or_else(in_real_folder).unwrap_or(whole)
}

/// The files at any depth, in order, without those that are hidden; and why a subfolder could not be listed.
pub(super) fn walk(root: &Path) -> Result<(Vec<PathBuf>, Option<Error>)> {
    let (home, mut seen) = (root.canonicalize().map_err(|error| Error::io(root, error))?, HashSet::new());
    // A folder is entered once, and by its own path if it has one: links between k folders make k! paths.
    let mut is_new = |folder: &DirEntry| {
        let Ok(real) = folder.path().canonicalize() else { return true };
        let is_within = real.strip_prefix(&home).is_ok_and(|within| !within.ancestors().any(is_hidden));
        !(folder.path_is_symlink() && (is_within || home.starts_with(&real))) && seen.insert(real)
    };
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || (!is_hidden(entry.path()) && (!entry.file_type().is_dir() || is_new(entry)))
    };
    let (mut paths, mut unread) = (vec![], None);
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => paths.push(entry.into_path()),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => match error.path().unwrap_or(root).to_owned() {
                // A link to nowhere is named later, like any file that cannot be read.
                path if path.is_symlink() && !path.exists() => paths.extend(Some(path).filter(|path| !is_hidden(path))),
                path => _ = unread.get_or_insert(Error::io(&path, error.into())),
            },
        }
    }
    Ok((paths, unread))
}

pub(super) fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || LEFT.iter().any(|left| left.eq_ignore_ascii_case(&name)) || is_model(path)
}

/// A model may be saved in the folder that it was fitted on.
pub(super) fn is_model(file: &Path) -> bool {
    file.extension().is_some_and(|end| end == "minrisk")
}
