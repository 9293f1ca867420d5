//! Growing one tree, the split of highest gain first.

use std::collections::BinaryHeap;

use minrisk_kernels::pool::checkpoint;

use super::{
    bins::{Layout, Test},
    examples::{Purpose, Task},
    settings::TreeSettings,
    shard::{Root, Units},
    source::{Expansion, Source},
    splitting::{Node, Split, Splitter, gain_rank},
};
use crate::{
    error::{Result, ensure},
    objective::Link,
};

/// The least Hessian of a leaf under a link, in rows of the mean weight. Below it, Newton's step is unsafe.
const LEAST_HESSIAN: f64 = 1e-3;

/// A branch of a grown tree.
#[derive(Clone, Copy)]
pub enum Child {
    Fork(usize),
    Leaf(usize),
}

pub struct Fork {
    pub test: Test,
    pub gain: f64,
    pub children: [Child; 2],
}

/// A leaf's rows, the summed gradient of its first score, and its summed Hessian.
pub struct Leaf {
    pub rows: usize,
    pub gradient: f64,
    pub hessian: f64,
}

/// The root is the first fork, or else the only leaf. A fork comes before its children.
pub struct Tree {
    pub forks: Vec<Fork>,
    pub leaves: Vec<Leaf>,
}

/// A node of a growing tree. A deep tree has thousands, so what only a search needs is kept apart.
struct Growing {
    /// The summed gradient of its first score, and its summed Hessian with its count, as in a cell.
    sums: [i64; 2],
    state: State,
    /// Its first child, once it is expanded. That may be done ahead, for a split that is then not made.
    first_child: Option<usize>,
}

enum State {
    /// It has no split that gains.
    Closed,
    /// With its best split.
    Open(Box<(Node, Split)>),
    /// By the split at this position among those that were made.
    Split(usize),
}

/// The test and the gain of a split that was made.
type Made = (Test, f64);

impl Growing {
    fn new(splitter: &Splitter, node: &Node, best: &Option<Split>) -> Self {
        let state = best.as_ref().map_or(State::Closed, |split| State::Open(Box::new((*node, *split))));
        Self { sums: [node.total[0], node.total[splitter.lanes - 1]], state, first_child: None }
    }

    fn open(&self) -> Option<&(Node, Split)> {
        if let State::Open(open) = &self.state { Some(open) } else { None }
    }
}

/// Grows the trees of one fit.
#[derive(Clone)]
pub struct Grower<'a> {
    task: &'a Task,
    layout: &'a Layout,
    settings: &'a TreeSettings,
    pub directions: Vec<i8>,
    mean_weight: f64,
    is_parallel: bool,
    /// Those that suited the last tree's gradients.
    units: Units,
}

/// The start of a tree.
pub struct Started {
    pub root: Root,
    tree: usize,
    units: Units,
}

impl<'a> Grower<'a> {
    pub fn new(
        task: &'a Task,
        layout: &'a Layout,
        settings: &'a TreeSettings,
        mean_weight: f64,
        is_parallel: bool,
    ) -> Self {
        let is_free = settings.increasing.is_empty() && settings.decreasing.is_empty();
        let directions =
            layout.features.iter().filter(|_| !is_free).map(|feature| settings.direction(feature.column)).collect();
        Self { task, layout, settings, directions, mean_weight, is_parallel, units: Units([1.0; 2]) }
    }

    /// Rounds the gradients in units that leave them nearly all the bits that their sums allow. Those of the last tree
    /// usually do, and otherwise it takes a second pass.
    pub fn start(&mut self, source: &mut dyn Source, tree: usize) -> Result<Started> {
        let counted = self.task.count_bits as i32;
        let most = [(51 - counted).min(30), (62 - 2 * counted).min(51 - counted).min(30)].map(|bits| 2f64.powi(bits));
        let mut units = self.units;
        let mut root = source.start(tree, units)?;
        ensure!(
            root.largest.iter().all(|largest| *largest < 1e300),
            "the gradients of the loss are not finite at tree {tree}; lower the learning rate, or rescale the targets and weights"
        );
        // The largest value lies between a quarter and a half of the range, and suits it down to a sixteenth.
        let power_below = |x: f64| f64::from_bits(x.max(1e-280).to_bits() & f64::INFINITY.to_bits());
        self.units = Units([0, 1].map(|at| 4.0 * power_below(root.largest[at]) / most[at]));
        if (0..2).any(|at| !(0.5..=4.0).contains(&(units.0[at] / self.units.0[at]))) {
            units = self.units;
            root = source.start(tree, units)?;
        }
        Ok(Started { root, tree, units })
    }

    pub fn grow(
        &self,
        source: &mut dyn Source,
        &Started { root, tree, units: Units([unit, hessian_unit]) }: &Started,
    ) -> Result<Tree> {
        let (task, settings, features) = (self.task, self.settings, self.layout.features.len());
        let hessian = (root.total[task.lanes() - 1] >> task.count_bits) as f64;
        let is_linked = task.objective.link(false) != Link::Identity;
        let splitter = Splitter {
            layout: self.layout,
            directions: &self.directions,
            lanes: task.lanes(),
            count_bits: task.count_bits,
            depth: settings.depth,
            leaf_rows: settings.leaf_rows,
            split_rows: settings.split_rows,
            leaf_hessian: (settings.leaf_share * hessian).max(if is_linked {
                LEAST_HESSIAN * self.mean_weight / hessian_unit
            } else {
                0.0
            }),
            least_gain: (settings.least_gain.sqrt() * hessian_unit / unit).powi(2) * hessian,
            penalty: (settings.penalty / hessian_unit).min(1e100),
            drawn: ((settings.feature_share * features as f64).round() as usize).max(1),
            drawn_cuts: settings.drawn_cuts,
            is_parallel: self.is_parallel,
        };
        let node = Node {
            total: root.total,
            depth: 0,
            seed: task.seed(Purpose::Features, tree),
            bounds: [f64::NEG_INFINITY, f64::INFINITY],
        };
        let best = source.search_root(&splitter, &node)?;
        let (nodes, splits) = self.split_best_first(source, &splitter, &node, &best)?;

        // Numbered depth first, so that the tree does not depend on the order of its expansions.
        let mut grown = Tree { forks: Vec::with_capacity(splits.len()), leaves: Vec::with_capacity(splits.len() + 1) };
        let (mut leaves, mut pending) = (vec![0; nodes.len()], vec![(0, None)]);
        while let Some((at, parent)) = pending.pop() {
            let Growing { sums: [gradient, packed], ref state, first_child } = nodes[at];
            let child = if let (&State::Split(made), Some(first)) = (state, first_child) {
                pending.extend([1, 0].map(|side| (first + side, Some((grown.forks.len(), side)))));
                let (test, gain) = splits[made];
                grown.forks.push(Fork { test, gain: gain * unit / hessian_unit * unit, children: [Child::Leaf(0); 2] });
                Child::Fork(grown.forks.len() - 1)
            } else {
                leaves[at] = grown.leaves.len() as u32;
                if let Some(first) = first_child {
                    leaves[first..first + 2].fill(grown.leaves.len() as u32);
                }
                let (rows, hessian) = splitter.unpacked(packed);
                grown.leaves.push(Leaf { rows, gradient: gradient as f64 * unit, hessian: hessian * hessian_unit });
                Child::Leaf(grown.leaves.len() - 1)
            };
            if let Some((fork, side)) = parent {
                grown.forks[fork].children[side] = child;
            }
        }
        source.settle(leaves, grown.leaves.len());
        Ok(grown)
    }

    /// All nodes, and the splits that were made.
    fn split_best_first(
        &self,
        source: &mut dyn Source,
        splitter: &Splitter,
        root: &Node,
        best: &Option<Split>,
    ) -> Result<(Vec<Growing>, Vec<Made>)> {
        // If the rows run out before the leaves do, the order is free, and the newest node's rows are still in the cache.
        let is_limited = self.settings.leaves < splitter.rows(&root.total) / splitter.leaf_rows;
        let entry = |at: usize, own: &Growing| {
            own.open().map(|(node, split)| if is_limited { (gain_rank(split.gain), node.seed, at) } else { (0, 0, at) })
        };
        let (mut nodes, mut splits) = (vec![Growing::new(splitter, root, best)], vec![]);
        let mut queue: BinaryHeap<(u64, u64, usize)> = entry(0, &nodes[0]).into_iter().collect();
        let (mut splits_left, mut wave, mut passed) = (self.settings.leaves - 1, vec![], vec![]);
        while let Some((_, _, best)) = queue.pop().filter(|_| splits_left > 0) {
            if nodes[best].first_child.is_none() {
                checkpoint();
                let (size, mut next) = (source.wave(splitter, splits_left), Some(best));
                wave.clear();
                while let Some(at) = next {
                    if let Some((node, split)) = nodes[at].open().filter(|_| nodes[at].first_child.is_none()) {
                        let children = splitter.children(node, split);
                        let searches =
                            wave.len() + 1 < splits_left && children.iter().any(|child| splitter.may_split(child));
                        wave.push(Expansion { node: at, split: *split, children, searches, found: [None; 2] });
                    }
                    next = (passed.len() + 1 < size)
                        .then(|| queue.pop())
                        .flatten()
                        .inspect(|entry| passed.push(*entry))
                        .map(|entry| entry.2);
                }
                passed.drain(..).for_each(|entry| queue.push(entry));
                source.expand(splitter, &mut wave)?;
                for Expansion { node, children, found, .. } in &wave {
                    nodes[*node].first_child = Some(nodes.len());
                    nodes.extend(children.iter().zip(found).map(|(child, best)| Growing::new(splitter, child, best)));
                }
            }
            let first = nodes[best].first_child.expect("just expanded");
            (first..first + 2).filter_map(|at| entry(at, &nodes[at])).for_each(|entry| queue.push(entry));
            let (_, split) = nodes[best].open().expect("only open nodes are queued");
            splits.push((split.test, split.gain));
            (nodes[best].state, splits_left) = (State::Split(splits.len() - 1), splits_left - 1);
        }
        Ok((nodes, splits))
    }
}
