//! A Gaussian for each class, each with a covariance of its own.

use super::{Scale, checked};
use crate::{
    error::Result,
    matrix::{
        Design, Grid, Matrix,
        kernels::{Isa, math::add_scaled, product, vectorized},
    },
    pass::{block_rows, fill, pieces},
};

#[derive(Clone, Debug)]
pub struct Gaussian {
    pub centre: Vec<f64>,
    pub classes: Vec<ClassGaussian>,
}

/// ln P(x, class) = offset − ½‖whitener·(x − centre − mean)‖², less a constant.
#[derive(Clone, Debug)]
pub struct ClassGaussian {
    pub mean: Vec<f64>,
    /// The lower triangle L⁻¹, where L·Lᵀ is the covariance.
    pub whitener: Grid,
    /// ln prior − ½ ln det covariance; −∞ for a class that had no rows.
    pub offset: f64,
}

/// Rows that are scored together. They lie along the vector lanes, so that no sum runs across lanes.
pub(super) const LANES: usize = 32;

/// Scores `x` with `score(columns, out)`, which gets a few rows of x − centre with one column in each row of the grid.
pub(super) fn scores_by_lanes(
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
            crate::matrix::kernels::transpose(Isa::current(), [LANES, d], rows.at(0, 0), columns.at_mut(0, 0));
            score(&columns, &mut scores);
            scale.finish(&mut scores);
            for (i, out) in out.chunks_exact_mut(classes).enumerate() {
                out.iter_mut().enumerate().for_each(|(class, out)| *out = scores[(class, i)]);
            }
        }
    });
    checked(out, x, true)
}

impl Gaussian {
    pub fn scores(&self, x: &Matrix, scale: Scale) -> Result<Vec<f64>> {
        const BAND: usize = 6;
        let (d, k) = (self.centre.len(), self.classes.len());
        let white_mean = |class: &ClassGaussian| {
            let mut mean = vec![0.0; d];
            class
                .whitener
                .transposed()
                .iter()
                .zip(&class.mean)
                .for_each(|(column, &x)| add_scaled(&mut mean, x, column));
            mean
        };
        let white_means: Vec<Vec<f64>> = self.classes.iter().map(white_mean).collect();
        scores_by_lanes(x, &self.centre, (k, k * d * d / 16), scale, |columns, scores| {
            #[repr(align(64))]
            struct Aligned([[f64; LANES]; BAND]);
            let mut white = Aligned([[0.0; LANES]; BAND]);
            vectorized!(for (k, class) in self.classes.iter().enumerate() {
                let mut squares = [0.0; LANES];
                // The triangle's zeros are skipped a band at a time.
                for band in pieces(0..d, BAND) {
                    white.0.iter_mut().zip(&white_means[k][band.clone()]).for_each(|(row, mean)| *row = [-mean; LANES]);
                    let (a, c) = (class.whitener.left(band.start, 0), (white.0.as_flattened_mut(), LANES));
                    product(Isa::current(), [band.len(), LANES, band.end], a, columns.at(0, 0), c);
                    for row in &white.0[..band.len()] {
                        (0..LANES).for_each(|lane| squares[lane] += row[lane] * row[lane]);
                    }
                }
                scores
                    .row_mut(k)
                    .iter_mut()
                    .zip(squares)
                    .for_each(|(score, square)| *score = class.offset - 0.5 * not_infinite(square));
            });
        })
    }
}

/// NaN in place of infinity, so that an infinite input is not taken for an impossible class.
#[inline(always)]
pub(super) fn not_infinite(square: f64) -> f64 {
    if square == f64::INFINITY { f64::NAN } else { square }
}
