//! Least squares and ridge by direct methods: the Gram matrix where its condition allows, and otherwise QR.

use minrisk_kernels::{
    math::{add_scaled, dot},
    parallel::{Merge, block_rows, pieces, sweep},
    vectorized,
};
use serde::{Deserialize, Serialize};

use super::{Cholesky, spectral::singular};
use crate::{
    data::Data,
    dataset::{Dataset, Frame, Pass, State, Sums},
    error::Result,
    matrix::{Design, Grid},
    stats::Scatter,
};

/// Coefficients, one row for each output, and each output's value at `centre`.
pub struct Solution {
    pub centre: Vec<f64>,
    pub w: Grid,
    pub offsets: Vec<f64>,
}

impl Solution {
    /// The fit with these coefficients that passes through the means.
    pub fn through_means(scatter: &Scatter, w: Grid) -> Self {
        let offsets = w.iter().zip(&scatter.target_mean).map(|(w, mean)| mean - dot(w, &scatter.mean)).collect();
        Self { centre: scatter.shift.clone(), w, offsets }
    }
}

/// The inverse, or the pseudo-inverse, of the covariance of x plus a ridge.
pub struct Inverse {
    factor: Factor,
    /// Roughly the relative error of one solve.
    error: f64,
    pub rank: usize,
}

enum Factor {
    Gram(Cholesky),
    /// U with inverse U·Uᵀ, stored as its transpose.
    Root(Grid),
}

impl Inverse {
    pub fn new(dataset: &Dataset, scatter: &Scatter, intercept: bool, ridge: f64) -> Result<Self> {
        let factor = Cholesky::new(scatter.ridged(ridge), 1e-13);
        let condition = if factor.dependent().is_some() { f64::INFINITY } else { factor.condition() };
        if condition > 1e10 {
            return Self::by_qr(dataset, scatter, intercept, ridge);
        }
        let rank = (0..scatter.mean.len()).filter(|&j| factor.keeps(j)).count();
        Ok(Self { factor: Factor::Gram(factor), error: condition * 1e-15, rank })
    }

    /// Without a ridge, and good to 9 digits or as many as QR gives, where no refinement will follow.
    pub fn precise(dataset: &Dataset, scatter: &Scatter, intercept: bool) -> Result<Self> {
        let inverse = Self::new(dataset, scatter, intercept, 0.0)?;
        if matches!(inverse.factor, Factor::Gram(_)) && inverse.error > 1e-9 {
            Self::by_qr(dataset, scatter, intercept, 0.0)
        } else {
            Ok(inverse)
        }
    }

    /// From the singular values of the rows themselves, scaled so that the rank does not depend on units.
    fn by_qr(dataset: &Dataset, scatter: &Scatter, intercept: bool, ridge: f64) -> Result<Self> {
        let (frame, d) = (Frame { shift: scatter.shift.clone(), ones: intercept }, dataset.columns());
        let r = dataset.sum(TrianglePass { frame, total_weight: scatter.weight })?.triangles.remove(0);
        let first = usize::from(intercept);
        let inverse_scale = |square: f64| if square > 0.0 { square.sqrt().recip() } else { 0.0 };
        let scales: Vec<f64> = scatter.ridged(ridge).diagonal().into_iter().map(inverse_scale).collect();
        let entry =
            |i: usize, j: usize| if i < d { r[(first + i, first + j)] } else { f64::from(i - d == j) * ridge.sqrt() };
        let (values, vectors) = singular(&Grid::from_fn(2 * d, d, |i, j| entry(i, j) * scales[j]))?;
        // Rounding in the data itself, which centring magnifies, is no signal either.
        let magnified = (0..d).map(|j| (scatter.shift[j] * scales[j]).abs()).fold(0.0, f64::max);
        let cut = values[0] * (1e-13 + 4e-16 * magnified).min(1e-8);
        let rank = values.iter().filter(|&&value| value > cut).count();
        let mut root = Grid::from_fn(rank, d, |k, j| vectors[(j, k)] * scales[j] / values[k]);
        // Of all the best fits, the shortest in the user's units is the one with no part in the null space.
        let mut null: Vec<Vec<f64>> = vec![];
        for k in rank..d {
            let mut direction: Vec<f64> = (0..d)
                .map(|j| if vectors[(j, k)].abs() > 10.0 * cut { vectors[(j, k)] * scales[j] } else { 0.0 })
                .collect();
            let before = dot(&direction, &direction).sqrt();
            null.iter().chain(&null).for_each(|unit| remove(&mut direction, unit));
            let length = dot(&direction, &direction).sqrt();
            if length > 1e-9 * before {
                null.push(direction.iter().map(|value| value / length).collect());
            }
        }
        (0..rank).for_each(|k| null.iter().for_each(|unit| remove(root.row_mut(k), unit)));
        Ok(Self { factor: Factor::Root(root), error: 1e-3, rank })
    }

    /// b ← inverse·b.
    pub fn apply(&self, b: &mut [f64]) {
        match &self.factor {
            Factor::Gram(factor) => factor.solve(b),
            Factor::Root(root) => {
                let parts: Vec<f64> = root.iter().map(|row| dot(row, b)).collect();
                b.fill(0.0);
                root.iter().zip(parts).for_each(|(row, part)| add_scaled(b, part, row));
            }
        }
    }

    /// Rᵀ with inverse R·Rᵀ, so that vᵀ·inverse·v is a sum of squares.
    pub fn root(&self) -> Grid {
        match &self.factor {
            Factor::Gram(factor) => factor.whitener().transposed(),
            Factor::Root(root) => root.clone(),
        }
    }
}

/// R of the QR decomposition of the rows, each times the root of its share of the weight. With any ones put first, the
/// rest of R belongs to the centred columns.
#[derive(Serialize, Deserialize)]
pub struct TrianglePass {
    frame: Frame,
    total_weight: f64,
}

impl Pass for TrianglePass {
    const NAME: &str = "triangle";

    fn suits(&self, data: &Data) -> bool {
        self.frame.suits(data)
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        Ok(triangle(data, &self.frame.design(&data.x), self.total_weight))
    }
}

fn triangle(data: &Data, design: &Design, total: f64) -> Sums {
    let (first, d) = (usize::from(design.ones), data.x.columns());
    let chunk = 500.max(3 * d);
    sweep(data.rows(), 8 * chunk, |block| {
        let (mut r, mut rows) = (Grid::zeros(first + d, first + d), Grid::zeros(chunk.min(block.len()), d));
        for piece in pieces(block, chunk) {
            design.x.load(piece.clone(), &design.shift, &mut rows);
            let roots: Vec<f64> = piece.map(|i| (data.weight(i) / total).sqrt()).collect();
            r.add_to_triangle(roots.len(), |i, j| roots[i] * if j < first { 1.0 } else { rows[(i, j - first)] });
        }
        Sums { triangles: vec![r], ..Sums::default() }
    })
}

fn remove(vector: &mut [f64], unit: &[f64]) {
    add_scaled(vector, -dot(vector, unit), unit);
}

/// Minimises the mean of ½(y − η)² plus ridge/2·‖w‖², refining until the answer is good to about 11 digits.
pub fn tall(dataset: &Dataset, scatter: &Scatter, inverse: &Inverse, intercept: bool, ridge: f64) -> Result<Solution> {
    let mut w = scatter.yx.clone();
    (0..w.rows()).for_each(|k| inverse.apply(w.row_mut(k)));
    let mut solution = Solution::through_means(scatter, w);
    let size = |w: &[f64]| w.iter().enumerate().map(|(j, w)| w * w * (scatter.xx[(j, j)] + ridge)).sum::<f64>().sqrt();
    for k in (0..solution.w.rows()).filter(|_| inverse.error > 1e-11) {
        let mut last = f64::INFINITY;
        for _ in 0..20 {
            let (w, offset) = (solution.w.row_mut(k), &mut solution.offsets[k]);
            let pass = ResidualsPass { shift: scatter.shift.clone(), output: k, w: w.to_vec(), offset: *offset };
            let mut means = dataset.sum(pass)?.added.remove(0);
            means.scale(1.0 / scatter.weight);
            let (mut step, level) = (means.row(0)[..w.len()].to_vec(), means[(0, w.len())]);
            let level = if intercept { level } else { 0.0 };
            add_scaled(&mut step, -level, &scatter.mean);
            add_scaled(&mut step, -ridge, w);
            inverse.apply(&mut step);
            if size(&step) >= last {
                break;
            }
            last = size(&step);
            add_scaled(w, 1.0, &step);
            *offset += level - dot(&step, &scatter.mean);
            if last * inverse.error <= 1e-16 * size(w) {
                break;
            }
        }
    }
    Ok(solution)
}

/// A sum and what rounding lost from it: about 32 digits.
#[derive(Clone, Copy, Default)]
struct Precise(f64, f64);

impl Precise {
    #[inline(always)]
    fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        let sum = self.0 + product;
        let part = sum - self.0;
        self.1 += (self.0 - (sum - part)) + (product - part) + a.mul_add(b, -product);
        self.0 = sum;
    }
}

impl Merge for Precise {
    fn merge(&mut self, later: Self) {
        self.add_product(later.0, 1.0);
        self.1 += later.1;
    }
}

/// The sums of (x − shift)·r and of r, side by side, for the residuals r of one output.
#[derive(Serialize, Deserialize)]
pub struct ResidualsPass {
    shift: Vec<f64>,
    output: usize,
    w: Vec<f64>,
    offset: f64,
}

impl Pass for ResidualsPass {
    const NAME: &str = "residuals";

    fn suits(&self, data: &Data) -> bool {
        [self.shift.len(), self.w.len()] == [data.x.columns(); 2] && self.output < data.target.width()
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        Ok(residual_sums(data, &self.shift, self.output, &self.w, self.offset))
    }
}

/// In doubled precision, from the inputs as they are stored.
fn residual_sums(data: &Data, shift: &[f64], output: usize, w: &[f64], offset: f64) -> Sums {
    let mut start = Precise(-offset, 0.0);
    shift.iter().zip(w).for_each(|(&shift, &w)| start.add_product(shift, w));
    let (sums, level) = sweep(data.rows(), block_rows(10 * data.x.row_length(), w.len()), |rows| {
        let (mut sums, mut level) = (vec![Precise::default(); w.len()], Precise::default());
        vectorized!(for i in rows {
            let mut residual = start;
            residual.add_product(data.target.get(i, output), 1.0);
            data.x.entries(i, |j, x| residual.add_product(x, -w[j]));
            let weighted = data.weight(i) * (residual.0 + residual.1);
            data.x.entries(i, |j, x| sums[j].add_product(x, weighted));
            level.add_product(weighted, 1.0);
        });
        (sums, level)
    });
    let centred = |(mut sum, &shift): (Precise, &f64)| {
        sum.add_product(-shift, level.0);
        sum.add_product(-shift, level.1);
        sum.0 + sum.1
    };
    vec![Grid::from(vec![sums.into_iter().zip(shift).map(centred).chain([level.0 + level.1]).collect()])].into()
}
