//! Trees as part of an ONNX graph. The tree operators of the ML domain hold single precision at the opsets that are
//! exported, so every row takes a step in all trees at once, by standard operators on doubles.

use super::{
    arrays::{FIRST_SET, LEAF},
    binning::{Cuts, Feature, MISSING_LEVEL},
    predictor::Ensemble,
};
use crate::{
    decide::{Action, Rule},
    error::{Result, ensure},
    matrix::Grid,
    objective::Link,
    onnx::{
        Value, best_number, linked,
        proto::{DOUBLE, INT64},
    },
};

/// A file holds at most 2 GB.
const MOST_VALUES: usize = 150_000_000;
/// Each level of the deepest tree is a dozen operators.
const MOST_DEPTH: usize = 1000;

pub fn tree_graph<'g>(
    ensemble: &Ensemble,
    offsets: &[f64],
    link: Link,
    x: Value<'g>,
    rule: &Rule,
) -> Result<Value<'g>> {
    let (arrays, width) = (&ensemble.arrays, offsets.len());
    let size = 3 * arrays.forks.len() + arrays.values.len() + arrays.sets.len();
    ensure!(
        size <= MOST_VALUES,
        "trees with {} leaves do not fit in an ONNX file; grow fewer or smaller ones",
        arrays.rows.len()
    );
    let (leaves, count) = (leaves(ensemble, x)?, arrays.roots.len());
    if !arrays.draws.is_empty() && rule.action() != Some(Action::Mean) {
        let best = |output: usize| {
            let draws = leaves.look_up(&arrays.draws.iter().skip(output).step_by(width).copied().collect::<Vec<_>>());
            best_number(rule, draws, draws * 0.0 + 1.0 / count as f64, count)
        };
        return Ok(x.graph.join(&(0..width).map(best).collect::<Result<Vec<_>>>()?));
    }
    let sums = leaves.look_up(&Grid::from_rows(&arrays.values, arrays.rows.len(), width)).sum().reshape(&[0, width]);
    let scores = sums + &offsets.iter().map(|offset| offset.max(-1e300)).collect::<Vec<_>>();
    Ok(if link == Link::Simplex { scores.zip("Min", 1.0).map("Log") } else { linked(link, scores, width) })
}

/// Each row's leaf in each tree. The leaves are the first nodes, and lead to themselves.
fn leaves<'g>(ensemble: &Ensemble, x: Value<'g>) -> Result<Value<'g>> {
    let (graph, arrays) = (x.graph, &ensemble.arrays);
    let (forks, count) = (arrays.forks(), arrays.rows.len());
    let number = |node: u32| if node >= LEAF { i64::from(node - LEAF) } else { count as i64 + i64::from(node) };
    let mut depths = vec![0; forks.len()];
    for (at, &[_, _, left, right]) in forks.iter().enumerate().rev() {
        depths[at] = 1 + [left, right].into_iter().filter_map(|child| depths.get(child as usize)).max().unwrap_or(&0);
    }
    let depth = depths.into_iter().max().unwrap_or(0);
    ensure!(
        depth <= MOST_DEPTH,
        "a tree of depth {depth} is too deep for an ONNX file; limit the depth to {MOST_DEPTH}"
    );
    let roots = graph.integers(&[arrays.roots.len()], arrays.roots.iter().map(|&root| number(root)).collect());
    let mut nodes = x.column(0).map("IsNaN").choose(0.0, 0.0).cast(INT64) + roots;
    if depth == 0 {
        return Ok(nodes);
    }

    let table = |of_leaf: &dyn Fn(i64) -> i64, of_fork: &dyn Fn(&[u32; 4]) -> i64| {
        graph
            .integers(&[count + forks.len()], (0..count as i64).map(of_leaf).chain(forks.iter().map(of_fork)).collect())
    };
    let (inputs, slots) = (inputs(ensemble, x), table(&|_| 0, &|fork| fork[0].into()));
    let [left, right] = [2, 3].map(|side| table(&|leaf| leaf, &|fork| number(fork[side])));
    let threshold = |&[slot, test, ..]: &[u32; 4]| match &ensemble.inputs[slot as usize / 2].cuts {
        Cuts::Thresholds(thresholds) => thresholds.get(test as usize).copied().unwrap_or(f64::MAX / 2.0),
        Cuts::Levels(_) => f64::MIN,
    };
    let thresholds = graph
        .doubles(&[count + forks.len()], vec![0.0; count].into_iter().chain(forks.iter().map(threshold)).collect());
    // The first set is empty, and is that of every node without one.
    let sets = (!arrays.sets.is_empty()).then(|| {
        let words: Vec<f64> = [0; 8].iter().chain(&arrays.sets).map(|&word| word.into()).collect();
        let starts = table(&|_| 0, &|fork| fork[1].checked_sub(FIRST_SET).map_or(0, |set| 8 * (i64::from(set) + 1)));
        let word_of_bin = graph.integers(&[256], (0..256).map(|bin| bin / 32).collect());
        (
            graph.doubles(&[words.len()], words),
            starts,
            word_of_bin,
            graph.doubles(&[256], (0..256).map(|bin| 0.5f64.powi(bin % 32 + 1)).collect()),
        )
    });
    for _ in 0..depth {
        let value = inputs.with("GatherElements", &[nodes.look_up(slots)], &[("axis", 1)]);
        let mut goes_left = value.zip("LessOrEqual", nodes.look_up(thresholds));
        if let Some((words, starts, word_of_bin, shifts)) = sets {
            // The bin's bit is moved to just after the point.
            let bin = value.clamp(0.0, 255.0).cast(INT64);
            let shifted = (nodes.look_up(starts) + bin.look_up(word_of_bin)).look_up(words) * bin.look_up(shifts);
            goes_left = goes_left.zip("Or", (shifted - shifted.map("Floor")).zip("GreaterOrEqual", 0.5));
        }
        nodes = goes_left.choose(nodes.look_up(left), nodes.look_up(right));
    }
    Ok(nodes)
}

/// Two columns for each input: a number with the lowest and with the highest value for a missing one, or a category's bin.
fn inputs<'g>(ensemble: &Ensemble, x: Value<'g>) -> Value<'g> {
    let both = |input: &Feature| {
        let value = x.column(input.column);
        let Cuts::Levels(levels) = &input.cuts else {
            return [f64::MIN, f64::MAX].map(|end| value.map("IsNaN").choose(end, value));
        };
        let level = value.zip("GreaterOrEqual", 0.0).choose(value.map("Floor"), f64::from(MISSING_LEVEL));
        let found = level.zip("Equal", &levels.iter().map(|&level| level.into()).collect::<Vec<f64>>()).cast(DOUBLE);
        [(found * (x.graph.counting(levels.len()) - levels.len() as f64)).sum() + levels.len() as f64; 2]
    };
    x.graph.join(&ensemble.inputs.iter().flat_map(both).collect::<Vec<_>>())
}
