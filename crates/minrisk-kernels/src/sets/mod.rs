//! Sets of bins, and the split of rows by one.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;

#[cfg(target_arch = "x86_64")]
use avx2 as vector;
#[cfg(target_arch = "aarch64")]
use neon as vector;

use crate::{Isa, isa::Level};

/// A bit for each value of a byte.
pub type BinSet = [u64; 4];

/// The rows whose sides are found before any of them is moved, so that no load waits for the address of a store.
const STEP: usize = 64;
/// The steps whose bins are gathered at once, so that the gathering has ended when a step reads them as a vector.
const STEPS: usize = 8;

/// A bit for each of these bins, set if it is in the set.
#[inline(always)]
pub fn members(isa: Isa, set: &BinSet, bins: &[u8; STEP]) -> u64 {
    match isa.0 {
        Level::Portable => {
            (0..STEP).fold(0, |bits, at| bits | (set[usize::from(bins[at] / 64)] >> (bins[at] % 64) & 1) << at)
        }
        // SAFETY: an `Isa` is only made for a level that the processor has, and each of these has AVX2 or NEON.
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        _ => unsafe { vector::members(set, bins) },
    }
}

/// Moves the rows whose bin is in the set to a new vector, with room for `expected` of them. Both keep their order.
/// `column` has a bin for each row.
///
/// # Panics
///
/// If a row is past the last.
pub fn split_off(isa: Isa, rows: &mut Vec<u32>, column: &[u8], set: &BinSet, expected: usize) -> Vec<u32> {
    isa.run(
        #[inline(always)]
        move || {
            let (mut away, count) =
                (Vec::<u32>::with_capacity(rows.len().min(expected.saturating_add(STEP * STEPS))), rows.len());
            let (all, mut bins, mut kept) = (&mut rows[..], [[0; STEP]; STEPS], 0);
            for block in (0..count).step_by(STEP * STEPS).map(|first| first..count.min(first + STEP * STEPS)) {
                let (fours, last) = all[block.clone()].as_chunks::<4>();
                let (out, out_last) = bins.as_flattened_mut()[..block.len()].as_chunks_mut::<4>();
                for (out, rows) in out.iter_mut().zip(fours) {
                    let bin = |at: usize| column[rows[at] as usize];
                    *out = [bin(0), bin(1), bin(2), bin(3)];
                }
                out_last.iter_mut().zip(last).for_each(|(bin, &row)| *bin = column[row as usize]);
                away.reserve(block.len());
                let (start, out, mut gone) = (all.as_mut_ptr(), away.as_mut_ptr(), away.len());
                for (first, bins) in block.clone().step_by(STEP).zip(&bins) {
                    let own = STEP.min(block.end - first);
                    let goes = members(isa, set, bins) & u64::MAX >> (STEP - own);
                    // SAFETY: `kept` ≤ `first`, the rows lie within `all`, and `away` has room for the whole block.
                    unsafe { divide(isa, start.add(first), own, goes, [start.add(kept), out.add(gone)]) };
                    (kept, gone) = (kept + own - goes.count_ones() as usize, gone + goes.count_ones() as usize);
                }
                // SAFETY: all rows below `gone` have been written.
                unsafe { away.set_len(gone) };
            }
            rows.truncate(kept);
            away
        },
    )
}

/// Writes each of `count` rows to the side that its bit names.
///
/// # Safety
///
/// The rows can be read, and each side has room for as many. The first side may overlap them, but starts no later.
#[inline(always)]
unsafe fn divide(isa: Isa, mut rows: *const u32, mut count: usize, mut bits: u64, mut sides: [*mut u32; 2]) {
    // SAFETY: a side moves on by no more than the rows do, and a row is read before its place is written.
    unsafe {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        while isa.0 != Level::Portable && count >= vector::ROWS {
            let ones = vector::divide(rows, bits as u8, sides);
            (rows, count, bits) = (rows.add(vector::ROWS), count - vector::ROWS, bits >> vector::ROWS);
            sides = [sides[0].add(vector::ROWS - ones), sides[1].add(ones)];
        }
        // Writing to both sides and counting one needs no branch.
        for _ in 0..count {
            let (row, one) = (*rows, bits as usize & 1);
            (*sides[0], *sides[1]) = (row, row);
            (rows, bits, sides) = (rows.add(1), bits >> 1, [sides[0].add(1 - one), sides[1].add(one)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn every_instruction_set_finds_the_members_that_the_portable_one_does() {
        let (mut random, all) = (Xoshiro256PlusPlus::seed_from_u64(0), Isa::available());
        for _ in 0..200 {
            let (set, bins): (BinSet, [u8; STEP]) = (random.random(), random.random());
            all.iter().for_each(|&isa| assert_eq!(members(isa, &set, &bins), members(all[0], &set, &bins), "{isa:?}"));
        }
    }

    #[test]
    fn every_instruction_set_splits_as_a_plain_loop() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let column: Vec<u8> = (0..3000).map(|_| random.random()).collect();
        for (isa, count) in
            Isa::available().into_iter().flat_map(|isa| [0, 1, 9, 64, 100, 3000].map(|count| (isa, count)))
        {
            let (set, rows): (BinSet, Vec<u32>) =
                (random.random(), (0..count).map(|_| random.random_range(0..3000)).collect());
            let mut kept = rows.clone();
            let away = split_off(isa, &mut kept, &column, &set, 3);
            let goes = |&row: &u32| set[usize::from(column[row as usize]) / 64] >> (column[row as usize] % 64) & 1 == 1;
            assert_eq!((away, kept), rows.into_iter().partition(goes));
        }
    }
}
