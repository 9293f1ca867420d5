//! The shortlist for any processor, in lanes of 16 bits: the narrowest products that every vector unit has.
//!
//! Four points fill eight lanes, so each has two lanes, and each of those has two of every four columns.

use std::array::from_fn;

use super::{PANEL, Points, QUERY_GROUP, Queries, Scores};

type Lanes = [i16; 8];

/// Four products are added in 16 bits, which 4·90² just fits.
pub const LIMIT: i32 = 90;

/// The steps of eight columns that are summed at once. The queries' lanes for them stay in the first cache.
const STEPS: usize = 32;

pub fn shortlist(
    queries: &[Queries],
    points: &[Points],
    start: &[i32; PANEL],
    bars: &[i32; QUERY_GROUP],
    scores: &mut Scores,
) -> [u64; QUERY_GROUP] {
    *scores = [*start; QUERY_GROUP];
    let mut steps = Vec::with_capacity(STEPS.min(queries.len()));
    for (queries, points) in queries.chunks(2 * STEPS).zip(points.chunks(2 * STEPS)) {
        steps.clear();
        steps.extend(queries.chunks(2).map(|fours| {
            // A last step of only four columns is filled up with zeros.
            let (early, late) = (fours[0], fours.get(1).copied().unwrap_or_default());
            from_fn(|q| widened([early[q]; 4], [late[q]; 4]))
        }));
        for p in (0..PANEL).step_by(4) {
            let sums = sum(&steps, points, p);
            for q in 0..QUERY_GROUP {
                let lanes = sums[q].exact();
                for at in 0..4 {
                    scores[q][p + at] += lanes[2 * at] + lanes[2 * at + 1];
                }
            }
        }
    }
    from_fn(|q| {
        // Most panels have no such point, which is quicker to see than which points they are.
        let is_any = scores[q].iter().fold(false, |any, &score| any | (score >= bars[q]));
        if is_any { (0..PANEL).fold(0, |set, p| set | u64::from(scores[q][p] >= bars[q]) << p) } else { 0 }
    })
}

/// The even and the odd bytes of each, read as signed.
#[inline(always)]
fn widened(early: [[u8; 4]; 4], late: [[u8; 4]; 4]) -> [Lanes; 4] {
    let pairs =
        |fours: [[u8; 4]; 4]| -> Lanes { from_fn(|at| i16::from_le_bytes(fours.as_flattened().as_chunks().0[at])) };
    let (early, late) = (pairs(early), pairs(late));
    [
        from_fn(|at| early[at] << 8 >> 8),
        from_fn(|at| early[at] >> 8),
        from_fn(|at| late[at] << 8 >> 8),
        from_fn(|at| late[at] >> 8),
    ]
}

/// The products of each query with the four points from `p` on. Inlined, its lanes would be compiled one by one.
#[inline(never)]
fn sum(steps: &[[[Lanes; 4]; QUERY_GROUP]], points: &[Points], p: usize) -> [Sums; QUERY_GROUP] {
    let mut sums = [Sums::default(); QUERY_GROUP];
    let bytes = |points: &Points| from_fn(|at| points[p..][..4][at].map(i8::cast_unsigned));
    for (queries, fours) in steps.iter().zip(points.chunks(2)) {
        let points = widened(bytes(&fours[0]), bytes(&fours[fours.len() - 1]));
        for q in 0..QUERY_GROUP {
            let product = |j: usize, at: usize| queries[q][j][at].wrapping_mul(points[j][at]);
            sums[q].add(from_fn(|at| (1..4).fold(product(0, at), |sum, j| sum.wrapping_add(product(j, at)))));
        }
    }
    sums
}

/// Sums that outgrow their lanes. Each is exact for up to 255 terms.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// Modulo 2¹⁶.
    wrapped: Lanes,
    /// Of the terms' high bytes.
    high: Lanes,
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, terms: Lanes) {
        self.wrapped = from_fn(|at| self.wrapped[at].wrapping_add(terms[at]));
        self.high = from_fn(|at| self.high[at].wrapping_add(terms[at] >> 8));
    }

    /// The sum of the low bytes is below 2¹⁶, so it is what the high bytes leave of the wrapped sum.
    #[inline(always)]
    fn exact(self) -> [i32; 8] {
        let low = |at: usize| self.wrapped[at].wrapping_sub(self.high[at] << 8).cast_unsigned();
        from_fn(|at| (i32::from(self.high[at]) << 8) + i32::from(low(at)))
    }
}
