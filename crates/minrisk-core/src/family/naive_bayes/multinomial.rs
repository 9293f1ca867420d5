//! The scores of rows whose columns are all counts: one product with a table of logarithms.

use std::hint::black_box;

use minrisk_kernels::{
    on_huge_pages,
    parallel::{block_rows, fill},
    vectorized,
};

use super::posterior::{IMPOSSIBLE, to_scale};
use crate::{
    error::Result,
    matrix::Matrix,
    stats::{Scale, checked, not_infinite},
};

/// The classes that one sweep over a row serves. Their sums stay in registers.
const BAND: usize = 12;

/// ln P(x, class) for each row, or the posterior. `log_share(column, class)` is ln θ.
pub fn multinomial_scores(
    x: &Matrix,
    log_priors: &[f64],
    log_share: &(dyn Fn(usize, usize) -> f64 + Sync),
    scale: Scale,
) -> Result<Vec<f64>> {
    let (k, d) = (log_priors.len(), x.columns());
    // Rows lie close together to spare the cache, so a band may read into the next row. Those sums are not used.
    let mut table = on_huge_pages(vec![0.0; d * k + BAND]);
    fill(&mut table[..d * k], k, block_rows(8 * k, 0), |columns, part| {
        for (j, logs) in columns.zip(part.chunks_exact_mut(k)) {
            logs.iter_mut().enumerate().for_each(|(class, log)| *log = log_share(j, class).max(IMPOSSIBLE));
        }
    });
    let mut scores = on_huge_pages(vec![0.0; x.rows() * k]);
    fill(&mut scores, k, block_rows(4 * k * x.row_length(), 0), |rows, part| {
        vectorized!(for (i, scores) in rows.zip(part.chunks_exact_mut(k)) {
            for (band, (scores, priors)) in scores.chunks_mut(BAND).zip(log_priors.chunks(BAND)).enumerate() {
                let (mut sums, table) = ([0.0; BAND], &table[band * BAND..]);
                x.entries(
                    i,
                    #[inline(always)]
                    |j, x| {
                        let logs: &[f64; BAND] = table[j * k..].first_chunk().expect("the table is padded");
                        for (sum, log) in sums.iter_mut().zip(logs) {
                            *sum += x * log;
                        }
                    },
                );
                // Without the black box, the compiler takes the sums apart after every entry.
                for ((score, prior), sum) in scores.iter_mut().zip(priors).zip(black_box(sums)) {
                    *score = prior - not_infinite(-sum);
                }
            }
            to_scale(scores, scale);
        });
    });
    checked(scores, x, true)
}
