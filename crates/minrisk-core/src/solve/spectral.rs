//! Eigenvalues and singular values, from `faer`.

use faer::Side;

use crate::{
    error::{Result, invalid},
    matrix::Grid,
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

fn failed() -> crate::error::Error {
    invalid!("a matrix decomposition failed; bring the columns to similar scales")
}
