//! Answers against truths, and the residuals.

use maud::{Markup, html};
use minrisk::figures::{Evaluation, ResidualFigures};
use minrisk_core::model::Diagnostics;

use super::axis::Axis;
use super::chart::Plot;
use super::{card, name};
use crate::summary::text::{amount, figure};

const MOST_TARGETS: usize = 4;

pub fn residuals(graded: &Evaluation, diagnostics: &Diagnostics) -> Markup {
    let targets = graded.residuals.iter().zip(&diagnostics.pairs).take(MOST_TARGETS);
    html! { @for (of, pairs) in targets { (against_truth(of, pairs)) (left_over(of, pairs)) } }
}

fn axis(kind: &str, of: &ResidualFigures, pairs: &[[f64; 2]]) -> Axis {
    Axis::around(format!("{kind} {}", name(&of.target)), pairs.iter().flatten().copied(), false)
}

fn against_truth(of: &ResidualFigures, pairs: &[[f64; 2]]) -> Markup {
    let plot = Plot::new(axis("predicted", of, pairs), axis("true", of, pairs));
    let marks = html! { (plot.cloud(pairs.iter().copied())) (plot.guide(plot.x.ends.map(|end| [end; 2]))) };
    let explained = of.explained.map(|share| format!(" R² is {}.", figure(share))).unwrap_or_default();
    card(
        "Predicted against true",
        &format!("A perfect model's points lie on the diagonal.{explained}"),
        plot.draw(marks),
    )
}

fn left_over(of: &ResidualFigures, pairs: &[[f64; 2]]) -> Markup {
    let residuals = || pairs.iter().map(|&[answer, truth]| [answer, truth - answer]);
    let sizes = Axis::around("truth less answer", residuals().map(|at| at[1]).chain([0.0]), false);
    let (plot, [low, .., high]) = (Plot::new(axis("predicted", of, pairs), sizes), of.quantiles.map(amount));
    let marks = html! { (plot.cloud(residuals())) (plot.guide(plot.x.ends.map(|end| [end, 0.0]))) };
    let caption = format!("Nine in ten lie from {low} to {high}. A bend or a funnel shows where the model errs more.");
    card("Residuals", &caption, plot.draw(marks))
}
