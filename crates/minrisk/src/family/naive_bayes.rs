//! Naive Bayes, with a kind of distribution for each column.

use super::log_priors;
use crate::{
    data::{Data, rows_by_code},
    error::{Result, ensure, invalid},
    matrix::{Grid, kernels::vectorized},
    pass::{block_rows, each, sweep},
    predictor::{Naive, NaiveColumn},
    stats::{ClassMoments, Spread},
    whole::Pass,
};

/// The distribution of a column within a class, for naive Bayes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distribution {
    /// Any number.
    Gaussian,
    /// A count. All such columns share one multinomial.
    Multinomial,
    /// Whether the value is above this threshold.
    Bernoulli(f64),
    /// The number of a category, below this count. With a count of 0, as many as the rows show.
    Categorical(usize),
}

/// The most cells that the tables of counts may have.
pub(crate) const MOST_CELLS: usize = 1 << 27;

/// The sufficient statistics of naive Bayes.
pub struct Tallies {
    pub weights: Vec<f64>,
    /// If a column is Gaussian, the moments of all columns.
    pub moments: Option<ClassMoments>,
    /// For each class, the summed weight in each cell: one for a count or a Bernoulli column, one for each category.
    pub counts: Grid,
    /// Where each column's cells start, and where the last end.
    pub starts: Vec<usize>,
}

impl Tallies {
    pub fn of(data: &Data, kinds: &[Distribution]) -> Result<Self> {
        let ((codes, labels), x) = (data.class_codes("naive Bayes")?, &data.x);
        ensure!(
            kinds.len() == x.columns(),
            "there are {} kinds of distribution for {} columns",
            kinds.len(),
            x.columns()
        );
        let is_nan = |kind: &Distribution| matches!(kind, Distribution::Bernoulli(threshold) if threshold.is_nan());
        ensure!(!kinds.iter().any(is_nan), "the threshold of a Bernoulli column must be a number, not NaN");
        let moments = kinds
            .contains(&Distribution::Gaussian)
            .then(|| ClassMoments::of(data, codes, Spread::Variances))
            .transpose()?;
        let (k, weights, mut starts) = (labels.len(), data.class_weights(), vec![0usize]);
        let mut largest = data.whole.map_or_else(|| vec![0.0; kinds.len()], |whole| whole.census.highest.clone());
        if kinds.iter().any(|kind| matches!(kind, Distribution::Categorical(_))) {
            x.check_finite()?;
            (0..x.rows()).for_each(|i| x.entries(i, |j, x| largest[j] = largest[j].max(x)));
        }
        for (kind, largest) in kinds.iter().zip(largest) {
            let cells = match kind {
                Distribution::Gaussian => 0,
                Distribution::Categorical(count) => (*count).max(largest.min(1e12) as usize + 1),
                _ => 1,
            };
            starts.push(starts[starts.len() - 1].saturating_add(cells));
        }
        let cells = starts[kinds.len()];
        ensure!(cells.saturating_mul(k) <= MOST_CELLS, "the categories are too many to count; number them 0, 1, 2, …");
        let pass = || Pass::Counts { kinds: kinds.iter().map(|kind| kind.numbers()).collect(), starts: starts.clone() };
        let counts =
            if cells > 0 { data.sum(pass, || counts(data, kinds, &starts))?.remove(0) } else { Grid::zeros(k, 0) };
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

/// For each class, the summed weight in each cell.
pub fn counts(data: &Data, kinds: &[Distribution], starts: &[usize]) -> Result<Vec<Grid>> {
    let (codes, x, weights) = (data.class_codes("naive Bayes")?.0, &data.x, data.class_weights());
    let (k, cells) = (weights.len(), starts[kinds.len()]);
    // Zeros are not counted, as sparse rows do not hold them; they are what is left of each class's weight.
    let counts_only = kinds.iter().all(|kind| *kind == Distribution::Multinomial);
    let count = |rows: &[u32]| {
        let (mut counts, mut faults) = (vec![0.0; cells], 0u64);
        vectorized!(for (at, i) in rows.iter().map(|&i| i as usize).enumerate() {
            x.prefetch_row(rows.get(at + 2).map_or(usize::MAX, |&ahead| ahead as usize));
            let weight = data.weight(i);
            if counts_only {
                x.entries(i, |j, x| {
                    counts[j] += weight * x;
                    faults += u64::from(!Distribution::Multinomial.allows(x));
                });
                continue;
            }
            x.entries(i, |j, x| match kinds[j] {
                kind if !kind.allows(x) => faults += 1,
                Distribution::Gaussian => {}
                Distribution::Multinomial => counts[starts[j]] += weight * x,
                Distribution::Bernoulli(threshold) => {
                    counts[starts[j]] += weight * f64::from((x > threshold) != (0.0 > threshold))
                }
                Distribution::Categorical(_) => counts[starts[j] + x as usize] += weight,
            });
        });
        (counts, faults as f64)
    };
    // One class at a time, so that its counts stay in the cache.
    let (rows, block) = (rows_by_code(codes, k), block_rows(3 * x.row_length(), cells));
    let by_class = each(k, |c| sweep(rows[c].len(), block, |part| count(&rows[c][part])));
    let mut counts = Grid::from_fn(k, cells, |class, cell| by_class[class].0[cell]);
    let faults: f64 = by_class.iter().map(|(_, faults)| faults).sum();
    if faults > 0.0 {
        x.check_finite()?;
        let fault = |i| x.row(i).into_iter().enumerate().find(|&(j, x)| !kinds[j].allows(x)).map(|(j, x)| (i, j, x));
        let (i, j, value) = (0..x.rows()).find_map(fault).expect("a fault was counted");
        let what = if value < 0.0 { "Negative values in data" } else { "A fraction" };
        return Err(invalid!("{what} cannot be a count or a category: row {i}, column {j} (from 0) holds {value}"));
    }
    for (class, j) in (0..k).flat_map(|class| (0..kinds.len()).map(move |j| (class, j))) {
        match (kinds[j], &mut counts.row_mut(class)[starts[j]..starts[j + 1]]) {
            (Distribution::Bernoulli(threshold), [above]) if threshold < 0.0 => {
                *above = (weights[class] - *above).max(0.0)
            }
            (Distribution::Categorical(_), [zeros, rest @ ..]) if x.is_sparse() => {
                *zeros = (weights[class] - rest.iter().sum::<f64>()).max(0.0)
            }
            _ => {}
        }
    }
    Ok(vec![counts])
}

impl Distribution {
    /// Its kind and its threshold, for a [`Pass`].
    fn numbers(self) -> (u8, f64) {
        match self {
            Self::Gaussian => (0, 0.0),
            Self::Multinomial => (1, 0.0),
            Self::Bernoulli(threshold) => (2, threshold.clamp(f64::MIN, f64::MAX)),
            Self::Categorical(_) => (3, 0.0),
        }
    }

    pub(crate) fn from_numbers((kind, threshold): (u8, f64)) -> Self {
        [Self::Gaussian, Self::Multinomial, Self::Bernoulli(threshold), Self::Categorical(0)][usize::from(kind % 4)]
    }

    #[inline(always)]
    fn allows(self, x: f64) -> bool {
        match self {
            Self::Gaussian | Self::Bernoulli(_) => x.abs() <= 1e150,
            Self::Multinomial => (0.0..=1e150).contains(&x),
            Self::Categorical(_) => x >= 0.0 && x == f64::from(x as u32),
        }
    }
}
