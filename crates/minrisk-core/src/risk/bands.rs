//! Scaled residuals by the size of their scale.
//!
//! One scale does not make all rows alike. Small counts are more skewed than large ones, and a fit under the squared loss
//! may be biased where the noise is small. So quantiles come from the rows of a similar scale.

use super::{Scores, Units};
use crate::{data::pick, onnx::Value};

/// A band has at least so many independent rows, which place its median to within 1.6 points.
const BAND_ROWS: usize = 1000;
/// More bands than this add to the model's size, and little to its quantiles.
pub const MOST_BANDS: usize = 5;

/// The scaled residuals of rows whose scales are alike.
#[derive(Clone, Debug)]
pub struct Band {
    /// The median of those scales.
    pub scale: f64,
    pub residuals: Scores,
}

impl Band {
    /// Bands of about equal weight, by ascending scale, if the rows suffice for two.
    pub fn divide(residuals: &[f64], scales: &[f64], units: &Units) -> Option<Vec<Self>> {
        let count = Some((units.effective_rows(residuals) / BAND_ROWS).min(MOST_BANDS)).filter(|&count| count > 1)?;
        let of_scales = Scores::new(scales, units);
        let edges: Vec<f64> = (1..count).map(|at| of_scales.quantile(at as f64 / count as f64)).collect();
        let mut rows = vec![vec![]; count];
        (0..).zip(scales).for_each(|(row, scale)| rows[edges.partition_point(|edge| edge < scale)].push(row));
        let band = |rows: &Vec<u32>| {
            let of_rows = |values: &[f64]| Scores::new(&pick(values, 1, rows), &units.select(rows));
            Self { scale: of_rows(scales).quantile(0.5), residuals: Scores { tails: None, ..of_rows(residuals) } }
        };
        // Rows with the same scale stay together, which may leave another band with few.
        let bands: Vec<Self> = rows.iter().filter(|rows| rows.len() >= BAND_ROWS / 2).map(band).collect();
        (bands.len() > 1).then_some(bands)
    }
}

/// A figure of the residuals as a function of the scale: a broken line through the bands, and level beyond them.
pub struct ByScale {
    scales: Vec<f64>,
    figures: Vec<f64>,
}

impl ByScale {
    pub fn constant(figure: f64) -> Self {
        Self { scales: vec![1.0], figures: vec![figure] }
    }

    pub fn through(bands: &[Band], figure: impl Fn(&Scores) -> f64) -> Self {
        let (scales, figures) = bands.iter().map(|band| (band.scale, figure(&band.residuals))).unzip();
        Self { scales, figures }
    }

    /// Each step is a weighted mean, so figures that are in order in every band stay so after rounding.
    pub fn at(&self, scale: f64) -> f64 {
        self.segments().fold(self.figures[0], |before, (start, length, figure)| {
            let along = ((scale - start) / length).clamp(0.0, 1.0);
            before * (1.0 - along) + along * figure
        })
    }

    /// The same in an exported graph.
    pub fn graph<'g>(&self, scale: Value<'g>) -> Value<'g> {
        self.segments().fold(scale * 0.0 + self.figures[0], |before, (start, length, figure)| {
            let along = ((scale - start) / length).clamp(0.0, 1.0);
            before * (along * -1.0 + 1.0) + along * figure
        })
    }

    /// The start and the length of each, and the figure at its end.
    fn segments(&self) -> impl Iterator<Item = (f64, f64, f64)> {
        self.scales.windows(2).zip(&self.figures[1..]).map(|(ends, &figure)| (ends[0], ends[1] - ends[0], figure))
    }
}
