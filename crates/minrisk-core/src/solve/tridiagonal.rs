//! K = Q·T·Qᵀ with T tridiagonal. It costs under half of the eigenvectors, and also solves K + λ for any λ.

use faer::{
    Conj, Mat, Par,
    dyn_stack::{MemBuffer, MemStack},
    linalg::{evd::tridiag, householder, qr::no_pivoting::factor::recommended_block_size},
};
use minrisk_kernels::vectorized;

use crate::matrix::Grid;

/// Of a symmetric matrix without negative eigenvalues.
pub struct Tridiagonal {
    /// The diagonal and the subdiagonal of T, and below them the reflections whose product is Q.
    reduced: Mat<f64>,
    /// What applies the reflections a block at a time.
    blocks: Mat<f64>,
}

impl Tridiagonal {
    /// The matrix has at least two rows.
    pub fn new(matrix: &Grid) -> Self {
        let n = matrix.rows();
        let (mut reduced, mut blocks) =
            (matrix.view().transpose().to_owned(), Mat::zeros(recommended_block_size::<f64>(n, n), n - 1));
        let mut scratch = MemBuffer::new(tridiag::tridiag_in_place_scratch::<f64>(n, Par::Seq, Default::default()));
        tridiag::tridiag_in_place(
            reduced.as_mut(),
            blocks.as_mut(),
            Par::Seq,
            MemStack::new(&mut scratch),
            Default::default(),
        );
        Self { reduced, blocks }
    }

    /// Qᵀ·v for each row v.
    pub fn rotate(&self, vectors: &Grid) -> Grid {
        let (mut columns, rest) = (vectors.view().transpose().to_owned(), self.blocks.ncols());
        let room = householder::apply_block_householder_sequence_transpose_on_the_left_in_place_scratch::<f64>;
        householder::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj(
            self.reduced.submatrix(1, 0, rest, rest),
            self.blocks.as_ref(),
            Conj::No,
            columns.as_mut().subrows_mut(1, rest),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(room(rest, self.blocks.nrows(), vectors.rows()))),
        );
        Grid::from_view(columns.transpose())
    }

    /// Factors T + shift, for a shift above 0. One that is lost in the rounding of T is raised until it is not.
    pub fn factor(&self, mut shift: f64) -> Factor {
        let (t, n) = (&self.reduced, self.reduced.nrows());
        let rounding = f64::EPSILON * (0..n).map(|j| t[(j, j)]).fold(0.0, f64::max);
        loop {
            let (mut below, mut pivots) = (vec![0.0], vec![t[(0, 0)] + shift]);
            for j in 1..n {
                below.push(t[(j, j - 1)] / pivots[j - 1]);
                pivots.push(t[(j, j)] + shift - below[j] * t[(j, j - 1)]);
            }
            // Without rounding, no pivot is below the shift.
            if !pivots.iter().any(|&pivot| pivot < shift / 2.0) {
                return Factor { below, pivots };
            }
            shift = rounding.max(2.0 * shift);
        }
    }
}

/// L·D·Lᵀ, where L has ones on its diagonal and one more entry in each later row.
pub struct Factor {
    below: Vec<f64>,
    pivots: Vec<f64>,
}

impl Factor {
    /// (L·D·Lᵀ)⁻¹·b.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut x = b.to_vec();
        (1..x.len()).for_each(|j| x[j] -= self.below[j] * x[j - 1]);
        x.iter_mut().zip(&self.pivots).for_each(|(x, pivot)| *x /= pivot);
        (1..x.len()).rev().for_each(|j| x[j - 1] -= self.below[j] * x[j]);
        x
    }

    /// uᵀ·(L·D·Lᵀ)⁻¹·u for each column u, as a sum of squares.
    pub fn squares(&self, columns: &Grid) -> Vec<f64> {
        let (mut solved, mut sums) = (vec![0.0; columns.columns()], vec![0.0; columns.columns()]);
        vectorized!(for (j, row) in columns.iter().enumerate() {
            let (below, inverse) = (self.below[j], self.pivots[j].recip());
            for ((z, sum), u) in solved.iter_mut().zip(&mut sums).zip(row) {
                *z = u - below * *z;
                *sum += *z * *z * inverse;
            }
        });
        sums
    }
}

#[cfg(test)]
mod tests {
    use minrisk_kernels::math::dot;

    use super::*;
    use crate::solve::Cholesky;

    #[test]
    fn every_shift_solves_as_a_cholesky_factor_does() {
        // Of full rank, singular, and all zeros.
        for (n, rank) in [(2, 2), (3, 1), (5, 0), (70, 90), (150, 20)] {
            let entry = |i: usize, j: usize| ((i * i + 3 * j * j + i * j + 1) as f64).sin();
            let (matrix, vectors) =
                (Grid::from_fn(n, rank, entry).row_products(), Grid::from_fn(2, n, |k, j| entry(j, k + 99)));
            let reduced = Tridiagonal::new(&matrix);
            let rotated = reduced.rotate(&vectors);
            for shift in [1e-3, 1.0, 1e6] {
                let (mut x, factor) = (vectors.row(0).to_vec(), reduced.factor(shift));
                Cholesky::new(Grid::from_fn(n, n, |i, j| matrix[(i, j)] + shift * f64::from(i == j)), 0.0)
                    .solve(&mut x);
                let (square, across) = (dot(&x, vectors.row(0)), dot(&x, vectors.row(1)));
                assert!((factor.squares(&rotated.transposed())[0] - square).abs() < 1e-9 * square);
                assert!((dot(&factor.solve(rotated.row(0)), rotated.row(1)) - across).abs() < 1e-9 * square);
            }
            let squares = reduced.factor(1e-100).squares(&rotated.transposed());
            assert!(squares.iter().all(|&square| square > 0.0 && square.is_finite()));
        }
    }
}
