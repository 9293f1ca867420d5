//! Integer dot products between coded queries and coded points, with the comparison against a bar fused in.

#![allow(clippy::needless_range_loop)] // Indexed loops over constant ranges are what unrolls into registers.

use crate::isa::{Isa, Level};

/// Points in a panel. A panel holds, for each four columns in turn, those four codes of each of its points.
pub const PANEL: usize = 64;
/// Queries that meet a panel at once. Their codes are interleaved in the same way.
pub const QUERY_GROUP: usize = 6;

type Points = [[i8; 4]; PANEL];
type Queries = [[u8; 4]; QUERY_GROUP];
type Scores = [[i32; PANEL]; QUERY_GROUP];

/// The largest size of a point's code. A query's code is such a code plus this limit.
///
/// Without VNNI, pairs of products are added in 16 bits, which 2·180·90 just fits.
pub fn code_limit(isa: Isa) -> i32 {
    match isa.0 {
        Level::Portable => 127,
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 | Level::Avx512 => 90,
        #[cfg(target_arch = "x86_64")]
        Level::Avx512Vnni => 127,
    }
}

/// Sets `scores[q][p] = start[p] + query q · point p`, and returns for each query the bit set of the points whose
/// score reaches its bar.
pub fn shortlist(
    isa: Isa,
    queries: &[Queries],
    points: &[Points],
    start: &[i32; PANEL],
    bars: &[i32; QUERY_GROUP],
    scores: &mut Scores,
) -> [u64; QUERY_GROUP] {
    match isa.0 {
        Level::Portable => portable(queries, points, start, bars, scores),
        // SAFETY: an `Isa` is only made for a level that the processor has.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::avx2(queries, points, start, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::avx512(queries, points, start, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512Vnni => unsafe { x86::vnni(queries, points, start, bars, scores) },
    }
}

fn portable(
    queries: &[Queries],
    points: &[Points],
    start: &[i32; PANEL],
    bars: &[i32; QUERY_GROUP],
    scores: &mut Scores,
) -> [u64; QUERY_GROUP] {
    *scores = [*start; QUERY_GROUP];
    for (queries, points) in queries.iter().zip(points) {
        for (query, scores) in queries.iter().zip(&mut *scores) {
            for (point, score) in points.iter().zip(scores) {
                *score += (0..4).map(|j| i32::from(i16::from(query[j]) * i16::from(point[j]))).sum::<i32>();
            }
        }
    }
    std::array::from_fn(|q| (0..PANEL).fold(0, |set, p| set | u64::from(scores[q][p] >= bars[q]) << p))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{PANEL, Points, QUERY_GROUP, Queries, Scores};

    /// The whole panel in 24 registers, with or without VNNI's instruction for the products.
    macro_rules! whole_panel {
        ($name:ident, $features:literal, $add_products:ident) => {
            #[target_feature(enable = $features)]
            pub fn $name(
                queries: &[Queries],
                points: &[Points],
                start: &[i32; PANEL],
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
                        sets[q] |=
                            u64::from(_mm512_cmpge_epi32_mask(sums[q][v], _mm512_set1_epi32(bars[q]))) << (16 * v);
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

    #[target_feature(enable = "avx2")]
    pub fn avx2(
        queries: &[Queries],
        points: &[Points],
        start: &[i32; PANEL],
        bars: &[i32; QUERY_GROUP],
        scores: &mut Scores,
    ) -> [u64; QUERY_GROUP] {
        let (mut sets, ones) = ([0; QUERY_GROUP], _mm256_set1_epi16(1));
        // Three queries by 16 points leave registers for the products.
        for (first, p) in [0, 3].into_iter().flat_map(|first| [0, 16, 32, 48].map(|p| (first, p))) {
            // SAFETY: 16 integers are two registers.
            let mut sums = [unsafe { start[p..][..16].as_ptr().cast::<[__m256i; 2]>().read_unaligned() }; 3];
            for (queries, points) in queries.iter().zip(points) {
                // SAFETY: 16 points of four bytes are two registers.
                let points = unsafe { points[p..][..16].as_ptr().cast::<[__m256i; 2]>().read_unaligned() };
                for q in 0..3 {
                    let query = _mm256_set1_epi32(i32::from_ne_bytes(queries[first + q]));
                    for v in 0..2 {
                        let products = _mm256_madd_epi16(_mm256_maddubs_epi16(query, points[v]), ones);
                        sums[q][v] = _mm256_add_epi32(sums[q][v], products);
                    }
                }
            }
            for (q, sums) in (first..).zip(sums) {
                for (at, sum) in [p, p + 8].into_iter().zip(sums) {
                    let below = _mm256_castsi256_ps(_mm256_cmpgt_epi32(_mm256_set1_epi32(bars[q]), sum));
                    sets[q] |= u64::from(!_mm256_movemask_ps(below) as u8) << at;
                    // SAFETY: the slice holds 8 integers.
                    unsafe { _mm256_storeu_si256(scores[q][at..][..8].as_mut_ptr().cast(), sum) };
                }
            }
        }
        sets
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use rand::RngExt;

    use super::*;

    #[test]
    fn every_instruction_set_agrees_with_the_portable_kernel_up_to_its_limit() {
        let mut random = <rand::rngs::Xoshiro256PlusPlus as rand::SeedableRng>::seed_from_u64(0);
        for isa in Isa::available() {
            let limit = code_limit(isa);
            // Clamping a wider range makes the extreme codes common.
            let mut code = || random.random_range(-2 * limit..=2 * limit).clamp(-limit, limit);
            let queries: [Queries; 9] = from_fn(|_| from_fn(|_| from_fn(|_| (code() + limit) as u8)));
            let points: [Points; 9] = from_fn(|_| from_fn(|_| from_fn(|_| code() as i8)));
            let (start, bars) = (from_fn(|_| code()), from_fn(|_| 100 * code()));
            let (mut ours, mut plain) = ([[0; PANEL]; QUERY_GROUP], [[0; PANEL]; QUERY_GROUP]);
            let sets = shortlist(isa, &queries, &points, &start, &bars, &mut ours);
            assert_eq!((sets, ours), (portable(&queries, &points, &start, &bars, &mut plain), plain), "{isa:?}");
        }
    }
}
