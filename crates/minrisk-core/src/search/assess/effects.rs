//! How the answer moves with each of the most important columns.

use minrisk_kernels::parallel::each;

use crate::{
    data::Data,
    decide::{Conditional, Rule},
    error::Result,
    family::Predictor,
    features::{Column, Features, scalars},
    model::{Effect, Importance, Member, mean_answer},
    random::spread,
};

const MOST_COLUMNS: usize = 10;
/// A number is set to these percentiles, unless it has no more values than that. A category is set to its commonest.
const PERCENTILES: [usize; 7] = [2, 10, 30, 50, 70, 90, 98];
const MOST_CATEGORIES: usize = 8;
/// The values that are read for the rows of one setting of a column, and the fewest rows and the most.
const VALUES_OF_A_SETTING: usize = 100_000;
const ROWS: [usize; 2] = [64, 1000];

/// Partial dependence on the most important columns. `answer` holds the members' answers for `data`.
pub fn effects(
    (data, answer): (&Data, &Conditional),
    members: &[Member],
    rule: &Rule,
    columns: &[Column],
    ranked: &[Importance],
) -> Result<Vec<Effect>> {
    let position = |found: &Importance| scalars(columns).iter().position(|column| column.name == found.column);
    let chosen: Vec<usize> = ranked.iter().filter_map(position).take(MOST_COLUMNS).collect();
    let is_quick = |member: &Member| {
        matches!(member.predictor, Predictor::Linear(_))
            && !matches!(member.features, Features::Terms { kernel: Some(_), .. })
    };
    let count = if members.iter().all(is_quick) {
        (VALUES_OF_A_SETTING / data.x.row_length().max(1)).clamp(ROWS[0], ROWS[1])
    } else {
        ROWS[0]
    };
    let (means, outputs) = (answer.means(), answer.values().1);
    let by_answer = {
        let mut order: Vec<u32> = (0..data.rows() as u32).collect();
        order.sort_by(|&a, &b| means[a as usize * outputs].total_cmp(&means[b as usize * outputs]));
        order
    };
    let effect = |at: usize| {
        let (j, column) = (chosen[at], data.x.column(chosen[at]));
        let values = values(&column, columns[j].levels().is_some());
        // Rows that are alike in the column and in their answer stand for each other well.
        let mut order = by_answer.clone();
        order.sort_by_cached_key(|&i| values.partition_point(|&value| value < column[i as usize]));
        let sample = data.select(&strata(data, &order, count));
        let sample = if count < data.rows() { Data { weights: None, ..sample } } else { sample };
        let mean = |&value: &f64| {
            let means = mean_answer(members, &sample.x.replaced(j..j + 1, |_, put| put(j, value)), rule)?.means();
            Ok((0..outputs)
                .map(|k| sample.mean(&means[k..].iter().step_by(outputs).copied().collect::<Vec<_>>()))
                .collect())
        };
        Ok(Effect { column: columns[j].name.clone(), answers: values.iter().map(mean).collect::<Result<_>>()?, values })
    };
    each(chosen.len(), effect).into_iter().collect()
}

/// The values to set a column to, ascending.
fn values(column: &[f64], is_category: bool) -> Vec<f64> {
    let mut sorted: Vec<f64> =
        spread(column.len(), ROWS[1], 0).into_iter().map(|i| column[i as usize]).filter(|x| !x.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
    let mut values: Vec<f64> = if is_category || runs.len() <= PERCENTILES.len() {
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.iter().take(MOST_CATEGORIES).map(|run| run[0]).collect()
    } else {
        PERCENTILES.iter().map(|percent| sorted[sorted.len() * percent / 100]).collect()
    };
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// The middle row of each of `count` runs of `order` that weigh the same, or all rows if there are no more.
fn strata(data: &Data, order: &[u32], count: usize) -> Vec<u32> {
    if count >= order.len() {
        return order.to_vec();
    }
    let (step, mut passed, mut rows) = (data.total_weight() / count as f64, 0.0, vec![]);
    for &row in order {
        passed += data.weight(row as usize);
        rows.resize((passed / step + 0.5) as usize, row);
    }
    rows
}
