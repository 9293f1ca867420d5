//! Sets of bins with AVX2.

use std::arch::x86_64::*;

use super::{BinSet, STEP};

/// The rows in a register.
pub const ROWS: usize = 8;

/// For each byte: the positions of its bits that are set, and last the number of them.
static ONES: [[u8; 9]; 256] = {
    let (mut all, mut at) = ([[0; 9]; 256], 0);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 == 1 {
            all[byte][all[byte][8] as usize] = bit as u8;
            all[byte][8] += 1;
        }
        at += 1;
    }
    all
};

#[inline]
#[target_feature(enable = "avx2")]
pub fn members(set: &BinSet, bins: &[u8; STEP]) -> u64 {
    let half = |at: usize| _mm256_broadcastsi128_si256(_mm_set_epi64x(set[at + 1] as i64, set[at] as i64));
    let (low, high, powers) = (half(0), half(2), _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64));
    let mut bits = 0;
    for (at, bins) in bins.as_chunks::<32>().0.iter().enumerate() {
        // SAFETY: it reads these 32 bytes.
        let bins = unsafe { _mm256_loadu_si256(bins.as_ptr().cast()) };
        // A bin's top bit chooses the half of the set, the next four its byte there, and the last three its bit.
        let byte = _mm256_and_si256(_mm256_srli_epi16::<3>(bins), _mm256_set1_epi8(15));
        let bytes = _mm256_blendv_epi8(_mm256_shuffle_epi8(low, byte), _mm256_shuffle_epi8(high, byte), bins);
        let bit = _mm256_shuffle_epi8(powers, _mm256_and_si256(bins, _mm256_set1_epi8(7)));
        bits |=
            u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(bytes, bit), bit)) as u32) << (32 * at);
    }
    bits
}

/// [`super::divide`] for eight rows. It gives the number of bits that are set.
///
/// # Safety
///
/// Eight rows can be read, and written to each side.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn divide(rows: *const u32, bits: u8, sides: [*mut u32; 2]) -> usize {
    // SAFETY: by the caller's promise, and each entry of the table has eight positions.
    unsafe {
        let order = |bits: u8| _mm256_cvtepu8_epi32(_mm_loadl_epi64(ONES[usize::from(bits)].as_ptr().cast()));
        let (rows, orders) = (_mm256_loadu_si256(rows.cast()), [order(!bits), order(bits)]);
        _mm256_storeu_si256(sides[0].cast(), _mm256_permutevar8x32_epi32(rows, orders[0]));
        _mm256_storeu_si256(sides[1].cast(), _mm256_permutevar8x32_epi32(rows, orders[1]));
    }
    bits.count_ones() as usize
}
