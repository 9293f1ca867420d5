//! Sets of bins with NEON.

use std::arch::aarch64::*;

use super::{BinSet, STEP};

/// The rows in a register.
pub const ROWS: usize = 4;

/// For each four bits: the bytes of the rows whose bit is set.
static BYTES: [[u8; 16]; 16] = {
    let (mut all, mut bits) = ([[0; 16]; 16], 0);
    while bits < 16 {
        let (mut byte, mut taken) = (0, 0);
        while byte < 16 {
            if bits >> (byte / 4) & 1 == 1 {
                all[bits][taken] = byte;
                taken += 1;
            }
            byte += 1;
        }
        bits += 1;
    }
    all
};

#[inline]
#[target_feature(enable = "neon")]
pub fn members(set: &BinSet, bins: &[u8; STEP]) -> u64 {
    // SAFETY: the set is 32 bytes, and the bins are 64.
    let (set, bins) = unsafe { (vld1q_u8_x2(set.as_ptr().cast()), vld1q_u8_x4(bins.as_ptr())) };
    let powers = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
    // A bin's top five bits choose a byte of the set, and the last three a bit there.
    let found = |bins: uint8x16_t| {
        let (bytes, bit) = (vqtbl2q_u8(set, vshrq_n_u8::<3>(bins)), vqtbl1q_u8(powers, vandq_u8(bins, vdupq_n_u8(7))));
        vandq_u8(vtstq_u8(bytes, bit), powers)
    };
    // Each of eight neighbouring bins has kept a bit of its own, and three sums of pairs put them in one byte.
    let fours = vpaddq_u8(vpaddq_u8(found(bins.0), found(bins.1)), vpaddq_u8(found(bins.2), found(bins.3)));
    vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
}

/// [`super::divide`] for four rows, by the low four bits. It gives the number of those that are set.
///
/// # Safety
///
/// Four rows can be read, and written to each side.
#[inline]
#[target_feature(enable = "neon")]
pub unsafe fn divide(rows: *const u32, bits: u8, sides: [*mut u32; 2]) -> usize {
    // The count for each value of the bits, as a hexadecimal digit. Arm counts bits only in a vector register.
    const COUNTS: u64 = 0x4332_3221_3221_2110;
    // SAFETY: by the caller's promise, and each entry of the table has 16 bytes.
    unsafe {
        let rows = vld1q_u8(rows.cast());
        let chosen = |bits: u8| vqtbl1q_u8(rows, vld1q_u8(BYTES[usize::from(bits & 15)].as_ptr()));
        vst1q_u8(sides[0].cast(), chosen(!bits));
        vst1q_u8(sides[1].cast(), chosen(bits));
    }
    (COUNTS >> (4 * (bits & 15)) & 15) as usize
}
