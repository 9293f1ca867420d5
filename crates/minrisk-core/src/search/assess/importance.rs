//! What the winner loses without each column.

use minrisk_kernels::parallel::each;

use crate::{
    decide::Rule,
    error::Result,
    features::{Column, width},
    model::{Importance, mean_answer},
    random::{shuffled, spread},
    risk::Risk,
    search::{validation::Validation, winner::Winner},
};

/// Each column costs a prediction of all tested rows, and past this many, few stand out from the noise.
const MOST_COLUMNS: usize = 1000;
/// The rows that are predicted for all columns together, and the fewest and the most for one.
const ALL_ROWS: usize = 50_000;
const ROWS_OF_A_COLUMN: [usize; 2] = [100, 4000];

/// The rise in out-of-fold risk under `judge` when each column is shuffled. Costs by row stay as they were.
pub fn importance(
    validation: &Validation,
    winner: &Winner,
    columns: &[Column],
    judge: &Rule,
) -> Result<Vec<Importance>> {
    let d = columns.len();
    if d > MOST_COLUMNS || (d == 1 && columns[0].is_vector()) {
        return Ok(vec![]);
    }
    let rows = (ALL_ROWS / d).clamp(ROWS_OF_A_COLUMN[0], ROWS_OF_A_COLUMN[1]);
    let folds = Vec::from_iter(validation.folds.last(rows as u32).0);
    let each_fold = rows.div_ceil(folds.len());
    let of_fold = |at: usize| -> Result<(Vec<u32>, Vec<Vec<f64>>)> {
        let (members, span) = (winner.fold_members(validation, folds[at])?, validation.folds.span(folds[at]));
        let positions: Vec<u32> = spread(span.len(), each_fold, 0).iter().map(|i| span.start + i).collect();
        let (test, others) = (validation.tested.select(&positions), shuffled(validation.tested.rows(), at as u64));
        let losses = |j: usize| {
            let own = width(&columns[..j])..width(&columns[..d.min(j + 1)]);
            let x = test.x.replaced(own.clone(), |i, put| {
                validation.tested.x.entries_within(others[i] as usize, own.clone(), put)
            });
            Ok(judge.losses(&mean_answer(&members, &x, validation.rule)?, &test))
        };
        // The last replaces no column.
        Ok((positions.clone(), each(d + 1, losses).into_iter().collect::<Result<_>>()?))
    };
    let by_fold = validation.each_fold(folds.len(), of_fold).into_iter().collect::<Result<Vec<_>>>()?;
    let units = validation.folds.units.select(&by_fold.iter().flat_map(|(rows, _)| rows.clone()).collect::<Vec<_>>());
    let losses =
        |j: usize| by_fold.iter().flat_map(|(_, losses)| &losses[j]).map(|loss| loss.min(1e150)).collect::<Vec<_>>();
    let rise = |(j, column): (usize, &Column)| Importance {
        column: column.name.clone(),
        rise: Risk::paired(&losses(j), &losses(d), &units),
    };
    let mut all: Vec<Importance> = columns.iter().enumerate().map(rise).collect();
    all.sort_by(|a, b| b.rise.estimate.total_cmp(&a.rise.estimate));
    Ok(all)
}
