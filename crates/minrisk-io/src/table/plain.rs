//! Single values whose reading is beyond doubt, so that a record of them needs no table.

use super::marks::{DateOrder, Decimal};
use super::options::ReadOptions;
use super::typing::missing::Missing;
use super::typing::{date, number};

/// Reads the values of one column as a table would. Wherever that takes the rules of a table, it gives nothing.
pub(crate) struct Plain {
    missing: Missing,
    /// Whether a bare number is itself, and no fraction of a unit such as a percentage.
    takes_numbers: bool,
    /// Whether digits in a text are that number too.
    takes_digits: bool,
}

impl Plain {
    pub fn new(column: &str, options: &ReadOptions) -> Self {
        let own = options.conventions.columns.get(column);
        let takes_numbers = own.and_then(|own| own.unit.as_deref()).is_none_or(|unit| !number::is_fraction(unit));
        let decimal = options.decimal.or(own.and_then(|own| own.decimal)).or(options.conventions.decimal);
        Self {
            missing: Missing::new(options),
            takes_numbers,
            takes_digits: takes_numbers && decimal != Some(Decimal::Comma),
        }
    }

    pub fn number(&self, value: f64) -> Option<f64> {
        if self.missing.number(value) {
            Some(f64::NAN)
        } else {
            Some(value).filter(|value| self.takes_numbers && value.is_finite())
        }
    }

    pub fn digits(&self, text: &str) -> Option<f64> {
        match self.missing.among_numbers(text) {
            true => Some(f64::NAN),
            false => self.number(number::plain(text, Decimal::Point).filter(|_| self.takes_digits)?),
        }
    }

    /// In days since 1970.
    pub fn date(&self, text: &str) -> Option<f64> {
        match self.missing.among_numbers(text) {
            true => Some(f64::NAN),
            false => date::parse(text, DateOrder::DayFirst)
                .filter(|&days| date::parse(text, DateOrder::MonthFirst) == Some(days)),
        }
    }

    /// Whether a text that is no known category stands for a missing one.
    pub fn is_missing_label(&self, text: &str) -> bool {
        self.missing.among_labels(text)
    }
}
