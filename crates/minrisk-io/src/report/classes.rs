//! The confusion matrix, calibration, and risk against the threshold.

use maud::{Markup, html};
use minrisk::diagnostics::Diagnostics;
use minrisk::figures::Evaluation;
use minrisk::{Loss, Model};

use super::chart::{Axis, Plot};
use super::{card, datum, name};
use crate::summary::text::{figure, percent};

/// More answers than this do not fit a phone as a table, and more classes than that not even as a map.
const MOST_IN_TABLE: usize = 7;
const MOST_IN_MAP: usize = 120;
const MOST_LISTED: usize = 10;

pub fn confusion(model: &Model, graded: &Evaluation) -> Markup {
    let (classes, actions) = (&graded.classes, &graded.actions);
    let cost = |y: usize, a: usize| {
        let Loss::Costs(costs) = model.loss() else { return None };
        Some(costs.values[costs.truths.iter().position(|truth| *truth == classes[y].label)? * actions.len() + a])
    };
    let cells = || (0..classes.len()).flat_map(|y| (0..actions.len()).map(move |a| (y, a)));
    let (count, is_right) =
        (|y: usize, a: usize| classes[y].answers[a], |y: usize, a: usize| classes[y].label == actions[a]);
    // The root lets a rare confusion be seen.
    let shade = |y: usize, a: usize| (count(y, a) / classes[y].count.max(f64::MIN_POSITIVE)).sqrt();
    let shown = |y: usize, a: usize| datum(&format!("classes.{y}.answers.{a}"), count(y, a), figure(count(y, a)));
    if classes.is_empty() {
        return html! {};
    } else if actions.len() <= MOST_IN_TABLE && classes.len() <= 2 * MOST_IN_TABLE {
        let table = html! {
            table.confusion.narrow[actions.len() > 3] {
                tr { th { "truth ↓ answer →" } @for action in actions { th scope="col" { span { (name(action)) } } } }
                @for (y, class) in classes.iter().enumerate() {
                    tr {
                        th scope="row" { (breakable(&class.label)) }
                        @for a in 0..actions.len() {
                            td.right[is_right(y, a)] style=(format!("--shade:{:.0}%", 45.0 * shade(y, a))) {
                                (shown(y, a))
                                @if let Some(cost) = cost(y, a) { small { "× " (figure(cost)) } }
                            }
                        }
                    }
                }
            }
        };
        let costs = if cost(0, 0).is_some() { ", times what each of them costs" } else { "" };
        return card(
            "Confusion matrix",
            &format!("The rows of each class that got each answer{costs}. Right answers are bold."),
            table,
        );
    }
    let map = html! {
        svg.map viewBox={ "0 0 " (actions.len()) " " (classes.len()) } preserveAspectRatio="none" role="img" aria-label="confusion matrix" {
            @for (y, a) in cells().filter(|&(y, a)| count(y, a) > 0.0 && classes.len().max(actions.len()) <= MOST_IN_MAP) {
                rect class=(if is_right(y, a) { "s0" } else { "s1" }) x=(a) y=(y) width="1" height="1" opacity=(format!("{:.2}", 0.2 + 0.8 * shade(y, a))) {}
            }
        }
    };
    let mut wrong: Vec<(usize, usize)> =
        cells().filter(|&(y, a)| !is_right(y, a) && count(y, a) * cost(y, a).unwrap_or(1.0) > 0.0).collect();
    let total = |&(y, a): &(usize, usize)| count(y, a) * cost(y, a).unwrap_or(1.0);
    wrong.sort_by(|a, b| total(b).total_cmp(&total(a)));
    let list = html! {
        table.list {
            tr { th { "truth" } th { "answer" } th { "rows" } }
            @for &(y, a) in wrong.iter().take(MOST_LISTED) {
                tr {
                    td { (breakable(&classes[y].label)) } td { (breakable(&actions[a])) }
                    td { (shown(y, a)) @if let Some(cost) = cost(y, a) { " × " (figure(cost)) } }
                }
            }
        }
    };
    html! {
        @if classes.len().max(actions.len()) <= MOST_IN_MAP {
            (card("Confusion matrix", "A row for each true class and a column for each answer. Marks off the diagonal are mistakes.", map))
        }
        @if !wrong.is_empty() { (card("The costliest confusions", "The pairs of class and answer that add most to the risk.", list)) }
    }
}

/// A name that may wrap after an underscore.
fn breakable(text: &str) -> Markup {
    html! { @for piece in name(text).split_inclusive('_') { (piece) wbr; } }
}

pub fn calibration(model: &Model, diagnostics: &Diagnostics) -> Markup {
    let Some(found) = &diagnostics.calibration else { return html! {} };
    let event = match model.labels() {
        [_, second] => name(second),
        _ => "the likeliest class".into(),
    };
    let shares = |title: String| Axis::around(title, [0.0, 1.0], true);
    let plot =
        Plot::new(shares(format!("probability given to {event}")), shares("how often that was the truth".into()));
    let caption = format!(
        "On the diagonal, probabilities mean what they say. They are off by {} on average.",
        percent(found.error)
    );
    card("Calibration", &caption, plot.draw(html! { (plot.guide([[0.0; 2], [1.0; 2]])) (plot.curve(&found.bins, 0)) }))
}

pub fn thresholds(model: &Model, diagnostics: &Diagnostics) -> Markup {
    let Some((bayes, risks)) = &diagnostics.thresholds else { return html! {} };
    let has_costs = !matches!(model.loss(), Loss::ZeroOne | Loss::Log | Loss::Squared);
    let title = if has_costs { "the mean cost of an answer" } else { "the share of wrong answers" };
    let x = Axis::around(format!("threshold on the probability of {}", name(&model.labels()[1])), [0.0, 1.0], true);
    let plot = Plot::new(x, Axis::around(title, risks.iter().map(|at| at[1]).chain([0.0]), !has_costs));
    let caption =
        format!("Between two answers, the costs put the best threshold at {}, the upright line.", percent(*bayes));
    let marks = html! { (plot.guide(plot.y.ends.map(|y| [*bayes, y]))) (plot.line(risks.iter().copied(), 0)) };
    card("Risk against the threshold", &caption, plot.draw(marks))
}
