//! Wide sparse rows: a query visits only the rows that share a column with it, to rule the others out.

use minrisk_kernels::{math::total, parallel::fill, pool::checkpoint};

use super::best::{Best, term};
use crate::matrix::Matrix;

#[derive(Debug)]
pub struct Postings {
    points: Matrix<'static>,
    by_column: Matrix<'static>,
    /// Each row's sum to the row of zeros.
    sizes: Vec<f64>,
    manhattan: bool,
}

impl Postings {
    pub fn new(points: Matrix<'static>, manhattan: bool) -> Self {
        let size = |i: usize| {
            let mut size = 0.0;
            points.entries(i, |_, x| size += term(manhattan, x, 0.0));
            size
        };
        Self { by_column: points.transposed(), sizes: (0..points.rows()).map(size).collect(), points, manhattan }
    }

    pub fn search(&self, queries: &Matrix, count: usize, out: &mut [(f64, u32)]) {
        fill(out, count, 16, |block, part| {
            let (mut shared, mut query) = (vec![0.0; self.sizes.len()], vec![]);
            for (q, slots) in block.zip(part.chunks_exact_mut(count)) {
                checkpoint();
                query.clear();
                queries.entries(q, |j, x| query.extend((x != 0.0).then_some((j, x))));
                // The sum is size(q) + size(x), less twice what the columns that they share have in common.
                for &(j, value) in &query {
                    match self.manhattan {
                        true => self.by_column.entries(j, |i, x| {
                            shared[i] += if x * value > 0.0 { x.abs().min(value.abs()) } else { 0.0 }
                        }),
                        false => self.by_column.entries(j, |i, x| shared[i] += x * value),
                    }
                }
                let (size, mut best) =
                    (query.iter().map(|&(_, x)| term(self.manhattan, x, 0.0)).sum::<f64>(), Best::new(slots));
                for (i, (shared, other)) in shared.iter_mut().zip(&self.sizes).enumerate() {
                    // The margin is far above the rounding of that difference.
                    if (size + other) * (1.0 - 1e-9) - 2.0 * std::mem::take(shared) <= best.worst() {
                        best.offer(self.exact(i, &query), i as u32);
                    }
                }
            }
        });
    }

    /// The direct sum, in the order of `sum_pairs`.
    fn exact(&self, row: usize, query: &[(usize, f64)]) -> f64 {
        let (mut sums, mut query) = ([0.0; 8], query.iter().peekable());
        self.points.entries(row, |j, x| {
            while let Some(&(k, q)) = query.next_if(|&&(k, _)| k < j) {
                sums[k % 8] += term(self.manhattan, 0.0, q);
            }
            sums[j % 8] += term(self.manhattan, x, query.next_if(|&&(k, _)| k == j).map_or(0.0, |&(_, q)| q));
        });
        query.for_each(|&(k, q)| sums[k % 8] += term(self.manhattan, 0.0, q));
        total(sums)
    }
}
