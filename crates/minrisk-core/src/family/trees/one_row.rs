//! The leaves of a single row. With no other rows to work on, the trees take their steps in turn.

use std::hint::select_unpredictable;

use super::{
    Trees,
    arrays::{FIRST_SET, LEAF},
    predictor::Ensemble,
};
use crate::family::interface::RowAnswerer;

/// So many trees are walked together: enough to hide the wait for each fork, and a byte numbers them.
const TREES_TOGETHER: usize = 256;

impl Ensemble {
    /// Calls `put(slot, bin)` for both slots of each input: with a missing number as the lowest bin, and as the highest.
    #[inline(always)]
    pub(super) fn bin_row(&self, value_of: impl Fn(usize) -> f64, mut put: impl FnMut(usize, u8)) {
        for (at, input) in self.inputs.iter().enumerate() {
            let value = value_of(input.column);
            let bin = input.bin(value);
            put(2 * at, if value.is_nan() && !input.is_category() { 0 } else { bin });
            put(2 * at + 1, bin);
        }
    }

    /// For each test of a fork, a bit for each bin that goes left. A threshold is then a set like any other.
    fn tests_as_sets(&self) -> Vec<[u32; 8]> {
        let up_to = |last: u32| {
            std::array::from_fn(|word| ((1u64 << (last + 1).saturating_sub(32 * word as u32).min(32)) - 1) as u32)
        };
        (0..FIRST_SET).map(up_to).chain(self.arrays.sets.as_chunks().0.iter().copied()).collect()
    }
}

pub(super) fn answerer(trees: &Trees) -> RowAnswerer {
    let Trees { ensemble, offsets, link } = trees.clone();
    let (sets, width) = (ensemble.tests_as_sets(), offsets.len());
    let (mut bins, mut scores) = (vec![0; 2 * ensemble.inputs.len()], offsets.clone());
    Box::new(move |row, means| {
        if row.iter().any(|value| value.is_infinite()) {
            return means.fill(f64::NAN);
        }
        ensemble.bin_row(|column| row[column], |slot, bin| bins[slot] = bin);
        scores.copy_from_slice(&offsets);
        let (arrays, mut nodes) = (&ensemble.arrays, [0; TREES_TOGETHER]);
        for roots in arrays.roots.chunks(TREES_TOGETHER) {
            nodes[..roots.len()].copy_from_slice(roots);
            walk(arrays.forks(), &sets, &bins, &mut nodes, roots.len());
            let leaves = nodes[..roots.len()].iter().map(|&node| (node - LEAF) as usize);
            match &mut scores[..] {
                [score] => *score = leaves.fold(*score, |sum, leaf| sum + arrays.values[leaf]),
                scores => leaves.for_each(|leaf| {
                    scores.iter_mut().zip(&arrays.values[leaf * width..]).for_each(|(score, value)| *score += value);
                }),
            }
        }
        link.row_means(&mut scores, means);
    })
}

/// Moves the first `count` nodes down to their leaves. No branch depends on the row, but for the end of each level.
fn walk(forks: &[[u32; 4]], sets: &[[u32; 8]], bins: &[u8], nodes: &mut [u32; TREES_TOGETHER], mut count: usize) {
    let mut walking: [u8; TREES_TOGETHER] = std::array::from_fn(|tree| tree as u8);
    while count > 0 {
        for at in 0..std::mem::take(&mut count) {
            let tree = walking[at % TREES_TOGETHER];
            walking[count % TREES_TOGETHER] = tree;
            count += usize::from(nodes[usize::from(tree)] < LEAF);
        }
        for &tree in &walking[..count] {
            let node = &mut nodes[usize::from(tree)];
            let [slot, test, left, right] = forks[*node as usize];
            let bin = bins[slot as usize];
            *node =
                select_unpredictable(sets[test as usize][usize::from(bin / 32)] >> (bin % 32) & 1 == 1, left, right);
        }
    }
}
