//! Columns of texts, and of the paths of images, sounds, videos and texts.

mod detect;
mod rows;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub(super) use detect::medium;
use minrisk_media::{Encoders, Fault, FeatureMap, Item, Medium};
use regex::Regex;
pub(super) use rows::{Damaged, Rows};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{FitOptions, Progress};
use crate::table::names::quote;
use crate::table::{Column, Labels, ReadOptions, Table};
use crate::{Error, Result};

/// The n-grams are those of at most this many texts.
const MOST_TEXTS: usize = 100_000;

/// How one such column becomes vectors. These fields are part of the model file's format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Media {
    pub column: String,
    /// Whether its cells were paths in training.
    pub files: bool,
    pub map: FeatureMap,
}

/// What this run was told, and a model does not remember.
#[derive(Clone, Default)]
pub(super) struct Setting {
    /// Where relative paths start.
    pub folder: Option<PathBuf>,
    pub progress: Option<Progress>,
}

impl Setting {
    pub fn new(read: &ReadOptions, progress: &Option<Progress>) -> Self {
        Self { folder: read.files.clone(), progress: progress.clone() }
    }
}

/// The cells of such a column.
pub(super) struct Cells<'a> {
    table: &'a Table,
    labels: Cow<'a, Labels>,
    /// Where they start, if they are paths.
    base: Option<PathBuf>,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Input(fault.to_string())
    }
}

/// A column that was found to hold texts or files.
pub(super) struct Found<'a> {
    pub name: &'a str,
    pub cells: Cells<'a>,
    pub medium: Medium,
}

impl Media {
    /// For these rows of each column, with few enough n-grams that each can have a coefficient for each of `scores`.
    pub(super) fn fit(found: &[Found], rows: &[usize], scores: usize, options: &FitOptions) -> Result<Vec<Self>> {
        if let Some(progress) = options.progress.as_ref().filter(|_| !options.read.encoders.is_empty()) {
            progress(0.0, "loading encoders");
        }
        let encoders = Encoders::open(&options.read.encoders)?;
        let some = || rows.iter().step_by(rows.len().div_ceil(MOST_TEXTS)).copied();
        let fit = |Found { name, cells, medium }: &Found| {
            let paths: Vec<Option<PathBuf>> = some().map(|row| cells.path(row)).collect();
            let items: Vec<Item> = some().zip(&paths).filter_map(|(row, path)| cells.item(row, path)).collect();
            let terms = (100 * rows.len()).max(50_000).min((1 << 23) / (scores * found.len()));
            let files: Vec<&Path> = paths.iter().flatten().map(PathBuf::as_path).collect();
            let medium = if *medium == Medium::Video { Medium::held_by_clips(&files) } else { *medium };
            let map = FeatureMap::fit(medium, &items, &encoders, terms);
            Self { column: (*name).into(), files: cells.base.is_some(), map }
        };
        let all: Vec<Self> = found.iter().map(fit).collect();
        encoders.check_used(all.iter().map(|media| &media.map))?;
        Ok(all)
    }

    /// What was inferred.
    pub fn note(&self) -> String {
        let (name, medium) = (quote(&self.column), self.map.medium());
        let flags = if self.files { "--encoder" } else { "--encoder or --categorical" };
        format!("{name} holds {medium}s, described by {} ({flags} changes this)", self.map)
    }

    /// The model's input.
    pub fn input(&self) -> minrisk::Column {
        match self.map.is_sparse() {
            true => minrisk::Column::sparse_vector(&self.column, self.map.parts()[0]),
            false => minrisk::Column::vector(&self.column, &self.map.parts()),
        }
    }

    /// A model that learned from text files also takes the texts themselves.
    pub(super) fn cells<'a>(&self, table: &'a Table, column: &'a Column, setting: &Setting) -> Cells<'a> {
        let names_files = || self.files && detect::named(&column.labels()) == Some(Medium::Text);
        Cells::new(table, column, self.map.medium() != Medium::Text || names_files(), setting)
    }
}

impl<'a> Cells<'a> {
    /// Paths start at `--files`, or else at the table's folder or the current one, whichever has more of the first.
    pub fn new(table: &'a Table, column: &'a Column, are_paths: bool, setting: &Setting) -> Self {
        let mut cells = Self { table, labels: column.labels(), base: None };
        if are_paths || table.file(0).is_some() {
            let beside = Path::new(table.source()).parent().unwrap_or(Path::new(""));
            let bases = setting.folder.as_deref().map_or(vec![Path::new(""), beside], |folder| vec![folder]);
            cells.base = bases.into_iter().max_by_key(|base| cells.found(base)).map(Path::to_owned);
        }
        cells
    }

    /// How many of about a hundred of the paths lead to a file from there.
    fn found(&self, base: &Path) -> usize {
        detect::sample(&self.labels).filter(|cell| resolve(base, cell).is_file()).count()
    }

    pub fn finds_files(&self) -> bool {
        self.table.file(0).is_some() || self.base.as_ref().is_some_and(|base| self.found(base) > 0)
    }

    pub fn path(&self, row: usize) -> Option<PathBuf> {
        self.table.file(row).map(Path::to_owned).or_else(|| Some(resolve(self.base.as_ref()?, self.labels.get(row)?)))
    }

    /// There is none for an empty cell.
    pub fn item<'i>(&'i self, row: usize, path: &'i Option<PathBuf>) -> Option<Item<'i>> {
        path.as_deref().map(Item::File).or_else(|| self.labels.get(row).map(Item::Text))
    }

    /// What the pattern's first group, or else all of it, matches in a row's file name; with a `/` in it, in the path.
    pub fn group(&self, row: usize, pattern: &Regex) -> Result<String> {
        let path = self.labels.get(row).unwrap_or_default().replace('\\', "/");
        let name = if pattern.as_str().contains('/') { &path } else { path.rsplit('/').next().unwrap_or_default() };
        let found = pattern.captures(name).and_then(|found| found.get(1).or(found.get(0))).ok_or_else(|| {
            let (pattern, name) = (quote(pattern.as_str()), quote(name));
            let message = format!(
                "--group {pattern} is no column, and as a pattern does not match {name}; '_([a-z]+)_' would \
                 take ann from 7_ann_2.wav"
            );
            Error::at(self.table.place(row), message)
        })?;
        Ok(found.as_str().to_owned())
    }
}

/// The path as written, or else as another system writes it: with other slashes, or with accents stored apart.
fn resolve(base: &Path, cell: &str) -> PathBuf {
    let written = base.join(cell);
    if (cell.is_ascii() && !cell.contains('\\')) || written.exists() {
        return written;
    }
    let slashed = cell.replace('\\', "/");
    [base.join(&slashed), base.join(slashed.nfd().collect::<String>())]
        .into_iter()
        .find(|path| path.exists())
        .unwrap_or(written)
}

pub(super) fn pattern(text: &str) -> Result<Regex> {
    Regex::new(text).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::Input(format!("--group {} is no column, and no regular expression ({cause}); correct it", quote(text)))
    })
}
