//! The entities that a model has seen, whose new rows it answers more surely.

use crate::{
    matrix::Matrix,
    random::mix,
    risk::{ClassScores, Scores},
};

#[derive(Debug)]
pub struct KnownEntities {
    /// The columns whose values tell a row's entity.
    pub columns: Vec<usize>,
    /// The hash of each entity's values, ascending. The hash is part of the model file's format.
    pub keys: Vec<u64>,
    /// Of held-out rows of known entities: one for classes, and one for each output for numbers.
    pub scores: Vec<Scores>,
    pub class_scores: Option<ClassScores>,
}

impl KnownEntities {
    pub fn new(x: &Matrix, columns: &[usize], scores: Vec<Scores>) -> Self {
        let mut keys: Vec<u64> = (0..x.rows()).filter_map(|row| key(x, row, columns)).collect();
        keys.sort_unstable();
        keys.dedup();
        Self { columns: columns.to_vec(), keys, scores, class_scores: None }
    }

    /// The scores of an output, if this row is of a known entity.
    pub fn scores(&self, x: &Matrix, row: usize, output: usize) -> Option<&Scores> {
        self.keys.binary_search(&key(x, row, &self.columns)?).ok().map(|_| &self.scores[output])
    }
}

/// There is none if a value is missing.
fn key(x: &Matrix, row: usize, columns: &[usize]) -> Option<u64> {
    columns
        .iter()
        .map(|&j| x.get(row, j))
        .try_fold(0, |hash, value| (!value.is_nan()).then(|| mix(hash, (value + 0.0).to_bits())))
}
