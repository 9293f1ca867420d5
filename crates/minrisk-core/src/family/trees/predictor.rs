//! The leaves that rows fall in, a block of rows at a time.
//!
//! The block is first turned into a byte for each input. A small tree is then *swept*: every fork is tried on all rows
//! by vector instructions, with no branch. A large tree is *walked*, all rows a step at a time.

use std::ops::Range;

use minrisk_kernels::{
    Isa,
    parallel::{block_rows, fill, pieces},
    sets::members,
    vectorized,
};

use super::{
    arrays::{FIRST_SET, LEAF, TreeArrays},
    binning::{Feature, TILE_ROWS},
};
use crate::{
    error::{Result, ensure},
    matrix::{Grid, Matrix},
};

/// The leaves of so many rows stay in four vector registers.
const BLOCK: usize = TILE_ROWS;
/// Fewer rows are walked through any tree.
const FEWEST_SWEPT: usize = 12;
/// A leaf of a swept tree is a byte, and more forks than this cost more than a walk.
const MOST_SWEPT_FORKS: usize = 255;

/// Told a tree, the first of some rows, their leaves, and their part of the output.
pub type Visitor<'a> = &'a (dyn Fn(usize, usize, &[u32], &mut [f64]) + Sync);

#[derive(Debug)]
pub struct Ensemble {
    pub arrays: TreeArrays,
    pub inputs: Vec<Feature>,
    /// The first leaf of each tree, and last the number of all.
    first_leaves: Vec<u32>,
    /// For each fork of a swept tree, the first leaf of each side, counted from the tree's first.
    sweeps: Vec<Option<Box<[[u8; 2]]>>>,
}

impl Ensemble {
    pub fn new(arrays: TreeArrays) -> Result<Self> {
        let inputs = arrays.checked_inputs()?;
        let leftmost = |mut node: u32| {
            while node < LEAF {
                node = arrays.forks()[node as usize][2];
            }
            node - LEAF
        };
        let first_leaves: Vec<u32> =
            arrays.roots.iter().map(|&root| leftmost(root)).chain([arrays.rows.len() as u32]).collect();
        let sweep = |(tree, leaves): (usize, &[u32])| {
            // Each tree has one fork fewer than it has leaves.
            let forks = &arrays.forks()[leaves[0] as usize - tree..leaves[1] as usize - tree - 1];

            let sides = |&[_, _, left, right]: &[u32; 4]| [left, right].map(|side| (leftmost(side) - leaves[0]) as u8);
            (forks.len() <= MOST_SWEPT_FORKS).then(|| forks.iter().map(sides).collect())
        };
        Ok(Self { sweeps: first_leaves.windows(2).enumerate().map(sweep).collect(), arrays, inputs, first_leaves })
    }

    pub fn first_leaf(&self, tree: usize) -> u32 {
        self.first_leaves[tree]
    }

    /// Calls `visitor` for each block of rows and each of `trees` in turn. `out` has `width` numbers a row.
    pub fn visit(
        &self,
        x: &Matrix,
        trees: Range<usize>,
        (out, width): (&mut [f64], usize),
        visitor: Visitor,
    ) -> Result<()> {
        ensure!(
            x.columns() == self.arrays.columns,
            "X has {} columns, but the model has {}",
            x.columns(),
            self.arrays.columns
        );
        x.check_finite_or_missing()?;
        let task = block_rows(4 * trees.len() + 16 * self.inputs.len(), 0).next_multiple_of(BLOCK);
        fill(out, width, task, |rows, out| {
            let stride = if rows.len() < FEWEST_SWEPT { rows.len().max(1) } else { BLOCK };
            let (mut bins, mut leaves) = (vec![0; 2 * self.inputs.len() * stride], [0; BLOCK]);
            let mut tile = Grid::zeros(if x.is_sparse() { 0 } else { rows.len().min(BLOCK) }, x.columns());
            for (rows, out) in pieces(rows, BLOCK).zip(out.chunks_mut(BLOCK * width)) {
                self.bin(x, rows.clone(), &mut tile, &mut bins, stride);
                for tree in trees.clone() {
                    match &self.sweeps[tree] {
                        Some(sides) if stride == BLOCK => self.sweep(tree, sides, bins.as_chunks().0, &mut leaves),
                        _ => self.walk(tree, (&bins, stride), rows.len(), &mut leaves),
                    }
                    visitor(tree, rows.start, &leaves[..rows.len()], out);
                }
            }
        });
        Ok(())
    }

    /// Writes two runs of `stride` bins for each input: with a missing number as the lowest bin, and as the highest.
    fn bin(&self, x: &Matrix, rows: Range<usize>, tile: &mut Grid, bins: &mut [u8], stride: usize) {
        let lowest_if_missing =
            |input: &Feature, bin: u8| if !input.is_category() && bin == (input.bins() - 1) as u8 { 0 } else { bin };
        if !x.is_sparse() {
            x.load(rows.clone(), &vec![0.0; x.columns()], tile);
            for (input, bins) in self.inputs.iter().zip(bins.chunks_exact_mut(2 * stride)) {
                let (own, (low, high)) = (input.bin_column(tile, rows.len()), bins.split_at_mut(stride));
                high.copy_from_slice(&own[..stride]);
                low.iter_mut().zip(own).for_each(|(low, bin)| *low = lowest_if_missing(input, bin));
            }
            return;
        }
        self.inputs.iter().zip(bins.chunks_exact_mut(2 * stride)).for_each(|(input, bins)| bins.fill(input.bin(0.0)));
        for (at, i) in rows.enumerate() {
            x.entries(i, |column, value| {
                let first = self.inputs.partition_point(|input| input.column < column);
                for (slot, input) in
                    (2 * first..).step_by(2).zip(self.inputs[first..].iter().take_while(|input| input.column == column))
                {
                    let bin = input.bin(value);
                    [bins[slot * stride + at], bins[(slot + 1) * stride + at]] = [lowest_if_missing(input, bin), bin];
                }
            });
        }
    }

    /// Each row starts in the leftmost leaf. The forks come depth first, so the rows that are then in a fork's leftmost
    /// leaf are those that reach it, and those that go right move to the leftmost leaf of that side.
    fn sweep(&self, tree: usize, sides: &[[u8; 2]], bins: &[[u8; BLOCK]], leaves: &mut [u32; BLOCK]) {
        let (first, isa) = (self.first_leaves[tree], Isa::current());
        let forks = &self.arrays.forks()[first as usize - tree..];
        vectorized! {
            let (mut own, mut outside) = ([0u8; BLOCK], [0u8; BLOCK]);
            for (&[slot, test, ..], &[left, right]) in forks.iter().zip(sides) {
                let (mut bins, mut last) = (&bins[slot as usize], test as u8);
                if test >= FIRST_SET {
                    for (out, bins) in outside.as_chunks_mut::<64>().0.iter_mut().zip(bins.as_chunks().0) {
                        // Each byte of the answer is spread over eight, of which each keeps one bit.
                        let others = (!members(isa, &self.arrays.set(test), bins)).to_le_bytes();
                        for (out, byte) in out.as_chunks_mut().0.iter_mut().zip(others) {
                            *out = ((u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201).to_le_bytes();
                        }
                    }
                    (bins, last) = (&outside, 0);
                }
                for at in 0..BLOCK {
                    own[at] = if (own[at] == left) & (bins[at] > last) { right } else { own[at] };
                }
            }
            for at in 0..BLOCK {
                leaves[at] = first + u32::from(own[at]);
            }
        }
    }

    /// The rows take their steps in turn, so that no load waits for the one before it. Those that have arrived are
    /// taken out in a loop of its own, so that no load waits for the address of a store either.
    fn walk(&self, tree: usize, (bins, stride): (&[u8], usize), rows: usize, leaves: &mut [u32; BLOCK]) {
        let (forks, root) = (self.arrays.forks(), self.arrays.roots[tree]);
        // Each has a row above the 32 bits of its node.
        let (mut walking, mut count) = ([0u64; BLOCK], if root < LEAF { rows } else { 0 });
        (0..rows).for_each(|row| (walking[row], leaves[row]) = ((row as u64) << 32 | u64::from(root), root));
        while count > 0 {
            for walker in &mut walking[..count] {
                let (row, &[slot, test, left, right]) = (*walker >> 32, &forks[*walker as u32 as usize]);
                let bin = bins[slot as usize * stride + row as usize];
                let goes_left = if test >= FIRST_SET { self.arrays.in_set(test, bin) } else { u32::from(bin) <= test };
                *walker = row << 32 | u64::from(std::hint::select_unpredictable(goes_left, left, right));
            }
            if walking[..count].iter().fold(0, |all, &walker| all | walker as u32) < LEAF {
                continue;
            }
            for at in 0..std::mem::take(&mut count) {
                let walker = walking[at % BLOCK];
                (leaves[(walker >> 32) as usize % BLOCK], walking[count % BLOCK]) = (walker as u32, walker);
                count += usize::from((walker as u32) < LEAF);
            }
        }
        leaves[..rows].iter_mut().for_each(|leaf| *leaf -= LEAF);
    }
}
