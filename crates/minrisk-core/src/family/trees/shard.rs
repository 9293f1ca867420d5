//! The rows of one partition, or all rows in memory, while a tree grows on them.

use std::{ops::Range, sync::Arc};

use minrisk_kernels::{
    histogram::BinnedRows,
    math::ROUNDER,
    math::{add_scaled, dot},
    on_huge_pages,
    parallel::{Merge, fill, fill_and_merge, pieces, sweep},
    vectorized,
};
use serde::{Deserialize, Serialize};

use super::{
    bins::Test,
    examples::{Examples, Purpose},
    histogram::{Cell, Summands},
    splitting::ordered_bits,
};
use crate::{dataset::Sums, matrix::Grid, random::uniform};

/// Scores whose derivatives are computed at once, within the first cache.
const TILE_SCORES: usize = 512;
/// Scores in a task: about 50 microseconds.
const BLOCK_SCORES: usize = 8192;
/// A quantile is found by the first digits of its bits, in this base.
pub const DIGITS: usize = 256;

/// What a rounded gradient of 1 stands for, and a rounded Hessian of 1. Both are powers of 2.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Units(pub [f64; 2]);

/// What the start of a tree shows of the rows.
#[derive(Clone, Copy, Default)]
pub struct Root {
    pub total: Cell,
    /// The largest weighted gradient, and the largest weighted Hessian.
    pub largest: [f64; 2],
    /// The summed loss and weight of the training rows, and then of those that are held out.
    pub losses: [[f64; 2]; 2],
}

impl Merge for Root {
    fn merge(&mut self, later: Self) {
        self.total = std::array::from_fn(|lane| self.total[lane].wrapping_add(later.total[lane]));
        self.largest = [0, 1].map(|at| self.largest[at].max(later.largest[at]));
        self.losses = [0, 1].map(|part| [0, 1].map(|at| self.losses[part][at] + later.losses[part][at]));
    }
}

/// A node's rows in ascending order: those that the tree sees, and the others, which still need their scores.
#[derive(Default)]
pub struct NodeRows {
    pub seen: Vec<u32>,
    idle: Vec<u32>,
}

/// The start of some blocks of rows.
struct Started(Root, Vec<NodeRows>);

impl Merge for Started {
    fn merge(&mut self, Self(root, blocks): Self) {
        self.0.merge(root);
        self.1.extend(blocks);
    }
}

/// A statistic of each leaf, which has a row in the answer.
#[derive(Clone, Serialize, Deserialize)]
pub enum LeafQuery {
    /// The summed gradient of each score, and then the summed Hessian of each.
    Derivatives,
    /// For each score, the weight of each next digit of the residuals that start with these digits.
    Digits { known: u32, prefixes: Vec<u64> },
    /// The highest of a random priority for each row, which falls on a row in proportion to its weight.
    Priorities,
    /// The targets of the row with this priority.
    Targets { priorities: Vec<f64> },
}

pub struct Shard {
    pub examples: Arc<Examples>,
    /// Row after row; empty if trees are not added.
    scores: Vec<f64>,
    /// The rounded gradients and the Hessian of each row.
    gradients: Vec<i32>,
    /// The tree that is growing.
    pub tree: usize,
    /// The children of the first split are the nodes 1 and 2, and so on. A node that is split has no rows.
    pub nodes: Vec<NodeRows>,
    /// Of each row, once the tree is grown.
    leaves: Vec<u32>,
    leaf_count: usize,
}

impl Shard {
    pub fn new(examples: Arc<Examples>) -> Self {
        let (rows, task) = (examples.rows, &examples.task);
        let scores = if task.adds_trees { task.offsets.repeat(rows) } else { vec![] };
        Self {
            scores,
            gradients: on_huge_pages(vec![0; rows * task.lanes()]),
            tree: 0,
            nodes: vec![],
            leaves: vec![0; rows],
            leaf_count: 0,
            examples,
        }
    }

    pub fn bytes(&self) -> usize {
        self.examples.bytes() + 8 * self.scores.len() + 4 * self.gradients.len() + 16 * self.leaves.len()
    }

    pub fn summands(&self) -> Summands<'_> {
        let Examples { task, layout, bins, .. } = &*self.examples;
        let all = BinnedRows {
            bins: &bins.by_rows,
            stride: layout.dense.len(),
            gradients: &self.gradients,
            lanes: task.lanes(),
            count_bits: task.count_bits,
        };
        Summands { layout, bins, all }
    }

    /// Rounds the gradients at the present scores, and puts all rows in the root.
    pub fn start(&mut self, tree: usize, units: Units) -> Root {
        let (examples, scores) = (&*self.examples, &self.scores);
        let (width, lanes) = (examples.task.scores(), examples.task.lanes());
        let sketch = (width >= lanes).then(|| sketch(lanes - 1, width, examples.task.seed(Purpose::Sketch, tree)));
        self.nodes.clear();
        let Started(root, blocks) =
            fill_and_merge(&mut self.gradients, lanes, rows_for(BLOCK_SCORES, width), |rows, out| {
                let (mut root, mut lists) =
                    (Root::default(), NodeRows { seen: Vec::with_capacity(rows.len()), idle: vec![] });
                let tile = rows_for(TILE_SCORES, width);
                for (rows, out) in pieces(rows, tile).zip(out.chunks_mut(tile * lanes)) {
                    start_tile(examples, scores, (tree, units, sketch.as_ref()), rows, out, (&mut root, &mut lists));
                }
                Started(root, vec![lists])
            });
        let joined = |list: fn(&NodeRows) -> &[u32]| blocks.iter().map(list).collect::<Vec<_>>().concat();
        let rows = NodeRows { seen: joined(|block| &block.seen), idle: joined(|block| &block.idle) };
        (self.tree, self.nodes) = (tree, vec![rows]);
        root
    }

    /// The same without gradients, to follow a tree that is already known.
    pub fn restart(&mut self) {
        self.nodes = vec![NodeRows { seen: vec![], idle: (0..self.examples.rows as u32).collect() }];
    }

    /// The rows of both children. About `left_share` of them go left.
    pub fn divide(&self, NodeRows { seen, idle }: NodeRows, test: &Test, left_share: f64) -> [NodeRows; 2] {
        let Examples { bins, layout, .. } = &*self.examples;
        let [left, right] = bins.split(layout, seen, test, left_share);
        let [idle_left, idle_right] = bins.split(layout, idle, test, left_share);
        [NodeRows { seen: left, idle: idle_left }, NodeRows { seen: right, idle: idle_right }]
    }

    /// Puts the rows of each node that has any in this leaf, of `count`.
    pub fn settle(&mut self, leaves: &[u32], count: usize) {
        let lists = self.nodes.iter().zip(leaves).flat_map(|(rows, &leaf)| [(&rows.seen, leaf), (&rows.idle, leaf)]);
        let lists: Vec<_> = lists.filter(|(rows, _)| !rows.is_empty()).collect();
        // A block of rows stays in the cache while every leaf writes to it.
        fill(&mut self.leaves, 1, (2 * BLOCK_SCORES).max(64 * lists.len()), |block, out| {
            for &(rows, leaf) in &lists {
                let [first, end] =
                    [block.start, block.end].map(|edge| rows.partition_point(|&row| (row as usize) < edge));
                rows[first..end].iter().for_each(|&row| out[row as usize - block.start] = leaf);
            }
        });
        self.leaf_count = count;
    }

    /// Adds each leaf's values to the scores of its rows.
    pub fn add(&mut self, values: &[f64]) {
        let (width, leaves) = (self.examples.task.scores(), &self.leaves);
        fill(&mut self.scores, width, rows_for(2 * BLOCK_SCORES, width), |rows, scores| {
            if width == 1 {
                return scores.iter_mut().zip(&leaves[rows]).for_each(|(score, &leaf)| *score += values[leaf as usize]);
            }
            for (scores, &leaf) in scores.chunks_exact_mut(width).zip(&leaves[rows]) {
                scores.iter_mut().zip(&values[leaf as usize * width..]).for_each(|(score, value)| *score += value);
            }
        });
    }

    /// Whether [`answer`](Self::answer) can take this query.
    pub fn suits(&self, query: &LeafQuery) -> bool {
        let (is_numbers, width) = (!self.examples.target.is_classes(), self.examples.task.scores());
        match query {
            LeafQuery::Derivatives => true,
            LeafQuery::Digits { known, prefixes } => {
                *known < 8 && !self.scores.is_empty() && prefixes.len() == self.leaf_count * width
            }
            LeafQuery::Priorities => !self.examples.keys.is_empty(),
            LeafQuery::Targets { priorities } => {
                is_numbers && !self.examples.keys.is_empty() && priorities.len() == self.leaf_count
            }
        }
    }

    pub fn answer(&self, query: &LeafQuery) -> Sums {
        let (examples, width) = (&*self.examples, self.examples.task.scores());
        let (columns, is_added) = match query {
            LeafQuery::Derivatives => (2 * width, true),
            LeafQuery::Digits { .. } => (DIGITS * width, true),
            LeafQuery::Priorities => (1, false),
            LeafQuery::Targets { .. } => (width, false),
        };
        let seed = examples.task.seed(Purpose::Draws, self.tree);
        let draw = |i: usize| uniform(seed, examples.keys[i]);
        sweep(examples.rows, rows_for(BLOCK_SCORES.max(16 * self.leaf_count * columns), width), |rows| {
            let mut out = vec![if is_added { 0.0 } else { f64::MIN }; self.leaf_count * columns];
            for rows in pieces(rows, rows_for(TILE_SCORES, width)) {
                let (weights, leaves) = (examples.drawn_weights(self.tree, rows.clone()), &self.leaves[rows.clone()]);
                let all = rows.clone().zip(weights.iter().zip(leaves));
                let all = all.map(|(i, (&weight, &leaf))| (i, weight, leaf as usize));
                match query {
                    LeafQuery::Derivatives => {
                        let derivatives =
                            examples.derivatives(rows.clone(), scores_in(&self.scores, &rows, width), false);
                        for score in 0..width {
                            let [gradients, hessians] = derivatives.score(score);
                            for ((weight, &leaf), (gradient, hessian)) in
                                weights.iter().zip(leaves).zip(gradients.iter().zip(hessians))
                            {
                                let first = leaf as usize * columns + score;
                                out[first] += weight * gradient;
                                out[first + width] += weight * hessian;
                            }
                        }
                    }
                    LeafQuery::Digits { known, prefixes } => {
                        for (i, weight, leaf) in all.filter(|&(_, weight, _)| weight > 0.0) {
                            for score in 0..width {
                                let bits = ordered_bits(examples.target.get(i, score) - self.scores[i * width + score])
                                    >> (56 - 8 * known);
                                if bits >> 8 == prefixes[leaf * width + score] {
                                    out[leaf * columns + score * DIGITS + bits as usize % DIGITS] += weight;
                                }
                            }
                        }
                    }
                    LeafQuery::Priorities => {
                        for (i, weight, leaf) in all {
                            out[leaf] = priority(draw(i), weight, out[leaf]).unwrap_or(out[leaf]);
                        }
                    }
                    LeafQuery::Targets { priorities } => {
                        for (i, weight, leaf) in all {
                            if priority(draw(i), weight, priorities[leaf]).is_some() {
                                (0..width).for_each(|k| {
                                    out[leaf * width + k] = out[leaf * width + k].max(examples.target.get(i, k))
                                });
                            }
                        }
                    }
                }
            }
            let grids = vec![Grid::from_rows(&out, 1, out.len())];
            if is_added { grids.into() } else { Sums { highest: grids, ..Sums::default() } }
        })
    }
}

/// ln(draw)/weight, if it reaches `bar`. Of several rows, each has the highest in proportion to its weight.
#[inline(always)]
fn priority(draw: f64, weight: f64, bar: f64) -> Option<f64> {
    /// Far more than rounding moves a priority.
    const SLACK: f64 = 1.0 + 1e-9;
    // As ln(draw) ≤ draw − 1, most rows need no logarithm.
    let may_reach = draw - 1.0 > SLACK * (bar * weight);
    may_reach.then(|| (draw.ln() / weight).max(f64::MIN)).filter(|&priority| priority >= bar)
}

fn rows_for(scores: usize, width: usize) -> usize {
    (scores / width).max(64)
}

fn scores_in<'a>(scores: &'a [f64], rows: &Range<usize>, width: usize) -> &'a [f64] {
    scores.get(rows.start * width..rows.end * width).unwrap_or_default()
}

/// Random directions, along which the gradients of many scores keep their lengths on average (Iosipoi and Vakhrushev,
/// arXiv 2211.12858). At right angles to each other, they waste none of the few lanes.
fn sketch(lanes: usize, scores: usize, seed: u64) -> Grid {
    let mut directions =
        Grid::from_fn(lanes, scores, |lane, score| uniform(seed, (lane * scores + score) as u64) - 0.5);
    for lane in 0..lanes {
        let mut own = directions.row(lane).to_vec();
        for earlier in directions.iter().take(lane) {
            let along = dot(&own, earlier);
            add_scaled(&mut own, -along, earlier);
        }
        let length = dot(&own, &own).sqrt();
        directions.row_mut(lane).iter_mut().zip(own).for_each(|(out, x)| *out = x / length);
    }
    directions.scale((scores as f64 / lanes as f64).sqrt());
    directions
}

/// Writes the rounded gradients of a few rows, and adds the rows to the root and its lists.
fn start_tile(
    examples: &Examples,
    scores: &[f64],
    (tree, Units(units), sketch): (usize, Units, Option<&Grid>),
    rows: Range<usize>,
    out: &mut [i32],
    (root, lists): (&mut Root, &mut NodeRows),
) {
    let (task, count) = (&*examples.task, rows.len());
    let (width, lanes, weights) = (task.scores(), task.lanes(), examples.drawn_weights(tree, rows.clone()));
    let derivatives = examples.derivatives(rows.clone(), scores_in(scores, &rows, width), task.tracks_losses);
    for (i, loss) in rows.clone().cycle().zip(&derivatives.losses) {
        let sums = &mut root.losses[usize::from(examples.is_held_out(i))];
        *sums = [
            sums[0] + examples.weight(i) * loss,
            sums[1] + examples.weight(i) * (count as f64 / derivatives.losses.len() as f64),
        ];
    }

    let (mut mixed, mut rounded) = (vec![], vec![0; count * lanes]);
    for (lane, rounded) in
        rounded.chunks_exact_mut(count).enumerate().filter(|&(lane, _)| lane < width || lane == lanes - 1)
    {
        let is_hessian = lane == lanes - 1;
        // All scores share the mean of their Hessians.
        let values = if width == 1 || (!is_hessian && sketch.is_none()) {
            derivatives.score(if is_hessian { 0 } else { lane })[usize::from(is_hessian)]
        } else {
            mixed.clear();
            mixed.resize(count, 0.0);
            for score in 0..width {
                let factor = sketch.filter(|_| !is_hessian).map_or(1.0 / width as f64, |sketch| sketch[(lane, score)]);
                add_scaled(&mut mixed, factor, derivatives.score(score)[usize::from(is_hessian)]);
            }
            &mixed
        };
        let (factor, least) = (units[usize::from(is_hessian)].recip(), if is_hessian { 1 } else { i32::MIN });
        let (largest, sum) = vectorized! {
            // The bits of numbers without their signs are in their order, with NaN above all.
            let (mut largest, mut sum) = (0i64, 0i64);
            for ((out, value), &weight) in rounded.iter_mut().zip(values).zip(&weights) {
                let whole = ((weight * value * factor + ROUNDER).to_bits() as i32).max(least);
                *out = if weight > 0.0 { whole } else { 0 };
                (largest, sum) = (largest.max((weight * value).abs().to_bits() as i64), sum.wrapping_add((*out).into()));
            }
            (f64::from_bits(largest as u64), sum)
        };
        let own = &mut root.largest[usize::from(is_hessian)];
        *own = own.max(if largest.is_nan() { f64::INFINITY } else { largest });
        root.total[lane] = root.total[lane].wrapping_add(if is_hessian { sum << task.count_bits } else { sum });
    }
    if lanes == 2 {
        let (gradients, hessians) = rounded.split_at(count);
        vectorized!(for (out, (&gradient, &hessian)) in
            out.as_chunks_mut::<2>().0.iter_mut().zip(gradients.iter().zip(hessians))
        {
            *out = [gradient, hessian];
        });
    } else {
        for (lane, rounded) in rounded.chunks_exact(count).enumerate() {
            out.chunks_exact_mut(lanes).zip(rounded).for_each(|(out, &value)| out[lane] = value);
        }
    }

    let (seen, rows) =
        (vectorized!(weights.iter().filter(|&&weight| weight > 0.0).count()), rows.start as u32..rows.end as u32);
    root.total[lanes - 1] = root.total[lanes - 1].wrapping_add(seen as i64);
    if seen == count {
        return lists.seen.extend(rows);
    }
    // Each row is written to both lists and counted in one, which needs no branch.
    let (mut own, mut ends) = ([vec![0; count], vec![0; count]], [0, 0]);
    for (row, &weight) in rows.zip(&weights) {
        (own[0][ends[0]], own[1][ends[1]]) = (row, row);
        ends = [ends[0] + usize::from(weight > 0.0), ends[1] + usize::from(weight <= 0.0)];
    }
    lists.seen.extend(&own[0][..ends[0]]);
    lists.idle.extend(&own[1][..if task.adds_trees { ends[1] } else { 0 }]);
}
