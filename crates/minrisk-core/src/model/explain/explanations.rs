//! The result of an explanation.

/// Each column's effect on one answer of each row.
///
/// ```
/// use minrisk::{Data, Matrix, Search};
///
/// let x: Vec<f64> = (0..200).map(|at| f64::from(at * at % 17)).collect();
/// let y: Vec<f64> = x.chunks(2).map(|row| 3.0 * row[0] + 10.0).collect();
/// let model = Search::new().model("least-squares").run(&Data::numbers(Matrix::by_rows(&x, 2)?, &y)?)?;
/// let found = model.explain(&Matrix::by_rows(&[16.0, 1.0], 2)?, 0)?;
/// assert!((found.usual[0] + found.effects[0] - 58.0).abs() < 1e-6 && found.effects[1].abs() < 1e-6);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanations {
    /// Row after row, the effect of each of the model's columns. A row's effects add up to its answer less `usual`.
    pub effects: Vec<f64>,
    /// For each row, the answer when nothing is known of it.
    pub usual: Vec<f64>,
}

impl Explanations {
    pub(super) fn zeros(rows: usize, columns: usize) -> Self {
        Self { effects: vec![0.0; rows * columns], usual: vec![0.0; rows] }
    }
}
