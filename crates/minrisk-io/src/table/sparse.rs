//! Sparse features.

use serde::{Deserialize, Serialize};

/// A matrix in compressed sparse row form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sparse {
    /// One more than the highest index.
    pub columns: usize,
    /// Row `i` owns the entries `row_starts[i]..row_starts[i + 1]`.
    pub row_starts: Vec<usize>,
    /// Each entry's column, rising within a row. Indices are kept as written, so that two files agree whether or
    /// not index 0 occurs in both.
    pub indices: Vec<u32>,
    /// Each entry's value, which is finite.
    pub values: Vec<f64>,
}

impl Sparse {
    pub(super) fn select(&self, rows: &[u32]) -> Self {
        let mut some = Self { columns: self.columns, row_starts: vec![0], indices: vec![], values: vec![] };
        for entries in rows.iter().map(|&row| self.row_starts[row as usize]..self.row_starts[row as usize + 1]) {
            some.indices.extend(&self.indices[entries.clone()]);
            some.values.extend(&self.values[entries]);
            some.row_starts.push(some.values.len());
        }
        some
    }

    /// The indices that occur, in rising order. Only these are a model's inputs, however high they are.
    pub(crate) fn used(&self) -> Vec<u32> {
        let mut occurs = vec![false; self.columns];
        self.indices.iter().for_each(|&index| occurs[index as usize] = true);
        (0..).zip(occurs).filter_map(|(index, occurs)| occurs.then_some(index)).collect()
    }

    pub(super) fn append(&mut self, other: Self) {
        let offset = self.values.len();
        self.columns = self.columns.max(other.columns);
        self.row_starts.extend(other.row_starts[1..].iter().map(|start| start + offset));
        self.indices.extend(other.indices);
        self.values.extend(other.values);
    }
}
