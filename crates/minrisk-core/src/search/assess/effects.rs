//! How the answer moves with each of the most important columns.

use minrisk_kernels::parallel::each;

use crate::{
    data::Data,
    decide::{Conditional, Rule},
    error::Result,
    features::{Column, scalars},
    model::{Effect, Importance, Member, mean_answer},
    random::spread,
};

/// Partial dependence on the ten most important columns, at their quantiles or their commonest categories.
pub fn effects(
    data: &Data,
    members: &[Member],
    rule: &Rule,
    columns: &[Column],
    ranked: &[Importance],
) -> Result<Vec<Effect>> {
    let (sample, many) = (data.x.select(&spread(data.rows(), 50, 0)), data.x.select(&spread(data.rows(), 2000, 0)));
    let position = |found: &Importance| scalars(columns).iter().position(|column| column.name == found.column);
    let chosen: Vec<usize> = ranked.iter().filter_map(position).take(10).collect();
    let effect = |at: usize| {
        let j = chosen[at];
        let mut sorted: Vec<f64> = many.column(j).into_iter().filter(|x| !x.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        let mut values: Vec<f64> = if columns[j].levels().is_some() || runs.len() <= 7 {
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            runs.iter().take(8).map(|run| run[0]).collect()
        } else {
            [2, 10, 30, 50, 70, 90, 98].iter().map(|percent| sorted[sorted.len() * percent / 100]).collect()
        };
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let mean = |answer: Conditional| {
            let (means, k) = (answer.means(), answer.values().1);
            (0..k).map(|output| means[output..].iter().step_by(k).sum::<f64>() / sample.rows() as f64).collect()
        };
        let answers = values
            .iter()
            .map(|&value| Ok(mean(mean_answer(members, &sample.replaced(j..j + 1, |_, put| put(j, value)), rule)?)));
        Ok(Effect { column: columns[j].name.clone(), answers: answers.collect::<Result<_>>()?, values })
    };
    each(chosen.len(), effect).into_iter().collect()
}
