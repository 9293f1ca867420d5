//! From scores to what they say of P(y | x).

use minrisk_kernels::math::exp;

use crate::{decide::Conditional, stats::normalize_row};

/// The highest score whose exponential is finite.
pub const HIGHEST_EXPONENT: f64 = 709.0;

/// How a row's scores η become its answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// The scores are the answer.
    Identity,
    /// The mean is e^η.
    Exp,
    /// One score: the log odds of the second of two classes.
    Logit,
    /// P(k) ∝ e^ηₖ.
    Softmax,
    /// The scores estimate the probabilities, and are moved to the nearest that are valid.
    Simplex,
    /// Each score is the log odds of a tag, and its answer the tag's probability.
    Sigmoid,
}

impl Link {
    /// P(y | x), from `width` scores a row. Those of a softmax must be log probabilities already.
    pub(crate) fn conditional(self, mut scores: Vec<f64>, width: usize) -> Conditional {
        match self {
            Self::Identity => Conditional::Points { values: scores, outputs: width },
            Self::Exp => {
                scores.iter_mut().for_each(|score| *score = exp(score.min(HIGHEST_EXPONENT)));
                Conditional::Points { values: scores, outputs: width }
            }
            Self::Sigmoid => {
                scores.iter_mut().for_each(|score| *score = sigmoid(*score));
                Conditional::Points { values: scores, outputs: width }
            }
            Self::Logit => Conditional::from_log_odds(&scores),
            Self::Softmax => Conditional::classes(scores, width),
            Self::Simplex => {
                scores.chunks_exact_mut(width).for_each(log_nearest_probabilities);
                Conditional::classes(scores, width)
            }
        }
    }

    /// Whether it gives numbers that are above 0, whatever the scores.
    pub(crate) fn is_positive(self) -> bool {
        matches!(self, Self::Exp | Self::Sigmoid)
    }

    /// The derivative of the mean by the score. For a canonical link it is the Hessian of the training loss.
    pub(crate) fn derivative(self, mean: f64) -> f64 {
        match self {
            Self::Identity | Self::Simplex => 1.0,
            Self::Exp => mean,
            Self::Logit | Self::Softmax | Self::Sigmoid => mean * (1.0 - mean),
        }
    }
}

impl Link {
    /// The probabilities or the means of one row. Its scores are used up, and NaN among them gives NaN.
    #[inline]
    pub(crate) fn row_means(self, scores: &mut [f64], means: &mut [f64]) {
        match self {
            _ if scores.iter().any(|score| score.is_nan()) => return means.fill(f64::NAN),
            Self::Identity => {}
            Self::Exp => scores.iter_mut().for_each(|score| *score = exp(score.min(HIGHEST_EXPONENT))),
            Self::Sigmoid => scores.iter_mut().for_each(|score| *score = sigmoid(*score)),
            Self::Logit => {
                let odds = exp(-scores[0].abs());
                let (likelier, class) = ((1.0 + odds).recip(), usize::from(scores[0] > 0.0));
                return (means[class], means[1 - class]) = (likelier, odds * likelier);
            }
            Self::Softmax => normalize_row(scores),
            Self::Simplex => {
                log_nearest_probabilities(scores);
                scores.iter_mut().for_each(|log_p| *log_p = exp(*log_p));
            }
        }
        means.copy_from_slice(scores);
    }
}

fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + exp((-log_odds).clamp(-HIGHEST_EXPONENT, HIGHEST_EXPONENT)))
}

/// The projection on the simplex, max(0, score − level), in logarithms.
fn log_nearest_probabilities(scores: &mut [f64]) {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    let mut level = f64::MIN;
    loop {
        let (sum, count) = scores
            .iter()
            .filter(|&&s| s - top > level)
            .fold((0.0, 0.0), |(sum, count), s| (sum + (s - top), count + 1.0));
        if (sum - 1.0) / count <= level {
            break;
        }
        level = (sum - 1.0) / count;
    }
    scores.iter_mut().for_each(|score| *score = (*score - top - level).max(0.0).ln());
}
