//! Eigenvalues, singular values and QR, from `faer`.

use faer::{Mat, Side};

use crate::{
    error::{Result, invalid},
    matrix::Grid,
    pass::Merge,
};

/// The eigenvalues of a symmetric matrix, descending, and its eigenvectors as columns.
pub fn eigen(a: &Grid) -> Result<(Vec<f64>, Grid)> {
    let parts = a.view().self_adjoint_eigen(Side::Lower).map_err(|_| failed())?;
    Ok((parts.S().column_vector().iter().rev().copied().collect(), Grid::from_view(parts.U().reverse_cols())))
}

/// The singular values, descending, and the right singular vectors as columns.
pub fn singular(a: &Grid) -> Result<(Vec<f64>, Grid)> {
    let parts = a.view().thin_svd().map_err(|_| failed())?;
    Ok((parts.S().column_vector().iter().copied().collect(), Grid::from_view(parts.V())))
}

fn failed() -> crate::Error {
    invalid!("a matrix decomposition failed; bring the columns to similar scales")
}

/// The square triangle R of the QR decomposition of some rows. It merges by stacking.
pub struct Triangle(pub Grid);

impl Triangle {
    pub fn empty(columns: usize) -> Self {
        Self(Grid::zeros(columns, columns))
    }

    /// Takes in `count` more rows.
    pub fn add_rows(&mut self, count: usize, entry: impl Fn(usize, usize) -> f64) {
        let d = self.0.rows();
        let stacked = Mat::from_fn(d + count, d, |i, j| if i < d { self.0[(i, j)] } else { entry(i - d, j) });
        self.0 = Grid::from_view(stacked.qr().thin_R());
    }
}

impl Merge for Triangle {
    fn merge(&mut self, later: Self) {
        self.add_rows(later.0.rows(), |i, j| later.0[(i, j)]);
    }
}
