//! Naming columns, and finding them by name or position.

use foldhash::HashSet;

use super::spelling::tidy;
use crate::{Error, Result, printable};

/// The name of an unnamed column.
pub(super) fn generated(index: usize) -> String {
    format!("column{}", index + 1)
}

pub(crate) fn is_generated(name: &str) -> bool {
    name.strip_prefix("column").is_some_and(|position| position.parse::<usize>().is_ok())
}

/// A distinct name for each of `width` columns. A repeated name gets `_2`, `_3` and so on.
pub(super) fn complete(header: &[String], width: usize) -> Vec<String> {
    let written: Vec<String> = header.iter().map(|name| tidy(name).into_owned()).collect();
    let reserved: HashSet<&String> = written.iter().collect();
    let (mut taken, mut copies) = (HashSet::default(), foldhash::HashMap::default());
    let mut name_of = |index: usize| {
        let own = written.get(index).filter(|name| !name.is_empty());
        let stem = own.cloned().unwrap_or_else(|| generated(index));
        let (mut name, copy) = (stem.clone(), copies.entry(stem.clone()).or_insert(1));
        while (own != Some(&name) && reserved.contains(&name)) || !taken.insert(name.clone()) {
            *copy += 1;
            name = format!("{stem}_{copy}");
        }
        name
    };
    (0..width).map(&mut name_of).collect()
}

/// A name without its letter case and word separators.
pub(super) fn fold(name: &str) -> String {
    tidy(name).to_lowercase().replace([' ', '_'], "")
}

/// Finds many names among many columns without comparing every pair.
pub(crate) struct Index<'a> {
    exact: foldhash::HashMap<&'a str, usize>,
    /// `None` where two columns fold to the same name.
    folded: foldhash::HashMap<String, Option<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut folded = foldhash::HashMap::default();
        for (index, name) in names.iter().enumerate() {
            folded.entry(fold(name)).and_modify(|found| *found = None).or_insert(Some(index));
        }
        Self { exact: names.iter().map(String::as_str).zip(0..).collect(), folded }
    }

    pub fn by_name(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.folded.get(&fold(name))?)
    }

    /// A name, a position from 1, or `last`.
    pub fn by_col(&self, col: &str) -> Option<usize> {
        self.exact.get(col).copied().or(position(col, self.exact.len())).or_else(|| self.by_name(col))
    }
}

/// The index that a position from 1, or `last`, stands for among `width` columns.
pub(super) fn position(col: &str, width: usize) -> Option<usize> {
    let position = if col == "last" { Some(width) } else { col.parse().ok() };
    position.filter(|position| (1..=width).contains(position)).map(|position| position - 1)
}

pub(crate) fn resolve(names: &[String], col: &str, source: &str) -> Result<usize> {
    let found = names.iter().position(|name| name == col).or_else(|| Index::new(names).by_col(col));
    found.ok_or_else(|| unknown(names, col, source))
}

/// The error for a COL that is none of `names`.
pub(super) fn unknown(names: &[String], col: &str, source: &str) -> Error {
    let wanted = fold(col);
    let mut close: Vec<(f64, &String)> = names.iter().map(|n| (strsim::jaro_winkler(&fold(n), &wanted), n)).collect();
    close.retain(|(likeness, _)| *likeness > 0.8);
    close.sort_by(|a, b| b.0.total_cmp(&a.0));
    let hint = if let [only] = names {
        format!("the only column is {}", quote(only))
    } else if close.is_empty() {
        format!("the {} columns are {}", names.len(), list(names.iter(), 12))
    } else {
        format!("did you mean {}?", list(close.iter().take(3).map(|(_, name)| name), 3))
    };
    Error::at(source, format!("there is no column '{col}'; {hint}"))
}

/// At most `most` of the items, in quotes.
pub(crate) fn list(items: impl ExactSizeIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let shown = items.take(most).map(|item| quote(item.as_ref())).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// A text from the data, made short and safe for a terminal.
pub(crate) fn quote(text: &str) -> String {
    const MOST: usize = 60;
    let shown = printable(&text.chars().take(MOST).collect::<String>());
    format!("'{shown}{}'", if text.chars().nth(MOST).is_some() { "..." } else { "" })
}
