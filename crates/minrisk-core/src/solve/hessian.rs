//! The Hessian of a linear model's mean loss, on rows in memory.

use minrisk_kernels::parallel::{Merge, each, pieces};
use serde::{Deserialize, Serialize};

use super::row_losses::{HessianWeights, RowLosses};
use crate::matrix::Grid;

/// How much of a Hessian to keep.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Structure {
    Full,
    /// One block for each score.
    Blocks,
    Diagonal,
}

/// The matrices of this structure, each from about this share of the rows. Unless they are exact, the two grids of the
/// exact diagonal follow.
pub fn hessian(losses: &RowLosses, w: &Grid, structure: Structure, share: f64) -> Vec<Grid> {
    let scaled = |mut grids: Vec<Grid>, weight: f64| {
        grids.iter_mut().for_each(|grid| grid.scale(weight / losses.total_weight));
        grids
    };
    let of_rows = |losses: &RowLosses| {
        let (weights, budget) = (losses.hessian_weights(w), (share * losses.rows() as f64).ceil() as usize);
        let mut grids = match structure {
            Structure::Full => vec![full(&weights, budget)],
            Structure::Blocks => each(w.rows(), |class| weights.block(class, class, budget)),
            Structure::Diagonal => vec![],
        };
        if structure == Structure::Diagonal || share < 1.0 {
            grids.extend(<[Grid; 2]>::from(weights.diagonal()));
        }
        grids
    };
    // A slab at a time, so that the rows' probabilities stay small beside the rows themselves.
    let (n, k) = (losses.rows(), w.rows());
    let slab = (n * losses.design.x.row_length() / (16 * (k + 2))).max((1 << 20) / (k + 2)).max(w.columns().pow(2) / 4);
    if n <= slab {
        return of_rows(losses);
    }
    let slabs = pieces(0..n, n.div_ceil(n.div_ceil(slab))).map(|rows| {
        let part = losses.select(&rows.map(|i| i as u32).collect::<Vec<_>>());
        scaled(of_rows(&part), part.total_weight)
    });
    let add = |mut all: Vec<Grid>, later| {
        all.merge(later);
        all
    };
    slabs.reduce(add).expect("a slab")
}

/// For softmax it is Σ over pairs of classes of (eₐ − e_b)(eₐ − e_b)ᵀ ⊗ Σ pₐ·p_b·x·xᵀ.
fn full(weights: &HessianWeights, budget: usize) -> Grid {
    let (k, d) = (weights.losses.scores, weights.losses.design.columns());
    if k == 1 {
        return weights.block(0, 0, budget);
    }
    let pairs: Vec<(usize, usize)> = (0..k).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let mut hessian = Grid::zeros(k * d, k * d);
    for (block, &(a, b)) in each(pairs.len(), |at| weights.block(pairs[at].0, pairs[at].1, budget)).iter().zip(&pairs) {
        for (row, column, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
            for (i, from) in block.iter().enumerate() {
                hessian.row_mut(row * d + i)[column * d..]
                    .iter_mut()
                    .zip(from)
                    .for_each(|(to, from)| *to += sign * from);
            }
        }
    }
    hessian
}
