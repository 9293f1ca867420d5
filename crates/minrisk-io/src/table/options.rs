//! What the user can say about how to read a table.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::conventions::Conventions;
use super::marks::{DateOrder, Decimal};
use super::values::Kind;
use crate::{Error, Result};

/// How to read a table. The default infers everything. A COL is a name, a position from 1, or `last`.
///
/// More fields may come, so end a literal with `..ReadOptions::default()`.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// `--missing`: more spellings of a missing value.
    pub missing: Vec<String>,
    /// `--not-missing`: usual spellings of a missing value, such as `NA` or `?`, that are values here.
    pub not_missing: Vec<String>,
    /// `--ignore`: COLs to leave out. Their cells raise no errors.
    pub ignore: Vec<String>,
    /// `--categorical`: COLs to read as labels, whatever they hold.
    pub categorical: Vec<String>,
    /// `--numeric`: COLs whose digits are amounts, although they look like codes or times.
    pub numeric: Vec<String>,
    /// `--dates`: how to read `01/02/2024`.
    pub dates: Option<DateOrder>,
    /// `--decimal`: the decimal mark.
    pub decimal: Option<Decimal>,
    /// `--separator`: what parts the fields of delimited text.
    pub separator: Option<Separator>,
    /// `--sheet`: a sheet's name, or its position from 1.
    pub sheet: Option<String>,
    /// `--header` is `Some(true)` and `--no-header` is `Some(false)`.
    pub header: Option<bool>,
    /// `--files`: the folder in which a column's paths start, if not the table's own or the current one.
    pub files: Option<PathBuf>,
    /// `--encoder`: pretrained networks to take the place of the built-in features, each a folder or a name on the
    /// Hugging Face hub. A fitted model finds its own, unless they have moved or are not yet downloaded.
    pub encoders: Vec<String>,
    /// COLs that are typed as usual, but whose [`labels`](super::Column::labels) keep the user's spelling (`+1`,
    /// `007`) even if they are numbers. This is for targets. A COL that the table lacks is passed over,
    /// and one that it has twice is an error.
    pub keep_spelling: Vec<String>,
    /// The names and kinds of the columns that a model was fitted on. The names help to find the header, and the
    /// kinds are forced. A name that the table lacks is passed over, and other columns raise no errors.
    pub expected: Vec<(String, Kind)>,
    /// How an earlier table was written, from [`Table::conventions`](super::Table::conventions).
    pub conventions: Conventions,
    /// Keeps rows of empty cells and rows of totals, so that each row of the source can be given an answer.
    pub every_row: bool,
}

/// What parts the fields of a line. Parses from `comma`, `semicolon`, `tab`, `pipe`, `spaces`, `none` or the
/// character itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Separator {
    /// One ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// Nothing: the file has one column.
    None,
}

const SEPARATOR_NAMES: [(&str, Separator); 6] = [
    ("comma", Separator::Byte(b',')),
    ("semicolon", Separator::Byte(b';')),
    ("tab", Separator::Byte(b'\t')),
    ("pipe", Separator::Byte(b'|')),
    ("spaces", Separator::Spaces),
    ("none", Separator::None),
];

impl Separator {
    pub(super) fn is_usable(self) -> bool {
        !matches!(self, Self::Byte(b'"' | b'\r' | b'\n' | 128..))
    }
}

impl FromStr for Separator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.as_bytes() {
            b" " | b"space" => Ok(Self::Spaces),
            b"\\t" => Ok(Self::Byte(b'\t')),
            &[byte] if Self::Byte(byte).is_usable() => Ok(Self::Byte(byte)),
            _ => SEPARATOR_NAMES.iter().find(|(name, _)| *name == text).map(|named| named.1).ok_or_else(|| {
                Error::Input(format!(
                    "--separator is comma, semicolon, tab, pipe, spaces, none or one ASCII character, not '{text}'"
                ))
            }),
        }
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (SEPARATOR_NAMES.iter().find(|named| named.1 == *self), self) {
            (None, Self::Byte(byte)) => write!(f, "{}", byte.escape_ascii()),
            (named, _) => f.write_str(named.map_or("", |named| named.0)),
        }
    }
}
