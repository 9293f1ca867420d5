//! What is found by taking the likeliest rows first: precision against recall, and lift. And the figures of tags.

use maud::{Markup, html};
use minrisk::figures::{Evaluation, Ranking};
use minrisk::{Model, Risk};
use minrisk_core::model::{Diagnostics, Gain};

use super::axis::Axis;
use super::chart::Plot;
use super::{card, datum, name};
use crate::printable;
use crate::summary::ranking::{TAG_HEADER, by_share, decimals, tag_line};
use crate::summary::text::percent;

/// The lift of fewer rows than this share is mostly noise, and would set the scale of its plot.
const LEAST_TAKEN: f64 = 0.02;
/// The share of the rows whose lift is given in words.
const QUOTED_SHARE: f64 = 0.1;
const MOST_TAGS: usize = 20;

/// `ranking` is that of the rows behind `diagnostics`.
pub fn cards(ranking: Option<&Ranking>, Diagnostics { gains, .. }: &Diagnostics) -> Markup {
    let Some((ranking, all)) = ranking.zip(gains.last()) else { return html! {} };
    html! { (precision_and_recall(ranking, gains, all.precision)) (lift(ranking, gains, all.precision)) }
}

fn shares(title: String) -> Axis {
    Axis::around(title, [0.0, 1.0], true)
}

fn figures(title: &str, key: &str, of: &Risk) -> Markup {
    let part = |part: &str, value: f64| datum(&format!("ranking.{key}.{part}"), value, decimals(value));
    html! { p.row { span { (title) } span { b { (part("estimate", of.estimate)) } " (" (part("low", of.low)) " to " (part("high", of.high)) ")" } } }
}

/// `rate` is the share of all rows that are positive.
fn precision_and_recall(ranking: &Ranking, gains: &[Gain], rate: f64) -> Markup {
    let (positive, found) = (name(&ranking.positive), || gains.iter().filter(|gain| gain.recall > 0.0));
    let precisions = found().map(|gain| gain.precision).chain([0.0]);
    let plot = Plot::new(
        shares(format!("recall: the share of {positive} that is found")),
        Axis::around(format!("precision: the share of those taken that are {positive}"), precisions, true),
    );
    let marks = html! { (plot.guide([[0.0, rate], [1.0, rate]])) (plot.line(found().map(|gain| [gain.recall, gain.precision]), 0)) };
    let caption = format!(
        "The likeliest rows are taken first. Rows taken at random lie on the level line, at {}.",
        percent(rate)
    );
    let average = figures("Average precision", "average_precision", &ranking.average_precision);
    card("Precision against recall", &caption, html! { (average) (plot.draw(marks)) })
}

fn lift(ranking: &Ranking, gains: &[Gain], rate: f64) -> Markup {
    let positive = name(&ranking.positive);
    let lifts =
        || gains.iter().filter(|gain| gain.taken >= LEAST_TAKEN).map(|gain| [gain.taken, gain.precision / rate]);
    let plot = Plot::new(
        shares("the share of rows taken, the likeliest first".into()),
        Axis::around(
            format!("how many times as often they are {positive}"),
            lifts().map(|[_, lift]| lift).chain([0.0]),
            false,
        ),
    );
    let quoted = gains.iter().find(|gain| gain.taken >= QUOTED_SHARE).expect("the last takes all rows");
    let caption = format!(
        "The likeliest {} of the rows hold {} of {positive}, {:.1} times their share. The AUC is the chance that a row \
         of {positive} comes before any one other row.",
        percent(quoted.taken),
        percent(quoted.recall),
        quoted.precision / rate
    );
    let marks = html! { (plot.guide([[0.0, 1.0], [1.0, 1.0]])) (plot.line(lifts(), 0)) };
    card("Lift", &caption, html! { (figures("AUC", "auc", &ranking.auc)) (plot.draw(marks)) })
}

pub fn tags(model: &Model, graded: &Evaluation) -> Markup {
    if !model.has_tags() {
        return html! {};
    }
    let more =
        if graded.tags.len() > MOST_TAGS { format!(" These are the {MOST_TAGS} commonest.") } else { String::new() };
    let caption = format!(
        "A row gets each tag whose probability is above a half. Recall is the share of a tag's rows that get it; \
         precision, the share of those that get it rightly.{more}"
    );
    let table = html! {
        table.tags {
            tr { @for title in TAG_HEADER { th { (title) } } }
            @for tag in by_share(&graded.tags).into_iter().take(MOST_TAGS) {
                tr { @for cell in tag_line(tag) { td { (printable(&cell)) } } }
            }
        }
    };
    card("By tag", &caption, table)
}
