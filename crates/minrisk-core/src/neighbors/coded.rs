//! Search in many columns. The [codes](super::coder) only rule rows out, under a proven bound.
//!
//! Rows with like projections share a panel. A group of queries skips the panels whose box is out of its reach, scores the
//! codes of the others, and takes the exact distances of the few rows that remain.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use minrisk_kernels::{
    Isa, Upcoming,
    parallel::{each, fill, threads},
    pool::checkpoint,
    shortlist::{PANEL, Panel, QUERY_GROUP, QueryGroup, Scores, shortlist},
    vectorized,
};

use super::{
    axes::{Balls, Bounds},
    best::{Best, term},
    coder::{CodedRows, Coder, Summary},
};
use crate::{matrix::Matrix, random::spread};

/// The integer sums of longer rows could overflow.
pub const MOST_CODED_COLUMNS: usize = 30_000;
/// The most codes of a block of queries, which stay in the second cache while the panels pass by once.
const BLOCK_CODES: usize = 150_000;
/// The most neighbours of a block, whose candidates are kept there too.
const BLOCK_NEIGHBOURS: usize = 20_000;
/// So many queries already make the reading of a panel cheap beside its products.
const BLOCK_QUERIES: usize = 384;
/// So many blocks keep the threads busy.
const FEWEST_BLOCKS: usize = 8;

#[derive(Debug)]
pub struct Coded {
    points: Matrix<'static>,
    coder: Coder,
    /// A query's score is q̂·x̂ − ½‖x̂‖², rounded up.
    panels: Vec<(Panel, Bounds)>,
    /// The row in each place of the panels.
    rows: Vec<u32>,
    /// For each place, ‖x − x̂‖ in steps.
    errors: Vec<f64>,
    /// The largest ‖Px − x̂‖, in steps.
    rounding: f64,
}

impl Coded {
    pub fn new(points: Matrix<'static>) -> Self {
        let coder = Coder::new(&points);
        let coded = coder.encode(&points);
        let (rows, summary) = (coded.order(PANEL), |&i: &u32| &coded.summaries[i as usize]);
        let panels = each(rows.len().div_ceil(PANEL), |at| {
            let own = &rows[at * PANEL..rows.len().min((at + 1) * PANEL)];
            let codes: Vec<_> = own.iter().map(|&i| coded.codes(i as usize)).collect();
            let panel = Panel::new(Isa::current(), &codes, |p| (-0.5 * summary(&own[p]).square).ceil() as i32);
            (panel, Bounds::around(own.iter().map(|i| summary(i).projection)))
        });
        let errors = rows.iter().map(|i| summary(i).error).collect();
        let rounding = coded.summaries.iter().map(|summary| summary.rounding).fold(0.0, f64::max);
        Self { points, coder, panels, rows, errors, rounding }
    }

    /// Whether the codes spare most of the exact distances, on a few of the rows themselves.
    pub fn prunes(&self) -> bool {
        /// The neighbours that the trial asks for: the usual default.
        const NEIGHBOURS: usize = 5;
        /// A query may measure so many rows, and besides them one in so many.
        const MEASURED_ANYWAY: usize = 60;
        const ROWS_A_MEASURED_ROW: usize = 50;
        let (n, queries) = (self.points.rows(), self.points.select(&spread(self.points.rows(), QUERY_GROUP, 1)));
        let measured = self.search(&queries, NEIGHBOURS, &mut vec![(0.0, 0); NEIGHBOURS * queries.rows()]);
        measured <= queries.rows() * (MEASURED_ANYWAY + n / ROWS_A_MEASURED_ROW)
    }

    /// Returns how many exact distances it took.
    pub fn search(&self, queries: &Matrix, count: usize, out: &mut [(f64, u32)]) -> usize {
        let (coded, exact) = (self.coder.encode(queries), AtomicUsize::new(0));
        // Queries that lie close together reach the same panels.
        let mut slots: Vec<_> = out.chunks_exact_mut(count).collect();
        let with_slots = |i: u32| (i as usize, std::mem::take(&mut slots[i as usize]));
        let mut order: Vec<_> = coded.order(QUERY_GROUP).into_iter().map(with_slots).collect();
        let block = (BLOCK_CODES / queries.columns()).min(BLOCK_NEIGHBOURS / count);
        let blocks = queries.rows().div_ceil(block.clamp(1, BLOCK_QUERIES)).max(FEWEST_BLOCKS);
        // The answers are exact, so the blocks may be cut to give each thread as many.
        let blocks = if queries.rows() > QUERY_GROUP { blocks.next_multiple_of(threads()) } else { 1 };
        fill(&mut order, 1, queries.rows().div_ceil(blocks).next_multiple_of(QUERY_GROUP), |_, block| {
            let bounds = Bounds::around(block.iter().map(|&(i, _)| coded.summaries[i].projection));
            let groups = block.chunks_mut(QUERY_GROUP).map(|own| Group::new(queries, &coded, own));
            exact.fetch_add(self.search_block(groups.collect(), &bounds), Relaxed);
        });
        exact.into_inner()
    }

    fn search_block(&self, mut groups: Vec<Group>, bounds: &Bounds) -> usize {
        // The nearest panels come first, as they shorten the reach most.
        let mut order: Vec<(f32, usize)> = self.panels.iter().map(|(_, own)| own.remoteness(bounds)).zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut scores, isa) = ([[0; PANEL]; QUERY_GROUP], Isa::current());
        for (turn, &(_, at)) in order.iter().enumerate() {
            checkpoint();
            let (panel, bounds) = &self.panels[at];
            let mut next = order.get(turn + 1).map_or_else(Upcoming::default, |&(_, at)| self.panels[at].0.upcoming());
            let lines = next.lines().div_ceil(groups.len().max(1));
            vectorized!(for group in &mut groups {
                if group.balls.meet(bounds) {
                    next.fetch(lines);
                    let sets = shortlist(isa, &group.codes, panel, &group.bars, &mut scores);
                    if sets != [0; QUERY_GROUP] {
                        group.admit(self, at * PANEL, sets, &scores);
                    }
                }
            });
        }
        let searches = groups.iter_mut().flat_map(|group| &mut group.searches);
        searches.map(|search| (search.narrow(self, 0), search.exact).1).sum()
    }
}

/// Queries that meet a panel at once.
struct Group<'a> {
    codes: QueryGroup,
    /// For each query, the lowest score of a row that may be within its reach.
    bars: [i32; QUERY_GROUP],
    /// The same for the row's projection.
    balls: Balls,
    searches: Vec<Search<'a>>,
}

impl<'a> Group<'a> {
    /// Of these rows of `queries`, each with the slots of its answer.
    fn new(queries: &Matrix, coded: &CodedRows, own: &'a mut [(usize, &mut [(f64, u32)])]) -> Self {
        let codes: Vec<_> = own.iter().map(|&(i, _)| coded.codes(i)).collect();
        let projections: Vec<_> = own.iter().map(|&(i, _)| coded.summaries[i].projection).collect();
        let search = |(i, slots): &'a mut (usize, &mut [_])| Search::new(queries.row(*i), coded.summaries[*i], slots);
        Self {
            codes: QueryGroup::new(Isa::current(), &codes),
            bars: std::array::from_fn(|q| if q < codes.len() { LOWEST_BAR } else { i32::MAX }),
            balls: Balls::around(&projections),
            searches: own.iter_mut().map(search).collect(),
        }
    }

    /// Makes candidates of the places in `sets`, which count from `first`.
    fn admit(&mut self, coded: &Coded, first: usize, sets: [u64; QUERY_GROUP], scores: &Scores) {
        for (q, (search, mut set)) in self.searches.iter_mut().zip(sets).enumerate() {
            while set != 0 {
                let p = set.trailing_zeros() as usize;
                set &= set - 1;
                search.candidates.push((scores[q][p], (first + p) as u32));
            }
            if search.candidates.len() >= search.room {
                // The longer the rows, the more it pays to put off their exact distances until the reach is final.
                search.narrow(coded, 3 * search.count + PANEL + 4 * search.query.len());
                self.bars[q] = search.bar(coded);
                self.balls.set_radius(q, search.widest(coded));
            }
        }
    }
}

/// Every row reaches it, but no place without one.
const LOWEST_BAR: i32 = i32::MIN + 1;

/// One query's progress.
struct Search<'a> {
    query: Vec<f64>,
    summary: Summary,
    best: Best<'a>,
    count: usize,
    /// Scores and places whose exact distance is not known yet.
    candidates: Vec<(i32, u32)>,
    /// The number of candidates at which they are next narrowed.
    room: usize,
    /// The farthest that the last neighbour can be, in steps.
    reach: f64,
    exact: usize,
}

impl<'a> Search<'a> {
    fn new(query: Vec<f64>, summary: Summary, slots: &'a mut [(f64, u32)]) -> Self {
        let (count, best) = (slots.len(), Best::new(slots));
        Self { query, summary, best, count, candidates: vec![], room: count, reach: f64::INFINITY, exact: 0 }
    }

    /// The greatest ‖q̂ − x̂‖ of a row that may be within reach.
    fn widest(&self, coded: &Coded) -> f64 {
        self.reach + self.summary.rounding + coded.rounding
    }

    /// The lowest score of such a row. ‖q̂ − x̂‖² is ‖q̂‖² − 2·score, or 1 more.
    fn bar(&self, coded: &Coded) -> i32 {
        (((self.summary.square - self.widest(coded).powi(2)) / 2.0).floor() as i32).max(LOWEST_BAR)
    }

    /// Rules candidates out by the bounds, and measures them if more than `keep` remain.
    fn narrow(&mut self, coded: &Coded, keep: usize) {
        if self.candidates.len() >= self.count {
            self.candidates.select_nth_unstable_by_key(self.count - 1, |&(score, _)| !score);
            let farthest = |&(score, place): &(i32, u32)| {
                let coded_distance = (self.summary.square - 2.0 * f64::from(score) + 1.0).sqrt();
                coded_distance + self.summary.error + coded.errors[place as usize]
            };
            self.reach = self.reach.min(self.candidates[..self.count].iter().map(farthest).fold(0.0, f64::max));
            let bar = self.bar(coded);
            self.candidates.retain(|&(score, _)| score >= bar);
        }
        if self.candidates.len() > keep {
            self.measure(coded);
        }
        // Narrowing takes time in proportion to the candidates, so it waits for as many again.
        self.room = 2 * (self.candidates.len() + self.count);
    }

    /// Takes the exact distances of the candidates, the most promising first, until the rest are out of reach.
    fn measure(&mut self, coded: &Coded) {
        self.candidates.sort_unstable_by_key(|&(score, _)| !score);
        let mut bar = self.bar(coded);
        vectorized!(for at in 0..self.candidates.len() {
            let (score, place) = self.candidates[at];
            if score < bar {
                break;
            }
            if let Some(&(_, next)) = self.candidates.get(at + 1) {
                coded.points.prefetch_row(coded.rows[next as usize] as usize);
            }
            let i = coded.rows[place as usize];
            self.best.offer(coded.points.sum_with(i as usize, &self.query, |x, q| term(false, x, q)), i);
            self.reach = self.reach.min(self.best.worst().sqrt() / coded.coder.step * (1.0 + 1e-9));
            (bar, self.exact) = (self.bar(coded), self.exact + 1);
        });
        self.candidates.clear();
    }
}
