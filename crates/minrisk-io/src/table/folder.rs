//! A folder of texts, images, sounds or videos, as a table with a row for each file.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use minrisk_media::Medium;
use walkdir::{DirEntry, WalkDir};

use super::names::list;
use super::place::Places;
use super::typing::labels::{of_texts, tidy};
use super::{Column, Remarks, Source, Table, Values, source};
use crate::{Error, Result};

/// The name of the column of subfolders, unless a model calls its target otherwise.
pub(crate) const CLASS: &str = "class";
const TABLES: [&str; 13] =
    ["csv", "tsv", "gz", "parquet", "arrow", "feather", "jsonl", "xlsx", "xls", "ods", "npy", "npz", "svm"];
/// Files that describe the others.
const ABOUT: [&str; 5] = ["readme", "license", "licence", "copying", "changelog"];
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

/// What a model expects of a folder.
pub(crate) struct Expected<'a> {
    pub medium: Medium,
    pub input: &'a str,
    /// If each file's class is needed.
    pub target: Option<&'a str>,
    /// Whether a text file outside a subfolder is a text, and not a table.
    pub loose_texts: bool,
}

struct File {
    path: PathBuf,
    /// The subfolder that it lies in, however deep.
    class: Option<String>,
}

impl Table {
    /// The files of a folder, a pattern or a path, unless those are the parts of a table. With
    /// `prefers_table`, they are so if there is any part, however many other files lie beside it.
    pub(crate) fn of_files(source: &Source, expected: Option<Expected>, prefers_table: bool) -> Result<Option<Self>> {
        let Source::Path(root) = source else { return Ok(None) };
        let ((all, unread), loose_texts) =
            (files(root)?, expected.as_ref().is_some_and(|expected| expected.loose_texts));
        let medium_of = |file: &File| {
            Medium::of(&file.path).filter(|medium| *medium != Medium::Text || file.class.is_some() || loose_texts)
        };
        let mut counts: BTreeMap<Medium, usize> = BTreeMap::new();
        all.iter().filter_map(medium_of).for_each(|medium| *counts.entry(medium).or_default() += 1);
        let parts = all.iter().filter(|file| file.class.is_none() && medium_of(file).is_none() && is_table(&file.path));
        // Of images and as many captions, the images.
        let (parts, commonest) = (parts.count(), counts.iter().max_by_key(|(_, count)| **count));
        let commonest = commonest.filter(|(_, count)| parts == 0 || (**count > parts && !prefers_table));
        let fail = |message: String| Err(Error::at(root.display(), message));
        let Some((&commonest, _)) = commonest else {
            if all.is_empty() || all.iter().any(|file| file.class.is_none() || is_table(&file.path)) {
                return Ok(None);
            }
            let names = names(all.iter(), root);
            return fail(format!("no file is of a known format ({names}); convert them, as to JPEG, WAV or MP4"));
        };
        unread.map_or(Ok(()), Err)?;
        let (medium, input, target) = match &expected {
            Some(Expected { medium, input, target, .. }) => (*medium, (*input).to_owned(), *target),
            None => (commonest, commonest.to_string(), Some(CLASS)),
        };
        if !counts.contains_key(&medium) {
            return fail(format!("there are {commonest}s, but the model takes {medium}s; give it those"));
        }
        let is_used = |file: &File| medium_of(file) == Some(medium) && (target.is_none() || file.class.is_some());
        let (used, skipped): (Vec<File>, Vec<File>) = all.into_iter().partition(is_used);
        if used.is_empty() {
            return fail(format!(
                "the {medium}s have no classes; put them in one subfolder for each class, or list them in a table \
                 beside their targets"
            ));
        }
        if let Some(only) = used[0].class.as_ref().filter(|_| expected.is_none() && root.is_dir())
            && used.iter().all(|file| file.class == used[0].class)
        {
            let only = root.join(only);
            return fail(format!(
                "all its {medium}s are in one subfolder; give each class its own, or fit {}",
                only.display()
            ));
        }
        let paths = of_texts(used.iter().map(|file| file.path.to_string_lossy()));
        let mut columns = vec![Column { name: input, values: Values::Labels(paths), spelling: None }];
        if let Some(name) = target {
            columns.push(classes(name, &used, root)?);
        }
        Ok(Some(Self {
            source_names: columns.iter().map(|column| column.name.clone()).collect(),
            columns,
            has_header: true,
            sparse: None,
            places: Places::of_rows(&root.to_string_lossy(), (1..=used.len()).collect()),
            remarks: skipping(&skipped, medium, root),
            files: used.into_iter().map(|file| file.path.into()).collect(),
        }))
    }
}

/// Each with its class; and why a subfolder could not be listed.
fn files(root: &Path) -> Result<(Vec<File>, Option<Error>)> {
    let class = |name: Option<&OsStr>| name.map(|name| tidy(&name.to_string_lossy()).into_owned());
    if !root.is_dir() {
        let paths = matches(root)?;
        // Texts in several folders are more likely the parts of a table.
        let has_class =
            |path: &Path| paths[0].parent() != paths[paths.len() - 1].parent() && Medium::of(path) > Some(Medium::Text);
        let file = |path: &PathBuf| File {
            class: class(path.parent().and_then(Path::file_name).filter(|_| has_class(path))),
            path: path.clone(),
        };
        return Ok((paths.iter().map(file).collect(), None));
    }
    let ((paths, unread), mut files) = (walk(root)?, vec![]);
    for path in paths {
        let class = class(path.strip_prefix(root).ok().and_then(|within| within.parent()?.iter().next()));
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        if !ABOUT.contains(&&*stem) || Medium::of(&path).is_some_and(|medium| medium != Medium::Text) {
            files.push(File { path, class });
        }
    }
    Ok((files, unread))
}

/// The files that a pattern matches, or else the path itself.
fn matches(path: &Path) -> Result<Vec<PathBuf>> {
    let Some(text) = path.to_str().filter(|text| text.contains("**") && !path.exists()) else {
        let is_shown = |file: &PathBuf| file.is_file() && (file == path || !is_hidden(file));
        return Ok(source::matches(path)?.into_iter().filter(is_shown).collect());
    };
    // The walk of `glob` follows links round and round.
    let pattern = Pattern::new(text.trim_start_matches("./")).map_err(|error| Error::at(text, error))?;
    let base: PathBuf = path.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '['])).collect();
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let (paths, _) = walk(&Path::new(".").join(base))?;
    let plain = paths.iter().map(|file| file.strip_prefix(".").unwrap_or(file));
    Ok(plain.filter(|file| pattern.matches_path_with(file, options)).map(Path::to_owned).collect())
}

/// The files at any depth, in order, without those that are hidden; and why a subfolder could not be listed.
fn walk(root: &Path) -> Result<(Vec<PathBuf>, Option<Error>)> {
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

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || LEFT.iter().any(|left| left.eq_ignore_ascii_case(&name)) || source::is_model(path)
}

/// Parts may have no extension, or that of a text.
fn is_table(path: &Path) -> bool {
    path.extension()
        .is_none_or(|end| TABLES.iter().chain(&["txt", "data"]).any(|known| end.eq_ignore_ascii_case(known)))
}

/// Subfolders that are named by numbers can also be amounts.
fn classes(name: &str, files: &[File], root: &Path) -> Result<Column> {
    let labels = of_texts(files.iter().map(|file| file.class.as_deref().unwrap_or_default().into()));
    let called = |names: &[&str]| labels.levels.iter().find(|level| names.contains(&&*level.to_lowercase()));
    let splits = called(&["train", "training"]).zip(called(&["test", "testing", "val", "valid", "validation"]));
    if let Some((train, test)) = splits {
        let [train, test] = [train, test].map(|split| root.join(split).display().to_string());
        return Err(Error::at(
            root.display(),
            format!("its subfolders are splits, and not classes; fit {train} with --test {test}"),
        ));
    }
    let numbers: Option<Vec<f64>> =
        labels.levels.iter().map(|level| level.parse().ok().filter(|x: &f64| x.is_finite())).collect();
    let (values, spelling) = match numbers {
        Some(numbers) => {
            (Values::Numbers(labels.codes.iter().map(|&code| numbers[code as usize]).collect()), Some(labels))
        }
        None => (Values::Labels(labels), None),
    };
    Ok(Column { name: name.into(), values, spelling })
}

/// Files that could have been examples deserve a warning, and other strays a note.
fn skipping(files: &[File], medium: Medium, root: &Path) -> Remarks {
    let (examples, strays): (Vec<&File>, Vec<&File>) =
        files.iter().partition(|file| Medium::of(&file.path).is_some_and(|own| own == medium || own != Medium::Text));
    let remark = |files: Vec<&File>, why: String| {
        let names = names(files.iter().copied(), root);
        Vec::from_iter((!files.is_empty()).then(|| format!("{}: skipped as {why}: {names}", root.display())))
    };
    Remarks {
        notes: remark(strays, format!("no {medium}s")),
        warnings: remark(examples, format!("no {medium}s, or in no class's subfolder")),
    }
}

fn names<'a>(files: impl ExactSizeIterator<Item = &'a File>, root: &Path) -> String {
    list(files.map(|file| file.path.strip_prefix(root).unwrap_or(&file.path).to_string_lossy()), 3)
}
