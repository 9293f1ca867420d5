//! Answers against truths, and the residuals.

use maud::{Markup, html};
use minrisk::diagnostics::Diagnostics;
use minrisk::figures::{Evaluation, ResidualFigures};

use super::chart::{Axis, Plot};
use super::{card, name};
use crate::summary::text::figure;

const MOST_TARGETS: usize = 4;

pub fn residuals(graded: &Evaluation, diagnostics: &Diagnostics) -> Markup {
    html! { @for (of, pairs) in graded.residuals.iter().zip(&diagnostics.pairs).take(MOST_TARGETS) { (of_target(of, pairs)) } }
}

fn of_target(of: &ResidualFigures, pairs: &[[f64; 2]]) -> Markup {
    let axis =
        |kind: &str| Axis::around(format!("{kind} {}", name(&of.target)), pairs.iter().flatten().copied(), false);
    let (both, residuals) = (Plot::new(axis("predicted"), axis("true")), || pairs.iter().map(|&[a, y]| [a, y - a]));
    let left = Plot::new(
        axis("predicted"),
        Axis::around("truth less answer", residuals().map(|at| at[1]).chain([0.0]), false),
    );
    let explained = of.explained.map(|share| format!(" R² is {}.", figure(share))).unwrap_or_default();
    let [low, .., high] = of.quantiles.map(figure);
    html! {
        (card("Predicted against true", &format!("A perfect model's points lie on the diagonal.{explained}"), both.draw(html! {
            (both.cloud(pairs.iter().copied())) (both.guide(both.x.ends.map(|end| [end; 2])))
        })))
        (card("Residuals", &format!("Nine in ten lie from {low} to {high}. A bend or a funnel shows where the model errs more."), left.draw(html! {
            (left.cloud(residuals())) (left.guide(left.x.ends.map(|end| [end, 0.0])))
        })))
    }
}
