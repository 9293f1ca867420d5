//! The owned matrix that the kernels work on.

use std::ops::{Index, IndexMut};

use faer::{Mat, MatRef};
use minrisk_kernels::{
    Isa, Strided, dots,
    math::add_scaled,
    on_huge_pages,
    parallel::{Merge, block_rows, fill, pieces},
    product,
};
use serde::{Deserialize, Serialize};

/// Rows of `f64`, each aligned to a cache line and padded with zeros to a multiple of 8.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Vec<f64>>", into = "Vec<Vec<f64>>")]
pub struct Grid {
    store: Vec<f64>,
    start: usize,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl Grid {
    /// All entries are 0.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let padded = columns.max(1).next_multiple_of(8);
        // Rows a multiple of 512 bytes apart would compete for the same few cache sets.
        let stride = if padded.is_multiple_of(64) { padded + 8 } else { padded };
        let store = on_huge_pages(vec![0.0; rows * stride + 7]);
        Self { start: store.as_ptr().align_offset(64).min(7), store, rows, columns, stride }
    }

    /// With `entry(i, j)` in row i and column j.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut grid = Self::zeros(rows, columns);
        for i in 0..rows {
            grid.row_mut(i).iter_mut().enumerate().for_each(|(j, value)| *value = entry(i, j));
        }
        grid
    }

    /// From values that lie row after row.
    pub fn from_rows(values: &[f64], rows: usize, columns: usize) -> Self {
        Self::from_fn(rows, columns, |i, j| values[i * columns + j])
    }

    /// The values, row after row.
    pub fn to_vec(&self) -> Vec<f64> {
        self.iter().flatten().copied().collect()
    }

    /// The same in the grid's own memory.
    pub fn into_vec(mut self) -> Vec<f64> {
        for i in 0..self.rows {
            let first = self.start + i * self.stride;
            self.store.copy_within(first..first + self.columns, i * self.columns);
        }
        self.store.truncate(self.rows * self.columns);
        self.store.shrink_to_fit();
        self.store
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row, without its padding.
    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.store[self.start + i * self.stride..][..self.columns]
    }

    /// The same, to change.
    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.store[self.start + i * self.stride..][..self.columns]
    }

    /// The rows in turn.
    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.rows).map(|i| self.row(i))
    }

    /// The entries from (i, j) on, and the row stride: what a kernel reads.
    #[inline]
    pub(crate) fn at(&self, i: usize, j: usize) -> (&[f64], usize) {
        (&self.store[self.start + i * self.stride + j..self.start + self.rows * self.stride], self.stride)
    }

    #[inline]
    pub(crate) fn at_mut(&mut self, i: usize, j: usize) -> (&mut [f64], usize) {
        (&mut self.store[self.start + i * self.stride + j..self.start + self.rows * self.stride], self.stride)
    }

    /// The entries from (i, j) on, as the left factor of a product.
    pub(crate) fn left(&self, i: usize, j: usize) -> Strided<'_> {
        Strided { values: self.at(i, j).0, row: self.stride, column: 1 }
    }

    /// The same, transposed.
    pub(crate) fn left_transposed(&self, i: usize, j: usize) -> Strided<'_> {
        Strided { values: self.at(i, j).0, row: 1, column: self.stride }
    }

    pub(crate) fn clear(&mut self) {
        self.store.fill(0.0);
    }

    pub(crate) fn scale(&mut self, factor: f64) {
        self.store.iter_mut().for_each(|value| *value *= factor);
    }

    /// The entries (j, j).
    pub fn diagonal(&self) -> Vec<f64> {
        (0..self.rows).map(|j| self[(j, j)]).collect()
    }

    pub(crate) fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self[(j, i)])
    }

    /// Copies the lower triangle to the upper.
    pub(crate) fn mirror(&mut self) {
        for i in 0..self.rows {
            for j in 0..i {
                self[(j, i)] = self[(i, j)];
            }
        }
    }

    /// self · other.
    pub(crate) fn times(&self, other: &Self) -> Self {
        let mut out = Self::zeros(self.rows, other.columns);
        let (values, stride) = out.at_mut(0, 0);
        fill(values, stride, block_rows(self.columns * other.columns / 8, 0).max(48), |rows, part| {
            for depth in pieces(0..self.columns, 128) {
                let (a, b) = (self.left(rows.start, depth.start), other.at(depth.start, 0));
                product(Isa::current(), [rows.len(), other.columns, depth.len()], a, b, (part, stride));
            }
        });
        out
    }

    /// self · otherᵀ.
    pub(crate) fn times_transposed(&self, other: &Self) -> Self {
        let mut out = Self::zeros(self.rows, other.rows);
        let (values, stride) = out.at_mut(0, 0);
        fill(values, stride, block_rows(self.columns * other.rows / 8, 0).max(60), |rows, part| {
            for band in pieces(0..other.rows, (32_768 / self.stride).max(4).next_multiple_of(4)) {
                let (a, b) = (self.at(rows.start, 0), other.at(band.start, 0));
                dots(Isa::current(), [rows.len(), band.len(), self.columns], a, b, (&mut part[band.start..], stride));
            }
        });
        out
    }

    /// Makes this square triangle R of some rows' QR decomposition that of `count` more rows too.
    pub(crate) fn add_to_triangle(&mut self, count: usize, entry: impl Fn(usize, usize) -> f64) {
        let d = self.rows;
        let stacked = Mat::from_fn(d + count, d, |i, j| if i < d { self[(i, j)] } else { entry(i - d, j) });
        *self = Self::from_view(stacked.qr().thin_R());
    }

    pub(crate) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice_with_stride(self.at(0, 0).0, self.rows, self.columns, self.stride)
    }

    pub(crate) fn from_view(view: MatRef<'_, f64>) -> Self {
        Self::from_fn(view.nrows(), view.ncols(), |i, j| view[(i, j)])
    }
}

impl Clone for Grid {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.rows, self.columns);
        copy.at_mut(0, 0).0.copy_from_slice(self.at(0, 0).0);
        copy
    }
}

impl From<Vec<Vec<f64>>> for Grid {
    fn from(rows: Vec<Vec<f64>>) -> Self {
        Self::from_fn(rows.len(), rows.iter().map(Vec::len).min().unwrap_or(0), |i, j| rows[i][j])
    }
}

impl From<Grid> for Vec<Vec<f64>> {
    fn from(grid: Grid) -> Self {
        grid.iter().map(<[f64]>::to_vec).collect()
    }
}

impl Index<(usize, usize)> for Grid {
    type Output = f64;
    #[inline]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.store[self.start + i * self.stride + j]
    }
}

impl IndexMut<(usize, usize)> for Grid {
    #[inline]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.store[self.start + i * self.stride + j]
    }
}

impl Merge for Grid {
    fn merge(&mut self, later: Self) {
        add_scaled(self.at_mut(0, 0).0, 1.0, later.at(0, 0).0);
    }
}
