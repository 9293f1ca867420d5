//! The candidates, the tuned setting and the learning curve.

use maud::{Markup, html};
use minrisk::Model;
use minrisk::figures::Assessment;
use minrisk_core::search::Tuning;

use super::answer::{Line, intervals};
use super::axis::Axis;
use super::card;
use super::chart::{Plot, legend};
use crate::printable;
use crate::summary::fit::leading_candidates;
use crate::summary::text::{Units, short, whole};

pub fn candidates(model: &Model, found: &Assessment) -> Markup {
    let shown = leading_candidates(found);
    let lines = shown.iter().map(|&(at, of)| {
        let words = format!("{}, {}", of.features, short(&of.setting));
        let label = html! { (printable(&of.model)) " " small { (printable(words.trim_matches([',', ' ']))) } };
        Line::new(label, &format!("candidates.{at}.risk"), &of.risk, Units::new(model), if at == 0 { 0 } else { 2 })
    });
    let some = match found.candidates.len() {
        all if all > shown.len() => format!("The {} that matter most of {all}, each", shown.len()),
        _ => "Each".into(),
    };
    let caption = format!(
        "{some} at its best setting. The first won, so its figure here flatters it. The top of the page allows for that."
    );
    let units = Units::new(model);
    card("Candidates", &caption, intervals(&units.noun(), &lines.collect::<Vec<_>>(), units))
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
    let units = Units::new(model);
    let points: Vec<[f64; 3]> =
        points.iter().map(|&[at, training, held]| [at, units.shown(training), units.shown(held)]).collect();
    let plot = Plot::new(x, risks(units, points.iter().flat_map(|&[_, training, held]| [training, held])));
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
    let (points, units) = (&found.learning_curve, Units::new(model));
    let [.., before, last] = &points[..] else { return html! {} };
    let band: Vec<[f64; 3]> =
        points.iter().map(|at| [at.rows as f64, units.shown(at.risk.low), units.shown(at.risk.high)]).collect();
    let curve: Vec<[f64; 2]> = points.iter().map(|at| [at.rows as f64, units.shown(at.risk.estimate)]).collect();
    let x = Axis::around("rows learned from", band.iter().map(|at| at[0]).chain([0.0]), false);
    let plot = Plot::new(x, risks(units, band.iter().flat_map(|at| [at[1], at[2]])));
    let [before, last] =
        [before, last].map(|at| format!("{} with {} rows", units.value(at.risk.estimate), whole(at.rows)));
    let unseen =
        found.log_loss.map(|_| " This curve counts only the answers, so it hides what the probabilities gain.");
    let caption = format!(
        "It was {before}, and {last}. The band is a 95% interval. {}{}",
        printable(&found.advice),
        unseen.unwrap_or_default()
    );
    card("Learning curve", &caption, plot.draw(html! { (plot.band(&band, 0)) (plot.curve(&curve, 0)) }))
}

/// `values` are as they are shown.
fn risks(units: Units, values: impl Iterator<Item = f64>) -> Axis {
    Axis::around(units.noun(), values, units.are_shares())
}
