//! The mean training loss of a linear model over a dataset, as iterative solvers see it.

use minrisk_kernels::{math::sum_pairs, vectorized};

use super::{
    GradientPass, HessianPass, LargestScorePass,
    hessian::{Structure, hessian},
    row_losses::{RowLosses, Training, gradient_cost},
};
use crate::{
    dataset::{Dataset, Frame},
    error::{Result, garbled},
    matrix::{Grid, RowCosts},
    objective::AnyObjective,
    random::spread,
};

/// The weighted mean of an objective, as a function of coefficients that have one row for each score.
pub struct EmpiricalRisk<'a> {
    pub dataset: &'a Dataset<'a>,
    training: Training,
    /// For rows in memory, what each pass would otherwise prepare again.
    pub losses: Option<RowLosses<'a>>,
    /// Each partition uses one row in this many.
    step: usize,
    pub costs: RowCosts,
}

impl<'a> EmpiricalRisk<'a> {
    /// `outputs` holds, for each score, the output or the class that it stands for.
    pub fn new(dataset: &'a Dataset, frame: &Frame, objective: impl Into<AnyObjective>, outputs: &[usize]) -> Self {
        let training = Training { frame: frame.clone(), objective: objective.into(), outputs: outputs.to_vec() };
        let losses = dataset.in_memory().map(|data| RowLosses::new(data, &training));
        Self { dataset, costs: dataset.row_costs(frame), training, losses, step: 1 }
    }

    /// The same on one row in `step`, spread evenly.
    pub fn thinned(&self, step: usize) -> Self {
        let thin = |all: &RowLosses<'a>| {
            let mut sample = all.select(&spread(all.rows(), all.rows() / step, 0));
            sample.design.x = sample.design.x.gathered();
            sample
        };
        Self {
            training: self.training.clone(),
            losses: self.losses.as_ref().map(thin),
            step: step * self.step,
            ..*self
        }
    }

    pub fn frame(&self) -> &Frame {
        &self.training.frame
    }

    /// The number of rows that a pass goes over.
    pub fn rows(&self) -> usize {
        self.losses.as_ref().map_or(self.dataset.rows() / self.step, RowLosses::rows)
    }

    /// The number of scores of a row.
    pub fn scores(&self) -> usize {
        self.training.outputs.len()
    }

    /// The number of coefficients of a score.
    pub fn columns(&self) -> usize {
        self.frame().columns()
    }

    /// The same without the intercept, which comes last.
    pub fn penalised(&self) -> usize {
        self.frame().shift.len()
    }

    /// Roughly the cycles that [`Self::evaluate`] takes for a row.
    pub fn row_cost(&self) -> usize {
        gradient_cost(self.costs, self.scores())
    }

    /// About the size of the terms that cancel in the value, which sets its rounding error.
    pub fn least(&self) -> f64 {
        let at_mean = || self.training.objective.least(self.dataset.target_mean(self.training.outputs[0]));
        self.losses.as_ref().map_or_else(at_mean, |losses| losses.least)
    }

    /// The value of a score that suits all rows alike.
    pub fn best_constant(&self, score: usize) -> f64 {
        let of_dataset = || self.dataset.target_mean(self.training.outputs[score]);
        self.training
            .objective
            .best_constant(self.losses.as_ref().map_or_else(of_dataset, |all| all.target_mean(score)))
    }

    fn total_weight(&self) -> f64 {
        self.losses.as_ref().map_or_else(|| self.dataset.total_weight() / self.step as f64, |all| all.total_weight)
    }

    /// The mean loss above its least, plus l2/2·‖w‖², and the gradient.
    pub fn evaluate(&self, w: &Grid, l2: f64) -> Result<(f64, Grid)> {
        let (sum, mut gradient) = match &self.losses {
            Some(losses) => losses.sums(w),
            // Such numbers cannot be sent.
            None if !w.iter().flatten().all(|w| w.is_finite()) => return Ok((f64::NAN, w.clone())),
            None => {
                let pass = GradientPass { training: self.training.clone(), w: w.clone(), step: self.step };
                let [value, gradient] = self.dataset.sum(pass)?.added.try_into().map_err(|_| garbled())?;
                (value[(0, 0)], gradient)
            }
        };
        gradient.scale(1.0 / self.total_weight());
        let (mut value, penalised) = (sum / self.total_weight(), self.penalised());
        vectorized!(for score in 0..w.rows() {
            let w = &w.row(score)[..penalised];
            value += 0.5 * l2 * sum_pairs(w, w, |a, b| a * b);
            gradient.row_mut(score).iter_mut().zip(w).for_each(|(gradient, w)| *gradient += l2 * w);
        });
        Ok((value, gradient))
    }

    /// The grids of [`hessian`] at `w`.
    pub fn hessian(&self, w: &Grid, structure: Structure, share: f64, ridge: f64) -> Result<Vec<Grid>> {
        if let Some(losses) = &self.losses {
            return Ok(hessian(losses, w, structure, share, ridge));
        }
        let pass =
            HessianPass { training: self.training.clone(), w: w.clone(), step: self.step, structure, share, ridge };
        let mut grids = self.dataset.sum(pass)?.added;
        grids.iter_mut().for_each(|grid| grid.scale(1.0 / self.total_weight()));
        Ok(grids)
    }

    /// The Hessian at `w`, over the coefficients row after row.
    pub fn exact_hessian(&self, w: &Grid) -> Result<Grid> {
        Ok(self.hessian(w, Structure::Full, 1.0, 0.0)?.remove(0))
    }

    /// The most that any row's score is from 0.
    pub fn largest_score(&self, w: &Grid) -> Result<f64> {
        Ok(self.dataset.sum(LargestScorePass { frame: self.frame().clone(), w: w.clone() })?.highest[0][(0, 0)])
    }
}
