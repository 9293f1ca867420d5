//! A folder of texts, images, sounds or videos, as a table with a row for each file.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use minrisk_media::Medium;

use super::names::list;
use super::paths::{check_not_splits, is_hidden, is_table, matches, walk};
use super::place::Places;
use super::spelling::tidy;
use super::typing::labels::number_texts;
use super::{Column, Remarks, Source, Table, Values};
use crate::{Error, Result};

/// The name of the column of subfolders, unless a model calls its target otherwise.
pub(crate) const CLASS: &str = "class";

/// Files that describe the others.
const ABOUT: [&str; 5] = ["readme", "license", "licence", "copying", "changelog"];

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
    pub(crate) fn from_files(source: &Source, expected: Option<Expected>, prefers_table: bool) -> Result<Option<Self>> {
        let Source::Path(root) = source else { return Ok(None) };
        let ((all, unread), loose_texts) =
            (files(root)?, expected.as_ref().is_some_and(|expected| expected.loose_texts));
        let clips: Vec<&Path> =
            all.iter().map(|file| &*file.path).filter(|path| Medium::named(path) == Some(Medium::Video)).collect();
        let wants_videos = expected.as_ref().is_some_and(|expected| expected.medium == Medium::Video);
        let in_clips = if wants_videos { Medium::Video } else { Medium::held_by_clips(&clips) };
        let medium_of = |file: &File| {
            // A text in a folder such as `region=east` is a part of a table.
            let is_text = file.class.as_ref().map_or(loose_texts, |class| !(prefers_table && class.contains('=')));
            let medium = Medium::named(&file.path).filter(|medium| *medium != Medium::Text || is_text)?;
            Some(if medium == Medium::Video { in_clips } else { medium })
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
        let paths = number_texts(used.iter().map(|file| file.path.to_string_lossy()));
        let mut columns = vec![Column { name: input, values: Values::Labels(paths), spelling: None }];
        if let Some(name) = target {
            columns.push(classes(name, &used, root)?);
        }
        Ok(Some(Self {
            source_names: columns.iter().map(|column| column.name.clone()).collect(),
            columns,
            has_header: true,
            sparse: None,
            conventions: Default::default(),
            places: Places::from_rows(&root.to_string_lossy(), (1..=used.len()).collect()),
            remarks: skipping(&skipped, medium, root),
            files: used.into_iter().map(|file| file.path.into()).collect(),
        }))
    }
}

/// Each with its class; and why a subfolder could not be listed.
fn files(root: &Path) -> Result<(Vec<File>, Option<Error>)> {
    let class = |name: Option<&OsStr>| name.map(|name| tidy(&name.to_string_lossy()).into_owned());
    if !root.is_dir() {
        let is_shown = |file: &PathBuf| file.is_file() && (file == root || !is_hidden(file));
        let paths: Vec<PathBuf> = matches(root)?.into_iter().filter(is_shown).collect();
        // Texts in several folders are more likely the parts of a table.
        let has_class = |path: &Path| {
            paths[0].parent() != paths[paths.len() - 1].parent() && Medium::named(path) > Some(Medium::Text)
        };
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
        if !ABOUT.contains(&&*stem) || Medium::named(&path).is_some_and(|medium| medium != Medium::Text) {
            files.push(File { path, class });
        }
    }
    Ok((files, unread))
}

/// Subfolders that are named by numbers can also be amounts.
fn classes(name: &str, files: &[File], root: &Path) -> Result<Column> {
    let labels = number_texts(files.iter().map(|file| file.class.as_deref().unwrap_or_default().into()));
    check_not_splits(root, &labels.levels)?;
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
    let (examples, strays): (Vec<&File>, Vec<&File>) = files
        .iter()
        .partition(|file| Medium::named(&file.path).is_some_and(|own| own == medium || own != Medium::Text));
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
