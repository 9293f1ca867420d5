//! The values of a grown tree's leaves.

use super::{
    grower::{Child, Tree},
    shard::{DIGITS, LeafQuery},
    source::Source,
    splitting::from_ordered_bits,
};
use crate::{
    dataset::Sums,
    error::{Result, garbled},
};

/// The bytes of a residual that a quantile is found to: its sign, its exponent and 28 bits.
const QUANTILE_BYTES: u32 = 5;

/// The one row of numbers that answers a query.
fn ask(source: &mut dyn Source, query: LeafQuery, count: usize) -> Result<Vec<f64>> {
    let Sums { added, highest, .. } = source.ask(query)?;
    let values = added.first().or(highest.first()).map(|grid| grid.to_vec());
    values.filter(|values| values.len() == count).ok_or_else(garbled)
}

/// −G/(H + λ) for each leaf and score. `is_rounded` takes G and H from the search, which has those of one score.
pub fn newton_steps(
    source: &mut dyn Source,
    tree: &Tree,
    scores: usize,
    penalty: f64,
    is_rounded: bool,
) -> Result<Vec<f64>> {
    let step =
        |gradient: f64, hessian: f64| if hessian + penalty > 0.0 { -gradient / (hessian + penalty) } else { 0.0 };
    if is_rounded {
        return Ok(tree.leaves.iter().map(|leaf| step(leaf.gradient, leaf.hessian)).collect());
    }
    let sums = ask(source, LeafQuery::Derivatives, 2 * scores * tree.leaves.len())?;
    Ok(sums
        .chunks_exact(2 * scores)
        .flat_map(|leaf| (0..scores).map(move |score| step(leaf[score], leaf[scores + score])))
        .collect())
}

/// For each leaf and score, the lowest residual with this share of the weight at or below it. Each pass finds one more
/// byte of it, from sums that merge.
pub fn quantiles(source: &mut dyn Source, leaves: usize, scores: usize, level: f64) -> Result<Vec<f64>> {
    let (mut prefixes, mut lacking) = (vec![0u64; leaves * scores], vec![0.0; leaves * scores]);
    for known in 0..QUANTILE_BYTES {
        let weights = ask(source, LeafQuery::Digits { known, prefixes: prefixes.clone() }, DIGITS * prefixes.len())?;
        for ((prefix, lacking), weights) in prefixes.iter_mut().zip(&mut lacking).zip(weights.chunks_exact(DIGITS)) {
            if known == 0 {
                *lacking = level * (1.0 - 1e-12) * weights.iter().sum::<f64>();
            }
            // A leaf without rows ends at the bits of 0.
            let last =
                weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(if known == 0 { DIGITS / 2 } else { 0 });
            let mut digit = 0;
            while digit < last && (weights[digit] < *lacking || weights[digit] == 0.0) {
                (*lacking, digit) = (*lacking - weights[digit], digit + 1);
            }
            *prefix = *prefix << 8 | digit as u64;
        }
    }
    // The unknown bits are dropped toward 0, so that a round residual stays as it is.
    let unknown = u64::MAX >> (8 * QUANTILE_BYTES);
    let value =
        |prefix: u64| f64::from_bits(from_ordered_bits(prefix << (64 - 8 * QUANTILE_BYTES)).to_bits() & !unknown);
    Ok(prefixes.into_iter().map(value).collect())
}

/// For each leaf, the targets of one of its rows, drawn by weight. A leaf without rows keeps its means.
pub fn drawn_targets(source: &mut dyn Source, means: &[f64], outputs: usize) -> Result<Vec<f64>> {
    let priorities = ask(source, LeafQuery::Priorities, means.len() / outputs)?;
    let targets = ask(source, LeafQuery::Targets { priorities }, means.len())?;
    Ok(targets.into_iter().zip(means).map(|(target, &mean)| if target == f64::MIN { mean } else { target }).collect())
}

/// Moves the values of one score so that the tree obeys its monotone constraints: at a fork on such a feature, neither
/// side may pass the middle of their means.
pub fn make_monotone(tree: &Tree, directions: &[i8], values: &mut [f64]) {
    if directions.is_empty() {
        return;
    }
    let mut sums = vec![[0.0; 2]; tree.forks.len()];
    let sum = |sums: &[[f64; 2]], values: &[f64], child: Child| match child {
        Child::Fork(at) => sums[at],
        Child::Leaf(at) => [tree.leaves[at].hessian * values[at], tree.leaves[at].hessian],
    };
    for (at, fork) in tree.forks.iter().enumerate().rev() {
        let [left, right] = fork.children.map(|child| sum(&sums, values, child));
        sums[at] = [left[0] + right[0], left[1] + right[1]];
    }
    let mut bounds = vec![[f64::NEG_INFINITY, f64::INFINITY]; tree.forks.len()];
    for (at, fork) in tree.forks.iter().enumerate() {
        let ([low, high], direction) = (bounds[at], directions[fork.test.feature]);
        let [left, right] =
            fork.children.map(|child| sum(&sums, values, child)).map(|[sum, weight]| (sum / weight).max(low).min(high));
        let mut own = [[low, high]; 2];
        if direction != 0 {
            let lower = usize::from(direction < 0);
            (own[lower][1], own[1 - lower][0]) = (left.midpoint(right), left.midpoint(right));
        }
        for (child, [low, high]) in fork.children.into_iter().zip(own) {
            match child {
                Child::Fork(at) => bounds[at] = [low, high],
                Child::Leaf(at) => values[at] = values[at].max(low).min(high),
            }
        }
    }
}
