//! How each column is cut into bins, judged from a sample of its values.

use minrisk_kernels::parallel::each;
use serde::{Deserialize, Serialize};

use super::settings::{MOST_BINS, TreeSettings};
use crate::{data::Data, matrix::Grid, random::spread, validity::ascend};

/// The rows that the cuts are made from. Each of 255 bins then has its share to within a sixteenth.
const SAMPLE_ROWS: usize = 1 << 16;
/// Few rows get no fewer bins than this. With half as many, smooth targets are fitted worse.
const FEWEST_BINS: usize = 128;
/// A feature is stored as a list of the rows that differ from 0 if at most one row in this many does.
const SPARSE_BELOW: f64 = 16.0;
/// A category with fewer rows than this, or than a leaf needs, is not told from the other rare ones.
pub const LEVEL_ROWS: usize = 10;

/// Rows that are read and binned together, one feature after the other.
pub const TILE_ROWS: usize = 128;

/// The level of a missing category.
pub const MISSING_LEVEL: u32 = u32::MAX;

/// The level that a value is the code of.
#[inline(always)]
pub fn level(x: f64) -> u32 {
    if x >= 0.0 { x as u32 } else { MISSING_LEVEL }
}

/// A column as at most 256 bins. A column of more categories gives several features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feature {
    pub column: usize,
    pub cuts: Cuts,
    pub is_sparse: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cuts {
    /// A bin up to and with each threshold, one above them all, and last one for missing values.
    Thresholds(Vec<f64>),
    /// A bin for each of these ascending levels, and last one for all others.
    Levels(Vec<u32>),
}

impl Feature {
    pub fn bins(&self) -> usize {
        match &self.cuts {
            Cuts::Thresholds(thresholds) => thresholds.len() + 2,
            Cuts::Levels(levels) => levels.len() + 1,
        }
    }

    #[inline(always)]
    pub fn bin(&self, x: f64) -> u8 {
        (match &self.cuts {
            Cuts::Thresholds(thresholds) if x.is_nan() => thresholds.len() + 1,
            Cuts::Thresholds(thresholds) => thresholds.partition_point(|&threshold| threshold < x),
            Cuts::Levels(levels) => levels.binary_search(&level(x)).unwrap_or(levels.len()),
        }) as u8
    }

    /// The bins of the first rows of a tile. Eight binary searches take their steps together, so that none waits.
    pub fn bin_column(&self, tile: &Grid, rows: usize) -> [u8; TILE_ROWS] {
        let (mut values, mut bins) = ([0.0; TILE_ROWS], [0; TILE_ROWS]);
        values.iter_mut().zip(tile.iter().take(rows)).for_each(|(value, row)| *value = row[self.column]);
        let thresholds = match &self.cuts {
            Cuts::Thresholds(thresholds) if rows >= TILE_ROWS / 8 => thresholds,
            Cuts::Thresholds(_) | Cuts::Levels(_) => {
                bins.iter_mut().zip(&values[..rows]).for_each(|(bin, &x)| *bin = self.bin(x));
                return bins;
            }
        };
        let mut padded = [f64::INFINITY; 256];
        padded[..thresholds.len()].copy_from_slice(thresholds);
        for (bins, values) in
            bins.as_chunks_mut::<8>().0.iter_mut().zip(values.as_chunks::<8>().0).take(rows.div_ceil(8))
        {
            let (mut found, mut step) = ([0usize; 8], (thresholds.len() + 1).next_power_of_two() / 2);
            while step > 0 {
                for (found, &x) in found.iter_mut().zip(values) {
                    *found =
                        std::hint::select_unpredictable(padded[(*found + step - 1) % 256] < x, *found + step, *found);
                }
                step /= 2;
            }
            *bins = std::array::from_fn(|at| if values[at].is_nan() { thresholds.len() + 1 } else { found[at] } as u8);
        }
        bins
    }

    pub fn is_category(&self) -> bool {
        matches!(self.cuts, Cuts::Levels(_))
    }

    /// Whether it could have been made of this many columns.
    pub fn is_valid(&self, columns: usize) -> bool {
        let ascends = match &self.cuts {
            Cuts::Thresholds(thresholds) => ascend(thresholds),
            Cuts::Levels(levels) => levels.is_sorted(),
        };
        ascends && self.column < columns && self.bins() <= MOST_BINS + 1
    }
}

/// Some values of a column with their weights. The other rows of the sample hold 0.
pub struct Sample {
    pub values: Vec<(f64, f64)>,
    pub rows: usize,
    pub weight: f64,
    /// Whether these are all the rows.
    pub is_whole: bool,
}

/// The features of rows in memory, in the order of their columns.
pub fn features(data: &Data, settings: &TreeSettings) -> Vec<Feature> {
    let (is_whole, is_sparse) = (data.rows() <= SAMPLE_ROWS, data.x.is_sparse());
    let data = data.select(&spread(data.rows(), SAMPLE_ROWS, settings.seed));
    let (rows, weight) = (data.rows(), data.total_weight());
    let mut stored = vec![vec![]; if is_sparse { data.x.columns() } else { 0 }];
    for i in (0..rows).filter(|_| is_sparse) {
        data.x.entries(i, |j, x| stored[j].push((x, data.weight(i))));
    }
    let sample = |column: usize| {
        let dense = || data.x.column(column).into_iter().enumerate().map(|(i, x)| (x, data.weight(i))).collect();
        Sample { values: stored.get(column).cloned().unwrap_or_else(dense), rows, weight, is_whole }
    };
    cut_columns(data.x.columns(), &sample, is_sparse, settings)
}

/// The features of columns with these samples.
pub fn cut_columns(
    columns: usize,
    sample: &(dyn Fn(usize) -> Sample + Sync),
    is_sparse: bool,
    settings: &TreeSettings,
) -> Vec<Feature> {
    let mut is_category = vec![false; columns];
    settings.categories.iter().for_each(|&column| is_category[column] = true);
    let cut = |column: usize| match is_category[column] {
        true => category_features(column, sample(column), settings),
        false => number_feature(column, sample(column), is_sparse, settings).into_iter().collect(),
    };
    each(columns, cut).concat()
}

/// A distinct value, and the rows that have it.
struct Run {
    value: f64,
    rows: usize,
    weight: f64,
}

/// The distinct values in ascending order, without the missing ones.
fn runs(Sample { mut values, rows, weight, .. }: Sample) -> Vec<Run> {
    values.retain(|&(x, _)| x != 0.0);
    let zeros = Run {
        value: 0.0,
        rows: rows - values.len(),
        weight: (weight - values.iter().map(|pair| pair.1).sum::<f64>()).max(0.0),
    };
    values.retain(|(x, _)| x.is_finite());
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let run =
        |run: &[(f64, f64)]| Run { value: run[0].0, rows: run.len(), weight: run.iter().map(|pair| pair.1).sum() };
    let mut runs: Vec<Run> = values.chunk_by(|a, b| a.0 == b.0).map(run).collect();
    if zeros.rows > 0 {
        runs.insert(runs.partition_point(|run| run.value < 0.0), zeros);
    }
    runs
}

/// Nothing for a column that no node could be split on.
fn number_feature(column: usize, sample: Sample, may_be_sparse: bool, settings: &TreeSettings) -> Option<Feature> {
    let (rows, fewest) = (sample.rows, if sample.is_whole { settings.leaf_rows } else { 1 });
    let runs = runs(sample);
    let commonest = runs.iter().map(|run| run.rows).max()?;
    let zeros = runs.iter().find(|run| run.value == 0.0).map_or(0, |run| run.rows);
    let is_sparse = may_be_sparse && (rows - zeros) as f64 * SPARSE_BELOW <= rows as f64;
    // Where values must share bins anyway, bins of fewer rows than a leaf add time and no accuracy.
    let bins =
        if runs.len() > settings.bins { settings.bins.min((rows / fewest).max(FEWEST_BINS)) } else { settings.bins };
    (rows - commonest >= fewest).then(|| Feature { column, cuts: Cuts::Thresholds(thresholds(&runs, bins)), is_sparse })
}

/// Halfway between distinct values, with about the same weight in each bin.
fn thresholds(runs: &[Run], bins: usize) -> Vec<f64> {
    let between = |pair: &[Run]| {
        let middle = pair[0].value.midpoint(pair[1].value);
        if middle < pair[1].value { middle } else { pair[0].value }
    };
    if runs.len() <= bins {
        return runs.windows(2).map(between).collect();
    }
    // A value that many rows share must not use up the bins, so it counts as one full bin.
    let (mut full, heaviest) = (f64::MAX, runs.iter().fold(0.0, |most, run| run.weight.max(most)));
    for _ in 0..8 {
        full = runs.iter().map(|run| run.weight.min(full)).sum::<f64>() / bins as f64;
        if heaviest <= full {
            break;
        }
    }
    let (mut thresholds, mut passed) = (vec![], 0.0);
    for pair in runs.windows(2) {
        passed += pair[0].weight.min(full);
        let is_full = passed + pair[1].weight.min(full) / 2.0 >= full * (thresholds.len() + 1) as f64;
        if is_full && thresholds.len() + 1 < bins {
            thresholds.push(between(pair));
        }
    }
    thresholds
}

/// The commonest levels make the first feature, the next the second, and so on.
fn category_features(column: usize, mut sample: Sample, settings: &TreeSettings) -> Vec<Feature> {
    sample.values.iter_mut().for_each(|(x, _)| *x = level(*x).into());
    let (rows, fewest) = (sample.rows, if sample.is_whole { LEVEL_ROWS.min(settings.leaf_rows) } else { 2 });
    let mut runs = runs(sample);
    runs.retain(|run| run.rows >= fewest && run.rows < rows);
    runs.sort_by_key(|run| std::cmp::Reverse(run.rows));
    let feature = |runs: &[Run]| {
        let mut levels: Vec<u32> = runs.iter().map(|run| run.value as u32).collect();
        levels.sort_unstable();
        let is_sparse =
            levels[0] > 0 && runs.iter().map(|run| run.rows).sum::<usize>() as f64 * SPARSE_BELOW <= rows as f64;
        Feature { column, cuts: Cuts::Levels(levels), is_sparse }
    };
    runs.chunks(MOST_BINS).map(feature).collect()
}
