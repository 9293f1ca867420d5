//! Naive Bayes: tallies that later rows can be added to, and the tables made from them.

use minrisk_core::{
    ClassMoments, Distribution, Grid,
    family::naive_bayes::{Naive, NaiveColumn, Tallies, multinomial_scores},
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
    cells: Lent<'py, i64, Ix1>,
    threshold: f64,
}

impl Columns<'_> {
    fn distributions(&self) -> Vec<Distribution> {
        let distribution = |(kind, &cells): (&u8, &i64)| match kind {
            0 => Distribution::Gaussian,
            1 => Distribution::Multinomial,
            2 => Distribution::Bernoulli(self.threshold),
            _ => Distribution::Categorical(cells as usize),
        };
        self.kinds.as_array().iter().zip(self.cells.as_array()).map(distribution).collect()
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
        let (log_shares, variances) =
            (tallies.log_shares(&kinds, pseudo_count, &extra_counts.0)?, tallies.variances(&kinds, variance_share)?);
        let centred = gaussian_means(&tallies, &kinds);
        let likelihoods = Likelihoods {
            log_shares: Table(log_shares),
            means: centred.rounded(),
            centred,
            variances: Table(variances),
        };
        Ok((tallies.into(), likelihoods))
    })
}

fn gaussian_means(tallies: &Tallies, kinds: &[Distribution]) -> CentredMeans {
    let columns: Vec<usize> = (0..kinds.len()).filter(|&j| kinds[j] == Distribution::Gaussian).collect();
    let moments = || tallies.moments.as_ref().expect("a column is Gaussian");
    CentredMeans {
        centre: Vector(columns.iter().map(|&j| moments().centre[j]).collect()),
        parts: Table(Grid::from_fn(tallies.weights.len(), columns.len(), |class, at| {
            moments().means[(class, columns[at])]
        })),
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
        if kinds.iter().all(|kind| *kind == Distribution::Multinomial) {
            let log_share = |j: usize, class: usize| log_shares.0[(class, j)];
            return question.answer(&matrix()?, k, |x, scale| multinomial_scores(x, &log_priors.0, &log_share, scale));
        }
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
