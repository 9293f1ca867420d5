//! The linear program of quantile regression: an interior point method (Frisch–Newton) that finishes at a vertex.

use minrisk_kernels::{
    math::{add_scaled, dot, sum_pairs},
    parallel::{block_rows, sweep},
    pool::checkpoint,
    vectorized,
};

use super::{Cholesky, Outcome};
use crate::matrix::{Design, Grid, Matrix};

/// Minimise Σ pinball(y − A·w), with each column of A scaled to unit length.
pub struct Program {
    a: Design<'static>,
    y: Vec<f64>,
    scales: Vec<f64>,
    quantile: f64,
}

impl Program {
    pub fn new(mut a: Vec<f64>, y: Vec<f64>, d: usize, quantile: f64) -> Self {
        let mut scales = vec![0.0; d];
        a.chunks_exact(d).for_each(|row| scales.iter_mut().zip(row).for_each(|(sum, x)| *sum += x * x));
        scales.iter_mut().for_each(|scale| *scale = if *scale > 0.0 { scale.sqrt().recip() } else { 0.0 });
        a.chunks_exact_mut(d).for_each(|row| row.iter_mut().zip(&scales).for_each(|(x, scale)| *x *= scale));
        let a = Matrix::by_rows(a, d).expect("whole rows");
        Self { a: Design::new(&a, false), y, scales, quantile }
    }

    /// A·w.
    fn times(&self, w: &[f64]) -> Vec<f64> {
        self.a.scores(&Grid::from_rows(w, 1, w.len()), |_, _| ())
    }

    /// Aᵀ·v.
    fn transposed_times(&self, v: &[f64]) -> Vec<f64> {
        let d = self.scales.len();
        let sum = sweep(v.len(), block_rows(2 * self.a.costs().product, d), |block| {
            let (mut sum, mut part) = (Grid::zeros(1, d), Grid::zeros(1, self.a.tile_rows()));
            self.a.tiles(block, |rows, tile| {
                part.row_mut(0)[..rows.len()].copy_from_slice(&v[rows]);
                tile.add_product(&part, &mut sum);
            });
            sum
        });
        sum.to_vec()
    }

    pub fn solve(&self, exactly: bool) -> (Vec<f64>, Outcome) {
        let (mut w, outcome) = self.interior(if exactly { 1e-13 } else { 1e-4 });
        if exactly {
            self.move_to_vertex(&mut w);
            // What rounding leaves of a coefficient that the vertex sets to 0.
            let tiny =
                1e-13 * dot(&self.y, &self.y).sqrt().min(dot(&w, &w).sqrt().max(1e-3 * dot(&self.y, &self.y).sqrt()));
            w.iter_mut().filter(|w| w.abs() < tiny).for_each(|w| *w = 0.0);
        }
        (w.iter().zip(&self.scales).map(|(w, scale)| w * scale).collect(), outcome)
    }

    /// Mehrotra's predictor and corrector on the dual: maximise y·p with Aᵀ·p = (1 − τ)·Aᵀ·1 and p + q = 1, p, q ≥ 0.
    /// The residuals are u − v, and at the optimum p·v = q·u = 0.
    fn interior(&self, tolerance: f64) -> (Vec<f64>, Outcome) {
        let (n, tau) = (self.y.len(), self.quantile);
        let mut w = self.transposed_times(&self.y);
        Cholesky::new(self.a.gram(None), 1e-14).solve(&mut w);
        let residuals: Vec<f64> = self.times(&w).iter().zip(&self.y).map(|(fit, y)| y - fit).collect();
        let typical = residuals.iter().map(|r| r.abs()).sum::<f64>() / n as f64;
        let (mut p, mut q) = (vec![1.0 - tau; n], vec![tau; n]);
        let (mut u, mut v): (Vec<f64>, Vec<f64>) =
            residuals.iter().map(|r| (r.max(0.0) + 0.2 * typical, (-r).max(0.0) + 0.2 * typical)).unzip();
        let floor = 1e-16 * self.y.iter().map(|y| y.abs()).sum::<f64>();
        let mut outcome = Outcome { unconverged: true, ..Outcome::default() };
        let [mut weights, mut right, mut dp, mut du, mut dv] = [(); 5].map(|()| vec![0.0; n]);
        while outcome.iterations < 200 {
            checkpoint();
            outcome.iterations += 1;
            let (gap, loss) = (
                dot(&p, &v) + dot(&q, &u),
                vectorized!(sum_pairs(&u, &v, |u, v| (tau * (u - v)).max((1.0 - tau) * (v - u)))),
            );
            if gap <= tolerance * loss + floor {
                outcome.unconverged = false;
                break;
            }
            let (p_, q_, u_, v_) = (&p[..n], &q[..n], &u[..n], &v[..n]);
            vectorized!(
                weights
                    .iter_mut()
                    .enumerate()
                    .for_each(|(i, weight)| *weight = p_[i] * q_[i] / (v_[i] * q_[i] + u_[i] * p_[i]))
            );
            let factor = Cholesky::new(self.a.gram(Some(&weights)), 1e-15);
            let (mut centring, mut step, mut lengths) = (0.0, vec![], (0.0, 0.0));
            [&mut dp, &mut du, &mut dv].into_iter().for_each(|change| change.fill(0.0));
            for corrector in [false, true] {
                let (weights, right, dp, du, dv) =
                    (&weights[..n], &mut right[..n], &mut dp[..n], &mut du[..n], &mut dv[..n]);
                // What u and v must change by if p stays, to bring each product to the centring value.
                vectorized!(for i in 0..n {
                    (du[i], dv[i]) =
                        ((centring + dp[i] * du[i]) / q_[i] - u_[i], (centring - dp[i] * dv[i]) / p_[i] - v_[i]);
                    right[i] = weights[i] * (dv[i] - du[i]);
                });
                step = self.transposed_times(right);
                factor.solve(&mut step);
                let moves = &self.times(&step)[..n];
                let (mut primal, mut dual) = ([0.0f64; 8], [0.0f64; 8]);
                vectorized! {
                    for i in 0..n {
                        dp[i] = right[i] - weights[i] * moves[i];
                        let (of_p, of_q) = (dp[i] / p_[i], dp[i] / q_[i]);
                        du[i] += u_[i] * of_q;
                        dv[i] -= v_[i] * of_p;
                        right[i] = larger(of_q, -of_p);
                    }
                    right.chunks(8).for_each(|eight| primal.iter_mut().zip(eight).for_each(|(top, &x)| *top = larger(*top, x)));
                    (0..n).for_each(|i| right[i] = larger(-du[i] / u_[i], -dv[i] / v_[i]));
                    right.chunks(8).for_each(|eight| dual.iter_mut().zip(eight).for_each(|(top, &x)| *top = larger(*top, x)));
                }
                let length = |tops: [f64; 8]| (0.9995 / tops.into_iter().fold(0.0, f64::max)).min(1.0);
                lengths = (length(primal), length(dual));
                if !corrector {
                    let (a, b) = lengths;
                    let after = gap
                        + a * (dot(dp, v_) - dot(dp, u_))
                        + b * (dot(p_, dv) + dot(q_, du))
                        + a * b * (dot(dp, dv) - dot(dp, du));
                    centring = (after.max(0.0) / gap).powi(3) * gap / (2 * n) as f64;
                }
            }
            if !dot(&step, &step).is_finite() {
                outcome.unconverged = gap > 1e-8 * loss;
                break;
            }
            add_scaled(&mut p, lengths.0, &dp);
            add_scaled(&mut q, -lengths.0, &dp);
            add_scaled(&mut u, lengths.1, &du);
            add_scaled(&mut v, lengths.1, &dv);
            add_scaled(&mut w, lengths.1, &step);
        }
        (w, outcome)
    }

    /// Moves downhill or level until as many residuals are 0 as the columns allow.
    fn move_to_vertex(&self, w: &mut [f64]) {
        let d = w.len();
        let mut residuals: Vec<f64> = self.times(w).iter().zip(&self.y).map(|(fit, y)| y - fit).collect();
        let signs: Vec<f64> = residuals.iter().map(|&r| if r > 0.0 { 1.0 } else { -1.0 }).collect();
        let pulls: Vec<f64> = signs.iter().map(|sign| self.quantile - f64::from(*sign < 0.0)).collect();
        let (downhill, mut held) = (self.transposed_times(&pulls), vec![false; signs.len()]);
        let norms: Vec<f64> = (0..signs.len()).map(|i| self.a.x.sum_with(i, w, |x, _| x * x).sqrt()).collect();
        // Directions that leave the out-of-fold rows' residuals at 0.
        let mut free: Vec<Vec<f64>> = (0..d).map(|j| (0..d).map(|k| f64::from(j == k)).collect()).collect();
        while let Some(direction) = free.last() {
            checkpoint();
            let (moves, length) = (self.times(direction), dot(direction, direction).sqrt());
            let nearest = |sign: f64| {
                let blocks = |&i: &usize| !held[i] && sign * moves[i] * signs[i] > 1e-9 * length * norms[i];
                (0..moves.len())
                    .filter(blocks)
                    .map(|i| (i, residuals[i] / moves[i]))
                    .min_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)))
            };
            let sign = if dot(&downhill, direction) >= 0.0 { 1.0 } else { -1.0 };
            let Some((i, distance)) = nearest(sign).or_else(|| nearest(-sign)) else {
                free.pop();
                continue;
            };
            add_scaled(w, distance, direction);
            add_scaled(&mut residuals, -distance, &moves);
            held[i] = true;
            let row = self.a.x.row(i);
            let pivot =
                (0..free.len()).max_by(|&a, &b| dot(&free[a], &row).abs().total_cmp(&dot(&free[b], &row).abs()));
            let pivot = free.swap_remove(pivot.expect("a direction is free"));
            for direction in &mut free {
                let share = dot(direction, &row) / dot(&pivot, &row);
                add_scaled(direction, -share, &pivot);
            }
        }
    }
}

/// Unlike `f64::max`, this is one vector instruction.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
