//! A result as one HTML page, with no script and no request. `maud` escapes every text that goes into it.

mod answer;
mod axis;
mod chart;
mod columns;
mod confusion;
mod drift;
mod marks;
mod mistakes;
mod numbers;
mod probabilities;
mod ranking;
mod regions;
mod search;
mod subgroups;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use minrisk::Model;
use minrisk::figures::{Evaluation, Ranking};

use crate::job::{Evidence, kinds};
use crate::summary::text::{count, short};
use crate::{Evaluated, Fit, printable};

/// Of notes, warnings or columns.
const MOST_LINES: usize = 60;

impl Fit {
    /// The page that `minrisk fit --report` writes, if [`report`](crate::FitOptions::report) was asked for. It ends
    /// with `command`, which should repeat the fit.
    ///
    /// ```
    /// let mut options = minrisk_io::FitOptions::default();
    /// (options.targets, options.model, options.report) = (vec!["species".into()], Some("lda".into()), true);
    /// let fit = minrisk_io::fit(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/penguins.csv"), &options)?;
    /// assert!(fit.html("cargo run").unwrap().contains("Gentoo"));
    /// # Ok::<(), minrisk_io::Error>(())
    /// ```
    pub fn html(&self, command: &str) -> Option<String> {
        let (held, (tuning, evidence)) = (&*self.out_of_fold, self.evidence.as_deref()?);
        let (model, found) = (&self.model, self.assessment());
        let body = html! {
            (answer::for_fit(self))
            (warnings(&self.warnings))
            (rows(model, (held, found.ranking.as_ref()), evidence, "held-out rows"))
            (section("How it was chosen, and what would improve it", html! {
                (search::learning_curve(model, found))
                (search::candidates(model, found))
                (search::tuning(model, tuning))
            }))
        };
        Some(page("Predicting", model, body, &self.notes, command))
    }
}

impl Evaluated {
    /// The page that `minrisk evaluate --report` writes, if [`report`](crate::EvaluateOptions::report) was asked for.
    pub fn html(&self, command: &str) -> Option<String> {
        let (model, (notes, evidence)) = (&self.model, self.evidence.as_deref()?);
        let body = html! {
            (answer::for_evaluation(self, model))
            (warnings(&self.warnings))
            (subgroups::cards(self))
            (rows(model, (&self.evaluation, self.evaluation.ranking.as_ref()), evidence, "these rows"))
        };
        Some(page("Predicting", model, body, notes, command))
    }
}

fn rows(model: &Model, (graded, ranks): (&Evaluation, Option<&Ranking>), evidence: &Evidence, whose: &str) -> Markup {
    let diagnostics = &evidence.diagnostics;
    html! {
        (section(&format!("How it does on {whose}"), html! {
            (confusion::cards(model, graded))
            (ranking::cards(ranks, diagnostics))
            (ranking::tags(model, graded))
            (probabilities::calibration(model, diagnostics))
            (probabilities::thresholds(model, diagnostics))
            (numbers::residuals(graded, diagnostics))
        }))
        (section("What it has learned", html! {
            (regions::draw(model, &evidence.points).unwrap_or_default())
            (columns::importance(model))
            (columns::effects(model))
        }))
        (section(&format!("The costliest mistakes on {whose}"), mistakes::cards(model, &evidence.mistakes)))
    }
}

/// Its title is `heading` and the targets.
fn page(heading: &str, model: &Model, body: Markup, notes: &[String], command: &str) -> String {
    let (title, columns) = (format!("{heading} {}", names(model.targets(), 3)), model.columns());
    let inputs = columns
        .iter()
        .zip(kinds(model))
        .take(MOST_LINES)
        .map(|(column, kind)| format!("{} ({kind})", name(column.name())));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                section {
                    h2 { "How the data was read" }
                    ul {
                        @let classes = model.labels();
                        @if !classes.is_empty() { li { (classes.len()) " classes: " (names(classes, 12)) } }
                        li {
                            (count(columns.len(), "input", "inputs")) ": " (inputs.collect::<Vec<_>>().join(", "))
                            @if columns.len() > MOST_LINES { " and more" }
                        }
                        (lines(notes))
                    }
                    h2 { "To repeat this" }
                    pre { (printable(command)) }
                    p.remark { "Made by minrisk " (env!("CARGO_PKG_VERSION")) "." }
                }
            }
        }
    };
    page.into_string()
}

fn warnings(all: &[String]) -> Markup {
    html! { @if !all.is_empty() { section.warnings { h2 { "Check these first" } ul { (lines(all)) } } } }
}

fn lines(all: &[String]) -> Markup {
    html! {
        @for line in all.iter().take(MOST_LINES) { li { (printable(&line.chars().take(1000).collect::<String>())) } }
        @if all.len() > MOST_LINES { li { "and " (all.len() - MOST_LINES) " more" } }
    }
}

/// Nothing, if there are no cards.
fn section(title: &str, cards: Markup) -> Markup {
    html! { @if !cards.0.is_empty() { section { h2 { (title) } div.cards { (cards) } } } }
}

fn card(title: &str, caption: &str, content: Markup) -> Markup {
    html! { figure { h3 { (title) } (content) figcaption { (caption) } } }
}

/// A figure, with all its digits under its key in the JSON.
fn datum(key: &str, value: f64, shown: String) -> Markup {
    html! { data data-key=(key) value=(value) { (shown) } }
}

/// The first is the headline.
fn leads(sentences: &[String]) -> Markup {
    html! { @for (at, sentence) in sentences.iter().enumerate() { p.lead.headline[at == 0] { (printable(sentence)) } } }
}

/// A name from the data.
fn name(text: &str) -> String {
    printable(&short(text))
}

fn names(all: &[String], most: usize) -> String {
    let shown = all.iter().take(most).map(|text| name(text)).collect::<Vec<_>>().join(", ");
    if all.len() > most { format!("{shown} and {} more", all.len() - most) } else { shown }
}
