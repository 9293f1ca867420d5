//! The folds and the rows that the winner is fitted on again.

use crate::{data::Data, random::shuffled, search::validation::Validation};

/// The refits of an assessment use only as many folds as test this many rows, which give a risk to a few percent.
const ENOUGH_ROWS: u32 = 500;

/// The last folds, as many as test enough rows, and their positions among the out-of-fold rows.
pub fn last_folds(validation: &Validation) -> (Vec<usize>, Vec<u32>) {
    let (folds, positions) = validation.folds.last(ENOUGH_ROWS);
    (folds.collect(), positions)
}

/// About this share of a fold's training rows, in whole groups.
pub fn thinned<'a>(train: &Data<'a>, share: f64) -> Data<'a> {
    let mut order = shuffled(train.rows(), 0);
    if let Some(groups) = &train.groups {
        order.sort_by_key(|&i| groups[i as usize].wrapping_mul(0x9E37_79B9));
    }
    order.truncate(((train.rows() as f64 * share) as usize).max(2));
    order.sort_unstable();
    train.select(&order)
}
