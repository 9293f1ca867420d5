//! Naive Bayes: tallies that later rows can be added to, and the tables made from them.

use minrisk_core::{
    ClassMoments, Distribution, Grid,
    family::naive_bayes::{Naive, NaiveColumn, Tallies},
};
use numpy::Ix1;
use pyo3::prelude::*;

use crate::{
    answer::{Answer, Question},
    arrays::{CentredMeans, Lent, Table, Vector},
    examples::{Examples, Inputs},
    run::{ensure, run},
};

/// `minrisk._naive_bayes.Columns`: for each column, the position of its kind in `KINDS`, and its number of cells.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Columns<'py> {
    kinds: Lent<'py, u8, Ix1>,
    cells: Vector,
    threshold: f64,
}

impl Columns<'_> {
    fn distributions(&self) -> Vec<Distribution> {
        let distribution = |(kind, &cells): (&u8, &f64)| match kind {
            0 => Distribution::Gaussian,
            1 => Distribution::Multinomial,
            2 => Distribution::Bernoulli(self.threshold),
            _ => Distribution::Categorical(cells as usize),
        };
        self.kinds.as_array().iter().zip(&self.cells.0).map(distribution).collect()
    }
}

/// The core's tallies, as arrays.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Counts {
    weights: Vector,
    counts: Table,
    cells: Vector,
    /// Of all columns, if one is Gaussian: the means, and the variances before smoothing.
    moments: Option<(CentredMeans, Table)>,
}

impl Counts {
    fn add_to(self, tallies: &mut Tallies) {
        let mut start = 0;
        for (&cells, &new_start) in self.cells.0.iter().zip(&tallies.starts) {
            for (class, counts) in self.counts.0.iter().enumerate() {
                let sums = &mut tallies.counts.row_mut(class)[new_start..];
                sums.iter_mut().zip(&counts[start..][..cells as usize]).for_each(|(sum, count)| *sum += count);
            }
            start += cells as usize;
        }
        tallies.weights.iter_mut().zip(&self.weights.0).for_each(|(sum, weight)| *sum += weight);
        if let (Some(moments), Some((CentredMeans { centre, parts }, spread))) = (&mut tallies.moments, self.moments) {
            let weights = self.weights.0;
            moments.absorb(&ClassMoments { weights, centre: centre.0, means: parts.0, spread: spread.0 });
        }
    }
}

impl From<Tallies> for Counts {
    fn from(Tallies { weights, moments, counts, starts }: Tallies) -> Self {
        let moments = moments.map(|ClassMoments { centre, means, spread, .. }| {
            (CentredMeans { centre: Vector(centre), parts: Table(means) }, Table(spread))
        });
        let cells = Vector(starts.windows(2).map(|pair| (pair[1] - pair[0]) as f64).collect());
        Self { weights: Vector(weights), counts: Table(counts), cells, moments }
    }
}

/// P(xⱼ | class), with a row for each class.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Likelihoods {
    /// The logarithm for each cell of the discrete columns.
    log_shares: Table,
    /// These three cover the Gaussian columns. A constant one has the variances 0.
    means: Table,
    centred: CentredMeans,
    variances: Table,
}

/// Adds the examples to the `earlier` counts. `extra_counts`, if not empty, smooths each cell further.
#[pyfunction]
pub fn fit_naive_bayes(
    py: Python,
    examples: Examples,
    columns: Columns,
    earlier: Option<Counts>,
    smoothing: (f64, Vector, f64),
) -> PyResult<(Counts, Likelihoods)> {
    let (data, kinds, (pseudo_count, extra_counts, variance_share)) =
        (examples.lend()?, columns.distributions(), smoothing);
    run(py, None, examples.values(), || {
        let mut tallies = Tallies::compute(&data()?, &kinds)?;
        if let Some(earlier) = earlier {
            earlier.add_to(&mut tallies);
        }
        let (counts, k) = (tallies.counts.clone(), tallies.weights.len());
        for class in 0..k {
            tallies.counts.row_mut(class).iter_mut().zip(&extra_counts.0).for_each(|(count, extra)| *count += extra);
        }
        let likelihoods = likelihoods(&tallies.predictor(&kinds, pseudo_count, variance_share, None)?, &tallies);
        Ok((Tallies { counts, ..tallies }.into(), likelihoods))
    })
}

fn likelihoods(naive: &Naive, tallies: &Tallies) -> Likelihoods {
    let (k, mut logs, mut gaussian) = (naive.log_priors.len(), vec![], vec![]);
    for (j, column) in naive.columns.iter().enumerate() {
        match column {
            NaiveColumn::Constant => gaussian.push((j, None)),
            NaiveColumn::Gaussian { variances, .. } => gaussian.push((j, Some(variances))),
            NaiveColumn::Count { log_shares }
            | NaiveColumn::Categorical { log_shares }
            | NaiveColumn::Bernoulli { log_above: log_shares, .. } => logs.extend_from_slice(log_shares),
        }
    }
    let moments = || tallies.moments.as_ref().expect("a column is Gaussian");
    let centred = CentredMeans {
        centre: Vector(gaussian.iter().map(|&(j, _)| moments().centre[j]).collect()),
        parts: Table(Grid::from_fn(k, gaussian.len(), |class, at| moments().means[(class, gaussian[at].0)])),
    };
    Likelihoods {
        log_shares: Table(Grid::from_fn(k, logs.len() / k, |class, cell| logs[cell * k + class])),
        means: centred.rounded(),
        centred,
        variances: Table(Grid::from_fn(k, gaussian.len(), |class, at| gaussian[at].1.map_or(0.0, |all| all[class]))),
    }
}

#[pyfunction]
pub fn naive_bayes_answer(
    py: Python,
    x: Inputs,
    columns: Columns,
    log_priors: Vector,
    likelihoods: Likelihoods,
    question: Question,
) -> PyResult<Answer> {
    let (matrix, kinds, k) = (x.lend()?, columns.distributions(), log_priors.0.len());
    let Likelihoods { log_shares, means, centred, variances } = likelihoods;
    let width = |kind: &Distribution| match kind {
        Distribution::Gaussian => 0,
        Distribution::Categorical(cells) => *cells,
        _ => 1,
    };
    run(py, None, x.size().saturating_mul(k), || {
        let fitting = log_shares.shape() == (k, kinds.iter().map(width).sum())
            && [means.shape(), variances.shape()] == [centred.parts.shape(); 2];
        ensure(fitting, "the fitted attributes must keep their shapes")?;
        let (mut cell, mut at) = (0, 0);
        let column = |kind: &Distribution| {
            let logs = (0..width(kind) * k).map(|place| log_shares.0[(place % k, cell + place / k)]);
            let logs: Vec<f64> = logs.collect();
            cell += width(kind);
            match *kind {
                Distribution::Gaussian => {
                    let j = at;
                    at += 1;
                    let variances: Vec<f64> = variances.0.iter().map(|row| row[j]).collect();
                    if variances.iter().all(|&variance| variance == 0.0) {
                        return NaiveColumn::Constant;
                    }
                    let means = (0..k).map(|class| centred.part(class, j, means.0[(class, j)])).collect();
                    NaiveColumn::Gaussian { centre: centred.centre.0[j], means, variances }
                }
                Distribution::Bernoulli(threshold) => {
                    let log_below = logs.iter().map(|log| (-log.exp_m1()).max(0.0).ln()).collect();
                    NaiveColumn::Bernoulli { threshold, log_above: logs, log_below }
                }
                Distribution::Categorical(_) => NaiveColumn::Categorical { log_shares: logs },
                _ => NaiveColumn::Count { log_shares: logs },
            }
        };
        let naive = Naive { log_priors: log_priors.0, columns: kinds.iter().map(column).collect() };
        question.answer(&matrix()?, k, |x, scale| naive.scores(x, scale))
    })
}
