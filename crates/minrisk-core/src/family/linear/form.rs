//! Scores that are linear in x, and the link from them to P(y | x).

use minrisk_kernels::math::dot;

use crate::{
    decide::{Conditional, Rule},
    error::{Result, ensure, invalid},
    family::interface::{Answer, Form, LinkedScores, RowAnswerer},
    matrix::{Design, Grid, Matrix},
    objective::Link,
    onnx::{Value, linked},
    solve::least_squares::Solution,
    stats::{Scale, checked},
    validity::{are_finite, are_log_priors, are_logs, is_grid},
};

/// ηₖ = wₖ·(x − centre) + offsetₖ. About a centre, large inputs such as timestamps lose no digits.
#[derive(Clone, Debug)]
pub struct Linear {
    /// The x at which the scores are the offsets.
    pub centre: Vec<f64>,
    /// One row for each score.
    pub w: Grid,
    /// −∞ for a class that had no rows.
    pub offsets: Vec<f64>,
    /// How the scores become the answer.
    pub link: Link,
}

impl Linear {
    pub(crate) fn new(Solution { centre, w, offsets }: Solution, link: Link) -> Self {
        Self { centre, w, offsets, link }
    }

    /// The scores at x = 0.
    pub fn intercepts(&self) -> Vec<f64> {
        self.w.iter().zip(&self.offsets).map(|(w, offset)| offset - dot(w, &self.centre)).collect()
    }

    /// If its inputs are some others times this matrix: the same scores, from those others.
    pub(crate) fn absorbing(&self, matrix: &Grid) -> Self {
        let (w, centre) = (self.w.times_transposed(matrix), vec![0.0; matrix.rows()]);
        Self { centre, w, offsets: self.intercepts(), link: self.link }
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
}

impl Form for Linear {
    fn columns(&self) -> usize {
        self.centre.len()
    }

    fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        let scores = self.scores(x, if self.link == Link::Softmax { Scale::Log } else { Scale::Raw })?;
        Ok(self.link.conditional(scores, self.offsets.len()))
    }

    fn row_answerer(&self, _: &Rule) -> Option<RowAnswerer> {
        Some(super::one_row::answerer(self))
    }

    fn gives_distribution(&self) -> bool {
        false
    }

    fn linked_scores(&mut self) -> Option<LinkedScores<'_>> {
        Some(LinkedScores { link: &mut self.link, offsets: &mut self.offsets })
    }

    fn check(&self) -> Result<Answer> {
        let Self { centre, w, offsets, link } = self;
        let k = w.rows();
        ensure!(
            is_grid(w, k, centre.len()) && are_finite(centre, w.columns()),
            "a coefficient is missing or not finite"
        );
        match link {
            Link::Identity | Link::Exp | Link::Sigmoid if are_finite(offsets, k) => Ok(Answer::Numbers(k)),
            Link::Logit if k == 1 && are_logs(offsets, 1) => Ok(Answer::Classes(2)),
            Link::Softmax | Link::Simplex if are_log_priors(offsets, k) => Ok(Answer::Classes(k)),
            _ => Err(invalid!("its intercepts do not fit its coefficients")),
        }
    }

    fn graph<'g>(&self, x: Value<'g>, _: &Rule) -> Result<Value<'g>> {
        let offsets: Vec<f64> = self.offsets.iter().map(|offset| offset.max(-1e300)).collect();
        let scores = (x - &self.centre).zip("MatMul", &self.w.transposed()) + &offsets;
        Ok(linked(self.link, scores, offsets.len()))
    }
}
