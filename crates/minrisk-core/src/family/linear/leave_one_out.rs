//! Ridge regression with the exact leave-one-out residuals of many penalties: rᵢ/(1 − hᵢ), for the leverage hᵢ.

use std::ops::Range;

use minrisk_kernels::{
    Isa,
    math::dot,
    parallel::{Merge, block_rows, each, sweep},
    product, vectorized,
};

use super::{Linear, least_squares::least_squares_form, solved::Products};
use crate::{
    data::Data,
    dataset::Dataset,
    decide::first_lowest,
    error::{Result, ensure, invalid},
    matrix::{Design, FloatType, Grid},
    solve::{
        Cholesky, MOST_DIRECT,
        least_squares::{Inverse, tall},
        spectral::eigen,
        tridiagonal::Tridiagonal,
        wide::Kernel,
    },
    stats::Scatter,
};

/// The rows of wide data that one task leaves out in turn: enough for products at full speed.
const BAND: usize = 96;

/// What is known of every penalty. A row is left out with all its weight, and the penalty's sum form stays as it is.
pub struct LeaveOneOut {
    /// The weighted mean squared residual of each output, penalty after penalty.
    pub errors: Vec<f64>,
    /// If asked for: for each row, the residuals in the same order.
    pub residuals: Vec<f64>,
    products: Option<Products>,
}

impl Merge for LeaveOneOut {
    fn merge(&mut self, later: Self) {
        self.errors.merge(later.errors);
        self.residuals.extend(later.residuals);
    }
}

impl LeaveOneOut {
    /// For each of these penalties. `keep_residuals` asks for those of each row.
    pub fn compute(dataset: &Dataset, ridges: &[f64], intercept: bool, keep_residuals: bool) -> Result<Self> {
        let data = dataset.require_memory("leave-one-out")?;
        let (n, d) = (data.rows(), data.x.columns());
        ensure!(
            !ridges.is_empty() && ridges.iter().all(|&l| l > 0.0 && l.is_finite()),
            "leave-one-out needs penalties above 0"
        );
        ensure!(n > 1, "leave-one-out needs at least 2 rows, but there is 1 sample");
        ensure!(
            n.min(d) <= MOST_DIRECT,
            "leave-one-out takes at most {MOST_DIRECT} rows or columns; tune by folds instead"
        );
        if d + 1 < n {
            Self::tall(dataset, data, ridges, intercept, keep_residuals)
        } else {
            Self::wide(data, ridges, intercept)
        }
    }

    /// The position of the penalty whose error, summed over outputs, is lowest.
    pub fn best(&self, outputs: usize) -> usize {
        first_lowest(self.errors.chunks(outputs).map(|errors| errors.iter().sum())) as usize
    }

    /// The fit to all rows.
    pub fn fit(&self, dataset: &Dataset, ridge: f64, intercept: bool) -> Result<Linear> {
        let solution = match self.products.as_ref().expect("set by `compute`") {
            Products::Tall(scatter) => {
                tall(dataset, scatter, &Inverse::new(dataset, scatter, intercept, ridge)?, intercept, ridge)?
            }
            Products::Wide(kernel) => kernel.solve(&dataset.require_memory("leave-one-out")?.x, ridge)?,
        };
        Ok(least_squares_form(dataset, solution))
    }

    /// With U·Uᵀ = (S + λ₀)⁻¹ and Uᵀ·U = V·μ·Vᵀ, (S + λ)⁻¹ = T·diag(1/(1 + (λ − λ₀)μ))·Tᵀ for T = U·V.
    /// Unlike the eigenvalues of S, this keeps its digits when columns differ in scale.
    fn tall(dataset: &Dataset, data: &Data, ridges: &[f64], intercept: bool, keep: bool) -> Result<Self> {
        let (d, outputs, count) = (data.x.columns(), data.target.width(), ridges.len());
        let scatter = Scatter::compute(dataset, outputs, intercept)?;
        let middle = (ridges.iter().map(|ridge| ridge.ln()).sum::<f64>() / count as f64).exp();
        let u = Cholesky::new(scatter.ridged(middle), 1e-15).whitener();
        let (mu, v) = eigen(&u.transposed().times(&u))?;
        let t = u.times(&v);
        let factors =
            Grid::from_fn(d, count, |j, at| 1.0 / ((1.0 - middle * mu[j]).max(0.0) + ridges[at] * mu[j].max(0.0)));
        let parts = scatter.yx.times(&t);
        let fits = Grid::from_fn(d, count * outputs, |j, at| factors[(j, at / outputs)] * parts[(at % outputs, j)]);
        let design = Design::shifted(&data.x, scatter.shift.clone()).dense();
        let origin = Grid::from_rows(&scatter.mean, 1, d).times(&t);
        let statistic = |block: Range<usize>| {
            let mut out = Self { errors: vec![0.0; count * outputs], residuals: vec![], products: None };
            let [mut z, mut leverages, mut residuals] =
                [d, count, count * outputs].map(|width| Grid::zeros(design.tile_rows(), width));
            design.tiles(block, |rows, tile| {
                let add = |a: &Grid, b: &Grid, c: &mut Grid| product(Isa::current(), [rows.len(), b.columns(), d], a.left(0, 0), b.at(0, 0), c.at_mut(0, 0));
                vectorized! {
                    (0..rows.len()).for_each(|at| z.row_mut(at).iter_mut().zip(origin.row(0)).for_each(|(z, origin)| *z = -origin));
                    leverages.clear();
                    residuals.clear();
                    add(tile.grid(), &t, &mut z);
                    add(&z, &fits, &mut residuals);
                    z.at_mut(0, 0).0.iter_mut().for_each(|z| *z *= *z);
                    add(&z, &factors, &mut leverages);
                    for (at, i) in rows.clone().enumerate() {
                        let (share, rest, row) = (data.weight(i) / scatter.weight, leverages.row_mut(at), residuals.row_mut(at));
                        rest.iter_mut().for_each(|h| *h = 1.0 / (1.0 - share * (*h + f64::from(intercept))).max(1e-15));
                        for k in 0..outputs {
                            let y = data.target.get(i, k) - scatter.target_mean[k];
                            row.chunks_exact_mut(outputs).zip(&*rest).for_each(|(r, rest)| r[k] = (y - r[k]) * rest);
                        }
                        out.errors.iter_mut().zip(&*row).for_each(|(error, r)| *error += share * r * r);
                        out.residuals.extend_from_slice(if keep { row } else { &[] });
                    }
                }
            });
            out
        };
        let all =
            sweep(data.rows(), block_rows(d * (d + count * (1 + outputs)) / 6 + 4 * count, 0).max(200), statistic);
        Ok(Self { products: Some(Products::Tall(scatter)), ..all })
    }

    /// With G = (K + λ)⁻¹ less the intercept's direction, the residual is (G·y)ᵢ/Gᵢᵢ. One reduction K = Q·T·Qᵀ
    /// serves every penalty: Gᵢⱼ = uᵢᵀ·(T + λ)⁻¹·uⱼ, where uᵢ is Qᵀ times the centred unit vector of row i.
    fn wide(data: &Data, ridges: &[f64], intercept: bool) -> Result<Self> {
        let (n, outputs) = (data.rows(), data.target.width());
        let kernel = Kernel::compute(data, outputs, intercept, FloatType::F64)?;
        let (reduced, roots, width) = (Tridiagonal::new(&kernel.matrix), &kernel.roots, ridges.len() * outputs);
        let factors: Vec<_> = ridges.iter().map(|&ridge| reduced.factor(ridge)).collect();
        let centre = |vector: &[f64]| {
            let along = f64::from(intercept) * dot(vector, roots);
            vector.iter().zip(roots).map(|(entry, root)| entry - along * root).collect::<Vec<_>>()
        };
        let targets = reduced.rotate(&Grid::from(kernel.targets.iter().map(centre).collect::<Vec<_>>()));
        let solve = |at: usize| factors[at / outputs].solve(targets.row(at % outputs));
        let solved = Grid::from((0..width).map(solve).collect::<Vec<_>>());
        let bands = each(n.div_ceil(BAND), |band| {
            let unit = |i: usize| centre(&(0..n).map(|j| f64::from(i == j)).collect::<Vec<_>>());
            let units = reduced.rotate(&Grid::from((band * BAND..n).take(BAND).map(unit).collect::<Vec<_>>()));
            let (duals, columns) = (units.times_transposed(&solved), units.transposed());
            let diagonals: Vec<Vec<f64>> = factors.iter().map(|factor| factor.squares(&columns)).collect();
            Grid::from_fn(units.rows(), width, |i, at| duals[(i, at)] / diagonals[at / outputs][i])
        });
        let scaled = |i: usize, at: usize| bands[i / BAND][(i % BAND, at)];
        let errors: Vec<f64> = (0..width).map(|at| (0..n).map(|i| scaled(i, at).powi(2)).sum()).collect();
        if !errors.iter().all(|error| error.is_finite()) {
            return Err(invalid!("leave-one-out is not defined when one row holds all the weight"));
        }
        let residuals = (0..n * width).map(|at| scaled(at / width, at % width) / kernel.roots[at / width]).collect();
        Ok(Self { errors, residuals, products: Some(Products::Wide(kernel)) })
    }
}
