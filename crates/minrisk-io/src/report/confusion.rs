//! The confusion matrix: a table for few classes, and for many a map and a list.

use maud::{Markup, html};
use minrisk::figures::Evaluation;
use minrisk::{Loss, Model};

use super::{card, datum, name};
use crate::summary::text::amount;

/// More answers than this do not fit a phone as a table, and more classes than that not even as a map.
const MOST_IN_TABLE: usize = 7;
const MOST_IN_MAP: usize = 120;
const MOST_LISTED: usize = 10;

/// A class and an answer, and how often they met.
struct Cell<'a> {
    /// Their positions.
    at: [usize; 2],
    truth: &'a str,
    answer: &'a str,
    count: f64,
    /// From 0 to 1: the root of its share of the class, so that a rare confusion can be seen.
    shade: f64,
    /// Of each, under a cost matrix.
    cost: Option<f64>,
}

impl<'a> Cell<'a> {
    fn new(model: &Model, graded: &'a Evaluation, [y, a]: [usize; 2]) -> Self {
        let (class, count) = (&graded.classes[y], graded.classes[y].answers[a]);
        let cost = match model.loss() {
            Loss::Costs(costs) => {
                let row = costs.truths().iter().position(|truth| *truth == class.label);
                row.map(|row| costs.values()[row * costs.actions().len() + a])
            }
            _ => None,
        };
        let shade = (count / class.count.max(f64::MIN_POSITIVE)).sqrt();
        Self { at: [y, a], truth: &class.label, answer: &graded.actions[a], count, shade, cost }
    }

    fn is_right(&self) -> bool {
        self.truth == self.answer
    }

    fn figures(&self) -> Markup {
        html! {
            (datum(&format!("classes.{}.answers.{}", self.at[0], self.at[1]), self.count, amount(self.count)))
            @if let Some(cost) = self.cost { " " small { "× " (amount(cost)) } }
        }
    }
}

pub fn cards(model: &Model, graded: &Evaluation) -> Markup {
    let (classes, answers) = (graded.classes.len(), graded.actions.len());
    let places = (0..classes).flat_map(|y| (0..answers).map(move |a| [y, a]));
    if classes == 0 {
        return html! {};
    } else if answers <= MOST_IN_TABLE && classes <= 2 * MOST_IN_TABLE {
        return table(&places.map(|at| Cell::new(model, graded, at)).collect::<Vec<_>>(), &graded.actions);
    }
    let met = places.filter(|&[y, a]| graded.classes[y].answers[a] > 0.0);
    let cells: Vec<Cell> = met.map(|at| Cell::new(model, graded, at)).collect();
    html! { @if classes.max(answers) <= MOST_IN_MAP { (map(&cells, [classes, answers])) } (list(cells)) }
}

fn table(cells: &[Cell], answers: &[String]) -> Markup {
    let table = html! {
        table.confusion.narrow[answers.len() > 3] {
            tr { th { "truth ↓ answer →" } @for answer in answers { th scope="col" { span { (name(answer)) } } } }
            @for row in cells.chunks(answers.len()) {
                tr {
                    th scope="row" { (breakable(row[0].truth)) }
                    @for cell in row {
                        td.right[cell.is_right()] style=(format!("--shade:{:.0}%", 45.0 * cell.shade)) {
                            (cell.figures())
                        }
                    }
                }
            }
        }
    };
    let costs = if cells[0].cost.is_some() { ", times what each of them costs" } else { "" };
    let caption = format!("The rows of each class that got each answer{costs}. Right answers are bold.");
    card("Confusion matrix", &caption, table)
}

fn map(cells: &[Cell], [classes, answers]: [usize; 2]) -> Markup {
    let map = html! {
        svg.map viewBox={ "0 0 " (answers) " " (classes) } preserveAspectRatio="none" role="img" aria-label="map" {
            @for cell in cells {
                rect class=(if cell.is_right() { "s0" } else { "s1" }) x=(cell.at[1]) y=(cell.at[0])
                    width="1" height="1" opacity=(format!("{:.2}", 0.2 + 0.8 * cell.shade)) {}
            }
        }
    };
    let caption = "A row for each true class and a column for each answer. Marks off the diagonal are mistakes.";
    card("Confusion matrix", caption, map)
}

fn list(mut cells: Vec<Cell>) -> Markup {
    let total = |cell: &Cell| cell.count * cell.cost.unwrap_or(1.0);
    cells.retain(|cell| !cell.is_right() && total(cell) > 0.0);
    cells.sort_by(|a, b| total(b).total_cmp(&total(a)));
    let list = html! {
        table.list {
            tr { th { "truth" } th { "answer" } th { "rows" } }
            @for cell in cells.iter().take(MOST_LISTED) {
                tr { td { (breakable(cell.truth)) } td { (breakable(cell.answer)) } td { (cell.figures()) } }
            }
        }
    };
    let caption = "The pairs of class and answer that add most to the risk.";
    html! { @if !cells.is_empty() { (card("The costliest confusions", caption, list)) } }
}

/// A name that may wrap after an underscore.
fn breakable(text: &str) -> Markup {
    html! { @for piece in name(text).split_inclusive('_') { (piece) wbr; } }
}
