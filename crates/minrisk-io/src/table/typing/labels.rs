//! Making labels of cells.

use std::borrow::Cow;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use unicode_normalization::UnicodeNormalization;

use super::missing::Missing;
use crate::table::cell::{Cell, Mixed};
use crate::table::names;
use crate::table::spelling::tidy;
use crate::table::values::Labels;

const BOOLEANS: [&str; 8] = ["true", "false", "t", "f", "yes", "no", "y", "n"];

pub(super) fn spell_cells(cells: &Mixed, missing: &Missing, keeps_na: bool) -> Labels {
    let mut levels: IndexSet<Cow<str>, RandomState> = IndexSet::default();
    let mut by_entry = Vec::with_capacity(cells.entries.len());
    for cell in &cells.entries {
        let text = match cell {
            Cell::Text(text) => tidy(text),
            Cell::Number(value) if missing.number(*value) => "".into(),
            _ => cell.to_string().into(),
        };
        let is_missing = missing.among_labels(&text) && !(keeps_na && text == "NA");
        by_entry.push(if is_missing { Labels::MISSING } else { levels.insert_full(text).0 as u32 });
    }
    let levels = settled(levels, &mut by_entry);
    Labels { levels, codes: cells.spread(&by_entry) }
}

/// Texts as they are.
pub(in crate::table) fn number_texts<'a>(texts: impl Iterator<Item = Cow<'a, str>>) -> Labels {
    let mut levels: IndexSet<Cow<str>, RandomState> = IndexSet::default();
    let codes = texts.map(|text| levels.insert_full(text).0 as u32).collect();
    Labels { levels: levels.into_iter().map(Cow::into_owned).collect(), codes }
}

/// The pieces of a column as one.
pub(in crate::table) fn joined(pieces: &[Cow<Labels>]) -> Labels {
    let (mut levels, mut codes) = (IndexSet::default(), Vec::new());
    for piece in pieces {
        let places: Vec<u32> = piece.levels.iter().map(|level| levels.insert_full(level.into()).0 as u32).collect();
        codes.extend(piece.codes.iter().map(|&code| places.get(code as usize).copied().unwrap_or(Labels::MISSING)));
    }
    Labels { levels: settled(levels, &mut codes), codes }
}

/// `True` and `TRUE` are one label in a column of booleans.
fn settled(levels: IndexSet<Cow<str>, RandomState>, codes: &mut [u32]) -> Vec<String> {
    let mut levels: Vec<String> = levels.into_iter().map(Cow::into_owned).collect();
    if levels.iter().all(|level| BOOLEANS.iter().any(|word| word.eq_ignore_ascii_case(level))) {
        merge_letter_cases(&mut levels, codes);
    }
    levels
}

fn merge_letter_cases(levels: &mut Vec<String>, codes: &mut [u32]) {
    let mut folded: IndexSet<String, RandomState> = IndexSet::default();
    let mut merged = Vec::new();
    levels.retain(|level| {
        let (code, is_new) = folded.insert_full(level.to_ascii_lowercase());
        merged.push(code as u32);
        is_new
    });
    codes.iter_mut().for_each(|code| *code = merged.get(*code as usize).copied().unwrap_or(Labels::MISSING));
}

/// One label for each distinct value, spelled as in the first row that has it.
pub(in crate::table) fn spell_values(values: &[f64], spell_row: impl Fn(usize) -> String) -> Labels {
    let mut code_of: HashMap<u64, u32> = HashMap::default();
    let mut labels = Labels::default();
    for (row, value) in values.iter().enumerate() {
        let new_level = || {
            labels.levels.push(spell_row(row));
            labels.levels.len() as u32 - 1
        };
        // Adding zero turns -0 into 0.
        let key = (value + 0.0).to_bits();
        let code = if value.is_nan() { Labels::MISSING } else { *code_of.entry(key).or_insert_with(new_level) };
        labels.codes.push(code);
    }
    labels
}

/// The first row whose category differs from an earlier one only as a slip of typing would, and what to say of it.
pub(super) fn near_duplicate(labels: &Labels) -> Option<(usize, String)> {
    // In free text such pairs are normal.
    if labels.levels.len() > 1000 || 2 * labels.levels.len() > labels.codes.len().max(20) {
        return None;
    }
    let mut seen = HashMap::default();
    labels.levels.iter().zip(0..).find_map(|(level, code)| {
        let earlier = seen.insert(level.trim_end_matches('.').nfkc().collect::<String>().to_lowercase(), level)?;
        let (level, earlier) = (names::quote(level), names::quote(earlier));
        let message = format!("{level} and {earlier} are kept as two categories; if they are one, spell them alike");
        Some((labels.codes.iter().position(|found| *found == code)?, message))
    })
}
