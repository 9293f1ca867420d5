//! The answer in plain words, and the risks on one axis.

use maud::{Markup, html};
use minrisk::figures::Assessment;
use minrisk::{Model, Risk};

use super::axis::Axis;
use super::{datum, leads};
use crate::summary::plain;
use crate::summary::text::{Units, count, whole};
use crate::{Evaluated, Fit, printable};

/// A row of intervals, in the units that are shown.
pub struct Line {
    pub label: Markup,
    pub figures: Markup,
    pub ends: [f64; 2],
    pub estimate: Option<f64>,
    pub series: usize,
}

impl Line {
    pub fn new(label: Markup, key: &str, risk: &Risk, units: Units, series: usize) -> Self {
        let ends = [risk.low, risk.high];
        let figures = html! { b { (value(key, "estimate", risk.estimate, units)) } " (" (range(key, ends, units)) ")" };
        Self {
            label,
            figures,
            ends: ends.map(|end| units.shown(end)),
            estimate: Some(units.shown(risk.estimate)),
            series,
        }
    }
}

fn value(key: &str, part: &str, value: f64, units: Units) -> Markup {
    datum(&format!("{key}.{part}"), value, units.value(value))
}

fn rows(count: usize) -> Markup {
    datum("rows", count as f64, whole(count))
}

fn range(key: &str, [low, high]: [f64; 2], units: Units) -> Markup {
    html! { (value(key, "low", low, units)) " to " (value(key, "high", high, units)) }
}

/// On one axis, which holds 0 too.
pub fn intervals(title: &str, lines: &[Line], units: Units) -> Markup {
    let axis = Axis::around(title, lines.iter().flat_map(|line| line.ends).chain([0.0]), units.are_shares());
    html! {
        @for line in lines {
            p.row { span { (line.label) } span { (line.figures) } }
            (axis.interval(line.ends, line.estimate, line.series))
        }
        (axis.scale())
    }
}

pub fn for_fit(fit: &Fit) -> Markup {
    let (found, units) = (fit.assessment(), Units::new(&fit.model));
    let mut lines = vec![Line::new(html! { b { "This model, on new rows" } }, "risk", &found.risk, units, 0)];
    if let Some(of) = &found.entities {
        lines.push(Line::new(html! { "On rows of known groups" }, "entities.known", &of.known, units, 0));
        lines.push(Line::new(html! { "On rows of new groups" }, "entities.new", &of.new, units, 0));
    }
    lines.extend(fit.test.iter().map(|test| {
        Line::new(html! { "On " (count(test.rows, "test row", "test rows")) }, "test", &test.risk, units, 0)
    }));
    lines.extend(yardsticks(found, "", units));
    html! {
        section.answer {
            (leads(&plain::of_fit(fit)))
            p.lead { (printable(&found.advice)) }
            (intervals(&units.noun(), &lines, units))
            p.remark {
                (model(&fit.model)) " It was fitted on " (rows(found.rows)) " rows, on which its risk is "
                (datum("training_risk", found.training_risk, units.value(found.training_risk)))
                ". The ranges are 95% intervals, from " (printable(&found.method)) "."
                @if let Some(finding) = &found.dependence { " It was found that " (printable(finding)) "." }
                @if let Some(doubt) = found.bayes_risk.as_ref().and_then(|bayes| bayes.doubt.as_ref()) {
                    " The low end of the lowest possible risk is unreliable: " (printable(doubt)) "."
                }
            }
        }
    }
}

pub fn for_evaluation(evaluated: &Evaluated, judged: &Model) -> Markup {
    let (found, units) = (&evaluated.evaluation, Units::new(judged));
    let mut lines = vec![Line::new(html! { b { "This model, on these rows" } }, "risk", &found.risk, units, 0)];
    lines.extend(
        evaluated
            .against
            .iter()
            .map(|other| Line::new(html! { "The other model" }, "against.risk", &other.risk, units, 3)),
    );
    let fitted = judged.assessment().filter(|_| judged.has_its_fitted_loss());
    if let Some(fitted) = fitted {
        lines.push(Line::new(html! { "Expected when it was fitted" }, "fit.risk", &fitted.risk, units, 0));
        lines.extend(yardsticks(fitted, "fit.", units));
    }
    html! {
        section.answer {
            (leads(&plain::of_evaluation(evaluated)))
            (intervals(&units.noun(), &lines, units))
            p.remark {
                @if let Some(other) = &evaluated.against {
                    @let changes = units.of_changes(other.risk.estimate);
                    @let difference = Line::new(html! {}, "against.difference", &other.difference, changes, 0);
                    "This model less the other, in " (changes.noun()) ": " (difference.figures) ". "
                }
                (model(judged)) " The ranges are 95% intervals, from " (rows(found.rows)) " rows."
                @if fitted.is_some() { " The last ones were measured on its training data." }
            }
        }
    }
}

fn yardsticks(found: &Assessment, prefix: &str, units: Units) -> Vec<Line> {
    let bayes = found.bayes_risk.iter().map(|bayes| Line {
        label: html! { "The best that these columns allow (the Bayes risk)" },
        figures: range(&format!("{prefix}bayes_risk"), [bayes.low, bayes.high], units),
        ends: [bayes.low, bayes.high].map(|end| units.shown(end)),
        estimate: None,
        series: 2,
    });
    let baseline =
        Line::new(html! { "The same answer for every row" }, &format!("{prefix}baseline"), &found.baseline, units, 1);
    [baseline].into_iter().chain(bayes).collect()
}

fn model(model: &Model) -> Markup {
    let setting = printable(model.setting());
    html! { "The model is " (printable(model.name())) @if !setting.is_empty() { " (" (setting) ")" } "." }
}
