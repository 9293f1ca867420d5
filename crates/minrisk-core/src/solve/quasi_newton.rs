//! Smooth objectives: L-BFGS on top of a Hessian that is refreshed when the passes since have cost as much.

use std::collections::VecDeque;

use minrisk_kernels::math::{add_scaled, dot};

use super::{
    EmpiricalRisk, Outcome, Stop,
    hessian::Structure,
    preconditioner::{Preconditioner, budget},
};
use crate::{error::Result, matrix::Grid};

/// Pairs of steps and gradient changes that are remembered.
const MEMORY: usize = 12;

/// Coefficients, and what is known of the curvature near them. A path of penalties keeps one.
pub struct Solver {
    pub w: Grid,
    preconditioner: Option<Preconditioner>,
    /// Whether `w` is a first guess, and not the answer to a nearby problem.
    cold: bool,
}

/// Coefficients with the objective and gradient there.
pub struct Point {
    pub w: Grid,
    pub value: f64,
    pub gradient: Grid,
}

impl Point {
    pub fn at(risk: &EmpiricalRisk, w: Grid, l2: f64) -> Result<Self> {
        let (value, gradient) = risk.evaluate(&w, l2)?;
        Ok(Self { w, value, gradient })
    }

    pub fn is_finite(&self) -> bool {
        self.value.is_finite() && inner(&self.gradient, &self.gradient).is_finite()
    }
}

impl Solver {
    pub fn new(w: Grid, cold: bool) -> Self {
        Self { w, preconditioner: None, cold }
    }

    /// Minimises the objective plus l2/2·‖w‖². With `may_separate`, looks out for a minimum at infinity.
    pub fn minimize(&mut self, risk: &EmpiricalRisk, l2: f64, stop: Stop, may_separate: bool) -> Result<Outcome> {
        if !may_separate || l2 > 0.0 {
            return self.descend(risk, l2, stop);
        }
        let mut outcome = self.descend(risk, l2, Stop { gap: 1e-10, ..stop })?;
        outcome.separated = !outcome.unconverged && self.runs_away(risk)?;
        if !outcome.separated && !outcome.unconverged && stop.gap < 1e-10 {
            let rest = self.descend(risk, l2, stop)?;
            outcome = Outcome { iterations: outcome.iterations + rest.iterations, ..rest };
        }
        Ok(outcome)
    }

    /// With nothing left to gain, a Newton step still moves the score of a separated row by about 1.
    fn runs_away(&self, risk: &EmpiricalRisk) -> Result<bool> {
        let (structure, point) = (Structure::suiting(risk, 0.0), Point::at(risk, self.w.clone(), 0.0)?);
        let step = Preconditioner::new(risk, &self.w, 0.0, structure, usize::MAX)?.apply(&point.gradient);
        Ok(point.value < 1e-9 || risk.largest_score(&step)? > 0.1)
    }

    /// Starts from the fit to a sixteenth of the rows, and keeps its Hessian.
    fn warm_up(&mut self, risk: &EmpiricalRisk, l2: f64) -> Result<()> {
        let (rows, size) = (risk.rows() / 16, self.w.rows() * self.w.columns());
        if rows < 2000.max(40 * size) {
            return Ok(());
        }
        let (sample, mut solver) = (risk.thinned(16), Self::new(self.w.clone(), true));
        let stop = Stop { gap: 0.03 * size as f64 / rows as f64, iterations: 30 };
        if solver.descend(&sample, l2, stop).is_ok_and(|outcome| !outcome.unconverged) {
            let preconditioner =
                Preconditioner::new(&sample, &solver.w, l2, Structure::suiting(risk, l2), budget(risk))?;
            if !preconditioner.freezes(self.w.columns()) {
                *self = Self { preconditioner: Some(preconditioner), ..solver };
            }
        }
        Ok(())
    }

    fn descend(&mut self, risk: &EmpiricalRisk, l2: f64, stop: Stop) -> Result<Outcome> {
        let first_guess = self.w.clone();
        let is_cold = std::mem::take(&mut self.cold);
        if is_cold {
            self.warm_up(risk, l2)?;
        }
        let mut point = Point::at(risk, std::mem::take(&mut self.w), l2)?;
        if !point.is_finite() {
            (point, self.preconditioner) = (Point::at(risk, first_guess, l2)?, None);
        }
        if !point.is_finite() {
            return Err(risk.dataset.why_not_finite());
        }
        let structure = Structure::suiting(risk, l2);
        let (mut patience, floor) =
            (structure.passes(risk) * if structure == Structure::Diagonal { 4 } else { 1 }, 1e-4 * point.value.abs());
        // At a first guess all classes share one block, so that Hessian costs little and is soon replaced.
        let is_shared = is_cold && self.preconditioner.is_none() && structure == Structure::Blocks && risk.scores() > 1;
        let (mut history, mut first_age) = (History::default(), if is_shared { patience / 2 } else { 0 });
        let (mut age, mut outcome) = (0, Outcome { unconverged: true, ..Outcome::default() });
        let (mut lowest_gain, mut stalled) = (f64::INFINITY, 0);
        while outcome.iterations < stop.iterations {
            outcome.iterations += 1;
            if age >= patience || self.preconditioner.is_none() {
                // A diagonal soon stops changing.
                patience *= if structure == Structure::Diagonal && age > 0 { 3 } else { 1 };
                self.preconditioner = None;
                self.preconditioner = Some(Preconditioner::new(risk, &point.w, l2, structure, budget(risk))?);
                // A new diagonal knows nothing of how columns go together, so what the steps have shown of that is kept.
                let kept = if structure == Structure::Diagonal { history.pairs } else { VecDeque::new() };
                history = History::resume(kept, self.preconditioner.as_ref().expect("just made"));
                age = std::mem::take(&mut first_age);
            }
            let step = history.direction(&point.gradient, self.preconditioner.as_ref().expect("just made"));
            let (gain, scale) = (inner(&step, &point.gradient) / 2.0, point.value.abs().max(floor));
            // A diagonal says little of the curvature, so the gain that it predicts is trusted less.
            let doubt = if structure == Structure::Diagonal { 10.0 } else { 1.0 };
            (lowest_gain, stalled) = if gain < lowest_gain { (gain, 0) } else { (lowest_gain, stalled + 1) };
            let rounding = 1e-14 * (scale + risk.least().abs());
            if doubt * gain <= stop.gap * scale || (gain <= rounding && stalled >= 4) {
                if gain <= 1e-7 * scale {
                    point.w = moved(&point.w, -1.0, &step);
                }
                outcome.unconverged = false;
                break;
            }
            match line_search(risk, l2, &point, &step, rounding)? {
                Some((next, passes)) => {
                    history.record(&point, &next);
                    (point, age) = (next, age + passes * passes);
                }
                None if age > 0 || !history.pairs.is_empty() => {
                    (self.preconditioner, age, history) = (None, 0, History::default())
                }
                None => {
                    outcome.unconverged = gain > 100.0 * rounding;
                    break;
                }
            }
        }
        self.w = point.w;
        Ok(outcome)
    }
}

/// Backtracks along −step until the objective falls. Also returns the passes that it took.
fn line_search(
    risk: &EmpiricalRisk,
    l2: f64,
    from: &Point,
    step: &Grid,
    rounding: f64,
) -> Result<Option<(Point, usize)>> {
    let (fall, mut length) = (inner(step, &from.gradient), 1.0);
    for passes in 1..=40 {
        let next = Point::at(risk, moved(&from.w, -length, step), l2)?;
        let rise = next.value - from.value;
        // Where the change in value is lost in rounding, the slope still tells whether the step was good.
        let flatter = rise <= 100.0 * rounding && inner(step, &next.gradient) >= -0.8 * fall;
        if next.is_finite() && (rise <= -1e-4 * length * fall || flatter) {
            return Ok(Some((next, passes)));
        }
        // The minimum of the parabola through what is known.
        let best = fall * length / (2.0 * (rise + fall * length));
        length *= if best.is_nan() { 0.1 } else { best.clamp(0.1, 0.5) };
    }
    Ok(None)
}

#[derive(Default)]
struct History {
    /// Steps s, gradient changes y, and 1/(s·y).
    pairs: VecDeque<(Grid, Grid, f64)>,
    /// P·y for each pair, with P the preconditioner.
    preconditioned: VecDeque<Grid>,
    /// P·gradient at the last point.
    last: Option<Grid>,
    /// Whether the newest pair still lacks its entry in `preconditioned`.
    pending: bool,
}

impl History {
    fn resume(pairs: VecDeque<(Grid, Grid, f64)>, preconditioner: &Preconditioner) -> Self {
        let preconditioned = pairs.iter().map(|(_, y, _)| preconditioner.apply(y)).collect();
        Self { pairs, preconditioned, ..Self::default() }
    }

    fn record(&mut self, from: &Point, to: &Point) {
        let (step, change) = (moved(&to.w, -1.0, &from.w), moved(&to.gradient, -1.0, &from.gradient));
        let bend = inner(&step, &change);
        self.pending = bend > 1e-300;
        if self.pending {
            self.pairs.push_back((step, change, 1.0 / bend));
        }
    }

    /// The two-loop recursion. P·y comes from successive P·gradient, so P is applied once a step.
    fn direction(&mut self, gradient: &Grid, preconditioner: &Preconditioner) -> Grid {
        let mut step = preconditioner.apply(gradient);
        if let Some(last) = self.last.replace(step.clone()).filter(|_| std::mem::take(&mut self.pending)) {
            self.preconditioned.push_back(moved(&step, -1.0, &last));
        }
        if self.pairs.len() > MEMORY {
            self.pairs.pop_front();
            self.preconditioned.pop_front();
        }
        let (mut rest, mut shares) = (gradient.clone(), vec![]);
        for ((s, y, inverse), py) in self.pairs.iter().zip(&self.preconditioned).rev() {
            let share = inverse * inner(s, &rest);
            add_scaled(rest.at_mut(0, 0).0, -share, y.at(0, 0).0);
            add_scaled(step.at_mut(0, 0).0, -share, py.at(0, 0).0);
            shares.push(share);
        }
        if let (Some((_, y, inverse)), Some(py)) = (self.pairs.back(), self.preconditioned.back()) {
            step.scale((1.0 / (inverse * inner(y, py))).clamp(1e-6, 1e6));
        }
        for ((s, y, inverse), share) in self.pairs.iter().zip(shares.iter().rev()) {
            let excess = share - inverse * inner(y, &step);
            add_scaled(step.at_mut(0, 0).0, excess, s.at(0, 0).0);
        }
        step
    }
}

pub(super) fn inner(a: &Grid, b: &Grid) -> f64 {
    dot(a.at(0, 0).0, b.at(0, 0).0)
}

/// from + length·step.
pub(super) fn moved(from: &Grid, length: f64, step: &Grid) -> Grid {
    let mut out = from.clone();
    add_scaled(out.at_mut(0, 0).0, length, step.at(0, 0).0);
    out
}
