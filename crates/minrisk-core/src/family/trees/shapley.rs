//! Exact Shapley values of a sum of trees, in time that grows with its leaves times their depth.
//!
//! The game is that of Lundberg, Erion and Lee (2018): at a fork whose player is absent, a row goes both ways, in the
//! shares of the training rows. For one leaf of value v, let zⱼ be the share that passes all of player j's forks above
//! it, and oⱼ be 1 if the row itself does and otherwise 0. With fⱼ(t) = zⱼ(1 − t) + oⱼt,
//!
//! φᵢ = v ∫₀¹ (oᵢ − zᵢ)/fᵢ(t) · Πⱼ fⱼ(t) dt.
//!
//! The integrand is a polynomial, so a few Gauss–Legendre points give it exactly. The products grow on the way down a
//! tree, and their sums over leaves on the way up, as in Linear TreeShap (Yu and others, 2022). Every row visits every
//! node, so rows lie along the vector lanes.

use minrisk_kernels::{parallel::fill, vectorized};

use super::{
    Trees,
    arrays::{FIRST_SET, LEAF, TreeArrays},
};
use crate::{matrix::Matrix, stats::gauss_legendre};

/// The rows that walk a tree together.
const LANES: usize = 32;
type Lanes = [f64; LANES];

/// Trees, laid out for their Shapley values.
pub struct TreeShapley {
    trees: Trees,
    /// The player of each of the trees' inputs.
    players: Vec<usize>,
    player_count: usize,
    /// The training rows of each fork.
    covers: Vec<f64>,
    /// For each tree, how many points integrate its polynomials.
    points: Vec<usize>,
    /// The points and weights for each such number.
    rules: Vec<Vec<[f64; 2]>>,
    depth: usize,
    /// The scores when no player is present.
    pub usual: Vec<f64>,
}

/// An edge on the path from the root to the present node.
#[derive(Clone, Default)]
struct Edge {
    /// The node that it leads to, and how many of that node's children have been entered.
    node: u32,
    entered: usize,
    player: usize,
    /// The depth of the same player's last edge above it. Depth 0 stands for none, and has z = o = 1.
    earlier: usize,
    z: f64,
    o: Lanes,
    /// For each point: Πⱼ fⱼ so far, and the sum over the leaves below of their values times their whole products.
    products: Vec<Lanes>,
    sums: Vec<Lanes>,
}

impl TreeShapley {
    /// `player_of` gives the player of each column of the trees' rows, from 0 to `player_count`.
    pub fn new(trees: &Trees, player_of: &[usize], player_count: usize) -> Self {
        let (arrays, width) = (trees.arrays(), trees.offsets.len());
        let players: Vec<usize> = trees.ensemble.inputs.iter().map(|input| player_of[input.column]).collect();
        let mut covers = vec![0.0; arrays.forks().len()];
        // Children are numbered after their parents.
        for (fork, &[_, _, left, right]) in arrays.forks().iter().enumerate().rev() {
            covers[fork] = cover(arrays, &covers, left) + cover(arrays, &covers, right);
        }
        let (mut usual, mut points, mut depth) = (trees.offsets.clone(), vec![], 0);
        let (mut path, mut forks_of) = (Vec::<usize>::new(), vec![0; player_count]);
        for &root in &arrays.roots {
            // Each pending node has its depth, and the number of distinct players above it.
            let (mut pending, mut most_players) = (vec![(root, 0, 0)], 1);
            while let Some((node, level, distinct)) = pending.pop() {
                path.drain(level..).for_each(|player| forks_of[player] -= 1);
                (depth, most_players) = (depth.max(level), most_players.max(distinct));
                if node >= LEAF {
                    let share = cover(arrays, &covers, node) / cover(arrays, &covers, root);
                    let values = &arrays.values[(node - LEAF) as usize * width..];
                    usual.iter_mut().zip(values).for_each(|(usual, value)| *usual += share * value);
                    continue;
                }
                let [slot, _, left, right] = arrays.forks()[node as usize];
                let player = players[slot as usize / 2];
                let distinct = distinct + usize::from(forks_of[player] == 0);
                forks_of[player] += 1;
                path.push(player);
                pending.extend([right, left].map(|child| (child, level + 1, distinct)));
            }
            points.push(most_players.div_ceil(2));
        }
        let rules = (0..=points.iter().copied().max().unwrap_or(0)).map(gauss_legendre).collect();
        Self { trees: trees.clone(), players, player_count, covers, points, rules, depth, usual }
    }

    /// Row after row, each player's Shapley value of a weighted sum of the scores. Each row has its own `weights`.
    pub fn values(&self, x: &Matrix, weights: &[f64]) -> Vec<f64> {
        let (ensemble, width, players) = (&self.trees.ensemble, self.usual.len(), self.player_count);
        let mut all = vec![0.0; x.rows() * players];
        fill(&mut all, players, LANES, |rows, out| {
            let (mut bins, mut by_score) = (vec![[0; LANES]; 2 * ensemble.inputs.len()], vec![[0.0; LANES]; width]);
            for (lane, i) in rows.enumerate() {
                ensemble.bin_row(|column| x.get(i, column), |slot, bin| bins[slot][lane] = bin);
                by_score.iter_mut().zip(&weights[i * width..]).for_each(|(lanes, &weight)| lanes[lane] = weight);
            }
            let ones = vec![[1.0; LANES]; self.rules.len()];
            let top = Edge { z: 1.0, o: [1.0; LANES], products: ones.clone(), sums: ones, ..Edge::default() };
            let mut walk = Walk {
                path: vec![top; self.depth + 1],
                last_edges: vec![0; players],
                values: vec![[0.0; LANES]; players],
            };
            for (&root, &points) in ensemble.arrays.roots.iter().zip(&self.points) {
                vectorized!(self.add_tree(root, &self.rules[points], &bins, &by_score, &mut walk));
            }
            for (lane, out) in out.chunks_exact_mut(players).enumerate() {
                out.iter_mut().zip(&walk.values).for_each(|(out, values)| *out = values[lane]);
            }
        });
        all
    }

    #[inline(always)]
    fn add_tree(&self, root: u32, rule: &[[f64; 2]], bins: &[[u8; LANES]], weights: &[Lanes], walk: &mut Walk) {
        let (arrays, Walk { path, last_edges, values }) = (self.trees.arrays(), walk);
        (path[0].node, path[0].entered) = (root, 0);
        let mut depth = 0;
        loop {
            let (node, side) = (path[depth].node, path[depth].entered);
            if node < LEAF && side < 2 {
                let [slot, test, left, right] = arrays.forks()[node as usize];
                let (player, child) = (self.players[slot as usize / 2], [left, right][side]);
                path[depth].entered += 1;
                depth += 1;
                let (above, [edge, ..]) = path.split_at_mut(depth) else { unreachable!("the path has every depth") };
                (edge.node, edge.entered, edge.player) = (child, 0, player);
                edge.earlier = std::mem::replace(&mut last_edges[player], depth);
                let earlier = &above[edge.earlier];
                edge.z = earlier.z * cover(arrays, &self.covers, child) / self.covers[node as usize];
                let (bins, is_left) = (&bins[slot as usize], side == 0);
                if test >= FIRST_SET {
                    edge.o = each_lane(|at| earlier.o[at] * f64::from(arrays.in_set(test, bins[at]) == is_left));
                } else {
                    edge.o = each_lane(|at| if (u32::from(bins[at]) <= test) == is_left { earlier.o[at] } else { 0.0 });
                }
                edge.multiply(earlier, &above[depth - 1], rule);
                continue;
            } else if depth == 0 {
                return;
            }
            let (above, [edge, ..]) = path.split_at_mut(depth) else { unreachable!("the path has every depth") };
            if node >= LEAF {
                let mut value = [0.0; LANES];
                for (weights, own) in weights.iter().zip(&arrays.values[(node - LEAF) as usize * weights.len()..]) {
                    value = each_lane(|at| value[at] + weights[at] * own);
                }
                for (sums, products) in edge.sums.iter_mut().zip(&edge.products).take(rule.len()) {
                    *sums = each_lane(|at| value[at] * products[at]);
                }
            }
            edge.credit(&above[edge.earlier], rule, &mut values[edge.player]);
            last_edges[edge.player] = edge.earlier;
            depth -= 1;
            let parent = &mut above[depth];
            for (total, sums) in parent.sums.iter_mut().zip(&edge.sums).take(rule.len()) {
                *total = if parent.entered == 1 { *sums } else { each_lane(|at| total[at] + sums[at]) };
            }
        }
    }
}

/// What a block of rows needs on its way through the trees.
struct Walk {
    path: Vec<Edge>,
    /// For each player, the depth of its last edge on the path.
    last_edges: Vec<usize>,
    values: Vec<Lanes>,
}

impl Edge {
    /// Replaces its player's factor in the parent's products. A row may have left the path earlier, leave it here, or stay.
    #[inline(always)]
    fn multiply(&mut self, earlier: &Self, parent: &Self, rule: &[[f64; 2]]) {
        let gone = self.z / earlier.z;
        for ((products, before), &[t, _]) in self.products.iter_mut().zip(&parent.products).zip(rule) {
            let inverse = (earlier.z * (1.0 - t) + t).recip();
            let (leaving, staying) = (self.z * (1.0 - t) * inverse - gone, t * inverse);
            *products = each_lane(|at| before[at] * (gone + earlier.o[at] * leaving + self.o[at] * staying));
        }
    }

    /// Credits its player with the leaves below, less what that player's earlier edge is credited with for them.
    #[inline(always)]
    fn credit(&self, earlier: &Self, rule: &[[f64; 2]], values: &mut Lanes) {
        for (sums, &[t, weight]) in self.sums.iter().zip(rule) {
            // (o − z)/f for o = 1, less the same for o = 0, which is −1/(1 − t) whatever z is.
            let gain = |z: f64| weight / ((z * (1.0 - t) + t) * (1.0 - t));
            let (now, before) = (gain(self.z), gain(earlier.z));
            *values = each_lane(|at| values[at] + sums[at] * (self.o[at] * now - earlier.o[at] * before));
        }
    }
}

/// A plain loop, which is compiled for the caller's instruction set.
#[inline(always)]
fn each_lane(value: impl Fn(usize) -> f64) -> Lanes {
    let mut lanes = [0.0; LANES];
    for (at, lane) in lanes.iter_mut().enumerate() {
        *lane = value(at);
    }
    lanes
}

/// The training rows of a node. A leaf counts as at least one.
#[inline(always)]
fn cover(arrays: &TreeArrays, of_forks: &[f64], node: u32) -> f64 {
    if node >= LEAF { arrays.rows[(node - LEAF) as usize].max(1).into() } else { of_forks[node as usize] }
}
