//! What an iterative solver asks of each partition.

use serde::{Deserialize, Serialize};

use super::{
    hessian::{Structure, hessian},
    row_losses::{RowLosses, Training, largest_score},
};
use crate::{
    data::Data,
    dataset::{Frame, Pass, State, Sums},
    error::Result,
    matrix::Grid,
    random::spread,
};

/// The weighted sum of the loss above its least, and its gradient.
#[derive(Serialize, Deserialize)]
pub struct GradientPass {
    pub training: Training,
    pub w: Grid,
    /// One row in this many is used.
    pub step: usize,
}

impl GradientPass {
    fn compute(&self, data: &Data) -> Sums {
        let losses = RowLosses::new(data, &self.training);
        let (value, gradient) = losses.sums(&self.w);
        vec![Grid::from_rows(&[value], 1, 1), gradient].into()
    }
}

impl Pass for GradientPass {
    const NAME: &str = "gradient";

    fn suits(&self, data: &Data) -> bool {
        self.training.suits(data, &self.w)
    }

    fn sums(&self, data: &Data, state: &State) -> Result<Sums> {
        if self.step <= 1 {
            return Ok(self.compute(data));
        }
        let thinned = Thinned::new(data, self.step);
        let sums = self.compute(&thinned.data);
        thinned.keep(state);
        Ok(sums)
    }

    fn resume(&self, state: &State) -> Option<Sums> {
        let thinned = state.take::<Thinned>().filter(|kept| kept.step == self.step && self.suits(&kept.data))?;
        let sums = self.compute(&thinned.data);
        thinned.keep(state);
        Some(sums)
    }
}

/// One row in `step` of a partition. Most passes of a fit see only these, so they are kept.
struct Thinned {
    step: usize,
    data: Data<'static>,
}

impl Thinned {
    fn new(data: &Data, step: usize) -> Self {
        Self { step, data: data.copy_rows(&spread(data.rows(), data.rows().div_ceil(step), 0)) }
    }

    fn keep(self, state: &State) {
        // A sparse value has an index beside it.
        let bytes = self.data.rows() * self.data.x.row_length() * if self.data.x.is_sparse() { 12 } else { 8 };
        state.keep(self, bytes);
    }
}

/// The grids of [`hessian`], times the weight of the rows.
#[derive(Serialize, Deserialize)]
pub struct HessianPass {
    pub training: Training,
    pub w: Grid,
    pub step: usize,
    pub structure: Structure,
    pub share: f64,
    pub ridge: f64,
}

impl Pass for HessianPass {
    const NAME: &str = "hessian";

    fn suits(&self, data: &Data) -> bool {
        self.share > 0.0 && self.share <= 1.0 && self.training.suits(data, &self.w)
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let thinned = (self.step > 1).then(|| Thinned::new(data, self.step).data);
        let losses = RowLosses::new(thinned.as_ref().unwrap_or(data), &self.training);
        let mut grids = hessian(&losses, &self.w, self.structure, self.share, self.ridge);
        grids.iter_mut().for_each(|grid| grid.scale(losses.total_weight));
        Ok(grids.into())
    }
}

/// The most that any row's score is from 0.
#[derive(Serialize, Deserialize)]
pub struct LargestScorePass {
    pub frame: Frame,
    pub w: Grid,
}

impl Pass for LargestScorePass {
    const NAME: &str = "largest-score";

    fn suits(&self, data: &Data) -> bool {
        self.frame.suits(data) && self.w.rows() > 0 && self.w.columns() == self.frame.columns()
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let largest = largest_score(&self.frame.design(&data.x), &self.w);
        Ok(Sums { highest: vec![Grid::from_rows(&[largest], 1, 1)], ..Sums::default() })
    }
}
