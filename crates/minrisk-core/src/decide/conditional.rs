//! What a model knows of P(y | x).

use minrisk_kernels::{
    math::{add_scaled, exp, ln_1p},
    vectorized,
};

use crate::{data::pick, stats::normalize_logs};

/// P(y | x) for some rows, row after row.
#[derive(Clone, Debug)]
pub enum Conditional {
    /// A probability for each class.
    Classes {
        /// Their logarithms.
        log_p: Vec<f64>,
        /// How many a row has.
        classes: usize,
    },
    /// Only the answer itself: a mean or a quantile for each output.
    Points {
        /// The answers.
        values: Vec<f64>,
        /// How many a row has.
        outputs: usize,
    },
    /// For each row, `count` targets that it may have, and their probabilities.
    Samples {
        /// The targets.
        values: Vec<f64>,
        /// Their probabilities.
        shares: Vec<f64>,
        /// How many targets a row has.
        count: usize,
        /// How many numbers a target has.
        outputs: usize,
    },
}

impl Conditional {
    /// From `classes` log probabilities a row.
    pub fn classes(log_p: Vec<f64>, classes: usize) -> Self {
        Self::Classes { log_p, classes }
    }

    /// From the log odds of the second of two classes.
    pub fn from_log_odds(scores: &[f64]) -> Self {
        let mut log_p = vec![[0.0; 2]; scores.len()];
        vectorized!(for (log_p, &score) in log_p.iter_mut().zip(scores) {
            let likelier = -ln_1p(exp(-score.abs()));
            *log_p = [likelier - score.max(0.0), likelier + score.min(0.0)];
        });
        Self::classes(log_p.into_flattened(), 2)
    }

    /// The log probabilities or the points, and how many of them a row has.
    pub fn values(&self) -> (&[f64], usize) {
        match self {
            Self::Classes { log_p, classes } => (log_p, *classes),
            Self::Points { values, outputs } => (values, *outputs),
            Self::Samples { values, count, outputs, .. } => (values, count * outputs),
        }
    }

    /// Classes or points like these, with other values.
    pub(crate) fn like(&self, values: Vec<f64>) -> Self {
        match self {
            Self::Classes { classes, .. } => Self::classes(values, *classes),
            Self::Points { outputs, .. } | Self::Samples { outputs, .. } => Self::Points { values, outputs: *outputs },
        }
    }

    /// These rows of classes or points.
    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        self.like(pick(self.values().0, self.values().1, rows))
    }

    /// One log probability or point of every row.
    pub(crate) fn output(&self, output: usize) -> Vec<f64> {
        self.values().0.iter().skip(output).step_by(self.values().1).copied().collect()
    }

    /// The rows of all the parts in turn.
    pub(crate) fn joined(parts: &[Self]) -> Self {
        parts[0].like(parts.iter().map(|part| part.values().0).collect::<Vec<_>>().concat())
    }

    /// The probabilities of classes, or the points.
    pub fn means(&self) -> Vec<f64> {
        match self {
            Self::Classes { log_p, .. } => vectorized!(log_p.iter().map(|&log_p| exp(log_p)).collect()),
            Self::Points { values, .. } | Self::Samples { values, .. } => values.clone(),
        }
    }

    /// The weighted mean of probabilities or of points. The shares sum to 1.
    pub(crate) fn mixture(parts: &[(f64, &Self)]) -> Self {
        let first = parts[0].1;
        if parts.len() == 1 {
            return first.clone();
        }
        let mut sum = vec![0.0; first.values().0.len()];
        parts.iter().for_each(|(share, part)| add_scaled(&mut sum, *share, &part.means()));
        first.like(if matches!(first, Self::Classes { .. }) {
            sum.into_iter().map(|p| p.min(1.0).ln()).collect()
        } else {
            sum
        })
    }

    /// Bayes' formula for new priors: P'(y | x) ∝ P(y | x)·new(y)/old(y). A row whose only classes are ruled out gets
    /// the new priors.
    pub fn change_priors(&mut self, old: &[f64], new: &[f64]) {
        let Self::Classes { log_p, classes } = self else { return };
        let changes: Vec<f64> = old
            .iter()
            .zip(new)
            .map(|(&old, new)| if old > 0.0 { (new / old).ln() } else { f64::NEG_INFINITY })
            .collect();
        for row in log_p.chunks_exact_mut(*classes) {
            row.iter_mut().zip(&changes).for_each(|(log_p, change)| *log_p += change);
            if row.iter().all(|&log_p| log_p == f64::NEG_INFINITY) {
                row.iter_mut().zip(new).for_each(|(log_p, new)| *log_p = new.ln());
            }
            normalize_logs(row);
        }
    }
}
