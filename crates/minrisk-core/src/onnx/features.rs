//! Features as a graph. Each step rounds as its twin in `features` does, so that neighbours tie alike.

use minrisk_kernels::math::dot;

use super::{
    Value,
    proto::{DOUBLE, INT64},
};
use crate::{
    features::{Basis, Features, KernelMap, Part, Term, UNSEEN},
    matrix::Grid,
};

/// `columns` are coded as a matrix holds them.
pub fn feature_graph<'g>(features: &Features, columns: &[Value<'g>]) -> Value<'g> {
    let graph = columns[0].graph;
    let Features::Terms { terms, kernel, .. } = features else { return graph.join(columns) };
    let mut all: Vec<Value> = terms.iter().filter(|of| of.width() > 0).map(|of| term(of, columns)).collect();
    if all.is_empty() {
        all.push(columns[0].map("IsNaN").choose(0.0, 0.0));
    }
    let x = graph.join(&all);
    kernel.as_ref().map_or(x, |kernel| mapped(kernel, x))
}

fn term<'g>(term: &Term, columns: &[Value<'g>]) -> Value<'g> {
    let mut product: Option<(Value, usize)> = None;
    for factor in &term.factors {
        let (next, width) =
            (basis(&factor.basis, part(factor.source.part, columns[factor.source.column])), factor.basis.width());
        product = Some(match product {
            None => (next * term.scale, width),
            Some((before, count)) => (
                (before.reshape(&[0, count, 1]) * next.reshape(&[0, 1, width])).reshape(&[0, count * width]),
                count * width,
            ),
        });
    }
    product.map_or_else(|| columns[0].map("IsNaN").choose(term.scale, term.scale), |(all, _)| all)
}

fn part(part: Part, x: Value) -> Value {
    let floor = |x| Value::map(x, "Floor");
    let remainder = |x, period: f64| x - floor(x / period) * period;
    let since_march = || {
        let past = |x, period: f64| x - floor(x / period).zip("Min", 3.0) * period;
        past(remainder(past(remainder(floor(x) + 719_468.0, 146_097.0), 36_524.0), 1461.0), 365.0)
    };
    match part {
        Part::Whole => x,
        Part::Hour => floor((x - floor(x)) * 86_400.0 + 0.5) / 3600.0,
        Part::Weekday => remainder(floor(x) + 3.0, 7.0),
        Part::DayOfMonth => {
            let day = since_march();
            day - floor((floor((day * 5.0 + 2.0) / 153.0) * 153.0 + 2.0) / 5.0) + 1.0
        }
        Part::DayOfYear => since_march(),
    }
}

fn basis<'g>(basis: &Basis, x: Value<'g>) -> Value<'g> {
    let steps =
        |values: &[f64], last: f64| values.windows(2).map(|pair| pair[1] - pair[0]).chain([last]).collect::<Vec<_>>();
    // The last knot at or before x, and how far x lies toward the next.
    let locate = |knots: &Vec<f64>| {
        let within = x.map("IsNaN").choose(knots[0], x).clamp(knots[0], knots[knots.len() - 1]);
        let left = within.zip("GreaterOrEqual", knots).cast(DOUBLE).sum() - 1.0;
        let at = left.cast(INT64);
        (left, at, (within - at.look_up(knots)) / at.look_up(&steps(knots, 1.0)))
    };
    // What the basis gives for each category, a missing one and an unseen one.
    let tabulated = |count: usize| {
        let mut table = Grid::zeros(count + 2, basis.width());
        let codes = (0..count).map(|code| code as f64).chain([f64::NAN, count as f64]);
        codes.enumerate().for_each(|(row, code)| basis.emit(code, |j, value| table[(row, j)] = value));
        level(x, count).rows_of(&table)
    };
    match basis {
        Basis::Line { centre, fill } => x.map("IsNaN").choose(*fill, x) - *centre,
        Basis::Missing => x.map("IsNaN").cast(DOUBLE),
        Basis::Values(values) => x.zip("Equal", values).cast(DOUBLE),
        Basis::Curve { knots, values } => {
            let (_, at, along) = locate(knots);
            x.map("IsNaN").choose(0.0, at.look_up(values) + along * at.look_up(&steps(values, 0.0)))
        }
        Basis::Hats(knots) => {
            let ((left, _, along), positions) = (locate(knots), x.graph.counting(knots.len()));
            let right = (left + 1.0).zip("Equal", positions).choose(along, 0.0);
            x.map("IsNaN").choose(0.0, left.zip("Equal", positions).choose(along.map("Neg") + 1.0, right))
        }
        Basis::Ramps(knots) => {
            let ((left, _, along), positions) = (locate(knots), x.graph.counting(knots.len() - 1));
            x.map("IsNaN").choose(0.0, (left - positions + along).clamp(0.0, 1.0) * 2.0 - 1.0)
        }
        // A table of indicators would grow with the square of their number.
        Basis::Levels { slots, shares } => {
            let mut average = vec![0.0; shares.len()];
            basis.emit(-1.0, |j, share| average[j] = share);
            let slot = level(x, slots.len() - 1)
                .look_up(&slots.iter().chain([&UNSEEN]).map(|&slot| slot.into()).collect::<Vec<f64>>());
            let own = slot.zip("Equal", x.graph.counting(shares.len())).cast(DOUBLE);
            slot.zip("Equal", f64::from(UNSEEN)).choose(&average, own)
        }
        Basis::Table { values, width } => tabulated(values.len() / width - 1),
        Basis::Code { slots } => tabulated(slots.len() - 1),
    }
}

/// The position of a category among `count`, then of a missing one, and then of an unseen one.
fn level(x: Value, count: usize) -> Value {
    let count = count as f64;
    x.map("IsNaN").choose(count, x.zip("Less", count).choose(x, count + 1.0)).cast(INT64)
}

fn mapped<'g>(KernelMap { bandwidth, landmarks, whitener }: &KernelMap, x: Value<'g>) -> Value<'g> {
    let (squares, products) =
        (landmarks.iter().map(|row| dot(row, row)).collect::<Vec<_>>(), x.zip("MatMul", &landmarks.transposed()));
    let r = ((x * x).sum() + &squares - products - products).zip("Max", 0.0).map("Sqrt") / *bandwidth;
    let near = (r + 1.0) * r.map("Neg").map("Exp");
    whitener.as_ref().map_or(near, |whitener| near.zip("MatMul", whitener))
}
