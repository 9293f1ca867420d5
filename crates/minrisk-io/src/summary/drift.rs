//! What has moved since training, for people and for programs.

use std::fmt;

use minrisk::figures::{AnswerDrift, ColumnDrift};
use minrisk::{Column, Model};
use serde_json::{Value, json};

use super::json::print;
use super::text::{amount, count, figure, paragraph, percent, rest, row, short, table};
use crate::Drifted;
use crate::job::positive_class;
use crate::table::format_date;
use crate::table::names::{list, quote};

const MOST_COLUMNS: usize = 20;
const MOST_ANSWERS: usize = 6;
/// The distances up to which a change is called slight, and moderate. A shift of a normal number by a quarter and by a
/// half of its standard deviation gives these.
const SLIGHT: f64 = 0.1;
const MODERATE: f64 = 0.2;

impl fmt::Display for Drifted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.verdict().iter().try_for_each(|sentence| paragraph(f, sentence))?;
        let moved: Vec<(usize, &ColumnDrift)> = (1..).zip(&self.drift.columns).filter(|(_, of)| of.moved).collect();
        if !moved.is_empty() {
            writeln!(f, "\nColumns that moved, those that the model depends on most first")?;
            let line = |&(rank, of): &(usize, &ColumnDrift)| {
                vec![short(&of.column), self.rank(rank), size(of).into(), change(&self.model, of)]
            };
            let lines = moved.iter().take(MOST_COLUMNS).map(line);
            table(f, "<", [row(["column", "importance", "size", "change"])].into_iter().chain(lines))?;
            rest(f, moved.len(), MOST_COLUMNS)?;
        }
        writeln!(f, "\nAnswers")?;
        let line = |of: &AnswerDrift| {
            let (name, [before, now]) = answer(&self.model, of);
            vec![name, before, now, if of.moved { "moved" } else { "" }.into()]
        };
        table(f, "<>><", [row(["", "in training", "now"])].into_iter().chain(self.answers().map(line)))
    }
}

impl Drifted {
    /// One JSON object, as `minrisk drift --json` prints it.
    pub fn json(&self) -> String {
        let pair = |[before, now]: [f64; 2]| json!({"training": before, "new": now});
        let column = |of: &ColumnDrift| {
            let category = of.category.as_ref().map(|(value, shares)| json!({"value": value, "share": pair(*shares)}));
            json!({
                "column": of.column,
                "moved": of.moved,
                "p_value": of.p_value,
                "distance": of.distance,
                "mean": of.means.map(pair),
                "shift": of.shift,
                "category": category,
                "missing": pair(of.missing),
            })
        };
        let answer = |of: &AnswerDrift| json!({"output": of.output, "moved": of.moved, "p_value": of.p_value, "mean": pair(of.means), "shift": of.shift});
        print(&json!({
            "rows": self.drift.rows,
            "moved": self.drift.has_moved(),
            "columns": self.drift.columns.iter().map(column).collect::<Value>(),
            "answers": self.drift.answers.iter().map(answer).collect::<Value>(),
            "warnings": self.warnings,
        }))
    }

    /// What was found, and what to do about it.
    pub(crate) fn verdict(&self) -> Vec<String> {
        let (drift, rows) = (&self.drift, count(self.drift.rows, "row", "rows"));
        if !drift.has_moved() {
            return vec![
                format!("Nothing has moved since training, as far as {rows} can show."),
                "Only the true answers can show whether the same inputs still lead to the same outcomes.".into(),
            ];
        }
        let moved: Vec<&str> = drift.columns.iter().filter(|of| of.moved).map(|of| &*of.column).collect();
        let columns = match moved.len() {
            0 => format!("In {rows}, no single column has clearly moved since training."),
            1 => format!("In {rows}, one column has moved since training: {}.", quote(moved[0])),
            n => format!(
                "In {rows}, {n} of {} columns have moved since training: {}.",
                drift.columns.len(),
                list(moved.iter(), 3)
            ),
        };
        let first = self.answers().next().expect("a model has an answer");
        let (name, [before, now]) = answer(&self.model, first);
        let answers = match first.moved {
            true => format!("The answers have moved: the {name} was {before}, and is now {now}."),
            false => format!("The answers have not clearly moved: the {name} was {before}, and is now {now}."),
        };
        let remedy = "Check how these rows were collected. If they are right, measure the model on new examples, and fit it again if it does worse.";
        vec![columns, answers, remedy.into()]
    }

    /// The few worth showing, those that moved first. Of two classes, one says it all.
    pub(crate) fn answers(&self) -> impl Iterator<Item = &AnswerDrift> {
        let all = &self.drift.answers;
        let mut shown: Vec<&AnswerDrift> =
            positive_class(&self.model).map_or(all.iter().collect(), |class| vec![&all[class]]);
        shown.sort_by_key(|of| !of.moved);
        shown.into_iter().take(MOST_ANSWERS)
    }

    /// A column's place by importance, if that was measured.
    pub(crate) fn rank(&self, rank: usize) -> String {
        let is_ranked = self.model.assessment().is_some_and(|found| !found.importance.is_empty());
        if is_ranked { format!("{rank} of {}", self.drift.columns.len()) } else { "-".into() }
    }
}

pub fn size(of: &ColumnDrift) -> &'static str {
    match of.distance {
        ..SLIGHT => "slight",
        ..MODERATE => "moderate",
        _ => "large",
    }
}

/// The largest part of a column's change, in words.
pub fn change(model: &Model, of: &ColumnDrift) -> String {
    let shares = |[before, now]: [f64; 2]| format!("{} of rows, from {}", percent(now), percent(before));
    let is_date = model.columns().iter().any(|column: &Column| column.name() == of.column && column.is_date());
    // A rounding error must not hide that the missing values make up the whole distance.
    let is_missing = of.distance > 0.0 && (of.missing[1] - of.missing[0]).abs() >= 0.9 * of.distance;
    match (&of.category, of.means) {
        _ if is_missing => format!("missing in {}", shares(of.missing)),
        (Some((Some(level), both)), _) => format!("{} in {}", quote(level), shares(*both)),
        (Some((None, [_, now])), _) => format!("new categories in {} of rows", percent(*now)),
        (None, Some([before, now])) if is_date => {
            format!("around {}, from {}", format_date(now.round()), format_date(before.round()))
        }
        (None, Some([before, now])) => {
            // A year takes no comma.
            let number = if before.abs().max(now.abs()) < 1e4 { figure } else { amount };
            let means = format!("mean {}, from {}", number(now), number(before));
            match of.shift {
                // A normal number would have moved by 2.5 standard deviations for each unit of distance.
                Some(shift) if of.moved && shift.abs() < of.distance => format!("another spread or shape; {means}"),
                Some(shift) => format!("{means} ({shift:+.2} standard deviations)"),
                None => means,
            }
        }
        (None, None) => format!("the shares of its features differ by up to {}", percent(of.distance)),
    }
}

/// Its name, and its means before and now.
pub fn answer(model: &Model, of: &AnswerDrift) -> (String, [String; 2]) {
    match model.labels() {
        [] => (format!("mean answer for {}", quote(&of.output)), of.means.map(amount)),
        _ => (format!("mean probability of {}", quote(&of.output)), of.means.map(percent)),
    }
}
