//! Sums of whole numbers by bin: the inner loop of growing a tree.
//!
//! A *cell* is a few 64-bit lanes: the gradients, and last the Hessian with the count of rows in its low bits. Sums of
//! whole numbers are exact, so they are the same in any order.

use std::mem::MaybeUninit;

use crate::{Isa, isa::prefetch_at};

/// The values that a byte has.
pub const BINS: usize = 256;

/// The lanes that are gathered at once: 16 kB, so that they stay in the first cache.
const BLOCK_LANES: usize = 2048;

/// Bins of up to so many bytes stay in a near cache.
const CACHED_BYTES: usize = 1 << 19;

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

/// What turns the rounded gradients of a row into its cell.
#[derive(Clone, Copy)]
pub struct Widening<const LANES: usize> {
    shifts: [u64; LANES],
    counts: [i64; LANES],
}

impl<const LANES: usize> Widening<LANES> {
    /// For cells with so many bits below the Hessian.
    #[inline(always)]
    pub fn new(count_bits: u32) -> Self {
        let counts: [i64; LANES] = std::array::from_fn(|lane| i64::from(lane + 1 == LANES));
        // Hidden from the compiler, so that every lane takes the same steps, which are then those of one vector.
        std::hint::black_box(Self { shifts: counts.map(|count| count as u64 * u64::from(count_bits)), counts })
    }

    /// The cell of one row.
    #[inline(always)]
    pub fn cell(self, gradients: &[i32; LANES]) -> [i64; LANES] {
        std::array::from_fn(|lane| i64::from(gradients[lane]) << (self.shifts[lane] % 64) | self.counts[lane])
    }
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
    if all.lanes == 2 && places.iter().map(|place| place.byte as usize).eq(0..all.stride) {
        macro_rules! by_length {
            ($($length:literal)*) => {
                match all.stride {
                    // SAFETY: the places have been checked.
                    $($length => return isa.run(#[inline(always)] || unsafe { add_short_rows::<$length>(all, rows, places, histogram) }),)*
                    _ => {}
                }
            };
        }
        by_length!(2 3 4 5 6 7 8 9 10 11 12);
    }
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

/// For one score, and whole rows of `LENGTH` bins. One pass serves all features, so nothing is gathered first.
///
/// # Safety
///
/// The histogram has [`BINS`] cells from each place's first on.
#[inline(always)]
unsafe fn add_short_rows<const LENGTH: usize>(all: BinnedRows, rows: &[u32], places: &[Place], histogram: &mut [i64]) {
    /// A row is fetched so many rows before its turn: about the wait for memory.
    const AHEAD: usize = 24;
    let (bins, gradients) = (all.bins.as_chunks::<LENGTH>().0, all.gradients.as_chunks::<2>().0);
    let Some((&first, later)) = rows.split_first() else { return };
    assert!((rows.iter().fold(0, |last, &row| row.max(last)) as usize) < bins.len().min(gradients.len()));
    let base = histogram.as_mut_ptr().cast::<[i64; 2]>();
    let firsts: [_; LENGTH] =
        std::array::from_fn(|at| std::hint::black_box(base.wrapping_add(places[at].cell as usize)));
    let widening = Widening::new(all.count_bits);
    let load = move |row: u32| {
        // SAFETY: the rows have just been checked.
        let (own, gradients) = unsafe { (bins.get_unchecked(row as usize), gradients.get_unchecked(row as usize)) };
        let mut bytes = [0; 16];
        bytes[..LENGTH].copy_from_slice(own);
        let words: [u64; 2] = std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
        (words, widening.cell(gradients))
    };
    let add = move |(words, cell): ([u64; 2], [i64; 2])| {
        for (at, first) in firsts.into_iter().enumerate() {
            // SAFETY: by the caller's promise, since a byte is below `BINS`.
            add_cell(unsafe { &mut *first.add(usize::from((words[at / 8] >> (8 * (at % 8))) as u8)) }, cell);
        }
    };
    let fetched = later.get(AHEAD..).filter(|_| all.bins.len() > CACHED_BYTES).unwrap_or_default();
    // Each row is loaded a step before it is used, for the reason that `add_rows` gives.
    let mut next = load(first);
    for (&row, &ahead) in later.iter().zip(fetched) {
        prefetch_at(bins.as_ptr().wrapping_add(ahead as usize));
        prefetch_at(gradients.as_ptr().wrapping_add(ahead as usize));
        add(std::mem::replace(&mut next, load(row)));
    }
    for &row in &later[fetched.len()..] {
        add(std::mem::replace(&mut next, load(row)));
    }
    add(next);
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
    let (gradients, ends) = (
        &gradients[..gradients.len().min(bins.len() / stride)],
        [first, &places[places.len() - 1]].map(|place| place.byte as usize),
    );
    let (mut block, mut words) =
        (Block([MaybeUninit::uninit(); BLOCK_LANES]), [MaybeUninit::<u64>::uninit(); BLOCK_LANES / 2]);
    // Rows that are far apart are fetched while the block before them is summed.
    let is_scattered = bins.len() > CACHED_BYTES && 2 * rows.len() < gradients.len();
    let fetch = move |row: u32| {
        prefetch_at(gradients.as_ptr().wrapping_add(row as usize));
        ends.into_iter().for_each(|byte| prefetch_at(bins.as_ptr().wrapping_add(row as usize * stride + byte)));
    };
    let (widening, mut blocks) = (Widening::new(count_bits), rows.chunks(BLOCK_LANES / LANES).peekable());
    while let Some(rows) = blocks.next() {
        let mut ahead = blocks.peek().copied().filter(|_| is_scattered).unwrap_or_default();
        assert!((rows.iter().fold(0, |last, &row| row.max(last)) as usize) < gradients.len());
        for (&i, out) in rows.iter().zip(block.0.as_chunks_mut::<LANES>().0) {
            // SAFETY: just checked.
            *out = widening.cell(unsafe { gradients.get_unchecked(i as usize) }).map(MaybeUninit::new);
        }
        // SAFETY: the loop above has written a cell for each of these rows.
        let cells = unsafe { std::slice::from_raw_parts(block.0.as_ptr().cast::<[i64; LANES]>(), rows.len()) };
        // Several features at a time hide the wait for a bin that the row before has just changed.
        let mut rest = places;
        while !rest.is_empty() {
            let (group, later) =
                rest.split_at(rest.len().div_ceil(rest.len().div_ceil(if LANES == 2 { 8 } else { 4 })));
            let bytes: [usize; 8] = std::array::from_fn(|at| group[at.min(group.len() - 1)].byte as usize);
            let (start, pairs) = (bytes[0].min(stride.saturating_sub(8)), rows.iter().zip(&mut words));
            // SAFETY: the rows have gradients, so they have bins too, and all these bytes lie within a row.
            unsafe {
                let row = |i: u32| bins.as_ptr().add(i as usize * stride);
                let four = |i: u32, first: usize| {
                    u64::from(u32::from_le_bytes([0, 1, 2, 3].map(|at| *row(i).add(bytes[first + at]))))
                };
                if stride >= 8 && (0..group.len()).all(|at| bytes[at] == bytes[0] + at) {
                    for (&i, word) in pairs {
                        word.write(u64::from_le_bytes(*row(i).add(start).cast()) >> (8 * (bytes[0] - start)));
                    }
                } else {
                    for (&i, word) in pairs {
                        word.write(four(i, 0) | if group.len() > 4 { four(i, 4) << 32 } else { 0 });
                    }
                }
            }
            let fetched = ahead.split_off(..ahead.len().min(rows.len() / 2)).unwrap_or_default();
            // SAFETY: a word has been written for each row, and the places have been checked.
            unsafe {
                let block = (cells, std::slice::from_raw_parts(words.as_ptr().cast::<u64>(), rows.len()), fetched);
                match group.len() {
                    1 => add_rows::<LANES, 1>(group, block, fetch, histogram),
                    2 => add_rows::<LANES, 2>(group, block, fetch, histogram),
                    3 => add_rows::<LANES, 3>(group, block, fetch, histogram),
                    5 if LANES == 2 => add_rows::<LANES, 5>(group, block, fetch, histogram),
                    6 if LANES == 2 => add_rows::<LANES, 6>(group, block, fetch, histogram),
                    7 if LANES == 2 => add_rows::<LANES, 7>(group, block, fetch, histogram),
                    8 if LANES == 2 => add_rows::<LANES, 8>(group, block, fetch, histogram),
                    _ => add_rows::<LANES, 4>(group, block, fetch, histogram),
                }
            }
            rest = later;
        }
    }
}

/// Each row's word has a byte for each place. With every two rows, one of `fetched` is fetched.
///
/// Many virtual machines let no load pass a store whose address is not known yet. So the bins of two rows are loaded
/// together, a step before they are used, and no address waits for a load.
///
/// # Safety
///
/// The histogram has [`BINS`] cells from each place's first on.
#[inline(always)]
unsafe fn add_rows<const LANES: usize, const GROUP: usize>(
    places: &[Place],
    (cells, words, fetched): (&[[i64; LANES]], &[u64], &[u32]),
    fetch: impl Fn(u32),
    histogram: &mut [[i64; LANES]],
) {
    let base = histogram.as_mut_ptr();
    // Hidden from the compiler, which would otherwise add the base and the first cell again for every row.
    let firsts: [_; GROUP] =
        std::array::from_fn(|at| std::hint::black_box(base.wrapping_add(places[at].cell as usize)));
    let add = move |cell: [i64; LANES], word: u64| {
        for (at, first) in firsts.into_iter().enumerate() {
            // SAFETY: by the caller's promise, since a byte is below `BINS`.
            add_cell(unsafe { &mut *first.add(usize::from((word >> (8 * at)) as u8)) }, cell);
        }
    };
    let (cell_pairs, word_pairs) = (cells.as_chunks::<2>().0, words.as_chunks::<2>().0);
    let mut done = 0;
    if let Some((&(mut next), later)) = word_pairs.split_first() {
        for (cells, &words) in cell_pairs.iter().zip(later) {
            let [early, late] = std::mem::replace(&mut next, words);
            fetched.get(done).into_iter().for_each(|&row| fetch(row));
            add(cells[0], early);
            add(cells[1], late);
            done += 1;
        }
    }
    cells.iter().zip(words).skip(2 * done).for_each(|(&cell, &word)| add(cell, word));
}

#[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
#[inline(always)]
fn add_cell<const LANES: usize>(sum: &mut [i64; LANES], cell: [i64; LANES]) {
    *sum = std::array::from_fn(|lane| sum[lane].wrapping_add(cell[lane]));
}

/// On Arm the compiler would add the lanes one by one.
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
#[inline(always)]
fn add_cell<const LANES: usize>(sum: &mut [i64; LANES], cell: [i64; LANES]) {
    use std::arch::aarch64::*;
    for at in (0..LANES / 2).map(|pair| 2 * pair) {
        // SAFETY: the target has NEON, and both arrays have two lanes from `at` on.
        unsafe {
            let sum = sum.as_mut_ptr().add(at);
            vst1q_s64(sum, vaddq_s64(vld1q_s64(sum), vld1q_s64(cell.as_ptr().add(at))));
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    /// `bytes` are those of the features in a row of `stride`.
    fn assert_sums_as_a_plain_loop(count: usize, stride: usize, bytes: impl Iterator<Item = u32>) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let bins: Vec<u8> = (0..count * stride).map(|_| random.random()).collect();
        let places: Vec<Place> = (0..).zip(bytes).map(|(at, byte)| Place { byte, cell: at * 256 }).collect();
        let rows: Vec<u32> = (0..count as u32).filter(|_| random.random_bool(0.4)).collect();
        for lanes in [2, 4, 8] {
            let gradients: Vec<i32> = (0..count * lanes).map(|_| random.random_range(-999..999)).collect();
            let mut expected = vec![0; places.len() * BINS * lanes];
            for (i, place) in rows.iter().flat_map(|&i| places.iter().map(move |place| (i as usize, place))) {
                let cell = place.cell as usize + usize::from(bins[i * stride + place.byte as usize]);
                for lane in 0..lanes {
                    let value = i64::from(gradients[i * lanes + lane]);
                    expected[cell * lanes + lane] += if lane + 1 == lanes { value * 4096 + 1 } else { value };
                }
            }
            for isa in Isa::available() {
                let (all, mut found) = (
                    BinnedRows { bins: &bins, stride, gradients: &gradients, lanes, count_bits: 12 },
                    vec![0; expected.len()],
                );
                accumulate(isa, all, &rows, &places, &mut found);
                assert_eq!(found, expected, "{isa:?}");
            }
        }
    }

    #[test]
    fn every_instruction_set_sums_some_features_as_a_plain_loop() {
        for (features, step) in [(1, 1), (2, 10), (7, 3), (5, 1), (6, 2), (8, 1)] {
            assert_sums_as_a_plain_loop(4000, 11, (0..features).map(|at| (11 - features + at * step) % 11));
        }
    }

    #[test]
    fn every_instruction_set_sums_whole_rows_as_a_plain_loop() {
        let past_the_cache = [12, 13].map(|stride| (CACHED_BYTES / stride + 1, stride));
        for (count, stride) in (1..=14).flat_map(|stride| [(0, stride), (300, stride)]).chain(past_the_cache) {
            assert_sums_as_a_plain_loop(count, stride, 0..stride as u32);
        }
    }
}
