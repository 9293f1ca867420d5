//! Effects against Shapley's formula, summed over every subset of the columns.
//!
//! The training rows hold every combination of the columns' values equally often. The shares of a tree's leaves are then
//! those of independent columns, so one game serves all models: the mean answer when the absent columns take all values.

use minrisk::{Column, Data, Learner, Loss, Matrix, Model, Search, Threads};

use crate::support::*;

/// The values of each column. The third is a category.
const VALUES: [&[f64]; 4] =
    [&[-1.0, 0.0, 0.5, 2.0], &[1.0, 2.0, 2.0, 7.0], &[0.0, 1.0, 2.0, 3.0, 4.0], &[0.0, 1.0, 3.0]];
const COLUMNS: usize = VALUES.len();

fn grid() -> Vec<f64> {
    let longer = |rows: Vec<Vec<f64>>, values: &&[f64]| {
        rows.iter().flat_map(|row| values.iter().map(move |&value| [&row[..], &[value]].concat())).collect()
    };
    VALUES.iter().fold(vec![vec![]], longer).concat()
}

fn targets(x: &[f64], seed: u64) -> Vec<f64> {
    let mut random = Random::new(seed);
    let y = |row: &[f64]| {
        row[0] * row[1] + [2.0, -3.0, 0.0, 4.0, 1.0][row[2] as usize] * (1.0 + row[3]) + 0.3 * random.normal()
    };
    x.chunks(COLUMNS).map(y).collect()
}

fn search(name: &str) -> Search {
    let shops = Column::category("shop", &["a", "b", "c", "d", "e"]);
    Search::new().model(name).columns(vec![Column::number("a"), Column::number("b"), shops, Column::number("c")])
}

/// The Shapley values of `value`, which gives one number for each row, and its mean.
fn brute_force(row: &[f64], background: &[f64], value: impl Fn(&Matrix) -> Vec<f64>) -> (Vec<f64>, f64) {
    let worth = |present: usize| {
        let mixed = background
            .iter()
            .enumerate()
            .map(|(at, &x)| if present >> (at % COLUMNS) & 1 == 1 { row[at % COLUMNS] } else { x });
        let values = value(&matrix(&mixed.collect::<Vec<_>>(), COLUMNS));
        values.iter().sum::<f64>() / values.len() as f64
    };
    let worths: Vec<f64> = (0..1 << COLUMNS).map(worth).collect();
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    let of_column = |j: usize| {
        let gain = |others: usize| {
            let size = others.count_ones() as usize;
            factorial(size) * factorial(COLUMNS - 1 - size) / factorial(COLUMNS)
                * (worths[others | 1 << j] - worths[others])
        };
        (0..1usize << COLUMNS).filter(|others| others >> j & 1 == 0).map(gain).sum()
    };
    ((0..COLUMNS).map(of_column).collect(), worths[0])
}

#[track_caller]
fn assert_shapley(model: &Model, x: &[f64], tolerance: f64) {
    let found = model.explain(&matrix(x, COLUMNS), 0).unwrap();
    for i in (0..x.len() / COLUMNS).step_by(17) {
        let (expected, mean) = brute_force(&x[i * COLUMNS..][..COLUMNS], x, |x| answers(model, x));
        assert_close(&found.effects[i * COLUMNS..][..COLUMNS], &expected, tolerance, (model, i));
        assert_close(&[found.usual[i]], &[mean], tolerance, model);
    }
}

#[test]
fn the_effects_of_trees_are_their_shapley_values() {
    let mut x = grid();
    let y = targets(&x, 0);
    for leaves in [2, 5, 60] {
        let learner = Learner::boosting().trees(20).leaves(leaves).leaf_rows(1).categories(&[2]);
        assert_shapley(&learner.fit(&numbers(&x, &y)).unwrap(), &x, 1e-10);
    }
    x.iter_mut().filter(|value| **value == 0.5).for_each(|value| *value = f64::NAN);
    assert_shapley(&Learner::boosting().trees(20).leaf_rows(1).fit(&numbers(&x, &y)).unwrap(), &x, 1e-10);
}

#[test]
fn so_are_those_of_sums_of_terms() {
    let x = grid().repeat(2);
    let data = numbers(&x, &targets(&x, 1));
    assert_shapley(&Learner::least_squares().fit(&data).unwrap(), &x, 1e-10);
    assert_shapley(&search("least-squares").plain_features(true).run(&data).unwrap(), &x, 1e-10);
    let crossed = search("ridge").run(&data).unwrap();
    assert!(crossed.setting().contains("cross"), "{crossed:?}");
    assert_shapley(&crossed, &x, 1e-8);
}

#[test]
fn under_a_link_they_are_those_of_the_score_scaled_alike() {
    let x = grid();
    let data = classes(&x, &targets(&x, 2).iter().map(|&y| u32::from(y > 3.0)).collect::<Vec<_>>());
    for learner in [Learner::logistic(), Learner::boosting().trees(15).leaf_rows(2)] {
        let model = learner.fit(&data).unwrap();
        let (found, p) = (model.explain(data.inputs(), 1).unwrap(), answers(&model, data.inputs()));
        for i in (0..data.rows()).step_by(23) {
            let log_odds =
                |x: &Matrix| model.predict(x).unwrap().log_probabilities().chunks(2).map(|p| p[1] - p[0]).collect();
            let (values, mean) = brute_force(&x[i * COLUMNS..][..COLUMNS], &x, log_odds);
            let slope = (p[2 * i + 1] - 1.0 / (1.0 + (-mean).exp())) / values.iter().sum::<f64>();
            let expected: Vec<f64> = values.iter().map(|value| slope * value).collect();
            assert_close(&found.effects[i * COLUMNS..][..COLUMNS], &expected, 1e-9, &model);
        }
    }
}

#[test]
fn the_estimate_for_other_models_is_close() {
    let x = grid();
    let y = targets(&x, 3);
    // In standard deviations of the target, 256 paths leave a standard error of at most about 1/16.
    let deviation = (dot(&y, &y) / y.len() as f64 - (y.iter().sum::<f64>() / y.len() as f64).powi(2)).sqrt();
    let y: Vec<f64> = y.iter().map(|y| y / deviation).collect();
    assert_shapley(&Learner::knn(3).fit(&numbers(&x, &y)).unwrap(), &x, 0.125);
}

#[test]
fn effects_add_up_and_depend_on_neither_the_other_rows_nor_the_threads() {
    let x = grid();
    let y = targets(&x, 4);
    let three = classes(&x, &y.iter().map(|&y| u32::from(y > 0.0) + u32::from(y > 6.0)).collect::<Vec<_>>());
    let of_classes = ["auto", "logistic", "ridge", "boosting", "forest", "qda", "naive-bayes", "network"];
    let mut models: Vec<Model> = of_classes.map(|name| search(name).run(&three).unwrap()).into();
    models.push(models[1].with_priors(&[("0", 0.8)]).unwrap());
    models.push(search("auto").run(&numbers(&x, &y)).unwrap());
    models.push(models[models.len() - 1].with_loss(Loss::Pinball(0.9)).unwrap());
    let some = matrix(&x, COLUMNS).select(&[3, 77, 150, 239]);
    for model in models {
        let all = answers(&model, &some);
        let (count, saved) = (all.len() / some.rows(), Model::from_bytes(&model.to_bytes()).unwrap());
        for output in 0..count {
            let found = model.explain(&some, output).unwrap();
            let sums: Vec<f64> = found
                .effects
                .chunks(COLUMNS)
                .zip(&found.usual)
                .map(|(own, usual)| usual + own.iter().sum::<f64>())
                .collect();
            assert_close(&sums, &all[output..].iter().step_by(count).copied().collect::<Vec<_>>(), 1e-9, &model);
            assert_eq!(Threads::new(1).run(|| saved.explain(&some, output).unwrap()), found);
            assert_close(
                &model.explain(&some.select(&[1]), output).unwrap().effects,
                &found.effects[COLUMNS..][..COLUMNS],
                1e-9,
                &model,
            );
        }
        assert_refused(model.explain(&some, count), &["classes or targets"]);
    }
}

#[test]
fn a_column_that_is_not_used_has_no_effect_in_sparse_rows() {
    let x = Matrix::sparse_rows(&[0, 1, 2, 4, 4], &[0, 1, 0, 1], vec![1.0, 1.0, 2.0, 1.0], 2000).unwrap();
    let data = Data::numbers(x.clone(), &[4.0, -1.0, 5.0, 1.0]).unwrap();
    for learner in [Learner::ridge(0.01), Learner::knn(1)] {
        let model = learner.fit(&data).unwrap();
        let (found, answers) = (model.explain(&x, 0).unwrap(), answers(&model, &x));
        assert_close(&[found.usual[0], found.effects[0]], &[answers[3], answers[0] - answers[3]], 1e-9, &model);
        assert!(found.effects[1..2000].iter().all(|&effect| effect == 0.0));
    }
}
