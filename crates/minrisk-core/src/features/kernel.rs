//! The Nyström map: features whose inner products are close to a kernel.

use minrisk_kernels::{
    Isa,
    math::{dot, exp},
    parallel::{block_rows, fill, pieces},
    product, vectorized,
};

use crate::{
    matrix::{Design, Grid, Matrix},
    solve::Cholesky,
};

/// φ(x) = k(x, landmarks)·whitener, for the Matérn kernel k = (1 + r)·e^−r with r = ‖x − landmark‖/bandwidth.
#[derive(Clone, Debug)]
pub struct KernelMap {
    pub bandwidth: f64,
    /// One in each row.
    pub landmarks: Grid,
    /// An upper triangle U with U·Uᵀ the inverse of the landmarks' own kernel matrix. There is none once it has become
    /// part of a linear model's coefficients.
    pub whitener: Option<Grid>,
}

impl KernelMap {
    /// On these rows, with a bandwidth of `breadth` times their usual distance from each other.
    pub fn new(landmarks: &Matrix, breadth: f64) -> Self {
        let landmarks = as_grid(landmarks);
        let m = landmarks.rows() as f64;
        let variance = |column: &[f64]| dot(column, column) / m - (column.iter().sum::<f64>() / m).powi(2);
        let distance = (2.0 * landmarks.transposed().iter().map(variance).sum::<f64>()).max(1e-12).sqrt();
        let mut map = Self { bandwidth: breadth * distance, landmarks, whitener: None };
        map.whitener = Some(Cholesky::new(map.similarities(&map.landmarks), 1e-9).whitener());
        map
    }

    /// The features of so many rows, which `select` gives some at a time.
    pub fn apply(&self, count: usize, select: impl Fn(&[u32]) -> Matrix<'static> + Sync) -> Matrix<'static> {
        let m = self.landmarks.rows();
        let mut values = vec![0.0; count * m];
        fill(&mut values, m, block_rows(m * m / 16, 0).clamp(192, 768), |rows, part| {
            let rows: Vec<u32> = rows.map(|i| i as u32).collect();
            let near = self.similarities(&as_grid(&select(&rows)));
            let out = self.whitener.as_ref().map(|whitener| times_triangle(&near, whitener)).unwrap_or(near);
            part.chunks_exact_mut(m).zip(out.iter()).for_each(|(to, from)| to.copy_from_slice(from));
        });
        Matrix::by_rows(values, m).expect("whole rows")
    }

    fn similarities(&self, rows: &Grid) -> Grid {
        let mut out = rows.times_transposed(&self.landmarks);
        let squares: Vec<f64> = self.landmarks.iter().map(|row| dot(row, row)).collect();
        for (i, row) in rows.iter().enumerate() {
            Self::products_to_similarities(out.row_mut(i), dot(row, row), &squares, self.bandwidth);
        }
        out
    }

    /// From a row's inner product with each landmark, its `own` square, and theirs.
    pub(super) fn products_to_similarities(products: &mut [f64], own: f64, squares: &[f64], bandwidth: f64) {
        let inverse = bandwidth.recip();
        vectorized!(for (value, square) in products.iter_mut().zip(squares) {
            let r = (own + square - 2.0 * *value).max(0.0).sqrt() * inverse;
            *value = (1.0 + r) * exp(-r);
        });
    }
}

fn as_grid(x: &Matrix) -> Grid {
    Design::new(x, false).to_grid()
}

/// The zeros of the upper triangle are skipped a strip at a time.
fn times_triangle(left: &Grid, triangle: &Grid) -> Grid {
    let mut out = Grid::zeros(left.rows(), triangle.columns());
    for strip in pieces(0..triangle.columns(), 64) {
        for depth in pieces(0..strip.end, 128) {
            let (a, b) = (left.left(0, depth.start), triangle.at(depth.start, strip.start));
            product(Isa::current(), [left.rows(), strip.len(), depth.len()], a, b, out.at_mut(0, strip.start));
        }
    }
    out
}
