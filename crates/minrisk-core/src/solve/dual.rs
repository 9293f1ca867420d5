//! Logistic, softmax and ridge on wide sparse rows, by ascent of the dual one row at a time (Shalev-Shwartz and Zhang, 2013).
//!
//! With αᵢ a row's residuals and sᵢ its share of the weight, W = Σᵢ sᵢ·αᵢ·xᵢᵀ/l2. Each step solves for one row's αᵢ, and
//! touches only its columns. The intercept's column is let off the penalty by the method of multipliers.

use minrisk_kernels::{
    math::{exp, ln_1p, sum_pairs},
    pool::checkpoint,
    vectorized,
};

use super::{Outcome, Penalty, Stop, least_squares::Solution};
use crate::{
    data::Data,
    error::Result,
    matrix::{Grid, Matrix},
    random::shuffled,
};

/// The duality gap, as a share of the objective, below which held-out rows cannot tell two fits apart.
const GAP: f64 = 3e-3;
/// The square of the intercept's column, as a share of that of a row.
const ONES: f64 = 0.05;

/// Whether this is the quickest way to such fits. Coefficients are in single precision, which a rough fit allows.
pub fn suits(data: &Data, penalties: &[Penalty], intercept: bool, stop: Stop) -> bool {
    let x = &data.x;
    (stop, intercept) == (Stop::ROUGH, true)
        && x.is_sparse()
        && x.columns() > (4 * x.row_length()).max(x.rows() / 2).max(2500)
        && penalties.iter().all(|penalty| penalty.is_smooth() && penalty.l2 > 0.0)
}

/// The fits under each penalty in turn. `codes` count the `k` classes that have rows.
pub fn softmax(data: &Data, (codes, k): (&[u32], usize), penalties: &[Penalty]) -> Result<Vec<(Solution, Outcome)>> {
    ascend(
        data,
        k,
        penalties,
        #[inline(always)]
        |i, q, scores, old, new| {
            let (class, p) = (codes[i] as usize, new);
            (0..k).for_each(|c| p[c] = (f64::from(c == class) - old[c]).max(0.0));
            let top = scores.iter().fold(f64::MIN, |top, &score| if score > top { score } else { top });
            let level = top + sum_pairs(scores, scores, |score, _| exp(score - top)).ln();
            // The gap is KL(p ‖ softmax).
            let figures = [level - scores[class], sum_pairs(p, scores, |p, score| p * (ln(p) + level - score))];
            best_probabilities(scores, p, q, level);
            (0..k).for_each(|c| p[c] = f64::from(c == class) - p[c]);
            figures
        },
    )
}

/// The log odds of `class`: the difference of two softmax scores, whose squares add up to half of its own.
pub fn logistic(data: &Data, class: usize, penalties: &[Penalty]) -> Result<Vec<(Solution, Outcome)>> {
    let codes: Vec<u32> = (0..data.rows()).map(|i| data.target.get(i, class) as u32).collect();
    let doubled: Vec<Penalty> = penalties.iter().map(|penalty| Penalty::l2(2.0 * penalty.l2)).collect();
    let difference = |(Solution { centre, w, offsets }, outcome): (Solution, Outcome)| {
        let w = Grid::from_fn(1, w.columns(), |_, j| w[(1, j)] - w[(0, j)]);
        (Solution { centre, w, offsets: vec![offsets[1] - offsets[0]] }, outcome)
    };
    Ok(softmax(data, (&codes, 2), &doubled)?.into_iter().map(difference).collect())
}

pub fn squares(data: &Data, penalties: &[Penalty]) -> Result<Vec<(Solution, Outcome)>> {
    let (k, n) = (data.target.width(), data.rows() as f64);
    let means: Vec<f64> = (0..k).map(|output| data.target.output(output).iter().sum::<f64>() / n).collect();
    let gaps =
        (0..data.rows()).flat_map(|i| (0..k).map(move |c| (i, c))).map(|(i, c)| data.target.get(i, c) - means[c]);
    let unit = gaps.fold(1e-150, |most: f64, gap| most.max(gap.abs()));
    let mut fits = ascend(
        data,
        k,
        penalties,
        #[inline(always)]
        |i, q, scores, old, new| {
            let mut figures = [0.0; 2];
            for c in 0..k {
                let residual = (data.target.get(i, c) - means[c]) / unit - scores[c];
                new[c] = old[c] + (residual - old[c]) / (1.0 + q);
                figures = [figures[0] + residual * residual / 2.0, figures[1] + (residual - old[c]).powi(2) / 2.0];
            }
            figures
        },
    )?;
    for (Solution { w, offsets, .. }, _) in &mut fits {
        w.scale(unit);
        offsets.iter_mut().zip(&means).for_each(|(offset, mean)| *offset = mean + unit * *offset);
    }
    Ok(fits)
}

/// `step(row, q, scores, old, new)` finds the row's best α, given that its scores move by q·(new − old). It returns the
/// row's loss and its part of the duality gap.
#[inline(always)]
fn ascend(
    data: &Data,
    k: usize,
    penalties: &[Penalty],
    step: impl Fn(usize, f64, &mut [f64], &[f64], &mut [f64]) -> [f64; 2],
) -> Result<Vec<(Solution, Outcome)>> {
    let (x, total, stride) = (&data.x, data.total_weight(), k.next_multiple_of(if k <= 2 { 2 } else { 16 }));
    x.check_finite()?;
    let mut squares = vec![0.0; x.rows()];
    squares.iter_mut().enumerate().for_each(|(i, square)| x.entries(i, |_, x| *square += x * x));
    let ones = ONES * squares.iter().sum::<f64>().max(1e-100) / x.rows() as f64;
    // Column after column, so that a value meets all its coefficients at once.
    let (mut w, mut duals) = (vec![0f32; x.columns() * stride], vec![0.0; x.rows() * k]);
    let [mut intercepts, mut penalised, mut scores, mut new] = [(); 4].map(|()| vec![0.0; k]);
    let (mut sums, mut last, mut seed) = (vec![0f32; stride], 0.0, 0);
    let solve = |&Penalty { l2, .. }: &Penalty| {
        // Whichever of α and W shrinks to fit the new penalty, so that α stays feasible.
        duals.iter_mut().for_each(|dual| *dual *= f64::min(l2 / last, 1.0));
        w.iter_mut().for_each(|w| *w *= f64::min(last / l2, 1.0) as f32);
        penalised.iter_mut().for_each(|part| *part *= f64::min(last / l2, 1.0));
        let mut outcome = Outcome { unconverged: true, ..Outcome::default() };
        while outcome.unconverged && outcome.iterations < Stop::ROUGH.iterations {
            checkpoint();
            let (mut loss, mut gap, order) = (0.0, 0.0, shuffled(x.rows(), seed));
            vectorized!(for i in order.iter().map(|&i| i as usize) {
                let (share, dual) = (data.weight(i) / total, &mut duals[i * k..][..k]);
                if k <= 2 {
                    gather::<2>(x, i, &w, &mut sums)
                } else {
                    gather::<16>(x, i, &w, &mut sums)
                }
                (0..k).for_each(|c| scores[c] = f64::from(sums[c]) + intercepts[c]);
                let figures = step(i, share / l2 * (squares[i] + ones), &mut scores, dual, &mut new);
                (loss, gap) = (loss + share * figures[0], gap + share * figures[1]);
                for c in 0..k {
                    let change = share / l2 * (new[c] - std::mem::replace(&mut dual[c], new[c]));
                    intercepts[c] += ones * change;
                    penalised[c] += ones * change;
                    // Subnormal numbers are slow.
                    sums[c] = if change.abs() > 1e-20 { change as f32 } else { 0.0 };
                }
                if k <= 2 { scatter::<2>(x, i, &sums, &mut w) } else { scatter::<16>(x, i, &sums, &mut w) }
            });
            intercepts.iter_mut().zip(&penalised).for_each(|(intercept, part)| *intercept += part);
            let penalty = l2 / 2.0 * vectorized!(sum_pairs(&w, &w, |a, b| f64::from(a * b)));
            (outcome.iterations, outcome.unconverged, seed) =
                (outcome.iterations + 1, gap > GAP * (loss + penalty), seed + 1);
        }
        last = l2;
        let w = Grid::from_fn(k, x.columns(), |class, j| w[j * stride + class].into());
        (Solution { centre: vec![0.0; x.columns()], w, offsets: intercepts.clone() }, outcome)
    };
    Ok(penalties.iter().map(solve).collect())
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

/// sums = xᵢᵀ·W, so many at a time as fit in a register.
#[inline(always)]
fn gather<const LANES: usize>(x: &Matrix, row: usize, w: &[f32], sums: &mut [f32]) {
    let (w, sums) = (w.as_chunks::<LANES>().0, sums.as_chunks_mut::<LANES>().0);
    let stride = sums.len();
    for (band, sums) in sums.iter_mut().enumerate() {
        let mut own = [0.0; LANES];
        x.entries(
            row,
            #[inline(always)]
            |j, x| own = added(own, x as f32, w[j * stride + band]),
        );
        *sums = own;
    }
}

/// W += xᵢ·changesᵀ.
#[inline(always)]
fn scatter<const LANES: usize>(x: &Matrix, row: usize, changes: &[f32], w: &mut [f32]) {
    let (w, changes) = (w.as_chunks_mut::<LANES>().0, changes.as_chunks::<LANES>().0);
    for (band, &own) in changes.iter().enumerate() {
        x.entries(
            row,
            #[inline(always)]
            |j, x| {
                let w = &mut w[j * changes.len() + band];
                *w = added(*w, x as f32, own);
            },
        );
    }
}

#[inline(always)]
fn added<const LANES: usize>(mut y: [f32; LANES], factor: f32, x: [f32; LANES]) -> [f32; LANES] {
    for lane in 0..LANES {
        y[lane] += factor * x[lane];
    }
    y
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{
        Learner,
        dataset::Dataset,
        family::{Form, Precision, Predictor, Settings},
        matrix::SparseRows,
        random::generator,
    };

    #[test]
    fn reaches_the_minimum_of_the_primal_solver() {
        let (mut random, mut rows, n) = (generator(1), SparseRows::default(), 600);
        let codes: Vec<u32> = (0..n).map(|i| [0, 0, 0, 1, 2, 3, 4][i % 7]).collect();
        for &class in &codes {
            (0..10).for_each(|band| rows.push(300 * band + 20 * class as usize + random.random_range(0..60), 0.3));
            rows.end_row();
        }
        let (x, weights): (Matrix, Vec<f64>) = (rows.finish(3000), (0..n).map(|i| (1 + i % 3) as f64).collect());
        let classes = Data::classes(x.clone(), &codes).unwrap().weights(&weights).unwrap();
        let two = Data::classes(x.clone(), &codes.iter().map(|&c| c > 2).collect::<Vec<_>>()).unwrap();
        let numbers = Data::numbers(x, codes.iter().map(|&c| 1e6 + 1e3 * f64::from(c)).collect::<Vec<_>>()).unwrap();
        for (data, learner) in
            [(&classes, Learner::logistic()), (&two, Learner::logistic()), (&numbers, Learner::least_squares())]
        {
            let penalties = [1e-2, 1e-4, 1e-3];
            assert!(suits(data, &penalties.map(Penalty::l2), true, Stop::ROUGH));
            let objectives = |precision: Precision| {
                let path = penalties.map(|l2| learner.clone().penalty(l2).settings.rescaled(1.0, precision));
                let fits =
                    Settings::fit_path(&path, &Dataset::new(data.clone()), None).unwrap().into_iter().zip(penalties);
                let objective = |(fit, l2): (Result<crate::family::Fit<Predictor>>, f64)| {
                    let Predictor::Linear(linear) = fit.unwrap().form else { unreachable!() };
                    let answer = linear.conditional(&data.x).unwrap();
                    let loss = |i: usize| match answer.values() {
                        (log_p, k @ 2..) => -log_p[k * i + data.codes()[i] as usize],
                        (means, _) => (means[i] - data.target.get(i, 0)).powi(2) / 2.0,
                    };
                    (0..n).map(|i| data.weight(i) * loss(i)).sum::<f64>() / data.total_weight()
                        + l2 / 2.0 * linear.w.iter().flatten().map(|w| w * w).sum::<f64>()
                };
                fits.map(objective).collect::<Vec<f64>>()
            };
            for (dual, primal) in objectives(Precision::Rough).into_iter().zip(objectives(Precision::Full)) {
                assert!((1.0..1.0 + GAP).contains(&(dual / primal)), "{dual} against {primal}");
            }
        }
    }
}
