//! Sums of whole numbers by bin: the inner loop of growing a tree.
//!
//! A *cell* is a few 64-bit lanes: the gradients, and last the Hessian with the count of rows in its low bits. Sums of
//! whole numbers are exact, so they are the same in any order.

use std::mem::MaybeUninit;

use crate::{Isa, prefetch};

/// The values that a byte has.
pub const BINS: usize = 256;

/// The lanes that are gathered at once: 16 kB, so that they stay in the first cache beside four histograms.
const BLOCK_LANES: usize = 2048;

/// Where a feature's bin lies in a row, and where its cells start in a histogram.
#[derive(Clone, Copy)]
pub struct Place {
    /// Its byte in a row.
    pub byte: u32,
    /// Its first cell.
    pub cell: u32,
}

/// The bins and the rounded gradients of all rows.
#[derive(Clone, Copy)]
pub struct BinnedRows<'a> {
    /// `stride` bytes a row.
    pub bins: &'a [u8],
    /// The bytes from one row to the next.
    pub stride: usize,
    /// `lanes` numbers a row: its gradients, and last its Hessian.
    pub gradients: &'a [i32],
    /// 2, 4 or 8.
    pub lanes: usize,
    /// The bits below the Hessian that count the rows.
    pub count_bits: u32,
}

/// The cell of one row.
#[inline(always)]
pub fn cell<const LANES: usize>(gradients: &[i32; LANES], count_bits: u32) -> [i64; LANES] {
    let mut cell = gradients.map(i64::from);
    cell[LANES - 1] = cell[LANES - 1] << count_bits | 1;
    cell
}

/// Adds the cell of each of `rows` to its bin of each of these features.
///
/// # Panics
///
/// If a row is past the last, or the histogram has not [`BINS`] cells from each feature's first on.
pub fn accumulate(isa: Isa, all: BinnedRows, rows: &[u32], places: &[Place], histogram: &mut [i64]) {
    let fits = |place: &Place| {
        (place.cell as usize + BINS) * all.lanes <= histogram.len() && (place.byte as usize) < all.stride
    };
    assert!(places.iter().all(fits));
    isa.run(
        #[inline(always)]
        || match all.lanes {
            2 => accumulate_lanes::<2>(all, rows, places, histogram.as_chunks_mut().0),
            4 => accumulate_lanes::<4>(all, rows, places, histogram.as_chunks_mut().0),
            8 => accumulate_lanes::<8>(all, rows, places, histogram.as_chunks_mut().0),
            lanes => panic!("a cell has no {lanes} lanes"),
        },
    );
}

#[repr(align(64))]
struct Block([MaybeUninit<i64>; BLOCK_LANES]);

/// The places have been checked.
#[inline(always)]
fn accumulate_lanes<const LANES: usize>(
    all: BinnedRows,
    rows: &[u32],
    places: &[Place],
    histogram: &mut [[i64; LANES]],
) {
    let BinnedRows { bins, stride, count_bits, .. } = all;
    let (Some(first), gradients) = (places.first(), all.gradients.as_chunks::<LANES>().0) else { return };
    let (gradients, first) = (&gradients[..gradients.len().min(bins.len() / stride)], first.byte as usize);
    let (mut block, mut words) =
        (Block([MaybeUninit::uninit(); BLOCK_LANES]), [MaybeUninit::<u32>::uninit(); BLOCK_LANES / 2]);
    for rows in rows.chunks(BLOCK_LANES / LANES) {
        for (&i, out) in rows.iter().zip(block.0.as_chunks_mut::<LANES>().0) {
            *out = cell(&gradients[i as usize], count_bits).map(MaybeUninit::new);
            // SAFETY: the row has gradients, so it has bins too, and the byte lies within it.
            prefetch(std::slice::from_ref(unsafe { bins.get_unchecked(i as usize * stride + first) }));
        }
        // SAFETY: the loop above has written a cell for each of these rows.
        let cells = unsafe { std::slice::from_raw_parts(block.0.as_ptr().cast::<[i64; LANES]>(), rows.len()) };
        // Several features at a time hide the wait for a bin that the row before has just changed.
        let mut rest = places;
        while !rest.is_empty() {
            let (group, later) = rest.split_at(rest.len().div_ceil(rest.len().div_ceil(4)));
            let bytes: [usize; 4] = std::array::from_fn(|at| group[at.min(group.len() - 1)].byte as usize);
            let start = bytes[0].min(stride.saturating_sub(4));
            if stride >= 4 && (0..group.len()).all(|at| bytes[at] == bytes[0] + at) {
                for (&i, word) in rows.iter().zip(&mut words) {
                    // SAFETY: the rows were checked above, and four bytes from `start` on lie within a row.
                    let four = unsafe { bins.as_ptr().add(i as usize * stride + start).cast::<[u8; 4]>().read() };
                    word.write(u32::from_le_bytes(four) >> (8 * (bytes[0] - start)));
                }
            } else {
                for (&i, word) in rows.iter().zip(&mut words) {
                    // SAFETY: the rows were checked above, and each byte lies within a row.
                    word.write(u32::from_le_bytes(
                        bytes.map(|byte| unsafe { *bins.get_unchecked(i as usize * stride + byte) }),
                    ));
                }
            }
            // SAFETY: a word has been written for each row, and the places have been checked.
            unsafe {
                let words = std::slice::from_raw_parts(words.as_ptr().cast::<u32>(), rows.len());
                match *group {
                    [a] => add_rows([a], cells, words, histogram),
                    [a, b] => add_rows([a, b], cells, words, histogram),
                    [a, b, c] => add_rows([a, b, c], cells, words, histogram),
                    _ => add_rows([group[0], group[1], group[2], group[3]], cells, words, histogram),
                }
            }
            rest = later;
        }
    }
}

/// Each row's word has a byte for each place.
///
/// Many virtual machines let no load pass a store whose address is not known yet. So the bins of four rows are loaded
/// together, a step before they are used, and no address waits for a load.
///
/// # Safety
///
/// The histogram has [`BINS`] cells from each place's first on.
#[inline(always)]
unsafe fn add_rows<const LANES: usize, const GROUP: usize>(
    places: [Place; GROUP],
    cells: &[[i64; LANES]],
    words: &[u32],
    histogram: &mut [[i64; LANES]],
) {
    let base = histogram.as_mut_ptr();
    // Hidden from the compiler, which would otherwise add the base and the first cell again for every row.
    let firsts = std::hint::black_box(places.map(|place| base.wrapping_add(place.cell as usize)));
    let add = |cell: [i64; LANES], word: u64| {
        for (at, first) in firsts.into_iter().enumerate() {
            // SAFETY: by the caller's promise, since a byte is below `BINS`.
            let sum = unsafe { &mut *first.add(usize::from((word >> (8 * at)) as u8)) };
            *sum = std::array::from_fn(|lane| sum[lane].wrapping_add(cell[lane]));
        }
    };
    let ((fours, last_cells), (word_fours, last_words)) = (cells.as_chunks::<4>(), words.as_chunks::<4>());
    let pairs = |at: usize| {
        word_fours
            .get(at)
            .map_or([0; 2], |w| [u64::from(w[0]) | u64::from(w[1]) << 32, u64::from(w[2]) | u64::from(w[3]) << 32])
    };
    let mut next = pairs(0);
    for (at, cells) in fours.iter().enumerate() {
        let [early, late] = std::mem::replace(&mut next, pairs(at + 1));
        add(cells[0], early);
        add(cells[1], early >> 32);
        add(cells[2], late);
        add(cells[3], late >> 32);
    }
    last_cells.iter().zip(last_words).for_each(|(&cell, &word)| add(cell, word.into()));
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn every_instruction_set_sums_as_a_plain_loop() {
        let (mut random, count, stride) = (Xoshiro256PlusPlus::seed_from_u64(0), 2500, 11);
        let bins: Vec<u8> = (0..count * stride).map(|_| random.random()).collect();
        for (isa, lanes) in Isa::available().into_iter().flat_map(|isa| [2, 4, 8].map(|lanes| (isa, lanes))) {
            let gradients: Vec<i32> = (0..count * lanes).map(|_| random.random_range(-999..999)).collect();
            let rows: Vec<u32> = (0..count as u32).filter(|_| random.random_bool(0.7)).collect();
            for (features, step) in [(1, 1), (2, 10), (7, 3), (7, 1), (11, 1)] {
                let places: Vec<Place> =
                    (0..features).map(|at| Place { byte: (11 - features + at * step) % 11, cell: at * 256 }).collect();
                let mut expected = vec![0; features as usize * BINS * lanes];
                let mut found = expected.clone();
                for (i, place) in rows.iter().flat_map(|&i| places.iter().map(move |place| (i as usize, place))) {
                    let cell = place.cell as usize + usize::from(bins[i * stride + place.byte as usize]);
                    for lane in 0..lanes {
                        let value = i64::from(gradients[i * lanes + lane]);
                        expected[cell * lanes + lane] += if lane + 1 == lanes { value * 4096 + 1 } else { value };
                    }
                }
                accumulate(
                    isa,
                    BinnedRows { bins: &bins, stride, gradients: &gradients, lanes, count_bits: 12 },
                    &rows,
                    &places,
                    &mut found,
                );
                assert_eq!(found, expected);
            }
        }
    }
}
