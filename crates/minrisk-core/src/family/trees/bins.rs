//! The rows as a byte for each feature.

use std::ops::Range;

use minrisk_kernels::{
    Isa,
    histogram::Place,
    on_huge_pages,
    parallel::{block_rows, each, fill, pieces},
    sets::{BinSet, split_off},
};
use serde::{Deserialize, Serialize};

use super::binning::{Feature, TILE_ROWS};
use crate::{
    error::Result,
    matrix::{Grid, Matrix},
};

/// Where the features lie in a row and in a histogram.
pub struct Layout {
    pub features: Vec<Feature>,
    /// Of each feature. The byte of a sparse one means nothing.
    pub places: Vec<Place>,
    /// Those of the dense features alone.
    pub dense: Vec<Place>,
    /// The bin of each feature that holds 0.
    pub zero_bins: Vec<u8>,
    /// The cells of a histogram. Those of the dense features come first.
    pub cells: usize,
    pub dense_cells: usize,
}

impl Layout {
    pub fn new(features: Vec<Feature>) -> Self {
        let (mut places, mut dense) = (vec![Place { byte: 0, cell: 0 }; features.len()], vec![]);
        let (mut cells, mut dense_cells) = (0, 0);
        for is_sparse in [false, true] {
            dense_cells = cells;
            for (feature, place) in
                features.iter().zip(&mut places).filter(|(feature, _)| feature.is_sparse == is_sparse)
            {
                *place = Place { byte: dense.len() as u32, cell: cells as u32 };
                dense.extend((!is_sparse).then_some(*place));
                cells += feature.bins();
            }
        }
        Self {
            zero_bins: features.iter().map(|feature| feature.bin(0.0)).collect(),
            features,
            places,
            dense,
            cells,
            dense_cells,
        }
    }

    /// A feature's cells in a histogram.
    #[inline(always)]
    pub fn span(&self, feature: usize) -> Range<usize> {
        let first = self.places[feature].cell as usize;
        first..first + self.features[feature].bins()
    }
}

/// Which rows go left at a node.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Test {
    pub feature: usize,
    pub left: BinSet,
}

impl Test {
    pub fn goes_left(&self, bin: usize) -> bool {
        self.left[bin / 64] >> (bin % 64) & 1 == 1
    }
}

/// A histogram reads all bins of a few rows, and a split one bin of many, so dense features are held both ways.
pub struct Bins {
    rows: usize,
    pub by_rows: Vec<u8>,
    by_columns: Vec<u8>,
    /// For each row, the ascending cells of its sparse features that are not those of 0.
    starts: Vec<usize>,
    cells: Vec<u32>,
}

impl Bins {
    pub fn new(x: &Matrix, layout: &Layout) -> Result<Self> {
        x.check_finite_or_missing()?;
        let (rows, stride, features) = (x.rows(), layout.dense.len(), &layout.features);
        let mut firsts = vec![0; x.columns() + 1];
        features.iter().for_each(|feature| firsts[feature.column + 1] += 1);
        (0..x.columns()).for_each(|column| firsts[column + 1] += firsts[column]);
        let entries = |i: usize, is_sparse: bool, visit: &mut dyn FnMut(usize, u8)| {
            x.entries(i, |column, value| {
                let own = (firsts[column]..firsts[column + 1]).filter(|&at| features[at].is_sparse == is_sparse);
                own.for_each(|at| visit(at, features[at].bin(value)));
            });
        };

        let dense: Vec<&Feature> = features.iter().filter(|feature| !feature.is_sparse).collect();
        let (mut by_rows, block) = (on_huge_pages(vec![0; rows * stride]), block_rows(16 * x.row_length(), 0));
        let zeros: Vec<u8> = dense.iter().map(|feature| feature.bin(0.0)).collect();
        fill(&mut by_rows, stride, block.max(TILE_ROWS), |rows, out| {
            if x.is_sparse() {
                for (i, out) in rows.zip(out.chunks_exact_mut(stride.max(1))) {
                    out.copy_from_slice(&zeros);
                    entries(i, false, &mut |at, bin| out[layout.places[at].byte as usize] = bin);
                }
                return;
            }
            let (mut tile, shift) = (Grid::zeros(TILE_ROWS.min(rows.len()), x.columns()), vec![0.0; x.columns()]);
            for (rows, out) in pieces(rows, TILE_ROWS).zip(out.chunks_mut(TILE_ROWS * stride.max(1))) {
                x.load(rows, &shift, &mut tile);
                for (byte, feature) in dense.iter().enumerate() {
                    let bins = feature.bin_column(&tile, out.len() / stride);
                    out.chunks_exact_mut(stride).zip(bins).for_each(|(out, bin)| out[byte] = bin);
                }
            }
        });
        let mut by_columns = on_huge_pages(vec![0; rows * stride]);
        fill(&mut by_columns, rows, stride.div_ceil(4).clamp(1, 64), |bytes, out| {
            // A block of rows stays in the cache while each of its columns is copied.
            for piece in pieces(0..rows, 512) {
                for (byte, out) in bytes.clone().zip(out.chunks_exact_mut(rows)) {
                    let from = by_rows[piece.start * stride..].chunks_exact(stride);
                    out[piece.clone()].iter_mut().zip(from).for_each(|(out, row)| *out = row[byte]);
                }
            }
        });

        let sparse_block = |index: usize| {
            let (mut counts, mut cells) = (vec![], vec![]);
            for i in index * block..rows.min((index + 1) * block) {
                let before = cells.len();
                entries(i, true, &mut |at, bin| {
                    cells.extend((bin != layout.zero_bins[at]).then(|| layout.places[at].cell + u32::from(bin)))
                });
                counts.push(cells.len() - before);
            }
            (counts, cells)
        };
        let (mut starts, mut cells) = (vec![0], vec![]);
        for (counts, own) in each(if stride < features.len() { rows.div_ceil(block) } else { 0 }, sparse_block) {
            counts.into_iter().for_each(|count| starts.push(starts[starts.len() - 1] + count));
            cells.extend(own);
        }
        Ok(Self { rows, by_rows, by_columns, starts, cells })
    }

    pub fn bytes(&self) -> usize {
        2 * self.by_rows.len() + size_of_val(&self.starts[..]) + size_of_val(&self.cells[..])
    }

    pub fn has_sparse(&self) -> bool {
        self.starts.len() > 1
    }

    /// The bins that a row has stored, on average.
    pub fn row_length(&self) -> usize {
        (self.by_rows.len() + self.cells.len()).div_ceil(self.rows)
    }

    /// The bins of a row's dense features.
    pub fn dense_row(&self, row: usize) -> &[u8] {
        let stride = self.by_rows.len() / self.rows;
        &self.by_rows[row * stride..][..stride]
    }

    /// The cells of a row's sparse features, without those of 0.
    #[inline(always)]
    pub fn sparse_row(&self, row: usize) -> &[u32] {
        if self.has_sparse() { &self.cells[self.starts[row]..self.starts[row + 1]] } else { &[] }
    }

    /// The rows that go left, and those that go right. About `left_share` of them go left.
    pub fn split(&self, layout: &Layout, mut rows: Vec<u32>, test: &Test, left_share: f64) -> [Vec<u32>; 2] {
        if rows.is_empty() {
            return [vec![], vec![]];
        } else if layout.features[test.feature].is_sparse {
            let span = layout.span(test.feature);
            let bin = |row: u32| {
                let cells = self.sparse_row(row as usize);
                let own =
                    cells.get(cells.partition_point(|&cell| (cell as usize) < span.start)).map(|&cell| cell as usize);
                own.filter(|cell| span.contains(cell))
                    .map_or(layout.zero_bins[test.feature].into(), |cell| cell - span.start)
            };
            let (left, right) = rows.into_iter().partition(|&row| test.goes_left(bin(row)));
            return [left, right];
        }
        // The larger side stays where it is.
        let column = &self.by_columns[layout.places[test.feature].byte as usize * self.rows..][..self.rows];
        let (moves_left, expected) =
            (left_share < 0.5, (left_share.min(1.0 - left_share) * rows.len() as f64).ceil() as usize);
        let moved = test.left.map(|bits| if moves_left { bits } else { !bits });
        let away = split_off(Isa::current(), &mut rows, column, &moved, expected);
        if moves_left { [away, rows] } else { [rows, away] }
    }
}
