//! Rows that repeat another's inputs, where chance would not.

use std::collections::HashMap;

use minrisk_kernels::parallel::each;

use super::{Partition, near_copies};
use crate::{
    features::{Column, Inputs},
    matrix::Matrix,
    random::mix,
};

/// Copies are ignored below so many rows, and below this share of all: they move a risk by less than its error.
const FEWEST: usize = 3;
const LEAST_SHARE: f64 = 0.005;
/// So few distinct rows are the cells of a few categories, however those are coded.
const MOST_CELLS: usize = 20;
/// A row repeats by nature if independent columns would give it this often in a table of this size.
const EXPECTED_BY_NATURE: f64 = 1e-3;
/// The first so many values of a row are enough to show that it is improbable.
const TELLING_VALUES: usize = 256;

/// Each row with its copies and near copies, if there are enough to matter.
pub fn find(inputs: &Inputs, columns: &[Column]) -> Option<Partition> {
    let (x, rows) = (&inputs.data.x, inputs.data.rows());
    let hash = |i: usize| {
        let mut hash = 0;
        x.entries(i, |j, value| hash = mix(mix(hash, j as u64), value.to_bits()));
        hash
    };
    let equal = Partition::new(each(rows, hash));
    let matter = |copies: &Partition| rows - copies.count() >= FEWEST.max((LEAST_SHARE * rows as f64) as usize);
    if equal.count() <= MOST_CELLS {
        return None;
    }
    let exact = if matter(&equal) { improbable(x, &equal) } else { equal };
    let near = near_copies::pairs(inputs, columns, &exact.firsts());
    Some(exact.joined(near)).filter(|copies| matter(copies) && copies.count() > MOST_CELLS / 2)
}

/// `equal` without the parts whose rows repeat by nature.
fn improbable(x: &Matrix, equal: &Partition) -> Partition {
    let telling = |row: usize| {
        let mut values = vec![];
        x.entries(row, |j, value| values.extend((values.len() < TELLING_VALUES).then_some((j, value.to_bits()))));
        values
    };
    let (rows, firsts, mut counts) = (x.rows() as f64, equal.firsts(), HashMap::new());
    for (&first, &size) in firsts.iter().zip(&equal.sizes) {
        telling(first as usize).into_iter().for_each(|value| *counts.entry(value).or_insert(0) += size);
    }
    let expected =
        |first: u32| rows * telling(first as usize).iter().map(|value| counts[value] as f64 / rows).product::<f64>();
    let are_copies: Vec<bool> = firsts
        .iter()
        .zip(&equal.sizes)
        .map(|(&first, &size)| size > 1 && expected(first) < EXPECTED_BY_NATURE * size as f64)
        .collect();
    let key =
        |(row, &part): (u32, &u32)| u64::from(if are_copies[part as usize] { firsts[part as usize] } else { row });
    Partition::new((0..).zip(&equal.of_row).map(key))
}
