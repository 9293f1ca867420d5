//! The Hessian of an objective, and cheap approximations to its inverse.

use rayon::prelude::*;

use super::{Cholesky, MOST_PRODUCTS, Objective, objective::Curvature};
use crate::{
    matrix::{
        Grid,
        kernels::math::{add_scaled, dot},
    },
    pass::{Merge, each, pieces},
    threads::parallel,
    whole::{Form, Pass},
};

/// A column depends on the others, as far as a Hessian can tell, if they leave less than this share of it.
pub const DEPENDENT: f64 = 1e-12;

impl Form {
    /// The fullest form that costs no more than the passes that it is likely to save.
    pub fn suiting(objective: &Objective, l2: f64) -> Self {
        let (k, d) = (objective.scores(), objective.design.columns());
        if k > 1 && k * d <= if l2 == 0.0 { 1500 } else { 200 } {
            Self::Full
        } else if k * d * d <= MOST_PRODUCTS && Self::Blocks.passes(objective) <= if l2 == 0.0 { 3000 } else { 250 } {
            Self::Blocks
        } else {
            Self::Diagonal
        }
    }

    /// Roughly what it costs to make, in passes.
    pub fn passes(self, objective: &Objective) -> usize {
        let (k, design) = (objective.scores(), &objective.design);
        let (d, gram) =
            (design.columns(), budget(objective).min(objective.rows()) * design.gram_cost() + 8 * objective.rows());
        let cycles = match self {
            Self::Full => k * (k - 1) / 2 * gram + (k * d).pow(3) / 25,
            Self::Blocks => k * (gram + d.saturating_pow(3) / 25),
            Self::Diagonal => 0,
        };
        2 + cycles / (objective.rows() * objective.row_cost())
    }
}

/// How many rows a block of the Hessian is estimated from. All of them, where that costs only a few passes.
pub fn budget(objective: &Objective) -> usize {
    let design = &objective.design;
    let affordable = 3 * objective.rows() * objective.row_cost() / (objective.scores() * design.gram_cost());
    affordable.max(2000 + 4 * design.columns())
}

/// The Hessian of the mean loss at `w`, over the coefficients row after row.
pub fn exact_hessian(objective: &Objective, w: &Grid) -> Grid {
    hessian(objective, w, Form::Full, 1.0).remove(0)
}

/// The matrices of this form, each from about this share of the rows. Unless they are exact, the two grids of the
/// exact diagonal follow.
pub fn hessian(objective: &Objective, w: &Grid, form: Form, share: f64) -> Vec<Grid> {
    let scaled = |mut grids: Vec<Grid>, weight: f64| {
        grids.iter_mut().for_each(|grid| grid.scale(weight / objective.total_weight));
        grids
    };
    if let Some((whole, training)) = &objective.whole {
        let (frame, training) = (objective.frame(), training.clone());
        return scaled((whole.ask)(Pass::Hessian { frame, training, w: w.clone(), form, share }).added, 1.0);
    }
    let of_rows = |objective: &Objective| {
        let (curvature, budget) = (objective.curvature(w), (share * objective.rows() as f64).ceil() as usize);
        let mut grids = match form {
            Form::Full => vec![full(&curvature, budget)],
            Form::Blocks => each(w.rows(), |class| curvature.block(class, class, budget)),
            Form::Diagonal => vec![],
        };
        if form == Form::Diagonal || share < 1.0 {
            grids.extend(<[Grid; 2]>::from(curvature.diagonal()));
        }
        grids
    };
    // A slab at a time, so that the rows' probabilities stay small beside the rows themselves.
    let (n, k) = (objective.rows(), w.rows());
    let slab =
        (n * objective.design.x.row_length() / (16 * (k + 2))).max((1 << 20) / (k + 2)).max(w.columns().pow(2) / 4);
    if n <= slab {
        return of_rows(objective);
    }
    let slabs = pieces(0..n, n.div_ceil(n.div_ceil(slab))).map(|rows| {
        let part = objective.select(&rows.map(|i| i as u32).collect::<Vec<_>>());
        scaled(of_rows(&part), part.total_weight)
    });
    let add = |mut all: Vec<Grid>, later| {
        all.merge(later);
        all
    };
    slabs.reduce(add).expect("a slab")
}

/// For softmax it is Σ over pairs of classes of (eₐ − e_b)(eₐ − e_b)ᵀ ⊗ Σ pₐ·p_b·x·xᵀ.
fn full(curvature: &Curvature, budget: usize) -> Grid {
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
        let (d, penalised) = (w.columns(), objective.design.x.columns());
        let share = (budget as f64 / objective.rows() as f64).min(1.0);
        let mut matrices = hessian(objective, w, form, share);
        let exact = if form == Form::Diagonal || share < 1.0 { matrices.split_off(matrices.len() - 2) } else { vec![] };
        if form == Form::Diagonal {
            return Self::diagonal(objective, l2, &exact[0], &exact[1]);
        }
        let factor = |(first_class, matrix): (usize, Grid)| {
            let mut matrix = if form == Form::Full { pinned(matrix, w.rows()) } else { matrix };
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
            _ => parallel(|| matrices.into_par_iter().enumerate().map(factor).collect()),
        };
        // Only all the rows can prove that a column is not needed.
        if share < 1.0 && factors.iter().any(|factor| factor.dependent().is_some()) {
            return Self::new(objective, w, l2, form, usize::MAX);
        }
        if form == Form::Full { Self::Full(factors.remove(0)) } else { Self::Blocks(factors) }
    }

    fn diagonal(objective: &Objective, l2: f64, squares: &Grid, sums: &Grid) -> Self {
        let (k, d, penalised) = (sums.rows(), sums.columns(), objective.design.x.columns());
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
            if l2 > 0.0 && penalised > objective.rows() {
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
