//! Seeded choices of rows.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

/// A generator whose stream is fixed by its name, whatever the version of `rand`.
pub fn generator(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// The numbers below `count`, in random order.
pub fn shuffled(count: usize, seed: u64) -> Vec<u32> {
    let mut order: Vec<u32> = (0..count as u32).collect();
    order.shuffle(&mut generator(seed));
    order
}

/// At most `count` of `rows` rows, in order: one from each of `count` equal runs, so sorted data is covered evenly.
pub fn spread(rows: usize, count: usize, seed: u64) -> Vec<u32> {
    let (count, mut random) = (count.min(rows) as u64, generator(seed));
    let edge = |run: u64| (run * rows as u64 / count) as u32;
    (0..count).map(|run| random.random_range(edge(run)..edge(run + 1))).collect()
}

/// Stirs `bits` into a hash. The results for consecutive `bits` are far from independent, so draws use [`random_bits`].
pub fn mix(hash: u64, bits: u64) -> u64 {
    let product = u128::from(hash ^ bits ^ 0x2545_F491_4F6C_DD1D) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

/// Bits that look random for any pair of a seed and a key.
#[inline(always)]
pub(crate) fn random_bits(seed: u64, key: u64) -> u64 {
    mix(mix(seed, key), seed)
}

/// The same as a number between 0 and 1.
#[inline(always)]
pub(crate) fn uniform(seed: u64, key: u64) -> f64 {
    ((random_bits(seed, key) >> 11) as i64 as f64 + 0.5) / (1u64 << 53) as f64
}

/// The positions of a seeded sample of at most `count` of these rows, in order, and spread evenly over them.
///
/// ```
/// let rows: Vec<usize> = minrisk_core::sample_rows(1000, 2, 0).collect();
/// assert!(rows[0] < 500 && rows[1] >= 500);
/// ```
pub fn sample_rows(rows: usize, count: usize, seed: u64) -> impl Iterator<Item = usize> {
    let steps = rows.min(u32::MAX as usize);
    spread(steps, count, seed).into_iter().map(move |step| (u128::from(step) * rows as u128 / steps as u128) as usize)
}
