//! The page of `minrisk drift`.

use maud::{Markup, html};
use minrisk::figures::ColumnDrift;

use super::axis::Axis;
use super::{card, datum, leads, name, page, section, warnings};
use crate::Drifted;
use crate::summary::drift::{answer, change, size};
use crate::summary::text::percent;

/// Of the columns that moved, and of those that did not.
const MOST_MOVED: usize = 40;
const MOST_UNMOVED: usize = 10;

impl Drifted {
    /// The page that `minrisk drift --report` writes. It ends with `command`, which should repeat the run.
    pub fn html(&self, command: &str) -> String {
        let ranked = |moved: bool, most: usize| {
            self.drift
                .columns
                .iter()
                .enumerate()
                .filter(move |(_, of)| of.moved == moved)
                .take(most)
                .collect::<Vec<_>>()
        };
        let (moved, unmoved) = (ranked(true, MOST_MOVED), ranked(false, MOST_UNMOVED));
        let distances = moved.iter().chain(&unmoved).map(|(_, of)| of.distance);
        let axis = Axis::around("largest change in a share of the rows", distances.chain([0.0, 0.25]), true);
        let columns = |title: &str, caption: &str, shown: &[(usize, &ColumnDrift)]| {
            let lines = html! { @for &(at, of) in shown { (self.line(at, of, &axis)) } (axis.scale()) };
            html! { @if !shown.is_empty() { (card(title, caption, lines)) } }
        };
        let answers = html! {
            table.list {
                tr { th {} th { "in training" } th { "now" } }
                @for of in self.answers() {
                    @let (name, [before, now]) = answer(&self.model, of);
                    tr { td { (name) } td { (before) } td { @if of.moved { b { (now) } } @else { (now) } } }
                }
            }
        };
        let body = html! {
            section.answer {
                (leads(&self.verdict()))
                p.remark { "Rows that are drawn like those of training raise an alarm in at most 5% of runs." }
            }
            (warnings(&self.warnings))
            (section("What has changed", html! {
                (columns("Columns that moved", "Those that the model depends on most come first.", &moved))
                (card("Answers", "A figure that moved is bold.", answers))
                (columns("Columns that did not move", "The most important of them. Chance could explain each difference.", &unmoved))
            }))
        };
        page("Drift in the model of", &self.model, body, &self.notes, command)
    }

    fn line(&self, at: usize, of: &ColumnDrift, axis: &Axis) -> Markup {
        html! {
            p.row {
                span { b { (name(&of.column)) } " " small { "importance " (self.rank(at + 1)) } }
                span { @if of.moved { (size(of)) ": " } (datum(&format!("columns.{at}.distance"), of.distance, percent(of.distance))) }
            }
            p.remark { (change(&self.model, of)) }
            (axis.interval([0.0, of.distance], Some(of.distance), usize::from(of.moved)))
        }
    }
}
