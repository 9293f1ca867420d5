//! The search for neighbours as part of an ONNX graph.

use minrisk_kernels::math::dot;

use crate::{
    error::{Result, ensure},
    matrix::Grid,
    neighbors::{Index, Metric},
    onnx::{Value, proto::DOUBLE},
};

/// A file holds at most 2 GB.
const MOST_VALUES: usize = 200_000_000;

/// The distances and the positions of each row's neighbours. A row at a time keeps the memory small, and the sums run
/// in the order of `sum_pairs`.
pub fn nearest_graph<'g>(index: &Index, count: usize, mut x: Value<'g>) -> Result<[Value<'g>; 2]> {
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
    let [sums, rows] = padded.for_each_row(&[d.div_ceil(8), 8, 1], count, |query| {
        let at = |tensor: Value<'g>, position: usize| graph.integers(&[], vec![position as i64]).look_up(tensor);
        let eight = |first: usize| {
            let gaps = at(query, first / 8)
                - &Grid::from_fn(8, n, |lane, i| points[i].get(first + lane).copied().unwrap_or(0.0));
            if index.metric == Metric::Manhattan { gaps.map("Abs") } else { gaps * gaps }
        };
        let lanes = (0..d).step_by(8).map(eight).reduce(|sums, terms| sums + terms).expect("a column");
        let s: [Value; 8] = std::array::from_fn(|lane| at(lanes, lane));
        (((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))).lowest(count)
    });
    Ok([if index.metric == Metric::Euclidean { sums.map("Sqrt") } else { sums }, rows])
}
