//! A matrix as solvers see it: moved near its centre, with a column of ones, one tile at a time.

use std::ops::Range;

use minrisk_kernels::{
    Upcoming,
    parallel::{block_rows, each, fill, pieces, sweep},
};

use super::tile::TileValues::{Dense, Sparse};
use super::{Grid, Matrix, SparseRows, Tile};
use crate::random::spread;

/// The rows x − shift, followed by a 1 if there is an intercept.
#[derive(Clone)]
pub struct Design<'a> {
    pub x: Matrix<'a>,
    pub shift: Vec<f64>,
    pub ones: bool,
    /// If tiles are sparse, the columns whose shift is not 0.
    shifted: Option<Vec<usize>>,
}

/// Roughly the processor cycles that one row of a design takes, as measured on the kernels.
#[derive(Clone, Copy)]
pub struct RowCosts {
    /// In a product with a vector.
    pub product: usize,
    /// In a Gram matrix.
    pub gram: usize,
}

impl RowCosts {
    pub fn dense(columns: usize) -> Self {
        let product = columns / 3 + 4;
        Self { product, gram: product + columns.pow(2) / 12 }
    }

    fn sparse(entries: usize) -> Self {
        let product = 3 * entries + 4;
        Self { product, gram: product + product.pow(2) / 8 }
    }
}

/// One column of a design.
pub enum ColumnValues {
    Dense(Vec<f64>),
    Sparse(Vec<u32>, Vec<f64>),
}

impl<'a> Design<'a> {
    /// With an intercept, columns are moved near their means, and constant ones become exact zeros.
    pub fn new(x: &Matrix<'a>, intercept: bool) -> Self {
        let shift = if intercept { centre(x) } else { vec![0.0; x.columns()] };
        Self { ones: intercept, ..Self::shifted(x, shift) }
    }

    /// The rows x − shift, without ones.
    pub fn shifted(x: &Matrix<'a>, shift: Vec<f64>) -> Self {
        let moved: Vec<usize> =
            if x.is_sparse() { (0..shift.len()).filter(|&j| shift[j] != 0.0).collect() } else { vec![] };
        let sparse = x.is_sparse() && 4 * (x.row_length() + moved.len()) < x.columns();
        Self { x: x.clone(), shift, ones: false, shifted: sparse.then_some(moved) }
    }

    /// The same design, with or without a last column of ones.
    pub fn with_ones(self, ones: bool) -> Self {
        Self { ones, ..self }
    }

    /// The same design, whose tiles hold their zeros.
    pub fn dense(self) -> Self {
        Self { shifted: None, ..self }
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        Self { x: self.x.select(rows), shift: self.shift.clone(), ones: self.ones, shifted: self.shifted.clone() }
    }

    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    pub fn columns(&self) -> usize {
        self.x.columns() + usize::from(self.ones)
    }

    pub fn is_sparse(&self) -> bool {
        self.shifted.is_some()
    }

    pub fn costs(&self) -> RowCosts {
        match &self.shifted {
            Some(moved) => RowCosts::sparse(self.x.row_length() + moved.len()),
            None => RowCosts::dense(self.columns()),
        }
    }

    /// The most rows in a tile: about what the nearest cache holds.
    pub fn tile_rows(&self) -> usize {
        let length = if self.is_sparse() { self.costs().product / 2 } else { self.columns().next_multiple_of(8) };
        // Very long dense rows must at least fit the second cache.
        let fewest = if self.is_sparse() { 24 } else { (48_000 / length / 4 * 4).clamp(4, 24) };
        (3000 / length / 12 * 12).clamp(fewest, 192).min(self.rows().max(1))
    }

    /// Calls `visit` on each tile of `rows`.
    pub fn tiles(&self, rows: Range<usize>, visit: impl FnMut(Range<usize>, &mut Tile)) {
        self.tiles_of(self.tile_rows(), rows, visit);
    }

    /// The same with taller tiles, for products whose result is large.
    pub fn tall_tiles(&self, rows: Range<usize>, visit: impl FnMut(Range<usize>, &mut Tile)) {
        self.tiles_of(Self::TALL, rows, visit);
    }

    /// The most rows in a tall tile.
    pub const TALL: usize = 96;

    fn tiles_of(&self, height: usize, rows: Range<usize>, mut visit: impl FnMut(Range<usize>, &mut Tile)) {
        let values = match self.shifted {
            None => Dense(Grid::zeros(height.min(rows.len()), self.columns())),
            Some(_) => Sparse(SparseRows::default()),
        };
        let (mut tile, d) = (Tile { rows: 0, values, upcoming: Upcoming::default() }, self.x.columns());
        for rows in pieces(rows, height) {
            (tile.rows, tile.upcoming) = (rows.len(), self.x.upcoming(rows.end..self.rows().min(rows.end + height)));
            match &mut tile.values {
                Dense(grid) => {
                    self.x.load(rows.clone(), &self.shift, grid);
                    if self.ones {
                        (0..rows.len()).for_each(|i| grid[(i, d)] = 1.0);
                    }
                }
                Sparse(out) => {
                    out.clear();
                    rows.clone().for_each(|i| self.push_row(i, out));
                }
            }
            visit(rows, &mut tile);
        }
    }

    #[inline(always)]
    fn push_row(&self, row: usize, out: &mut SparseRows) {
        let (moved, start) = (self.shifted.as_deref().unwrap_or_default(), out.indices.len());
        self.x.copy_entries(row, out);
        // Moved columns are nearly always stored.
        for &j in moved {
            match out.indices[start..].binary_search(&(j as u32)) {
                Ok(at) => out.values[start + at] -= self.shift[j],
                Err(at) => {
                    out.indices.insert(start + at, j as u32);
                    out.values.insert(start + at, -self.shift[j]);
                }
            }
        }
        if self.ones {
            out.push(self.x.columns(), 1.0);
        }
        out.end_row();
    }

    /// The rows in a block of a Gram matrix. Clearing and merging its sums takes up to a twelfth of the shortest block's
    /// time, so blocks are longer while that leaves enough of them for the threads.
    pub fn gram_block(&self) -> usize {
        const ENOUGH_BLOCKS: usize = 32;
        /// With blocks so many times as long, that is down to 1%.
        const MOST_LENGTHENING: usize = 8;
        let shortest = block_rows(self.costs().gram, self.columns().pow(2)).max(4 * Self::TALL);
        (self.rows() / ENOUGH_BLOCKS).clamp(shortest, MOST_LENGTHENING * shortest)
    }

    /// Xᵀ·diag(weights)·X.
    pub fn gram(&self, weights: Option<&[f64]>) -> Grid {
        let d = self.columns();
        let mut gram = sweep(self.rows(), self.gram_block(), |block| {
            let mut gram = Grid::zeros(d, d);
            self.tall_tiles(block, |rows, tile| tile.add_gram(weights.map(|weights| &weights[rows]), &mut gram));
            gram
        });
        gram.mirror();
        gram
    }

    /// For each row, `finish` of the scores W·xᵢ, which it gets for a tile at a time with one class in each row.
    pub fn scores(&self, w: &Grid, finish: impl Fn(Range<usize>, &mut Grid) + Sync) -> Vec<f64> {
        let k = w.rows();
        let mut out = vec![0.0; self.rows() * k];
        fill(&mut out, k, block_rows(self.costs().product * k, 0), |block, out| {
            let mut scores = Grid::zeros(k, self.tile_rows());
            self.factors(k, block.clone(), |rows, x| {
                x.times(w, &mut scores);
                finish(rows.clone(), &mut scores);
                for (i, out) in out[(rows.start - block.start) * k..].chunks_exact_mut(k).take(rows.len()).enumerate() {
                    out.iter_mut().enumerate().for_each(|(class, out)| *out = scores[(class, i)]);
                }
            });
        });
        out
    }

    /// All the rows at once.
    pub fn to_grid(&self) -> Grid {
        let (mut out, dense) = (Grid::zeros(self.rows(), self.columns()), self.clone().dense());
        let (values, stride) = out.at_mut(0, 0);
        fill(values, stride, block_rows(self.columns(), 0), |block, part| {
            dense.tiles(block.clone(), |rows, tile| {
                let part = &mut part[(rows.start - block.start) * stride..][..rows.len() * stride];
                part.copy_from_slice(&tile.grid().at(0, 0).0[..part.len()]);
            });
        });
        out
    }

    /// These columns, each by itself.
    pub fn extract(&self, columns: &[usize]) -> Vec<ColumnValues> {
        if !self.x.is_sparse() {
            let column = |&j: &usize| match self.shift.get(j) {
                Some(shift) => self.x.column(j).into_iter().map(|x| x - shift).collect(),
                None => vec![1.0; self.rows()],
            };
            let bands = each(columns.len().div_ceil(32), |at| {
                columns[32 * at..].iter().take(32).map(column).collect::<Vec<_>>()
            });
            return bands.into_iter().flatten().map(ColumnValues::Dense).collect();
        }
        let mut place = vec![usize::MAX; self.columns()];
        columns.iter().enumerate().for_each(|(at, &j)| place[j] = at);
        let empty = |_| match self.shifted {
            Some(_) => ColumnValues::Sparse(vec![], vec![]),
            None => ColumnValues::Dense(vec![0.0; self.rows()]),
        };
        let mut out: Vec<ColumnValues> = columns.iter().map(empty).collect();
        self.tiles(0..self.rows(), |rows, tile| {
            for (at, i) in rows.enumerate() {
                tile.entries(at, |j, x| match out.get_mut(place[j]) {
                    Some(ColumnValues::Dense(values)) => values[i] = x,
                    Some(ColumnValues::Sparse(rows, values)) => {
                        rows.push(i as u32);
                        values.push(x);
                    }
                    None => {}
                });
            }
        });
        out
    }
}

/// Near the mean of each column, from a sample. A sparse column is moved only if it is full and far from 0.
fn centre(x: &Matrix) -> Vec<f64> {
    let (sample, d) = (spread(x.rows(), 256, 0), x.columns());
    let Some(&first) = sample.first() else { return vec![0.0; d] };
    // Differences from one row, so that the mean of equal values is that value.
    let (origin, count) = (x.row(first as usize), sample.len() as f64);
    let mut sums = vec![(0.0, 0.0, 0.0); d];
    for &i in &sample {
        x.entries(i as usize, |j, x| {
            let (step, (stored, sum, squares)) = (x - origin[j], sums[j]);
            sums[j] = (stored + 1.0, sum + step, squares + step * step);
        });
    }
    let shift = |(origin, (stored, sum, squares)): (&f64, (f64, f64, f64))| {
        let mean = origin + sum / count;
        if !x.is_sparse() || (stored == count && mean * mean > 16.0 * squares / count) { mean } else { 0.0 }
    };
    origin.iter().zip(sums).map(shift).collect()
}
