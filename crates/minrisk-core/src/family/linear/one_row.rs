//! The scores of a single row.

use minrisk_kernels::{math::sum_pairs, vectorized};

use super::Linear;
use crate::family::interface::RowAnswerer;

pub(super) fn answerer(linear: &Linear) -> RowAnswerer {
    let Linear { centre, w, offsets, link } = linear.clone();
    let (mut centred, mut scores) = (centre.clone(), offsets.clone());
    Box::new(move |row, means| {
        vectorized! {
            centred.iter_mut().zip(row).zip(&centre).for_each(|((centred, x), centre)| *centred = x - centre);
            for (k, (score, offset)) in scores.iter_mut().zip(&offsets).enumerate() {
                let sum = sum_pairs(&centred, w.row(k), |x, w| x * w);
                *score = if sum.is_finite() { sum + offset } else { f64::NAN };
            }
        }
        link.row_means(&mut scores, means);
    })
}
