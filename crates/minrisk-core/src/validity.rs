//! Tests of numbers that were read from bytes.

use crate::matrix::Grid;

pub fn are_finite(values: &[f64], count: usize) -> bool {
    values.len() == count && values.iter().all(|value| value.is_finite())
}

/// Finite, or ln 0.
pub fn are_logs(values: &[f64], count: usize) -> bool {
    values.len() == count && values.iter().all(|&value| value < f64::INFINITY)
}

/// Logarithms that leave some class possible.
pub fn are_log_priors(values: &[f64], count: usize) -> bool {
    are_logs(values, count) && values.iter().any(|value| value.is_finite())
}

pub fn are_shares(values: &[f64]) -> bool {
    values.iter().all(|&share| share >= 0.0) && (values.iter().sum::<f64>() - 1.0).abs() < 1e-6
}

pub fn ascend(values: &[f64]) -> bool {
    values.is_sorted() && are_finite(values, values.len())
}

pub fn is_grid(grid: &Grid, rows: usize, columns: usize) -> bool {
    grid.rows() == rows && grid.iter().all(|row| are_finite(row, columns))
}
