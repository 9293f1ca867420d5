//! Whether a pass can run on a part. A part that Dask computes again may not be the one that was first seen.

use crate::{
    data::{Data, Target},
    family::naive_bayes::{Distribution, MOST_CELLS},
    matrix::Grid,
    whole::{Frame, Pass, Training},
};

pub fn suits(pass: &Pass, data: &Data) -> bool {
    let (d, k) = (data.x.columns(), data.target.width());
    let is = |grid: &Grid, shape: [usize; 2]| [grid.rows(), grid.columns()] == shape;
    let frames = |frame: &Frame| frame.shift.len() == d;
    let scores = |frame: &Frame, w: &Grid, count: usize| frames(frame) && is(w, [count, d + usize::from(frame.ones)]);
    let trains = |frame: &Frame, training: &Training, w: &Grid| match (training, &data.target) {
        (Training::Squared(output) | Training::Logistic(output) | Training::Poisson(output), _) => {
            *output < k && scores(frame, w, 1)
        }
        (Training::Softmax(present), Target::Classes { codes, .. }) => {
            let is_present = |&code: &u32| present.binary_search(&(code as usize)).is_ok();
            let ascend = present.is_sorted_by(|a, b| a < b) && present.last().is_some_and(|&last| last < k);
            ascend && (present.len() == k || codes.iter().all(is_present)) && scores(frame, w, present.len())
        }
        (Training::Softmax(_), _) => false,
    };
    match pass {
        Pass::Census => true,
        Pass::Overview(columns) => {
            let levels = columns.iter().filter_map(|column| column.0).fold(0, usize::saturating_add);
            columns.len() <= d && levels <= MOST_CELLS
        }
        Pass::Scatter(frame, origin) => frames(frame) && origin.len() <= k,
        Pass::Triangle(frame, _) => frames(frame),
        Pass::Residuals { shift, output, w, .. } => shift.len() == d && w.len() == d && *output < k,
        Pass::ClassMoments { origins, .. } | Pass::ClassScatters { origins } => is(origins, [k, d]),
        Pass::FourthMoments { centres, variances } => is(centres, [k, d]) && is(variances, [k, d]),
        Pass::Counts { kinds, starts } => kinds.len() == d && has_cells(kinds, starts, data),
        Pass::Value(frame, training, w) => trains(frame, training, w),
        Pass::Hessian { frame, training, w, share, .. } => *share > 0.0 && *share <= 1.0 && trains(frame, training, w),
        Pass::LargestScore(frame, w) => w.rows() > 0 && scores(frame, w, w.rows()),
    }
}

/// Whether each value has a cell to be counted in.
fn has_cells(kinds: &[(u8, f64)], starts: &[usize], data: &Data) -> bool {
    let fits = |(j, (&kind, ends)): (usize, (&(u8, f64), &[usize]))| match Distribution::from_numbers(kind) {
        Distribution::Gaussian => ends[1] == ends[0],
        Distribution::Categorical(_) => !data.x.column(j).iter().any(|&x| x >= (ends[1] - ends[0]) as f64),
        _ => ends[1] - ends[0] == 1,
    };
    starts.len() == kinds.len() + 1
        && starts[0] == 0
        && starts.is_sorted()
        && starts[kinds.len()].saturating_mul(data.target.width()) <= MOST_CELLS
        && kinds.iter().zip(starts.windows(2)).enumerate().all(fits)
}
