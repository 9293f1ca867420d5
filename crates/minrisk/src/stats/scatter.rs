//! Means and covariances of inputs and targets, in one pass.

use crate::{
    data::Data,
    error::Result,
    matrix::{Design, Grid},
    pass::{block_rows, sweep},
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
    pub fn of(data: &Data, outputs: usize, intercept: bool) -> Result<Self> {
        let design = Design::new(&data.x, intercept);
        let (d, width, weight) = (data.x.columns(), design.columns(), data.total_weight());
        let target_mean: Vec<f64> = (0..outputs).map(|k| if intercept { mean(data, k, weight) } else { 0.0 }).collect();
        let block = block_rows(design.gram_cost(), width * width).max(4 * Design::TALL);
        let ((gram, cross), mut yy) = sweep(data.rows(), block, |block| {
            let (mut gram, mut cross, mut yy) =
                (Grid::zeros(width, width), Grid::zeros(outputs, width), vec![0.0; outputs]);
            let mut targets = Grid::zeros(outputs, Design::TALL);
            design.tall_tiles(block, |rows, tile| {
                for (k, yy) in yy.iter_mut().enumerate() {
                    for (i, out) in rows.clone().zip(targets.row_mut(k)) {
                        let y = data.target.get(i, k) - target_mean[k];
                        *out = data.weight(i) * y;
                        *yy += *out * y;
                    }
                }
                tile.add_product(&targets, &mut cross);
                tile.add_gram(data.weights.as_deref().map(|weights| &weights[rows]), &mut gram);
            });
            ((gram, cross), yy)
        });
        if !gram.diagonal().iter().all(|square| square.is_finite()) {
            return Err(data.x.why_not_finite());
        }
        let mean: Vec<f64> = (0..d).map(|j| if intercept { gram[(d, j)] / weight } else { 0.0 }).collect();
        let mut xx = Grid::from_fn(d, d, |i, j| gram[(i, j)] / weight - mean[i] * mean[j]);
        xx.mirror();
        let rest = |k: usize| if intercept { cross[(k, d)] } else { 0.0 };
        let yx = Grid::from_fn(outputs, d, |k, j| (cross[(k, j)] - rest(k) * mean[j]) / weight);
        yy.iter_mut().for_each(|yy| *yy /= weight);
        Ok(Self { weight, shift: design.shift, mean, target_mean, xx, yx, yy })
    }

    /// The mean of x.
    pub fn centre(&self) -> Vec<f64> {
        self.shift.iter().zip(&self.mean).map(|(shift, mean)| shift + mean).collect()
    }

    /// The covariance of x, plus `ridge` on its diagonal.
    pub fn ridged(&self, ridge: f64) -> Grid {
        let mut matrix = self.xx.clone();
        (0..matrix.rows()).for_each(|j| matrix[(j, j)] += ridge);
        matrix
    }
}

fn mean(data: &Data, output: usize, weight: f64) -> f64 {
    let first = data.target.get(0, output);
    let sum =
        |rows: std::ops::Range<usize>| rows.map(|i| data.weight(i) * (data.target.get(i, output) - first)).sum::<f64>();
    first + sweep(data.rows(), 1 << 15, sum) / weight
}
