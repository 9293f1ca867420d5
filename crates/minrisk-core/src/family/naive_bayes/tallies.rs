//! From the rows to their tallies, and from those to the distribution of each column.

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

    /// Adds `pseudo_count` to every cell, and `variance_share` of a column's own variance to its variance in each class.
    pub fn predictor(
        &self,
        kinds: &[Distribution],
        pseudo_count: f64,
        variance_share: f64,
        priors: Option<&[f64]>,
    ) -> Result<Naive> {
        ensure!(
            [pseudo_count, variance_share].iter().all(|amount| (0.0..=1e150).contains(amount)),
            "smoothing must be finite and not negative"
        );
        let (k, total) = (self.weights.len(), self.weights.iter().sum::<f64>());
        let cell = |class: usize, at: usize| self.counts[(class, at)] + pseudo_count;
        let log_share = |part: f64, whole: f64| if whole > 0.0 { (part / whole).ln() } else { f64::NEG_INFINITY };
        let counted = |class| {
            (0..kinds.len())
                .filter(|&j| kinds[j] == Distribution::Multinomial)
                .map(|j| cell(class, self.starts[j]))
                .sum()
        };
        let counted: Vec<f64> = (0..k).map(counted).collect();
        let between = self.moments.as_ref().map(ClassMoments::between);
        let by_class = |value: &dyn Fn(usize) -> f64| (0..k).map(value).collect::<Vec<f64>>();
        let column = |(j, kind): (usize, &Distribution)| {
            let (first, cells) = (self.starts[j], self.starts[j + 1] - self.starts[j]);
            let share_of =
                |part: f64, c: usize, cells: usize| log_share(part, self.weights[c] + cells as f64 * pseudo_count);
            Ok(match (*kind, &self.moments, &between) {
                (Distribution::Gaussian, Some(moments), Some(between)) => {
                    let overall = between[j]
                        + by_class(&|c| self.weights[c] * moments.spread[(c, j)]).iter().sum::<f64>() / total;
                    let variances = by_class(&|c| {
                        if self.weights[c] > 0.0 { moments.spread[(c, j)] + variance_share * overall } else { overall }
                    });
                    if overall == 0.0 {
                        return Ok(NaiveColumn::Constant);
                    }
                    ensure!(
                        variances.iter().all(|&v| v > 1e-300),
                        "column {j} (from 0) is constant within a class; smooth the variances"
                    );
                    NaiveColumn::Gaussian {
                        centre: moments.centre[j],
                        means: by_class(&|c| moments.means[(c, j)]),
                        variances,
                    }
                }
                (Distribution::Bernoulli(threshold), ..) => NaiveColumn::Bernoulli {
                    threshold,
                    log_above: by_class(&|c| share_of(cell(c, first), c, 2)),
                    log_below: by_class(&|c| {
                        share_of((self.weights[c] - self.counts[(c, first)]).max(0.0) + pseudo_count, c, 2)
                    }),
                },
                (Distribution::Categorical(_), ..) => NaiveColumn::Categorical {
                    log_shares: (0..cells * k)
                        .map(|at| share_of(cell(at % k, first + at / k), at % k, cells))
                        .collect(),
                },
                _ => NaiveColumn::Count { log_shares: by_class(&|c| log_share(cell(c, first), counted[c])) },
            })
        };
        Ok(Naive {
            log_priors: log_priors(&self.weights, priors)?,
            columns: kinds.iter().enumerate().map(column).collect::<Result<_>>()?,
        })
    }
}
