//! From the rows to their tallies, and from those to the distribution of each column.

use minrisk_kernels::parallel::{block_rows, fill};

use super::{
    Distribution, Naive, NaiveColumn,
    counts::{CountsPass, MOST_CELLS},
};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    family::priors::log_priors,
    matrix::Grid,
    stats::{ClassMoments, Spread},
};

/// Roughly what a logarithm takes.
const LOG_CYCLES: usize = 20;

/// The sufficient statistics of naive Bayes.
pub struct Tallies {
    /// The summed weight of each class.
    pub weights: Vec<f64>,
    /// If a column is Gaussian, the moments of all columns.
    pub moments: Option<ClassMoments>,
    /// For each class, the summed weight in each cell: one for a count or a Bernoulli column, one for each category.
    pub counts: Grid,
    /// Where each column's cells start, and where the last end.
    pub starts: Vec<usize>,
}

impl Tallies {
    /// Of these rows, with a kind of distribution for each column.
    pub fn compute(dataset: &Dataset, kinds: &[Distribution]) -> Result<Self> {
        let (labels, d) = (dataset.require_classes("naive Bayes")?, dataset.columns());
        ensure!(kinds.len() == d, "there are {} kinds of distribution for {d} columns", kinds.len());
        let is_nan = |kind: &Distribution| matches!(kind, Distribution::Bernoulli(threshold) if threshold.is_nan());
        ensure!(!kinds.iter().any(is_nan), "the threshold of a Bernoulli column must be a number, not NaN");
        let moments = kinds
            .contains(&Distribution::Gaussian)
            .then(|| ClassMoments::compute(dataset, Spread::Variances))
            .transpose()?;
        let (k, weights, mut starts) = (labels.len(), dataset.class_weights(), vec![0usize]);
        let has_categories = kinds.iter().any(|kind| matches!(kind, Distribution::Categorical(_)));
        let largest = if has_categories { dataset.highest_values()? } else { vec![0.0; d] };
        for (kind, largest) in kinds.iter().zip(largest) {
            let cells = match kind {
                Distribution::Gaussian => 0,
                Distribution::Categorical(count) => (*count).max(largest.min(1e12) as usize + 1),
                Distribution::Multinomial | Distribution::Bernoulli(_) => 1,
            };
            starts.push(starts[starts.len() - 1].saturating_add(cells));
        }
        let cells = starts[kinds.len()];
        ensure!(cells.saturating_mul(k) <= MOST_CELLS, "the categories are too many to count; number them 0, 1, 2, …");
        let counts =
            if cells > 0 { dataset.sum(CountsPass::new(kinds, &starts))?.added.remove(0) } else { Grid::zeros(k, 0) };
        Ok(Self { weights, moments, counts, starts })
    }

    /// For each class, ln P(cell | class). Every cell gains `pseudo_count`, and the first ones also `extra_counts`.
    pub fn log_shares(&self, kinds: &[Distribution], pseudo_count: f64, extra_counts: &[f64]) -> Result<Grid> {
        check_smoothing(pseudo_count)?;
        let mut logs = Grid::zeros(self.counts.rows(), self.counts.columns());
        let (values, stride) = logs.at_mut(0, 0);
        fill(values, stride, block_rows(LOG_CYCLES * stride, 0), |classes, part| {
            for (class, logs) in classes.zip(part.chunks_exact_mut(stride)) {
                let count = |at: usize| self.counts[(class, at)] + extra_counts.get(at).unwrap_or(&0.0) + pseudo_count;
                let columns = || kinds.iter().zip(self.starts.windows(2)).map(|(kind, ends)| (kind, ends[0]..ends[1]));
                let counted = columns().filter(|(kind, _)| **kind == Distribution::Multinomial);
                let all_counts: f64 = counted.map(|(_, cells)| count(cells.start)).sum();
                for (kind, cells) in columns() {
                    let whole = match kind {
                        Distribution::Gaussian => continue,
                        Distribution::Multinomial => all_counts,
                        Distribution::Bernoulli(_) => self.weights[class] + 2.0 * pseudo_count,
                        Distribution::Categorical(_) => self.weights[class] + cells.len() as f64 * pseudo_count,
                    };
                    cells.for_each(|at| logs[at] = log_share(count(at), whole));
                }
            }
        });
        Ok(logs)
    }

    /// For each class, its variance in each Gaussian column, plus this share of the column's own. A constant one has zeros.
    pub fn variances(&self, kinds: &[Distribution], share: f64) -> Result<Grid> {
        check_smoothing(share)?;
        let (k, total) = (self.weights.len(), self.weights.iter().sum::<f64>());
        let Some(moments) = &self.moments else { return Ok(Grid::zeros(k, 0)) };
        let columns: Vec<usize> = (0..kinds.len()).filter(|&j| kinds[j] == Distribution::Gaussian).collect();
        let (between, mut variances) = (moments.between(), Grid::zeros(k, columns.len()));
        for (at, j) in columns.into_iter().enumerate() {
            let overall = between[j] + (0..k).map(|c| self.weights[c] * moments.spread[(c, j)]).sum::<f64>() / total;
            for class in (0..k).filter(|_| overall != 0.0) {
                let own =
                    if self.weights[class] > 0.0 { moments.spread[(class, j)] + share * overall } else { overall };
                ensure!(own > 1e-300, "column {j} (from 0) is constant within a class; smooth the variances");
                variances[(class, at)] = own;
            }
        }
        Ok(variances)
    }

    /// Adds `pseudo_count` to every cell, and `variance_share` of a column's own variance to its variance in each class.
    pub fn predictor(
        &self,
        kinds: &[Distribution],
        pseudo_count: f64,
        variance_share: f64,
        priors: Option<&[f64]>,
    ) -> Result<Naive> {
        let (logs, variances) = (self.log_shares(kinds, pseudo_count, &[])?, self.variances(kinds, variance_share)?);
        let (k, mut gaussians) = (self.weights.len(), 0);
        let of_column = |grid: &Grid, at: usize| grid.iter().map(|row| row[at]).collect::<Vec<f64>>();
        let column = |(j, kind): (usize, &Distribution)| {
            let (first, cells) = (self.starts[j], self.starts[j + 1] - self.starts[j]);
            match *kind {
                Distribution::Gaussian => {
                    let (moments, variances) =
                        (self.moments.as_ref().expect("tallied"), of_column(&variances, gaussians));
                    gaussians += 1;
                    if variances[0] == 0.0 {
                        return NaiveColumn::Constant;
                    }
                    NaiveColumn::Gaussian { centre: moments.centre[j], means: of_column(&moments.means, j), variances }
                }
                Distribution::Bernoulli(threshold) => {
                    let below = |(class, weight): (usize, &f64)| {
                        let count = (weight - self.counts[(class, first)]).max(0.0);
                        log_share(count + pseudo_count, weight + 2.0 * pseudo_count)
                    };
                    let log_below = self.weights.iter().enumerate().map(below).collect();
                    NaiveColumn::Bernoulli { threshold, log_above: of_column(&logs, first), log_below }
                }
                Distribution::Categorical(_) => NaiveColumn::Categorical {
                    log_shares: (0..cells * k).map(|at| logs[(at % k, first + at / k)]).collect(),
                },
                Distribution::Multinomial => NaiveColumn::Count { log_shares: of_column(&logs, first) },
            }
        };
        Ok(Naive {
            log_priors: log_priors(&self.weights, priors)?,
            columns: kinds.iter().enumerate().map(column).collect(),
        })
    }
}

fn check_smoothing(amount: f64) -> Result<()> {
    ensure!((0.0..=1e150).contains(&amount), "smoothing must be finite and not negative");
    Ok(())
}

fn log_share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).ln() } else { f64::NEG_INFINITY }
}
