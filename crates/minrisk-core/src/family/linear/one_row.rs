//! The scores of a single row.

use minrisk_kernels::{math::total, vectorized};

use super::Linear;
use crate::family::interface::RowAnswerer;

pub(super) fn answerer(linear: &Linear) -> RowAnswerer {
    let Linear { centre, w, offsets, link } = linear.clone();
    let mut scores = offsets.clone();
    Box::new(move |row, means| {
        vectorized! {
            for (k, (score, offset)) in scores.iter_mut().zip(&offsets).enumerate() {
                let sum = centred_product(row, &centre, w.row(k));
                *score = if sum.is_finite() { sum + offset } else { f64::NAN };
            }
            link.row_means(&mut scores, means);
        }
    })
}

/// (row − centre)·w. Nothing is stored on the way, as reading it back would take longer than a short row's products.
#[inline(always)]
fn centred_product(row: &[f64], centre: &[f64], w: &[f64]) -> f64 {
    let [(row, row_rest), (centre, centre_rest), (w, w_rest)] =
        [row.as_chunks::<8>(), centre.as_chunks(), w.as_chunks()];
    let (mut sums, mut rest) = ([0.0; 8], 0.0);
    for ((x, centre), w) in row.iter().zip(centre).zip(w) {
        for lane in 0..8 {
            sums[lane] += (x[lane] - centre[lane]) * w[lane];
        }
    }
    for ((x, centre), w) in row_rest.iter().zip(centre_rest).zip(w_rest) {
        rest += (x - centre) * w;
    }
    total(sums) + rest
}
