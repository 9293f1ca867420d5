//! Naive Bayes: columns that are independent within each class, each of its own kind.

use minrisk_kernels::{
    parallel::{block_rows, fill},
    vectorized,
};

use super::{
    multinomial::multinomial_scores,
    posterior::{IMPOSSIBLE, to_scale},
};
use crate::{
    decide::{Conditional, Rule},
    error::{Result, ensure, invalid},
    family::interface::{Answer, Form, LinkedScores, RowAnswerer},
    features::MOST_FEATURES,
    matrix::{Grid, Matrix},
    onnx::{Value, proto::INT64},
    stats::{LANES, Scale, checked, normalize_row, not_infinite, scores_by_lanes},
    validity::{are_finite, are_log_priors, are_logs},
};

/// P(y), and P(xⱼ | y) for each column.
#[derive(Clone, Debug)]
pub struct Naive {
    /// −∞ for a class that had no rows.
    pub log_priors: Vec<f64>,
    /// The distribution of each column.
    pub columns: Vec<NaiveColumn>,
}

/// P(xⱼ | class). Each vector has a value for each class.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum NaiveColumn {
    /// The same in every class, so that it cancels.
    Constant,
    /// With the means `centre + means`.
    Gaussian { centre: f64, means: Vec<f64>, variances: Vec<f64> },
    /// One cell of a multinomial that all such columns share: xⱼ·ln θ.
    Count { log_shares: Vec<f64> },
    /// Whether xⱼ is above the threshold.
    Bernoulli { threshold: f64, log_above: Vec<f64>, log_below: Vec<f64> },
    /// xⱼ is the number of a category. Class after class for each category; a category past the last says nothing.
    Categorical { log_shares: Vec<f64> },
}

impl Naive {
    /// ln P(x, class) for each row, or the posterior.
    pub fn scores(&self, x: &Matrix, scale: Scale) -> Result<Vec<f64>> {
        let discrete = |column: &NaiveColumn| !matches!(column, NaiveColumn::Constant | NaiveColumn::Gaussian { .. });
        let gaussian = |column: &NaiveColumn| matches!(column, NaiveColumn::Gaussian { .. });
        if !self.columns.iter().any(discrete) {
            return self.gaussian_scores(x, scale);
        }
        if let Some(shares) = self.columns.iter().map(NaiveColumn::count_shares).collect::<Option<Vec<_>>>() {
            return multinomial_scores(x, &self.log_priors, &|j, class| shares[j][class], scale);
        }
        let k = self.log_priors.len();
        let mut scores = if self.columns.iter().any(gaussian) {
            self.gaussian_scores(x, Scale::Raw)?
        } else {
            self.log_priors.repeat(x.rows())
        };
        // A sparse row starts from the row of zeros, and its stored values correct that.
        let mut zeros = vec![0.0; k];
        self.columns.iter().filter(|_| x.is_sparse()).for_each(|column| column.add(0.0, 1.0, &mut zeros));
        fill(&mut scores, k, block_rows(4 * k * x.row_length(), 0), |rows, part| {
            for (i, scores) in rows.zip(part.chunks_exact_mut(k)) {
                scores.iter_mut().zip(&zeros).for_each(|(score, zero)| *score += zero);
                x.entries(i, |j, value| {
                    self.columns[j].add(value, 1.0, scores);
                    if x.is_sparse() {
                        self.columns[j].add(0.0, -1.0, scores);
                    }
                });
                to_scale(scores, scale);
            }
        });
        checked(scores, x, true).map_err(|error| {
            self.columns.iter().enumerate().find_map(|(j, column)| column.check(x, j).err()).unwrap_or(error)
        })
    }

    fn gaussian_scores(&self, x: &Matrix, scale: Scale) -> Result<Vec<f64>> {
        let (k, d) = (self.log_priors.len(), self.columns.len());
        let (mut centre, mut offsets) = (vec![0.0; d], self.log_priors.clone());
        let (mut scales, mut shifts) = (Grid::zeros(k, d), Grid::zeros(k, d));
        for (j, column) in self.columns.iter().enumerate() {
            let NaiveColumn::Gaussian { centre: middle, means, variances } = column else { continue };
            centre[j] = *middle;
            for class in 0..k {
                (scales[(class, j)], shifts[(class, j)]) = (-0.5 / variances[class], means[class]);
                offsets[class] -= 0.5 * (std::f64::consts::TAU * variances[class]).ln();
            }
        }
        scores_by_lanes(x, &centre, (k, k * d / 2), scale, |columns, scores| {
            vectorized!(for (class, offset) in offsets.iter().enumerate() {
                let mut sums = [0.0; LANES];
                let (values, stride) = columns.at(0, 0);
                for ((column, scale), mean) in values.chunks_exact(stride).zip(scales.row(class)).zip(shifts.row(class))
                {
                    let column: &[f64; LANES] = column.first_chunk().expect("a row of the grid");
                    (0..LANES).for_each(|lane| sums[lane] -= scale * (column[lane] - mean) * (column[lane] - mean));
                }
                scores.row_mut(class).iter_mut().zip(sums).for_each(|(score, sum)| *score = offset - not_infinite(sum));
            });
        })
    }
}

impl NaiveColumn {
    fn count_shares(&self) -> Option<&[f64]> {
        if let Self::Count { log_shares } = self { Some(log_shares) } else { None }
    }

    /// Adds sign·ln P(x | class) for a discrete column, and NaN for a value that it cannot have.
    #[inline(always)]
    fn add(&self, x: f64, sign: f64, scores: &mut [f64]) {
        let k = scores.len();
        let (factor, logs) = match self {
            _ if !x.is_finite() => return scores.fill(f64::NAN),
            Self::Constant | Self::Gaussian { .. } => return,
            Self::Count { .. } if x == 0.0 => return,
            Self::Count { log_shares } => (x, &log_shares[..]),
            Self::Bernoulli { threshold, log_above, log_below } => {
                (1.0, &(if x > *threshold { log_above } else { log_below })[..])
            }
            Self::Categorical { .. } if x < 0.0 || x.fract() != 0.0 => return scores.fill(f64::NAN),
            Self::Categorical { log_shares } => (1.0, log_shares.get((x as usize).saturating_mul(k)..).unwrap_or(&[])),
        };
        scores.iter_mut().zip(logs).for_each(|(score, log)| *score += sign * factor * log.max(IMPOSSIBLE));
    }

    fn check(&self, x: &Matrix, j: usize) -> Result<()> {
        let odd = |&(_, value): &(usize, f64)| value.is_finite() && (value < 0.0 || value.fract() != 0.0);
        match matches!(self, Self::Categorical { .. }).then(|| x.column(j).into_iter().enumerate().find(odd)).flatten()
        {
            Some((i, value)) => {
                Err(invalid!("row {i}, column {j} (from 0) holds {value}, but categories are numbered 0, 1, 2, …"))
            }
            None => Ok(()),
        }
    }
}

impl Form for Naive {
    fn columns(&self) -> usize {
        self.columns.len()
    }

    fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        Ok(Conditional::classes(self.scores(x, Scale::Log)?, self.log_priors.len()))
    }

    fn row_answerer(&self, _: &Rule) -> Option<RowAnswerer> {
        let Self { mut log_priors, columns } = self.clone();
        for column in &columns {
            let NaiveColumn::Gaussian { variances, .. } = column else { continue };
            log_priors.iter_mut().zip(variances).for_each(|(offset, variance)| *offset -= 0.5 * variance.ln());
        }
        Some(Box::new(move |row, p| {
            p.copy_from_slice(&log_priors);
            for (column, &x) in columns.iter().zip(row) {
                column.add(x, 1.0, p);
                let NaiveColumn::Gaussian { centre, means, variances } = column else { continue };
                for ((score, mean), variance) in p.iter_mut().zip(means).zip(variances) {
                    *score -= 0.5 * not_infinite((x - centre - mean).powi(2) / variance);
                }
            }
            normalize_row(p);
        }))
    }

    fn gives_distribution(&self) -> bool {
        true
    }

    fn linked_scores(&mut self) -> Option<LinkedScores<'_>> {
        None
    }

    fn check(&self) -> Result<Answer> {
        let Self { log_priors, columns } = self;
        let k = log_priors.len();
        let fits = |column: &NaiveColumn| match column {
            NaiveColumn::Constant => true,
            NaiveColumn::Gaussian { means, variances, .. } => {
                are_finite(means, k) && are_finite(variances, k) && variances.iter().all(|&variance| variance > 0.0)
            }
            NaiveColumn::Count { log_shares } => are_logs(log_shares, k),
            NaiveColumn::Bernoulli { threshold, log_above, log_below } => {
                !threshold.is_nan() && are_logs(log_above, k) && are_logs(log_below, k)
            }
            NaiveColumn::Categorical { log_shares } => are_logs(log_shares, log_shares.len() / k * k),
        };
        ensure!(are_log_priors(log_priors, k) && columns.iter().all(fits), "a column's distribution is not one");
        // A constant column takes no bytes for each class here, but it takes memory.
        let constants = columns.iter().filter(|column| matches!(column, NaiveColumn::Constant)).count();
        ensure!(constants <= MOST_FEATURES / k, "it has over {} constant columns", MOST_FEATURES / k);
        Ok(Answer::Classes(k))
    }

    fn graph<'g>(&self, x: Value<'g>, _: &Rule) -> Result<Value<'g>> {
        let Self { log_priors, columns } = self;
        let (k, possible) =
            (log_priors.len(), |logs: &[f64]| logs.iter().map(|log| log.max(IMPOSSIBLE)).collect::<Vec<_>>());
        let term = |(j, column): (usize, &NaiveColumn)| match column {
            NaiveColumn::Constant => None,
            NaiveColumn::Gaussian { centre, means, variances } => {
                let (gap, logs) =
                    (x.column(j) - *centre - means, variances.iter().map(|variance| variance.ln()).collect::<Vec<_>>());
                Some((gap * gap / variances + &logs) * -0.5)
            }
            NaiveColumn::Count { log_shares } => Some(x.column(j) * &possible(log_shares)),
            NaiveColumn::Bernoulli { threshold, log_above, log_below } => {
                Some(x.column(j).zip("Greater", *threshold).choose(&possible(log_above), &possible(log_below)))
            }
            NaiveColumn::Categorical { log_shares } => {
                let count = log_shares.len() / k;
                let table = Grid::from_rows(&[possible(log_shares), vec![0.0; k]].concat(), count + 1, k);
                Some(x.column(j).zip("Min", count as f64).cast(INT64).rows_of(&table))
            }
        };
        Ok(columns
            .iter()
            .enumerate()
            .filter_map(term)
            .fold(x.column(0) * 0.0 + log_priors, |sum, term| sum + term)
            .normalized())
    }
}
