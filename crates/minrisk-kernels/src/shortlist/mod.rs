//! Integer dot products between coded queries and coded points, with the comparison against a bar fused in.

#![allow(clippy::needless_range_loop)] // Indexed loops over constant ranges are what unrolls into registers.

#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::isa::{Isa, Level};

/// Points in a panel. A panel holds, for each four columns in turn, those four codes of each of its points.
pub const PANEL: usize = 64;
/// Queries that meet a panel at once. Their codes are interleaved in the same way.
pub const QUERY_GROUP: usize = 6;

type Points = [[i8; 4]; PANEL];
type Queries = [[u8; 4]; QUERY_GROUP];
type Scores = [[i32; PANEL]; QUERY_GROUP];

/// The codes that an instruction set multiplies.
#[derive(Clone, Copy, Debug)]
pub struct Codes {
    /// The largest size of a code.
    pub limit: i32,
    /// What is added to a query's codes, where its bytes are read as unsigned.
    pub query_offset: i32,
}

impl Codes {
    /// Those of this instruction set.
    pub fn of(isa: Isa) -> Self {
        match isa.0 {
            Level::Portable => Self { limit: portable::LIMIT, query_offset: 0 },
            // Without VNNI, pairs of products are added in 16 bits, which 2·180·90 just fits.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::Avx512 => Self { limit: 90, query_offset: 90 },
            #[cfg(target_arch = "x86_64")]
            Level::Avx512Vnni => Self { limit: 127, query_offset: 127 },
            #[cfg(target_arch = "aarch64")]
            Level::Neon | Level::NeonDot => Self { limit: 127, query_offset: 0 },
        }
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
        Level::Portable => portable::shortlist(queries, points, start, bars, scores),
        // SAFETY: an `Isa` is only made for a level that the processor has.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::avx2(queries, points, start, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::avx512(queries, points, start, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512Vnni => unsafe { x86::vnni(queries, points, start, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        Level::Neon => unsafe { neon::plain(queries, points, start, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        Level::NeonDot => unsafe { neon::dotprod(queries, points, start, bars, scores) },
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn every_instruction_set_scores_as_a_plain_loop_up_to_its_limit() {
        let (mut random, all) = (Xoshiro256PlusPlus::seed_from_u64(0), Isa::available());
        let limits = all.iter().map(|&isa| Codes::of(isa).limit);
        for (limit, fours) in limits.flat_map(|limit| [1, 9, 64, 301].map(|fours| (limit, fours))) {
            // Clamping a wider range makes the extreme codes common.
            let mut code = || random.random_range(-2 * limit..=2 * limit).clamp(-limit, limit);
            let mut queries: Vec<[[i32; 4]; QUERY_GROUP]> =
                (0..fours).map(|_| from_fn(|_| from_fn(|_| code()))).collect();
            let mut points: Vec<Points> = (0..fours).map(|_| from_fn(|_| from_fn(|_| code() as i8))).collect();
            // The first query and the first point have the largest score there is.
            queries.iter_mut().zip(&mut points).for_each(|(q, p)| (q[0], p[0]) = ([limit; 4], [limit as i8; 4]));
            let start: [i32; PANEL] = from_fn(|_| code());
            let codes_of = |p: usize| points.iter().flat_map(move |points| points[p]).map(i32::from);
            let dot = |q: usize, p: usize| {
                queries.iter().flat_map(|queries| queries[q]).zip(codes_of(p)).map(|(a, b)| a * b).sum::<i32>()
            };
            let expected: Scores = from_fn(|q| from_fn(|p| start[p] + dot(q, p)));
            let bars = from_fn(|q| expected[q][11 * q]);
            let sets = from_fn(|q| (0..PANEL).map(|p| u64::from(expected[q][p] >= bars[q]) << p).sum::<u64>());
            for &isa in all.iter().filter(|&&isa| Codes::of(isa).limit >= limit) {
                let (offset, mut scores) = (Codes::of(isa).query_offset, [[0; PANEL]; QUERY_GROUP]);
                let bytes: Vec<Queries> =
                    queries.iter().map(|all| all.map(|four| four.map(|code| (code + offset) as u8))).collect();
                let start = from_fn(|p| start[p] - offset * codes_of(p).sum::<i32>());
                let found = shortlist(isa, &bytes, &points, &start, &bars, &mut scores);
                assert_eq!((found, scores), (sets, expected), "{isa:?}");
            }
        }
    }
}
