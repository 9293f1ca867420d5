//! The distributions of a column, and the pass that counts the discrete ones.

use minrisk_kernels::{
    parallel::{block_rows, fill_and_merge, sweep},
    vectorized,
};
use serde::{Deserialize, Serialize};

use crate::{
    data::{Data, rows_by_code},
    dataset::{Pass, State, Sums},
    error::{Result, invalid},
    matrix::Grid,
};

/// The distribution of a column within a class, for naive Bayes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Distribution {
    /// Any number.
    Gaussian,
    /// A count. All such columns share one multinomial.
    Multinomial,
    /// Whether the value is above this threshold.
    Bernoulli(f64),
    /// The number of a category, below this count. With a count of 0, as many as the rows show.
    Categorical(usize),
}

/// The most cells that the tables of counts may have.
pub const MOST_CELLS: usize = 1 << 27;

impl Distribution {
    #[inline(always)]
    fn allows(self, x: f64) -> bool {
        match self {
            Self::Gaussian | Self::Bernoulli(_) => x.abs() <= 1e150,
            Self::Multinomial => (0.0..=1e150).contains(&x),
            Self::Categorical(_) => x >= 0.0 && x == f64::from(x as u32),
        }
    }
}

/// For each class, the summed weight in each cell.
#[derive(Serialize, Deserialize)]
pub struct CountsPass {
    kinds: Vec<Distribution>,
    /// Where each column's cells start, and where the last end.
    starts: Vec<usize>,
}

impl CountsPass {
    pub fn new(kinds: &[Distribution], starts: &[usize]) -> Self {
        // JSON has no infinity.
        let finite = |&kind: &Distribution| match kind {
            Distribution::Bernoulli(threshold) => Distribution::Bernoulli(threshold.clamp(f64::MIN, f64::MAX)),
            Distribution::Gaussian | Distribution::Multinomial | Distribution::Categorical(_) => kind,
        };
        Self { kinds: kinds.iter().map(finite).collect(), starts: starts.to_vec() }
    }
}

impl Pass for CountsPass {
    const NAME: &str = "counts";

    /// Whether each value has a cell to be counted in.
    fn suits(&self, data: &Data) -> bool {
        let Self { kinds, starts } = self;
        let fits = |(j, (kind, ends)): (usize, (&Distribution, &[usize]))| match kind {
            Distribution::Gaussian => ends[1] == ends[0],
            Distribution::Categorical(_) => !data.x.column(j).iter().any(|&x| x >= (ends[1] - ends[0]) as f64),
            Distribution::Multinomial | Distribution::Bernoulli(_) => ends[1] - ends[0] == 1,
        };
        data.target.is_classes()
            && [kinds.len(), starts.len()] == [data.x.columns(), data.x.columns() + 1]
            && starts[0] == 0
            && starts.is_sorted()
            && starts[kinds.len()].saturating_mul(data.target.width()) <= MOST_CELLS
            && kinds.iter().zip(starts.windows(2)).enumerate().all(fits)
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        Ok(vec![counts(data, &self.kinds, &self.starts)?].into())
    }
}

fn counts(data: &Data, kinds: &[Distribution], starts: &[usize]) -> Result<Grid> {
    let (codes, x, weights) = (data.codes(), &data.x, data.class_weights());
    let (k, cells) = (weights.len(), starts[kinds.len()]);
    // Zeros are not counted, as sparse rows do not hold them; they are what is left of each class's weight.
    let counts_only = kinds.iter().all(|kind| *kind == Distribution::Multinomial);
    let count = |rows: &[u32]| {
        let mut tallies = vec![0.0; cells];
        let faults = vectorized! { let (counts, mut faults) = (&mut tallies[..], 0u64);
        for (at, i) in rows.iter().map(|&i| i as usize).enumerate() {
            x.prefetch_row(rows.get(at + 2).map_or(usize::MAX, |&ahead| ahead as usize));
            let weight = data.weight(i);
            if counts_only {
                x.entries(i, |j, x| {
                    counts[j] += weight * x;
                    faults += u64::from(!Distribution::Multinomial.allows(x));
                });
                continue;
            }
            x.entries(i, |j, x| match kinds[j] {
                kind if !kind.allows(x) => faults += 1,
                Distribution::Gaussian => {}
                Distribution::Multinomial => counts[starts[j]] += weight * x,
                Distribution::Bernoulli(threshold) => {
                    counts[starts[j]] += weight * f64::from((x > threshold) != (0.0 > threshold))
                }
                Distribution::Categorical(_) => counts[starts[j] + x as usize] += weight,
            });
        } faults };
        (tallies, faults as f64)
    };
    // One class at a time, so that its counts stay in the cache.
    let (rows, block) = (rows_by_code(codes, k), block_rows(3 * x.row_length(), cells));
    let mut counts = Grid::zeros(k, cells);
    let (values, stride) = counts.at_mut(0, 0);
    let faults = fill_and_merge(values, stride, 1, |class, out| {
        let rows = &rows[class.start];
        let (counts, faults) = sweep(rows.len(), block, |part| count(&rows[part]));
        out[..cells].copy_from_slice(&counts);
        faults
    });
    if faults > 0.0 {
        x.check_finite()?;
        let fault = |i| x.row(i).into_iter().enumerate().find(|&(j, x)| !kinds[j].allows(x)).map(|(j, x)| (i, j, x));
        let (i, j, value) = (0..x.rows()).find_map(fault).expect("a fault was counted");
        let what = if value < 0.0 { "Negative values in data" } else { "A fraction" };
        return Err(invalid!("{what} cannot be a count or a category: row {i}, column {j} (from 0) holds {value}"));
    }
    if counts_only {
        return Ok(counts);
    }
    for (class, j) in (0..k).flat_map(|class| (0..kinds.len()).map(move |j| (class, j))) {
        match (kinds[j], &mut counts.row_mut(class)[starts[j]..starts[j + 1]]) {
            (Distribution::Bernoulli(threshold), [above]) if threshold < 0.0 => {
                *above = (weights[class] - *above).max(0.0)
            }
            (Distribution::Categorical(_), [zeros, rest @ ..]) if x.is_sparse() => {
                *zeros = (weights[class] - rest.iter().sum::<f64>()).max(0.0)
            }
            _ => {}
        }
    }
    Ok(counts)
}
