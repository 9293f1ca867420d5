//! A few rows in the cache, and the products that solvers ask of them.

use minrisk_kernels::{Isa, Upcoming, dots, gram, product, vectorized};

use super::{Grid, SparseRows};

/// Consecutive rows X of a [`Design`](super::Design). Numbers that belong to the rows lie along a grid's columns.
pub struct Tile {
    pub(super) rows: usize,
    pub(super) values: TileValues,
    /// The stored rows of the next tile.
    pub(super) upcoming: Upcoming,
}

pub(super) enum TileValues {
    Dense(Grid),
    Sparse(SparseRows),
}

use TileValues::{Dense, Sparse};

impl Tile {
    /// out = W·Xᵀ.
    pub fn times(&self, w: &Grid, out: &mut Grid) {
        match &self.values {
            Dense(x) => {
                dots(Isa::current(), [w.rows(), self.rows, x.columns()], w.at(0, 0), x.at(0, 0), out.at_mut(0, 0))
            }
            Sparse(x) => {
                for (k, w) in w.iter().enumerate() {
                    out.row_mut(k)[..self.rows].iter_mut().enumerate().for_each(|(i, out)| *out = gather(x.row(i), w));
                }
            }
        }
    }

    /// out += R·X.
    pub fn add_product(&self, r: &Grid, out: &mut Grid) {
        match &self.values {
            Dense(x) => {
                product(
                    Isa::current(),
                    [out.rows(), x.columns(), self.rows],
                    r.left(0, 0),
                    x.at(0, 0),
                    out.at_mut(0, 0),
                );
            }
            Sparse(_) => {
                for k in 0..out.rows() {
                    let out = out.row_mut(k);
                    r.row(k)[..self.rows].iter().enumerate().for_each(|(i, &factor)| self.add_row(i, factor, out));
                }
            }
        }
    }

    /// out += factor·xᵢ.
    #[inline(always)]
    pub fn add_row(&self, i: usize, factor: f64, out: &mut [f64]) {
        match &self.values {
            Dense(x) => out.iter_mut().zip(x.row(i)).for_each(|(out, x)| *out += factor * x),
            Sparse(x) => x.row(i).0.iter().zip(x.row(i).1).for_each(|(&j, x)| out[j as usize] += factor * x),
        }
    }

    /// Replaces each stored value by `change(row, value)`.
    #[inline(always)]
    pub fn map(&mut self, change: impl Fn(usize, f64) -> f64) {
        vectorized!(for i in 0..self.rows {
            let row = match &mut self.values {
                Dense(x) => x.row_mut(i),
                Sparse(x) => &mut x.values[super::sparse::span(&x.starts, i)],
            };
            row.iter_mut().for_each(|x| *x = change(i, *x));
        });
    }

    /// Adds Xᵀ·diag(weights)·X to the lower triangle of `out`, and leaves the upper one undefined. Spoils the tile.
    pub fn add_gram(&mut self, weights: Option<&[f64]>, out: &mut Grid) {
        if let Some(weights) = weights {
            let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
            self.map(|i, x| x * roots[i]);
        }
        match &self.values {
            Dense(x) => {
                gram(Isa::current(), [self.rows, x.columns()], x.at(0, 0), out.at_mut(0, 0), self.upcoming.clone())
            }
            Sparse(x) => {
                for (indices, values) in (0..self.rows).map(|i| x.row(i)) {
                    for (at, (&j, &left)) in indices.iter().zip(values).enumerate() {
                        let out = out.row_mut(j as usize);
                        indices[..=at].iter().zip(values).for_each(|(&k, right)| out[k as usize] += left * right);
                    }
                }
            }
        }
    }

    /// The rows of a tile of a [dense](super::Design::dense) design.
    pub fn grid(&mut self) -> &mut Grid {
        match &mut self.values {
            Dense(x) => x,
            Sparse(_) => unreachable!("only called on a dense design"),
        }
    }

    /// Calls `visit(column, value)` for each stored value of a row, in order.
    #[inline(always)]
    pub fn entries(&self, i: usize, mut visit: impl FnMut(usize, f64)) {
        match &self.values {
            Dense(x) => x.row(i).iter().enumerate().for_each(|(j, &x)| visit(j, x)),
            Sparse(x) => x.row(i).0.iter().zip(x.row(i).1).for_each(|(&j, &x)| visit(j as usize, x)),
        }
    }
}

/// Σ xⱼ·wⱼ over a sparse row, in four chains that run side by side.
#[inline(always)]
fn gather((indices, values): (&[u32], &[f64]), w: &[f64]) -> f64 {
    let ((fours, rest), (value_fours, value_rest)) = (indices.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (j, x) in fours.iter().zip(value_fours) {
        (0..4).for_each(|lane| sums[lane] += x[lane] * w[j[lane] as usize]);
    }
    rest.iter().zip(value_rest).for_each(|(&j, x)| sums[0] += x * w[j as usize]);
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
