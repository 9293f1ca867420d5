//! Rows in partitions as the source of a tree. Bins, scores and gradients stay with their partition, and histograms merge.
//!
//! A pass says where the fit stands: the last finished tree, and the splits of the growing one. A partition that has
//! lost its state answers nothing, and is then asked again with all that it needs to catch up.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use serde::{Deserialize, Serialize};

use super::{
    binning::Feature,
    bins::{Layout, Test},
    bootstrap::MOST_BOOTSTRAP,
    examples::{Examples, Sampling, Task},
    histogram::Histogram,
    shard::{LeafQuery, Root, Shard, Units},
    source::{Expansion, Source},
    splitting::{self, Node, Split, Splitter},
};
use crate::{
    data::Data,
    dataset::{Dataset, Pass, State, Sums},
    error::{Result, garbled},
    matrix::Grid,
    random::mix,
};

/// The most numbers that a partition answers one pass with: 32 MB.
const MOST_ANSWERED: usize = 1 << 22;

/// A tree as far as it has grown.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Growth {
    /// The nodes that were expanded, in order.
    tests: Vec<(usize, Test)>,
    /// Once it is grown, the leaf of each node, and the number of leaves.
    leaves: Option<(Vec<u32>, usize)>,
    /// Once it is finished.
    values: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Query {
    Root,
    Histograms(Vec<usize>),
    Leaves(LeafQuery),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TreePass {
    /// Tells the state of this fit from that of another.
    fit: u64,
    columns: usize,
    /// Only if all finished trees are given too.
    setup: Option<(Task, Vec<Feature>)>,
    /// The number of finished trees before these.
    earlier: usize,
    finished: Vec<Growth>,
    /// The number of the growing tree, and the units of its gradients.
    start: (usize, Units),
    growing: Growth,
    query: Query,
}

/// What a partition keeps.
struct Kept {
    fit: u64,
    shard: Shard,
    /// The trees that are in its scores.
    finished: usize,
    /// Of the tree that its rows are divided by, if any.
    start: Option<((usize, Units), Root)>,
    is_settled: bool,
}

impl Kept {
    /// Makes the splits that it has not made yet.
    fn follow(&mut self, Growth { tests, leaves, .. }: &Growth) -> Option<()> {
        for (node, test) in tests.get(self.shard.nodes.len() / 2..)? {
            self.shard.examples.layout.features.get(test.feature)?;
            let rows = std::mem::take(self.shard.nodes.get_mut(*node)?);
            let children = self.shard.divide(rows, test, 0.5);
            self.shard.nodes.extend(children);
        }
        if let Some((leaves, count)) = leaves.as_ref().filter(|_| !self.is_settled) {
            let fits = leaves.len() == self.shard.nodes.len()
                && *count <= leaves.len()
                && leaves.iter().all(|&leaf| (leaf as usize) < *count);
            fits.then(|| self.shard.settle(leaves, *count))?;
            self.is_settled = true;
        }
        Some(())
    }
}

impl TreePass {
    /// Nothing if the state is not one that this pass follows from.
    fn answer(&self, mut kept: Kept, state: &State) -> Option<Sums> {
        let task = kept.shard.examples.task.clone();
        for tree in self.finished.get(kept.finished.checked_sub(self.earlier)?..)? {
            if kept.start.take().is_none() {
                kept.shard.restart();
            }
            kept.follow(tree)?;
            (tree.values.len() == tree.leaves.as_ref()?.1 * task.scores()).then(|| kept.shard.add(&tree.values))?;
            (kept.finished, kept.is_settled) = (kept.finished + 1, false);
        }
        let root = match kept.start {
            Some((start, root)) if start == self.start => root,
            _ => {
                kept.is_settled = false;
                kept.start.insert((self.start, kept.shard.start(self.start.0, self.start.1))).1
            }
        };
        kept.follow(&self.growing)?;
        let (shard, row) = (&kept.shard, |values: &[f64]| Grid::from_rows(values, 1, values.len()));
        let mut sums = match &self.query {
            Query::Root => {
                let added = vec![row(&unpack(&root.total[..task.lanes()], &task)), row(root.losses.as_flattened())];
                Sums { added, highest: vec![row(&root.largest)], triangles: vec![] }
            }
            Query::Histograms(nodes) => {
                let lanes = shard.examples.layout.cells * task.lanes();
                let grid = |&node: &usize| {
                    Some(row(&unpack(
                        &shard.summands().histogram(&shard.nodes.get(node)?.seen, true).lanes()[..lanes],
                        &task,
                    )))
                };
                nodes.iter().map(grid).collect::<Option<Vec<_>>>()?.into()
            }
            Query::Leaves(query) => (kept.is_settled && shard.suits(query)).then(|| shard.answer(query))?,
        };
        sums.added.push(row(&[shard.examples.rows as f64]));
        let bytes = shard.bytes();
        state.keep(kept, bytes);
        Some(sums)
    }
}

impl Pass for TreePass {
    const NAME: &str = "trees";

    fn suits(&self, data: &Data) -> bool {
        data.x.columns() == self.columns
            && self.setup.as_ref().is_none_or(|(task, features)| {
                let (classes, width) = (data.labels().len(), data.target.width());
                let is_sampled =
                    !matches!(task.sampling, Sampling::Bootstrap(mean) if !(0.0..=MOST_BOOTSTRAP).contains(&mean));
                let has_scores = task.scores() == if classes == 2 && !task.is_softmax() { 1 } else { width }
                    && (classes > 0 || !task.is_softmax());
                let are_in_order = features.is_sorted_by_key(|feature| feature.column);
                is_sampled
                    && has_scores
                    && task.count_bits <= 30
                    && are_in_order
                    && features.iter().all(|feature| feature.is_valid(data.x.columns()))
            })
    }

    fn sums(&self, data: &Data, state: &State) -> Result<Sums> {
        if let Some(sums) = Pass::resume(self, state) {
            return Ok(sums);
        }
        let (task, features) = self.setup.clone().ok_or_else(garbled)?;
        let shard = Shard::new(Arc::new(Examples::new(data, Arc::new(task), Arc::new(Layout::new(features)))?));
        self.answer(Kept { fit: self.fit, shard, finished: 0, start: None, is_settled: false }, state)
            .ok_or_else(garbled)
    }

    fn resume(&self, state: &State) -> Option<Sums> {
        let sums = state.take::<Kept>().filter(|kept| kept.fit == self.fit).and_then(|kept| self.answer(kept, state));
        sums.or_else(|| self.setup.is_none().then(Sums::default))
    }
}

/// Cells with the Hessian and the count apart, so that each is a whole number that an `f64` holds.
fn unpack(cells: &[i64], task: &Task) -> Vec<f64> {
    let mut numbers = Vec::with_capacity(cells.len() / task.lanes() * (task.lanes() + 1));
    for (packed, gradients) in cells.chunks_exact(task.lanes()).filter_map(<[i64]>::split_last) {
        numbers.extend(
            gradients
                .iter()
                .chain(&[packed >> task.count_bits, packed & ((1 << task.count_bits) - 1)])
                .map(|&sum| sum as f64),
        );
    }
    numbers
}

/// The first `count` of `cells`, from the merged numbers.
fn pack(numbers: &Grid, task: &Task, count: usize, cells: &mut [i64]) -> Result<()> {
    let (numbers, lanes) = (numbers.to_vec(), task.lanes());
    for (cell, numbers) in cells.chunks_exact_mut(lanes).zip(numbers.chunks_exact(lanes + 1)) {
        cell.iter_mut().zip(numbers).for_each(|(lane, &sum)| *lane = sum as i64);
        cell[lanes - 1] = (cell[lanes - 1] << task.count_bits).wrapping_add(numbers[lanes] as i64);
    }
    if numbers.len() == count * (lanes + 1) { Ok(()) } else { Err(garbled()) }
}

pub struct Partitioned<'a> {
    dataset: &'a Dataset<'a>,
    task: &'a Task,
    layout: &'a Layout,
    fit: u64,
    finished: Vec<Growth>,
    start: (usize, Units),
    growing: Growth,
    /// Of the nodes that may still be split.
    histograms: Vec<Option<Histogram>>,
    /// Whether no partition has a state of this fit yet.
    is_new: bool,
}

impl<'a> Partitioned<'a> {
    pub fn new(dataset: &'a Dataset<'a>, task: &'a Task, layout: &'a Layout) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (fit, start) = (mix(std::process::id().into(), NEXT.fetch_add(1, Relaxed) << 32), (0, Units([1.0; 2])));
        Self {
            dataset,
            task,
            layout,
            fit,
            finished: vec![],
            start,
            growing: Growth::default(),
            histograms: vec![],
            is_new: true,
        }
    }

    fn sum(&mut self, query: &Query) -> Result<Sums> {
        for is_whole in [std::mem::take(&mut self.is_new), true] {
            // Only the start of a tree can find the one before it unfinished.
            let recent = if is_whole { self.finished.len() } else { usize::from(matches!(query, Query::Root)) };
            let (earlier, setup) = (
                self.finished.len().saturating_sub(recent),
                is_whole.then(|| (self.task.clone(), self.layout.features.clone())),
            );
            let (finished, growing) = (self.finished[earlier..].to_vec(), self.growing.clone());
            let mut sums = self.dataset.sum(TreePass {
                fit: self.fit,
                columns: self.dataset.columns(),
                setup,
                earlier,
                finished,
                start: self.start,
                growing,
                query: query.clone(),
            })?;
            if sums.added.pop().is_some_and(|rows| rows.to_vec() == [self.dataset.rows() as f64]) {
                return Ok(sums);
            }
        }
        Err(garbled())
    }

    fn histograms(&mut self, nodes: Vec<usize>) -> Result<Vec<Histogram>> {
        let grids = if nodes.is_empty() { vec![] } else { self.sum(&Query::Histograms(nodes.clone()))?.added };
        let histogram = |at: usize| {
            let mut histogram = Histogram::zeros(self.layout.cells, self.task.lanes());
            pack(grids.get(at).ok_or_else(garbled)?, self.task, self.layout.cells, histogram.lanes_mut())
                .map(|()| histogram)
        };
        (0..nodes.len()).map(histogram).collect()
    }

    /// The best split of the next node.
    fn search(&mut self, splitter: &Splitter, node: &Node, histogram: Option<Histogram>) -> Option<Split> {
        let best = histogram.as_ref().and_then(|histogram| splitter.best(node, splitting::Sums::Histogram(histogram)));
        self.histograms.push(histogram.filter(|_| best.is_some()));
        best
    }
}

impl Source for Partitioned<'_> {
    fn start(&mut self, tree: usize, units: Units) -> Result<Root> {
        (self.start, self.growing, self.histograms) = ((tree, units), Growth::default(), vec![]);
        let (Sums { added, highest, .. }, mut root) = (self.sum(&Query::Root)?, Root::default());
        let ([total, losses], [largest]) = (&added[..], &highest[..]) else { return Err(garbled()) };
        let (&[a, b, c, d], Ok(largest)) = (&losses.to_vec()[..], largest.to_vec().try_into()) else {
            return Err(garbled());
        };
        pack(total, self.task, 1, &mut root.total)?;
        Ok(Root { largest, losses: [[a, b], [c, d]], ..root })
    }

    fn search_root(&mut self, splitter: &Splitter, root: &Node) -> Result<Option<Split>> {
        let histogram = self.histograms(vec![0])?.pop();
        Ok(self.search(splitter, root, histogram))
    }

    /// A pass costs far more than a histogram that is not needed after all.
    fn wave(&self, splitter: &Splitter, splits_left: usize) -> usize {
        splits_left.min(MOST_ANSWERED / (self.layout.cells * (splitter.lanes + 1)).max(1)).max(1)
    }

    fn expand(&mut self, splitter: &Splitter, wave: &mut [Expansion]) -> Result<()> {
        let mut smaller = vec![];
        for expansion in &*wave {
            smaller.extend(expansion.searches.then(|| 2 * self.growing.tests.len() + 1 + expansion.sides(splitter).0));
            self.growing.tests.push((expansion.node, expansion.split.test));
        }
        let mut smaller = self.histograms(smaller)?.into_iter();
        for expansion in wave {
            let mut children = [None, self.histograms[expansion.node].take().filter(|_| expansion.searches)];
            if let [own, Some(parent)] = &mut children {
                parent.subtract(own.insert(smaller.next().expect("one was asked for")));
                children.rotate_left(expansion.sides(splitter).0);
            }
            for (side, histogram) in children.into_iter().enumerate() {
                expansion.found[side] = self.search(splitter, &expansion.children[side], histogram);
            }
        }
        Ok(())
    }

    fn settle(&mut self, leaves: Vec<u32>, count: usize) {
        self.growing.leaves = Some((leaves, count));
    }

    fn ask(&mut self, query: LeafQuery) -> Result<Sums> {
        self.sum(&Query::Leaves(query))
    }

    fn add(&mut self, values: &[f64]) {
        self.finished.push(Growth { values: values.to_vec(), ..std::mem::take(&mut self.growing) });
    }
}
