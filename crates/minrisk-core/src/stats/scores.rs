//! Scores of classes, computed a few rows at a time.

use minrisk_kernels::{
    Isa,
    parallel::{block_rows, fill, pieces},
    transpose, vectorized,
};

use super::softmax::{log_softmax, softmax};
use crate::{
    error::Result,
    matrix::{Design, Grid, Matrix},
};

/// The form in which class scores are returned.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// As computed: ln P(y | x) up to a term that all classes share.
    Raw,
    /// ln P(y | x).
    Log,
    /// P(y | x).
    Probability,
}

impl Scale {
    /// Brings raw scores, one class in each row, to this scale.
    pub(crate) fn finish(self, scores: &mut Grid) {
        match self {
            Self::Raw => {}
            Self::Log => log_softmax(scores),
            Self::Probability => softmax(scores, &[], &mut vec![0.0; scores.columns()]),
        }
    }
}

/// The scores, unless a value of `x` has made one of them NaN or too large.
pub fn checked(scores: Vec<f64>, x: &Matrix, may_be_impossible: bool) -> Result<Vec<f64>> {
    let lowest = if may_be_impossible { f64::NEG_INFINITY } else { f64::MIN };
    let fine = vectorized!(scores.iter().fold(true, |fine, &score| fine & (score >= lowest) & (score <= f64::MAX)));
    if fine { Ok(scores) } else { Err(x.why_not_finite()) }
}

/// Rows that are scored together. They lie along the vector lanes, so that no sum runs across lanes.
pub const LANES: usize = 32;

/// Scores `x` with `score(columns, out)`, which gets a few rows of x − centre with one column in each row of the grid.
pub fn scores_by_lanes(
    x: &Matrix,
    centre: &[f64],
    (classes, row_cost): (usize, usize),
    scale: Scale,
    score: impl Fn(&Grid, &mut Grid) + Sync,
) -> Result<Vec<f64>> {
    let (design, d) = (Design::shifted(x, centre.to_vec()), centre.len());
    let mut out = vec![0.0; x.rows() * classes];
    fill(&mut out, classes, block_rows(row_cost, 0).next_multiple_of(LANES), |block, out| {
        let (mut rows, mut columns, mut scores) =
            (Grid::zeros(LANES, d), Grid::zeros(d, LANES), Grid::zeros(classes, LANES));
        for (piece, out) in pieces(block, LANES).zip(out.chunks_mut(LANES * classes)) {
            design.x.load(piece, &design.shift, &mut rows);
            transpose(Isa::current(), [LANES, d], rows.at(0, 0), columns.at_mut(0, 0));
            score(&columns, &mut scores);
            scale.finish(&mut scores);
            for (i, out) in out.chunks_exact_mut(classes).enumerate() {
                out.iter_mut().enumerate().for_each(|(class, out)| *out = scores[(class, i)]);
            }
        }
    });
    checked(out, x, true)
}

/// NaN in place of infinity, so that an infinite input is not taken for an impossible class.
#[inline(always)]
pub fn not_infinite(square: f64) -> f64 {
    if square == f64::INFINITY { f64::NAN } else { square }
}
