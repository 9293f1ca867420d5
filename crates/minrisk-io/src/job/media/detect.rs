//! Whether a column of labels holds categories, free text or the names of files.

use std::path::Path;

use minrisk_media::Medium;

use crate::table::Labels;

/// With more distinct values than this, phrases are free text however often they repeat.
const MOST_PHRASES: usize = 2000;

/// About a hundred of the distinct cells.
pub fn sample(labels: &Labels) -> impl Iterator<Item = &str> {
    labels.levels.iter().step_by(labels.levels.len() / 100 + 1).map(String::as_str)
}

/// The medium whose extensions most cells end in.
pub fn named(labels: &Labels) -> Option<Medium> {
    let mut found: Vec<Option<Medium>> = sample(labels).map(|cell| Medium::named(Path::new(cell))).collect();
    found.sort_unstable();
    *found.chunk_by(|a, b| a == b).find(|run| 2 * run.len() > found.len())?.first()?
}

/// The medium, and whether the cells are paths; nothing for categories.
pub fn medium(labels: &Labels) -> Option<(Medium, bool)> {
    let (distinct, present) =
        (labels.levels.len(), labels.codes.iter().filter(|&&code| code != Labels::MISSING).count());
    let (words, cells) = sample(labels).fold((0, 0), |(all, cells), cell| (all + words(cell), cells + 1));
    let is_varied = (4 * distinct > present && distinct >= 8) || distinct > MOST_PHRASES;
    named(labels).map(|medium| (medium, true)).or((is_varied && words >= 3 * cells).then_some((Medium::Text, false)))
}

/// In a script without spaces, from Thai and Lao to Chinese and Japanese, about three letters make a word.
fn words(text: &str) -> usize {
    let is_unspaced =
        |c: &char| matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}');
    text.split_whitespace().map(|chunk| 1 + chunk.chars().filter(is_unspaced).count() / 3).sum()
}
