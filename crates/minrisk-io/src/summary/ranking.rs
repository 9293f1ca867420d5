//! How well rows are ranked and tags are found, for people and for programs.

use std::fmt;

use minrisk::Risk;
use minrisk::figures::{Assessment, Evaluation, Ranking, TagFigures};
use serde_json::{Value, json};

use super::text::{percent, rest, row, short, table};
use crate::table::names::quote;

const MOST_TAGS: usize = 30;

/// What a search measured on held-out rows, and then the same on any test rows.
pub fn of_fit(f: &mut fmt::Formatter<'_>, found: &Assessment, test: Option<&Evaluation>) -> fmt::Result {
    ranking(f, found.ranking.as_ref(), test.and_then(|test| test.ranking.as_ref()))?;
    tags(f, found.tags.as_deref().unwrap_or_default(), ", on held-out rows")
}

pub fn of_evaluation(f: &mut fmt::Formatter<'_>, found: &Evaluation) -> fmt::Result {
    ranking(f, found.ranking.as_ref(), None)?;
    tags(f, &found.tags, "")
}

pub fn decimals(share: f64) -> String {
    format!("{share:.3}")
}

fn ranking(f: &mut fmt::Formatter<'_>, own: Option<&Ranking>, test: Option<&Ranking>) -> fmt::Result {
    let Some(own) = own else { return Ok(()) };
    writeln!(f, "\nRanking by the probability of {}", quote(&own.positive))?;
    let line = |name: &str, of: &Risk| {
        row([name, &decimals(of.estimate), &format!("95% interval {} to {}", decimals(of.low), decimals(of.high))])
    };
    let lines = |of: &Ranking, rows: &str| {
        [line(&format!("AUC{rows}"), &of.auc), line(&format!("average precision{rows}"), &of.average_precision)]
    };
    table(
        f,
        "<><",
        lines(own, "").into_iter().chain(test.into_iter().flat_map(|test| lines(test, " on the test rows"))),
    )
}

/// The commonest first.
pub fn by_share(all: &[TagFigures]) -> Vec<&TagFigures> {
    let mut sorted: Vec<&TagFigures> = all.iter().collect();
    sorted.sort_by(|a, b| b.share.total_cmp(&a.share));
    sorted
}

pub const TAG_HEADER: [&str; 6] = ["tag", "rows", "recall", "precision", "AUC", "average precision"];

/// The cells under [`TAG_HEADER`].
pub fn tag_line(of: &TagFigures) -> Vec<String> {
    let [recall, precision] = [of.recall, of.precision].map(|share| share.map_or("-".into(), percent));
    let ranks =
        of.ranking.as_ref().map(|ranking| [ranking.auc, ranking.average_precision].map(|of| decimals(of.estimate)));
    let [auc, average_precision] = ranks.unwrap_or(["-".into(), "-".into()]);
    vec![short(&of.tag), percent(of.share), recall, precision, auc, average_precision]
}

fn tags(f: &mut fmt::Formatter<'_>, all: &[TagFigures], rows: &str) -> fmt::Result {
    if all.is_empty() {
        return Ok(());
    }
    writeln!(f, "\nBy tag{rows}")?;
    table(f, "<>", [row(TAG_HEADER)].into_iter().chain(by_share(all).into_iter().take(MOST_TAGS).map(tag_line)))?;
    rest(f, all.len(), MOST_TAGS)
}

/// Gives a JSON object the keys `ranking` and `tags`, which are null where they do not apply.
pub fn add_json(object: &mut Value, ranking: Option<&Ranking>, tags: &[TagFigures], risk: fn(&Risk) -> Value) {
    object["ranking"] = json!(ranking.map(|of| {
        json!({"positive": of.positive, "auc": risk(&of.auc), "average_precision": risk(&of.average_precision)})
    }));
    let tag = |of: &TagFigures| {
        json!({
            "tag": of.tag,
            "share": of.share,
            "recall": of.recall,
            "precision": of.precision,
            "auc": of.ranking.as_ref().map(|of| risk(&of.auc)),
            "average_precision": of.ranking.as_ref().map(|of| risk(&of.average_precision)),
        })
    };
    object["tags"] = if tags.is_empty() { Value::Null } else { tags.iter().map(tag).collect() };
}
