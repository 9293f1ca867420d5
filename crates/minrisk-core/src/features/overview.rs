//! What a first pass shows of the columns of rows in partitions.

use minrisk_kernels::parallel::each;
use serde::{Deserialize, Serialize};

use super::level;
use crate::{
    data::Data,
    dataset::{Pass, State, Sums},
    error::Result,
    matrix::Grid,
};

/// The result of an [`OverviewPass`].
pub struct Overview {
    pub rows: usize,
    pub total_weight: f64,
    /// Empty for numbers.
    pub class_weights: Vec<f64>,
    pub lowest_target: f64,
    /// Each column's lowest and highest value; NaN if it has none.
    pub ends: Vec<[f64; 2]>,
    /// For a column of categories, the weight of each and then of the missing ones. For numbers, the weight of the known
    /// values, their first two moments about the number that was given, and the count of the missing ones.
    pub columns: Vec<Vec<f64>>,
}

impl Overview {
    /// From the sums of all partitions, of which some have rows.
    pub fn from_sums(Sums { added, highest, .. }: Sums) -> Self {
        let mut columns: Vec<Vec<f64>> = added.iter().map(|sums| sums.row(0).to_vec()).collect();
        let ends = |row: &[f64]| if row[1] == f64::MIN { [f64::NAN; 2] } else { [-row[0], row[1]] };
        let mut ends: Vec<[f64; 2]> = highest[0].iter().map(ends).collect();
        let (totals, [lowest_target, _]) = columns.pop().zip(ends.pop()).expect("the last is of the targets");
        let (rows, total_weight, class_weights) = (totals[0] as usize, totals[1], totals[2..].to_vec());
        Self { rows, total_weight, class_weights, lowest_target, ends, columns }
    }
}

/// The most categories of all columns together, which bounds what a request can make a worker allocate.
const MOST_LEVELS: usize = 1 << 27;

#[derive(Serialize, Deserialize)]
pub struct OverviewPass {
    /// For each column, its number of categories, or else a number near its mean.
    pub(super) columns: Vec<(Option<usize>, f64)>,
}

impl Pass for OverviewPass {
    const NAME: &str = "overview";

    fn suits(&self, data: &Data) -> bool {
        let levels = self.columns.iter().filter_map(|column| column.0).fold(0, usize::saturating_add);
        self.columns.len() <= data.x.columns() && levels <= MOST_LEVELS
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let columns = &self.columns;
        let highest = |values: &[f64], sign: f64| values.iter().fold(f64::MIN, |end, x| end.max(sign * x));
        let of_column = |j: usize| {
            let ((levels, near), values) = (columns[j], data.x.column(j));
            let mut sums = vec![0.0; levels.map_or(4, |levels| levels + 1)];
            for (i, &x) in values.iter().enumerate() {
                let (weight, gap) = (data.weight(i), x - near);
                match levels {
                    Some(levels) => level(x, levels).into_iter().for_each(|level| sums[level] += weight),
                    None if x.is_nan() => sums[3] += 1.0,
                    None => sums.iter_mut().zip([1.0, gap, gap * gap]).for_each(|(sum, term)| *sum += weight * term),
                }
            }
            (Grid::from(vec![sums]), vec![highest(&values, -1.0), highest(&values, 1.0)])
        };
        let (mut added, mut ends): (Vec<Grid>, Vec<Vec<f64>>) = each(columns.len(), of_column).into_iter().unzip();
        added.push(vec![[vec![data.rows() as f64, data.total_weight()], data.class_weights()].concat()].into());
        let outputs = 0..if data.target.is_classes() { 0 } else { data.target.width() };
        ends.push(vec![outputs.map(|k| highest(&data.target.output(k), -1.0)).fold(f64::MIN, f64::max), 0.0]);
        Ok(Sums { added, highest: vec![ends.into()], triangles: vec![] })
    }
}
