//! The codes that each instruction set can multiply, and the order in which it reads them.

use std::{array::from_fn, ops::Deref};

use crate::isa::{Isa, Level, Upcoming};

/// Points in a panel.
pub const PANEL: usize = 64;
/// Queries that meet a panel at once.
pub const QUERY_GROUP: usize = 6;
/// So many consecutive columns make two runs: the first pair of each four columns, and the second. Some instruction sets
/// add up the products of a run in 16 bits.
pub const STRETCH: usize = 64;

/// The codes of four consecutive columns.
pub type Four = [i8; 4];
/// Four columns of each point of a panel.
pub(super) type Points = Aligned<[Four; PANEL]>;
/// One column of each point, for the portable kernel.
pub(super) type Column = Aligned<[i16; PANEL]>;
/// Four columns of each query of a group.
pub(super) type Queries = [[u8; 4]; QUERY_GROUP];

/// Starts on a cache line, so that no load of a register takes two.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Aligned<T>(T);

impl<T> Deref for Aligned<T> {
    type Target = T;
    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// What the codes of a row must keep within.
#[derive(Clone, Copy, Debug)]
pub struct CodeLimits {
    /// The largest size of a code.
    pub size: f64,
    /// The greatest Euclidean length of the codes of one run.
    pub run_length: f64,
}

/// The product of two runs is at most that of their lengths, and 181² just fits 16 bits.
const LONGEST_RUN: f64 = 181.0;
/// On x86 without VNNI, a query's code is made unsigned and pairs of products are added in 16 bits. 2·180·90 just fits.
#[cfg(target_arch = "x86_64")]
const LARGEST_IN_PAIRS: f64 = 90.0;

impl CodeLimits {
    /// Those of this instruction set.
    pub fn of(isa: Isa) -> Self {
        let any_byte = Self { size: f64::from(i8::MAX), run_length: f64::INFINITY };
        match isa.0 {
            Level::Portable => Self { run_length: LONGEST_RUN, ..any_byte },
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => Self { size: LARGEST_IN_PAIRS, run_length: LONGEST_RUN },
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => Self { size: LARGEST_IN_PAIRS, ..any_byte },
            #[cfg(target_arch = "x86_64")]
            Level::Avx512Vnni => any_byte,
            #[cfg(target_arch = "aarch64")]
            Level::Neon | Level::NeonDot => any_byte,
        }
    }
}

/// What is added to a query's codes. x86 multiplies unsigned bytes by signed ones.
fn query_offset(isa: Isa) -> i8 {
    if cfg!(target_arch = "x86_64") && isa.0 != Level::Portable { CodeLimits::of(isa).size as i8 } else { 0 }
}

/// Up to [`QUERY_GROUP`] coded queries.
#[derive(Debug)]
pub struct QueryGroup {
    pub(super) fours: Vec<Queries>,
}

impl QueryGroup {
    /// From the codes of each query. There is at least one, and all are equally long.
    pub fn new(isa: Isa, queries: &[&[Four]]) -> Self {
        let offset = query_offset(isa);
        let mut fours = vec![[[offset.cast_unsigned(); 4]; QUERY_GROUP]; queries[0].len()];
        for (q, codes) in queries.iter().enumerate() {
            for (all, four) in fours.iter_mut().zip(*codes) {
                all[q] = four.map(|code| code.wrapping_add(offset).cast_unsigned());
            }
        }
        Self { fours }
    }
}

/// Up to [`PANEL`] coded points.
#[derive(Debug)]
pub struct Panel {
    pub(super) fours: Vec<Points>,
    /// What the portable kernel has in place of `fours`.
    pub(super) columns: Vec<[Column; 4]>,
    /// What the sums of 32 bits start from. A place without a point has the lowest score there is.
    pub(super) start: [i32; PANEL],
    /// With AVX2, what the sums of 16 bits start from: for each stretch and each point, those of its two runs.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub(super) run_starts: Vec<Aligned<[[i16; 2]; PANEL]>>,
}

impl Panel {
    /// From the codes of each point, and what its scores start from. There is at least one, and all are equally long.
    pub fn new(isa: Isa, points: &[&[Four]], start: impl Fn(usize) -> i32) -> Self {
        let mut fours = vec![Aligned([[0; 4]; PANEL]); points[0].len()];
        for (p, codes) in points.iter().enumerate() {
            fours.iter_mut().zip(*codes).for_each(|(all, &four)| all.0[p] = four);
        }
        let mut start = from_fn(|p| if p < points.len() { start(p) } else { i32::MIN });
        if isa.0 == Level::Portable {
            let widened = |points: &Points| from_fn(|j| Aligned(points.map(|four| four[j].into())));
            return Self { fours: vec![], columns: fours.iter().map(widened).collect(), start, run_starts: vec![] };
        }
        let (offset, mut run_starts) = (query_offset(isa), vec![]);
        // The starts take away what the offset of the queries will add.
        for sums in fours.chunks(STRETCH / 4).filter(|_| offset != 0).map(run_sums) {
            if CodeLimits::of(isa).run_length.is_finite() {
                run_starts.push(Aligned(sums.map(|pairs| pairs.map(|sum| sum.wrapping_mul((-offset).into())))));
            } else {
                (0..PANEL).for_each(|p| start[p] -= i32::from(offset) * i32::from(sums[p][0] + sums[p][1]));
            }
        }
        Self { fours, columns: vec![], start, run_starts }
    }

    /// The memory of its codes.
    pub fn upcoming(&self) -> Upcoming {
        if self.fours.is_empty() { Upcoming::new(&self.columns) } else { Upcoming::new(&self.fours) }
    }
}

/// For each point, the sums of its codes in the two runs of a stretch.
fn run_sums(stretch: &[Points]) -> [[i16; 2]; PANEL] {
    let mut sums = [[0; 2]; PANEL];
    for points in stretch {
        for (sum, &pair) in sums.as_flattened_mut().iter_mut().zip(points.as_flattened().as_chunks::<2>().0) {
            let both = i16::from_le_bytes(pair.map(i8::cast_unsigned));
            *sum += (both << 8 >> 8) + (both >> 8);
        }
    }
    sums
}
