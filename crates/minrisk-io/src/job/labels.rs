//! The order of labels, and which known label a new spelling stands for.

use foldhash::HashMap;

use crate::table::Labels;
use crate::table::names::quote;

fn value(label: &str) -> Option<f64> {
    // Adding zero turns -0 into 0.
    label.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| value + 0.0)
}

/// Whether a label says yes or no, if it says either.
pub(super) fn truth(label: &str) -> Option<bool> {
    match (label.to_lowercase().as_str(), value(label)) {
        ("true" | "yes", _) | (_, Some(1.0)) => Some(true),
        ("false" | "no", _) | (_, Some(0.0)) => Some(false),
        _ => None,
    }
}

/// Sorts numbers by value, and other labels as a dictionary would, but with `a2` before `a10`.
pub(super) fn sort(labels: &mut [String]) {
    if labels.iter().all(|label| value(label).is_some()) {
        labels.sort_by(|a, b| value(a).partial_cmp(&value(b)).expect("finite").then(a.cmp(b)));
        return;
    }
    labels.sort_by_cached_key(|label| {
        let lower = label.to_lowercase();
        let runs = lower.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let key = |run: &[u8]| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec());
        (runs.map(key).collect::<Vec<_>>(), label.clone())
    });
}

/// How many of `rows` have each level.
pub(super) fn counts(labels: &Labels, rows: &[usize]) -> Vec<usize> {
    let mut counts = vec![0; labels.levels.len()];
    let codes = rows.iter().map(|&row| labels.codes[row]).filter(|&code| code != Labels::MISSING);
    codes.for_each(|code| counts[code as usize] += 1);
    counts
}

/// The levels that occur in `rows`, in their natural order.
pub(super) fn used(labels: &Labels, rows: &[usize]) -> Vec<String> {
    let counted = labels.levels.iter().zip(counts(labels, rows));
    let mut used: Vec<String> = counted.filter(|(_, count)| *count > 0).map(|(level, _)| level.clone()).collect();
    sort(&mut used);
    used
}

/// The position among `known` of each of `labels`, and a warning if any was found under another spelling.
///
/// Equal numbers are one label. Otherwise only letter case, padding and a final full stop may differ, and only if
/// that leaves a single candidate.
pub(super) fn find(labels: &[String], known: &[String]) -> (Vec<Option<usize>>, Option<String>) {
    let exact: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let mut found: Vec<Option<usize>> = labels.iter().map(|label| exact.get(label).copied()).collect();
    if !found.contains(&None) {
        return (found, None);
    }
    let mut loose: HashMap<String, Option<usize>> = HashMap::default();
    for (position, label) in known.iter().enumerate() {
        loose.entry(fold(label)).and_modify(|shared| *shared = None).or_insert(Some(position));
    }
    let mut respelled = Vec::new();
    for (label, found) in labels.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
        *found = loose.get(&fold(label)).copied().flatten();
        if let (Some(position), None) = (*found, value(label)) {
            respelled.push(format!("{} is read as {}", quote(label), quote(&known[position])));
        }
    }
    let warning = match respelled.len() {
        0 => None,
        1..=3 => Some(respelled.join(", ")),
        count => Some(format!("{}, and likewise {} more", respelled[..3].join(", "), count - 3)),
    };
    (found, warning)
}

fn fold(label: &str) -> String {
    let label = label.trim();
    let label = label.strip_suffix('.').unwrap_or(label).trim_end();
    // Longer codes have more digits than a number keeps.
    value(label).filter(|value| value.abs() < 1e15).map_or_else(|| label.to_lowercase(), |value| value.to_string())
}

/// The position of the class that matters, if there are two.
pub(crate) fn positive_class(model: &minrisk::Model) -> Option<usize> {
    model.labels().iter().position(|label| Some(label.as_str()) == model.positive())
}
