//! Probabilities that mean what they say: measuring them, and correcting them.

use minrisk_kernels::{
    math::{dot, exp, ln_1p},
    vectorized,
};

use crate::{
    data::{Data, Target},
    dataset::Dataset,
    decide::{Conditional, first_lowest},
    family::linear::LinearSettings,
    matrix::Matrix,
    objective::{Link, Logistic},
    random::{shuffled, spread},
    solve::Stop,
    stats::{normalize_logs, normalize_row},
};

/// A rising map of each probability p: its new log odds are `offset` + `slopes`·(z, asinh z, p), with z the old ones.
///
/// Two classes map the second's. More classes share one map, which keeps their order, and are then normalised.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    pub offset: f64,
    pub slopes: [f64; 3],
}

/// How well probabilities matched what happened: those of the second of two classes, or else of the likeliest.
///
/// ```
/// use minrisk::{Search, Simulation};
///
/// let model = Search::new().run(&"two-gaussians".parse::<Simulation>()?.sample(1000, 1)?)?;
/// assert!(model.assessment().unwrap().calibration.as_ref().unwrap().error < 0.08);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CalibrationFigures {
    /// The mean distance between probability and frequency over `bins`.
    pub error: f64,
    /// The same before the probabilities were corrected, if they were.
    pub uncorrected_error: Option<f64>,
    /// For up to ten equal parts of the rows, by rising probability: the mean probability and the frequency.
    pub bins: Vec<[f64; 2]>,
}

/// Odds beyond e^±30 say no more.
pub const STRONGEST: f64 = 30.0;

#[inline(always)]
fn regressors(log_p: f64) -> [f64; 3] {
    let p = exp(log_p.max(-700.0));
    // −ln(1 − p) = ln(1 + odds).
    let z = (log_p + ln_1p(p / (1.0 - p).max(1e-15))).clamp(-STRONGEST, STRONGEST);
    [z, ln_1p(z.abs() + z * z / (1.0 + (1.0 + z * z).sqrt())).copysign(z), p]
}

impl Calibration {
    /// By logistic regression on held-out probabilities; `None` if they show no rising map.
    pub fn fit(answer: &Conditional, data: &Data) -> Option<Self> {
        let (log_p, k) = answer.values();
        let first = usize::from(k == 2);
        let rows = spread(data.rows(), (20_000 / (k - first)).clamp(500, 5000), 0);
        let (mut x, mut codes, mut weights) = (vec![], vec![], vec![]);
        let unit = rows.len() as f64 / rows.iter().map(|&i| data.weight(i as usize)).sum::<f64>();
        for (i, class) in rows.iter().flat_map(|&i| (first..k).map(move |class| (i as usize, class))) {
            x.extend(regressors(log_p[i * k + class]));
            codes.push(data.target.get(i, class) as u32);
            weights.push(unit * data.weight(i));
        }
        // A little of each answer at both ends keeps separable rows from giving certainty.
        for (p, code) in [(0.01, 0), (0.01, 1), (0.99, 0), (0.99, 1)] {
            x.extend(regressors(f64::ln(p)));
            codes.push(code);
            weights.push(0.2);
        }
        let penalty = 0.05 / codes.len() as f64;
        let pairs = Data::coded(Matrix::by_rows(x, 3).ok()?, codes, vec!["no".into(), "yes".into()])
            .ok()?
            .weights(weights)
            .ok()?;
        let settings = LinearSettings {
            penalty,
            non_negative: usize::MAX,
            stop: Stop::AUXILIARY,
            ..LinearSettings::smooth(Logistic)
        };
        let linear = LinearSettings::solve(&[settings], &Dataset::new(pairs), None).ok()?.remove(0).linear;
        let mut slopes: [f64; 3] = linear.w.row(0).try_into().expect("three regressors");
        // Strictly rising, so that no two classes are made equal.
        slopes[1] = slopes[1].max(1e-6);
        Some(Self { offset: linear.intercepts()[0], slopes })
    }

    pub fn apply(&self, answer: &Conditional) -> Conditional {
        let ((log_p, k), [a, b, c]) = (answer.values(), self.slopes);
        let mut odds = if k == 2 { answer.output(1) } else { log_p.to_vec() };
        vectorized!(for value in &mut odds {
            let [z, bent, p] = regressors(*value);
            *value = self.offset + a * z + b * bent + c * p;
        });
        let pairs = Conditional::from_log_odds(&odds);
        if k == 2 {
            return pairs;
        }
        let mut log_p = pairs.output(1);
        log_p.chunks_exact_mut(k).for_each(normalize_logs);
        Conditional::classes(log_p, k)
    }
}

impl Calibration {
    /// [`apply`](Self::apply) for the probabilities of one row.
    pub fn apply_to_row(&self, p: &mut [f64]) {
        let log_odds = |p: f64| self.offset + dot(&self.slopes, &regressors(p.ln()));
        if let [_, second] = p {
            return Link::Logit.row_means(&mut [log_odds(*second)], p);
        }
        p.iter_mut().for_each(|p| *p = log_odds(*p));
        p.iter_mut().for_each(|odds| *odds = odds.min(0.0) - ln_1p(exp(-odds.abs())));
        normalize_row(p);
    }
}

impl CalibrationFigures {
    pub(crate) fn measure(
        answer: &Conditional,
        uncorrected: Option<&Conditional>,
        target: &Target,
        shares: &[f64],
    ) -> Self {
        let (p, k) = (answer.means(), target.width());
        let event = |(i, p): (usize, &[f64])| {
            let class = if k == 2 { 1 } else { first_lowest(p.iter().map(|p| -p)) as usize };
            [p[class], target.get(i, class), shares[i]]
        };
        let uncorrected_error = uncorrected.map(|before| Self::measure(before, None, target, shares).error);
        Self { uncorrected_error, ..Self::from_events(p.chunks_exact(k).enumerate().map(event).collect()) }
    }

    /// From each event's probability, whether it happened, and its share of the weight.
    pub(crate) fn from_events(mut events: Vec<[f64; 3]>) -> Self {
        // Equal probabilities are taken in a mixed order, as the rows may be sorted by class.
        events = shuffled(events.len(), 0).iter().map(|&i| events[i as usize]).collect();
        events.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let (mut error, mut bins) = (0.0, vec![]);
        for bin in events.chunks(events.len().div_ceil((events.len() / 30).clamp(1, 10))) {
            let weight: f64 = bin.iter().map(|event| event[2]).sum();
            let [said, seen] = [0, 1].map(|at| bin.iter().map(|event| event[at] * event[2]).sum::<f64>() / weight);
            error += weight * (said - seen).abs();
            bins.push([said, seen]);
        }
        Self { error, uncorrected_error: None, bins }
    }
}
