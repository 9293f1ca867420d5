//! For one or two columns, the fitted curve or the decision regions, with some of the rows.

use maud::{Markup, html};
use minrisk::{Column, Matrix, Model};

use super::chart::{Axis, Plot, SERIES, legend};
use super::{card, name};
use crate::summary::text::figure;

/// Along an axis of numbers.
const STEPS: usize = 90;
const MOST_LEVELS: usize = 12;
const SHADES: usize = 8;

pub fn draw(model: &Model, points: &[[f64; 3]]) -> Option<Markup> {
    let columns = model.columns();
    if points.is_empty()
        || columns.iter().any(|column| column.levels().is_some_and(|levels| levels.len() > MOST_LEVELS))
    {
        return None;
    }
    let axis = |j: usize| Axis::of(&columns[j], points.iter().map(|point| point[j]));
    let across = cells(&columns[0], &axis(0));
    if columns.len() == 1 && model.labels().is_empty() {
        return curve(model, points, axis(0), &across);
    }
    let y = if columns.len() == 2 { axis(1) } else { Axis::around("probability", [0.0, 1.0], true) };
    let down = if columns.len() == 2 { cells(&columns[1], &y) } else { vec![[0.0, y.ends[0], y.ends[1]]] };
    let plot = Plot::new(axis(0), y);
    let grid: Vec<f64> =
        down.iter().flat_map(|y| across.iter().flat_map(|x| [x[0], y[0]].into_iter().take(columns.len()))).collect();
    let predictions = model.predict(&Matrix::by_rows(grid, columns.len()).ok()?).ok()?;
    // The cells of one kind, with neighbours in a row joined.
    let area = |kinds: &[usize], kind: usize| {
        let mut path = String::new();
        for (row, y) in kinds.chunks(across.len()).zip(&down) {
            let cells: Vec<_> = row.iter().zip(&across).collect();
            for run in cells.chunk_by(|a, b| a.0 == b.0).filter(|run| *run[0].0 == kind) {
                path += &plot.rectangle([[run[0].1[1], y[1]], [run[run.len() - 1].1[2], y[2]]]);
            }
        }
        path
    };
    if model.labels().is_empty() {
        let answers: Vec<f64> = predictions.numbers().iter().step_by(model.targets().len()).copied().collect();
        let [low, high] = [f64::min, f64::max].map(|end| answers.iter().copied().fold(f64::NAN, end));
        let shades: Vec<usize> =
            answers.iter().map(|a| (((a - low) / (high - low) * SHADES as f64) as usize).min(SHADES - 1)).collect();
        let marks = html! {
            @for shade in 0..SHADES { path.region.s0 style=(format!("opacity:{:.2}", 0.04 + 0.11 * shade as f64)) d=(area(&shades, shade)) {} }
            g.plain { (plot.cloud(points.iter().map(|&[x, y, _]| [x, y]))) }
        };
        let caption = format!(
            "The answer for {} runs from {} where the colour is faintest to {} where it is strongest. Dots are rows.",
            name(&model.targets()[0]),
            figure(low),
            figure(high)
        );
        return Some(card("The fitted surface", &caption, plot.draw(marks)));
    }
    let (answers, classes) = (predictions.labels(), model.labels().len());
    let names: indexmap::IndexSet<&str> =
        model.labels().iter().map(String::as_str).chain(answers.iter().copied()).collect();
    let kinds: Vec<usize> = answers.iter().filter_map(|answer| names.get_index_of(answer)).collect();
    let (p, of_class) =
        (predictions.probabilities(), |class: usize| points.iter().filter(move |point| point[2] as usize == class));
    let marks = html! {
        @for kind in 0..names.len().min(MOST_LEVELS * SERIES) { path class={ "region s" (kind % SERIES) } d=(area(&kinds, kind)) {} }
        @for class in 0..classes.min(if columns.len() == 2 { MOST_LEVELS * SERIES } else { SERIES }) {
            @if columns.len() == 2 {
                (plot.dots(of_class(class).map(|&[x, y, _]| [x, y]), class))
            } @else {
                @let curve = across.iter().zip(p.chunks(classes)).map(|(x, p)| [x[0], p[class]]);
                (plot.line(curve.clone(), class))
                (plot.dots(curve.step_by(across.len().div_ceil(MOST_LEVELS)), class))
            }
        }
    };
    let more = if names.len() > SERIES { " With so many answers, the colours repeat." } else { "" };
    let shown =
        if columns.len() == 2 { "marks are rows of each class" } else { "curves are the classes' probabilities" };
    let picture = html! { (plot.draw(marks)) (legend(names.iter().take(SERIES), columns.len() == 1)) };
    Some(card("Decision regions", &format!("The background is the model's answer, and {shown}.{more}"), picture))
}

/// The middle and the two edges of each cell along an axis.
fn cells(column: &Column, Axis { ends: [low, high], .. }: &Axis) -> Vec<[f64; 3]> {
    let count = column.levels().map_or(STEPS, <[String]>::len);
    (0..count)
        .map(|at| [0.5, 0.0, 1.0].map(|within| low + (at as f64 + within) * ((high - low) / count as f64)))
        .collect()
}

fn curve(model: &Model, points: &[[f64; 3]], x: Axis, across: &[[f64; 3]]) -> Option<Markup> {
    let (places, k) = (across.iter().map(|cell| cell[0]).collect::<Vec<_>>(), model.targets().len());
    let predictions = model.predict(&Matrix::by_rows(&places, 1).ok()?).ok()?;
    let curve: Vec<[f64; 2]> =
        places.iter().zip(predictions.numbers().iter().step_by(k)).map(|(&x, &y)| [x, y]).collect();
    let ends = predictions.intervals(0.9).unwrap_or_default();
    let band: Vec<[f64; 3]> =
        places.iter().zip(ends.iter().step_by(k)).map(|(&x, &[low, high])| [x, low, high]).collect();
    let heights = points.iter().map(|point| point[2]).chain(curve.iter().map(|at| at[1]));
    let plot = Plot::new(x, Axis::around(name(&model.targets()[0]), heights, false));
    let marks = html! { (plot.band(&band, 1)) (plot.cloud(points.iter().map(|&[x, _, y]| [x, y]))) g.solid { (plot.line(curve, 1)) } };
    let caption =
        if band.is_empty() { "Dots are rows." } else { "Dots are rows. The band should hold nine new ones in ten." };
    Some(card("The fitted curve", caption, plot.draw(marks)))
}
