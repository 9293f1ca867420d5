//! The Bayes rule under each loss.

use minrisk::{Costs, Distribution, Learner, Loss, Model};

use crate::{
    conformance::cases,
    sample::{Kind, Layout, Sample, laid_out},
    support::{Random, answers, assert_close, assert_refused, classes, matrix, numbers},
};

const LABELS: [&str; 3] = ["0", "1", "2"];

/// Every model of three classes, with rows to ask it about.
fn classifiers() -> Vec<(Model, Sample)> {
    let samples = cases().into_iter().map(|case| (case.sample(150, 1), case));
    let of_three = samples.filter(|(sample, _)| sample.kind == Kind::Classes(3));
    of_three.map(|(sample, case)| (case.fit(&sample.data(Layout::Rows)), sample)).collect()
}

/// Each row gets an action of the lowest conditional risk, and its loss is that action's cost.
fn assert_bayes(model: &Model, sample: &Sample, actions: &[&str], cost: impl Fn(usize, usize) -> f64) {
    let predictions = model.predict(&laid_out(&sample.x, Layout::Rows)).unwrap();
    let (p, losses) = (predictions.probabilities(), model.losses(&sample.data(Layout::Rows)).unwrap());
    for (i, label) in predictions.labels().into_iter().enumerate() {
        let risk = |action: usize| (0..3).map(|y| p[3 * i + y] * cost(y, action)).sum::<f64>();
        let chosen = actions.iter().position(|&action| action == label).unwrap();
        assert!((0..actions.len()).all(|action| risk(chosen) <= risk(action) + 1e-14), "{model:?}, row {i}");
        assert_eq!(losses[i], cost(sample.y[i][0] as usize, chosen));
    }
}

#[test]
fn zero_one_loss_answers_the_mode() {
    for (model, sample) in classifiers() {
        assert_bayes(&model.with_loss(Loss::ZeroOne).unwrap(), &sample, &LABELS, |y, action| f64::from(y != action));
    }
}

#[test]
fn log_and_squared_loss_judge_the_probabilities() {
    for (model, sample) in classifiers() {
        let p = answers(&model, &laid_out(&sample.x, Layout::Rows));
        let rows = || p.chunks(3).zip(sample.y.iter().map(|y| y[0] as usize));
        let log: Vec<f64> = rows().map(|(p, y)| -p[y].max(1e-15).ln()).collect();
        let brier = rows().map(|(p, y)| (0..3).map(|k| (p[k] - f64::from(k == y)).powi(2)).sum()).collect();
        for (loss, expected) in [(Loss::Log, log), (Loss::Squared, brier)] {
            let found = model.with_loss(loss).unwrap().losses(&sample.data(Layout::Rows)).unwrap();
            assert_close(&found, &expected, 1e-13, &model);
        }
    }
}

#[test]
fn a_cost_matrix_answers_the_cheapest_of_its_actions() {
    let (mut random, actions) = (Random::new(2), ["review", "1", "0", "2", "refuse"]);
    for (model, sample) in classifiers() {
        // The rows are in an order of their own, and one is of a class that the model has not.
        let values: Vec<f64> = (0..20).map(|_| random.normal()).collect();
        let costs = Costs::new(&["2", "other", "0", "1"], &actions, &values).unwrap();
        let cost = |y: usize, action: usize| values[[2, 3, 0][y] * 5 + action];
        assert_bayes(&model.with_loss(Loss::Costs(costs)).unwrap(), &sample, &actions, cost);
    }
}

#[test]
fn a_users_function_of_classes_answers_its_cheapest_class() {
    let cost = |y: f64, action: f64| if action < y { 3.0 * (y - action) } else { action - y };
    for (model, sample) in classifiers() {
        let model = model.with_loss(Loss::function(cost)).unwrap();
        assert_bayes(&model, &sample, &LABELS, |y, action| cost(y as f64, action as f64));
    }
}

#[test]
fn review_is_chosen_exactly_where_doubt_costs_more() {
    // The log odds are 4·(x − 3), and a review pays where both classes have a probability above 0.2.
    let model = Learner::lda().fit(&classes(&[0.0, 2.0, 4.0, 6.0], &[0, 0, 1, 1])).unwrap();
    let costs = Costs::new(&["0", "1"], &["0", "1", "review"], &[0.0, 1.0, 0.2, 1.0, 0.0, 0.2]).unwrap();
    let x = [-1.001, -0.999, 0.999, 1.001].map(|share| 3.0 + share * 4f64.ln() / 4.0);
    let predictions = model.with_loss(Loss::Costs(costs)).unwrap().predict(&matrix(&x, 1)).unwrap();
    assert_eq!(predictions.labels(), ["0", "review", "review", "1"]);
}

#[test]
fn equal_risks_go_to_the_first_action() {
    let model = Learner::knn(2).fit(&classes(&[0.0, 2.0], &[1, 0])).unwrap();
    assert_eq!(model.predict(&matrix(&[0.5], 1)).unwrap().labels(), ["0"]);
}

#[test]
fn new_priors_equal_fitting_with_them() {
    let sample = Sample::new(Kind::Classes(3), [200, 4], 1.0, 3);
    let (data, x) = (sample.data(Layout::Rows), laid_out(&sample.x, Layout::Rows));
    for learner in [Learner::lda(), Learner::qda(), Learner::naive_bayes(&[Distribution::Gaussian])] {
        for priors in [[0.7, 0.2, 0.1], [0.5, 0.0, 0.5]] {
            let expected = answers(&learner.clone().priors(&priors).fit(&data).unwrap(), &x);
            for first in [learner.clone(), learner.clone().priors(&[1.0, 1.0, 8.0])] {
                let model = first.fit(&data).unwrap().with_priors(&[("2", priors[2]), ("0", priors[0])]).unwrap();
                assert_close(&answers(&model, &x), &expected, 1e-12, &learner);
            }
        }
    }
}

#[test]
fn new_priors_follow_bayes_formula_in_every_model() {
    // The generative cases with priors of their own are compared above.
    for case in cases().iter().filter(|case| case.name.ends_with("Classes(3)") && !case.name.contains("shrunk")) {
        let (sample, new) = (case.sample(150, 4), [0.6, 0.3, 0.1]);
        let (model, x) = (case.fit(&sample.data(Layout::Rows)), laid_out(&sample.x, Layout::Rows));
        let old = [0.0, 1.0, 2.0].map(|class| sample.y.iter().filter(|y| y[0] == class).count() as f64);
        let changed = |p: &[f64]| {
            let odds = [0, 1, 2].map(|k| p[k] * new[k] / old[k]);
            odds.map(|odd| odd / odds.iter().sum::<f64>())
        };
        let expected: Vec<f64> = answers(&model, &x).chunks(3).flat_map(changed).collect();
        let model = model.with_priors(&LABELS.into_iter().zip(new).collect::<Vec<_>>()).unwrap();
        assert_close(&answers(&model, &x), &expected, 1e-12, &case.name);
    }
}

#[test]
fn numbers_answer_the_mean_the_median_or_the_quantile() {
    // Without a signal, the neighbours and the residuals both know the whole distribution.
    let data = numbers(&[0.0; 9], &[3.0, 1.0, 64.0, 2.0, 5.0, 8.0, 4.0, 6.0, 15.0]);
    let too_low_costs_thrice = Loss::function(|y, a| if a < y { 3.0 * (y - a) } else { a - y });
    for learner in [Learner::knn(9), Learner::least_squares(), Learner::quantile(0.3), Learner::poisson()] {
        for (loss, best) in [
            (Loss::Squared, 12.0),
            (Loss::Absolute, 5.0),
            (Loss::Pinball(0.2), 2.0),
            (Loss::Pinball(0.85), 15.0),
            (too_low_costs_thrice.clone(), 8.0),
        ] {
            let model = learner.fit(&data).unwrap().with_loss(loss).unwrap();
            assert_close(&answers(&model, &matrix(&[0.0], 1)), &[best], 1e-9, (&learner, &model));
        }
    }
}

#[test]
fn losses_and_priors_that_do_not_suit_the_target_are_refused() {
    let of_classes = Learner::knn(1).fit(&classes(&[0.0, 1.0], &[0, 1])).unwrap();
    let of_numbers = Learner::knn(1).fit(&numbers(&[0.0, 1.0], &[0.0, 1.0])).unwrap();
    let one_row = Loss::Costs(Costs::new(&["0"], &["go"], &[1.0]).unwrap());
    assert_refused(of_classes.with_loss(Loss::Absolute), &["for numbers"]);
    assert_refused(of_classes.with_loss(one_row), &["no row", "\"1\""]);
    assert_refused(of_classes.with_loss(Loss::function(|_, _| f64::NAN)), &["not finite"]);
    assert_refused(of_classes.with_priors(&[("7", 0.5)]), &["\"7\""]);
    assert_refused(of_classes.with_priors(&[("0", 0.9), ("1", 0.9)]), &["add up"]);
    assert_refused(of_numbers.with_loss(Loss::ZeroOne), &["for classes"]);
    assert_refused(of_numbers.with_loss(Loss::Pinball(1.0)), &["between 0 and 1"]);
    assert_refused(of_numbers.with_priors(&[("0", 1.0)]), &["for classes"]);
    assert_refused(Costs::new(&["a", "a"], &["go"], &[1.0, 2.0]), &["twice"]);
    assert_refused(Costs::new(&["a", "b"], &["go"], &[1.0]), &["2 costs"]);
}

#[test]
fn the_worked_example_switches_class_at_one_half() {
    let mut random = Random::new(5);
    let y: Vec<u32> = (0..20_000).map(|_| random.below(2) as u32).collect();
    let x: Vec<f64> = y.iter().map(|&y| f64::from(y) + random.normal()).collect();
    for learner in [Learner::logistic(), Learner::lda(), Learner::naive_bayes(&[Distribution::Gaussian])] {
        let predictions = learner.fit(&classes(&x, &y)).unwrap().predict(&matrix(&[-3.0, 0.44, 0.56, 4.0], 1)).unwrap();
        assert_eq!(predictions.labels(), ["0", "0", "1", "1"], "{learner:?}");
    }
}
