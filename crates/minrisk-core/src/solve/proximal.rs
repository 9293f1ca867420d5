//! Objectives with an L1 penalty or a sign constraint: proximal Newton steps on a working set.

use super::{
    EmpiricalRisk, Outcome, Penalty, Stop, centre_classes,
    coordinate::{Descent, Quadratic, Stored},
    implicit::Implicit,
    quasi_newton::{Point, inner, moved},
};
use crate::{
    error::{Result, ensure},
    matrix::Grid,
};

/// On rows in partitions each step takes the whole Hessian, whose 72 MB every partition must send.
const MOST_PARTITIONED: usize = 3000;

/// Moves `w` to the minimum of the objective plus the penalty.
pub fn minimize(risk: &EmpiricalRisk, penalty: Penalty, stop: Stop, w: &mut Grid) -> Result<Outcome> {
    let (d, penalised) = (w.columns(), risk.penalised());
    ensure!(
        risk.losses.is_some() || w.rows() * d <= MOST_PARTITIONED,
        "on rows that are not in memory, an L1 penalty takes at most {MOST_PARTITIONED} coefficients; use an L2 penalty"
    );
    let size = |w: &Grid| {
        w.iter().flat_map(|row| &row[..penalised]).map(|w| penalty.l1 * w.abs() + 0.5 * penalty.l2 * w * w).sum::<f64>()
    };
    let mut point = Point::at(risk, std::mem::take(w), 0.0)?;
    if !point.is_finite() {
        return Err(risk.dataset.why_not_finite());
    }
    let (mut outcome, floor) = (Outcome { unconverged: true, ..Outcome::default() }, 1e-4 * point.value.abs());
    let mut last_gain = point.value.abs();
    while outcome.unconverged && outcome.iterations < stop.iterations {
        outcome.iterations += 1;
        let value = point.value + size(&point.w);
        let (scale, rounding) = (value.abs().max(floor), 1e-15 * (value.abs() + risk.least().abs()));
        let goal = (stop.gap * scale).max(1e-6 * rounding);
        let (target, complete) = newton_target(risk, penalty, &point, (1e-4 * last_gain).max(0.01 * goal))?;
        let step = moved(&target, -1.0, &point.w);
        let gain = size(&point.w) - size(&target) - inner(&step, &point.gradient);
        if complete && gain <= goal.max(rounding) {
            outcome.unconverged = last_gain > 1e3 * goal.max(rounding);
            point = if outcome.unconverged { Point::at(risk, target, 0.0)? } else { Point { w: target, ..point } };
        } else {
            let mut accepted = None;
            for length in (0..40).map(|halvings| 0.5f64.powi(halvings)) {
                let w = if length == 1.0 { target.clone() } else { moved(&point.w, length, &step) };
                let next = Point::at(risk, w, 0.0)?;
                if next.is_finite() && next.value + size(&next.w) <= value - 1e-4 * length * gain + 100.0 * rounding {
                    accepted = Some(next);
                    break;
                }
            }
            let Some(next) = accepted else { break };
            point = next;
            outcome.unconverged = !is_stationary(&point, penalty, penalised);
        }
        last_gain = gain.max(0.0);
    }
    *w = point.w;
    centre_classes(w, penalised..d);
    Ok(outcome)
}

/// Whether every gradient is balanced by the penalty to rounding, as it is after one whole step under squared loss.
fn is_stationary(point: &Point, penalty @ Penalty { l1, l2, .. }: Penalty, penalised: usize) -> bool {
    let excess = |(j, (&w, &gradient)): (usize, (&f64, &f64))| match w {
        _ if j >= penalised => gradient.abs(),
        0.0 => penalty.on(j, penalised).allowed_pull(-gradient) - l1,
        _ => (gradient + l2 * w + l1 * w.signum()).abs(),
    };
    let mut rows = point.w.iter().zip(point.gradient.iter());
    rows.all(|(w, gradients)| w.iter().zip(gradients).enumerate().map(excess).all(|excess| excess < 1e-12 * l1))
}

/// The minimum of the quadratic model at `point`, and whether every coordinate that wants to move could.
fn newton_target(risk: &EmpiricalRisk, penalty: Penalty, point: &Point, tolerance: f64) -> Result<(Grid, bool)> {
    let (k, d, penalised) = (point.w.rows(), point.w.columns(), risk.penalised());
    let (mut w, gradients) = (point.w.to_vec(), point.gradient.to_vec());
    let penalty_on = |at: usize| penalty.on(at % d, penalised);
    let Some(losses) = risk.losses.as_ref().filter(|_| k * d > 200.min(risk.rows())) else {
        let hessian = risk.exact_hessian(&point.w)?;
        Descent { quadratic: Stored::new(&hessian), gradients: &gradients, penalty: &penalty_on }
            .run(&mut w, tolerance, 1000);
        return Ok((Grid::from_rows(&w, k, d), true));
    };
    // The support, and the coordinates that pull hardest against the penalty.
    let pull = |at: usize| penalty_on(at).allowed_pull(-gradients[at]);
    let (mut set, mut waiting): (Vec<usize>, Vec<usize>) =
        (0..k * d).partition(|&at| w[at] != 0.0 || at % d >= penalised);
    waiting.retain(|&at| pull(at) > penalty.l1 * (1.0 + 1e-9));
    waiting.sort_by(|&a, &b| pull(b).total_cmp(&pull(a)));
    let most_new = set.len().max(100);
    set.extend(waiting.iter().take(most_new));
    set.sort_by_key(|at| at % d);
    let (mut part, gradients): (Vec<f64>, Vec<f64>) = set.iter().map(|&at| (w[at], gradients[at])).unzip();
    let weights = losses.hessian_weights(&point.w);
    let (quadratic, penalty) = (Implicit::new(&weights, &set), &|at: usize| penalty_on(set[at]));
    // A matrix that is small beside its columns is quicker to sweep, and serves every exact solve.
    if set.len() <= 2 * losses.rows() && quadratic.sweeps_per_solve(set.len()) <= 400 {
        let stored = quadratic.restricted(&(0..set.len()).collect::<Vec<_>>());
        Descent { quadratic: Stored::new(&stored), gradients: &gradients, penalty }.run(&mut part, tolerance, 1000);
    } else {
        Descent { quadratic, gradients: &gradients, penalty }.run(&mut part, tolerance, 300);
    }
    set.iter().zip(part).for_each(|(&at, value)| w[at] = value);
    Ok((Grid::from_rows(&w, k, d), waiting.len() <= most_new))
}
