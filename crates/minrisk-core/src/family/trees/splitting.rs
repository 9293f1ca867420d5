//! The best split of a node.
//!
//! Rows with the summed gradients G and Hessian H have the score ‖G‖²/(H + λ): twice the loss that their best constant
//! saves. A split gains the scores of its sides, less that of the node. Here all are in the units of the rounded sums.

use std::cell::RefCell;

use minrisk_kernels::{
    histogram::{BINS, Place, Widening},
    math::ROUNDER,
    parallel::{Merge, sweep, threads},
    vectorized,
};

use super::{
    binning::LEVEL_ROWS,
    bins::{Layout, Test},
    histogram::{Cell, Histogram, Summands, TASK_WORK},
    settings::MOST_DRAWN_CUTS,
};
use crate::{
    decide::first_lowest,
    random::{mix, random_bits},
};

/// A gain below this share of the node's score may be rounding.
const ROUNDING: f64 = 1e-13;
/// Gains are compared without so many of their last bits. They tie within about a millionth, and then the first wins:
/// rounding the gradients must not decide between them.
const TIED_BITS: u32 = 32;
/// Categories are ordered by their mean gradient as if each had so many more rows with a gradient of 0.
const LEVEL_PRIOR: f64 = 10.0;
/// With fewer rows than this for each lane, most bins are empty and are best never visited.
const FEW_ROWS: usize = 64;
/// The features that are summed at once where a node has no histogram.
const GROUP: usize = 16;
/// Scanning a bin costs about as much as so many additions to one.
const SCAN_WORK: usize = 3;

const EVERY_BIN: [u8; BINS] = {
    let (mut bins, mut at) = ([0; BINS], 0);
    while at < BINS {
        (bins[at], at) = (at as u8, at + 1);
    }
    bins
};

/// What is known of a node before it is searched.
#[derive(Clone, Copy)]
pub struct Node {
    pub total: Cell,
    pub depth: usize,
    /// Fixed by the way to the node, so that it does not depend on the order of growth.
    pub seed: u64,
    /// The lowest and the highest value that monotone constraints leave it.
    pub bounds: [f64; 2],
}

#[derive(Clone, Copy)]
pub struct Split {
    pub test: Test,
    pub gain: f64,
    pub left: Cell,
}

/// What a split must satisfy in one tree.
pub struct Splitter<'a> {
    pub layout: &'a Layout,
    /// That of each feature's constraint, or empty if none has one.
    pub directions: &'a [i8],
    pub lanes: usize,
    pub count_bits: u32,
    pub depth: usize,
    pub leaf_rows: usize,
    pub split_rows: usize,
    pub leaf_hessian: f64,
    pub least_gain: f64,
    pub penalty: f64,
    /// How many features a node draws. If none of them splits it, it draws as many more.
    pub drawn: usize,
    /// At how many places a node tries to cut a number, if not at all.
    pub drawn_cuts: Option<usize>,
    /// Whether one node may use several threads.
    pub is_parallel: bool,
}

/// Where the sums of a node's bins come from.
#[derive(Clone, Copy)]
pub enum Sums<'a> {
    Histogram(&'a Histogram),
    Rows(&'a Summands<'a>, &'a [u32]),
}

/// Of equal gains, the first feature's.
struct Best(Option<Split>);

impl Merge for Best {
    fn merge(&mut self, later: Self) {
        if later.0.is_some_and(|later| self.0.is_none_or(|own| gain_rank(later.gain) > gain_rank(own.gain))) {
            *self = later;
        }
    }
}

impl Splitter<'_> {
    /// The count and the Hessian in a cell's last lane.
    #[inline(always)]
    pub fn unpacked(&self, lane: i64) -> (usize, f64) {
        ((lane & ((1 << self.count_bits) - 1)) as usize, (lane >> self.count_bits) as f64)
    }

    #[inline(always)]
    pub fn rows(&self, cell: &[i64]) -> usize {
        self.unpacked(cell[self.lanes - 1]).0
    }

    #[inline(always)]
    pub fn hessian(&self, cell: &[i64]) -> f64 {
        self.unpacked(cell[self.lanes - 1]).1
    }

    pub fn may_split(&self, node: &Node) -> bool {
        node.depth < self.depth && self.rows(&node.total) >= self.split_rows.max(self.leaf_rows.saturating_mul(2))
    }

    pub fn children(&self, node: &Node, split: &Split) -> [Node; 2] {
        let right: Cell = std::array::from_fn(|lane| node.total[lane].wrapping_sub(split.left[lane]));
        let child = |total: Cell, side: u64| Node {
            total,
            depth: node.depth + 1,
            seed: mix(node.seed, side),
            bounds: node.bounds,
        };
        let mut children = [child(split.left, 1), child(right, 2)];
        if let Some(&direction) = self.directions.get(split.test.feature).filter(|direction| **direction != 0) {
            let [left, right] = children
                .map(|child| bounded(child.total[0] as f64, self.hessian(&child.total) + self.penalty, node.bounds).0);
            let lower = usize::from(direction < 0);
            (children[lower].bounds[1], children[1 - lower].bounds[0]) = (left.midpoint(right), left.midpoint(right));
        }
        children
    }

    pub fn best(&self, node: &Node, sums: Sums) -> Option<Split> {
        if !self.may_split(node) || matches!(sums, Sums::Rows(summands, rows) if self.is_pure(node, summands, rows)) {
            return None;
        }
        let (count, rows) = (self.layout.features.len(), self.rows(&node.total));
        let mut order: Vec<u32> = (0..count as u32).collect();
        let mut sparse = None;
        if let Sums::Rows(summands, rows) = sums
            && summands.bins.has_sparse()
        {
            let histogram = sparse.insert(Histogram::zeros(self.layout.cells - self.layout.dense_cells, self.lanes));
            summands.add_sparse(rows, self.layout.dense_cells, histogram.lanes_mut());
        }
        let scan_work = SCAN_WORK * self.lanes / 2 * (self.layout.cells / count.max(1)).min(rows);
        let work = scan_work + if matches!(sums, Sums::Rows(..)) { rows } else { 0 };
        (0..count).step_by(self.drawn).find_map(|first| {
            let end = count.min(first + self.drawn);
            for at in (first..end).filter(|_| self.drawn < count) {
                let bits = u128::from(random_bits(node.seed, !(at as u64)));
                order.swap(at, at + ((bits * (count - at) as u128) >> 64) as usize);
            }
            let drawn = &order[first..end];
            let search = |features: &[u32]| match self.lanes {
                2 => self.search::<2>(node, features, sums, sparse.as_ref()),
                4 => self.search::<4>(node, features, sums, sparse.as_ref()),
                _ => self.search::<8>(node, features, sums, sparse.as_ref()),
            };
            if !self.is_parallel || drawn.len() * work <= TASK_WORK || threads() == 1 {
                return search(drawn);
            }
            sweep(drawn.len(), (TASK_WORK / work).max(drawn.len() / (4 * threads())).max(4), |own| {
                Best(search(&drawn[own]))
            })
            .0
        })
    }

    /// Whether all rows have so nearly the same gradients for their Hessians that any gain would count as rounding.
    fn is_pure(&self, node: &Node, summands: &Summands, rows: &[u32]) -> bool {
        let (hessian, lanes) = (self.hessian(&node.total), self.lanes);
        rows.iter().all(|&row| {
            let own = &summands.all.gradients[row as usize * lanes..][..lanes];
            (0..lanes - 1).all(|lane| {
                let expected = node.total[lane] as f64 * f64::from(own[lanes - 1]);
                (f64::from(own[lane]) * hessian - expected).abs() <= 1e-7 * expected.abs()
            })
        })
    }

    fn search<const LANES: usize>(
        &self,
        node: &Node,
        features: &[u32],
        sums: Sums,
        sparse: Option<&Histogram>,
    ) -> Option<Split> {
        SCRATCH.with_borrow_mut(|Scratch { prefixes, group, compact, cells }| {
            let (layout, total): (_, [i64; LANES]) = (self.layout, std::array::from_fn(|lane| node.total[lane]));
            let (gradient, hessian) = (total[0] as f64, self.hessian(&total) + self.penalty);
            let score = match self.directions {
                [] => total[..LANES - 1].iter().map(|&sum| (sum as f64).powi(2)).sum::<f64>() / hessian,
                _ => bounded(gradient, hessian, node.bounds).1,
            };
            let mut scan = Scan {
                splitter: self,
                node,
                total,
                score,
                gain: (ROUNDING * score.abs()).max(self.least_gain),
                best: None,
                prefixes,
            };
            let (group, compact) =
                (group.lanes_mut().as_chunks_mut::<LANES>().0, compact.lanes_mut().as_chunks_mut::<LANES>().0);
            let (summands, rows) = match sums {
                Sums::Rows(summands, rows) => (summands, rows),
                Sums::Histogram(histogram) => {
                    let cells = histogram.lanes().as_chunks().0;
                    features.iter().for_each(|&feature| {
                        scan.stored(feature as usize, &cells[layout.span(feature as usize)], compact)
                    });
                    return scan.best;
                }
            };
            let is_few = rows.len() < FEW_ROWS * LANES;
            let (cells, gradients) = (
                &mut cells.as_chunks_mut::<LANES>().0[..if is_few { rows.len() } else { 0 }],
                summands.all.gradients.as_chunks().0,
            );
            let widening = Widening::new(self.count_bits);
            vectorized!(for (out, &row) in cells.iter_mut().zip(rows) {
                *out = widening.cell(&gradients[row as usize]);
            });
            for features in features.chunks(GROUP) {
                let (mut places, mut count) = ([Place { byte: 0, cell: 0 }; GROUP], 0);
                for &feature in features.iter().filter(|&&feature| !layout.features[feature as usize].is_sparse) {
                    places[count] = Place { byte: layout.places[feature as usize].byte, cell: (count * BINS) as u32 };
                    count += 1;
                }
                if !is_few {
                    summands.add_dense(rows, &places[..count], group.as_flattened_mut());
                }
                let mut own = group.as_chunks_mut::<BINS>().0.iter_mut().zip(places);
                for feature in features.iter().map(|&feature| feature as usize) {
                    let span = layout.span(feature);
                    if let Some(sparse) = sparse.filter(|_| layout.features[feature].is_sparse) {
                        scan.stored(
                            feature,
                            &sparse.lanes().as_chunks().0[span.start - layout.dense_cells..][..span.len()],
                            compact,
                        );
                        continue;
                    }
                    let (sums, place) = own.next().expect("cells for each of a group");
                    if is_few {
                        let mut bins = [0; BINS];
                        let count = sum_few(summands, place.byte as usize, rows, cells, sums, (&mut bins, compact));
                        scan.feature(feature, &bins[..count], &compact[..count]);
                    } else {
                        scan.stored(feature, &sums[..span.len()], compact);
                        sums[..span.len()].fill([0; LANES]);
                    }
                }
            }
            scan.best
        })
    }
}

/// Writes the bins that these rows have, and their sums, and gives their number. `sums` starts and ends as zeros.
fn sum_few<const LANES: usize>(
    summands: &Summands,
    byte: usize,
    rows: &[u32],
    cells: &[[i64; LANES]],
    sums: &mut [[i64; LANES]; BINS],
    (bins, compact): (&mut [u8; BINS], &mut [[i64; LANES]]),
) -> usize {
    let (all, stride, compact) = (&summands.all.bins[byte..], summands.all.stride, &mut compact[..BINS]);
    vectorized! {
        let (mut seen, mut count) = ([0u64; 4], 0);
        let bin = |row: u32| usize::from(all[row as usize * stride]);
        // The bins of four rows are loaded before any is changed, so that no load waits for the address of a store.
        let ((fours, last), (cell_fours, last_cells)) = (rows.as_chunks::<4>(), cells.as_chunks::<4>());
        for (rows, cells) in fours.iter().zip(cell_fours) {
            for (bin, cell) in [bin(rows[0]), bin(rows[1]), bin(rows[2]), bin(rows[3])].into_iter().zip(cells) {
                (sums[bin], seen) = (added(sums[bin], *cell), with_bin(seen, bin));
            }
        }
        for (bin, cell) in last.iter().map(|&row| bin(row)).zip(last_cells) {
            (sums[bin], seen) = (added(sums[bin], *cell), with_bin(seen, bin));
        }
        for (word, mut bits) in seen.into_iter().enumerate() {
            while bits != 0 {
                let bin = word * 64 + bits.trailing_zeros() as usize;
                (bins[count % BINS], compact[count % BINS]) = (bin as u8, std::mem::replace(&mut sums[bin % BINS], [0; LANES]));
                (count, bits) = (count + 1, bits & (bits - 1));
            }
        }
        count
    }
}

/// By a table, so that the set stays in a register.
#[inline(always)]
fn with_bin(set: [u64; 4], bin: usize) -> [u64; 4] {
    static ALONE: [[u64; 4]; BINS] = {
        let (mut sets, mut bin) = ([[0; 4]; BINS], 0);
        while bin < BINS {
            (sets[bin][bin / 64], bin) = (1 << (bin % 64), bin + 1);
        }
        sets
    };
    std::array::from_fn(|word| set[word] | ALONE[bin][word])
}

#[inline(always)]
fn added<const LANES: usize>(a: [i64; LANES], b: [i64; LANES]) -> [i64; LANES] {
    std::array::from_fn(|lane| a[lane].wrapping_add(b[lane]))
}

/// The best value within the bounds, and its score.
fn bounded(gradient: f64, hessian: f64, [low, high]: [f64; 2]) -> (f64, f64) {
    let value = (-gradient / hessian).max(low).min(high);
    (value, -value * (2.0 * gradient + hessian * value))
}

/// A thread's memory for a search.
struct Scratch {
    prefixes: Box<Prefixes>,
    /// Zeros between searches.
    group: Histogram,
    compact: Histogram,
    cells: Vec<i64>,
}

/// For each place to cut some ordered bins: the sums before it, as bits of their sums with [`ROUNDER`], and its score.
struct Prefixes {
    sums: [[i64; BINS + 8]; 8],
    scores: [f64; BINS + 8],
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch {
        prefixes: Box::new(Prefixes { sums: [[0; _]; _], scores: [0.0; _] }),
        group: Histogram::zeros(GROUP * BINS, 8),
        compact: Histogram::zeros(0, 8),
        cells: vec![0; FEW_ROWS * 8 * 8],
    });
}

/// Neighbouring bins that are summed, so that only the places between the runs are tried.
struct Runs<const LANES: usize> {
    sums: [[i64; LANES]; MOST_DRAWN_CUTS + 2],
    /// The position after each run's last cell.
    ends: [usize; MOST_DRAWN_CUTS + 2],
    count: usize,
}

/// The search of one node, feature by feature.
struct Scan<'a, const LANES: usize> {
    splitter: &'a Splitter<'a>,
    node: &'a Node,
    total: [i64; LANES],
    score: f64,
    /// That of the best split so far, or the least that a split must have.
    gain: f64,
    best: Option<Split>,
    prefixes: &'a mut Prefixes,
}

impl<const LANES: usize> Scan<'_, LANES> {
    /// From a cell for each bin, as a histogram holds them.
    fn stored(&mut self, feature: usize, cells: &[[i64; LANES]], compact: &mut [[i64; LANES]]) {
        let (layout, bins) = (self.splitter.layout, &EVERY_BIN[..cells.len()]);
        if !layout.features[feature].is_sparse {
            return self.feature(feature, bins, cells);
        }
        let others = cells.iter().copied().fold([0; LANES], added);
        if self.splitter.rows(&others) >= self.splitter.leaf_rows {
            compact[..cells.len()].copy_from_slice(cells);
            compact[usize::from(layout.zero_bins[feature])] = added(self.total, others.map(i64::wrapping_neg));
            self.feature(feature, bins, &compact[..cells.len()]);
        }
    }

    /// From some ascending bins and their cells. The others are empty.
    #[inline(always)]
    fn feature(&mut self, feature: usize, bins: &[u8], cells: &[[i64; LANES]]) {
        let (splitter, own) = (self.splitter, &self.splitter.layout.features[feature]);
        let (last, count) = (
            own.bins() - 1,
            bins.len() - usize::from(bins.last().is_some_and(|&bin| usize::from(bin) == own.bins() - 1)),
        );
        if own.is_category() {
            return self.categories(feature, &bins[..count], &cells[..count]);
        }
        let (missing, cells) = (cells.get(count).filter(|cell| splitter.rows(&cell[..]) > 0), &cells[..count]);
        let runs = self.runs(feature, &bins[..count], cells);
        for first in [None].into_iter().chain(missing.map(Some)) {
            let tried = runs.as_ref().map_or(cells, |runs| &runs.sums[..runs.count]);
            let Some((at, left)) = self.cut(feature, first.copied().unwrap_or([0; LANES]), tried) else { continue };
            let is_filled = |cell: &[i64; LANES]| splitter.rows(cell) > 0;
            let at = runs.as_ref().map_or(at, |runs| cells[..runs.ends[at]].iter().rposition(is_filled).unwrap_or(0));
            // Halfway across the empty bins, where new rows may fall.
            let next = (at + 1..count).find(|&next| splitter.rows(&cells[next]) > 0);
            let end = next.map_or(last, |next| (usize::from(bins[at]) + usize::from(bins[next])).div_ceil(2));
            let mut set: [u64; 4] =
                std::array::from_fn(|word| u64::MAX.unbounded_shr(64 - end.saturating_sub(64 * word).min(64) as u32));
            // Where no row is missing, those that are will join the larger side.
            let missing_left =
                missing.map_or(2 * splitter.rows(&left) >= splitter.rows(&self.total), |_| first.is_some());
            set[last / 64] |= u64::from(missing_left) << (last % 64);
            self.record(feature, set, left);
        }
    }

    /// If there are more bins than places to cut: runs of equally many, of which the first is shorter at random.
    #[inline(always)]
    fn runs(&self, feature: usize, bins: &[u8], cells: &[[i64; LANES]]) -> Option<Runs<LANES>> {
        let is_filled = |cell: &[i64; LANES]| self.splitter.rows(cell) > 0;
        let cuts = self.splitter.drawn_cuts?;
        let (mut start, last) = (cells.iter().position(is_filled)?, cells.iter().rposition(is_filled)?);
        let length = Some(usize::from(bins[last] - bins[start]).div_ceil(cuts)).filter(|&length| length > 1)?;
        let shortening = ((random_bits(self.node.seed, feature as u64) >> 32) * length as u64) >> 32;
        let mut edge = usize::from(bins[start]) + length - shortening as usize;
        let mut runs = Runs { sums: [[0; LANES]; _], ends: [0; _], count: 0 };
        // Where every bin has a cell, an edge is a position.
        let is_whole = usize::from(bins[last]) == last;
        while start <= last {
            let below = || bins[start..=last].iter().take_while(|&&bin| usize::from(bin) < edge).count();
            let end = if is_whole { edge.min(last + 1) } else { start + below() };
            (runs.sums[runs.count], runs.ends[runs.count]) =
                (cells[start..end].iter().copied().fold([0; LANES], added), end);
            (runs.count, start, edge) = (runs.count + 1, end, edge + length);
        }
        Some(runs)
    }

    /// For one score and the squared loss, the best set is a run of the categories in the order of their means (Fisher,
    /// 1958). Rare ones stay on the right, so runs from both ends are tried.
    fn categories(&mut self, feature: usize, bins: &[u8], cells: &[[i64; LANES]]) {
        let (splitter, total) = (self.splitter, self.total);
        let (fewest, hessian) = (LEVEL_ROWS.min(splitter.leaf_rows), splitter.hessian(&total));
        let prior = LEVEL_PRIOR.min(splitter.leaf_rows as f64 / 2.0) * hessian / splitter.rows(&total) as f64;
        let common = || (0..cells.len()).filter(|&at| splitter.rows(&cells[at]) >= fewest);
        let mean = |at: usize, lane: usize| {
            let own = splitter.hessian(&cells[at]);
            (cells[at][lane] as f64 - own * (total[lane] as f64 / hessian)) / (own + prior)
        };
        // Of several scores, that in which the categories differ most.
        let spread =
            |lane: usize| common().map(|at| mean(at, lane).powi(2) * splitter.hessian(&cells[at])).sum::<f64>();
        let lane = if LANES == 2 { 0 } else { first_lowest((0..LANES - 1).map(|lane| -spread(lane))) as usize };
        // Whole numbers sort fastest: the ordered bits of the mean, with the position in place of the last 8.
        let mut order: Vec<u64> = common().map(|at| ordered_bits(mean(at, lane)) & !0xFF | at as u64).collect();
        order.sort_unstable();
        let mut sorted: Vec<[i64; LANES]> = order.iter().map(|&key| cells[key as u8 as usize]).collect();
        let has_rare = sorted.iter().map(|cell| splitter.rows(cell)).sum::<usize>() < splitter.rows(&total);
        for _ in 0..=usize::from(has_rare) {
            if let Some((at, mut left)) = self.cut(feature, [0; LANES], &sorted) {
                let mut chosen = &order[..=at];
                // A category that the node has not seen goes right, which is then the larger side.
                if !has_rare && 2 * splitter.rows(&left) > splitter.rows(&total) {
                    (chosen, left) = (&order[at + 1..], added(total, left.map(i64::wrapping_neg)));
                }
                let mut set = [0; 4];
                chosen
                    .iter()
                    .map(|&key| bins[key as u8 as usize])
                    .for_each(|bin| set[usize::from(bin / 64)] |= 1 << (bin % 64));
                self.record(feature, set, left);
            }
            order.reverse();
            sorted.reverse();
        }
    }

    fn record(&mut self, feature: usize, set: [u64; 4], left: [i64; LANES]) {
        let left = std::array::from_fn(|lane| left.get(lane).copied().unwrap_or(0));
        self.best = Some(Split { test: Test { feature, left: set }, gain: self.gain, left });
    }

    /// If `first` and the cells up to one of them make the best left side so far: that cell's position, and their sum.
    fn cut(&mut self, feature: usize, first: [i64; LANES], cells: &[[i64; LANES]]) -> Option<(usize, [i64; LANES])> {
        let (splitter, total, count) = (self.splitter, self.total, cells.len().min(BINS));
        let (prefixes, rounder) = (&mut *self.prefixes, ROUNDER.to_bits() as i64);
        let (sums, scores) = (&mut prefixes.sums, &mut prefixes.scores);
        let highest = vectorized!(score_cuts(splitter, total, first, &cells[..count], sums, scores));
        let (penalty, all_hessian) = (splitter.penalty, splitter.hessian(&total));
        // Bounds only ever lower a score.
        if gain_rank(highest - self.score) <= gain_rank(self.gain) {
            return None;
        }
        let left = |at: usize| -> [i64; LANES] {
            std::array::from_fn(|lane| sums[lane][at].wrapping_sub(if lane + 1 < LANES { rounder } else { 0 }))
        };
        let mut highest = highest;
        if let Some(&direction) = splitter.directions.get(feature) {
            for (at, score) in scores[..count].iter_mut().enumerate().filter(|(_, score)| **score >= 0.0) {
                let (gradient, hessian) = (left(at)[0] as f64, splitter.hessian(&left(at)));
                let left = bounded(gradient, hessian + penalty, self.node.bounds);
                let right = bounded(total[0] as f64 - gradient, all_hessian - hessian + penalty, self.node.bounds);
                *score = if f64::from(direction) * (right.0 - left.0) < 0.0 { f64::MIN } else { left.1 + right.1 };
            }
            highest = scores[..count].iter().copied().fold(f64::MIN, f64::max);
        }
        let rank = Some(gain_rank(highest - self.score)).filter(|&rank| rank > gain_rank(self.gain))?;
        // No score of that rank is below this.
        let near = highest - (highest - self.score) / f64::from(1 << (50 - TIED_BITS));
        let at = scores[..count].iter().position(|&score| score >= near && gain_rank(score - self.score) == rank)?;
        self.gain = scores[at] - self.score;
        Some((at, left(at)))
    }
}

/// Fills the prefixes, with the lowest score where a side would be too small, and gives the highest score.
#[inline(always)]
fn score_cuts<const LANES: usize>(
    splitter: &Splitter,
    total: [i64; LANES],
    first: [i64; LANES],
    cells: &[[i64; LANES]],
    sums: &mut [[i64; BINS + 8]; 8],
    scores: &mut [f64; BINS + 8],
) -> f64 {
    let (&Splitter { penalty, leaf_hessian, leaf_rows, .. }, bits) = (splitter, splitter.count_bits % 64);
    let (rounder, mask, all_hessian) = (ROUNDER.to_bits() as i64, (1i64 << bits) - 1, splitter.hessian(&total));
    let (fewest, most, all) =
        (leaf_rows as i64, (total[LANES - 1] & mask) - leaf_rows as i64, total.map(|sum| sum as f64));
    let (mut running, count) = (first, cells.len().min(BINS));
    running[..LANES - 1].iter_mut().for_each(|sum| *sum = sum.wrapping_add(rounder));
    for (at, cell) in cells[..count].iter().enumerate() {
        for lane in 0..LANES {
            running[lane] = running[lane].wrapping_add(cell[lane]);
            sums[lane][at] = running[lane];
        }
    }
    // Whole vectors, whose spare places have more rows than a side may.
    sums[LANES - 1][count..][..8].fill(mask);
    // The bits of numbers that are not negative are in their order, and unlike those they have a vector maximum.
    let mut highest = 0;
    for at in 0..(count + 7) & !7 {
        let (mut left, mut right) = (-0.0, -0.0);
        for lane in 0..LANES - 1 {
            let sum = f64::from_bits(sums[lane][at] as u64) - ROUNDER;
            (left, right) = (left + sum * sum, right + (all[lane] - sum) * (all[lane] - sum));
        }
        let packed = sums[LANES - 1][at];
        let (rows, hessian) =
            (packed & mask, f64::from_bits((packed as u64 >> bits).wrapping_add(rounder as u64)) - ROUNDER);
        let (own, other) = (hessian + penalty, (all_hessian - hessian) + penalty);
        let is_allowed =
            (rows >= fewest) & (rows <= most) & (hessian >= leaf_hessian) & (all_hessian - hessian >= leaf_hessian);
        let score = (left * other + right * own) / (own * other);
        scores[at] = if is_allowed { score } else { f64::MIN };
        highest = highest.max(scores[at].to_bits() as i64);
    }
    f64::from_bits(highest as u64)
}

/// What gains are compared by. It is 0 where nothing is gained.
#[inline(always)]
pub fn gain_rank(gain: f64) -> u64 {
    // Moved by a third of a step, so that a round gain does not lie on the edge between two ranks.
    if gain > 0.0 { (gain.to_bits() + (1 << TIED_BITS) / 3) >> TIED_BITS } else { 0 }
}

/// Bits that are in the order of the numbers.
pub fn ordered_bits(x: f64) -> u64 {
    x.to_bits() ^ ((x.to_bits() as i64 >> 63) as u64 | 1 << 63)
}

/// The number with these [`ordered_bits`].
pub fn from_ordered_bits(bits: u64) -> f64 {
    f64::from_bits(bits ^ ((!bits as i64 >> 63) as u64 | 1 << 63))
}
