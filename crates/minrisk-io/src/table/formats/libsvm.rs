//! LIBSVM and SVMlight text: `label index:value index:value ...`.

use crate::table::cell::Cell;
use crate::table::limits::HIGHEST_INDEX;
use crate::table::names::quote;
use crate::table::place::Places;
use crate::table::raw::{Raw, RawTable};
use crate::table::{Decimal, Place, Sparse};
use crate::{Error, Result};

/// A line's words, without its comment or the query number that ranking data has.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split('#').next().unwrap_or_default().split_ascii_whitespace().filter(|word| !word.starts_with("qid:"))
}

fn entry(word: &str) -> Option<(u64, f64)> {
    let (index, value) = word.split_once(':')?;
    Some((index.parse().ok()?, fast_float2::parse(value).ok().filter(|value: &f64| value.is_finite())?))
}

/// Whether the first line with more than one word has this form, and those above it are bare labels.
pub(super) fn starts(text: &str) -> bool {
    for line in text.lines().take(100) {
        let mut words = words(line);
        match (words.next(), words.next()) {
            (None, _) => {}
            (Some(label), None) if label.parse::<f64>().is_ok() => {}
            (Some(label), second) => return label.parse::<f64>().is_ok() && second.and_then(entry).is_some(),
        }
    }
    false
}

pub(super) fn read(file: &str, text: &str) -> Result<RawTable> {
    let mut sparse = Sparse { columns: 0, row_starts: vec![0], indices: Vec::new(), values: Vec::new() };
    let (mut labels, mut lines, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for (text, line) in text.lines().zip(1..) {
        let fail = |message: String| Error::at(Place::line(file, line), message);
        let mut words = words(text);
        let Some(label) = words.next() else { continue };
        if label.contains([':', ',']) {
            return Err(fail(format!("{} is not a label; start each line with one label", quote(label))));
        }
        entries.clear();
        for word in words {
            let malformed = || fail(format!("{} is not index:value with a finite value; correct it", quote(word)));
            entries.push(entry(word).ok_or_else(malformed)?);
        }
        entries.sort_by_key(|entry| entry.0);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(fail(format!("index {} occurs twice; keep one", pair[0].0)));
        }
        if let Some((index, _)) = entries.last().filter(|entry| entry.0 > HIGHEST_INDEX) {
            return Err(fail(format!("index {index} is past the limit of {HIGHEST_INDEX}; renumber the features")));
        }
        sparse.columns = sparse.columns.max(entries.last().map_or(0, |entry| entry.0 as usize + 1));
        sparse.indices.extend(entries.iter().map(|entry| entry.0 as u32));
        sparse.values.extend(entries.iter().map(|entry| entry.1));
        sparse.row_starts.push(sparse.values.len());
        labels.push(Cell::Text(label.to_owned()));
        lines.push(line);
    }
    let labels = vec![Raw::Mixed(labels.into_iter().collect())];
    let mut table = RawTable::new(Some(vec!["label".into()]), labels, Places::from_lines(file, lines));
    (table.sparse, table.customary_decimal) = (Some(sparse), Some(Decimal::Point));
    table.remarks.notes.push("the file is read as LIBSVM (--separator spaces reads it as a table)".into());
    Ok(table)
}
