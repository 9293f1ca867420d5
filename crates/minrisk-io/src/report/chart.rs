//! Plots, as SVG. Only ticks are drawn as text: what may be long is left to HTML to wrap.

use maud::{Markup, html};

use super::axis::{Axis, width};
use super::marks::dots;
use crate::printable;

const SIZE: [f64; 2] = [360.0, 230.0];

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
        let places = points.into_iter().map(|point| self.at(point));
        html! { g.cloud.s0 { @for [x, y] in places { circle cx=(x) cy=(y) r="2.2" {} } } }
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
            @let description = format!("{} against {}", self.y.title, self.x.title);
            svg.plot viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" aria-label=(printable(&description)) {
                @for (value, label) in &self.y.ticks {
                    @let y = self.at([0.0, *value])[1];
                    line.grid x1=(left) x2=(right) y1=(y) y2=(y) {}
                    text x=(left - 5.0) y=(y + 4.0) text-anchor="end" { (label) }
                }
                @for (value, label) in &self.x.ticks {
                    @let x = self.at([*value, 0.0])[0];
                    line.grid x1=(x) x2=(x) y1=(top) y2=(bottom) {}
                    @let within = x.max(width(label) / 2.0).min(SIZE[0] - width(label) / 2.0);
                    text x=(within) y=(bottom + 18.0) text-anchor="middle" { (label) }
                }
                (marks)
            }
            p.title.across { (printable(&self.x.title)) }
        }
    }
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
