//! The fitted forms as graphs. Each gives log probabilities, or the Bayes action for numbers.

use super::{
    graph::Value,
    proto::{DOUBLE, INT64},
};
use crate::{
    data::Target,
    decide::Loss,
    error::{Result, ensure, invalid},
    matrix::{Grid, kernels::math::dot},
    predictor::{
        ClassGaussian, Gaussian, IMPOSSIBLE, Linear, Link, Naive, NaiveColumn, Neighbors, Predictor, neighbors::Metric,
    },
    risk::{Calibration, STRONGEST},
};

/// A file holds at most 2 GB.
const MOST_VALUES: usize = 200_000_000;

pub fn answer<'g>(predictor: &Predictor, x: Value<'g>, loss: &Loss) -> Result<Value<'g>> {
    Ok(match predictor {
        Predictor::Linear(form) => linear(form, x),
        Predictor::Naive(form) => naive(form, x),
        Predictor::Gaussian(form) => gaussian(form, x),
        Predictor::Neighbors(form) => neighbors(form, x, loss)?,
    })
}

fn linear<'g>(Linear { centre, w, offsets, link }: &Linear, x: Value<'g>) -> Value<'g> {
    let scores = (x - centre).zip("MatMul", &w.transposed())
        + &offsets.iter().map(|offset| offset.max(-1e300)).collect::<Vec<_>>();
    match link {
        Link::Identity => scores,
        Link::Exp => scores.zip("Min", 709.0).map("Exp"),
        Link::Logit => from_log_odds(scores),
        Link::Softmax => scores.normalized(),
        Link::Simplex => {
            // The level is the largest of (the sum of the j highest − 1)/j.
            let below = scores - scores.extreme("ReduceMax");
            let sums = below.map("Neg").lowest(w.rows())[0].running_sums();
            let level = ((sums + 1.0) / (x.graph.counting(w.rows()) + 1.0)).extreme("ReduceMin");
            (below + level).zip("Max", 0.0).map("Log")
        }
    }
}

fn from_log_odds(odds: Value) -> Value {
    odds.graph.join(&[log_sigmoid(odds.map("Neg")), log_sigmoid(odds)])
}

fn log_sigmoid(x: Value) -> Value {
    x.zip("Min", 0.0) - (x.map("Abs").map("Neg").map("Exp") + 1.0).map("Log")
}

fn naive<'g>(Naive { log_priors, columns }: &Naive, x: Value<'g>) -> Value<'g> {
    let (k, possible) =
        (log_priors.len(), |logs: &[f64]| logs.iter().map(|log| log.max(IMPOSSIBLE)).collect::<Vec<_>>());
    let term = |(j, column): (usize, &NaiveColumn)| match column {
        NaiveColumn::Constant => None,
        NaiveColumn::Gaussian { centre, means, variances } => {
            let (gap, logs) =
                (x.column(j) - *centre - means, variances.iter().map(|variance| variance.ln()).collect::<Vec<_>>());
            Some((gap * gap / variances + &logs) * -0.5)
        }
        NaiveColumn::Count { log_shares } => Some(x.column(j) * &possible(log_shares)),
        NaiveColumn::Bernoulli { threshold, log_above, log_below } => {
            Some(x.column(j).zip("Greater", *threshold).choose(&possible(log_above), &possible(log_below)))
        }
        NaiveColumn::Categorical { log_shares } => {
            let count = log_shares.len() / k;
            let table = Grid::from_rows(&[possible(log_shares), vec![0.0; k]].concat(), count + 1, k);
            Some(x.column(j).zip("Min", count as f64).cast(INT64).rows_of(&table))
        }
    };
    columns
        .iter()
        .enumerate()
        .filter_map(term)
        .fold(x.column(0) * 0.0 + log_priors, |sum, term| sum + term)
        .normalized()
}

fn gaussian<'g>(Gaussian { centre, classes }: &Gaussian, x: Value<'g>) -> Value<'g> {
    let centred = x - centre;
    let score = |ClassGaussian { mean, whitener, offset }: &ClassGaussian| {
        let white = (centred - mean).zip("MatMul", &whitener.transposed());
        (white * white).sum() * -0.5 + *offset
    };
    x.graph.join(&classes.iter().map(score).collect::<Vec<_>>()).normalized()
}

fn neighbors<'g>(form: &Neighbors, x: Value<'g>, loss: &Loss) -> Result<Value<'g>> {
    let (graph, count) = (x.graph, form.count);
    let [distances, rows] = nearest(form, x)?;
    let least = distances.column(0);
    let mut votes = distances
        .zip("Equal", least)
        .choose(1.0, if form.by_distance { least / distances } else { graph.doubles(&[], vec![1.0]) });
    if let Some(weights) = &form.weights {
        votes = votes * rows.look_up(weights);
    }
    let shares = votes / votes.sum();
    if let Target::Classes { codes, labels } = &form.target {
        let classes =
            rows.look_up(&codes.iter().map(|&code| code.into()).collect::<Vec<f64>>()).reshape(&[0, count, 1]);
        let each = classes.zip("Equal", graph.counting(labels.len())).choose(shares.reshape(&[0, count, 1]), 0.0);
        // Running sums add in order, so that equal votes are equal.
        return Ok(each.running_sums().column(count - 1).reshape(&[0, labels.len()]).map("Log"));
    }
    let best = |output: usize| {
        let values = rows.look_up(&form.target.output(output).into_owned());
        let Some(level) = quantile_level(loss)? else { return Ok((values * shares).sum()) };
        let [sorted, order] = values.lowest(count);
        let reached =
            shares.with("GatherElements", &[order], &[("axis", 1)]).running_sums().zip("GreaterOrEqual", level - 1e-12);
        Ok(reached.choose(sorted, sorted.column(count - 1)).extreme("ReduceMin"))
    };
    Ok(graph.join(&(0..form.target.width()).map(best).collect::<Result<Vec<_>>>()?))
}

/// Of the Bayes action for numbers, unless that is the mean.
pub fn quantile_level(loss: &Loss) -> Result<Option<f64>> {
    match loss {
        Loss::Absolute => Ok(Some(0.5)),
        Loss::Pinball(level) => Ok(Some(*level)),
        Loss::User(_) => Err(invalid!("a loss function is code, and cannot be exported; decide by a named loss")),
        _ => Ok(None),
    }
}

/// The distances and the positions of each row's neighbours. A row at a time keeps the memory small, and the sums run
/// in the order of `sum_pairs`.
fn nearest<'g>(Neighbors { index, count, .. }: &Neighbors, mut x: Value<'g>) -> Result<[Value<'g>; 2]> {
    let (graph, n, mut d) = (x.graph, index.points.rows(), index.points.columns());
    ensure!(n * (d + 8) <= MOST_VALUES, "{n} rows of {d} features do not fit in an ONNX file; use another model");
    let mut points: Vec<Vec<f64>> = (0..n).map(|i| index.points.row(i)).collect();
    if index.metric == Metric::Cosine {
        // Unit rows, where a row of zeros points along an axis of its own side.
        for row in &mut points {
            let length = dot(row, row).sqrt();
            row.iter_mut().for_each(|x| *x /= length.max(f64::MIN_POSITIVE));
            row.extend([f64::from(length == 0.0), 0.0]);
        }
        let length = (x * x).sum().map("Sqrt");
        (x, d) = (
            graph.join(&[
                x / length.zip("Max", f64::MIN_POSITIVE),
                length * 0.0,
                length.zip("Equal", 0.0).cast(DOUBLE),
            ]),
            d + 2,
        );
    }
    let padded = x.zip("Pad", graph.integers(&[4], vec![0, 0, 0, (d.next_multiple_of(8) - d) as i64]));
    let [sums, rows] = padded.for_each_row(&[d.div_ceil(8), 8, 1], *count, |query| {
        let at = |tensor: Value<'g>, position: usize| graph.integers(&[], vec![position as i64]).look_up(tensor);
        let eight = |first: usize| {
            let gaps = at(query, first / 8)
                - &Grid::from_fn(8, n, |lane, i| points[i].get(first + lane).copied().unwrap_or(0.0));
            if index.metric == Metric::Manhattan { gaps.map("Abs") } else { gaps * gaps }
        };
        let lanes = (0..d).step_by(8).map(eight).reduce(|sums, terms| sums + terms).expect("a column");
        let s: [Value; 8] = std::array::from_fn(|lane| at(lanes, lane));
        (((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))).lowest(*count)
    });
    Ok([if index.metric == Metric::Euclidean { sums.map("Sqrt") } else { sums }, rows])
}

pub fn calibrated<'g>(
    Calibration { offset, slopes: [a, b, c] }: &Calibration,
    log_p: Value<'g>,
    classes: usize,
) -> Value<'g> {
    let log_p = if classes == 2 { log_p.column(1) } else { log_p };
    let p = log_p.zip("Max", -700.0).map("Exp");
    let z = (log_p + (p / (p.map("Neg") + 1.0).zip("Max", 1e-15) + 1.0).map("Log")).clamp(-STRONGEST, STRONGEST);
    let asinh = (z.map("Abs") + (z * z + 1.0).map("Sqrt")).map("Log") * z.map("Sign");
    let odds = z * *a + asinh * *b + p * *c + *offset;
    if classes == 2 { from_log_odds(odds) } else { log_sigmoid(odds).normalized() }
}
