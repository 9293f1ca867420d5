//! Axes, plots and rows of intervals, as SVG. Only ticks are drawn as text: what may be long is left to HTML to wrap.

use maud::{Markup, html};
use minrisk::Column;

use crate::printable;
use crate::table::format_date;

const SIZE: [f64; 2] = [360.0, 230.0];
/// No letter of a tick is wider.
const LETTER: f64 = 7.0;
/// Each series has a colour, a dash and a shape of its own.
pub const SERIES: usize = 7;
const SHAPES: [&str; SERIES] = [
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
    "m0-4.2l4 7h-8z",
    "m-3-3h6v6h-6z",
    "m0-4.3l4.3 4.3-4.3 4.3-4.3-4.3z",
    "m0 4.2l4-7h-8z",
    "m-1.3-4h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7v-2.6h2.7z",
    "m4.2 0l-7 4v-8z",
];

pub struct Axis {
    pub ends: [f64; 2],
    pub ticks: Vec<(f64, String)>,
    pub title: String,
}

impl Axis {
    /// Around these values, with round ticks. Shares are shown as percentages.
    pub fn around(title: impl Into<String>, values: impl IntoIterator<Item = f64>, are_shares: bool) -> Self {
        let finite = values.into_iter().filter(|x| x.is_finite());
        let [low, high] = finite
            .fold(None, |ends, x| Some(ends.map_or([x; 2], |[a, b]: [f64; 2]| [a.min(x), b.max(x)])))
            .unwrap_or([0.0; 2]);
        let size = low.abs().max(high.abs());
        let span = if high - low > 1e-9 * size.max(1e-200) { high - low } else { size.max(1e-2) };
        let (ends, unit) = (
            [low.min(high - span * f64::from(low != 0.0)) - 0.03 * span, high.max(low + span) + 0.03 * span],
            if are_shares { 100.0 } else { 1.0 },
        );
        let ticks = |most: f64| {
            let power = (unit * (ends[1] - ends[0]) / most).log10().floor();
            let step = [1.0, 2.0, 5.0, 10.0]
                .map(|first| first * 10f64.powf(power))
                .into_iter()
                .find(|step| unit * (ends[1] - ends[0]) / step <= most)?;
            let last = (step.log10() + 1e-9).floor();
            let label = |x: f64| match () {
                () if x == 0.0 => "0".into(),
                () if last >= -4.0 && unit * size < 1e7 => format!("{x:.0$}", (-last).max(0.0) as usize),
                () => format!("{x:.0$e}", (x.abs().log10().floor() - last).max(0.0) as usize),
            };
            let all = (unit * ends[0] / step).ceil() as i64..=(unit * ends[1] / step).floor() as i64;
            Some(
                all.map(|at| (at as f64 * step / unit, label(at as f64 * step) + if are_shares { "%" } else { "" }))
                    .collect::<Vec<_>>(),
            )
        };
        let fits = |ticks: &Vec<(f64, String)>| {
            ticks.windows(2).all(|pair| {
                260.0 * (pair[1].0 - pair[0].0) / (ends[1] - ends[0]) > 1.5 * width(&pair[0].1).max(width(&pair[1].1))
            })
        };
        Self {
            ends,
            ticks: [6.0, 4.0, 2.0].into_iter().filter_map(ticks).find(fits).unwrap_or_default(),
            title: title.into(),
        }
    }

    /// With these names at 0, 1, 2 and so on, of which as many are shown as there is room for.
    pub fn named(title: impl Into<String>, names: &[String]) -> Self {
        let room = (36 / names.len().max(1)).clamp(7, 11);
        let cut = |name: &String| {
            let mut name = printable(&name.chars().take(40).collect::<String>());
            while width(&name) > room as f64 * LETTER {
                name = name
                    .trim_end_matches('…')
                    .chars()
                    .rev()
                    .skip(1)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev()
                    .chain(['…'])
                    .collect();
            }
            name
        };
        let names: Vec<String> = names.iter().map(cut).collect();
        let widest = names.iter().map(|name| width(name)).fold(0.0, f64::max) + 10.0;
        let ticks = (0..)
            .map(f64::from)
            .zip(names.clone())
            .step_by(((names.len() as f64 * widest / 270.0).ceil() as usize).max(1));
        Self { ends: [-0.5, names.len() as f64 - 0.5], ticks: ticks.collect(), title: title.into() }
    }

    /// For coded values of a column.
    pub fn of(column: &Column, values: impl IntoIterator<Item = f64>) -> Self {
        let axis = column
            .levels()
            .map_or_else(|| Self::around(column.name(), values, false), |levels| Self::named(column.name(), levels));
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
    fn share(&self, value: f64) -> f64 {
        ((value - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0)
    }

    /// For rows of intervals, whose width is the page's to choose.
    pub fn percent(&self, value: f64) -> String {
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
                @for (value, _) in &self.ticks { line.grid x1=(self.percent(*value)) x2=(self.percent(*value)) y2="16" {} }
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
                @for (value, label) in &self.ticks { text x=(self.percent(*value)) y="12" text-anchor=(anchor(*value, label)) { (label) } }
            }
            p.title.across { (printable(&self.title)) }
        }
    }
}

pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    /// The left and the right, then the bottom and the top, of the frame.
    frame: [[f64; 2]; 2],
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        let left = y.ticks.iter().map(|(_, label)| width(label)).fold(14.0, f64::max) + 6.0;
        Self { x, y, frame: [[left, SIZE[0] - 6.0], [SIZE[1] - 22.0, 8.0]] }
    }

    pub fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let along = |[from, to]: [f64; 2], share: f64| (10.0 * (from + share * (to - from))).round() / 10.0;
        [along(self.frame[0], self.x.share(x)), along(self.frame[1], self.y.share(y))]
    }

    fn path(&self, points: impl IntoIterator<Item = [f64; 2]>) -> String {
        let steps = points.into_iter().filter(|point| !point[1].is_nan()).map(|point| self.at(point)).enumerate();
        steps.map(|(at, [x, y])| format!("{}{x} {y}", if at == 0 { 'M' } else { 'L' })).collect()
    }

    pub fn line(&self, points: impl IntoIterator<Item = [f64; 2]>, series: usize) -> Markup {
        html! { path class={ "line s" (series) } d=(self.path(points)) {} }
    }

    /// A thin line to compare with.
    pub fn guide(&self, ends: [[f64; 2]; 2]) -> Markup {
        html! { path.guide d=(self.path(ends)) {} }
    }

    pub fn dots(&self, points: impl IntoIterator<Item = [f64; 2]>, series: usize) -> Markup {
        dots(points.into_iter().map(|point| self.at(point)), series)
    }

    pub fn curve(&self, points: &[[f64; 2]], series: usize) -> Markup {
        html! { (self.line(points.iter().copied(), series)) (self.dots(points.iter().copied(), series)) }
    }

    /// Many points, each faint.
    pub fn cloud(&self, points: impl IntoIterator<Item = [f64; 2]>) -> Markup {
        html! { g.cloud.s0 { @for [x, y] in points.into_iter().map(|point| self.at(point)) { circle cx=(x) cy=(y) r="2.2" {} } } }
    }

    /// Between a low and a high value at each x.
    pub fn band(&self, points: &[[f64; 3]], series: usize) -> Markup {
        let (lows, highs) =
            (points.iter().map(|&[x, low, _]| [x, low]), points.iter().rev().map(|&[x, _, high]| [x, high]));
        html! { path class={ "band s" (series) } d=(self.path(lows.chain(highs))) {} }
    }

    /// The outline of a rectangle, by two opposite corners.
    pub fn rectangle(&self, corners: [[f64; 2]; 2]) -> String {
        let [[left, bottom], [right, top]] = corners.map(|corner| self.at(corner));
        format!("M{left} {bottom}H{right}V{top}H{left}z")
    }

    pub fn draw(&self, marks: Markup) -> Markup {
        let [[left, right], [bottom, top]] = self.frame;
        html! {
            p.title { (printable(&self.y.title)) }
            svg.plot viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" aria-label={ (self.y.title) " against " (self.x.title) } {
                @for (value, label) in &self.y.ticks {
                    @let y = self.at([0.0, *value])[1];
                    line.grid x1=(left) x2=(right) y1=(y) y2=(y) {}
                    text x=(left - 5.0) y=(y + 4.0) text-anchor="end" { (label) }
                }
                @for (value, label) in &self.x.ticks {
                    @let x = self.at([*value, 0.0])[0];
                    line.grid x1=(x) x2=(x) y1=(top) y2=(bottom) {}
                    text x=(x.clamp(width(label) / 2.0, SIZE[0] - width(label) / 2.0)) y=(bottom + 18.0) text-anchor="middle" { (label) }
                }
                (marks)
            }
            p.title.across { (printable(&self.x.title)) }
        }
    }
}

fn dots(points: impl IntoIterator<Item = [f64; 2]>, series: usize) -> Markup {
    let path: String = points.into_iter().map(|[x, y]| format!("M{x} {y}{}", SHAPES[series % SERIES])).collect();
    html! { path class={ "dots s" (series % SERIES) } d=(path) {} }
}

/// The names of the series, in order.
pub fn legend(names: impl IntoIterator<Item = impl AsRef<str>>, has_lines: bool) -> Markup {
    html! {
        ul.legend {
            @for (series, name) in names.into_iter().enumerate() {
                li {
                    svg viewBox="0 0 30 12" aria-hidden="true" {
                        @if has_lines { path class={ "line s" (series) } d="M0 6H30" {} }
                        (dots([[15.0, 6.0]], series))
                    }
                    (super::name(name.as_ref()))
                }
            }
        }
    }
}

fn width(label: &str) -> f64 {
    label
        .chars()
        .map(|c| {
            if c.is_ascii_lowercase() && c != 'm' && c != 'w' || "0123456789.-: ".contains(c) {
                LETTER
            } else {
                1.7 * LETTER
            }
        })
        .sum()
}
