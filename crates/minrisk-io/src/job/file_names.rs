//! The parts of files' names that may say whom or what a file shows, as `ann` does in `7_ann_2.wav`.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use minrisk_core::search::Grouping;

use crate::table::Labels;

/// Only the first so many parts of a name are tried.
const MOST_PARTS: usize = 6;

/// The ways to group these rows by their paths: by the folder, by each part of the name, and by all parts but the last.
pub(super) fn groupings(paths: &Labels, rows: &[usize]) -> Vec<Grouping> {
    let split: Vec<(&str, Vec<&str>)> =
        rows.iter().map(|&row| folder_and_parts(paths.get(row).unwrap_or_default())).collect();
    let by = |source: String, key: &dyn Fn(&str, &[&str]) -> String| {
        let mut keys: IndexSet<String, RandomState> = IndexSet::default();
        let of_row =
            split.iter().map(|(folder, parts)| keys.insert_full(key(folder, parts).to_lowercase()).0 as u32).collect();
        Grouping { source, of_row }
    };
    let count = split.iter().map(|(_, parts)| parts.len()).min().unwrap_or(0).min(MOST_PARTS);
    let by_part = |at: usize| by(format!("part {} of their files' names", at + 1), &|_, parts| parts[at].into());
    let by_start =
        by("the start of their files' names".into(), &|_, parts| parts[..parts.len().saturating_sub(1)].join("_"));
    (0..count).map(by_part).chain([by_start, by("their folders".into(), &|folder, _| folder.into())]).collect()
}

/// A name's parts are its runs of letters and of digits, without the extension.
fn folder_and_parts(path: &str) -> (&str, Vec<&str>) {
    let (folder, name) = path.rsplit_once(['/', '\\']).unwrap_or(("", path));
    let (mut rest, mut parts) = (name.rsplit_once('.').map_or(name, |(stem, _)| stem), vec![]);
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let is_of_kind = if rest.starts_with(char::is_alphabetic) { char::is_alphabetic } else { char::is_numeric };
        let (part, after) = rest.split_at(rest.find(|letter| !is_of_kind(letter)).unwrap_or(rest.len()));
        parts.push(part);
        rest = after;
    }
    (folder, parts)
}
