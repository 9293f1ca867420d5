//! Means and covariances of inputs and targets, in one pass.

use minrisk_kernels::parallel::sweep;
use serde::{Deserialize, Serialize};

use crate::{
    data::Data,
    dataset::{Dataset, Frame, Pass, State, Sums},
    error::Result,
    matrix::{Design, Grid},
};

/// Weighted moments about the means, or about 0 without an intercept, divided by the total weight.
#[derive(Clone, Debug)]
pub struct Scatter {
    pub weight: f64,
    /// The mean of x is `shift + mean`. The two are kept apart, as their sum may round.
    pub shift: Vec<f64>,
    pub mean: Vec<f64>,
    pub target_mean: Vec<f64>,
    pub xx: Grid,
    /// One row for each output.
    pub yx: Grid,
    pub yy: Vec<f64>,
}

impl Scatter {
    /// The moments of the first `outputs` outputs and all the inputs.
    pub(crate) fn compute(dataset: &Dataset, outputs: usize, intercept: bool) -> Result<Self> {
        let origin: Vec<f64> = (0..outputs).map(|k| if intercept { dataset.target_mean(k) } else { 0.0 }).collect();
        let frame = dataset.frame(intercept);
        let sums = dataset.sum(ScatterPass { frame: frame.clone(), origin: origin.clone() })?.added;
        Self::from_sums(&sums, frame.shift, origin, dataset.total_weight()).ok_or_else(|| dataset.why_not_finite())
    }

    /// With y less `origin`: the lower triangle of Σ x·xᵀ, Σ y·xᵀ, and Σ y².
    pub fn sums(data: &Data, design: &Design, origin: &[f64]) -> Vec<Grid> {
        let (width, outputs) = (design.columns(), origin.len());
        sweep(data.rows(), design.gram_block(), |block| {
            let (mut gram, mut cross) = (Grid::zeros(width, width), Grid::zeros(outputs, width));
            let (mut yy, mut targets) = (Grid::zeros(1, outputs), Grid::zeros(outputs, Design::TALL));
            design.tall_tiles(block, |rows, tile| {
                for (k, yy) in yy.row_mut(0).iter_mut().enumerate() {
                    for (i, out) in rows.clone().zip(targets.row_mut(k)) {
                        let y = data.target.get(i, k) - origin[k];
                        *out = data.weight(i) * y;
                        *yy += *out * y;
                    }
                }
                tile.add_product(&targets, &mut cross);
                tile.add_gram(data.weights.as_deref().map(|weights| &weights[rows]), &mut gram);
            });
            vec![gram, cross, yy]
        })
    }

    /// From sums about `shift` and the mean target, unless they are not finite.
    pub fn from_sums(sums: &[Grid], shift: Vec<f64>, target_mean: Vec<f64>, weight: f64) -> Option<Self> {
        let ([gram, cross, yy], d) = (sums.first_chunk()?, shift.len());
        let intercept = gram.rows() > d;
        let mean: Vec<f64> = (0..d).map(|j| if intercept { gram[(d, j)] / weight } else { 0.0 }).collect();
        let mut xx = Grid::from_fn(d, d, |i, j| gram[(i, j)] / weight - mean[i] * mean[j]);
        xx.mirror();
        let rest = |k: usize| if intercept { cross[(k, d)] } else { 0.0 };
        let yx = Grid::from_fn(cross.rows(), d, |k, j| (cross[(k, j)] - rest(k) * mean[j]) / weight);
        let yy = yy.row(0).iter().map(|yy| yy / weight).collect();
        let is_finite = gram.diagonal().iter().all(|square| square.is_finite());
        is_finite.then_some(Self { weight, shift, mean, target_mean, xx, yx, yy })
    }

    /// The covariance of x, plus `ridge` on its diagonal.
    pub fn ridged(&self, ridge: f64) -> Grid {
        let mut matrix = self.xx.clone();
        (0..matrix.rows()).for_each(|j| matrix[(j, j)] += ridge);
        matrix
    }
}

#[derive(Serialize, Deserialize)]
pub struct ScatterPass {
    frame: Frame,
    /// What is subtracted from the targets.
    origin: Vec<f64>,
}

impl Pass for ScatterPass {
    const NAME: &str = "scatter";

    fn suits(&self, data: &Data) -> bool {
        self.frame.suits(data) && self.origin.len() <= data.target.width()
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        Ok(Scatter::sums(data, &self.frame.design(&data.x), &self.origin).into())
    }
}
