//! Rows among the data that only head it: a row of units, and the header or a title once more.

use super::cell::Cell;
use super::raw::{Raw, RawTable};
use super::spelling::tidy;
use super::typing::look::{look_at, usual_in};
use super::typing::missing::Missing;
use super::values::Kind;

/// Below a header there may be a row of descriptions, one of units and one of types.
const MOST_SUBHEADS: usize = 3;
/// A repeated header may have a title, a subtitle and a page number above it.
const MOST_TITLES: usize = 3;
/// A word that comes again within so many rows is a value of its column.
const NEAR_ROWS: usize = 200;
/// Units that show a row of units by themselves, as do brackets and a slash. Letter case does not count.
const UNITS: &str = "% $ € £ ° °c °f degc degf deg m km cm mm um µm nm ft in g kg mg lb lbs ml s ms sec min hr \
    days years yr pa kpa hpa mpa bar psi mv ma kw mw kwh mwh kj hz khz mph ppm ppb db rpm mol usd eur gbp pcs";

/// A text for each column, or `None` where any will do.
type Pattern = Vec<Option<String>>;

#[derive(Default)]
pub(super) struct Headings {
    header: Pattern,
    titles: Vec<Pattern>,
    /// The rows of words below the header, over the columns of numbers and dates.
    subheads: Vec<Pattern>,
}

impl Headings {
    /// Those of a table's first block, with the kinds that its columns must have. Without `any_words`, only a known unit
    /// shows a row of units.
    pub fn new(raw: &RawTable, kinds: &[Option<Kind>], missing: &Missing, any_words: bool) -> Self {
        let width = raw.columns.len();
        // In a single column, any text may be a value.
        let Some(header) = raw.header.as_ref().filter(|_| width > 1) else { return Self::default() };
        let pattern = |cells: &Vec<String>| {
            (0..width).map(|at| Some(cells.get(at).map_or("".into(), |cell| tidy(cell).into()))).collect()
        };
        let subheads =
            (0..MOST_SUBHEADS.min(raw.places.rows() - 1)).map_while(|row| subhead(raw, row, kinds, missing, any_words));
        Self { header: pattern(header), titles: raw.titles.iter().map(pattern).collect(), subheads: subheads.collect() }
    }

    /// The unit that a row below the header gives a column.
    pub fn unit(&self, column: usize) -> Option<&str> {
        let texts = || self.subheads.iter().filter_map(|row| row.get(column)?.as_deref());
        texts().find(|text| is_unit(text)).or(texts().next()).map(|text| text.trim_matches(['(', ')', '[', ']']))
    }

    /// The rows of units in a block, and those that repeat the header or a title. Both rise.
    pub fn find(&self, raw: &RawTable) -> [Vec<usize>; 2] {
        let headers = copies(raw, &self.header);
        let above =
            headers.iter().flat_map(|&row| (0..row).rev().take(MOST_TITLES).take_while(|&row| is_note(raw, row)));
        let titles = self.titles.iter().flat_map(|title| copies(raw, title));
        let repeats = above.chain(titles).chain(headers.iter().copied()).collect();
        [self.subheads.iter().flat_map(|row| copies(raw, row)).collect(), repeats].map(|mut rows: Vec<usize>| {
            rows.sort_unstable();
            rows.dedup();
            rows
        })
    }
}

/// Whether a row holds no more than one text, such as `Source: ...`.
pub(super) fn is_note(raw: &RawTable, row: usize) -> bool {
    let mut filled = raw.columns.iter().map(|column| column.cell(row)).filter(|cell| !cell.is_empty());
    filled.next().is_none_or(|cell| look_at(&cell) == Kind::Labels) && filled.next().is_none()
}

fn is_unit(text: &str) -> bool {
    let lower = text.to_lowercase();
    (text.starts_with(['(', '[']) && text.ends_with([')', ']']))
        || (text.contains('/') && !text.starts_with('#') && !text.contains(' '))
        || UNITS.split(' ').any(|unit| unit == lower)
}

/// The row's words, if it has nothing else over the columns of numbers and dates.
fn subhead(raw: &RawTable, row: usize, kinds: &[Option<Kind>], missing: &Missing, any_words: bool) -> Option<Pattern> {
    let is_missing = |cell: &Cell| missing.cell_among_numbers(cell);
    let mut pattern = Pattern::new();
    for (column, kind) in raw.columns.iter().zip(kinds) {
        let cell = column.cell(row);
        let is_typed =
            !is_missing(&cell) && kind.unwrap_or_else(|| usual_in(column, row + 1, is_missing)) != Kind::Labels;
        if is_typed && look_at(&cell) != Kind::Labels {
            return None;
        }
        pattern.push(is_typed.then(|| tidy(&cell.to_string()).into()));
    }
    let words: Vec<&String> = pattern.iter().flatten().collect();
    // One word alone, such as `unknown`, is more likely a missing value, and so are a spreadsheet's errors.
    let differ = any_words && words.iter().any(|word| *word != words[0] && !word.starts_with('#'));
    let recurs = |below: usize| {
        let same =
            raw.columns.iter().zip(&pattern).filter(|(column, text)| text.is_some() && holds(column, below, text));
        // The same row may head another file, or follow the header once more.
        let heads = || {
            let header = raw.columns.iter().zip(raw.header.iter().flatten());
            let mut named = header.filter(|(_, name)| !name.is_empty());
            raw.places.get(below).line == raw.places.get(row).line
                || named.any(|(column, name)| holds(column, below - row - 1, &Some(tidy(name).into())))
        };
        same.count() > 0 && !heads()
    };
    let mut near = (row + 1..raw.places.rows()).take(NEAR_ROWS);
    ((differ || words.iter().any(|word| is_unit(word))) && !near.any(recurs)).then_some(pattern)
}

fn holds(column: &Raw, row: usize, text: &Option<String>) -> bool {
    text.as_ref().is_none_or(|text| tidy(&column.cell(row).to_string()) == **text)
}

/// The rows that have these texts.
fn copies(raw: &RawTable, pattern: &Pattern) -> Vec<usize> {
    let written =
        || raw.columns.iter().zip(pattern).filter_map(|(c, text)| Some((c, text.as_ref().filter(|t| !t.is_empty())?)));
    // Most tables end here: no word can stand in a column that was read straight to numbers.
    if written().any(|(column, text)| matches!(column, Raw::Numbers(_)) && text.parse::<f64>().is_err()) {
        return vec![];
    }
    let Some((Raw::Mixed(cells), text)) = written().find(|(column, _)| matches!(column, Raw::Mixed(_))) else {
        return vec![];
    };
    let has_text: Vec<bool> =
        cells.entries.iter().map(|cell| cell.text().is_some_and(|own| tidy(own) == **text)).collect();
    let is_copy = |&row: &usize| {
        has_text[cells.codes[row] as usize]
            && raw.columns.iter().zip(pattern).all(|(column, text)| holds(column, row, text))
    };
    (0..cells.codes.len()).filter(is_copy).collect()
}
