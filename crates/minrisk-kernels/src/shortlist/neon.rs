//! The shortlist with NEON, which multiplies signed bytes.

use std::arch::{aarch64::*, asm};

use super::{
    Scores,
    packing::{Panel, QUERY_GROUP, Queries},
};

/// A quarter of the panel and so many queries at a time, with or without the instruction for dot products.
macro_rules! by_quarters {
    ($name:ident, $features:literal, $add_products:ident, $queries:expr) => {
        #[target_feature(enable = $features)]
        pub fn $name(
            queries: &[Queries],
            Panel { fours: points, start, .. }: &Panel,
            bars: &[i32; QUERY_GROUP],
            scores: &mut Scores,
        ) -> [u64; QUERY_GROUP] {
            let mut sets = [0; QUERY_GROUP];
            for part in 0..4 * QUERY_GROUP / $queries {
                let (first, p) = (part / 4 * $queries, part % 4 * 16);
                // SAFETY: 16 integers are four registers.
                let mut sums =
                    [unsafe { start[p..][..16].as_ptr().cast::<[int32x4_t; 4]>().read_unaligned() }; $queries];
                for (queries, points) in queries.iter().zip(points) {
                    // SAFETY: 16 points of four bytes are four registers.
                    let points = unsafe { points[p..][..16].as_ptr().cast::<[int8x16_t; 4]>().read_unaligned() };
                    for q in 0..$queries {
                        let query = vreinterpretq_s8_s32(vdupq_n_s32(i32::from_ne_bytes(queries[first + q])));
                        for v in 0..4 {
                            sums[q][v] = $add_products(sums[q][v], query, points[v]);
                        }
                    }
                }
                for (q, sums) in (first..).zip(sums) {
                    sets[q] |= u64::from(reaching(sums, bars[q])) << p;
                    // SAFETY: the slice holds 16 integers.
                    unsafe { scores[q][p..][..16].as_mut_ptr().cast::<[int32x4_t; 4]>().write_unaligned(sums) };
                }
            }
            sets
        }
    };
}
by_quarters!(dotprod, "neon,dotprod", add_dot_products, QUERY_GROUP);
// Half the queries leave registers for the products.
by_quarters!(plain, "neon", add_products_by_pairs, QUERY_GROUP / 2);

/// In assembly, as Rust 1.94 has no stable intrinsic for it.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn add_dot_products(mut sums: int32x4_t, query: int8x16_t, points: int8x16_t) -> int32x4_t {
    // SAFETY: the processor has the instruction, which touches only these registers.
    unsafe {
        asm!(
            "sdot {:v}.4s, {:v}.16b, {:v}.16b",
            inout(vreg) sums, in(vreg) query, in(vreg) points,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// Pairs of products are added in 16 bits, which 2·127² just fits.
#[inline]
#[target_feature(enable = "neon")]
fn add_products_by_pairs(sums: int32x4_t, query: int8x16_t, points: int8x16_t) -> int32x4_t {
    vpadalq_s16(sums, vpaddq_s16(vmull_s8(vget_low_s8(query), vget_low_s8(points)), vmull_high_s8(query, points)))
}

/// A bit for each of 16 scores, set if it reaches the bar.
#[inline]
#[target_feature(enable = "neon")]
fn reaching(scores: [int32x4_t; 4], bar: i32) -> u16 {
    // SAFETY: eight numbers of 16 bits are one register.
    let powers = unsafe { vld1q_u16([1, 2, 4, 8, 16, 32, 64, 128].as_ptr()) };
    let four = |v: usize| vreinterpretq_u16_u32(vcgeq_s32(scores[v], vdupq_n_s32(bar)));
    let eight = |v: usize| vandq_u16(vuzp1q_u16(four(v), four(v + 1)), powers);
    vaddvq_u16(vsliq_n_u16::<8>(eight(0), eight(2)))
}
