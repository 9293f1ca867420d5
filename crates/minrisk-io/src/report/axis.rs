//! An axis with its ticks, and rows of intervals along one.

use maud::{Markup, html};
use minrisk::Column;

use super::marks::dots;
use crate::printable;
use crate::summary::text::amount;
use crate::table::format_date;

/// An axis across is at least this long.
const NARROWEST: f64 = 260.0;
/// The width of a digit or a small letter in a tick.
const LETTER: f64 = 7.0;

/// A value and its label.
type Tick = (f64, String);

pub struct Axis {
    pub ends: [f64; 2],
    pub ticks: Vec<Tick>,
    pub title: String,
}

impl Axis {
    /// Around these values, with as many round ticks as have room. Shares are shown as percentages.
    pub fn around(title: impl Into<String>, values: impl IntoIterator<Item = f64>, are_shares: bool) -> Self {
        let values: Vec<f64> = values.into_iter().filter(|x| x.is_finite()).collect();
        let [mut low, mut high] = [f64::min, f64::max].map(|end| values.iter().copied().reduce(end).unwrap_or(0.0));
        let size = low.abs().max(high.abs());
        if high - low <= 1e-9 * size.max(1e-200) {
            (low, high) = if size < 1e-200 { (0.0, 0.01) } else { (low - size / 2.0, high + size / 2.0) };
        }
        let ends = [low - 0.03 * (high - low), high + 0.03 * (high - low)];
        let has_room = |pair: &[Tick]| {
            NARROWEST * (pair[1].0 - pair[0].0) / (ends[1] - ends[0]) > 1.3 * width(&pair[0].1).max(width(&pair[1].1))
        };
        let [many, some, few] = [6.0, 4.0, 2.0].map(|most| round_ticks(ends, most, are_shares));
        let every_second = many.iter().step_by(2).cloned().collect();
        // A single tick gives no scale, so it comes last.
        let mut tries = [many, some, every_second, few];
        tries.sort_by_key(|ticks| ticks.len() < 2);
        let ticks = tries.into_iter().find(|ticks| ticks.windows(2).all(has_room)).unwrap_or_default();
        Self { ends, ticks, title: title.into() }
    }

    /// With these names at 0, 1, 2 and so on, of which as many are shown as have room.
    pub fn named(title: impl Into<String>, names: &[String]) -> Self {
        let room = (36 / names.len().max(1)).clamp(7, 11) as f64 * LETTER;
        let cut = |name: &String| {
            let name = super::name(name);
            let starts = name.char_indices().rev().map(|(end, _)| format!("{}…", &name[..end]));
            [name.clone()].into_iter().chain(starts).find(|shown| width(shown) <= room).unwrap_or_default()
        };
        let (names, count): (Vec<String>, _) = (names.iter().map(cut).collect(), names.len() as f64);
        let widest = names.iter().map(|name| width(name)).fold(0.0, f64::max) + 10.0;
        let ticks = (0..).map(f64::from).zip(names).step_by(((count * widest / NARROWEST).ceil() as usize).max(1));
        Self { ends: [-0.5, count - 0.5], ticks: ticks.collect(), title: title.into() }
    }

    /// For coded values of a column.
    pub fn for_column(column: &Column, values: impl IntoIterator<Item = f64>) -> Self {
        let axis = column.levels().map_or_else(
            || Self::around(super::name(column.name()), values, false),
            |levels| Self::named(super::name(column.name()), levels),
        );
        let [low, high] = axis.ends;
        let date = |share: f64| {
            let days = low + share * (high - low);
            let days = if high - low > 5.0 { days.round() } else { (days * 1440.0).round() / 1440.0 };
            (days, format_date(days).chars().take(16).collect())
        };
        match (column.is_date(), high - low > 5.0) {
            (true, true) => Self { ticks: [0.15, 0.5, 0.85].map(date).into(), ..axis },
            (true, false) => Self { ticks: [0.25, 0.75].map(date).into(), ..axis },
            _ => axis,
        }
    }

    /// From 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        ((value - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0)
    }

    /// For rows of intervals, whose width is the page's to choose.
    fn percent(&self, value: f64) -> String {
        format!("{:.2}%", 2.0 + 96.0 * self.share(value))
    }

    /// An interval and its estimate.
    pub fn interval(&self, [low, high]: [f64; 2], estimate: Option<f64>, series: usize) -> Markup {
        self.strip(html! {
            g class={ "s" (series) } {
                line.range x1=(self.percent(low)) x2=(self.percent(high)) y1="8" y2="8" {}
                @if let Some(estimate) = estimate { (self.mark(estimate, series)) }
            }
        })
    }

    pub fn mark(&self, value: f64, series: usize) -> Markup {
        html! { svg.mark x=(self.percent(value)) y="8" { (dots([[0.0; 2]], series)) } }
    }

    pub fn strip(&self, marks: Markup) -> Markup {
        html! {
            svg.strip aria-hidden="true" {
                @for (value, _) in &self.ticks {
                    line.grid x1=(self.percent(*value)) x2=(self.percent(*value)) y2="16" {}
                }
                (marks)
            }
        }
    }

    /// The ticks under rows of intervals.
    pub fn scale(&self) -> Markup {
        let anchor = |value: f64, label: &str| match 300.0 * self.share(value) {
            at if at < width(label) / 2.0 - 6.0 => "start",
            at if at > 306.0 - width(label) / 2.0 => "end",
            _ => "middle",
        };
        html! {
            svg.strip aria-hidden="true" {
                @for (value, label) in &self.ticks {
                    text x=(self.percent(*value)) y="12" text-anchor=(anchor(*value, label)) { (label) }
                }
            }
            p.title.across { (printable(&self.title)) }
        }
    }
}

/// At most about so many multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
fn round_ticks(ends: [f64; 2], most: f64, are_shares: bool) -> Vec<Tick> {
    let (unit, sign) = if are_shares { (100.0, "%") } else { (1.0, "") };
    let [low, high] = ends.map(|end| unit * end);
    let power = 10f64.powf(((high - low) / most).log10().floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|first| high - low <= most * first * power).unwrap_or(10.0);
    let last_digit = (step.log10() + 1e-9).floor();
    let label = |x: f64| match x {
        0.0 => format!("0{sign}"),
        // From here on, a number is no year.
        _ if last_digit >= 0.0 && (1e4..1e7).contains(&low.abs().max(high.abs())) => format!("{}{sign}", amount(x)),
        _ if last_digit >= 6.0 && low.abs().max(high.abs()) < 1e10 => format!("{}M{sign}", amount(x / 1e6)),
        _ if last_digit >= -4.0 && low.abs().max(high.abs()) < 1e7 => format!("{x:.0$}{sign}", -last_digit as usize),
        _ => format!("{x:.0$e}{sign}", (x.abs().log10().floor() - last_digit) as usize),
    };
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    multiples.map(|at| at as f64 * step).map(|x| (x / unit, label(x))).collect()
}

/// At least that of a tick's label.
pub fn width(label: &str) -> f64 {
    label
        .chars()
        .map(|c| {
            if c.is_ascii_lowercase() && c != 'm' && c != 'w' || "0123456789.,-: ".contains(c) {
                LETTER
            } else {
                1.7 * LETTER
            }
        })
        .sum()
}
