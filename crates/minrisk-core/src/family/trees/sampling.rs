//! A sample of each column of rows in partitions, to cut its bins from.
//!
//! Each value that is not 0 falls in a random slot with a random priority, and a slot keeps the value of the highest. So
//! samples merge by their maximum, and as each column draws by itself, no row leaves its partition.

use serde::{Deserialize, Serialize};

use super::{
    binning::{Feature, Sample, cut_columns},
    settings::TreeSettings,
};
use crate::{
    data::Data,
    dataset::{Dataset, Pass, State, Sums},
    error::{Result, garbled},
    matrix::Grid,
    random::mix,
};

/// The slots of all columns, and the fewest and the most of one.
const ALL_SLOTS: usize = 1 << 21;
const SLOTS: [usize; 2] = [16, 1 << 14];

#[derive(Serialize, Deserialize)]
pub struct SamplePass {
    columns: usize,
    seed: u64,
}

impl Pass for SamplePass {
    const NAME: &str = "column-samples";

    fn suits(&self, data: &Data) -> bool {
        data.x.columns() == self.columns
    }

    /// A slot is a whole number, with the priority above the 32 bits of the value. The counts are of the values not 0.
    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let (x, count) = (&data.x, (ALL_SLOTS / data.x.columns()).clamp(SLOTS[0], SLOTS[1]));
        let (mut slots, mut counts) = (Grid::zeros(x.columns(), count), Grid::zeros(1, x.columns()));
        for i in 0..data.rows() {
            let mut key = mix(self.seed, i as u64);
            x.entries(i, |_, value| key = if value == 0.0 { key } else { mix(key, value.to_bits()) });
            x.entries(i, |j, value| {
                if value != 0.0 {
                    let random = mix(mix(key, j as u64), self.seed);
                    let slot = &mut slots[(j, random as u32 as usize % count)];
                    *slot = slot.max((((random >> 44) + 1) << 32 | u64::from((value as f32).to_bits())) as f64);
                    counts[(0, j)] += 1.0;
                }
            });
        }
        Ok(Sums { added: vec![counts], highest: vec![slots], triangles: vec![] })
    }
}

/// The features of rows in partitions.
pub fn sampled_features(dataset: &Dataset, settings: &TreeSettings) -> Result<Vec<Feature>> {
    let (Sums { added, highest, .. }, columns) =
        (dataset.sum(SamplePass { columns: dataset.columns(), seed: settings.seed })?, dataset.columns());
    let (Some(counts), Some(slots)) = (added.first().map(Grid::to_vec), highest.first()) else { return Err(garbled()) };
    if counts.len() != columns || slots.rows() != columns {
        return Err(garbled());
    }
    let sample = |column: usize| {
        let filled = slots.row(column).iter().filter(|&&slot| slot > 0.0);
        let values: Vec<(f64, f64)> = filled.map(|&slot| (f32::from_bits(slot as u64 as u32).into(), 1.0)).collect();
        let zeros = (dataset.rows() as f64 - counts[column]).max(0.0) * values.len() as f64 / counts[column].max(1.0);
        let rows = values.len() + zeros.ceil().min(u32::MAX.into()) as usize;
        Sample { values, rows, weight: rows as f64, is_whole: false }
    };
    Ok(cut_columns(columns, &sample, true, settings))
}
