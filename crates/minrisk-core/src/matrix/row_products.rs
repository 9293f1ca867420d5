//! A·Aᵀ for long rows, in half the work of a general product and without a copy of A.

use std::ops::Range;

use minrisk_kernels::{
    Isa, gram,
    parallel::{block_rows, fill, pieces, sweep},
    product, transpose,
};

use super::{Design, Grid, RowCosts};

/// The rows in a band. Two bands make a block of the result, and all three fit a second cache of 512 kB.
const BAND: usize = 120;
/// The columns that are read at once: enough of each row for memory to deliver it at full speed.
const CHUNK: usize = 4 * Design::TALL;
/// The rows that are transposed at once, so that each cache line is written once.
const GROUP: usize = 8;

/// Writes these columns of this row of A.
type Read<'a> = &'a (dyn Fn(usize, Range<usize>, &mut [f64]) + Sync);

/// A·Aᵀ, where A is `rows` by `columns`.
pub fn row_products([rows, columns]: [usize; 2], read: Read) -> Grid {
    let bands: Vec<Range<usize>> = pieces(0..rows, BAND).collect();
    let pairs: Vec<(usize, usize)> = (0..bands.len()).flat_map(|a| (0..=a).map(move |b| (a, b))).collect();
    // Each span of columns has a result of its own, so spans are long, and threads also share the blocks within one.
    let span = block_rows(RowCosts::dense(rows).gram, 8 * rows * rows).max(CHUNK);
    let blocks: Vec<Grid> = sweep(columns, span, |span| {
        let mut panels: Vec<Grid> = bands.iter().map(|band| Grid::zeros(CHUNK.min(span.len()), band.len())).collect();
        let mut blocks: Vec<Grid> = pairs.iter().map(|&(a, b)| Grid::zeros(bands[a].len(), bands[b].len())).collect();
        for chunk in pieces(span, CHUNK) {
            fill(&mut panels, 1, block_rows(8 * BAND * chunk.len(), 0), |own, panels| {
                bands[own].iter().zip(panels).for_each(|(band, panel)| load(read, band.clone(), chunk.clone(), panel));
            });
            fill(&mut blocks, 1, block_rows(BAND * BAND * chunk.len() / 8, 0), |own, blocks| {
                for (&(a, b), block) in pairs[own].iter().zip(blocks) {
                    add_block(&panels[a], (a != b).then(|| &panels[b]), chunk.len(), block);
                }
            });
        }
        blocks
    });
    let mut out = Grid::zeros(rows, rows);
    for (&(a, b), block) in pairs.iter().zip(&blocks) {
        bands[a].clone().zip(block.iter()).for_each(|(i, row)| out.row_mut(i)[bands[b].clone()].copy_from_slice(row));
    }
    out.mirror();
    out
}

/// Writes part of A to `panel`, transposed.
fn load(read: Read, rows: Range<usize>, columns: Range<usize>, panel: &mut Grid) {
    let mut lines = Grid::zeros(GROUP, columns.len());
    for group in pieces(rows.clone(), GROUP) {
        group.clone().enumerate().for_each(|(at, i)| read(i, columns.clone(), lines.row_mut(at)));
        let to = panel.at_mut(0, group.start - rows.start);
        transpose(Isa::current(), [group.len(), columns.len()], lines.at(0, 0), to);
    }
}

/// block += leftᵀ·right, over their first `depth` rows. Without `right`, the lower triangle of leftᵀ·left.
fn add_block(left: &Grid, right: Option<&Grid>, depth: usize, block: &mut Grid) {
    for piece in pieces(0..depth, Design::TALL) {
        let (isa, k, out) = (Isa::current(), piece.start, block.at_mut(0, 0));
        match right {
            Some(right) => {
                let shape = [left.columns(), right.columns(), piece.len()];
                product(isa, shape, left.left_transposed(k, 0), right.at(k, 0), out);
            }
            None => gram(isa, [piece.len(), left.columns()], left.at(k, 0), out),
        }
    }
}

impl Grid {
    /// self · selfᵀ.
    pub(crate) fn row_products(&self) -> Self {
        row_products([self.rows(), self.columns()], &|i, columns, out| out.copy_from_slice(&self.row(i)[columns]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_products_are_those_of_the_rows() {
        for (rows, columns) in [(1, 1), (3, 0), (7, 60_000), (BAND, CHUNK), (2 * BAND + 11, CHUNK + 101)] {
            // Small integers, so that every order of summation is exact.
            let a = Grid::from_fn(rows, columns, |i, j| ((i * i + 7 * j + i * j) % 13) as f64 - 6.0);
            let plain = |i: usize, j: usize| a.row(i).iter().zip(a.row(j)).map(|(x, y)| x * y).sum();
            assert_eq!(a.row_products().to_vec(), Grid::from_fn(rows, rows, plain).to_vec());
        }
    }
}
