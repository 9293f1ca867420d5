//! The shortlist with AVX2 and AVX-512, which multiply unsigned bytes by signed ones.

use std::arch::x86_64::*;

use super::{
    Scores,
    packing::{PANEL, Panel, QUERY_GROUP, Queries, STRETCH},
};

/// The whole panel in 24 registers, with or without VNNI's instruction for the products.
macro_rules! whole_panel {
    ($name:ident, $features:literal, $add_products:ident) => {
        #[target_feature(enable = $features)]
        pub fn $name(
            queries: &[Queries],
            Panel { fours: points, start, .. }: &Panel,
            bars: &[i32; QUERY_GROUP],
            scores: &mut Scores,
        ) -> [u64; QUERY_GROUP] {
            // SAFETY: 64 integers are four registers.
            let mut sums = [unsafe { start.as_ptr().cast::<[__m512i; 4]>().read_unaligned() }; QUERY_GROUP];
            for (queries, points) in queries.iter().zip(points) {
                // SAFETY: 64 points of four bytes are four registers.
                let points = unsafe { points.as_ptr().cast::<[__m512i; 4]>().read_unaligned() };
                for q in 0..QUERY_GROUP {
                    let query = _mm512_set1_epi32(i32::from_ne_bytes(queries[q]));
                    for v in 0..4 {
                        sums[q][v] = $add_products(sums[q][v], query, points[v]);
                    }
                }
            }
            let mut sets = [0; QUERY_GROUP];
            for q in 0..QUERY_GROUP {
                for v in 0..4 {
                    sets[q] |= u64::from(_mm512_cmpge_epi32_mask(sums[q][v], _mm512_set1_epi32(bars[q]))) << (16 * v);
                    // SAFETY: the slice holds 16 integers.
                    unsafe { _mm512_storeu_epi32(scores[q][16 * v..][..16].as_mut_ptr(), sums[q][v]) };
                }
            }
            sets
        }
    };
}
whole_panel!(vnni, "avx512f,avx512bw,avx512vnni", _mm512_dpbusd_epi32);
whole_panel!(avx512, "avx512f,avx512bw", add_products_by_pairs);

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn add_products_by_pairs(sums: __m512i, query: __m512i, points: __m512i) -> __m512i {
    _mm512_add_epi32(sums, _mm512_madd_epi16(_mm512_maddubs_epi16(query, points), _mm512_set1_epi16(1)))
}

/// Sums each run in 16 bits, which takes two instructions for a product in place of three.
#[target_feature(enable = "avx2")]
pub fn avx2(queries: &[Queries], panel: &Panel, bars: &[i32; QUERY_GROUP], scores: &mut Scores) -> [u64; QUERY_GROUP] {
    *scores = [panel.start; QUERY_GROUP];
    let stretches = queries.chunks(STRETCH / 4).zip(panel.fours.chunks(STRETCH / 4)).zip(&panel.run_starts);
    for ((queries, points), starts) in stretches {
        for p in (0..PANEL).step_by(16) {
            // SAFETY: 16 points of four bytes are two registers.
            let mut sums = [unsafe { starts[p..][..16].as_ptr().cast::<[__m256i; 2]>().read_unaligned() }; QUERY_GROUP];
            for (queries, points) in queries.iter().zip(points) {
                // SAFETY: as above.
                let points = unsafe { points[p..][..16].as_ptr().cast::<[__m256i; 2]>().read_unaligned() };
                for q in 0..QUERY_GROUP {
                    let query = _mm256_set1_epi32(i32::from_ne_bytes(queries[q]));
                    for v in 0..2 {
                        // The sums may wrap on the way, but they end within their range.
                        sums[q][v] = _mm256_add_epi16(sums[q][v], _mm256_maddubs_epi16(query, points[v]));
                    }
                }
            }
            for q in 0..QUERY_GROUP {
                for v in 0..2 {
                    let (own, runs) =
                        (&mut scores[q][p + 8 * v..][..8], _mm256_madd_epi16(sums[q][v], _mm256_set1_epi16(1)));
                    let own = own.as_mut_ptr().cast();
                    // SAFETY: the slice holds 8 integers.
                    unsafe { _mm256_storeu_si256(own, _mm256_add_epi32(_mm256_loadu_si256(own), runs)) };
                }
            }
        }
    }
    let mut sets = [0; QUERY_GROUP];
    for q in 0..QUERY_GROUP {
        for at in (0..PANEL).step_by(8) {
            // SAFETY: the slice holds 8 integers.
            let own = unsafe { _mm256_loadu_si256(scores[q][at..][..8].as_ptr().cast()) };
            let below = _mm256_castsi256_ps(_mm256_cmpgt_epi32(_mm256_set1_epi32(bars[q]), own));
            sets[q] |= u64::from(!_mm256_movemask_ps(below) as u8) << at;
        }
    }
    sets
}
