//! Integer dot products between coded queries and coded points, with the comparison against a bar fused in.

#![allow(clippy::needless_range_loop)] // Indexed loops over constant ranges are what unrolls into registers.

#[cfg(target_arch = "aarch64")]
mod neon;
mod packing;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use packing::{CodeLimits, Four, PANEL, Panel, QUERY_GROUP, QueryGroup, STRETCH};

use crate::isa::{Isa, Level};

/// For each query of a group, a score for each point of a panel.
pub type Scores = [[i32; PANEL]; QUERY_GROUP];

/// Sets `scores[q][p]` to the start of point p plus query q · point p, and returns for each query the bit set of the
/// points whose score reaches its bar. Both were packed for `isa`.
pub fn shortlist(
    isa: Isa,
    queries: &QueryGroup,
    panel: &Panel,
    bars: &[i32; QUERY_GROUP],
    scores: &mut Scores,
) -> [u64; QUERY_GROUP] {
    let queries = &queries.fours;
    match isa.0 {
        Level::Portable => portable::shortlist(queries, panel, bars, scores),
        // SAFETY: an `Isa` is only made for a level that the processor has.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::avx2(queries, panel, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::avx512(queries, panel, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512Vnni => unsafe { x86::vnni(queries, panel, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        Level::Neon => unsafe { neon::plain(queries, panel, bars, scores) },
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        Level::NeonDot => unsafe { neon::dotprod(queries, panel, bars, scores) },
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    /// Codes within the limits. Most are as large as they may be, and in some rows a few columns have all of a run's length.
    fn drawn(random: &mut Xoshiro256PlusPlus, fours: usize, CodeLimits { size, run_length }: CodeLimits) -> Vec<Four> {
        let (density, mut codes) = (random.random_range(0.1..1.5), vec![[0; 4]; fours]);
        for stretch in codes.as_flattened_mut().chunks_mut(STRETCH) {
            let mut squares_left = [run_length * run_length; 2];
            for (j, code) in stretch.iter_mut().enumerate() {
                let left = &mut squares_left[j / 2 % 2];
                let most = if random.random::<f64>() < density { left.sqrt().min(size).floor() } else { 0.0 };
                *code = (most * random.random_range(-3.0..3.0f64)).clamp(-most, most) as i8;
                *left -= f64::from(*code).powi(2);
            }
        }
        codes
    }

    #[test]
    fn every_instruction_set_scores_as_a_plain_loop_up_to_its_limits() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for (isa, fours) in Isa::available().into_iter().flat_map(|isa| [1, 9, 64, 301].map(|fours| (isa, fours))) {
            let mut row = || drawn(&mut random, fours, CodeLimits::of(isa));
            let (queries, mut points): ([_; QUERY_GROUP], [_; PANEL]) = (from_fn(|_| row()), from_fn(|_| row()));
            // The query itself and its opposite have the highest and the lowest score there is.
            for (q, query) in queries.iter().enumerate() {
                points[2 * q] = query.clone();
                points[2 * q + 1] = query.iter().map(|four| four.map(|code| -code)).collect();
            }
            let start: [i32; PANEL] = from_fn(|_| random.random_range(-1000..1000));
            let dot = |q: usize, p: usize| {
                let pairs = queries[q].as_flattened().iter().zip(points[p].as_flattened());
                pairs.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>()
            };
            let expected: Scores = from_fn(|q| from_fn(|p| start[p] + dot(q, p)));
            let bars = from_fn(|q| expected[q][11 * q]);
            let sets = from_fn(|q| (0..PANEL).map(|p| u64::from(expected[q][p] >= bars[q]) << p).sum::<u64>());

            let group = QueryGroup::new(isa, &queries.each_ref().map(Vec::as_slice));
            let panel = Panel::new(isa, &points.each_ref().map(Vec::as_slice), |p| start[p]);
            let mut scores = [[0; PANEL]; QUERY_GROUP];
            let found = shortlist(isa, &group, &panel, &bars, &mut scores);
            assert_eq!((found, scores), (sets, expected), "{isa:?}");
        }
    }
}
