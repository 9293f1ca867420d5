//! What is known of a column before a block of it is typed.

use serde::{Deserialize, Serialize};

use crate::table::conventions::Convention;
use crate::table::marks::{DateOrder, Decimal};
use crate::table::names::Index;
use crate::table::options::ReadOptions;
use crate::table::values::Kind;

/// What the caller asks of a column.
#[derive(Clone, Debug, Default)]
pub(in crate::table) struct Wish {
    pub kind: Option<Kind>,
    /// Whether a model gives its kind.
    pub is_expected: bool,
    pub keep_spelling: bool,
    /// Whether its digits are amounts, and neither codes nor times.
    pub is_numeric: bool,
    /// If not, a column that breaks the rules is read as labels.
    pub may_fail: bool,
    /// Its marks in training, where they differed from the other columns'. Its own cells overrule them.
    pub remembered: (Option<Decimal>, Option<DateOrder>),
    pub shown: Shown,
}

/// What a column's earlier blocks have shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shown {
    pub(in crate::table) kind: Option<Kind>,
    pub(in crate::table) has_two_letter_codes: bool,
    pub(in crate::table) convention: Convention,
}

impl Wish {
    /// The kind that the column must have, if that is settled.
    pub fn settled_kind(&self) -> Option<Kind> {
        self.kind.or(self.shown.kind)
    }
}

/// What the options ask of each column. Names that match no column are passed over.
pub(in crate::table) fn wishes(names: &[String], options: &ReadOptions) -> Vec<Wish> {
    let index = Index::new(names);
    let mut wishes = vec![Wish { may_fail: options.expected.is_empty(), ..Wish::default() }; names.len()];
    // Exact names go last, so that they overrule loose matches.
    for exact in [false, true] {
        let find = |name: &String| index.by_name(name).filter(|&column| (names[column] == *name) == exact);
        for (column, kind) in options.expected.iter().filter_map(|(name, kind)| Some((find(name)?, *kind))) {
            wishes[column] = Wish { kind: Some(kind), is_expected: true, may_fail: true, ..Wish::default() };
        }
        for (column, own) in options.conventions.columns.iter().filter_map(|(name, own)| Some((find(name)?, own))) {
            let (wish, mut own) = (&mut wishes[column], own.clone());
            wish.remembered = (own.decimal.take(), own.order.take());
            wish.may_fail |= own.list.is_some();
            wish.shown.convention = own;
        }
    }
    for column in options.categorical.iter().filter_map(|col| index.by_col(col)) {
        wishes[column].kind = Some(Kind::Labels);
    }
    for column in options.numeric.iter().filter_map(|col| index.by_col(col)) {
        wishes[column].is_numeric = true;
        wishes[column].kind.take_if(|kind| *kind == Kind::Labels);
    }
    for column in options.keep_spelling.iter().filter_map(|col| index.by_col(col)) {
        wishes[column].keep_spelling = true;
    }
    wishes
}
