//! The costliest mistakes, each with its row, picture or text.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use minrisk::{Loss, Model};
use minrisk_core::model::Mistake;
use minrisk_kernels::parallel::each;
use minrisk_media::{Preview, preview};

use super::name;
use crate::job::Row;
use crate::printable;
use crate::summary::text::{Units, amount, percent};

pub fn cards(model: &Model, mistakes: &[(Mistake, Row)]) -> Markup {
    let previews =
        each(mistakes.len(), |at| mistakes[at].1.file.as_ref().and_then(|(medium, path)| preview(*medium, path)));
    html! { @for ((mistake, row), preview) in mistakes.iter().zip(previews) { (card(model, mistake, row, preview)) } }
}

fn card(model: &Model, mistake: &Mistake, row: &Row, preview: Option<Preview>) -> Markup {
    let words = |text: &str| printable(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    html! {
        div.mistake {
            @if let Some(Preview::Jpeg(bytes)) = &preview {
                img alt="" src={ "data:image/jpeg;base64," (BASE64_STANDARD.encode(bytes)) };
            }
            div {
                @if let Some((truth, answer, chance)) = &mistake.classes {
                    p {
                        "Answered " b { (name(answer)) } " where the truth was " b { (name(truth)) } ", of probability "
                        @if *chance < 1e-3 { "under 0.1%" } @else { (percent(*chance)) } "."
                    }
                }
                @let outputs = mistake.numbers.iter().zip(model.targets());
                @for (&[truth, p], tag) in outputs.clone().filter(|([y, p], _)| model.has_tags() && (y - p).abs() >= 0.5).take(4) {
                    p { @if truth == 1.0 { "Missed " } @else { "Wrongly gave " } b { (name(tag)) } ", of probability " (percent(p)) "." }
                }
                @for ([truth, answer], target) in outputs.filter(|_| !model.has_tags()).take(4) {
                    @let [truth, answer] = [*truth, *answer].map(amount);
                    p { "Answered " b { (answer) } " where " (name(target)) " was " b { (truth) } "." }
                }
                @if let Some(Preview::Text(text)) = &preview { p { (words(text)) } }
                p { @for (column, cell) in &row.cells { span.cell { small { (name(column)) } " " (words(cell)) } " " } }
                p.remark {
                    @if *model.loss() != Loss::ZeroOne && !Units::new(model).are_roots() { "Loss " (amount(mistake.loss)) ". " }
                    (printable(&row.place))
                }
            }
        }
    }
}
