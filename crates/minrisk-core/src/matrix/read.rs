//! Reading rows out of a matrix, whatever its layout.

use std::ops::Range;

use minrisk_kernels::{
    Isa, Upcoming,
    math::sum_pairs,
    on_huge_pages,
    parallel::{block_rows, fill, pieces, sweep},
    prefetch, transpose, vectorized,
};

use super::{Float, Grid, Layout, Matrix, SparseRows, Values, sparse::span, with_values};
use crate::error::{Error, Result, invalid, too_large};

/// Squares of larger numbers would overflow when added up.
const LARGEST: f64 = 1e150;

impl Matrix<'_> {
    /// Calls `visit(column, value)` for each stored value of a row, in order.
    #[inline(always)]
    pub fn entries(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let i = self.stored(row);
        // Plain loops: `for_each` is not always inlined, and would then miss the caller's instruction set.
        with_values!(&self.values, values => match &self.layout {
            Layout::ByRows => for (j, &x) in values[i * self.columns..][..self.columns].iter().enumerate() {
                visit(j, wide(x));
            },
            Layout::ByColumns { stored_rows } => for j in 0..self.columns {
                visit(j, wide(values[j * stored_rows + i]));
            },
            Layout::Sparse { starts, indices } => for (&j, &x) in indices[span(starts, i)].iter().zip(&values[span(starts, i)]) {
                visit(j as usize, wide(x));
            },
        });
    }

    /// The same for some of the columns.
    #[inline(always)]
    pub(crate) fn entries_within(&self, row: usize, columns: Range<usize>, mut visit: impl FnMut(usize, f64)) {
        let i = self.stored(row);
        with_values!(&self.values, values => match &self.layout {
            Layout::ByRows => for (j, &x) in columns.clone().zip(&values[i * self.columns..][columns]) {
                visit(j, wide(x));
            },
            Layout::ByColumns { .. } => columns.for_each(|j| visit(j, self.get(row, j))),
            Layout::Sparse { starts, indices } => {
                let (indices, values) = (&indices[span(starts, i)], &values[span(starts, i)]);
                let [first, end] = [columns.start, columns.end].map(|edge| indices.partition_point(|&j| (j as usize) < edge));
                indices[first..end].iter().zip(&values[first..]).for_each(|(&j, &x)| visit(j as usize, wide(x)));
            }
        });
    }

    /// A copy of the first columns.
    pub(crate) fn leading(&self, count: usize) -> Matrix<'static> {
        let mut values = vec![0.0; self.rows * count];
        for (i, row) in values.chunks_exact_mut(count).enumerate() {
            self.entries_within(i, 0..count, |j, x| row[j] = x);
        }
        Matrix::by_rows(values, count).expect("whole rows")
    }

    /// A copy in which these columns hold what `entries` gives for each row.
    pub(crate) fn replaced(
        &self,
        columns: Range<usize>,
        entries: impl Fn(usize, &mut dyn FnMut(usize, f64)),
    ) -> Matrix<'static> {
        let row = |i: usize, put: &mut dyn FnMut(usize, f64)| {
            self.entries_within(i, 0..columns.start, &mut *put);
            entries(i, put);
            self.entries_within(i, columns.end..self.columns, put);
        };
        if self.is_sparse() {
            let mut out = SparseRows::default();
            for i in 0..self.rows {
                row(i, &mut |j, x| out.push(j, x));
                out.end_row();
            }
            return out.finish(self.columns);
        }
        let mut values = vec![0.0; self.rows * self.columns];
        values.chunks_exact_mut(self.columns).enumerate().for_each(|(i, out)| row(i, &mut |j, x| out[j] = x));
        Matrix::by_rows(values, self.columns).expect("whole rows")
    }

    /// Writes a row, zeros included, to the start of `out`.
    #[inline(always)]
    pub(crate) fn read_row(&self, row: usize, out: &mut [f64]) {
        let out = &mut out[..self.columns];
        if self.is_sparse() {
            out.fill(0.0);
        }
        self.entries(row, |j, x| out[j] = x);
    }

    /// Writes `finish(x − shift)` for these columns of a row, zeros included. `shift` has a value for every column.
    #[inline(always)]
    pub(crate) fn read_shifted<T>(
        &self,
        row: usize,
        columns: Range<usize>,
        shift: &[f64],
        out: &mut [T],
        finish: impl Fn(f64) -> T,
    ) {
        let (first, own) = (columns.start, &shift[columns.clone()]);
        match self.layout {
            Layout::ByRows => with_values!(&self.values, values => {
                for ((out, &x), shift) in out.iter_mut().zip(&values[self.stored(row) * self.columns..][columns]).zip(own) {
                    *out = finish(wide(x) - shift);
                }
            }),
            Layout::ByColumns { .. } | Layout::Sparse { .. } => {
                out.iter_mut().zip(own).for_each(|(out, shift)| *out = finish(0.0 - shift));
                self.entries_within(row, columns, |j, x| out[j - first] = finish(x - shift[j]));
            }
        }
    }

    /// The values of a row, zeros included.
    pub fn row(&self, row: usize) -> Vec<f64> {
        let mut out = vec![0.0; self.columns];
        self.read_row(row, &mut out);
        out
    }

    /// The value at a row and a column, both counted from 0.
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

    /// The values of a column, zeros included.
    pub fn column(&self, column: usize) -> Vec<f64> {
        let mut out = vec![0.0; self.rows];
        self.read_column(column, out.iter_mut().enumerate());
        out
    }

    /// Writes this column's value in each row to its place, in a loop short enough for many reads to be under way.
    pub(crate) fn read_column<'p>(&self, column: usize, places: impl Iterator<Item = (usize, &'p mut f64)>) {
        let (start, step) = match self.layout {
            Layout::ByRows => (column, self.columns),
            Layout::ByColumns { stored_rows } => (column * stored_rows, 1),
            Layout::Sparse { .. } => return places.for_each(|(i, out)| *out = self.get(i, column)),
        };
        with_values!(&self.values, values => places.for_each(|(i, out)| *out = wide(values[start + self.stored(i) * step])));
    }

    /// Writes `rows`, less `shift`, to the first rows and columns of `out`.
    pub(crate) fn load(&self, rows: Range<usize>, shift: &[f64], out: &mut Grid) {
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
            Layout::ByColumns { stored_rows } => {
                // Eight columns are gathered and then transposed, so that each cache line of `out` is written once.
                const LONGEST: usize = 96;
                let mut band = [0.0; 8 * LONGEST];
                for (piece, first) in pieces(rows.clone(), LONGEST).flat_map(|p| (0..d).step_by(8).map(move |j| (p.clone(), j))) {
                    let columns = values[first * stored_rows..].chunks_exact(*stored_rows).zip(&shift[first..]);
                    vectorized!(for (band, (column, shift)) in band.chunks_exact_mut(LONGEST).zip(columns) {
                        if let Some(selection) = &self.selection {
                            band.iter_mut().zip(&selection[piece.clone()]).for_each(|(out, &i)| *out = wide(column[i as usize]) - shift);
                        } else {
                            prefetch(&column[piece.end..column.len().min(piece.end + piece.len())]);
                            band.iter_mut().zip(&column[piece.clone()]).for_each(|(out, &x)| *out = wide(x) - shift);
                        }
                    });
                    let (shape, to) = ([8.min(d - first), piece.len()], out.at_mut(piece.start - rows.start, first));
                    transpose(Isa::current(), shape, (&band, LONGEST), to);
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

    /// Starts to bring a row into the cache, if there is such a row. The hardware follows a long one by itself.
    #[inline(always)]
    pub(crate) fn prefetch_row(&self, row: usize) {
        match &self.layout {
            _ if row >= self.rows => {}
            Layout::ByRows => with_values!(&self.values, values => {
                prefetch(&values[self.stored(row) * self.columns..][..self.columns.min(1024)])
            }),
            Layout::Sparse { starts, indices } => {
                let span = span(starts, self.stored(row));
                let span = span.start..span.end.min(span.start + 256);
                prefetch(&indices[span.clone()]);
                with_values!(&self.values, values => prefetch(&values[span]));
            }
            Layout::ByColumns { .. } => {}
        }
    }

    /// The memory of these rows, if they lie together.
    pub(super) fn upcoming(&self, rows: Range<usize>) -> Upcoming {
        if !matches!((&self.layout, &self.selection), (Layout::ByRows, None)) {
            return Upcoming::default();
        }
        with_values!(&self.values, values => Upcoming::new(&values[rows.start * self.columns..rows.end * self.columns]))
    }

    /// Σⱼ term(xⱼ, otherⱼ) over one row, in the order of [`sum_pairs`].
    #[inline(always)]
    pub(crate) fn sum_with(&self, row: usize, other: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
        match self.layout {
            Layout::ByRows => with_values!(&self.values, values => {
                sum_pairs(&values[self.stored(row) * self.columns..][..self.columns], other, |x, y| term(wide(x), y))
            }),
            _ => sum_pairs(&self.row(row), other, term),
        }
    }

    /// A copy that lies row after row, in the same precision.
    pub(crate) fn to_dense(&self) -> Matrix<'static> {
        fn copy<T: Float>(x: &Matrix, narrow: impl Fn(f64) -> T + Sync) -> Vec<T> {
            let mut values = on_huge_pages(vec![T::default(); x.rows * x.columns]);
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

    /// The same rows, copied together if each is scattered over memory: for a few rows that many passes will read.
    pub(crate) fn gathered(&self) -> Self {
        if matches!(self.layout, Layout::ByColumns { .. }) { self.to_dense() } else { self.clone() }
    }

    /// A copy that borrows nothing, and is sparse if this matrix is.
    pub(crate) fn copied(&self) -> Matrix<'static> {
        if self.is_sparse() { self.to_sparse() } else { self.to_dense() }
    }

    /// A copy in compressed sparse rows.
    pub(crate) fn to_sparse(&self) -> Matrix<'static> {
        let mut out = SparseRows::default();
        for i in 0..self.rows {
            self.copy_entries(i, &mut out);
            out.end_row();
        }
        out.finish(self.columns)
    }

    /// An error that names the first value that is NaN, infinite or too large to square.
    pub(crate) fn check_finite(&self) -> Result<()> {
        self.check_values(false)
    }

    /// The same, where NaN is a missing value.
    pub(crate) fn check_finite_or_missing(&self) -> Result<()> {
        self.check_values(true)
    }

    fn check_values(&self, allows_nan: bool) -> Result<()> {
        let usable = move |x: f64| (x.abs() <= LARGEST) | (allows_nan & x.is_nan());
        let faults = sweep(self.rows, block_rows(self.row_length(), 0), |rows| {
            vectorized! {
                let mut faults = 0u64;
                for i in rows {
                    self.entries(i, |_, x| faults += u64::from(!usable(x)));
                }
                faults as f64
            }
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
    pub(crate) fn why_not_finite(&self) -> Error {
        self.check_finite().err().unwrap_or_else(too_large)
    }
}

#[inline(always)]
fn wide<T: Float>(x: T) -> f64 {
    x.into()
}
