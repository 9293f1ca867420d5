//! Shapley values of any answer, estimated along seeded paths (Štrumbelj and Kononenko, 2014).
//!
//! A path starts at a made-up row and takes on the columns of the real one in a random order. Each column is credited
//! with the change that it makes, so the effects add up exactly however few the paths are. The starts are a Latin
//! hypercube of the columns' training values, and every second path reverses the order of the one before. All rows use
//! the same paths, so a row's effects do not depend on the other rows.

use minrisk_kernels::parallel::each;

use super::Explanations;
use crate::{
    error::Result,
    features::{Column, places, width},
    matrix::{Matrix, SparseRows},
    model::ColumnSummary,
    random::{mix, random_bits, shuffled},
};

/// About so many answers are computed for a row by all the members together, on the fewest to the most paths each.
const ANSWERS_OF_A_ROW: f64 = 4096.0;
const PATHS: [usize; 2] = [16, 256];
/// The steps of a path are answered once they hold so many values.
const VALUES_AT_ONCE: usize = 1 << 18;

/// Row after row, the probability of each class or the answer for each target.
pub type Answer<'a> = &'a (dyn Fn(&Matrix) -> Result<Vec<f64>> + Sync);

pub struct Sampled {
    /// The end of each column's columns of the matrix.
    ends: Vec<usize>,
    /// The first row of each path.
    starts: Matrix<'static>,
}

/// A column of the matrix that is not 0 at both ends of a path.
struct Entry {
    at: usize,
    column: usize,
    /// At the start, and in the real row.
    values: [f64; 2],
}

impl Sampled {
    /// For a member of this share. A sparse vector starts empty, and without `summaries` so does every column.
    pub fn new(columns: &[Column], summaries: &[ColumnSummary], share: f64) -> Self {
        let paths = ((ANSWERS_OF_A_ROW * share) as usize / columns.len()).clamp(PATHS[0], PATHS[1]).next_multiple_of(2);
        let paths = if columns.iter().all(Column::is_vector) && columns.len() <= 2 { columns.len() } else { paths };
        let (places, mut starts) = (places(columns), SparseRows::default());
        let strata: Vec<Vec<u32>> = (0..summaries.len()).map(|column| shuffled(paths, column as u64)).collect();
        for path in 0..paths {
            for (((summary, column), place), strata) in summaries.iter().zip(columns).zip(&places).zip(&strata) {
                if column.is_vector() {
                    place.clone().zip(&summary.mean).for_each(|(j, &mean)| starts.push(j, mean));
                } else {
                    starts.push(
                        place.start,
                        summary.marginals[0].quantile((f64::from(strata[path]) + 0.5) / paths as f64),
                    );
                }
            }
            starts.end_row();
        }
        Self { ends: places.iter().map(|place| place.end).collect(), starts: starts.finish(width(columns)) }
    }

    pub fn explain(&self, x: &Matrix, outputs: &[usize], answer: Answer) -> Result<Explanations> {
        let (paths, mut all) = (self.starts.rows(), Explanations::zeros(0, 0));
        let at_starts = answer(&if x.is_sparse() { self.starts.clone() } else { self.starts.to_dense() })?;
        let count = at_starts.len() / paths;
        let of_row = |i: usize| {
            let at_starts: Vec<f64> = at_starts[outputs[i]..].iter().step_by(count).copied().collect();
            let answer = |x: &Matrix| Ok(answer(x)?.into_iter().skip(outputs[i]).step_by(count).collect());
            self.effects(x, i, &at_starts, &answer)
                .map(|effects| (effects, at_starts.iter().sum::<f64>() / paths as f64))
        };
        for found in each(x.rows(), of_row) {
            let (effects, usual) = found?;
            all.effects.extend(effects);
            all.usual.push(usual);
        }
        Ok(all)
    }

    /// Of one row. `answer` gives one value for each row.
    fn effects(&self, x: &Matrix, row: usize, at_starts: &[f64], answer: Answer) -> Result<Vec<f64>> {
        let (mut steps, mut answers) = (Steps::new(x), vec![]);
        let mut orders = vec![];
        for path in 0..at_starts.len() {
            let entries = self.entries(x, row, path);
            let rank = |column: usize| {
                random_bits(mix(1, path as u64 / 2), column as u64) ^ if path % 2 == 1 { u64::MAX } else { 0 }
            };
            let differs = |entry: &&Entry| entry.values[0].to_bits() != entry.values[1].to_bits();
            let mut order: Vec<usize> = entries.iter().filter(differs).map(|entry| entry.column).collect();
            order.dedup();
            order.sort_by_key(|&column| rank(column));
            let ranks: Vec<u64> = entries.iter().map(|entry| rank(entry.column)).collect();
            for last in order.iter().map(|&column| rank(column)) {
                steps.push(
                    entries
                        .iter()
                        .zip(&ranks)
                        .map(|(entry, &rank)| (entry.at, entry.values[usize::from(rank <= last)])),
                );
                if steps.size >= VALUES_AT_ONCE {
                    answers.extend(answer(&std::mem::replace(&mut steps, Steps::new(x)).finish())?);
                }
            }
            orders.push(order);
        }
        if steps.size > 0 {
            answers.extend(answer(&steps.finish())?);
        }
        let (mut effects, mut answers) = (vec![0.0; self.ends.len()], answers.into_iter());
        for (order, &(mut before)) in orders.iter().zip(at_starts) {
            for (&column, after) in order.iter().zip(&mut answers) {
                effects[column] += (after - std::mem::replace(&mut before, after)) / at_starts.len() as f64;
            }
        }
        Ok(effects)
    }

    fn entries(&self, x: &Matrix, row: usize, path: usize) -> Vec<Entry> {
        let mut all: Vec<Entry> = vec![];
        let mut add =
            |at: usize, values| all.push(Entry { at, column: self.ends.partition_point(|&end| end <= at), values });
        self.starts.entries(path, |at, value| add(at, [value, 0.0]));
        x.entries(row, |at, value| add(at, [0.0, value]));
        all.sort_by_key(|entry| entry.at);
        all.dedup_by(|real, start| {
            if real.at == start.at {
                start.values[1] = real.values[1];
            }
            real.at == start.at
        });
        all
    }
}

/// Rows along paths, stored as the real rows are.
struct Steps {
    columns: usize,
    dense: Vec<f64>,
    sparse: Option<SparseRows>,
    /// About how many values they hold.
    size: usize,
}

impl Steps {
    fn new(like: &Matrix) -> Self {
        Self { columns: like.columns(), dense: vec![], sparse: like.is_sparse().then(SparseRows::default), size: 0 }
    }

    /// A dense row has every entry.
    fn push(&mut self, entries: impl ExactSizeIterator<Item = (usize, f64)>) {
        self.size += entries.len();
        let Some(sparse) = &mut self.sparse else { return self.dense.extend(entries.map(|(_, value)| value)) };
        entries.for_each(|(at, value)| sparse.push(at, value));
        sparse.end_row();
    }

    fn finish(self) -> Matrix<'static> {
        match self.sparse {
            Some(sparse) => sparse.finish(self.columns),
            None => Matrix::by_rows(self.dense, self.columns).expect("whole rows"),
        }
    }
}
