//! Entities that no column names, shown by columns that stay the same: a patient's height, weight and date of birth.

use minrisk_kernels::parallel::each;

use super::{Entities, Partition, entities::is_open_ended, evidence::Evidence};
use crate::features::{Column, scalars};

/// Only the first so many columns are looked at, and keys are grown from so many of those.
const MOST_COLUMNS: usize = 64;
const STARTS: usize = 3;
/// The share of the rows that must have another row of their entity.
const LEAST_ACCOMPANIED: f64 = 0.8;
/// A column joins a key if, of the pairs that agree in the key and would not agree in it by chance, this share do.
const LEAST_AGREEMENT: f64 = 0.05;
/// Rows must agree in a whole key this many times as often as independent columns would.
const LEAST_EXCESS: f64 = 8.0;
/// Values are off any grid if their usual gap is this many times the smallest.
const OFF_A_GRID: f64 = 8.0;

/// A column whose values repeat.
struct Repeating {
    column: usize,
    parts: Partition,
    rate: f64,
}

pub fn find(evidence: &Evidence, columns: &[Column]) -> Option<Entities> {
    let x = &evidence.inputs.data.x;
    let repeating = |column: usize| {
        let parts = evidence.inputs.repeats(column).then(|| Partition::by_value(&x.column(column)))?;
        let rate = parts.collision_rate();
        (parts.accompanied() >= LEAST_ACCOMPANIED && rate < 1.0).then_some(Repeating { column, parts, rate })
    };
    let mut all: Vec<Repeating> =
        each(scalars(columns).len().min(MOST_COLUMNS), repeating).into_iter().flatten().collect();
    all.sort_by(|a, b| a.rate.total_cmp(&b.rate));
    let from = |start: usize| {
        let (partition, key, chance) = grown(&all[start], &all[start + 1..]);
        let is_telling = match key[..] {
            [only] => columns[only].levels().is_none() && is_off_a_grid(x.column(only)),
            _ => partition.collision_rate() >= LEAST_EXCESS * chance,
        };
        let names: Vec<String> = key.iter().map(|&j| format!("{:?}", columns[j].name())).collect();
        let source = if let [first, second, _, _, ..] = &names[..] {
            format!("{first}, {second} and {} more columns", names.len() - 2)
        } else {
            names.join(" and ")
        };
        (is_telling
            && is_open_ended(&partition)
            && evidence.shares_targets(&partition, &key)
            && evidence.surprise_trees(&partition))
        .then_some(Entities { partition, key, source })
    };
    (0..all.len().min(STARTS)).find_map(from)
}

/// The rows that agree in `start` and in each column that tends to agree with it, those columns, and the chance that
/// two rows would agree in all of them if they were independent.
fn grown(start: &Repeating, others: &[Repeating]) -> (Partition, Vec<usize>, f64) {
    let (mut parts, mut key, mut chance) = (start.parts.clone(), vec![start.column], start.rate);
    for other in others {
        let finer = parts.refined(&other.parts);
        let agreement = (finer.collision_rate() / parts.collision_rate() - other.rate) / (1.0 - other.rate);
        // A column of few values agrees often by chance, so it must agree nearly always.
        if agreement >= LEAST_AGREEMENT.max(2.0 * other.rate).min(0.9) && finer.accompanied() >= LEAST_ACCOMPANIED {
            (parts, chance) = (finer, chance * other.rate);
            key.push(other.column);
        }
    }
    (parts, key, chance)
}

/// Whether these are a few exact measurements, each repeated, and not many that were rounded to the same steps.
fn is_off_a_grid(mut values: Vec<f64>) -> bool {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    let mut gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    gaps.first().is_some_and(|smallest| gaps[gaps.len() / 2] >= OFF_A_GRID * smallest)
}
