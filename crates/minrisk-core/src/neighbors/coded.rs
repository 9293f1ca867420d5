//! Brute force on 8-bit codes, for many columns. The codes only rule rows out, under a proven bound.
//!
//! A row x is clipped to a box, giving Px, and rounded to x̂. Clipping never lengthens a difference, so
//! ‖q̂ − x̂‖ − ‖Pq − q̂‖ − ‖Px − x̂‖ ≤ ‖q − x‖ ≤ ‖q̂ − x̂‖ + ‖q − q̂‖ + ‖x − x̂‖.

use minrisk_kernels::{
    Codes, Isa, PANEL, QUERY_GROUP,
    math::sum_pairs,
    parallel::{block_rows, fill, pieces},
    pool::checkpoint,
    shortlist, vectorized,
};

use super::best::{Best, term};
use crate::{matrix::Matrix, random::spread};

#[derive(Debug)]
pub struct Coded {
    points: Matrix<'static>,
    coder: Coder,
    panels: Vec<Panel>,
    /// The largest ‖Px − x̂‖, in steps.
    rounding: f64,
}

#[derive(Debug, Default, Clone)]
struct Panel {
    codes: Vec<Aligned>,
    /// −½‖x̂‖² − query_offset·Σx̂, rounded up: a query's score is then q̂·x̂ − ½‖x̂‖², rounded up.
    start: Vec<i32>,
    /// ‖x − x̂‖, in steps.
    errors: Vec<f64>,
    rounding: f64,
}

type Aligned = [[i8; 4]; PANEL];

/// x̂ = round((x − centre)/step), within ±limit.
#[derive(Debug)]
struct Coder {
    centre: Vec<f64>,
    step: f64,
    limit: f64,
    query_offset: f64,
}

/// A coded row's ‖x̂‖², ‖Px − x̂‖ and ‖x − x̂‖.
struct Sizes {
    square: f64,
    rounding: f64,
    error: f64,
}

impl Coder {
    /// A box that holds nearly all values: outliers would make the steps coarse for everyone.
    fn new(x: &Matrix) -> Self {
        let (d, sample) = (x.columns(), spread(x.rows(), 512, 0));
        let rows: Vec<Vec<f64>> = sample.iter().map(|&i| x.row(i as usize)).collect();
        let (mut centre, mut reach, skip) = (vec![0.0; d], 0.0f64, rows.len() / 100);
        for (j, centre) in centre.iter_mut().enumerate() {
            let mut column: Vec<f64> = rows.iter().map(|row| row[j]).collect();
            let low = *column.select_nth_unstable_by(skip, f64::total_cmp).1;
            let high = *column.select_nth_unstable_by(rows.len() - 1 - skip, f64::total_cmp).1;
            let (least, most) = column.iter().fold((low, high), |(least, most), &x| (x.min(least), x.max(most)));
            let (low, high) = (least.max(low - (high - low) / 2.0), most.min(high + (high - low) / 2.0));
            (*centre, reach) = (low + (high - low) / 2.0, reach.max((high - low) / 2.0));
        }
        let codes = Codes::of(Isa::current());
        let (limit, query_offset) = (f64::from(codes.limit), f64::from(codes.query_offset));
        Self { centre, step: if reach > 1e-100 { reach / limit } else { 1.0 }, limit, query_offset }
    }

    /// Replaces a row by its distance from the centre in steps, and writes its codes.
    #[inline(always)]
    fn encode(&self, row: &mut [f64], codes: &mut [f64]) -> Sizes {
        const ROUNDER: f64 = 6_755_399_441_055_744.0;
        let (inverse, limit) = (1.0 / self.step, self.limit);
        let clip = |x: f64| {
            if x > limit {
                limit
            } else if x < -limit {
                -limit
            } else {
                x
            }
        };
        for ((x, centre), code) in row.iter_mut().zip(&self.centre).zip(&mut *codes) {
            *x = (*x - centre) * inverse;
            *code = (clip(*x) + ROUNDER) - ROUNDER;
        }
        // The margins cover the rounding of these sums.
        let length = |square: f64| square.sqrt() * (1.0 + 1e-9) + 1e-6;
        Sizes {
            square: sum_pairs(row, codes, |_, code| code * code),
            rounding: length(sum_pairs(row, codes, |x, code| term(false, clip(x), code))),
            error: length(sum_pairs(row, codes, |x, code| term(false, x, code))),
        }
    }
}

/// A whole number of small size, as the low bits of its sum with 1.5·2⁵².
#[inline(always)]
fn low_byte(code: f64) -> u8 {
    (code + 6_755_399_441_055_744.0).to_bits() as u8
}

impl Coded {
    pub fn new(points: Matrix<'static>) -> Self {
        let (n, d, coder) = (points.rows(), points.columns(), Coder::new(&points));
        let mut panels = vec![Panel::default(); n.div_ceil(PANEL)];
        fill(&mut panels, 1, block_rows(4 * PANEL * d, 0), |block, part| {
            let (mut row, mut codes, mut bytes) = (vec![0.0; d], vec![0.0; d], vec![[0; 4]; d.div_ceil(4)]);
            vectorized!(for (at, panel) in block.zip(part) {
                // Places without a row score too low for any bar.
                *panel = Panel {
                    codes: vec![[[0; 4]; PANEL]; bytes.len()],
                    start: vec![i32::MIN; PANEL],
                    errors: vec![0.0; PANEL],
                    rounding: 0.0,
                };
                for (p, i) in (at * PANEL..n).take(PANEL).enumerate() {
                    points.read_row(i, &mut row);
                    let sizes = coder.encode(&mut row, &mut codes);
                    bytes
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(&codes)
                        .for_each(|(byte, &code)| *byte = low_byte(code) as i8);
                    panel.codes.iter_mut().zip(&bytes).for_each(|(fours, &four)| fours[p] = four);
                    panel.start[p] = (-0.5 * sizes.square
                        - coder.query_offset * sum_pairs(&codes, &codes, |code, _| code))
                    .ceil() as i32;
                    (panel.errors[p], panel.rounding) = (sizes.error, panel.rounding.max(sizes.rounding));
                }
            });
        });
        let rounding = panels.iter().map(|panel| panel.rounding).fold(0.0, f64::max);
        Self { points, coder, panels, rounding }
    }

    /// Whether the codes spare most of the exact distances, on a few of the rows themselves.
    pub fn prunes(&self) -> bool {
        let (n, queries) = (self.points.rows(), self.points.select(&spread(self.points.rows(), QUERY_GROUP, 1)));
        let exact = self.search_block(&queries, 0..queries.rows(), &mut vec![(0.0, 0); 5 * queries.rows()]);
        exact <= queries.rows() * (60 + n / 50)
    }

    pub fn search(&self, queries: &Matrix, count: usize, out: &mut [(f64, u32)]) {
        // A block's codes stay in the second cache while all the points pass by once.
        let block = (150_000 / queries.columns()).min(20_000 / count).min(queries.rows().div_ceil(8)).clamp(1, 384);
        fill(out, count, block.next_multiple_of(QUERY_GROUP), |rows, part| {
            if !rows.is_empty() {
                self.search_block(queries, rows, part);
            }
        });
    }

    /// Returns how many exact distances it took.
    fn search_block(&self, queries: &Matrix, rows: std::ops::Range<usize>, out: &mut [(f64, u32)]) -> usize {
        let (d, count, isa) = (queries.columns(), out.len() / rows.len(), Isa::current());
        let mut groups = vec![
            (vec![[[0u8; 4]; QUERY_GROUP]; d.div_ceil(4)], [i32::MAX; QUERY_GROUP]);
            rows.len().div_ceil(QUERY_GROUP)
        ];
        let (mut searches, mut codes) = (vec![], vec![0.0; d]);
        for (at, (i, slots)) in rows.zip(out.chunks_exact_mut(count)).enumerate() {
            let (query, (bytes, bars)) = (queries.row(i), &mut groups[at / QUERY_GROUP]);
            let sizes = vectorized!(self.coder.encode(&mut query.clone(), &mut codes));
            codes
                .iter()
                .enumerate()
                .for_each(|(j, code)| bytes[j / 4][at % QUERY_GROUP][j % 4] = low_byte(code + self.coder.query_offset));
            bars[at % QUERY_GROUP] = i32::MIN + 1;
            searches.push(Search {
                query,
                sizes,
                best: Best::new(slots),
                count,
                candidates: vec![],
                reach: f64::INFINITY,
                exact: 0,
            });
        }
        let (mut scores, room) = ([[0; PANEL]; QUERY_GROUP], 3 * count + 96);
        for span in pieces(0..self.panels.len(), (16_384 / (PANEL * d)).max(1)) {
            checkpoint();
            for ((bytes, bars), searches) in groups.iter_mut().zip(searches.chunks_mut(QUERY_GROUP)) {
                for at in span.clone() {
                    let panel = &self.panels[at];
                    let start = panel.start.first_chunk().expect("one for each place");
                    let sets = shortlist(isa, bytes, &panel.codes, start, bars, &mut scores);
                    for (q, mut set) in sets.into_iter().enumerate().filter(|&(_, set)| set != 0) {
                        let search = &mut searches[q];
                        while set != 0 {
                            let p = set.trailing_zeros() as usize;
                            set &= set - 1;
                            search.candidates.push((scores[q][p], (at * PANEL + p) as u32));
                        }
                        if search.candidates.len() >= room {
                            bars[q] = search.narrow(self, room / 2);
                        }
                    }
                }
            }
        }
        searches.iter_mut().map(|search| (search.narrow(self, 0), search.exact).1).sum()
    }
}

/// One query's progress.
struct Search<'a> {
    query: Vec<f64>,
    sizes: Sizes,
    best: Best<'a>,
    count: usize,
    /// Scores and rows whose exact distance is not known yet.
    candidates: Vec<(i32, u32)>,
    /// The farthest that the last neighbour can be, in steps.
    reach: f64,
    exact: usize,
}

impl Search<'_> {
    /// The lowest score of a row that may be within reach. ‖q̂ − x̂‖² is ‖q̂‖² − 2·score, or 1 more.
    fn bar(&self, coded: &Coded) -> i32 {
        let widest = self.reach + self.sizes.rounding + coded.rounding;
        (((self.sizes.square - widest * widest) / 2.0).floor() as i32).max(i32::MIN + 1)
    }

    /// Rules candidates out by the bounds. If more than `keep` remain, measures them. Returns the new bar.
    fn narrow(&mut self, coded: &Coded, keep: usize) -> i32 {
        if self.candidates.len() >= self.count {
            self.candidates.select_nth_unstable_by_key(self.count - 1, |&(score, _)| !score);
            let farthest = |&(score, i): &(i32, u32)| {
                let error = coded.panels[i as usize / PANEL].errors[i as usize % PANEL];
                (self.sizes.square - 2.0 * f64::from(score) + 1.0).sqrt() + self.sizes.error + error
            };
            self.reach = self.reach.min(self.candidates[..self.count].iter().map(farthest).fold(0.0, f64::max));
            let bar = self.bar(coded);
            self.candidates.retain(|&(score, _)| score >= bar);
        }
        if self.candidates.len() > keep {
            self.candidates.sort_unstable_by_key(|&(score, _)| !score);
            let mut bar = self.bar(coded);
            vectorized!(for at in 0..self.candidates.len() {
                let (score, i) = self.candidates[at];
                if score < bar {
                    break;
                }
                coded.points.prefetch_row(self.candidates.get(at + 1).map_or(usize::MAX, |next| next.1 as usize));
                self.best.offer(coded.points.sum_with(i as usize, &self.query, |x, q| term(false, x, q)), i);
                self.reach = self.reach.min(self.best.worst().sqrt() / coded.coder.step * (1.0 + 1e-9));
                (bar, self.exact) = (self.bar(coded), self.exact + 1);
            });
            self.candidates.clear();
        }
        self.bar(coded)
    }
}
