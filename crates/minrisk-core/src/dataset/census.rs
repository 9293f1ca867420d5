//! The first pass over rows in partitions: their number, their weights and where they lie.

use minrisk_kernels::{
    parallel::{block_rows, sweep},
    vectorized,
};
use serde::{Deserialize, Serialize};

use super::{Pass, State, Sums, sums::shape};
use crate::{
    data::{Data, Target},
    error::{Result, ensure, garbled},
    matrix::Grid,
};

/// What solvers ask of rows before their first pass.
#[derive(Clone, Debug)]
pub struct Census {
    pub(super) rows: usize,
    /// Empty for numbers.
    pub(super) labels: Vec<String>,
    /// The weight of each class. Numbers count as one class.
    pub(super) weights: Vec<f64>,
    /// For each class, a point near the mean of its rows.
    pub(super) centres: Grid,
    /// The highest value of each column.
    pub(super) highest: Vec<f64>,
    /// For numbers, the mean of each output.
    pub(super) target_means: Vec<f64>,
    pub(super) lowest_target: f64,
}

#[derive(Serialize, Deserialize)]
pub struct CensusPass {
    /// Whether NaN is a missing value, which counts as 0 here.
    pub allows_missing: bool,
}

impl Pass for CensusPass {
    const NAME: &str = "census";

    fn suits(&self, _: &Data) -> bool {
        true
    }

    /// Each grid has a row for each class. The totals are the rows, their weight, and whether they are sparse. The sums
    /// and the extremes cover the columns and then the outputs.
    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let (x, d) = (&data.x, data.x.columns());
        let (codes, k, outputs) = match &data.target {
            Target::Classes { codes, labels } => (&codes[..], labels.len(), 0),
            Target::Numbers { outputs, .. } => (&[][..], 1, *outputs),
        };
        let mut sums = sweep(data.rows(), block_rows(x.row_length(), 4 * k * d), |rows| {
            let [mut totals, mut sums, mut stored] = [3, d + outputs, d].map(|width| Grid::zeros(k, width));
            let [mut highs, mut lows] = [(); 2].map(|()| Grid::from_fn(k, d + outputs, |_, _| f64::MIN));
            vectorized!(for i in rows {
                let (class, weight) = (codes.get(i).map_or(0, |&code| code as usize), data.weight(i));
                let (sums, highs, lows) = (sums.row_mut(class), highs.row_mut(class), lows.row_mut(class));
                let mut add = |j: usize, x: f64| {
                    let x = if self.allows_missing & x.is_nan() { 0.0 } else { x };
                    sums[j] += weight * x;
                    highs[j] = if x > highs[j] { x } else { highs[j] };
                    lows[j] = if -x > lows[j] { -x } else { lows[j] };
                };
                x.entries(i, &mut add);
                (0..outputs).for_each(|output| add(d + output, data.target.get(i, output)));
                if x.is_sparse() {
                    x.entries(i, |j, _| stored[(class, j)] += 1.0);
                }
                let totals = totals.row_mut(class);
                (totals[0], totals[1]) = (totals[0] + 1.0, totals[1] + weight);
            });
            Sums { added: vec![totals, sums, stored], highest: vec![highs, lows], triangles: vec![] }
        });
        let stored = sums.added.pop().expect("three grids");
        for (class, j) in (0..k * d * usize::from(x.is_sparse())).map(|at| (at / d, at % d)) {
            sums.added[0][(class, 2)] = 1.0;
            if stored[(class, j)] < sums.added[0][(class, 0)] {
                sums.highest.iter_mut().for_each(|ends| ends[(class, j)] = ends[(class, j)].max(0.0));
            }
        }
        let is_usable = |grid: &Grid, most: f64| grid.iter().flatten().all(|&value| value <= most);
        if !is_usable(&sums.added[1], f64::INFINITY) || !sums.highest.iter().all(|ends| is_usable(ends, 1e150)) {
            return Err(x
                .check_finite_or_missing()
                .err()
                .filter(|_| self.allows_missing)
                .unwrap_or_else(|| x.why_not_finite()));
        }
        Ok(sums)
    }
}

impl Census {
    /// From the merged sums of all partitions. The targets are these classes, or else this many outputs.
    pub(crate) fn from_sums(sums: &Sums, labels: &[String], outputs: usize) -> Result<Self> {
        let outputs = if labels.is_empty() { outputs } else { 0 };
        ensure!(!sums.added.is_empty(), "there are 0 rows of positive weight; give at least one example");
        let ([totals, sums], [highs, lows]) = (&sums.added[..], &sums.highest[..]) else { return Err(garbled()) };
        let (k, d) = (labels.len().max(1), sums.columns().checked_sub(outputs).ok_or_else(garbled)?);
        let are_alike = [sums, highs, lows].iter().all(|grid| shape(grid) == [k, d + outputs]);
        if !are_alike || shape(totals) != [k, 3] || d == 0 || !totals.iter().any(|totals| totals[1] > 0.0) {
            return Err(garbled());
        }
        // The mean of equal values is that value. A sparse column is not moved off its zeros.
        let mean = |class: usize, j: usize| match (-lows[(class, j)], highs[(class, j)]) {
            _ if totals[(class, 0)] == 0.0 => 0.0,
            (low, high) if totals[(class, 2)] > 0.0 && j < d && low <= 0.0 && high >= 0.0 => 0.0,
            (low, high) => (sums[(class, j)] / totals[(class, 1)]).max(low).min(high),
        };
        Ok(Self {
            rows: totals.iter().map(|totals| totals[0]).sum::<f64>() as usize,
            labels: labels.to_vec(),
            weights: totals.iter().map(|totals| totals[1]).collect(),
            centres: Grid::from_fn(k, d, mean),
            highest: (0..d).map(|j| highs.iter().map(|highs| highs[j]).fold(f64::MIN, f64::max)).collect(),
            target_means: (d..d + outputs).map(|j| mean(0, j)).collect(),
            lowest_target: lows.row(0)[d..].iter().fold(f64::MAX, |lowest, low| lowest.min(-low)),
        })
    }

    /// The mean of the centres of the classes that have rows. It is exact for a constant column.
    pub(crate) fn centre(&self) -> Vec<f64> {
        let present: Vec<&[f64]> =
            self.centres.iter().zip(&self.weights).filter(|(_, weight)| **weight > 0.0).map(|(row, _)| row).collect();
        let mean = |(j, first): (usize, &f64)| {
            first + present.iter().map(|row| row[j] - first).sum::<f64>() / present.len() as f64
        };
        present[0].iter().enumerate().map(mean).collect()
    }
}
