//! The rows that trees are grown on, as far as they stay the same from tree to tree.

use std::{collections::HashMap, ops::Range, sync::Arc};

use minrisk_kernels::parallel::{block_rows, fill};
use serde::{Deserialize, Serialize};

use super::{
    bins::{Bins, Layout},
    bootstrap::Bootstrap,
};
use crate::{
    data::{Data, Target},
    error::Result,
    matrix::Grid,
    objective::{AnyObjective, Link},
    random::{mix, uniform},
};

/// A whole weight up to this is drawn as that many copies of its row.
const MOST_COPIES: f64 = 16.0;

/// What every partition must know of a fit, beside its features.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub objective: AnyObjective,
    /// Each score before the first tree.
    pub offsets: Vec<f64>,
    /// Whether each tree is added to the scores, as in boosting.
    pub adds_trees: bool,
    pub sampling: Sampling,
    pub holdout: Holdout,
    /// Whether the losses are summed before each tree.
    pub tracks_losses: bool,
    /// The bits that count all rows.
    pub count_bits: u32,
    pub seed: u64,
}

/// The rows that each tree sees.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sampling {
    All,
    /// Each row with this probability.
    Share(f64),
    /// Each row a Poisson number of times with this mean. It is the bootstrap that needs no count of the other rows.
    Bootstrap(f64),
}

/// The rows that no tree sees, so that they can stop the boosting.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Holdout {
    None,
    /// Each group, or else each row, with this probability.
    Share(f64),
    /// The rows later than this time.
    After(f64),
}

impl Task {
    pub fn scores(&self) -> usize {
        self.offsets.len()
    }

    /// The lanes of a cell. With more scores than they hold, splits are chosen on a sketch of the gradients. A
    /// boosted tree needs fewer, as the next one makes up for what it misses.
    pub fn lanes(&self) -> usize {
        (self.scores() + 1).next_power_of_two().min(if self.adds_trees { 4 } else { 8 })
    }

    pub fn is_softmax(&self) -> bool {
        self.objective.link(true) == Link::Softmax
    }

    /// A seed for one purpose in one tree.
    pub fn seed(&self, purpose: Purpose, tree: usize) -> u64 {
        mix(mix(self.seed, purpose as u64), tree as u64)
    }
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Holdout,
    Rows,
    Features,
    Sketch,
    Draws,
}

pub struct Examples {
    pub task: Arc<Task>,
    pub layout: Arc<Layout>,
    pub bins: Bins,
    pub target: Target<'static>,
    pub rows: usize,
    weights: Option<Vec<f64>>,
    /// If anything is drawn, what each row's draws are made from: its bins, its target, and how many equal rows come
    /// before it. So they do not depend on the order of the rows, nor on how distinct rows are partitioned.
    pub keys: Vec<u64>,
    /// Empty if no row is held out.
    held_out: Vec<bool>,
    bootstrap: Option<Bootstrap>,
}

/// The gradients and the Hessians of some rows, without their weights.
pub struct Derivatives {
    gradients: Grid,
    hessians: Grid,
    rows: usize,
    /// For each row and output, if they were asked for.
    pub losses: Vec<f64>,
}

impl Derivatives {
    /// The gradients and the Hessians of one score.
    #[inline(always)]
    pub fn score(&self, score: usize) -> [&[f64]; 2] {
        let (row, first) = if self.gradients.rows() > 1 { (score, 0) } else { (0, score * self.rows) };
        [&self.gradients.row(row)[first..][..self.rows], &self.hessians.row(row)[first..][..self.rows]]
    }
}

impl Examples {
    pub fn new(data: &Data, task: Arc<Task>, layout: Arc<Layout>) -> Result<Self> {
        let (bins, rows, weights) =
            (Bins::new(&data.x, &layout)?, data.rows(), data.weights.as_deref().map(<[f64]>::to_vec));
        let Task { sampling, holdout, adds_trees, .. } = *task;
        let bootstrap = if let Sampling::Bootstrap(mean) = sampling { Some(Bootstrap::new(mean)) } else { None };
        let target = data.target.copied();
        let mut examples =
            Self { task, layout, bins, target, rows, weights, keys: vec![], held_out: vec![], bootstrap };
        if sampling != Sampling::All || holdout != Holdout::None || !adds_trees {
            examples.keys = examples.make_keys();
        }
        let seed = examples.task.seed(Purpose::Holdout, 0);
        let held_out: Vec<bool> = match (holdout, &data.groups, &data.times) {
            (Holdout::Share(share), Some(groups), _) => {
                groups.iter().map(|&group| uniform(seed, group.into()) < share).collect()
            }
            (Holdout::Share(share), None, _) => examples.keys.iter().map(|&key| uniform(seed, key) < share).collect(),
            (Holdout::After(last), _, Some(times)) => times.iter().map(|&time| time > last).collect(),
            (Holdout::None | Holdout::After(_), ..) => vec![],
        };
        Ok(Self { held_out, ..examples })
    }

    fn make_keys(&self) -> Vec<u64> {
        let (mut keys, features) =
            (vec![0; self.rows], self.layout.features.iter().zip(&self.layout.places).zip(&self.layout.zero_bins));
        // A sum over the bins that do not hold 0 is the same whether they are stored densely or not.
        let term = |feature: usize, bin: usize| mix(feature as u64, (bin as u64) << 32);
        let dense: Vec<(usize, u8)> = features
            .clone()
            .enumerate()
            .filter(|(_, ((own, _), _))| !own.is_sparse)
            .map(|(at, (_, &zero))| (at, zero))
            .collect();
        let sparse = features.enumerate().filter(|(_, ((own, _), _))| own.is_sparse);
        let terms: Vec<u64> =
            sparse.flat_map(|(at, ((own, _), _))| (0..own.bins()).map(move |bin| term(at, bin))).collect();
        fill(&mut keys, 1, block_rows(4 * self.bins.row_length(), 0), |rows, keys| {
            for (i, key) in rows.zip(keys) {
                let dense = dense
                    .iter()
                    .zip(self.bins.dense_row(i))
                    .map(|(&(at, zero), &bin)| if bin == zero { 0 } else { term(at, bin.into()) });
                let sparse = self.bins.sparse_row(i).iter().map(|&cell| terms[cell as usize - self.layout.dense_cells]);
                let inputs = dense.chain(sparse).fold(0, u64::wrapping_add);
                *key = match &self.target {
                    Target::Classes { codes, .. } => mix(inputs, codes[i].into()),
                    Target::Numbers { values, outputs } => {
                        values[i * outputs..][..*outputs].iter().fold(inputs, |key, y| mix(key, y.to_bits()))
                    }
                };
            }
        });
        let mut earlier = HashMap::<u64, u32>::with_capacity(self.rows);
        for (i, key) in keys.iter_mut().enumerate() {
            let count = earlier.entry(*key).or_default();
            (*key, *count) = (key.wrapping_add((*count).into()), count.wrapping_add(copies(self.weight(i))));
        }
        keys
    }

    pub fn bytes(&self) -> usize {
        let targets = if self.target.is_classes() { 1 } else { self.target.width() };
        self.bins.bytes()
            + 8 * (self.rows * (targets + usize::from(self.weights.is_some())) + self.keys.len())
            + self.held_out.len()
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    #[inline(always)]
    pub fn is_held_out(&self, row: usize) -> bool {
        self.held_out.get(row) == Some(&true)
    }

    /// The weights of some rows in this tree: 0 for those that it does not see.
    pub fn drawn_weights(&self, tree: usize, rows: Range<usize>) -> Vec<f64> {
        let mut weights =
            self.weights.as_ref().map_or_else(|| vec![1.0; rows.len()], |weights| weights[rows.clone()].to_vec());
        let (seed, keys) = (self.task.seed(Purpose::Rows, tree), self.keys.get(rows.clone()).unwrap_or_default());
        if let Some(bootstrap) = &self.bootstrap {
            draw(&mut weights, keys, |key| bootstrap.times(uniform(seed, key)).into());
        } else if let Sampling::Share(share) = self.task.sampling {
            draw(&mut weights, keys, |key| f64::from(uniform(seed, key) < share));
        }
        let held_out = self.held_out.get(rows).unwrap_or_default();
        weights.iter_mut().zip(held_out).for_each(|(weight, &is_held)| *weight = if is_held { 0.0 } else { *weight });
        weights
    }

    /// At these scores, which lie row after row, or at the offsets if there are none.
    pub fn derivatives(&self, rows: Range<usize>, scores: &[f64], with_losses: bool) -> Derivatives {
        let (task, count, width) = (&*self.task, rows.len(), self.task.scores());
        // An objective of one score takes all outputs as one long row.
        let shape = if task.is_softmax() { [width, count] } else { [1, width * count] };
        let (mut gradients, mut hessians) = (Grid::zeros(shape[0], shape[1]), Grid::zeros(shape[0], shape[1]));
        for score in 0..width {
            let out = if shape[0] > 1 {
                gradients.row_mut(score)
            } else {
                &mut gradients.row_mut(0)[score * count..][..count]
            };
            match scores {
                [] => out.fill(task.offsets[score]),
                _ if width == 1 => out.copy_from_slice(scores),
                _ => out.iter_mut().zip(scores.chunks_exact(width)).for_each(|(out, row)| *out = row[score]),
            }
        }
        let targets: Vec<f64> = match &self.target {
            Target::Classes { codes, labels } if task.is_softmax() || labels.len() == 2 => {
                codes[rows].iter().map(|&code| code.into()).collect()
            }
            Target::Numbers { values, outputs: 1 } => values[rows].to_vec(),
            target => (0..width).flat_map(|score| rows.clone().map(move |i| target.get(i, score))).collect(),
        };
        let mut losses = vec![0.0; if with_losses { targets.len() } else { 0 }];
        if with_losses {
            task.objective.values_and_gradients(&targets, &mut gradients.clone(), &mut losses);
        }
        task.objective.gradients_and_hessians(&targets, &mut gradients, &mut hessians);
        Derivatives { gradients, hessians, rows: count, losses }
    }
}

fn copies(weight: f64) -> u32 {
    if weight <= MOST_COPIES && f64::from(weight as u32) == weight { weight as u32 } else { 1 }
}

/// Multiplies each weight by the mean of the draws of its copies.
#[inline(always)]
fn draw(weights: &mut [f64], keys: &[u64], times: impl Fn(u64) -> f64) {
    for (weight, &key) in weights.iter_mut().zip(keys) {
        *weight = match copies(*weight) {
            1 => *weight * times(key),
            copies => (0..copies).map(|copy| times(key.wrapping_add(copy.into()))).sum(),
        };
    }
}
