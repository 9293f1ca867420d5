//! A·Aᵀ for long rows, in half the work of a general product and without a copy of A.

use std::ops::Range;

use minrisk_kernels::{
    Isa, Upcoming, gram, gram_f32,
    parallel::{block_rows, fill, pieces, sweep},
    product, product_f32, transpose, vectorized,
};

use super::{Design, Grid, RowCosts, single::SingleGrid};

/// The rows that are transposed at once, so that each cache line is written once.
const GROUP: usize = 8;

/// Writes these columns of this row of A.
type Read<'a> = &'a (dyn Fn(usize, Range<usize>, &mut [f64]) + Sync);

/// The type in which a product's factors are multiplied. The result is always in `f64`.
#[derive(Clone, Copy)]
pub enum FloatType {
    F32,
    F64,
}

/// A·Aᵀ, where A is `rows` by `columns`.
pub fn row_products(shape: [usize; 2], float_type: FloatType, read: Read) -> Grid {
    match float_type {
        FloatType::F32 => by_panels::<SingleGrid>(shape, read),
        FloatType::F64 => by_panels::<Grid>(shape, read),
    }
}

fn by_panels<P: Panel>([rows, columns]: [usize; 2], read: Read) -> Grid {
    let bands: Vec<Range<usize>> = pieces(0..rows, P::BAND).collect();
    let pairs: Vec<(usize, usize)> = (0..bands.len()).flat_map(|a| (0..=a).map(move |b| (a, b))).collect();
    // Each span of columns has a result of its own, so spans are long, and threads also share the blocks within one.
    let span = block_rows(RowCosts::dense(rows).gram, 8 * rows * rows).max(P::CHUNK);
    let blocks: Vec<Grid> = sweep(columns, span, |span| {
        let mut panels: Vec<P> = bands.iter().map(|band| P::zeros(P::CHUNK.min(span.len()), band.len())).collect();
        let mut blocks: Vec<Grid> = pairs.iter().map(|&(a, b)| Grid::zeros(bands[a].len(), bands[b].len())).collect();
        for chunk in pieces(span, P::CHUNK) {
            fill(&mut panels, 1, block_rows(8 * P::BAND * chunk.len(), 0), |own, panels| {
                bands[own].iter().zip(panels).for_each(|(band, panel)| load(read, band.clone(), chunk.clone(), panel));
            });
            fill(&mut blocks, 1, block_rows(P::BAND * P::BAND * chunk.len() / 8, 0), |own, blocks| {
                for (&(a, b), block) in pairs[own].iter().zip(blocks) {
                    panels[a].add_products((a != b).then(|| &panels[b]), chunk.len(), block);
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

/// Writes part of A to `panel`.
fn load(read: Read, rows: Range<usize>, columns: Range<usize>, panel: &mut impl Panel) {
    let mut lines = Grid::zeros(GROUP, columns.len());
    for group in pieces(0..rows.len(), GROUP) {
        group.clone().enumerate().for_each(|(at, i)| read(rows.start + i, columns.clone(), lines.row_mut(at)));
        panel.put(&lines, group);
    }
}

/// Some columns of a band of A, transposed.
trait Panel: Send + Sync {
    /// The rows in a band: whole patches of the kernel. Two bands make a block of the result, and all three fit a second
    /// cache of 512 kB.
    const BAND: usize;
    /// The columns that are read at once: enough of each row for memory to deliver it at full speed.
    const CHUNK: usize;

    fn zeros(depth: usize, width: usize) -> Self;

    /// Writes the first rows of `lines` to these columns.
    fn put(&mut self, lines: &Grid, columns: Range<usize>);

    /// block += selfᵀ·right, over their first `depth` rows. Without `right`, the lower triangle of selfᵀ·self.
    fn add_products(&self, right: Option<&Self>, depth: usize, block: &mut Grid);
}

impl Panel for Grid {
    const BAND: usize = 120;
    const CHUNK: usize = 4 * Design::TALL;

    fn zeros(depth: usize, width: usize) -> Self {
        Self::zeros(depth, width)
    }

    fn put(&mut self, lines: &Grid, columns: Range<usize>) {
        transpose(Isa::current(), [columns.len(), lines.columns()], lines.at(0, 0), self.at_mut(0, columns.start));
    }

    fn add_products(&self, right: Option<&Self>, depth: usize, block: &mut Grid) {
        for piece in pieces(0..depth, Design::TALL) {
            let (isa, k, out) = (Isa::current(), piece.start, block.at_mut(0, 0));
            match right {
                Some(right) => {
                    let shape = [self.columns(), right.columns(), piece.len()];
                    product(isa, shape, self.left_transposed(k, 0), right.at(k, 0), out);
                }
                None => gram(isa, [piece.len(), self.columns()], self.at(k, 0), out, Upcoming::default()),
            }
        }
    }
}

impl Panel for SingleGrid {
    const BAND: usize = 144;
    const CHUNK: usize = 8 * Design::TALL;

    fn zeros(depth: usize, width: usize) -> Self {
        Self::zeros(depth, width)
    }

    fn put(&mut self, lines: &Grid, columns: Range<usize>) {
        let mut turned = Grid::zeros(lines.columns(), GROUP);
        turned.put(lines, 0..columns.len());
        let ((values, stride), groups) = (self.all_mut(), turned.at(0, 0).0.as_chunks::<GROUP>().0);
        // A last group that is short writes zeros to the padding.
        vectorized!(for (out, group) in values.chunks_exact_mut(stride).zip(groups) {
            out[columns.start..][..GROUP].copy_from_slice(&group.map(|x| x as f32));
        });
    }

    fn add_products(&self, right: Option<&Self>, depth: usize, block: &mut Grid) {
        let mut part = Self::zeros(block.rows(), block.columns());
        // Twice as many rows fit the cache.
        for piece in pieces(0..depth, 2 * Design::TALL) {
            let (isa, k, out) = (Isa::current(), piece.start, part.all_mut());
            match right {
                Some(right) => {
                    product_f32(
                        isa,
                        [self.columns, right.columns, piece.len()],
                        self.left_transposed(k),
                        right.at(k),
                        out,
                    );
                }
                None => gram_f32(isa, [piece.len(), self.columns], self.at(k), out, Upcoming::default()),
            }
        }
        part.move_to(block);
    }
}

impl Grid {
    /// self · selfᵀ.
    pub(crate) fn row_products(&self) -> Self {
        row_products([self.rows(), self.columns()], FloatType::F64, &|i, columns, out| {
            out.copy_from_slice(&self.row(i)[columns])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_products_are_those_of_the_rows() {
        for (rows, columns) in [
            (1, 1),
            (3, 0),
            (7, 60_000),
            (Grid::BAND, Grid::CHUNK),
            (2 * SingleGrid::BAND + 11, SingleGrid::CHUNK + 101),
        ] {
            // Small integers, so that every order of summation is exact.
            let a = Grid::from_fn(rows, columns, |i, j| ((i * i + 7 * j + i * j) % 13) as f64 - 6.0);
            let plain = |i: usize, j: usize| a.row(i).iter().zip(a.row(j)).map(|(x, y)| x * y).sum();
            let expected = Grid::from_fn(rows, rows, plain).to_vec();
            assert_eq!(a.row_products().to_vec(), expected);
            let read: Read = &|i, columns, out| out.copy_from_slice(&a.row(i)[columns]);
            assert_eq!(row_products([rows, columns], FloatType::F32, read).to_vec(), expected);
        }
    }
}
