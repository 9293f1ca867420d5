//! The spellings of a missing value.

use super::number;
use crate::table::cell::Cell;
use crate::table::marks::Decimal;
use crate::table::options::ReadOptions;

pub(crate) const ANYWHERE: [&str; 11] = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?"];

/// These can be real categories, so they are missing only among numbers and dates, and there in any letter case.
const AMONG_NUMBERS: [&str; 13] =
    ["na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "\\n", "-", "--", ".", "\u{2014}"];

pub(crate) struct Missing {
    texts: Vec<String>,
    /// The usual spellings that are switched off.
    kept: Vec<String>,
    /// So that `--missing -999` also matches `-999.0`, and a number that was never text.
    numbers: Vec<f64>,
}

impl Missing {
    pub fn new(options: &ReadOptions) -> Self {
        let texts: Vec<String> = options.missing.iter().map(|text| text.trim().to_owned()).collect();
        let value = |text: &String| {
            let marks = [options.decimal.unwrap_or(Decimal::Point), Decimal::Comma];
            marks.into_iter().find_map(|mark| number::parse(text, mark)).map(|number| number.value)
        };
        let kept = options.not_missing.iter().map(|text| text.trim().to_owned()).collect();
        Self { numbers: texts.iter().filter_map(value).collect(), texts, kept }
    }

    /// All the spellings among labels, and the numbers.
    pub fn all(self) -> (Vec<String>, Vec<f64>) {
        let usual = ANYWHERE.map(String::from).into_iter().filter(|text| !self.kept.contains(text));
        (usual.chain(self.texts).collect(), self.numbers)
    }

    /// Whether no flag adds this spelling or switches it off.
    pub fn is_usual(&self, text: &str) -> bool {
        !self.texts.iter().chain(&self.kept).any(|named| named == text)
    }

    pub fn among_labels(&self, text: &str) -> bool {
        (ANYWHERE.contains(&text) && self.is_usual(text)) || self.texts.iter().any(|missing| missing == text)
    }

    pub fn among_numbers(&self, text: &str) -> bool {
        self.among_labels(text)
            || (AMONG_NUMBERS.iter().any(|missing| missing.eq_ignore_ascii_case(text)) && self.is_usual(text))
    }

    pub fn number(&self, value: f64) -> bool {
        value.is_nan() || self.numbers.contains(&value)
    }

    pub(in crate::table) fn cell_among_numbers(&self, cell: &Cell) -> bool {
        match cell {
            Cell::Text(text) => self.among_numbers(text.trim()),
            Cell::Number(value) => self.number(*value),
            Cell::Date(_) | Cell::List(_) => cell.is_empty(),
        }
    }
}
