//! Figures and tables for people.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};
use minrisk::{Loss, Risk};
use minrisk_core::decide::describe_risk;

use crate::printable;

/// Four significant digits, and all those before the point.
pub fn figure(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    } else if !(1e-4..1e12).contains(&value.abs()) {
        return format!("{value:.3e}");
    }
    let decimals = (3.0 - value.abs().log10().floor()).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A [`figure`] with commas between its thousands.
pub fn amount(value: f64) -> String {
    let text = figure(value);
    let end = text.find(['.', 'e']).unwrap_or(text.len());
    let mut grouped = String::new();
    for (at, c) in text.char_indices() {
        let follows_digit = grouped.ends_with(|c: char| c.is_ascii_digit());
        grouped.extend((at < end && (end - at).is_multiple_of(3) && follows_digit).then_some(','));
        grouped.push(c);
    }
    grouped
}

pub fn whole(count: usize) -> String {
    amount(count as f64)
}

pub fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    match percent.abs() {
        0.0 => "0%".into(),
        ..0.1 => format!("{}%", figure(percent)),
        ..10.0 => format!("{percent:.2}%"),
        _ => format!("{percent:.1}%"),
    }
}

/// `1 row`, `2 rows`.
pub fn count(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Shows risks in the way that suits their loss.
#[derive(Clone, Copy)]
pub struct Units<'a> {
    pub loss: &'a Loss,
    pub of_classes: bool,
}

impl Units<'_> {
    /// Whether risks are shown as percentages.
    pub fn are_shares(self) -> bool {
        matches!(self.loss, Loss::ZeroOne | Loss::Balanced | Loss::Percentage)
    }

    pub fn value(self, risk: f64) -> String {
        if self.are_shares() { percent(risk) } else { figure(risk) }
    }

    pub fn range(self, low: f64, high: f64) -> String {
        format!("{} to {}", self.value(low), self.value(high))
    }

    /// The root is in the target's own units.
    pub fn root(self, risk: f64) -> Option<String> {
        (*self.loss == Loss::Squared && !self.of_classes).then(|| figure(risk.max(0.0).sqrt()))
    }

    /// A line of a table of risks.
    pub fn line(self, name: &str, risk: f64) -> Vec<String> {
        vec![name.into(), self.value(risk), self.root(risk).map(|root| format!("root {root}")).unwrap_or_default()]
    }

    pub fn line_with_interval(self, name: &str, risk: &Risk) -> Vec<String> {
        let mut remark = format!("95% interval {}", self.range(risk.low, risk.high));
        if let [Some(root), Some(low), Some(high)] = [risk.estimate, risk.low, risk.high].map(|risk| self.root(risk)) {
            remark = format!("root {root} ({low} to {high}); {remark}");
        }
        vec![name.into(), self.value(risk.estimate), remark]
    }

    /// The loss, and what its risk means.
    pub fn meaning(self) -> String {
        format!("{}: risk is {}", self.loss, self.noun())
    }

    pub fn noun(self) -> &'static str {
        describe_risk(self.loss, self.of_classes).expect("a model's loss suits its target")
    }
}

/// Writes a sentence in lines that suit a terminal.
pub fn paragraph(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    const WIDEST: usize = 110;
    let mut width = 0;
    for word in printable(text).split(' ') {
        let (letters, is_first) = (word.chars().count(), width == 0);
        let is_full = !is_first && width + 1 + letters > WIDEST;
        width = if is_full || is_first { letters } else { width + 1 + letters };
        write!(
            f,
            "{}{word}",
            if is_full {
                "\n"
            } else if is_first {
                ""
            } else {
                " "
            }
        )?;
    }
    writeln!(f)
}

/// Writes rows as aligned columns. `align` has `<` or `>` for each column; its last holds for any further ones.
pub fn table(f: &mut fmt::Formatter<'_>, align: &str, rows: impl IntoIterator<Item = Vec<String>>) -> fmt::Result {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    let sides = align.chars().chain(align.chars().last().into_iter().cycle());
    for (column, side) in table.column_iter_mut().zip(sides) {
        column.set_padding((2, 0));
        column.set_cell_alignment(if side == '>' { CellAlignment::Right } else { CellAlignment::Left });
    }
    writeln!(f, "{}", table.trim_fmt())
}

pub fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).into()
}

/// A name from the data, cut to fit a table.
pub fn short(name: &str) -> String {
    const MOST: usize = 48;
    match name.char_indices().nth(MOST) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name.to_owned(),
    }
}

/// Says how many lines of a long table are not shown.
pub fn rest(f: &mut fmt::Formatter<'_>, all: usize, shown: usize) -> fmt::Result {
    if all > shown { writeln!(f, "  and {} more (--json lists all)", all - shown) } else { Ok(()) }
}
