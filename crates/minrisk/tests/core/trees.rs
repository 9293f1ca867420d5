//! Boosted trees and forests, against a naive exact implementation and against what is known of their data.

use minrisk::{Data, Learner, Loss, Matrix, Model, Threads, TreeLoss};
use minrisk_core::{
    dataset::Dataset,
    family::trees::{Boosting, EarlyStopping, Forest, TreeArrays, TreeSettings, Trees},
};

use crate::{
    sample::{Kind, Layout, Sample, laid_out},
    support::{Random, answers, assert_close, assert_refused, matrix, numbers, softmax},
};

/// A tree by sorting nothing and trying everything. A row has a gradient and a Hessian for each score.
struct Naive<'a> {
    x: &'a [Vec<f64>],
    derivatives: Vec<Vec<[f64; 2]>>,
    leaf_rows: usize,
    penalty: f64,
}

impl Naive<'_> {
    fn sums(&self, rows: &[usize]) -> Vec<[f64; 2]> {
        let sum = |score: usize, part: usize| rows.iter().map(|&i| self.derivatives[i][score][part]).sum();
        (0..self.derivatives[0].len()).map(|score| [sum(score, 0), sum(score, 1)]).collect()
    }

    fn score(&self, rows: &[usize]) -> f64 {
        let sums = self.sums(rows);
        let hessian = sums.iter().map(|sums| sums[1]).sum::<f64>() / sums.len() as f64;
        sums.iter().map(|sums| sums[0] * sums[0]).sum::<f64>() / (hessian + self.penalty)
    }

    fn best_split(&self, rows: &[usize]) -> Option<(f64, [Vec<usize>; 2])> {
        let tests = (0..self.x[0].len()).flat_map(|j| rows.iter().flat_map(move |&i| [(j, i, false), (j, i, true)]));
        let sides = tests.map(|(j, at, missing_left)| {
            let goes_left =
                |&i: &usize| if self.x[i][j].is_nan() { missing_left } else { self.x[i][j] <= self.x[at][j] };
            <[Vec<usize>; 2]>::from(rows.iter().copied().partition(goes_left))
        });
        let allowed = sides.filter(|sides| sides.iter().all(|side| side.len() >= self.leaf_rows));
        let gains = allowed.map(|sides| (self.score(&sides[0]) + self.score(&sides[1]) - self.score(rows), sides));
        gains.filter(|(gain, _)| *gain > 1e-12).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The rows of each leaf.
    fn grow(&self, most: usize) -> Vec<Vec<usize>> {
        let open = |rows: Vec<usize>| (self.best_split(&rows), rows);
        let mut leaves = vec![open((0..self.x.len()).collect())];
        while leaves.len() < most {
            let gain = |at: &usize| leaves[*at].0.as_ref().map_or(0.0, |split| split.0);
            let best = (0..leaves.len()).max_by(|a, b| gain(a).total_cmp(&gain(b))).unwrap();
            let Some((_, sides)) = leaves[best].0.take() else { break };
            leaves.swap_remove(best);
            leaves.extend(sides.map(open));
        }
        leaves.into_iter().map(|(_, rows)| rows).collect()
    }
}

/// With missing values, and with weights under which no two splits tie.
fn awkward(kind: Kind, seed: u64) -> Sample {
    let (mut sample, mut random) = (Sample::new(kind, [45, 3], 0.8, seed), Random::new(seed + 100));
    sample.x.iter_mut().filter(|_| random.uniform() < 0.2).for_each(|row| row[1] = f64::NAN);
    Sample { weights: Some((0..45).map(|_| 0.5 + random.uniform()).collect()), ..sample }
}

/// The targets, with classes as one-hot vectors.
fn one_hot(sample: &Sample) -> Vec<Vec<f64>> {
    let Kind::Classes(count) = sample.kind else { return sample.y.clone() };
    sample.y.iter().map(|y| (0..count).map(|class| f64::from(y[0] == class as f64)).collect()).collect()
}

fn means(sample: &Sample, y: &[Vec<f64>]) -> Vec<f64> {
    (0..y[0].len()).map(|k| y.iter().zip(sample.shares()).map(|(y, share)| share * y[k]).sum()).collect()
}

#[test]
fn small_boosted_trees_equal_those_of_a_naive_exact_search() {
    let kinds = [Kind::Numbers(1), Kind::Numbers(2), Kind::Counts, Kind::Classes(2), Kind::Classes(3)];
    for (kind, seed) in kinds.into_iter().cycle().zip(0..15) {
        let (sample, leaf_rows, penalty) = (awkward(kind, seed), 2 + seed as usize % 3, 0.5 * (seed % 4) as f64);
        let y: Vec<Vec<f64>> =
            one_hot(&sample).into_iter().map(|y| y[usize::from(kind == Kind::Classes(2))..].to_vec()).collect();
        let mean = |scores: &[f64]| match kind {
            Kind::Numbers(_) => scores.to_vec(),
            Kind::Counts => vec![scores[0].exp()],
            Kind::Classes(2) => vec![1.0 / (1.0 + (-scores[0]).exp())],
            Kind::Classes(_) => softmax(scores),
        };
        let start = |mean: f64| match kind {
            Kind::Numbers(_) => mean,
            Kind::Classes(2) => (mean / (1.0 - mean)).ln(),
            Kind::Counts | Kind::Classes(_) => mean.ln(),
        };
        let hessian = |mean: f64| match kind {
            Kind::Numbers(_) => 1.0,
            Kind::Counts => mean,
            Kind::Classes(_) => mean * (1.0 - mean),
        };
        let mut scores = vec![means(&sample, &y).into_iter().map(start).collect::<Vec<_>>(); y.len()];
        for _ in 0..3 {
            let of_row = |i: usize| {
                mean(&scores[i])
                    .iter()
                    .zip(&y[i])
                    .map(|(&m, y)| [m - y, hessian(m)].map(|part| part * sample.weight(i)))
                    .collect()
            };
            let naive = Naive { x: &sample.x, derivatives: (0..y.len()).map(of_row).collect(), leaf_rows, penalty };
            for rows in naive.grow(if y[0].len() > 1 { 8 } else { 4 }) {
                for (k, [gradient, hessian]) in naive.sums(&rows).into_iter().enumerate() {
                    rows.iter().for_each(|&i| scores[i][k] -= 0.2 * gradient / (hessian + penalty));
                }
            }
        }
        let whole = |mean: Vec<f64>| if kind == Kind::Classes(2) { vec![1.0 - mean[0], mean[0]] } else { mean };
        let expected: Vec<f64> = scores.iter().flat_map(|scores| whole(mean(scores))).collect();
        let learner =
            Learner::boosting().trees(3).leaves(4).leaf_rows(leaf_rows).leaf_penalty(penalty).learning_rate(0.2);
        let learner = if kind == Kind::Counts { learner.training_loss(TreeLoss::poisson()) } else { learner };
        let model = learner.fit(&sample.data(Layout::Rows)).unwrap();
        assert_close(&answers(&model, &laid_out(&sample.x, Layout::Rows)), &expected, 1e-6, (kind, seed));
    }
}

#[test]
fn a_tree_of_a_forest_equals_that_of_a_naive_exact_search() {
    for (kind, seed) in
        [Kind::Numbers(1), Kind::Numbers(3), Kind::Classes(2), Kind::Classes(6)].into_iter().cycle().zip(0..8)
    {
        let (sample, leaves) = (awkward(kind, seed), if seed < 4 { 6 } else { usize::MAX });
        let (y, mut expected) = (one_hot(&sample), vec![vec![]; 45]);
        let derivatives =
            (0..45).map(|i| y[i].iter().map(|y| [y * sample.weight(i), sample.weight(i)]).collect()).collect();
        let naive = Naive { x: &sample.x, derivatives, leaf_rows: 3, penalty: 0.0 };
        for rows in naive.grow(leaves) {
            rows.iter()
                .for_each(|&i| expected[i] = naive.sums(&rows).iter().map(|[sum, weight]| sum / weight).collect());
        }
        let forest = Forest {
            tree: TreeSettings { leaves, leaf_rows: 3, ..Default::default() },
            trees: 1,
            bootstrap: None,
            out_of_bag: false,
        };
        let trees = forest.fit(&Dataset::new(sample.data(Layout::Rows))).unwrap().trees;
        assert_close(
            &trees.scores(&laid_out(&sample.x, Layout::Rows)).unwrap(),
            &expected.concat(),
            1e-9,
            (kind, seed),
        );
    }
}

#[test]
fn a_node_draws_every_column_equally_often() {
    let mut random = Random::new(0);
    let values: Vec<f64> = (0..40 * 12).map(|_| random.uniform()).collect();
    let tree = TreeSettings { leaves: 2, feature_share: 0.25, ..Default::default() };
    let stumps = Forest { tree, trees: 1000, bootstrap: None, out_of_bag: false };
    for column in 0..12 {
        // A stump splits on the target's own column whenever it draws it.
        let y: Vec<f64> = values.chunks(12).map(|row| f64::from(row[column] > 0.5)).collect();
        let dataset = Dataset::new(Data::numbers(matrix(&values, 12), y).unwrap());
        assert_close(&[stumps.fit(&dataset).unwrap().importances[column]], &[0.25], 0.05, column);
    }
}

#[test]
fn a_split_on_categories_is_the_best_of_all_sets() {
    for seed in 0..5 {
        let (mut random, levels) = (Random::new(seed), [0.0, 1.0, 2.0, 7.0, 300.0, 70_000.0, f64::NAN]);
        let (x, y): (Vec<f64>, Vec<f64>) = (0..70).map(|i| (levels[i % 7], random.normal())).unzip();
        let answer = |set: usize| {
            let side = |i: usize| (0..70).filter(move |other| set >> (other % 7) & 1 == set >> (i % 7) & 1);
            (0..70).map(|i| side(i).map(|other| y[other]).sum::<f64>() / side(i).count() as f64).collect::<Vec<_>>()
        };
        let error = |answer: &[f64]| answer.iter().zip(&y).map(|(a, y)| (a - y).powi(2)).sum::<f64>();
        let best = (1..64).map(answer).min_by(|a, b| error(a).total_cmp(&error(b))).unwrap();
        let stump = Learner::boosting().trees(1).leaves(2).leaf_rows(1).learning_rate(1.0).categories(&[0]);
        assert_close(&answers(&stump.fit(&numbers(&x, &y)).unwrap(), &matrix(&x, 1)), &best, 1e-7, seed);
    }
}

#[test]
fn each_of_thousands_of_categories_gets_its_own_answer() {
    let mut random = Random::new(0);
    let effects: Vec<f64> = (0..5000).map(|_| random.pick(&[0.0, 1.0])).collect();
    let (x, y): (Vec<f64>, Vec<f64>) = (0..10_000).map(|i| ((i % 5000) as f64, effects[i % 5000])).unzip();
    let model =
        Learner::boosting().trees(10).leaves(64).leaf_rows(1).learning_rate(1.0).categories(&[0]).fit(&numbers(&x, &y));
    assert_close(&answers(&model.unwrap(), &matrix(&x, 1)), &y, 1e-3, "");
}

#[test]
fn the_leaves_of_a_pinball_loss_are_weighted_quantiles() {
    let mut random = Random::new(1);
    let (x, y): (Vec<f64>, Vec<f64>) =
        (0..200).map(|i| (f64::from(i % 2), 1e6 + f64::from(i % 2) * 9.0 + random.normal())).unzip();
    let weights: Vec<f64> = (0..200).map(|_| 0.1 + random.uniform()).collect();
    for level in [0.1, 0.5, 0.8] {
        let quantile = |side: usize| {
            let weight = |top: f64| (side..200).step_by(2).filter(|&i| y[i] <= top).map(|i| weights[i]).sum::<f64>();
            y.iter().copied().filter(|&top| weight(top) >= level * weight(f64::MAX)).fold(f64::MAX, f64::min)
        };
        let learner = Learner::boosting().trees(1).learning_rate(1.0).training_loss(TreeLoss::quantile(level));
        let model = learner.fit(&numbers(&x, &y).weights(weights.clone()).unwrap()).unwrap();
        assert_close(&answers(&model, &matrix(&[0.0, 1.0], 1)), &[quantile(0), quantile(1)], 1e-13, level);
    }
}

#[test]
fn the_quantiles_of_a_forest_follow_noise_that_varies() {
    let mut random = Random::new(2);
    // An exponential of the mean 1 where x is below a half, and of the mean 5 above.
    let mut row = |_| (random.uniform(), -random.uniform().ln());
    let (x, y): (Vec<f64>, Vec<f64>) =
        (0..3000).map(&mut row).map(|(x, noise)| (x, noise * if x < 0.5 { 1.0 } else { 5.0 })).unzip();
    let model = Learner::forest().leaf_rows(100).fit(&numbers(&x, &y)).unwrap();
    for (level, first, mean) in [(0.1, 0.05, 1.0), (0.5, 0.55, 5.0), (0.9, 0.05, 1.0), (0.9, 0.55, 5.0)] {
        let queries: Vec<f64> = (0..40).map(|step| first + f64::from(step) / 100.0).collect();
        let quantiles = answers(&model.with_loss(Loss::Pinball(level)).unwrap(), &matrix(&queries, 1));
        let reached = quantiles.iter().map(|quantile| 1.0 - (-quantile / mean).exp()).sum::<f64>() / 40.0;
        assert_close(&[reached], &[level], 0.04, (level, mean));
    }
}

#[test]
fn monotone_constraints_hold_for_every_input() {
    let boosting = Learner::boosting().trees(15).leaf_rows(2).learning_rate(0.5);
    let (median, forest) = (boosting.clone().training_loss(TreeLoss::quantile(0.5)), Learner::forest().trees(5));
    let cases = [
        (&boosting, Kind::Numbers(1)),
        (&boosting, Kind::Classes(2)),
        (&median, Kind::Numbers(1)),
        (&forest, Kind::Numbers(1)),
        (&forest, Kind::Classes(2)),
    ];
    for ((learner, kind), seed) in cases.into_iter().cycle().zip(0..10) {
        let sample = Sample::new(kind, [300, 3], 0.9, seed);
        let largest_fall = |model: &Model, column: usize, sign: f64| {
            let line = |row: &Vec<f64>| {
                let at = |step: i32| {
                    (0..3).map(|j| if j == column { sign * f64::from(step) / 8.0 } else { row[j] }).collect()
                };
                let all = answers(model, &laid_out(&(-40..40).map(at).collect::<Vec<_>>(), Layout::Rows));
                let last: Vec<f64> = all.chunks(all.len() / 80).map(|row| row[row.len() - 1]).collect();
                last.windows(2).map(|pair| pair[0] - pair[1]).fold(0.0, f64::max)
            };
            sample.x[..30].iter().map(line).fold(0.0, f64::max)
        };
        let [free, bound] = [learner.clone(), learner.clone().increasing(&[0]).decreasing(&[2])]
            .map(|learner| learner.fit(&sample.data(Layout::Rows)).unwrap());
        assert!(largest_fall(&free, 0, 1.0) > 1e-3, "{learner:?} {seed}");
        assert!(largest_fall(&bound, 0, 1.0).max(largest_fall(&bound, 2, -1.0)) < 1e-15, "{learner:?} {seed}");
        assert!(largest_fall(&bound, 0, -1.0).max(largest_fall(&bound, 2, 1.0)) > 1e-3, "{learner:?} {seed}");
    }
}

#[test]
fn early_stopping_holds_out_whole_groups_or_the_latest_rows() {
    // Each of 60 groups has its own x and its own y, so only a row's own group tells anything of it.
    let mut random = Random::new(3);
    let effects: Vec<f64> = (0..60).map(|_| random.normal()).collect();
    let groups: Vec<u32> = (0..1200).map(|i| i / 20).collect();
    let x: Vec<f64> = groups.iter().map(|&group| f64::from(group * 7 % 60)).collect();
    let data = numbers(&x, &groups.iter().map(|&group| effects[group as usize]).collect::<Vec<_>>());
    let stopping = Some(EarlyStopping { share: 0.25, patience: 5, tolerance: 0.0 });
    let boosting = Boosting {
        tree: TreeSettings { leaves: 60, ..Default::default() },
        rounds: 60,
        stopping,
        ..Default::default()
    };
    let fit = |data: Data| boosting.fit(&Dataset::new(data)).unwrap();
    let (shuffled, timed) =
        (fit(data.clone()), data.clone().times(groups.iter().map(|&group| group.into()).collect::<Vec<_>>()));
    assert!(shuffled.trees.count() == 60 && shuffled.held_out_losses[60] < 1e-4);
    let [grouped, timed] = [data.groups(groups), timed].map(|data| fit(data.unwrap()));
    assert!(grouped.trees.count() < 20 && timed.trees.count() < 20);
    let mean = effects.iter().sum::<f64>() / 60.0;
    assert_close(
        &timed.held_out_losses[..1],
        &[effects[45..].iter().map(|y| (y - mean).powi(2) / 30.0).sum()],
        1e-12,
        "",
    );
}

#[test]
fn many_classes_share_one_tree_and_are_all_learned() {
    let (x, y): (Vec<f64>, Vec<u32>) = (0..1200).map(|i| (f64::from(i % 40), i * 17 % 40)).unzip();
    let dataset = Dataset::new(Data::classes(matrix(&x, 1), &y).unwrap());
    let boosted = Boosting { rounds: 10, ..Default::default() }.fit(&dataset).unwrap().trees;
    for trees in [boosted, Forest { trees: 10, ..Default::default() }.fit(&dataset).unwrap().trees] {
        let p = trees.linked(trees.scores(&matrix(&x, 1)).unwrap()).means();
        assert!(trees.count() == 10 && p.chunks(40).zip(&y).all(|(p, &y)| p[y as usize] > 0.8));
    }
}

#[test]
fn a_very_deep_tree_needs_no_stack() {
    // Each row has a column of its own, so each fork takes off one row.
    const ROWS: u32 = 1500;
    let (starts, columns): (Vec<u32>, Vec<u32>) = ((0..=ROWS).collect(), (0..ROWS).collect());
    let x = Matrix::sparse_rows(starts, columns, vec![1.0; ROWS as usize], ROWS as usize).unwrap();
    let y: Vec<f64> = (0..ROWS).map(f64::from).collect();
    let forest = Forest { trees: 1, bootstrap: None, ..Default::default() };
    let trees = Threads::new(1).run(|| forest.fit(&Dataset::new(Data::numbers(x.clone(), &y).unwrap()))).unwrap().trees;
    assert_close(&trees.scores(&x).unwrap(), &y, 1e-9, "");

    let (depth, leaf) = (300_000, 1 << 31);
    let forks =
        (0..depth).flat_map(|at| [0, 0, leaf + at, if at + 1 < depth { at + 1 } else { leaf + depth }]).collect();
    let (values, rows) = ((0..=depth).map(f64::from).collect(), vec![1; depth as usize + 1]);
    let chain = TreeArrays {
        columns: 1,
        inputs: vec![0, 0, 1],
        cuts: vec![0.0],
        roots: vec![0],
        forks,
        values,
        rows,
        ..Default::default()
    };
    let trees = Trees::new(chain, vec![0.0], trees.link()).unwrap();
    assert_eq!(trees.scores(&matrix(&[-1.0, 1.0], 1)).unwrap(), [0.0, f64::from(depth)]);
}

#[test]
fn damaged_trees_are_refused_or_still_answer() {
    let sample = awkward(Kind::Numbers(2), 0).mapped(|j, x| if j == 0 { x.abs().round() } else { x });
    let forest =
        Forest { tree: TreeSettings { categories: vec![0], ..Default::default() }, trees: 3, ..Default::default() };
    let (trees, x) =
        (forest.fit(&Dataset::new(sample.data(Layout::Rows))).unwrap().trees, laid_out(&sample.x, Layout::Rows));
    let load = |arrays: TreeArrays| Trees::new(arrays, trees.offsets().to_vec(), trees.link());
    let (mut random, mut refused) = (Random::new(4), 0);
    for round in 0..2000 {
        let mut arrays = trees.arrays().clone();
        let TreeArrays { inputs, roots, forks, sets, rows, cuts, values, draws, .. } = &mut arrays;

        match (
            [inputs, roots, forks, sets, rows].into_iter().nth(round % 8),
            [cuts, values, draws].into_iter().nth((round + 3) % 8),
        ) {
            (Some(array), _) if round % 5 == 0 => drop(array.pop()),
            (Some(array), _) => {
                let at = random.below(array.len());
                array[at] = random.pick(&[0, 1, 2, 5, 255, 256, 300, 1 << 31, (1 << 31) + 1, u32::MAX]);
            }
            (_, Some(array)) => {
                let at = random.below(array.len());
                array[at] = random.pick(&[f64::NAN, f64::INFINITY, -1e308, 0.5]);
            }
            (None, None) => unreachable!("there are eight arrays"),
        }
        match load(arrays) {
            Ok(trees) => assert!(trees.scores(&x).unwrap().iter().all(|score| score.is_finite())),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000, "{refused}");
    let mut looping = trees.arrays().clone();
    looping.forks[2] = 0;
    assert_refused(load(looping), &["node", "out of place"]);
}

#[test]
fn settings_that_cannot_hold_are_refused() {
    let [numbers, classes] =
        [Kind::Numbers(1), Kind::Classes(3)].map(|kind| Sample::new(kind, [50, 2], 1.0, 5).data(Layout::Rows));
    let (boosting, forest) = (Learner::boosting, Learner::forest);
    for (learner, data, word) in [
        (boosting().trees(0), &numbers, "1 round"),
        (forest().trees(0), &numbers, "1 tree"),
        (forest().trees(usize::MAX), &numbers, "1 tree"),
        (boosting().leaves(1), &classes, "2 leaves"),
        (forest().depth(0), &numbers, "depth"),
        (forest().leaf_rows(0), &numbers, "1 row"),
        (boosting().learning_rate(f64::NAN), &numbers, "learning rate"),
        (boosting().learning_rate(1e6), &numbers, "learning rate"),
        (boosting().leaf_penalty(-1.0), &numbers, "penalty"),
        (boosting().row_share(1.5), &numbers, "share of rows"),
        (forest().row_share(0.0), &numbers, "share of rows"),
        (forest().feature_share(0.0), &numbers, "share of features"),
        (boosting().bins(256), &numbers, "bins"),
        (boosting().early_stopping(0), &numbers, "early stopping"),
        (forest().categories(&[2]), &numbers, "column 2"),
        (forest().categories(&[1]).increasing(&[1]), &numbers, "no order"),
        (forest().decreasing(&[1]).increasing(&[1]), &numbers, "both"),
        (boosting().increasing(&[0]), &classes, "two classes"),
        (boosting().training_loss(TreeLoss::quantile(1.0)), &numbers, "quantile"),
        (boosting().training_loss(TreeLoss::poisson()), &classes, "class"),
        (forest().learning_rate(0.1), &numbers, "`learning_rate`"),
        (Learner::ridge(1.0).leaves(3), &numbers, "`leaves`"),
    ] {
        assert_refused(learner.fit(data), &[word]);
    }
}
