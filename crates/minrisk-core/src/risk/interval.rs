//! A mean loss, and a 95% interval for its expectation.
//!
//! Each end is a quantile of the mean under Dirichlet weights, with one more unit added at the far end of the
//! losses (Gaffke, 2005), through the beta or gamma distribution of the same moments. For zero-one loss on independent
//! rows this is the exact interval of Clopper and Pearson.

use statrs::distribution::{Beta, ContinuousCDF, Gamma, StudentsT};

use crate::{
    data::{Data, pick},
    decide::Rule,
    error::{Result, ensure},
};

/// An estimate of an expected loss, with a 95% interval.
///
/// ```
/// use minrisk::{Data, Learner, Matrix};
///
/// let x: Vec<f64> = (0..20).map(f64::from).collect();
/// let data = Data::classes(Matrix::by_rows(&x, 1)?, &x.iter().map(|&x| x > 9.5).collect::<Vec<_>>())?;
/// let risk = Learner::lda().fit(&data)?.evaluate(&data)?.risk;
/// assert_eq!((risk.estimate, risk.low), (0.0, 0.0));
/// assert!((risk.high - 0.1684).abs() < 1e-4); // no error in 20 rows still allows one in six
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Risk {
    /// The best single figure.
    pub estimate: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

/// Rows, gathered into the units that are drawn independently.
#[derive(Clone)]
pub struct Units {
    /// Each row's unit. Every number below `count` is used.
    pub of_row: Vec<u32>,
    pub count: usize,
    /// Each row's share of the weight.
    pub shares: Vec<f64>,
}

/// A mean that is compared with 0, and its standard error.
#[derive(Clone, Copy)]
pub struct Difference {
    pub mean: f64,
    pub error: f64,
}

impl Difference {
    /// Whether it is above 0 by more than so many standard errors.
    pub fn exceeds(self, errors: f64) -> bool {
        self.mean > errors * self.error
    }
}

/// Keeps a count that is whole but for rounding from being cut to the number below.
const ROUNDING: f64 = 1e-4;

/// The mean loss of each unit, as far as it moves the mean of all.
struct Summary {
    count: f64,
    mean: f64,
    variance: f64,
    lowest: f64,
    highest: f64,
}

impl Units {
    /// The groups if there are any, or else stretches of time, or else the rows.
    pub fn new(data: &Data) -> Self {
        let (n, total) = (data.rows(), data.total_weight());
        let mut of_row: Vec<u32> = (0..n as u32).collect();
        if let Some(groups) = &data.groups {
            of_row.copy_from_slice(groups);
        } else if let Some(times) = &data.times {
            let (mut order, stretches) = (of_row.clone(), n.isqrt().clamp(10, 30));
            order.sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
            order.iter().enumerate().for_each(|(rank, &i)| of_row[i as usize] = (rank * stretches / n) as u32);
        }
        Self::numbered(of_row, (0..n).map(|i| data.weight(i) / total).collect())
    }

    /// The units of these rows alone.
    pub fn select(&self, rows: &[u32]) -> Self {
        let total: f64 = rows.iter().map(|&i| self.shares[i as usize]).sum();
        let shares = rows.iter().map(|&i| self.shares[i as usize] / total).collect();
        Self::numbered(pick(&self.of_row, 1, rows), shares)
    }

    fn numbered(mut of_row: Vec<u32>, shares: Vec<f64>) -> Self {
        let mut used = of_row.clone();
        used.sort_unstable();
        used.dedup();
        of_row.iter_mut().for_each(|unit| *unit = used.partition_point(|other| other < unit) as u32);
        Self { of_row, count: used.len(), shares }
    }

    /// How many equal units these are worth (Kish).
    pub fn effective_count(&self) -> usize {
        (self.summary(&self.shares).count + ROUNDING) as usize
    }

    /// How many independent rows would show the distribution of these values as well: between the effective counts of
    /// the units and of the rows, by how alike the ranks within a unit are.
    pub fn effective_rows(&self, values: &[f64]) -> usize {
        let rows = (self.shares.iter().map(|share| share * share).sum::<f64>().recip() + ROUNDING) as usize;
        if self.count == values.len() {
            return rows;
        }
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |value: &f64| sorted.partition_point(|other| other < value) as f64 / values.len() as f64 - 0.5;
        let worth = |ranks: Vec<f64>| {
            let Difference { mean, error } = self.mean_and_error(&ranks);
            self.mean(&ranks.iter().map(|rank| (rank - mean).powi(2)).collect::<Vec<_>>()) / (error * error)
        };
        // Units may differ in where their values lie, or in how widely.
        let worth =
            worth(values.iter().map(rank).collect()).min(worth(values.iter().map(|value| rank(value).abs()).collect()));
        (worth.min(rows as f64) as usize).max(self.effective_count())
    }

    /// Each row as a unit of its own.
    pub fn of_rows(shares: &[f64]) -> Self {
        let total: f64 = shares.iter().sum();
        Self {
            of_row: (0..shares.len() as u32).collect(),
            count: shares.len(),
            shares: shares.iter().map(|share| share / total).collect(),
        }
    }

    pub fn mean(&self, values: &[f64]) -> f64 {
        if self.shares.iter().all(|&share| share == self.shares[0]) {
            return values.iter().sum::<f64>() / values.len() as f64;
        }
        values.iter().zip(&self.shares).map(|(value, share)| value * share).sum()
    }

    /// The mean of `a − b`.
    pub fn difference(&self, a: &[f64], b: &[f64]) -> Difference {
        self.mean_and_error(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>())
    }

    pub fn mean_and_error(&self, values: &[f64]) -> Difference {
        let Summary { count, mean, variance, .. } = self.summary(values);
        Difference { mean, error: (variance / (count - 1.0).max(1.0)).sqrt() }
    }

    fn summary(&self, values: &[f64]) -> Summary {
        let (mean, mut sums) = (self.mean(values), vec![(0.0, 0.0); self.count]);
        for ((value, share), &unit) in values.iter().zip(&self.shares).zip(&self.of_row) {
            let (sum, weight) = &mut sums[unit as usize];
            (*sum, *weight) = (*sum + share * (value - mean), *weight + share);
        }
        // Unequal units count as fewer (Kish).
        let count = sums.iter().map(|(_, weight)| weight * weight).sum::<f64>().recip();
        let means = || sums.iter().filter(|(_, weight)| *weight > 0.0).map(|(sum, weight)| mean + sum / weight);
        let variance = count * sums.iter().map(|(sum, _)| sum * sum).sum::<f64>();
        Summary { count, mean, variance, lowest: means().fold(mean, f64::min), highest: means().fold(mean, f64::max) }
    }
}

impl Risk {
    /// The mean of `a − b`, where both are [losses](crate::Model::losses) on the rows of `data`, with a paired interval.
    pub fn difference(a: &[f64], b: &[f64], data: &Data) -> Result<Self> {
        let rows = data.rows();
        ensure!(a.len() == rows && b.len() == rows, "there are {rows} rows but {} and {} losses", a.len(), b.len());
        Ok(Self::paired(a, b, &Units::new(data)))
    }

    /// Student's interval, with half a unit added at each end of the largest difference (Agresti and Min, 2005).
    pub(crate) fn paired(a: &[f64], b: &[f64], units: &Units) -> Self {
        let summary = units.summary(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>());
        let (count, largest) = (summary.count, summary.highest.max(-summary.lowest));
        let freedom = (count - 1.0).max(1.0);
        let t = StudentsT::new(0.0, 1.0, freedom.min(1e4)).expect("positive freedom").inverse_cdf(0.975);
        let margin = t * ((summary.variance + largest * largest / count) / freedom).sqrt();
        Self { estimate: summary.mean, low: summary.mean - margin, high: summary.mean + margin }
    }

    /// For the losses of one fixed predictor.
    pub(crate) fn estimate(losses: &[f64], units: &Units, rule: &Rule) -> Self {
        Self::adjusted(losses, units, rule, 0.0, 1.0)
    }

    /// The same, with `optimism` added to the mean, and the units counted as fewer by the factor `dependence`.
    pub(crate) fn adjusted(losses: &[f64], units: &Units, rule: &Rule, optimism: f64, dependence: f64) -> Self {
        let (summary, (least, most)) = (units.summary(losses), rule.bounds());
        let floor = least.unwrap_or(2.0 * summary.lowest - summary.mean);
        // From here on, losses are measured from the floor.
        let (count, span) = (summary.count / dependence, most.map_or(f64::INFINITY, |most| most - floor));
        let (seen, rows) = ((summary.mean - floor).clamp(0.0, span), losses.len() as f64);
        let mean = (seen + optimism).min(span);
        // The worst that a unit not yet seen is taken to cost: twice the worst seen, or one row at its very worst.
        let worst_row = if rule.is_unbounded_score() { (rows + 1.0).ln() } else { most.map_or(0.0, |_| span) };
        let growth = if seen > 0.0 { mean / seen } else { 1.0 };
        let worst = (2.0 * growth * (summary.highest - floor)).max(worst_row * units.count as f64 / rows).min(span);
        let square = if seen > 0.0 { (summary.variance + seen * seen) * growth * growth } else { f64::INFINITY };
        let square = square.min(mean * worst);
        let end = |extra: f64, level: f64| {
            let (mean, square) =
                ((count * mean + extra) / (count + 1.0), (count * square + extra * extra) / (count + 1.0));
            quantile(mean, (square - mean * mean) / (count + 2.0), span, level)
        };
        let (low, high) = (end(0.0, 0.025).min(seen), end(worst, 0.975).max(mean));
        Self { estimate: (summary.mean + optimism).min(floor + span), low: floor + low, high: floor + high }
    }
}

/// Of the beta distribution on 0..span, or the gamma if the span is infinite, that has this mean and variance.
pub fn quantile(mean: f64, variance: f64, span: f64, level: f64) -> f64 {
    if !(variance > 1e-28 * mean * mean && mean > 0.0 && mean < span) {
        return mean;
    }
    let (deviation, z) = (variance.sqrt(), if level > 0.5 { 1.959_963_984_540_054 } else { -1.959_963_984_540_054 });
    let (share, shape) = (mean / span, (mean / deviation).powi(2));
    let size = share * (1.0 - share) * (span / deviation).powi(2) - 1.0;
    let cdf: Box<dyn Fn(f64) -> f64> = match (Beta::new(share * size, (1.0 - share) * size), Gamma::new(shape, 1.0)) {
        // So far from both ends that the skew no longer shows.
        _ if shape.min(((span - mean) / deviation).powi(2)) > 1e4 => return mean + z * deviation,
        (Ok(beta), _) if span.is_finite() => Box::new(move |x| beta.cdf(x / span)),
        (_, Ok(gamma)) => Box::new(move |x| gamma.cdf(x / mean * shape)),
        _ => return mean,
    };
    // By Chebyshev's inequality the quantile lies within 7 deviations.
    let (mut low, mut high) = ((mean - 7.0 * deviation).max(0.0), (mean + 7.0 * deviation).min(span));
    for _ in 0..44 {
        let middle = (low + high) / 2.0;
        *if cdf(middle) < level { &mut low } else { &mut high } = middle;
    }
    (low + high) / 2.0
}
