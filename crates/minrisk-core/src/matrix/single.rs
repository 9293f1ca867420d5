//! Products in single precision, which take half the time. Only short sums are kept in it, and those are added in double.

use minrisk_kernels::{
    Isa, Strided, gram_f32,
    parallel::{pieces, sweep},
    vectorized,
};

use super::{Design, Grid};

/// The numbers in a cache line.
const LINE: usize = 16;
/// So many tall tiles are summed in single precision. Moving the sums to double then takes under 2% of the time.
const TILES_A_SUM: usize = 8;

/// A [`Grid`] of `f32`.
pub(super) struct SingleGrid {
    store: Vec<f32>,
    start: usize,
    pub columns: usize,
    stride: usize,
}

impl SingleGrid {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        // Rows that are an odd number of cache lines apart use all sets of the cache.
        let stride = LINE * (columns.div_ceil(LINE) | 1);
        let store = vec![0.0; rows * stride + LINE];
        Self { start: store.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE), store, columns, stride }
    }

    #[inline(always)]
    pub fn row_mut(&mut self, i: usize) -> &mut [f32] {
        &mut self.store[self.start + i * self.stride..][..self.columns]
    }

    /// The rows from this one on, and their stride: what a kernel reads.
    pub fn at(&self, i: usize) -> (&[f32], usize) {
        (&self.store[self.start + i * self.stride..], self.stride)
    }

    pub fn all_mut(&mut self) -> (&mut [f32], usize) {
        (&mut self.store[self.start..], self.stride)
    }

    /// The transpose of the rows from this one on, as the left factor of a product.
    pub fn left_transposed(&self, i: usize) -> Strided<'_, f32> {
        Strided { values: self.at(i).0, row: 1, column: self.stride }
    }

    /// Adds the entries to those of `sums`, and leaves zeros.
    pub fn move_to(&mut self, sums: &mut Grid) {
        vectorized!(for i in 0..sums.rows() {
            for (sum, part) in sums.row_mut(i).iter_mut().zip(self.row_mut(i)) {
                *sum += f64::from(std::mem::take(part));
            }
        });
    }
}

impl Design<'_> {
    /// [`Self::gram`] in single precision.
    pub fn rough_gram(&self, weights: &[f64]) -> Grid {
        let lower = self.single_gram(Some(weights), |_| 0.0);
        let mut gram = Grid::from_fn(self.columns(), self.columns(), |i, j| lower[(i, j)]);
        gram.mirror();
        gram
    }

    /// The lower triangle of Zᵀ·diag(weights)·Z in single precision, where Z is the design and then `last_column`.
    pub fn single_gram(&self, weights: Option<&[f64]>, last_column: impl Fn(usize) -> f64 + Sync) -> Grid {
        let width = self.columns() + 1;
        sweep(self.rows(), self.gram_block(), |block| {
            let (mut sums, mut part) = (Grid::zeros(width, width), SingleGrid::zeros(width, width));
            let (mut tile, d) = (SingleGrid::zeros(Self::TALL, width), self.x.columns());
            for summed in pieces(block, TILES_A_SUM * Self::TALL) {
                for rows in pieces(summed, Self::TALL) {
                    vectorized!(for (at, i) in rows.clone().enumerate() {
                        let (root, out) = (weights.map_or(1.0, |weights| weights[i].sqrt()), tile.row_mut(at));
                        self.x.read_shifted(i, 0..d, &self.shift, out, |x| (root * x) as f32);
                        // Without ones, the last column takes their place.
                        out[d] = root as f32;
                        out[width - 1] = (root * last_column(i)) as f32;
                    });
                    let upcoming = self.x.upcoming(rows.end..self.rows().min(rows.end + Self::TALL));
                    gram_f32(Isa::current(), [rows.len(), width], tile.at(0), part.all_mut(), upcoming);
                }
                part.move_to(&mut sums);
            }
            sums
        })
    }
}
