//! The positive class, and choosing rows by its probability.

use std::str::FromStr;

use minrisk::{Model, Search};
use minrisk_core::model::highest;

use super::schema::Schema;
use super::{FitOptions, labels};
use crate::summary::text::percent;
use crate::table::Cells;
use crate::table::names::{list, quote};
use crate::{Error, Result};

/// How many of the likeliest rows to pick. It parses from a number of rows, such as `100`, or a share, such as `5%`.
///
/// ```
/// assert_eq!("5%".parse::<minrisk_io::Top>()?, minrisk_io::Top::Share(0.05));
/// # Ok::<(), minrisk_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Top {
    /// So many, or all if there are fewer.
    Rows(usize),
    /// This share of the rows, rounded to the nearest number.
    Share(f64),
}

impl FromStr for Top {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let top = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(|percent: f64| Self::Share(percent / 100.0)),
            None => text.trim().parse().ok().map(Self::Rows),
        };
        top.filter(|top| top.is_valid()).ok_or_else(|| invalid_top(&quote(text)))
    }
}

impl Top {
    fn is_valid(self) -> bool {
        match self {
            Self::Rows(count) => count > 0,
            Self::Share(share) => share > 0.0 && share <= 1.0,
        }
    }
}

fn invalid_top(given: &str) -> Error {
    Error::Input(format!("--top is a number of rows from 1, or a share up to 100% such as 5%, not {given}"))
}

/// The answers to the blocks of a table, held back until it is known which of all rows are the likeliest.
pub(super) struct Shortlist {
    top: Top,
    /// The positive class, and the other.
    classes: [String; 2],
    /// Each block's columns, and its number of rows.
    blocks: Vec<(Vec<(String, Cells)>, usize)>,
    /// NaN for a row that has no answer.
    log_odds: Vec<f64>,
}

impl Shortlist {
    pub fn new(top: Top, model: &Model) -> Result<Self> {
        let positive = model.positive().ok_or_else(|| not_two_classes("--top", model))?;
        let other = model.labels().iter().find(|label| *label != positive).expect("two classes");
        let shortlist = Self { top, classes: [positive.into(), other.clone()], blocks: vec![], log_odds: vec![] };
        if top.is_valid() { Ok(shortlist) } else { Err(invalid_top(&format!("{top:?}"))) }
    }

    pub fn add(&mut self, columns: Vec<(String, Cells)>, mut log_odds: Vec<f64>, damaged: &[usize]) {
        damaged.iter().for_each(|&row| log_odds[row] = f64::NAN);
        self.blocks.push((columns, log_odds.len()));
        self.log_odds.extend(log_odds);
    }

    /// Gives `take` each block, with the positive class as the answer of the likeliest rows and of no others.
    pub fn finish(self, is_one_hot: bool, take: impl FnMut(Vec<(String, Cells)>) -> Result<()>) -> Result<()> {
        let count = match self.top {
            Top::Rows(count) => count,
            Top::Share(share) => {
                (share * self.log_odds.iter().filter(|odds| !odds.is_nan()).count() as f64).round() as usize
            }
        };
        let mut answers: Vec<Option<&String>> =
            self.log_odds.iter().map(|odds| (!odds.is_nan()).then_some(&self.classes[1])).collect();
        highest(&self.log_odds, count).into_iter().for_each(|row| answers[row] = Some(&self.classes[0]));
        let mut rest = &answers[..];
        let answered = |(mut columns, rows): (Vec<(String, Cells)>, usize)| {
            let own = rest.split_off(..rows).expect("an answer for each row").iter();
            for (name, cells) in &mut columns {
                if is_one_hot && self.classes.contains(name) {
                    *cells = Cells::Numbers(
                        own.clone().map(|own| own.map_or(f64::NAN, |own| f64::from(own == name))).collect(),
                    );
                } else if !is_one_hot && name == "prediction" {
                    *cells = Cells::Text(own.clone().map(|own| own.cloned()).collect());
                }
            }
            columns
        };
        self.blocks.into_iter().map(answered).try_for_each(take)
    }
}

/// The model that keeps the precision or the recall that was asked for, if one was.
pub(super) fn promising(model: &Model, precision: Option<f64>, recall: Option<f64>) -> Result<Model> {
    let (flag, promising) = match (precision, recall) {
        (None, None) => return Ok(model.clone()),
        (Some(precision), None) => ("--min-precision", model.with_min_precision(precision)),
        (None, Some(recall)) => ("--min-recall", model.with_min_recall(recall)),
        (Some(_), Some(_)) => return Err(each_decides("--min-precision", "--min-recall")),
    };
    model.positive().ok_or_else(|| not_two_classes(flag, model))?;
    promising.map_err(|error| Error::at(flag, error))
}

pub(super) fn each_decides(first: &str, second: &str) -> Error {
    Error::Input(format!("{first} and {second} each say which rows get which answer; keep one"))
}

fn not_two_classes(flag: &str, model: &Model) -> Error {
    let own = match model.labels().len() {
        0 if model.has_tags() => "predicts tags; fit one tag as the only --target".into(),
        0 => "predicts numbers; leave it out".into(),
        count => format!("has {count}; fit a target that says whether a row is of the class that you look for"),
    };
    Error::Input(format!("{flag} is for two classes, but this model {own}"))
}

/// The search with the positive class that the user named, spelled as the table spells it.
pub(super) fn with_positive(search: Search, schema: &Schema, options: &FitOptions) -> Result<Search> {
    let classes = &schema.classes;
    let Some(given) = &options.positive else {
        // To say that a target of no and yes rises with a column is to speak of yes, however common that is.
        let is_monotone = !options.increasing.is_empty() || !options.decreasing.is_empty();
        let truths: Vec<Option<bool>> = classes.iter().map(|class| labels::truth(class)).collect();
        return Ok(if is_monotone && truths == [Some(false), Some(true)] {
            search.positive(&classes[1])
        } else {
            search
        });
    };
    let (target, all) = (list(schema.targets.iter(), 6), list(classes.iter(), 6));
    let fault = match (classes.len(), labels::find(std::slice::from_ref(given), classes).0[0]) {
        (2, Some(class)) => return Ok(search.positive(&classes[class])),
        (2, None) => format!("names {}, but the classes of {target} are {all}; name one of them", quote(given)),
        (0, _) => format!("is for two classes, but {target} holds tags; leave it out"),
        (count, _) => format!("is for two classes, but {target} has {count}; leave it out"),
    };
    Err(Error::Input(format!("--positive {fault}")))
}

/// If the best action is hardly ever a rare class: that, and what to pass to catch it.
pub(super) fn overlooked(model: &Model) -> Option<String> {
    let class = model.assessment()?.overlooked.as_ref()?;
    let (label, share) = (quote(&class.label), percent(class.share));
    let seldom = match class.recall {
        0.0 => format!("never {label}: it is {share} of the rows, and no row is likely enough to be one"),
        recall => {
            format!("seldom {label}: it is {share} of the rows, and only {} of those get that answer", percent(recall))
        }
    };
    let by_rank = match model.positive() {
        Some(positive) if positive == class.label => ", or predict with --top 5% or --min-recall 0.8",
        _ => "",
    };
    Some(format!(
        "the best answer is {seldom}; to catch it, say what missing one costs with --costs FILE or --loss balanced{by_rank}"
    ))
}
