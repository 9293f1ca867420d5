//! Figures and tables for people.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};
use minrisk::figures::Assessment;
use minrisk::{Loss, Model, Risk};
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
    format!("{} {}", whole(count), if count == 1 { one } else { many })
}

/// Shows risks in the way that suits their loss.
#[derive(Clone, Copy)]
pub struct Units<'a> {
    pub loss: &'a Loss,
    pub of_classes: bool,
    /// If the figures are differences that are shown as shares of a risk, that risk.
    pub relative_to: Option<f64>,
}

impl<'a> Units<'a> {
    /// For plain shares, and for plain amounts.
    pub const SHARES: Self = Self { loss: &Loss::ZeroOne, of_classes: true, relative_to: None };
    pub const AMOUNTS: Self = Self { loss: &Loss::Absolute, of_classes: false, relative_to: None };

    pub fn new(model: &'a Model) -> Self {
        Self { loss: model.loss(), of_classes: !model.labels().is_empty(), relative_to: None }
    }

    /// For differences from this risk. One between squared errors has no root, so it is shown as a share of the risk.
    pub fn of_changes(self, risk: f64) -> Self {
        match (self.are_roots(), risk > 0.0) {
            (true, true) => Self { relative_to: Some(risk), ..self },
            (true, false) => Self::AMOUNTS,
            (false, _) => self,
        }
    }

    /// For the importance of a model's columns. A rise of the log loss means little but as a share of it.
    pub fn of_importance(model: &'a Model, found: &Assessment) -> Self {
        let risk = found.log_loss.map_or(found.risk, |log_loss| log_loss.risk).estimate;
        let units = Self { loss: model.importance_loss(), ..Self::new(model) };
        if *units.loss == Loss::Log && risk > 0.0 {
            Self { relative_to: Some(risk), ..units }
        } else {
            units.of_changes(risk)
        }
    }

    /// Whether risks are shown as percentages.
    pub fn are_shares(self) -> bool {
        matches!(self.loss, Loss::ZeroOne | Loss::Balanced | Loss::Percentage) || self.relative_to.is_some()
    }

    /// Whether they are shown as their roots, which are in the target's own units.
    pub fn are_roots(self) -> bool {
        *self.loss == Loss::Squared && !self.of_classes && self.relative_to.is_none()
    }

    /// The number that stands for a risk.
    pub fn shown(self, risk: f64) -> f64 {
        if self.are_roots() { risk.max(0.0).sqrt() } else { risk / self.relative_to.unwrap_or(1.0) }
    }

    pub fn value(self, risk: f64) -> String {
        if self.are_shares() { percent(self.shown(risk)) } else { amount(self.shown(risk)) }
    }

    pub fn range(self, low: f64, high: f64) -> String {
        format!("{} to {}", self.value(low), self.value(high))
    }

    /// A line of a table of risks.
    pub fn line(self, name: &str, risk: f64) -> Vec<String> {
        vec![name.into(), self.value(risk)]
    }

    pub fn line_with_interval(self, name: &str, risk: &Risk) -> Vec<String> {
        vec![name.into(), self.value(risk.estimate), format!("95% interval {}", self.range(risk.low, risk.high))]
    }

    /// The loss, and what its risk means.
    pub fn meaning(self) -> String {
        format!("{}: risk is {}{}", self.loss, if self.are_roots() { "shown as " } else { "" }, self.noun())
    }

    pub fn noun(self) -> String {
        let noun = describe_risk(self.loss, self.of_classes).expect("a model's loss suits its target");
        match self.loss {
            _ if self.are_roots() => noun.replacen("the ", "the root ", 1),
            Loss::Log if self.relative_to.is_some() => "the log loss".into(),
            _ => noun.into(),
        }
    }
}

/// Writes a sentence in lines that suit a terminal.
pub fn paragraph(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    const WIDEST: usize = 110;
    let mut line = String::new();
    for word in printable(text).split(' ') {
        if !line.is_empty() && line.chars().count() + word.chars().count() > WIDEST {
            writeln!(f, "{}", std::mem::take(&mut line).trim_end())?;
        }
        line.extend([word, " "]);
    }
    writeln!(f, "{}", line.trim_end())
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
