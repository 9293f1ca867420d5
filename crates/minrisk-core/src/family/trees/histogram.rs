//! The sums of a node's rows in each bin of each feature.

use minrisk_kernels::{
    Isa,
    histogram::{BINS, BinnedRows, Place, accumulate},
    parallel::{Merge, sweep, threads},
    vectorized,
};

use super::bins::{Bins, Layout};

/// Up to 8 lanes: the gradients, and last the Hessian with the count of rows in its low bits.
pub type Cell = [i64; 8];

/// Additions to a bin that are worth a task of their own: about 15 microseconds.
pub const TASK_WORK: usize = 24_000;
/// A task clears and merges a histogram of its own, which so many additions for each of its cells outweigh.
const TASK_WORK_A_CELL: usize = 32;

/// Cells, from the start of a cache line on, so that none lies across two.
pub struct Histogram {
    store: Vec<i64>,
    start: usize,
}

impl Histogram {
    /// With spare cells at its end, so that any byte is a bin of any feature.
    pub fn zeros(cells: usize, lanes: usize) -> Self {
        let store = vec![0; (cells + BINS) * lanes + 7];
        Self { start: store.as_ptr().align_offset(64).min(7), store }
    }

    #[inline(always)]
    pub fn lanes(&self) -> &[i64] {
        &self.store[self.start..][..self.store.len() - 7]
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [i64] {
        let count = self.store.len() - 7;
        &mut self.store[self.start..][..count]
    }

    /// Leaves that of a child's sibling.
    pub fn subtract(&mut self, child: &Self) {
        vectorized!(for (own, child) in self.lanes_mut().iter_mut().zip(child.lanes()) {
            *own = own.wrapping_sub(*child);
        });
    }
}

impl Merge for Histogram {
    fn merge(&mut self, later: Self) {
        vectorized!(for (own, later) in self.lanes_mut().iter_mut().zip(later.lanes()) {
            *own = own.wrapping_add(*later);
        });
    }
}

/// The bins and the rounded gradients of a tree's rows.
#[derive(Clone, Copy)]
pub struct Summands<'a> {
    pub layout: &'a Layout,
    pub bins: &'a Bins,
    pub all: BinnedRows<'a>,
}

impl Summands<'_> {
    /// That of these rows. The bin of a sparse feature that holds 0 stays empty: it is what the others leave.
    pub fn histogram(&self, rows: &[u32], is_parallel: bool) -> Histogram {
        let fewest = TASK_WORK.max(TASK_WORK_A_CELL * self.layout.cells) / self.bins.row_length().max(1);
        let block =
            if is_parallel && threads() > 1 { rows.len().div_ceil(2 * threads()).max(fewest) } else { rows.len() };
        sweep(rows.len(), block, |own| {
            let mut histogram = Histogram::zeros(self.layout.cells, self.all.lanes);
            self.add_dense(&rows[own.clone()], &self.layout.dense, histogram.lanes_mut());
            self.add_sparse(&rows[own], 0, histogram.lanes_mut());
            histogram
        })
    }

    pub fn add_dense(&self, rows: &[u32], places: &[Place], lanes: &mut [i64]) {
        accumulate(Isa::current(), self.all, rows, places, lanes);
    }

    /// `lanes` starts at the cell `first`.
    pub fn add_sparse(&self, rows: &[u32], first: usize, lanes: &mut [i64]) {
        let width = self.all.lanes;
        for &row in rows.iter().take_while(|_| self.bins.has_sparse()) {
            let own = self.cell(row);
            for &at in self.bins.sparse_row(row as usize) {
                let sums = lanes[(at as usize - first) * width..][..width].as_chunks_mut::<2>().0;
                for (sums, own) in sums.iter_mut().zip(own.as_chunks::<2>().0) {
                    *sums = [sums[0].wrapping_add(own[0]), sums[1].wrapping_add(own[1])];
                }
            }
        }
    }

    /// The cell of one row.
    #[inline(always)]
    pub fn cell(&self, row: u32) -> Cell {
        let BinnedRows { gradients, lanes, count_bits, .. } = self.all;
        let mut cell = Cell::default();
        cell.iter_mut()
            .zip(&gradients[row as usize * lanes..][..lanes])
            .for_each(|(lane, &value)| *lane = value.into());
        cell[lanes - 1] = cell[lanes - 1] << count_bits | 1;
        cell
    }
}
