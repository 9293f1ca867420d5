//! Calibration, and risk against the threshold.

use maud::{Markup, html};
use minrisk::{Loss, Model};
use minrisk_core::model::Diagnostics;

use super::axis::Axis;
use super::chart::Plot;
use super::{card, name};
use crate::job::positive_class;
use crate::summary::text::percent;

pub fn calibration(model: &Model, diagnostics: &Diagnostics) -> Markup {
    let Some(found) = &diagnostics.calibration else { return html! {} };
    let event = model.positive().map_or("the likeliest class".into(), name);
    let bins: Vec<[f64; 2]> = found.bins.iter().map(|bin| bin.map(|share| of_positive(model, share))).collect();
    // The probabilities of a rare class would all lie in one corner of the whole square.
    let top = bins.iter().flatten().copied().fold(0.0, f64::max);
    let shares = |title: String| Axis::around(title, [0.0, top], true);
    let plot =
        Plot::new(shares(format!("probability given to {event}")), shares("how often that was the truth".into()));
    let caption = format!(
        "On the diagonal, probabilities mean what they say. They are off by {} on average.",
        percent(found.error)
    );
    card("Calibration", &caption, plot.draw(html! { (plot.guide([[0.0; 2], [top; 2]])) (plot.curve(&bins, 0)) }))
}

pub fn thresholds(model: &Model, diagnostics: &Diagnostics) -> Markup {
    let Some((bayes, risks)) = &diagnostics.thresholds else { return html! {} };
    let (bayes, positive) = (&of_positive(model, *bayes), model.positive().unwrap_or_default());
    let risks: Vec<[f64; 2]> = risks.iter().map(|&[threshold, risk]| [of_positive(model, threshold), risk]).collect();
    let has_costs = matches!(model.loss(), Loss::Costs(_) | Loss::Function(_) | Loss::Balanced);
    let title = if has_costs { "the mean cost of an answer" } else { "the share of wrong answers" };
    let x = Axis::around(format!("threshold on the probability of {}", name(positive)), [0.0, 1.0], true);
    let plot = Plot::new(x, Axis::around(title, risks.iter().map(|at| at[1]).chain([0.0]), !has_costs));
    let caption =
        format!("Between two answers, the costs put the best threshold at {}, the upright line.", percent(*bayes));
    let marks = html! { (plot.guide(plot.y.ends.map(|y| [*bayes, y]))) (plot.line(risks.iter().copied(), 0)) };
    card("Risk against the threshold", &caption, plot.draw(marks))
}

/// From the probability of the second of two classes.
fn of_positive(model: &Model, p: f64) -> f64 {
    if positive_class(model) == Some(0) { 1.0 - p } else { p }
}
