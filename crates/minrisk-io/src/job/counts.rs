//! A table of counts, as the rows that it stands for.

use minrisk::Data;

use crate::Result;

/// Rows are repeated up to so many rows and so many values. A search samples far fewer, so more would add only time.
const MOST_ROWS: usize = 1_000_000;
const MOST_VALUES: usize = 50_000_000;

/// Each row as often as it was counted, and the row that each came from. Past the limits, fewer repeats share its count
/// as their weight.
pub(super) fn repeated(data: &Data<'static>, counts: &[f64]) -> Result<(Data<'static>, Vec<u32>)> {
    let most = MOST_ROWS.min(MOST_VALUES / data.inputs().columns()) as f64;
    let share = (most / counts.iter().sum::<f64>()).min(1.0);
    let (mut rows, mut weights) = (vec![], vec![]);
    for (row, &count) in counts.iter().enumerate() {
        let repeats = (count * share).ceil();
        rows.resize(rows.len() + repeats as usize, row as u32);
        weights.resize(rows.len(), data.weight(row) * count / repeats);
    }
    let data = data.select(&rows);
    Ok((if weights.iter().all(|&weight| weight == 1.0) { data } else { data.weights(weights)? }, rows))
}
