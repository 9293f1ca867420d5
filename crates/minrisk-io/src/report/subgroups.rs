//! The risk, the calibration and the coverage of each subgroup.

use maud::{Markup, html};

use super::answer::{Line, intervals};
use super::{card, section};
use crate::summary::subgroups;
use crate::summary::text::{Units, count};
use crate::{Evaluated, printable};

pub fn cards(evaluated: &Evaluated) -> Markup {
    let Some(column) = &evaluated.by_column else { return html! {} };
    let (shown, units) = (evaluated.shown_subgroups(), Units::new(&evaluated.model));
    let (shares, amounts) = (Units::SHARES, if units.of_classes { Units::SHARES } else { Units::AMOUNTS });
    let (mut risks, mut gaps, mut coverages) = (vec![], vec![], vec![]);
    for &(at, of) in &shown {
        let label = |detail: String| html! { (printable(&subgroups::name(of))) " " small { (detail) } };
        risks.push(Line::new(label(count(of.rows, "row", "rows")), &format!("by.{at}.risk"), &of.risk, units, 0));
        gaps.extend(of.calibration.map(|bias| {
            let [predicted, observed, _] = evaluated.calibration_cells(&bias);
            let is_biased = bias.gap.low > 0.0 || bias.gap.high < 0.0;
            let label = label(format!("{observed} against {predicted}"));
            Line::new(label, &format!("by.{at}.calibration.gap"), &bias.gap, amounts, usize::from(is_biased))
        }));
        coverages.extend(of.coverage.map(|coverage| {
            Line::new(
                label(String::new()),
                &format!("by.{at}.coverage"),
                &coverage,
                shares,
                usize::from(coverage.high < 0.9),
            )
        }));
    }
    let some = if shown.len() < evaluated.by.len() {
        format!("The worst {} of {}. ", shown.len(), evaluated.by.len())
    } else {
        String::new()
    };
    let bias = format!(
        "For {}. A range that does not hold 0 shows a bias, and is drawn in orange.",
        evaluated.calibrated_figure()
    );
    let coverage = "How often the truth lay in the set or interval that should hold it for 90% of rows. Orange falls short of that.";
    let cards = html! {
        (card("Risk", &format!("{some}Few rows give a wide range."), intervals(&units.noun(), &risks, units)))
        @if !gaps.is_empty() { (card("Observed against predicted", &bias, intervals("observed less predicted", &gaps, amounts))) }
        @if !coverages.is_empty() { (card("Coverage", coverage, intervals("share of rows covered", &coverages, shares))) }
    };
    section(&format!("By {}", super::name(column)), cards)
}
