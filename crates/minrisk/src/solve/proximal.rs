//! Objectives with an L1 penalty or a sign constraint: proximal Newton steps on a working set.

use super::{
    Objective, Outcome, Penalty, Stop,
    coordinate::{Descent, Quadratic, Stored},
    hessian::{centre_classes, exact_hessian},
    implicit::Implicit,
    quasi_newton::{Point, inner, moved},
};
use crate::{
    error::{Result, ensure},
    matrix::Grid,
};

/// Moves `w` to the minimum of the objective plus the penalty.
pub fn minimize(objective: &Objective, penalty: Penalty, stop: Stop, w: &mut Grid) -> Result<Outcome> {
    let (d, penalised) = (w.columns(), objective.design.x.columns());
    ensure!(
        objective.whole.is_none() || w.rows() * d <= 3000,
        "on rows that are not in memory, an L1 penalty takes at most 3000 coefficients; use an L2 penalty"
    );
    let size = |w: &Grid| {
        w.iter().flat_map(|row| &row[..penalised]).map(|w| penalty.l1 * w.abs() + 0.5 * penalty.l2 * w * w).sum::<f64>()
    };
    let mut point = Point::at(objective, std::mem::take(w), 0.0);
    if !point.is_finite() {
        return Err(objective.design.x.why_not_finite());
    }
    let (mut outcome, floor) = (Outcome { unconverged: true, ..Outcome::default() }, 1e-4 * point.value.abs());
    let mut last_gain = point.value.abs();
    while outcome.unconverged && outcome.iterations < stop.iterations {
        outcome.iterations += 1;
        let value = point.value + size(&point.w);
        let (scale, rounding) = (value.abs().max(floor), 1e-15 * (value.abs() + objective.least.abs()));
        let goal = (stop.gap * scale).max(1e-6 * rounding);
        let (target, complete) = newton_target(objective, penalty, &point, (1e-4 * last_gain).max(0.01 * goal));
        let step = moved(&target, -1.0, &point.w);
        let gain = size(&point.w) - size(&target) - inner(&step, &point.gradient);
        if complete && gain <= goal.max(rounding) {
            outcome.unconverged = last_gain > 1e3 * goal.max(rounding);
            point = if outcome.unconverged { Point::at(objective, target, 0.0) } else { Point { w: target, ..point } };
        } else {
            let trial = |length: f64| {
                (
                    length,
                    Point::at(
                        objective,
                        if length == 1.0 { target.clone() } else { moved(&point.w, length, &step) },
                        0.0,
                    ),
                )
            };
            let falls = |(length, next): &(f64, Point)| {
                next.is_finite() && next.value + size(&next.w) <= value - 1e-4 * length * gain + 100.0 * rounding
            };
            let Some((_, next)) = (0..40).map(|halvings| trial(0.5f64.powi(halvings))).find(falls) else { break };
            point = next;
            outcome.unconverged = !is_stationary(&point, penalty, penalised);
        }
        last_gain = gain.max(0.0);
    }
    *w = point.w;
    centre_classes(w, penalised..d);
    Ok(outcome)
}

/// Whether every slope is balanced by the penalty to rounding, as it is after one whole step under squared loss.
fn is_stationary(point: &Point, Penalty { l1, l2, positive }: Penalty, penalised: usize) -> bool {
    let excess = |(j, (&w, &slope)): (usize, (&f64, &f64))| match w {
        _ if j >= penalised => slope.abs(),
        0.0 => (if positive { -slope } else { slope.abs() }) - l1,
        _ => (slope + l2 * w + l1 * w.signum()).abs(),
    };
    let mut rows = point.w.iter().zip(point.gradient.iter());
    rows.all(|(w, slopes)| w.iter().zip(slopes).enumerate().map(excess).all(|excess| excess < 1e-12 * l1))
}

/// The minimum of the quadratic model at `point`, and whether every coordinate that wants to move could.
fn newton_target(objective: &Objective, penalty: Penalty, point: &Point, tolerance: f64) -> (Grid, bool) {
    let (k, d, penalised) = (point.w.rows(), point.w.columns(), objective.design.x.columns());
    let (mut w, slopes) = (point.w.to_vec(), point.gradient.to_vec());
    if k * d <= 200.min(objective.rows()) || objective.whole.is_some() {
        let hessian = exact_hessian(objective, &point.w);
        Descent { quadratic: Stored::new(&hessian), slopes: &slopes, penalty, free: &|at| at % d >= penalised }
            .run(&mut w, tolerance, 1000);
        return (Grid::from_rows(&w, k, d), true);
    }
    // The support, and the coordinates that pull hardest against the penalty.
    let pull = |at: usize| if penalty.positive { -slopes[at] } else { slopes[at].abs() };
    let (mut set, mut waiting): (Vec<usize>, Vec<usize>) =
        (0..k * d).partition(|&at| w[at] != 0.0 || at % d >= penalised);
    waiting.retain(|&at| pull(at) > penalty.l1 * (1.0 + 1e-9));
    waiting.sort_by(|&a, &b| pull(b).total_cmp(&pull(a)));
    let room = set.len().max(100);
    set.extend(waiting.iter().take(room));
    set.sort_by_key(|at| at % d);
    let (mut part, slopes): (Vec<f64>, Vec<f64>) = set.iter().map(|&at| (w[at], slopes[at])).unzip();
    let curvature = objective.curvature(&point.w);
    let (quadratic, free) = (Implicit::new(&curvature, &set), &|at: usize| set[at] % d >= penalised);
    // A matrix that is small beside its columns is quicker to sweep, and serves every exact solve.
    if set.len() <= 2 * objective.design.rows() && quadratic.sweeps_per_solve(set.len()) <= 400 {
        let stored = quadratic.restricted(&(0..set.len()).collect::<Vec<_>>());
        Descent { quadratic: Stored::new(&stored), slopes: &slopes, penalty, free }.run(&mut part, tolerance, 1000);
    } else {
        Descent { quadratic, slopes: &slopes, penalty, free }.run(&mut part, tolerance, 300);
    }
    set.iter().zip(part).for_each(|(&at, value)| w[at] = value);
    (Grid::from_rows(&w, k, d), waiting.len() <= room)
}
