//! A quadratic plus an L1 penalty: coordinate descent finds the support, and a Newton step on it finishes exactly.

use minrisk_kernels::{math::add_scaled, pool::checkpoint};

use super::{Cholesky, Penalty, preconditioner::DEPENDENT};
use crate::matrix::Grid;

/// The matrix H of a quadratic, with a running product H·Δ.
pub trait Quadratic {
    fn diagonal(&self, j: usize) -> f64;
    /// (H·Δ)ⱼ.
    fn bend(&self, j: usize) -> f64;
    /// Δⱼ += by.
    fn step(&mut self, j: usize, by: f64);
    /// The lower triangle of H on these coordinates.
    fn restricted(&self, coordinates: &[usize]) -> Grid;
    /// Roughly how many sweeps an exact solve on a support of this size costs.
    fn sweeps_per_solve(&self, support: usize) -> usize;
}

/// H, stored whole.
pub struct Stored<'a> {
    matrix: &'a Grid,
    product: Vec<f64>,
}

impl<'a> Stored<'a> {
    pub fn new(matrix: &'a Grid) -> Self {
        Self { matrix, product: vec![0.0; matrix.rows()] }
    }
}

impl Quadratic for Stored<'_> {
    fn diagonal(&self, j: usize) -> f64 {
        self.matrix[(j, j)]
    }

    fn bend(&self, j: usize) -> f64 {
        self.product[j]
    }

    fn step(&mut self, j: usize, by: f64) {
        add_scaled(&mut self.product, by, self.matrix.row(j));
    }

    fn restricted(&self, coordinates: &[usize]) -> Grid {
        Grid::from_fn(coordinates.len(), coordinates.len(), |a, b| self.matrix[(coordinates[a], coordinates[b])])
    }

    fn sweeps_per_solve(&self, support: usize) -> usize {
        4 + support / 16
    }
}

/// Minimises gradients·Δ + ½Δᵀ·H·Δ + penalty(w + Δ), where `gradients` leave the penalty out.
pub struct Descent<'a, Q> {
    pub quadratic: Q,
    pub gradients: &'a [f64],
    /// That on each coordinate.
    pub penalty: &'a dyn Fn(usize) -> Penalty,
}

impl<Q: Quadratic> Descent<'_, Q> {
    /// Moves `w` until no coordinate gains more than `tolerance`. Returns the sweeps taken, if they were enough.
    pub fn run(&mut self, w: &mut [f64], tolerance: f64, most_sweeps: usize) -> Option<usize> {
        let (mut since_solve, mut solved) = (0, false);
        for sweeps in 1..=most_sweeps {
            checkpoint();
            let (gain, same_support) = self.sweep(w);
            let (cost, settled) =
                (self.quadratic.sweeps_per_solve(w.iter().filter(|&&w| w != 0.0).count()), gain <= tolerance);
            since_solve += 1;
            // Small steps prove nothing on correlated columns, so an affordable exact solve has the last word.
            if settled && ((solved && same_support) || cost > 20 + 4 * sweeps) {
                return Some(sweeps);
            }
            solved = settled || since_solve >= cost;
            if solved {
                self.solve_on_support(w);
                since_solve = 0;
            }
        }
        None
    }

    fn penalty(&self, j: usize) -> Penalty {
        (self.penalty)(j)
    }

    /// Returns the summed gain, and whether the support stayed as it was.
    fn sweep(&mut self, w: &mut [f64]) -> (f64, bool) {
        let (mut gain, mut same_support) = (0.0, true);
        for (j, w) in w.iter_mut().enumerate() {
            let (penalty @ Penalty { l1, l2, .. }, curvature) = (self.penalty(j), self.quadratic.diagonal(j));
            let pull = curvature * *w - self.gradients[j] - self.quadratic.bend(j);
            let size = penalty.allowed_pull(pull) - l1;
            // A pull that ties with the penalty to rounding leaves an exact zero.
            let best =
                if size > 1e-13 * l1 && curvature + l2 > 0.0 { size.copysign(pull) / (curvature + l2) } else { 0.0 };
            if best != *w {
                self.quadratic.step(j, best - *w);
                gain += 0.5 * (curvature + l2) * (best - *w).powi(2);
                same_support &= (best == 0.0) == (*w == 0.0) || size.abs() <= 1e-9 * l1;
                *w = best;
            }
        }
        (gain, same_support)
    }

    /// The minimum with the signs held. A coefficient that reaches 0 on the way stays there.
    fn solve_on_support(&mut self, w: &mut [f64]) {
        let support: Vec<usize> = (0..w.len()).filter(|&j| w[j] != 0.0).collect();
        let mut matrix = self.quadratic.restricted(&support);
        for (at, &j) in support.iter().enumerate() {
            // Along dependent columns the penalty alone gradients. Damping turns that into a long step, which a zero ends.
            matrix[(at, at)] = matrix[(at, at)] * (1.0 + 10.0 * DEPENDENT) + self.penalty(j).l2;
        }
        let mut factor = Cholesky::new(matrix, DEPENDENT);
        // The second whole step makes up for the damping of the first.
        while !(0..2).all(|_| self.newton_step(&factor, &support, w)) {
            checkpoint();
            let ended: Vec<usize> =
                (0..support.len()).filter(|&at| w[support[at]] == 0.0 && factor.keeps(at)).collect();
            ended.into_iter().for_each(|at| factor.remove(at));
        }
    }

    /// Cut short where a coefficient reaches 0. Returns whether it was whole.
    fn newton_step(&mut self, factor: &Cholesky, support: &[usize], w: &mut [f64]) -> bool {
        let downhill = |&j: &usize| {
            let Penalty { l1, l2, .. } = self.penalty(j);
            -(self.gradients[j] + self.quadratic.bend(j) + l2 * w[j] + l1 * w[j].signum())
        };
        let mut step: Vec<f64> = support.iter().map(downhill).collect();
        factor.solve(&mut step);
        let reach = |(&j, step): (&usize, &f64)| {
            if w[j] * step < 0.0 && !self.penalty(j).is_smooth() { -w[j] / step } else { f64::INFINITY }
        };
        let reaches: Vec<f64> = support.iter().zip(&step).map(reach).collect();
        let length = reaches.iter().copied().fold(1.0, f64::min);
        for ((&j, step), reach) in support.iter().zip(step).zip(reaches).filter(|((_, step), _)| *step != 0.0) {
            let by = if reach <= length { -w[j] } else { length * step };
            self.quadratic.step(j, by);
            w[j] += by;
        }
        length == 1.0
    }
}
