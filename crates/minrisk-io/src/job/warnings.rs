//! The warnings about a table that is read in blocks, each of which may repeat those of the one before.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Later blocks add no more warnings once there are this many.
const MOST: usize = 100;

/// By their shape: the warnings of the first block that had it, and how many later blocks did.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Warnings(IndexMap<String, (Vec<String>, usize)>);

impl Warnings {
    /// Adds those of the next block.
    pub fn add(&mut self, block: Vec<String>) {
        let mut own = Self::default();
        block.into_iter().for_each(|warning| own.0.entry(shape(&warning)).or_default().0.push(warning));
        self.merge(own);
    }

    pub fn merge(&mut self, later: Self) {
        let is_full = self.0.len() >= MOST;
        for (shape, (warnings, repeats)) in later.0 {
            match self.0.get_mut(&shape) {
                Some((_, known)) => *known = known.saturating_add(repeats).saturating_add(1),
                None if is_full => {}
                None => drop(self.0.insert(shape, (warnings, repeats))),
            }
        }
    }

    pub fn into_list(self) -> Vec<String> {
        let worded = |(warnings, repeats): (Vec<String>, usize)| {
            let blocks = if repeats == 1 { "block" } else { "blocks" };
            let more = if repeats > 0 { format!("; likewise in {repeats} later {blocks} of rows") } else { "".into() };
            warnings.into_iter().map(move |warning| warning + &more)
        };
        self.0.into_values().flat_map(worded).collect()
    }
}

/// A warning without its lines and counts: the digits that are not in quotes.
fn shape(warning: &str) -> String {
    let mut is_quoted = false;
    let stays = |&letter: &char| {
        is_quoted ^= matches!(letter, '\'' | '"');
        is_quoted || !letter.is_ascii_digit()
    };
    warning.chars().filter(stays).collect()
}
