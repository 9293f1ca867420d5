//! Rows as 8-bit codes, with what the coding lost.
//!
//! A row x is clipped to a box, and each run of its columns to a ball, giving Px. That is rounded to x̂. Clipping never
//! lengthens a difference, so ‖q̂ − x̂‖ − ‖Pq − q̂‖ − ‖Px − x̂‖ ≤ ‖q − x‖ ≤ ‖q̂ − x̂‖ + ‖q − q̂‖ + ‖x − x̂‖.

use minrisk_kernels::{
    Isa,
    math::{ROUNDER, sum_pairs},
    on_huge_pages,
    parallel::{block_rows, fill, pieces},
    shortlist::{CodeLimits, Four, STRETCH},
    vectorized,
};

use super::{
    axes::{AXES, Projection, principal_axes},
    best::term,
    tree::kd_order,
};
use crate::{
    matrix::{Grid, Matrix},
    random::spread,
};

/// The rows from which the box, the step and the axes are chosen.
const SAMPLE: usize = 512;
/// One row in so many may lie past each side of the box, or be shortened in some run.
const ROWS_A_CLIPPED_ROW: usize = 100;
/// The rows that are projected at once: whole patches of the kernel.
const TILE: usize = 8;

/// x̂ = round(P((x − centre)/step)).
#[derive(Debug)]
pub struct Coder {
    centre: Vec<f64>,
    pub step: f64,
    /// Of Px, so that x̂ is within those of the instruction set.
    limits: CodeLimits,
    axes: Grid,
}

/// What is known of a coded row besides its codes. Lengths are in steps.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// ‖x̂‖².
    pub square: f64,
    /// At least ‖Px − x̂‖.
    pub rounding: f64,
    /// At least ‖x − x̂‖.
    pub error: f64,
    /// That of x̂.
    pub projection: Projection,
}

/// The rows of a matrix, coded.
pub struct CodedRows {
    codes: Vec<Four>,
    pub summaries: Vec<Summary>,
}

impl CodedRows {
    pub fn codes(&self, row: usize) -> &[Four] {
        let fours = self.codes.len() / self.summaries.len();
        &self.codes[row * fours..][..fours]
    }

    /// The rows in an order in which each `leaf` of them have projections close together.
    pub fn order(&self, leaf: usize) -> Vec<u32> {
        let projections: Vec<f32> = self.summaries.iter().flat_map(|summary| summary.projection).collect();
        kd_order(&Matrix::by_rows(projections, AXES).expect("whole rows"), leaf)
    }
}

impl Coder {
    /// With limits that nearly all rows keep within: outliers would make the steps coarse for everyone.
    pub fn new(x: &Matrix) -> Self {
        let (d, mut sample) = (x.columns(), Grid::zeros(x.rows().min(SAMPLE), x.columns()));
        x.select(&spread(x.rows(), SAMPLE, 0)).load(0..sample.rows(), &vec![0.0; d], &mut sample);
        let (centre, reaches): (Vec<f64>, Vec<f64>) =
            (0..d).map(|j| usual_range(sample.iter().map(|row| row[j]).collect())).unzip();
        let reach = Some(reaches.into_iter().fold(0.0, f64::max)).filter(|&reach| reach > 1e-100).unwrap_or(1.0);
        for i in 0..sample.rows() {
            let row = sample.row_mut(i).iter_mut().zip(&centre);
            row.for_each(|(x, centre)| *x = clip((*x - centre) / reach, 1.0));
        }
        let longest_run = |row: &[f64]| row.chunks(STRETCH).flat_map(run_squares).fold(0.0, f64::max).sqrt();
        let [_, usual_run] = inner_extremes(&mut sample.iter().map(longest_run).collect::<Vec<_>>());
        let mut limits = CodeLimits::of(Isa::current());
        // Rounding moves each code by up to a half.
        limits.run_length -= ((STRETCH / 2) as f64).sqrt() / 2.0;
        // The reach is a whole number of steps, so that values at the ends of their range are coded exactly.
        let step = reach / limits.size.min(limits.run_length / usual_run).floor();
        Self { centre, step, limits, axes: principal_axes(&sample) }
    }

    pub fn encode(&self, x: &Matrix) -> CodedRows {
        let (d, fours, inverse) = (x.columns(), x.columns().div_ceil(4), self.step.recip());
        let (mut codes, mut summaries) =
            (on_huge_pages(vec![[0; 4]; x.rows() * fours]), vec![Summary::default(); x.rows()]);
        let mut tiles: Vec<_> = codes.chunks_mut(TILE * fours).zip(summaries.chunks_mut(TILE)).collect();
        fill(&mut tiles, 1, block_rows(4 * TILE * d, 0), |own, tiles| {
            let (mut row, mut clipped, mut rounded) = (vec![0.0; d], vec![0.0; d], Grid::zeros(TILE, d));
            for (rows, (codes, summaries)) in pieces(TILE * own.start..x.rows(), TILE).zip(tiles) {
                vectorized!(for (at, i) in rows.enumerate() {
                    x.prefetch_row(i + 1);
                    x.read_shifted(i, 0..d, &self.centre, &mut row, |x| x * inverse);
                    summaries[at] = self.round(&row, &mut clipped, rounded.row_mut(at));
                    for (byte, code) in codes[at * fours..].as_flattened_mut().iter_mut().zip(rounded.row(at)) {
                        *byte = (code + ROUNDER).to_bits() as i8;
                    }
                });
                for (summary, projection) in summaries.iter_mut().zip(rounded.times_transposed(&self.axes).iter()) {
                    summary.projection = std::array::from_fn(|axis| projection[axis] as f32);
                }
            }
        });
        CodedRows { codes, summaries }
    }

    /// Writes Px and x̂ for a row that is in steps from the centre. The projection is left to the caller.
    #[inline(always)]
    fn round(&self, row: &[f64], clipped: &mut [f64], codes: &mut [f64]) -> Summary {
        let CodeLimits { size, run_length } = self.limits;
        for (clipped, &x) in clipped.iter_mut().zip(row) {
            *clipped = clip(x, size);
        }
        for stretch in clipped.chunks_mut(STRETCH) {
            for (run, square) in run_squares(stretch).into_iter().enumerate() {
                if square > run_length * run_length {
                    stretch.chunks_mut(2).skip(run).step_by(2).flatten().for_each(|x| *x *= run_length / square.sqrt());
                }
            }
        }
        for (code, x) in codes.iter_mut().zip(&*clipped) {
            *code = (x + ROUNDER) - ROUNDER;
        }
        // The margins cover the rounding of these sums.
        let length = |square: f64| square.sqrt() * (1.0 + 1e-9) + 1e-6;
        Summary {
            square: sum_pairs(codes, codes, |code, _| code * code),
            rounding: length(sum_pairs(clipped, codes, |x, code| term(false, x, code))),
            error: length(sum_pairs(row, codes, |x, code| term(false, x, code))),
            projection: Projection::default(),
        }
    }
}

/// The squared lengths of the two runs of a stretch.
#[inline(always)]
fn run_squares(stretch: &[f64]) -> [f64; 2] {
    let (mut sums, (fours, rest)) = ([0.0; 4], stretch.as_chunks::<4>());
    for four in fours {
        sums = std::array::from_fn(|at| sums[at] + four[at] * four[at]);
    }
    sums.iter_mut().zip(rest).for_each(|(sum, x)| *sum += x * x);
    [sums[0] + sums[1], sums[2] + sums[3]]
}

/// The middle and half the width of a range that holds all values but the far outliers.
fn usual_range(mut values: Vec<f64>) -> (f64, f64) {
    let [low, high] = inner_extremes(&mut values);
    let (least, most) = values.iter().fold((low, high), |(least, most), &x| (x.min(least), x.max(most)));
    let (low, high) = (least.max(low - (high - low) / 2.0), most.min(high + (high - low) / 2.0));
    (low + (high - low) / 2.0, (high - low) / 2.0)
}

/// The lowest and the highest value, without the few that may be clipped.
fn inner_extremes(values: &mut [f64]) -> [f64; 2] {
    let skipped = values.len() / ROWS_A_CLIPPED_ROW;
    [skipped, values.len() - 1 - skipped].map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// `f64::clamp`, in a form that compiles to two vector instructions.
#[inline(always)]
fn clip(x: f64, size: f64) -> f64 {
    let x = if x < size { x } else { size };
    if x > -size { x } else { -size }
}
