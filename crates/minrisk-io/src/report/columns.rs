//! Each column's importance, and its effect.

use maud::{Markup, html};
use minrisk::Model;
use minrisk::figures::Effect;

use super::answer::{Line, intervals};
use super::axis::Axis;
use super::chart::{Plot, legend};
use super::{card, name};
use crate::job::positive_class;
use crate::summary::inspection::{most_moved, spell};
use crate::summary::text::Units;

const MOST_COLUMNS: usize = 12;
const MOST_EFFECTS: usize = 4;
const MOST_OUTPUTS: usize = 4;

pub fn importance(model: &Model) -> Markup {
    let Some(found) = model.assessment().filter(|found| found.importance.len() > 1 && model.has_its_fitted_loss())
    else {
        return html! {};
    };
    let units = Units::of_importance(model, found);
    let lines = found.importance.iter().take(MOST_COLUMNS).enumerate();
    let lines = lines
        .map(|(at, of)| Line::new(html! { (name(&of.column)) }, &format!("importance.{at}.rise"), &of.rise, units, 0));
    let caption = "How much worse it did on held-out rows when a column was shuffled. Columns that repeat each other share their worth.";
    let rows = intervals(&format!("rise in {}", units.noun()), &lines.collect::<Vec<_>>(), units);
    html! { div.tall[found.importance.len() > 8] { (card("Importance", caption, rows)) } }
}

pub fn effects(model: &Model) -> Markup {
    let all = model.assessment().into_iter().flat_map(|found| &found.effects).filter(|effect| effect.values.len() > 1);
    html! { @for of in all.take(MOST_EFFECTS) { (effect(model, of).unwrap_or_default()) } }
}

fn effect(model: &Model, effect: &Effect) -> Option<Markup> {
    let column = model.columns().iter().find(|column| column.name() == effect.column)?;
    let (names, outputs, what) = match model.labels() {
        classes if let Some(positive) = positive_class(model) => (classes, vec![positive], "probability"),
        [] => (model.targets(), most_moved(effect, MOST_OUTPUTS), "answer"),
        classes => (classes, most_moved(effect, MOST_OUTPUTS), "probability"),
    };
    let title =
        if let [k] = outputs[..] { format!("mean {what} for {}", name(&names[k])) } else { format!("mean {what}") };
    let all = effect.answers.iter().flat_map(|answers| outputs.iter().map(|&k| answers[k]));
    let (axis, pairs) = (Axis::around(title, all, what == "probability"), || effect.values.iter().zip(&effect.answers));
    let picture = if column.levels().is_some() {
        html! {
            @for (&value, answers) in pairs() {
                p.row { (name(&spell(column, value).unwrap_or_default())) }
                (axis.strip(html! { @for (&k, series) in outputs.iter().zip(0..) { (axis.mark(answers[k], series)) } }))
            }
            (axis.scale())
        }
    } else {
        let plot = Plot::new(Axis::for_column(column, effect.values.iter().copied()), axis);
        let curve = |k: usize| pairs().map(|(&value, answers)| [value, answers[k]]).collect::<Vec<_>>();
        plot.draw(html! { @for (series, &k) in outputs.iter().enumerate() { (plot.curve(&curve(k), series)) } })
    };
    let key = legend(outputs.iter().map(|&k| &names[k]), column.levels().is_none());
    let caption = format!("The mean {what} when this column alone is changed. It need not be a cause.");
    Some(card(
        &format!("Effect of {}", name(column.name())),
        &caption,
        html! { (picture) @if outputs.len() > 1 { (key) } },
    ))
}
