//! Scores that are linear in x, and the link from them to P(y | x).

use super::{Scale, checked};
use crate::{
    decide::Conditional,
    error::Result,
    matrix::{
        Design, Grid, Matrix,
        kernels::math::{dot, exp},
    },
    solve::least_squares::Solution,
};

/// ηₖ = wₖ·(x − centre) + offsetₖ. About a centre, large inputs such as timestamps lose no digits.
#[derive(Clone, Debug)]
pub struct Linear {
    pub centre: Vec<f64>,
    /// One row for each score.
    pub w: Grid,
    /// −∞ for a class that had no rows.
    pub offsets: Vec<f64>,
    pub link: Link,
}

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
}

impl Linear {
    pub fn new(Solution { centre, w, offsets }: Solution, link: Link) -> Self {
        Self { centre, w, offsets, link }
    }

    /// The scores at x = 0.
    pub fn intercepts(&self) -> Vec<f64> {
        self.w.iter().zip(&self.offsets).map(|(w, offset)| offset - dot(w, &self.centre)).collect()
    }

    /// The scores of each row. A scale other than `Raw` treats them as those of a softmax.
    pub fn scores(&self, x: &Matrix, scale: Scale) -> Result<Vec<f64>> {
        let (mut shift, mut offsets) = (self.centre.clone(), self.offsets.clone());
        // Sparse rows stay sparse: only columns whose centre would cost digits are moved.
        for j in (0..shift.len()).filter(|&j| x.is_sparse() && self.centre[j] != 0.0) {
            if self.w.iter().all(|w| (w[j] * shift[j]).abs() < 1e3) {
                offsets.iter_mut().zip(self.w.iter()).for_each(|(offset, w)| *offset -= w[j] * shift[j]);
                shift[j] = 0.0;
            }
        }
        let scores = Design::shifted(x, shift).scores(&self.w, |_, scores| {
            for (k, &offset) in offsets.iter().enumerate() {
                // s − s turns an infinite score into NaN, which tells it from a class without rows.
                #[allow(clippy::eq_op)]
                scores.row_mut(k).iter_mut().for_each(|score| *score = (*score + (*score - *score)) + offset);
            }
            scale.finish(scores);
        });
        checked(scores, x, true)
    }

    pub fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        let k = self.offsets.len();
        let mut scores = self.scores(x, if self.link == Link::Softmax { Scale::Log } else { Scale::Raw })?;
        Ok(match self.link {
            Link::Identity => Conditional::Points { values: scores, outputs: k },
            Link::Exp => {
                Conditional::Points { values: scores.iter().map(|score| exp(score.min(709.0))).collect(), outputs: k }
            }
            Link::Logit => Conditional::from_log_odds(&scores),
            Link::Softmax => Conditional::classes(scores, k),
            Link::Simplex => {
                scores.chunks_exact_mut(k).for_each(log_nearest_probabilities);
                Conditional::classes(scores, k)
            }
        })
    }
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
