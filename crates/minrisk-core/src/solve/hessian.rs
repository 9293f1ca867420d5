//! The Hessian of a linear model's mean loss, on rows in memory.

use std::ops::Range;

use minrisk_kernels::parallel::{Merge, each, pieces};
use serde::{Deserialize, Serialize};

use super::row_losses::RowLosses;
use crate::matrix::{FloatType, Grid};

/// How much of a Hessian to keep.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Structure {
    Full,
    /// One block for each score.
    Blocks,
    Diagonal,
}

/// Single precision rounds a product by about 10⁻⁶ of the diagonal, which a ridge of this share of the diagonal drowns.
const LEAST_RIDGE: f64 = 1e-5;
/// The sizes of a diagonal whose products are well within the range of single precision.
const SINGLE_RANGE: Range<f64> = 1e-20..1e20;

/// The matrices of this structure, each from about this share of the rows. Unless they are exact, the two grids of the
/// exact diagonal follow. `ridge` is what the caller will add to their diagonals.
pub fn hessian(losses: &RowLosses, w: &Grid, structure: Structure, share: f64, ridge: f64) -> Vec<Grid> {
    let scaled = |mut grids: Vec<Grid>, weight: f64| {
        grids.iter_mut().for_each(|grid| grid.scale(weight / losses.total_weight));
        grids
    };
    let of_rows = |losses: &RowLosses| {
        let (weights, budget) = (losses.hessian_weights(w), (share * losses.rows() as f64).ceil() as usize);
        let diagonal = (structure == Structure::Diagonal || share < 1.0).then(|| weights.diagonal());
        let largest = diagonal.iter().flat_map(|(squares, _)| squares.iter().flatten().copied()).fold(0.0, f64::max);
        let is_rough = SINGLE_RANGE.contains(&largest) && ridge >= LEAST_RIDGE * largest && !losses.design.is_sparse();
        let block = |scores| weights.block(scores, budget, if is_rough { FloatType::F32 } else { FloatType::F64 });
        let mut grids = match structure {
            Structure::Full => vec![full(w, &block)],
            Structure::Blocks => match weights.block_ratios() {
                Some(ratios) => multiples(&block([0, 0]), &ratios),
                None => each(w.rows(), |class| block([class, class])),
            },
            Structure::Diagonal => vec![],
        };
        grids.extend(diagonal.into_iter().flat_map(<[Grid; 2]>::from));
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

fn multiples(grid: &Grid, factors: &[f64]) -> Vec<Grid> {
    each(factors.len(), |at| {
        let mut multiple = grid.clone();
        multiple.scale(factors[at]);
        multiple
    })
}

/// For softmax it is Σ over pairs of classes of (eₐ − e_b)(eₐ − e_b)ᵀ ⊗ Σ pₐ·p_b·x·xᵀ.
fn full(w: &Grid, block: &(dyn Fn([usize; 2]) -> Grid + Sync)) -> Grid {
    let (k, d) = (w.rows(), w.columns());
    if k == 1 {
        return block([0, 0]);
    }
    let pairs: Vec<(usize, usize)> = (0..k).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let mut hessian = Grid::zeros(k * d, k * d);
    for (block, &(a, b)) in each(pairs.len(), |at| block(pairs[at].into())).iter().zip(&pairs) {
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{
        Matrix, data::Data, dataset::Dataset, objective::Softmax, random::generator, solve::row_losses::Training,
    };

    #[test]
    fn sampled_blocks_are_the_same_in_either_precision_and_from_one_shared_block() {
        let ([n, d, k], mut random) = ([600, 20, 3], generator(0));
        let x = Matrix::by_rows((0..n * d).map(|_| random.random()).collect::<Vec<f64>>(), d).unwrap();
        let data = Data::classes(x, &Vec::from_iter((0..n).map(|i| i % k))).unwrap();
        let frame = Dataset::new(data.clone()).frame(true);
        let losses = RowLosses::new(&data, &Training { frame, objective: Softmax.into(), outputs: vec![0, 1, 2] });
        for slope in [0.0, 0.3] {
            let w = Grid::from_fn(k, d + 1, |class, j| class as f64 * if j == d { 0.5 } else { slope });
            let weights = losses.hessian_weights(&w);
            assert_eq!(weights.block_ratios().is_some(), slope == 0.0);
            // Without a ridge, nothing would drown the rounding of single precision.
            for (ridge, errors) in [(0.0, 0.0..1e-14), (1e-3, 1e-11..1e-6)] {
                for (class, block) in hessian(&losses, &w, Structure::Blocks, 0.5, ridge)[..k].iter().enumerate() {
                    let own = weights.block([class, class], n / 2, FloatType::F64).to_vec();
                    let error = block.to_vec().iter().zip(own).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
                    assert!(errors.contains(&error), "{slope} {ridge} {class}: {error}");
                }
            }
        }
    }
}
