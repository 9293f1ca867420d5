//! Rows in memory as the source of a tree.

use std::sync::Arc;

use minrisk_kernels::parallel::{fill, threads};

use super::{
    examples::Examples,
    histogram::{Histogram, TASK_WORK},
    shard::{LeafQuery, NodeRows, Root, Shard, Units},
    source::{Expansion, Source},
    splitting::{self, Node, Split, Splitter},
};
use crate::{dataset::Sums, error::Result};

/// The most bytes of the histograms that a tree's open nodes keep.
const KEPT_BYTES: usize = 256 << 20;

pub struct Local {
    shard: Shard,
    /// Those of the large nodes. A child's is then summed, and its sibling's is what remains.
    histograms: Vec<Option<Histogram>>,
}

/// A node's rows, with its histogram if that is kept.
type Held = (NodeRows, Option<Histogram>);

impl Local {
    pub fn new(examples: Arc<Examples>) -> Self {
        Self { shard: Shard::new(examples), histograms: vec![] }
    }

    /// Whether a histogram of all features saves work for a node with this many rows.
    fn keeps(&self, splitter: &Splitter, rows: usize) -> bool {
        let (examples, cells) = (&self.shard.examples, splitter.layout.cells);
        // Summing the smaller child alone reads about a third of the rows, but all of their features.
        let saves = 5 * splitter.drawn >= 2 * splitter.layout.features.len()
            && rows * examples.bins.row_length() >= cells * splitter.lanes;
        saves && rows as f64 / examples.rows as f64 >= (8 * cells * splitter.lanes) as f64 / KEPT_BYTES as f64
    }

    /// The node's best split, and its histogram if that is still of use.
    fn search(
        &self,
        splitter: &Splitter,
        node: &Node,
        rows: &[u32],
        histogram: Option<Histogram>,
    ) -> (Option<Split>, Option<Histogram>) {
        let summands = self.shard.summands();
        let best = splitter
            .best(node, histogram.as_ref().map_or(splitting::Sums::Rows(&summands, rows), splitting::Sums::Histogram));
        (best, histogram.filter(|_| best.is_some() && self.keeps(splitter, rows.len())))
    }

    fn expand_one(&self, splitter: &Splitter, expansion: &mut Expansion, (rows, parent): Held) -> [Held; 2] {
        let (smaller, left_share) = expansion.sides(splitter);
        let mut children = self.shard.divide(rows, &expansion.split.test, left_share).map(|rows| (rows, None));
        if !expansion.searches {
            return children;
        }
        if let Some(mut parent) = parent {
            let own = self.shard.summands().histogram(&children[smaller].0.seen, splitter.is_parallel);
            parent.subtract(&own);
            (children[smaller].1, children[1 - smaller].1) = (Some(own), Some(parent));
        }
        for (side, (rows, histogram)) in children.iter_mut().enumerate() {
            (expansion.found[side], *histogram) =
                self.search(splitter, &expansion.children[side], &rows.seen, histogram.take());
        }
        children
    }

    fn take(&mut self, node: usize) -> Held {
        (std::mem::take(&mut self.shard.nodes[node]), self.histograms[node].take())
    }

    fn push(&mut self, children: [Held; 2]) {
        for (rows, histogram) in children {
            self.shard.nodes.push(rows);
            self.histograms.push(histogram);
        }
    }
}

impl Source for Local {
    fn start(&mut self, tree: usize, units: Units) -> Result<Root> {
        self.histograms = vec![None];
        Ok(self.shard.start(tree, units))
    }

    fn search_root(&mut self, splitter: &Splitter, root: &Node) -> Result<Option<Split>> {
        let rows = &self.shard.nodes[0].seen;
        let histogram =
            self.keeps(splitter, rows.len()).then(|| self.shard.summands().histogram(rows, splitter.is_parallel));
        let (best, histogram) = self.search(splitter, root, rows, histogram);
        self.histograms[0] = histogram;
        Ok(best)
    }

    /// A node among the best third is nearly always split in the end, so little work is lost.
    fn wave(&self, splitter: &Splitter, splits_left: usize) -> usize {
        if splitter.is_parallel && threads() > 1 {
            splits_left.div_ceil(3).max(2).min(splits_left).min(8 * threads())
        } else {
            1
        }
    }

    fn expand(&mut self, splitter: &Splitter, wave: &mut [Expansion]) -> Result<()> {
        if let [expansion] = wave {
            let held = self.take(expansion.node);
            let children = self.expand_one(splitter, expansion, held);
            self.push(children);
            return Ok(());
        }
        let mut jobs: Vec<(&mut Expansion, [Held; 2])> = wave
            .iter_mut()
            .map(|expansion| {
                let held = self.take(expansion.node);
                (expansion, [held, Held::default()])
            })
            .collect();
        let work: usize =
            jobs.iter().map(|(_, [(rows, _), _])| rows.seen.len() * splitter.drawn + 4 * splitter.layout.cells).sum();
        let block = if 4 * work < TASK_WORK { jobs.len() } else { 1 };
        fill(&mut jobs, 1, block, |_, jobs| {
            for (expansion, held) in jobs {
                *held = self.expand_one(splitter, expansion, std::mem::take(&mut held[0]));
            }
        });
        jobs.into_iter().for_each(|(_, children)| self.push(children));
        Ok(())
    }

    fn settle(&mut self, leaves: Vec<u32>, count: usize) {
        self.histograms.clear();
        self.shard.settle(&leaves, count);
    }

    fn ask(&mut self, query: LeafQuery) -> Result<Sums> {
        Ok(self.shard.answer(&query))
    }

    fn add(&mut self, values: &[f64]) {
        self.shard.add(values);
    }
}
