//! From grown trees to their flat arrays.

use super::{
    arrays::{FIRST_SET, LEAF, TreeArrays},
    binning::Cuts,
    bins::Layout,
    grower::{Child, Fork, Tree},
};
use crate::error::{Result, ensure};

/// The arrays of one tree, whose forks still name the features of the fit in place of inputs.
pub fn flatten(tree: &Tree, layout: &Layout, values: Vec<f64>, draws: Vec<f64>) -> TreeArrays {
    let reference = |child: Child| match child {
        Child::Fork(at) => at as u32,
        Child::Leaf(at) => LEAF + at as u32,
    };
    let (mut forks, mut sets) = (Vec::with_capacity(4 * tree.forks.len()), vec![]);
    for Fork { test, children, .. } in &tree.forks {
        let (feature, slot) = (&layout.features[test.feature], 2 * test.feature as u32);
        if feature.is_category() {
            forks.extend([slot, FIRST_SET + sets.len() as u32 / 8]);
            sets.extend(test.left.iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]));
        } else {
            let missing_left = u32::from(test.goes_left(feature.bins() - 1));
            forks.extend([
                slot + 1 - missing_left,
                test.left.iter().map(|bits| bits.count_ones()).sum::<u32>() - missing_left - 1,
            ]);
        }
        forks.extend(children.map(reference));
    }
    let (roots, rows) =
        (vec![if forks.is_empty() { LEAF } else { 0 }], tree.leaves.iter().map(|leaf| leaf.rows as u32).collect());
    TreeArrays { roots, forks, sets, values, draws, rows, ..TreeArrays::default() }
}

/// All those trees together, with an input for each feature that they use.
pub fn join(trees: &[TreeArrays], layout: &Layout, columns: usize) -> Result<TreeArrays> {
    let (mut all, mut inputs) = (TreeArrays { columns, ..TreeArrays::default() }, vec![None; layout.features.len()]);
    trees.iter().flat_map(TreeArrays::forks).for_each(|fork| inputs[fork[0] as usize / 2] = Some(0));
    for (feature, input) in layout.features.iter().zip(&mut inputs).filter(|(_, input)| input.is_some()) {
        let before = all.cuts.len();
        match &feature.cuts {
            Cuts::Thresholds(thresholds) => all.cuts.extend(thresholds),
            Cuts::Levels(levels) => all.cuts.extend(levels.iter().map(|&level| f64::from(level))),
        }
        *input = Some(all.inputs.len() as u32 / 3);
        all.inputs.extend([feature.column as u32, feature.is_category().into(), (all.cuts.len() - before) as u32]);
    }
    let leaves: usize = trees.iter().map(|tree| tree.rows.len()).sum();
    ensure!(
        leaves < LEAF as usize,
        "the trees have {leaves} leaves, over the limit of {LEAF}; grow fewer or smaller trees"
    );
    all.forks.reserve(4 * leaves);
    for tree in trees {
        let [forks, leaves, sets] = [all.forks.len() / 4, all.rows.len(), all.sets.len() / 8].map(|count| count as u32);
        let moved = |node: u32| node + if node >= LEAF { leaves } else { forks };
        all.roots.push(moved(tree.roots[0]));
        for &[slot, test, left, right] in tree.forks() {
            let input = inputs[slot as usize / 2].expect("marked above");
            all.forks.extend([
                2 * input + slot % 2,
                if test >= FIRST_SET { test + sets } else { test },
                moved(left),
                moved(right),
            ]);
        }
        all.sets.extend(&tree.sets);
        all.values.extend(&tree.values);
        all.draws.extend(&tree.draws);
        all.rows.extend(&tree.rows);
    }
    Ok(all)
}
