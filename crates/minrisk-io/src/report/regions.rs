//! For one or two columns, the fitted curve or the decision regions, with some of the rows.

use indexmap::IndexSet;
use maud::{Markup, html};
use minrisk::{Column, Matrix, Model, Predictions};

use super::axis::Axis;
use super::chart::{Plot, legend};
use super::marks::SERIES;
use super::{card, name};
use crate::summary::text::figure;

/// Along an axis of numbers.
const STEPS: usize = 90;
const MOST_LEVELS: usize = 12;
const SHADES: usize = 8;

/// The middle and the two edges of a cell along an axis.
type Span = [f64; 3];

/// A plot in cells, with the model's answer for the middle of each, row after row.
struct Grid {
    plot: Plot,
    across: Vec<Span>,
    down: Vec<Span>,
    predictions: Predictions<'static>,
}

pub fn draw(model: &Model, points: &[[f64; 3]]) -> Option<Markup> {
    let columns = model.columns();
    let has_many_levels = |column: &Column| column.levels().is_some_and(|levels| levels.len() > MOST_LEVELS);
    if points.is_empty() || columns.iter().any(has_many_levels) {
        return None;
    }
    let axis = |j: usize| Axis::for_column(&columns[j], points.iter().map(|point| point[j]));
    let across = cells(&columns[0], &axis(0));
    if columns.len() == 1 && model.labels().is_empty() {
        return curve(model, points, axis(0), &across);
    }
    let y = if columns.len() == 2 { axis(1) } else { Axis::around("probability", [0.0, 1.0], true) };
    let down = if columns.len() == 2 { cells(&columns[1], &y) } else { vec![[0.0, y.ends[0], y.ends[1]]] };
    let middles = down.iter().flat_map(|y| across.iter().flat_map(|x| [x[0], y[0]].into_iter().take(columns.len())));
    let predictions = model.predict(&Matrix::by_rows(middles.collect::<Vec<_>>(), columns.len()).ok()?).ok()?;
    let grid = Grid { plot: Plot::new(axis(0), y), across, down, predictions };
    Some(if model.labels().is_empty() { grid.surface(model, points) } else { grid.regions(model, points) })
}

impl Grid {
    /// The outline of the cells of one kind, with neighbours in a row joined.
    fn area(&self, kinds: &[usize], kind: usize) -> String {
        let mut path = String::new();
        for (row, y) in kinds.chunks(self.across.len()).zip(&self.down) {
            let cells: Vec<_> = row.iter().zip(&self.across).collect();
            for run in cells.chunk_by(|a, b| a.0 == b.0).filter(|run| *run[0].0 == kind) {
                path += &self.plot.rectangle([[run[0].1[1], y[1]], [run[run.len() - 1].1[2], y[2]]]);
            }
        }
        path
    }

    fn surface(&self, model: &Model, points: &[[f64; 3]]) -> Markup {
        let answers = || self.predictions.numbers().iter().step_by(model.targets().len()).copied();
        let [low, high] = [f64::min, f64::max].map(|end| answers().fold(f64::NAN, end));
        let shade = |answer: f64| (((answer - low) / (high - low) * SHADES as f64) as usize).min(SHADES - 1);
        let shades: Vec<usize> = answers().map(shade).collect();
        let marks = html! {
            @for at in 0..SHADES {
                path.region.s0 style=(format!("opacity:{:.2}", 0.04 + 0.11 * at as f64)) d=(self.area(&shades, at)) {}
            }
            g.plain { (self.plot.cloud(points.iter().map(|&[x, y, _]| [x, y]))) }
        };
        let (target, [low, high]) = (name(&model.targets()[0]), [low, high].map(figure));
        let caption =
            format!("From faint to strong, the answer for {target} runs from {low} to {high}. Dots are rows.");
        card("The fitted surface", &caption, self.plot.draw(marks))
    }

    fn regions(&self, model: &Model, points: &[[f64; 3]]) -> Markup {
        let Self { plot, across, predictions, .. } = self;
        let (answers, classes, is_plane) = (predictions.labels(), model.labels(), model.columns().len() == 2);
        let names: IndexSet<&str> = classes.iter().map(String::as_str).chain(answers.iter().copied()).collect();
        let kinds: Vec<usize> = answers.iter().filter_map(|answer| names.get_index_of(answer)).collect();
        let rows =
            |class: usize| points.iter().filter(move |point| point[2] as usize == class).map(|&[x, y, _]| [x, y]);
        let p = predictions.probabilities();
        let marks = html! {
            @for kind in kinds.iter().collect::<IndexSet<_>>() {
                path class={ "region s" (kind % SERIES) } d=(self.area(&kinds, *kind)) {}
            }
            @if is_plane {
                @for class in 0..classes.len() { (plot.dots(rows(class), class)) }
            } @else {
                @for class in 0..classes.len().min(SERIES) {
                    @let curve = across.iter().zip(p.chunks(classes.len())).map(|(x, p)| [x[0], p[class]]);
                    (plot.line(curve.clone(), class))
                    (plot.dots(curve.step_by(across.len().div_ceil(MOST_LEVELS)), class))
                }
            }
        };
        let more = if names.len() > SERIES { " With so many answers, the colours repeat." } else { "" };
        let shown = if is_plane { "marks are rows of each class" } else { "curves are the classes' probabilities" };
        let picture = html! { (plot.draw(marks)) (legend(names.iter().take(SERIES), !is_plane)) };
        card("Decision regions", &format!("The background is the model's answer, and {shown}.{more}"), picture)
    }
}

fn cells(column: &Column, Axis { ends: [low, high], .. }: &Axis) -> Vec<Span> {
    let count = column.levels().map_or(STEPS, <[String]>::len);
    (0..count)
        .map(|at| [0.5, 0.0, 1.0].map(|within| low + (at as f64 + within) * ((high - low) / count as f64)))
        .collect()
}

fn curve(model: &Model, points: &[[f64; 3]], x: Axis, across: &[Span]) -> Option<Markup> {
    let (places, k) = (across.iter().map(|cell| cell[0]).collect::<Vec<_>>(), model.targets().len());
    let predictions = model.predict(&Matrix::by_rows(&places, 1).ok()?).ok()?;
    let curve: Vec<[f64; 2]> =
        places.iter().zip(predictions.numbers().iter().step_by(k)).map(|(&x, &y)| [x, y]).collect();
    let ends = predictions.intervals(0.9).unwrap_or_default();
    let band: Vec<[f64; 3]> =
        places.iter().zip(ends.iter().step_by(k)).map(|(&x, &[low, high])| [x, low, high]).collect();
    let heights = points.iter().map(|point| point[2]).chain(curve.iter().map(|at| at[1]));
    let plot = Plot::new(x, Axis::around(name(&model.targets()[0]), heights, false));
    let marks = html! {
        (plot.band(&band, 1))
        (plot.cloud(points.iter().map(|&[x, _, y]| [x, y])))
        g.solid { (plot.line(curve, 1)) }
    };
    let caption =
        if band.is_empty() { "Dots are rows." } else { "Dots are rows. The band should hold nine new ones in ten." };
    Some(card("The fitted curve", caption, plot.draw(marks)))
}
