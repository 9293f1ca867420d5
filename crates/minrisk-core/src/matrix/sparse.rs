//! Compressed sparse rows: checking, building and transposing them.

use std::{borrow::Cow, ops::Range};

use minrisk_kernels::{
    parallel::{Merge, sweep},
    vectorized,
};

use super::with_values;
use super::{Float, Layout, Matrix, Values};
use crate::error::{Result, ensure};

impl<'a> Matrix<'a> {
    /// From compressed sparse rows: row i has `values[starts[i]..starts[i + 1]]` in the columns that `indices` gives.
    ///
    /// Rows whose columns do not ascend are sorted in a copy, and repeated entries are added up.
    pub fn sparse_rows(
        starts: impl Into<Cow<'a, [u32]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Values<'a>>,
        columns: usize,
    ) -> Result<Self> {
        let (starts, indices, values) = (starts.into(), indices.into(), values.into());
        let count = with_values!(&values, values => values.len());
        ensure!((1..1 << 31).contains(&columns), "a sparse matrix needs from 1 to 2³¹ columns, not {columns}");
        ensure!(indices.len() == count, "a sparse matrix has {} indices for {count} values", indices.len());
        ensure!(
            starts.first() == Some(&0) && starts.is_sorted() && starts[starts.len() - 1] as usize <= count,
            "the starts of a sparse matrix must ascend from 0 to the number of values, {count}"
        );
        let rows = starts.len() - 1;
        let (outside, disordered) = sweep(rows, 1 << 14, |block| {
            let all = &indices[starts[block.start] as usize..starts[block.end] as usize];
            let (largest, falls) = vectorized! {
                let (mut largest, mut falls) = (all.first().copied().unwrap_or(0), 0u32);
                for (&before, &j) in all.iter().zip(all.get(1..).unwrap_or_default()) {
                    (largest, falls) = (largest.max(j), falls + u32::from(j <= before));
                }
                (largest, falls)
            };
            // An index may only fall where a row starts.
            let firsts = block.map(|i| span(&starts, i)).filter(|span| !span.is_empty()).skip(1);
            let allowed = firsts.filter(|span| indices[span.start] <= indices[span.start - 1]).count();
            (f64::from(largest as usize >= columns), f64::from(falls as usize > allowed))
        });
        ensure!(outside == 0.0, "a sparse matrix has an index past its size, {columns}");
        let layout = Layout::Sparse { starts: starts.into(), indices: indices.into() };
        let matrix = Self { rows, columns, values, layout, selection: None };
        Ok(if disordered > 0.0 { matrix.transposed().transposed() } else { matrix })
    }

    /// From compressed sparse columns, which are laid out like the [rows](Self::sparse_rows) of the transpose.
    pub fn sparse_columns(starts: &[u32], indices: &[u32], values: impl Into<Values<'a>>, rows: usize) -> Result<Self> {
        ensure!(starts.len() > 1, "a matrix needs at least one column");
        Ok(Matrix::sparse_rows(starts, indices, values.into(), rows)?.transposed())
    }

    /// The transpose of a sparse matrix, with repeated entries added up.
    pub(crate) fn transposed(&self) -> Matrix<'static> {
        let Layout::Sparse { starts, indices } = &self.layout else { unreachable!("only called on sparse rows") };
        let spans = (0..self.rows).map(|i| span(starts, self.stored(i)));
        let (starts, indices, values) = with_values!(&self.values, values => {
            let (starts, indices, values) = transpose(spans, indices, values, self.columns);
            (starts, indices, values.into())
        });
        let layout = Layout::Sparse { starts: Cow::from(starts).into(), indices: Cow::from(indices).into() };
        Matrix { rows: self.columns, columns: self.rows, values, layout, selection: None }
    }
}

#[inline(always)]
pub(super) fn span(starts: &[u32], row: usize) -> Range<usize> {
    starts[row] as usize..starts[row + 1] as usize
}

fn transpose<T: Float>(
    spans: impl Iterator<Item = Range<usize>> + Clone,
    indices: &[u32],
    values: &[T],
    columns: usize,
) -> (Vec<u32>, Vec<u32>, Vec<T>) {
    let (mut starts, mut last_row) = (vec![0u32; columns + 1], vec![u32::MAX; columns]);
    for (i, span) in (0..).zip(spans.clone()) {
        for &j in &indices[span] {
            starts[j as usize + 1] += u32::from(std::mem::replace(&mut last_row[j as usize], i) != i);
        }
    }
    (0..columns).for_each(|j| starts[j + 1] += starts[j]);
    let (mut ends, count) = (starts.clone(), starts[columns] as usize);
    let (mut rows, mut sums) = (vec![0; count], vec![T::default(); count]);
    last_row.fill(u32::MAX);
    for (i, span) in (0..).zip(spans) {
        for (&j, &value) in indices[span.clone()].iter().zip(&values[span]) {
            ends[j as usize] += u32::from(std::mem::replace(&mut last_row[j as usize], i) != i);
            let at = ends[j as usize] as usize - 1;
            rows[at] = i;
            sums[at] += value;
        }
    }
    (starts, rows, sums)
}

/// Sparse rows under construction. The columns of a row must be pushed in ascending order.
#[derive(Clone, Debug)]
pub struct SparseRows {
    pub(super) starts: Vec<u32>,
    pub(super) indices: Vec<u32>,
    pub(super) values: Vec<f64>,
}

impl Default for SparseRows {
    fn default() -> Self {
        Self { starts: vec![0], indices: Vec::new(), values: Vec::new() }
    }
}

impl SparseRows {
    #[inline]
    pub fn push(&mut self, column: usize, value: f64) {
        if value != 0.0 {
            self.indices.push(column as u32);
            self.values.push(value);
        }
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.starts.push(self.indices.len() as u32);
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.indices.clear();
        self.values.clear();
    }

    #[inline(always)]
    pub fn row(&self, i: usize) -> (&[u32], &[f64]) {
        (&self.indices[span(&self.starts, i)], &self.values[span(&self.starts, i)])
    }

    pub fn finish(self, columns: usize) -> Matrix<'static> {
        let rows = self.starts.len() - 1;
        let layout = Layout::Sparse { starts: Cow::from(self.starts).into(), indices: Cow::from(self.indices).into() };
        Matrix { rows, columns, values: self.values.into(), layout, selection: None }
    }
}

impl Merge for SparseRows {
    fn merge(&mut self, later: Self) {
        let offset = self.indices.len() as u32;
        self.starts.extend(later.starts[1..].iter().map(|start| start + offset));
        self.indices.extend(later.indices);
        self.values.extend(later.values);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]
        #[test]
        fn rows_in_any_order_are_read_right_and_only_disorder_is_copied(rows in vec(vec(0..9u32, 0..3), 1..5)) {
            let (indices, mut starts) = (rows.concat(), vec![0]);
            rows.iter().for_each(|row| starts.push(starts[starts.len() - 1] + row.len() as u32));
            let read = Matrix::sparse_rows(&starts, &indices, vec![1.0; indices.len()], 8);
            prop_assert_eq!(read.is_err(), indices.contains(&8));
            if let Ok(x) = read {
                for (i, j) in (0..rows.len()).flat_map(|i| (0..8).map(move |j| (i, j))) {
                    prop_assert_eq!(x.get(i, j as usize), rows[i].iter().filter(|&&own| own == j).count() as f64);
                }
                let is_borrowed = matches!(x.layout, Layout::Sparse { indices: crate::matrix::Shared::Borrowed(_), .. });
                prop_assert_eq!(is_borrowed, rows.iter().all(|row| row.is_sorted_by(|a, b| a < b)));
            }
        }
    }
}
