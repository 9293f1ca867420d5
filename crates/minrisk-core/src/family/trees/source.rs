//! What growing a tree asks of the rows, wherever they lie.

use super::{
    shard::{LeafQuery, Root, Units},
    splitting::{Node, Split, Splitter},
};
use crate::{dataset::Sums, error::Result};

/// A node to split, and the best splits of its children once that is done.
pub struct Expansion {
    /// The root is 0, and each expansion gives its children the next two numbers.
    pub node: usize,
    pub split: Split,
    pub children: [Node; 2],
    /// Whether the children may be split in turn.
    pub searches: bool,
    pub found: [Option<Split>; 2],
}

impl Expansion {
    /// The child with fewer rows, and the share of the rows that go left.
    pub fn sides(&self, splitter: &Splitter) -> (usize, f64) {
        let [left, right] = [0, 1].map(|side| splitter.rows(&self.children[side].total));
        (usize::from(right < left), left as f64 / (left + right) as f64)
    }
}

/// For each tree, the methods are called in this order.
pub trait Source {
    /// It may be called again, with units that suit the gradients better.
    fn start(&mut self, tree: usize, units: Units) -> Result<Root>;

    fn search_root(&mut self, splitter: &Splitter, root: &Node) -> Result<Option<Split>>;

    /// How many nodes to expand at once, when this many more splits may be made. The tree does not depend on it.
    fn wave(&self, splitter: &Splitter, splits_left: usize) -> usize;

    fn expand(&mut self, splitter: &Splitter, wave: &mut [Expansion]) -> Result<()>;

    /// Ends the growth. `leaves` has the leaf, of `count`, that each node without children lies in.
    fn settle(&mut self, leaves: Vec<u32>, count: usize);

    fn ask(&mut self, query: LeafQuery) -> Result<Sums>;

    /// Adds these values of the leaves to the scores.
    fn add(&mut self, values: &[f64]);
}
