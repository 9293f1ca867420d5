//! The files that are the parts of one table, and the columns that their folders' names give.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::cell::{Cell, Mixed};
use super::names::{self, list};
use super::options::ReadOptions;
use super::paths::{check_not_splits, is_model, is_table, matches, walk};
use super::raw::{Raw, RawTable};
use crate::{Error, Result};

/// What Hive, Spark and Arrow call the folder of a missing value.
const MISSING_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

pub(super) struct Part {
    pub path: PathBuf,
    /// The name and the value of each folder such as `region=east` that it lies in.
    keys: Vec<(String, String)>,
}

/// The parts in order, and a note on the files in subfolders that are none.
pub(super) fn find(path: &Path, options: &ReadOptions) -> Result<(Vec<Part>, Option<String>)> {
    let is_folder = path != Path::new("-") && path.is_dir();
    let mut files = match is_folder {
        true => walk(path).and_then(|(files, unread)| unread.map_or(Ok(files), Err))?,
        false => matches(path)?,
    };
    // What a file's path has below this is chosen by the folder or the pattern.
    let depth =
        path.iter().take_while(|part| path.exists() || !part.to_string_lossy().contains(['*', '?', '['])).count();
    let mut strays = vec![];
    if files != [path] {
        // Spark leaves `_SUCCESS` and `_temporary` beside its parts, and Excel a `~$` lock beside an open workbook.
        let is_aside = |name: &std::ffi::OsStr| {
            let name = name.to_string_lossy();
            name.starts_with(['.', '_', '~']) && !name.contains('=')
        };
        let chosen = |file: &Path| if is_folder { depth } else { file.iter().count() - 1 };
        files.retain(|file| file.is_file() && !is_model(file) && !file.iter().skip(chosen(file)).any(is_aside));
        files.sort();
        let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
        check_no_log(folders.iter().copied().chain(is_folder.then_some(path)))?;
    }
    if is_folder {
        // Subfolders may also hold the texts or images that a column names.
        let is_text = |file: &Path| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("txt"));
        let parts_are_texts = files.iter().filter(|file| file.parent() == Some(path)).all(|file| is_text(file));
        let is_part = |file: &PathBuf| {
            file.parent() == Some(path)
                || (is_table(file) && (parts_are_texts || !is_text(file)))
                || keys(file, depth).next().is_some()
        };
        (files, strays) = files.into_iter().partition(is_part);
        let subfolders: BTreeSet<String> =
            files.iter().filter_map(|file| Some(file.parent()?.iter().nth(depth)?.to_string_lossy().into())).collect();
        check_not_splits(path, &Vec::from_iter(subfolders))?;
    }
    let part = |file: PathBuf| {
        // A model that takes a column from folders also finds it above the one that is given.
        let is_expected = |(name, _): &(String, String)| options.expected.iter().any(|(own, _)| own == name);
        let above = keys(&file, 0).take(keys(&file, 0).count() - keys(&file, depth).count()).filter(is_expected);
        Part { keys: above.chain(keys(&file, depth)).collect(), path: file.clone() }
    };
    let names = list(strays.iter().map(|file| file.to_string_lossy()), 3);
    let note = (!strays.is_empty()).then(|| format!("{}: skipped as no parts of the table: {names}", path.display()));
    Ok((files.into_iter().map(part).collect(), note))
}

/// Of the folders of a file, from this depth on.
fn keys(file: &Path, depth: usize) -> impl Iterator<Item = (String, String)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    file.parent().into_iter().flatten().skip(depth).filter_map(move |folder| {
        let (name, value) = folder.to_str()?.split_once('=').filter(|(name, _)| !name.is_empty())?;
        Some((decoded(name), if value == MISSING_KEY { String::new() } else { decoded(value) }))
    })
}

/// Refuses a table whose folders also hold the files of its earlier versions.
fn check_no_log<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<()> {
    let real: Vec<PathBuf> = folders.filter_map(|folder| Path::new(".").join(folder).canonicalize().ok()).collect();
    for folder in real.iter().flat_map(|folder| folder.ancestors()).collect::<BTreeSet<_>>() {
        let mut metadata = fs::read_dir(folder.join("metadata")).into_iter().flatten().flatten();
        let format = if folder.join("_delta_log").is_dir() {
            "a Delta"
        } else if metadata.any(|file| file.file_name().to_string_lossy().contains(".metadata.json")) {
            "an Iceberg"
        } else if folder.join(".hoodie").is_dir() {
            "a Hudi"
        } else {
            continue;
        };
        let message = format!(
            "this is {format} table, whose files also hold rows that were deleted or replaced; read it with its own \
             library, and save it as Parquet or pass the frame"
        );
        return Err(Error::at(folder.display(), message));
    }
    Ok(())
}

impl Part {
    /// Adds a column for each key that the file does not itself hold. They go before the last column, which stays `last`.
    pub fn add_keys(&self, table: &mut RawTable) {
        if self.keys.is_empty() || table.sparse.is_some() || table.columns.is_empty() {
            return;
        }
        let (own, rows) = (table.names(), table.places.rows());
        let header = table.header.get_or_insert_with(|| own.clone());
        for (name, value) in self.keys.iter().filter(|(name, _)| names::Index::new(&own).by_name(name).is_none()) {
            let at = table.columns.len() - 1;
            let cells = Mixed::new(vec![Cell::Text(value.clone())], vec![]).recoded(std::iter::repeat_n(0, rows));
            header.insert(at, name.clone());
            table.columns.insert(at, Raw::Mixed(cells));
        }
    }
}
