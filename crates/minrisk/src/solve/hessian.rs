//! The Hessian of an objective, and cheap approximations to its inverse.

use super::{Cholesky, Objective, objective::Curvature};
use crate::{
    matrix::{
        Grid,
        kernels::math::{add_scaled, dot},
    },
    pass::each,
};

/// A column depends on the others, as far as a Hessian can tell, if they leave less than this share of it.
pub const DEPENDENT: f64 = 1e-12;

/// How much of the Hessian to keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Full,
    /// One block for each score.
    Blocks,
    Diagonal,
}

impl Form {
    /// The fullest form that costs no more than the passes that it is likely to save.
    pub fn suiting(objective: &Objective, l2: f64) -> Self {
        let (k, d) = (objective.scores(), objective.design.columns());
        if k > 1 && k * d <= if l2 == 0.0 { 1500 } else { 200 } {
            Self::Full
        } else if k * d * d <= 30_000_000 && Self::Blocks.passes(objective) <= if l2 == 0.0 { 3000 } else { 250 } {
            Self::Blocks
        } else {
            Self::Diagonal
        }
    }

    /// Roughly what it costs to make, in passes.
    pub fn passes(self, objective: &Objective) -> usize {
        let (k, design) = (objective.scores(), &objective.design);
        let (d, gram) =
            (design.columns(), budget(objective).min(design.rows()) * design.gram_cost() + 8 * design.rows());
        let cycles = match self {
            Self::Full => k * (k - 1) / 2 * gram + (k * d).pow(3) / 25,
            Self::Blocks => k * (gram + d.saturating_pow(3) / 25),
            Self::Diagonal => 0,
        };
        2 + cycles / (design.rows() * objective.row_cost())
    }
}

/// How many rows a block of the Hessian is estimated from. All of them, where that costs only a few passes.
pub fn budget(objective: &Objective) -> usize {
    let design = &objective.design;
    let affordable = 3 * design.rows() * objective.row_cost() / (objective.scores() * design.gram_cost());
    affordable.max(2000 + 4 * design.columns())
}

/// The Hessian of the mean loss at `w`, over the coefficients row after row.
pub fn exact_hessian(objective: &Objective, w: &Grid) -> Grid {
    full(&objective.curvature(w), usize::MAX)
}

/// The same from a sample. For softmax it is Σ over pairs of classes of (eₐ − e_b)(eₐ − e_b)ᵀ ⊗ Σ pₐ·p_b·x·xᵀ.
pub fn full(curvature: &Curvature, budget: usize) -> Grid {
    let (k, d) = (curvature.objective.scores(), curvature.objective.design.columns());
    if k == 1 {
        return curvature.block(0, 0, budget);
    }
    let pairs: Vec<(usize, usize)> = (0..k).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let mut hessian = Grid::zeros(k * d, k * d);
    for (block, &(a, b)) in each(pairs.len(), |at| curvature.block(pairs[at].0, pairs[at].1, budget)).iter().zip(&pairs)
    {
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
    pub fn new(objective: &Objective, w: &Grid, l2: f64, form: Form, budget: usize) -> Self {
        let (curvature, d, penalised) = (objective.curvature(w), w.columns(), objective.design.x.columns());
        let ridge = |j: usize| if j % d < penalised { l2 } else { 0.0 };
        let exact = (form == Form::Diagonal || budget < objective.design.rows()).then(|| curvature.diagonal());
        let factor = |first_class: usize, matrix: &dyn Fn(usize) -> Grid| {
            let attempt = |budget: usize| {
                let mut matrix = matrix(budget);
                for j in 0..matrix.rows() {
                    // A sample may miss a rare column.
                    let exact = exact.as_ref().map_or(0.0, |exact| exact.0[(first_class + j / d, j % d)]);
                    matrix[(j, j)] = ridge(j) + if matrix[(j, j)] < exact / 4.0 { exact } else { matrix[(j, j)] };
                }
                Cholesky::new(matrix, DEPENDENT)
            };
            let factor = attempt(budget);
            // Only all the rows can prove that a column is not needed.
            if exact.is_some() && factor.dependent().is_some() { attempt(usize::MAX) } else { factor }
        };
        match (form, &exact) {
            (Form::Diagonal, Some((squares, sums))) => {
                let total = |class| if penalised < d { sums[(class, penalised)] } else { 0.0 };
                let is_centred = |class, j| j < penalised && total(class) > 0.0;
                let means =
                    Grid::from_fn(w.rows(), d, |c, j| if is_centred(c, j) { sums[(c, j)] / total(c) } else { 0.0 });
                let mut inverse = Grid::from_fn(w.rows(), d, |c, j| {
                    (squares[(c, j)] - means[(c, j)] * sums[(c, j)]).max(1e-9 * squares[(c, j)]) + ridge(j)
                });
                for class in 0..w.rows() {
                    let row = inverse.row_mut(class);
                    // With more columns than rows, the answer lies in the span of the rows. Steps stay near it if all
                    // but the largest columns are scaled alike.
                    if l2 > 0.0 && penalised > objective.design.rows() {
                        let floor = 2.0 * *row.to_vec().select_nth_unstable_by(d / 2, f64::total_cmp).1;
                        row[..penalised].iter_mut().for_each(|curvature| *curvature = curvature.max(floor));
                    }
                    row.iter_mut().for_each(|value| *value = if *value > 0.0 { 1.0 / *value } else { 0.0 });
                }
                Self::Diagonal { inverse, means }
            }
            (Form::Full, _) => Self::Full(factor(0, &|budget| pinned(full(&curvature, budget), w.rows()))),
            _ => Self::Blocks(each(w.rows(), |class| factor(class, &|budget| curvature.block(class, class, budget)))),
        }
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
                crate::pass::fill(values, stride, crate::pass::block_rows(d * d, 0), |classes, part| {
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
