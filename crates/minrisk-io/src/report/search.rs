//! The candidates, the tuned setting and the learning curve.

use maud::{Markup, html};
use minrisk::figures::Assessment;
use minrisk::{Loss, Model};
use minrisk_core::search::Tuning;

use super::answer::{Line, intervals};
use super::axis::Axis;
use super::chart::{Plot, legend};
use super::{card, units};
use crate::printable;

pub fn candidates(model: &Model, found: &Assessment) -> Markup {
    let lines = found.candidates.iter().enumerate().map(|(at, of)| {
        let words = format!("{}, {}", of.features, of.setting);
        let label = html! { (printable(&of.model)) " " small { (printable(words.trim_matches([',', ' ']))) } };
        Line::new(label, &format!("candidates.{at}.risk"), &of.risk, units(model), if at == 0 { 0 } else { 2 })
    });
    let caption =
        "Each at its best setting. The first won, so its figure here flatters it. The top of the page allows for that.";
    let rows = intervals("held-out risk", &lines.collect::<Vec<_>>(), units(model));
    html! { div.tall[found.candidates.len() > 6] { (card("Candidates", caption, rows)) } }
}

pub fn tuning(model: &Model, Tuning { model: tuned, setting, points, chosen }: &Tuning) -> Markup {
    if points.len() < 2 {
        return html! {};
    }
    let label = |&[value, ..]: &[f64; 3]| match value {
        0.0 | 0.01..1000.0 => format!("{value:.3}").trim_end_matches('0').trim_end_matches('.').to_owned(),
        _ => format!("{value:.0e}"),
    };
    let x = Axis::named(format!("{setting}, from simple to flexible"), &points.iter().map(label).collect::<Vec<_>>());
    let plot = Plot::new(x, risks(model, points.iter().flat_map(|&[_, training, held]| [training, held])));
    let curve = |part: usize| points.iter().enumerate().map(|(at, point)| [at as f64, point[part]]).collect::<Vec<_>>();
    let marks = html! {
        (plot.guide(plot.y.ends.map(|y| [*chosen as f64, y])))
        (plot.curve(&curve(1), 1))
        (plot.curve(&curve(2), 0))
    };
    let before = if model.setting().contains("calibrated") { " Both are before calibration." } else { "" };
    let caption =
        &format!("The upright line is the chosen setting. The gap between the curves is overfitting.{before}");
    card(
        &format!("Tuning {tuned}"),
        caption,
        html! { (plot.draw(marks)) (legend(["held-out rows", "training rows"], true)) },
    )
}

pub fn learning_curve(model: &Model, found: &Assessment) -> Markup {
    let band: Vec<[f64; 3]> =
        found.learning_curve.iter().map(|at| [at.rows as f64, at.risk.low, at.risk.high]).collect();
    if band.len() < 2 {
        return html! {};
    }
    let curve: Vec<[f64; 2]> = found.learning_curve.iter().map(|at| [at.rows as f64, at.risk.estimate]).collect();
    let x = Axis::around("rows learned from", band.iter().map(|at| at[0]).chain([0.0]), false);
    let plot = Plot::new(x, risks(model, band.iter().flat_map(|at| [at[1], at[2]])));
    let caption = "Held-out risk with its 95% interval. While it still falls, more rows would help.";
    card("Learning curve", caption, plot.draw(html! { (plot.band(&band, 0)) (plot.curve(&curve, 0)) }))
}

fn risks(model: &Model, values: impl Iterator<Item = f64>) -> Axis {
    Axis::around(units(model).noun(), values, *model.loss() == Loss::ZeroOne)
}
