//! Reading rows out of a matrix, whatever its layout.

use std::ops::Range;

use super::{
    Float, Grid, Layout, Matrix, SparseRows, Values,
    kernels::{math::sum_pairs, prefetch, vectorized},
    sparse::span,
    with_values,
};
use crate::{
    error::{Error, Result, invalid},
    pass::{block_rows, fill, sweep},
};

/// Squares of larger numbers would overflow when added up.
const LARGEST: f64 = 1e150;

#[doc(hidden)]
impl Matrix<'_> {
    /// Calls `visit(column, value)` for each stored value of a row, in order.
    #[inline(always)]
    pub fn entries(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let i = self.stored(row);
        with_values!(&self.values, values => match &self.layout {
            Layout::ByRows => {
                values[i * self.columns..][..self.columns].iter().enumerate().for_each(|(j, &x)| visit(j, wide(x)));
            }
            Layout::ByColumns { stored_rows } => (0..self.columns).for_each(|j| visit(j, wide(values[j * stored_rows + i]))),
            Layout::Sparse { starts, indices } => {
                let span = span(starts, i);
                indices[span.clone()].iter().zip(&values[span]).for_each(|(&j, &x)| visit(j as usize, wide(x)));
            }
        });
    }

    /// Writes a row, zeros included, to the start of `out`.
    #[inline(always)]
    pub fn read_row(&self, row: usize, out: &mut [f64]) {
        let out = &mut out[..self.columns];
        if self.is_sparse() {
            out.fill(0.0);
        }
        self.entries(row, |j, x| out[j] = x);
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        let mut out = vec![0.0; self.columns];
        self.read_row(row, &mut out);
        out
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        let i = self.stored(row);
        with_values!(&self.values, values => match &self.layout {
            Layout::ByRows => wide(values[i * self.columns + column]),
            Layout::ByColumns { stored_rows } => wide(values[column * stored_rows + i]),
            Layout::Sparse { starts, indices } => {
                let span = span(starts, i);
                indices[span.clone()].binary_search(&(column as u32)).map_or(0.0, |at| wide(values[span.start + at]))
            }
        })
    }

    pub fn column(&self, column: usize) -> Vec<f64> {
        (0..self.rows).map(|i| self.get(i, column)).collect()
    }

    /// Writes `rows`, less `shift`, to the first rows and columns of `out`.
    pub fn load(&self, rows: Range<usize>, shift: &[f64], out: &mut Grid) {
        let (d, shift) = (self.columns, &shift[..self.columns]);
        with_values!(&self.values, values => match &self.layout {
            Layout::ByRows => vectorized!(for (at, i) in rows.enumerate() {
                // Far enough ahead to hide the latency of memory, which a selection defeats the hardware at.
                self.prefetch_row(i + 256 / d + 1);
                let row = &values[self.stored(i) * d..][..d];
                for ((out, &x), shift) in out.row_mut(at).iter_mut().zip(row).zip(shift) {
                    *out = wide(x) - shift;
                }
            }),
            Layout::ByColumns { stored_rows } if self.selection.is_none() => {
                let (out, stride) = out.at_mut(0, 0);
                for (j, column) in values.chunks_exact(*stored_rows).enumerate() {
                    prefetch(&column[rows.end..column.len().min(rows.end + rows.len())]);
                    for (out, &x) in out.chunks_exact_mut(stride).zip(&column[rows.clone()]) {
                        out[j] = wide(x) - shift[j];
                    }
                }
            }
            _ => for (at, i) in rows.enumerate() {
                let out = out.row_mut(at);
                out.iter_mut().zip(shift).for_each(|(out, shift)| *out = 0.0 - shift);
                self.entries(i, |j, x| out[j] += x);
            },
        });
    }

    /// Appends the stored values of a row to `out`.
    #[inline(always)]
    pub(super) fn copy_entries(&self, row: usize, out: &mut SparseRows) {
        let Layout::Sparse { starts, indices } = &self.layout else { return self.entries(row, |j, x| out.push(j, x)) };
        let span = span(starts, self.stored(row));
        out.indices.extend_from_slice(&indices[span.clone()]);
        with_values!(&self.values, values => out.values.extend(values[span].iter().map(|&x| wide(x))));
    }

    /// Starts to bring a row into the cache, if there is such a row.
    #[inline(always)]
    pub fn prefetch_row(&self, row: usize) {
        if row < self.rows && matches!(self.layout, Layout::ByRows) {
            with_values!(&self.values, values => prefetch(&values[self.stored(row) * self.columns..][..self.columns]));
        }
    }

    /// Σⱼ term(xⱼ, otherⱼ) over one row, in the order of [`sum_pairs`].
    #[inline(always)]
    pub fn sum_with(&self, row: usize, other: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
        match self.layout {
            Layout::ByRows => with_values!(&self.values, values => {
                sum_pairs(&values[self.stored(row) * self.columns..][..self.columns], other, |x, y| term(wide(x), y))
            }),
            _ => sum_pairs(&self.row(row), other, term),
        }
    }

    /// A copy that lies row after row, in the same precision.
    pub fn to_dense(&self) -> Matrix<'static> {
        fn copy<T: Float>(x: &Matrix, narrow: impl Fn(f64) -> T + Sync) -> Vec<T> {
            let mut values = vec![T::default(); x.rows * x.columns];
            fill(&mut values, x.columns, block_rows(x.columns, 0), |rows, part| {
                vectorized!(for (i, out) in rows.zip(part.chunks_exact_mut(x.columns)) {
                    x.entries(i, |j, value| out[j] = narrow(value));
                });
            });
            values
        }
        let values: Values = if self.is_f32() { copy(self, |x| x as f32).into() } else { copy(self, |x| x).into() };
        Matrix { rows: self.rows, columns: self.columns, values, layout: Layout::ByRows, selection: None }
    }

    /// A copy in compressed sparse rows.
    pub fn to_sparse(&self) -> Matrix<'static> {
        let mut out = SparseRows::default();
        for i in 0..self.rows {
            self.copy_entries(i, &mut out);
            out.end_row();
        }
        out.finish(self.columns)
    }

    /// An error that names the first value that is NaN, infinite or too large to square.
    pub fn check_finite(&self) -> Result<()> {
        let usable = |x: f64| x.abs() <= LARGEST;
        let faults = sweep(self.rows, block_rows(self.row_length(), 0), |rows| {
            let mut faults = 0u64;
            vectorized!(rows.for_each(|i| self.entries(i, |_, x| faults += u64::from(!usable(x)))));
            faults as f64
        });
        if faults == 0.0 {
            return Ok(());
        }
        let place = |i| self.row(i).into_iter().enumerate().find(|&(_, x)| !usable(x)).map(|(j, x)| (i, j, x));
        let (i, j, x) = (0..self.rows).find_map(place).expect("a fault was counted");
        let what = match x {
            _ if x.is_nan() => "NaN".to_owned(),
            _ if x.is_infinite() => "infinity".to_owned(),
            _ => format!("{x:e}, which is too large,"),
        };
        Err(invalid!("X contains {what} at row {}, column {j} (from 0); replace it or drop the row", self.stored(i)))
    }

    /// Why a pass over this matrix gave a result that is not finite. Passes look at their result, not at each value.
    pub fn why_not_finite(&self) -> Error {
        self.check_finite().err().unwrap_or_else(|| invalid!("the numbers are too large to work with; rescale them"))
    }
}

#[inline(always)]
fn wide<T: Float>(x: T) -> f64 {
    x.into()
}
