//! Softmax regression on wide sparse rows, by ascent of the dual one row at a time (Shalev-Shwartz and Zhang, 2013).
//!
//! With αᵢ = yᵢ − pᵢ and sᵢ a row's share of the weight, W = Σᵢ sᵢ·αᵢ·xᵢᵀ/l2. Each step solves for one row's pᵢ, and
//! touches only its columns. The intercept's column is let off the penalty by the method of multipliers.

use super::{Outcome, Stop, least_squares::Solution};
use crate::{
    data::Data,
    matrix::{
        Grid,
        kernels::{
            math::{exp, ln_1p, sum_pairs},
            vectorized,
        },
    },
    random::shuffled,
    threads::checkpoint,
};

/// The duality gap, as a share of the objective, below which held-out rows cannot tell two fits apart.
const GAP: f64 = 3e-3;
/// The square of the intercept's column, as a share of that of a row.
const ONES: f64 = 0.05;

/// The fits under each L2 penalty in turn. `codes` count the `k` classes that have rows.
pub fn softmax(data: &Data, (codes, k): (&[u32], usize), penalties: &[f64], stop: Stop) -> Vec<(Solution, Outcome)> {
    let (x, total, stride) = (&data.x, data.total_weight(), k.next_multiple_of(16));
    let square = |i: usize| {
        let mut sum = 0.0;
        x.entries(i, |_, x| sum += x * x);
        sum
    };
    let squares: Vec<f64> = (0..x.rows()).map(square).collect();
    let ones = ONES * squares.iter().sum::<f64>().max(1e-100) / x.rows() as f64;
    // Column after column, so that a value meets all its classes' coefficients at once.
    let (mut w, mut duals) = (vec![0f32; x.columns() * stride], vec![0.0; x.rows() * k]);
    let (mut intercepts, mut excess) = (vec![0.0; k], vec![0.0; k]);
    let (mut sums, mut scores, mut p) = (vec![0f32; stride], vec![0.0; k], vec![0.0; k]);
    let (mut last, mut seed) = (0.0, 0);
    let solve = |&l2: &f64| {
        // The same W under a lower penalty.
        duals.iter_mut().for_each(|dual| *dual *= f64::min(l2 / last, 1.0));
        w.iter_mut().for_each(|w| *w *= f64::min(last / l2, 1.0) as f32);
        excess.iter_mut().for_each(|excess| *excess *= f64::min(last / l2, 1.0));
        let mut outcome = Outcome { unconverged: true, ..Outcome::default() };
        while outcome.unconverged && outcome.iterations < stop.iterations {
            checkpoint();
            let (mut gap, mut loss, order) = (0.0, 0.0, shuffled(x.rows(), seed));
            vectorized!(for &i in &order {
                let (i, class) = (i as usize, codes[i as usize] as usize);
                let (share, dual) = (data.weight(i) / total, &mut duals[i * k..][..k]);
                sums.fill(0.0);
                x.entries(
                    i,
                    #[inline(always)]
                    |j, x| add_scaled(&mut sums, x as f32, &w[j * stride..][..stride]),
                );
                for c in 0..k {
                    (scores[c], p[c]) =
                        (f64::from(sums[c]) + intercepts[c], (f64::from(c == class) - dual[c]).max(0.0));
                }
                let top = scores.iter().fold(f64::MIN, |top, &score| if score > top { score } else { top });
                let level = top + sum_pairs(&scores, &scores, |score, _| exp(score - top)).ln();
                // A row's part of the gap is KL(p ‖ softmax).
                gap += share * sum_pairs(&p, &scores, |p, score| p * (ln(p) + level - score));
                loss += share * (level - scores[class]);
                let reach = share / l2;
                best_probabilities(&mut scores, &mut p, reach * (squares[i] + ones), level);
                for c in 0..k {
                    let step = f64::from(c == class) - p[c] - dual[c];
                    dual[c] += step;
                    intercepts[c] += reach * ones * step;
                    excess[c] += reach * ones * step;
                    sums[c] = if step.abs() > 1e-20 { (reach * step) as f32 } else { 0.0 };
                }
                x.entries(
                    i,
                    #[inline(always)]
                    |j, x| add_scaled(&mut w[j * stride..][..stride], x as f32, &sums),
                );
            });
            intercepts.iter_mut().zip(&excess).for_each(|(intercept, excess)| *intercept += excess);
            let penalty = l2 / 2.0 * vectorized!(sum_pairs(&w, &w, |a, b| f64::from(a * b)));
            outcome =
                Outcome { iterations: outcome.iterations + 1, unconverged: gap > GAP * (loss + penalty), ..outcome };
            seed += 1;
        }
        last = l2;
        let w = Grid::from_fn(k, x.columns(), |class, j| w[j * stride + class].into());
        (Solution { centre: vec![0.0; x.columns()], w, offsets: intercepts.clone() }, outcome)
    };
    penalties.iter().map(solve).collect()
}

/// Replaces p by the solution of new = softmax(scores − q·(new − p)), and spoils the scores.
///
/// That is new = ω(scores + q·p + ln q − level)/q, with Wright's ω + ln ω = x. Their sum is convex in the level.
#[inline(always)]
fn best_probabilities(scores: &mut [f64], p: &mut [f64], q: f64, mut level: f64) {
    let log_q = q.ln();
    scores.iter_mut().zip(&*p).for_each(|(score, p)| *score += q * p + log_q);
    for _ in 0..30 {
        for (p, score) in p.iter_mut().zip(&*scores) {
            let x = (score - level).max(-200.0);
            // Winitzki's approximation, and one step of Newton's method.
            let soft = x.max(0.0) + ln_1p(exp(-x.abs()));
            let near = soft * (1.0 - ln_1p(soft) / (2.0 + soft));
            *p = near * (1.0 + x - ln(near)) / (1.0 + near);
        }
        let (sum, slope) = (sum_pairs(p, p, |omega, _| omega), sum_pairs(p, p, |omega, _| omega / (1.0 + omega)));
        p.iter_mut().for_each(|p| *p /= sum);
        if (sum - q).abs() < 1e-3 * slope {
            break;
        }
        level += ((sum - q) / slope).max(-5.0 - q);
    }
}

#[inline(always)]
fn ln(x: f64) -> f64 {
    let size = ln_1p(x.max(1.0 / x.max(1e-300)) - 1.0);
    if x < 1.0 { -size } else { size }
}

#[inline(always)]
fn add_scaled(y: &mut [f32], factor: f32, x: &[f32]) {
    for (y, x) in y.as_chunks_mut::<16>().0.iter_mut().zip(x.as_chunks::<16>().0) {
        *y = std::array::from_fn(|lane| y[lane] + factor * x[lane]);
    }
}
