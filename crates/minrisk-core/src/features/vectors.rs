//! The features of vector columns, which follow a row's terms.

use std::ops::Range;

use minrisk_kernels::parallel::{block_rows, fill, sweep};

use super::{Column, Kind};
use crate::{
    matrix::{Matrix, SparseRows},
    random::spread,
};

/// Some neighbouring columns of the matrix, from `start` on.
#[derive(Clone, Debug)]
pub enum Span {
    /// As they are, so that zeros stay zeros.
    Sparse { start: usize, width: usize },
    /// (x − centre)·scale, and 0 for a missing x.
    Dense { start: usize, centres: Vec<f64>, scales: Vec<f64> },
}

impl Span {
    /// One for each part of a vector column that differs between these rows. A dense one has a total variance of 1.
    pub fn all(x: &Matrix, columns: &[Column]) -> Vec<Self> {
        let (mut spans, mut start) = (vec![], 0);
        for column in columns {
            match &column.kind {
                Kind::SparseVector(width) => spans.push(Self::Sparse { start, width: *width }),
                Kind::Vector(parts) => {
                    let (mut moments, mut start) = (&moments(x, start..start + column.width())[..], start);
                    for &width in parts {
                        spans.extend(Self::standard(start, moments.split_off(..width).expect("a whole part")));
                        start += width;
                    }
                }
                _ => {}
            }
            start += column.width();
        }
        spans
    }

    /// The mean variance is added to each one's own, so that a rare bin of a histogram is not blown up.
    fn standard(start: usize, moments: &[(f64, f64)]) -> Option<Self> {
        let usual = moments.iter().map(|(_, variance)| variance).sum::<f64>() / moments.len() as f64;
        let total: f64 = moments.iter().map(|(_, variance)| variance / (variance + usual)).sum();
        let (centres, scales) =
            moments.iter().map(|(mean, variance)| (mean, (total * (variance + usual)).sqrt().recip())).unzip();
        (usual > 1e-200).then_some(Self::Dense { start, centres, scales })
    }

    pub fn columns(&self) -> Range<usize> {
        match self {
            Self::Sparse { start, width } => *start..start.saturating_add(*width),
            Self::Dense { start, centres, .. } => *start..start.saturating_add(centres.len()),
        }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::Sparse { .. })
    }

    /// Calls `put(position, value)` for the values that may not be 0, in order. `buffer` is scratch space.
    #[inline(always)]
    fn emit(&self, x: &Matrix, row: usize, buffer: &mut Vec<f64>, mut put: impl FnMut(usize, f64)) {
        let known = |value: f64| if value.is_nan() { 0.0 } else { value };
        let Self::Dense { start, centres, scales } = self else {
            return x.entries_within(row, self.columns(), |j, value| put(j - self.columns().start, known(value)));
        };
        buffer.clear();
        buffer.resize(centres.len(), 0.0);
        x.entries_within(row, self.columns(), |j, value| buffer[j - start] = value);
        for (j, ((value, centre), scale)) in buffer.iter().zip(centres).zip(scales).enumerate() {
            put(j, known((value - centre) * scale));
        }
    }
}

/// The mean and the variance of each of these columns, over at most 10,000 rows.
fn moments(x: &Matrix, columns: Range<usize>) -> Vec<(f64, f64)> {
    let (mut sums, mut row) = (vec![(0.0, 0.0, 0.0); columns.len()], vec![0.0; columns.len()]);
    for i in spread(x.rows(), 10_000, 0) {
        row.fill(0.0);
        x.entries_within(i as usize, columns.clone(), |j, value| row[j - columns.start] = value);
        for ((count, mean, squares), value) in sums.iter_mut().zip(&row).filter(|(_, value)| !value.is_nan()) {
            let gap = value - *mean;
            *count += 1.0;
            *mean += gap / *count;
            *squares += gap * (value - *mean);
        }
    }
    sums.into_iter().map(|(count, mean, squares): (f64, f64, f64)| (mean, squares / count.max(1.0))).collect()
}

/// For each row of `x`, its row of `terms` and then its spans.
pub fn joined(terms: Option<&Matrix>, spans: &[Span], x: &Matrix) -> Matrix<'static> {
    let first = terms.map_or(0, Matrix::columns);
    let width = first + spans.iter().map(|span| span.columns().len()).sum::<usize>();
    let block = block_rows(4 * (x.row_length() + first), 0);
    macro_rules! emit {
        ($i:expr, $buffer:expr, $put:expr) => {{
            terms.iter().for_each(|terms| terms.entries($i, $put));
            spans.iter().fold(first, |start, span| {
                span.emit(x, $i, $buffer, |j, value| $put(start + j, value));
                start + span.columns().len()
            });
        }};
    }
    if spans.iter().any(Span::is_sparse) {
        let rows = sweep(x.rows(), 4 * block, |rows| {
            let (mut out, mut buffer) = (SparseRows::default(), vec![]);
            for i in rows {
                emit!(i, &mut buffer, |j, value| out.push(j, value));
                out.end_row();
            }
            out
        });
        return rows.finish(width);
    }
    // Vectors are wide, and seldom have more digits than this.
    let mut values = vec![0f32; x.rows() * width];
    fill(&mut values, width, block, |rows, part| {
        let mut buffer = vec![];
        for (i, out) in rows.zip(part.chunks_exact_mut(width)) {
            emit!(i, &mut buffer, |j: usize, value| out[j] = value as f32);
        }
    });
    Matrix::by_rows(values, width).expect("whole rows")
}
