//! A Gaussian for each class, each with a covariance of its own.

use minrisk_kernels::{Isa, Whitener, math::dot};

use crate::{
    decide::{Conditional, Rule},
    error::{Result, ensure},
    family::interface::{Answer, Form, LinkedScores, RowAnswerer},
    matrix::{Grid, Matrix},
    onnx::Value,
    stats::{LANES, Scale, normalize_row, not_infinite, scores_by_lanes},
    validity::{are_finite, are_log_priors, is_grid},
};

/// P(x, y) for QDA.
#[derive(Clone, Debug)]
pub struct Gaussian {
    /// What the means are relative to, so that their differences keep their digits.
    pub centre: Vec<f64>,
    /// In the order of the labels.
    pub classes: Vec<ClassGaussian>,
}

/// ln P(x, class) = offset − ½‖whitener·(x − centre − mean)‖², less a constant.
#[derive(Clone, Debug)]
pub struct ClassGaussian {
    /// Relative to the centre.
    pub mean: Vec<f64>,
    /// The lower triangle L⁻¹, where L·Lᵀ is the covariance.
    pub whitener: Grid,
    /// ln prior − ½ ln det covariance; −∞ for a class that had no rows.
    pub offset: f64,
}

impl Gaussian {
    /// The score of each class, row after row.
    pub fn scores(&self, x: &Matrix, scale: Scale) -> Result<Vec<f64>> {
        let (d, k) = (self.centre.len(), self.classes.len());
        let whiteners: Vec<Whitener> =
            self.classes.iter().map(|class| Whitener::new(|i| class.whitener.row(i), &class.mean)).collect();
        scores_by_lanes(x, &self.centre, (k, k * d * d / 16), scale, |columns, scores| {
            for (k, (class, whitener)) in self.classes.iter().zip(&whiteners).enumerate() {
                let squares: [f64; LANES] = whitener.squared_lengths(Isa::current(), columns.at(0, 0));
                for (score, square) in scores.row_mut(k).iter_mut().zip(squares) {
                    *score = class.offset - 0.5 * not_infinite(square);
                }
            }
        })
    }
}

impl Form for Gaussian {
    fn columns(&self) -> usize {
        self.centre.len()
    }

    fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        Ok(Conditional::classes(self.scores(x, Scale::Log)?, self.classes.len()))
    }

    fn row_answerer(&self, _: &Rule) -> Option<RowAnswerer> {
        let (Self { centre, classes }, mut gaps) = (self.clone(), self.centre.clone());
        Some(Box::new(move |row, p| {
            for (score, class) in p.iter_mut().zip(&classes) {
                gaps.iter_mut().enumerate().for_each(|(j, gap)| *gap = (row[j] - centre[j]) - class.mean[j]);
                let whitened = class.whitener.iter().enumerate().map(|(j, weights)| dot(&weights[..=j], &gaps));
                *score = class.offset - 0.5 * not_infinite(whitened.map(|x| x * x).sum());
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
        let Self { centre, classes } = self;
        let (d, offsets) = (centre.len(), classes.iter().map(|class| class.offset).collect::<Vec<_>>());
        ensure!(
            are_finite(centre, d)
                && are_log_priors(&offsets, classes.len())
                && classes.iter().all(|class| are_finite(&class.mean, d) && is_grid(&class.whitener, d, d)),
            "a class's Gaussian is not one"
        );
        Ok(Answer::Classes(classes.len()))
    }

    fn graph<'g>(&self, x: Value<'g>, _: &Rule) -> Result<Value<'g>> {
        let Self { centre, classes } = self;
        let centred = x - centre;
        let score = |ClassGaussian { mean, whitener, offset }: &ClassGaussian| {
            let white = (centred - mean).zip("MatMul", &whitener.transposed());
            (white * white).sum() * -0.5 + *offset
        };
        Ok(x.graph.join(&classes.iter().map(score).collect::<Vec<_>>()).normalized())
    }
}
