//! Cheap approximations to the inverse of a Hessian.

use minrisk_kernels::{
    math::{add_scaled, dot},
    parallel::{block_rows, fill},
    pool::in_pool,
};
use rayon::prelude::*;

use super::{Cholesky, EmpiricalRisk, MOST_PRODUCTS, hessian::Structure};
use crate::{error::Result, matrix::Grid};

/// A column depends on the others, as far as a Hessian can tell, if they leave less than this share of it.
pub const DEPENDENT: f64 = 1e-12;

impl Structure {
    /// The fullest structure that costs no more than the passes that it is likely to save.
    pub fn suiting(risk: &EmpiricalRisk, l2: f64) -> Self {
        let (k, d) = (risk.scores(), risk.columns());
        if k > 1 && k * d <= if l2 == 0.0 { 1500 } else { 200 } {
            Self::Full
        } else if k * d * d <= MOST_PRODUCTS && Self::Blocks.passes(risk) <= if l2 == 0.0 { 3000 } else { 250 } {
            Self::Blocks
        } else {
            Self::Diagonal
        }
    }

    /// Roughly what it costs to make, in passes.
    pub fn passes(self, risk: &EmpiricalRisk) -> usize {
        let (k, d) = (risk.scores(), risk.columns());
        let gram = budget(risk).min(risk.rows()) * risk.costs.gram + 8 * risk.rows();
        let cycles = match self {
            Self::Full => k * (k - 1) / 2 * gram + (k * d).pow(3) / 25,
            Self::Blocks => k * (gram + d.saturating_pow(3) / 25),
            Self::Diagonal => 0,
        };
        2 + cycles / (risk.rows() * risk.row_cost())
    }
}

/// How many rows a block of the Hessian is estimated from. All of them, where that costs only a few passes.
pub fn budget(risk: &EmpiricalRisk) -> usize {
    let affordable = 3 * risk.rows() * risk.row_cost() / (risk.scores() * risk.costs.gram);
    affordable.max(2000 + 4 * risk.columns())
}

/// An approximate inverse of the Hessian.
pub enum Preconditioner {
    Full(Cholesky),
    Blocks(Vec<Cholesky>),
    /// The inverse diagonal of the columns less their means, which would otherwise tie them all to the intercept.
    Diagonal {
        inverse: Grid,
        means: Grid,
    },
}

impl Preconditioner {
    pub fn new(risk: &EmpiricalRisk, w: &Grid, l2: f64, structure: Structure, budget: usize) -> Result<Self> {
        let (d, penalised) = (w.columns(), risk.penalised());
        let share = (budget as f64 / risk.rows() as f64).min(1.0);
        let mut matrices = risk.hessian(w, structure, share, l2)?;
        let exact = if structure == Structure::Diagonal || share < 1.0 {
            matrices.split_off(matrices.len() - 2)
        } else {
            vec![]
        };
        if structure == Structure::Diagonal {
            return Ok(Self::diagonal(risk, l2, &exact[0], &exact[1]));
        }
        let factor = |(first_class, matrix): (usize, Grid)| {
            let mut matrix = if structure == Structure::Full { pinned(matrix, w.rows()) } else { matrix };
            for j in 0..matrix.rows() {
                // A sample may miss a rare column.
                let exact = exact.first().map_or(0.0, |squares| squares[(first_class + j / d, j % d)]);
                let ridge = if j % d < penalised { l2 } else { 0.0 };
                matrix[(j, j)] = ridge + if matrix[(j, j)] < exact / 4.0 { exact } else { matrix[(j, j)] };
            }
            Cholesky::new(matrix, DEPENDENT)
        };
        let mut factors: Vec<Cholesky> = match matrices.len() {
            1 => vec![factor((0, matrices.remove(0)))],
            _ => in_pool(|| matrices.into_par_iter().enumerate().map(factor).collect()),
        };
        // Only all the rows can prove that a column is not needed.
        if share < 1.0 && factors.iter().any(|factor| factor.dependent().is_some()) {
            return Self::new(risk, w, l2, structure, usize::MAX);
        }
        Ok(if structure == Structure::Full { Self::Full(factors.remove(0)) } else { Self::Blocks(factors) })
    }

    fn diagonal(risk: &EmpiricalRisk, l2: f64, squares: &Grid, sums: &Grid) -> Self {
        let (k, d, penalised) = (sums.rows(), sums.columns(), risk.penalised());
        let total = |class| if penalised < d { sums[(class, penalised)] } else { 0.0 };
        let means =
            Grid::from_fn(k, d, |c, j| if j < penalised && total(c) > 0.0 { sums[(c, j)] / total(c) } else { 0.0 });
        let mut inverse = Grid::from_fn(k, d, |c, j| {
            (squares[(c, j)] - means[(c, j)] * sums[(c, j)]).max(1e-9 * squares[(c, j)]) + l2 * f64::from(j < penalised)
        });
        for class in 0..k {
            let row = inverse.row_mut(class);
            // With more columns than rows, the answer lies in the span of the rows. Steps stay near it if all but the
            // largest columns are scaled alike.
            if l2 > 0.0 && penalised > risk.rows() {
                let floor = 2.0 * *row.to_vec().select_nth_unstable_by(d / 2, f64::total_cmp).1;
                row[..penalised].iter_mut().for_each(|curvature| *curvature = curvature.max(floor));
            }
            row.iter_mut().for_each(|value| *value = if *value > 0.0 { 1.0 / *value } else { 0.0 });
        }
        Self::Diagonal { inverse, means }
    }

    /// Whether it leaves some coefficient where it is.
    pub fn freezes(&self, columns: usize) -> bool {
        match self {
            Self::Full(factor) => (0..columns).any(|j| !factor.keeps(j)),
            Self::Blocks(factors) => factors.iter().any(|factor| (0..columns).any(|j| !factor.keeps(j))),
            Self::Diagonal { inverse, .. } => inverse.iter().flatten().any(|&inverse| inverse == 0.0),
        }
    }

    /// About H⁻¹·gradient.
    pub fn apply(&self, gradient: &Grid) -> Grid {
        let (k, d) = (gradient.rows(), gradient.columns());
        let mut step = match self {
            Self::Full(factor) => {
                let mut step = gradient.to_vec();
                factor.solve(&mut step);
                Grid::from_rows(&step, k, d)
            }
            Self::Blocks(factors) => {
                let mut step = gradient.clone();
                let (values, stride) = step.at_mut(0, 0);
                fill(values, stride, block_rows(d * d, 0), |classes, part| {
                    classes
                        .zip(part.chunks_exact_mut(stride))
                        .for_each(|(class, row)| factors[class].solve(&mut row[..d]));
                });
                step
            }
            Self::Diagonal { inverse, means } => {
                let mut step = gradient.clone();
                for (class, (inverse, means)) in inverse.iter().zip(means.iter()).enumerate() {
                    let step = step.row_mut(class);
                    add_scaled(step, -gradient[(class, d - 1)], means);
                    step.iter_mut().zip(inverse).for_each(|(step, inverse)| *step *= inverse);
                    step[d - 1] -= dot(step, means);
                }
                step
            }
        };
        centre_classes(&mut step, 0..d);
        step
    }
}

/// Softmax ignores what all classes share. Adding curvature there changes no step that sums to 0 over the classes.
fn pinned(mut hessian: Grid, k: usize) -> Grid {
    let d = hessian.rows() / k;
    for j in 0..d {
        let typical =
            (0..k).map(|class| hessian[(class * d + j, class * d + j)]).fold(f64::INFINITY, f64::min) / k as f64;
        (0..k * k).for_each(|pair| hessian[(pair / k * d + j, pair % k * d + j)] += typical);
    }
    hessian
}

/// Makes these columns of softmax coefficients sum to 0 over the classes.
pub fn centre_classes(w: &mut Grid, columns: std::ops::Range<usize>) {
    let k = w.rows();
    for j in columns.filter(|_| k > 1) {
        let mean = (0..k).map(|class| w[(class, j)]).sum::<f64>() / k as f64;
        (0..k).for_each(|class| w[(class, j)] -= mean);
    }
}
