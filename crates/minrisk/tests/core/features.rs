//! Built features: each finds the structure that it is for, and none learns from its own target.

use minrisk::{Column, Data, Loss, Search};

use crate::support::*;

/// The test risks with plain and with built features. `draw` gives a row and its target.
fn risks(search: Search, rows: usize, draw: impl Fn(&mut Random) -> (Vec<f64>, f64)) -> [f64; 2] {
    let mut random = Random::new(0);
    let [train, test]: [Data; 2] = [rows, 3000].map(|rows| {
        let (x, y): (Vec<_>, Vec<_>) = (0..rows).map(|_| draw(&mut random)).unzip();
        numbers(&x.concat(), &y)
    });
    [true, false].map(|plain| {
        let model = search.clone().plain_features(plain).run(&train).unwrap();
        let (said, seen) = (model.assessment().unwrap().risk, model.evaluate(&test).unwrap().risk);
        assert!(said.low < seen.high && seen.low < said.high, "{model:?} said {said:?}, but has {seen:?}");
        seen.estimate
    })
}

/// The noise has the variance 0.01.
#[track_caller]
fn assert_found(model: &str, columns: &[Column], signal: impl Fn(&mut Random) -> (Vec<f64>, f64)) {
    let [plain, built] = risks(Search::new().model(model).columns(columns.into()), 1200, |random| {
        let (x, mean) = signal(random);
        (x, mean + 0.1 * random.normal())
    });
    assert!(plain > 0.05 && built < 0.02, "plain {plain}, built {built}");
}

fn numbered(count: usize) -> Vec<Column> {
    (0..count).map(|j| Column::number(format!("x{j}"))).collect()
}

#[test]
fn curves_and_crosses() {
    assert_found("ridge", &numbered(5), |random| {
        let x: Vec<f64> = (0..5).map(|_| 2.0 * random.uniform() - 1.0).collect();
        let mean = (3.0 * x[0]).sin() + x[1] * x[2];
        (x, mean)
    });
}

#[test]
fn a_frequent_exact_value_and_a_missing_one() {
    assert_found("ridge", &numbered(1), |random| match random.below(5) {
        0 => (vec![0.4], 1.0),
        1 => (vec![f64::NAN], -1.0),
        _ => (vec![random.uniform()], 0.0),
    });
}

#[test]
fn the_weekday_of_a_date() {
    // Day 0 is a Thursday, so days 2 and 3 are a weekend.
    assert_found("ridge", &[Column::date("day")], |random| {
        let day = 19_000 + random.below(3000);
        (vec![day as f64], f64::from(matches!(day % 7, 2 | 3)))
    });
}

#[test]
fn neighbours_learn_to_ignore_noise() {
    assert_found("knn", &numbered(10), |random| {
        let x: Vec<f64> = (0..10).map(|_| random.uniform()).collect();
        let mean = (6.0 * x[3]).sin();
        (x, mean)
    });
}

#[test]
fn many_categories_without_signal_show_none() {
    let levels: Vec<usize> = (0..400).collect();
    let search = Search::new().columns(vec![Column::category("shop", &levels), Column::number("x")]);
    let [_, built] = risks(search, 800, |random| (vec![random.below(400) as f64, random.normal()], random.normal()));
    assert!(built < 1.08, "{built}");
}

#[test]
fn a_skewed_target_still_gets_the_answer_of_its_loss() {
    // y is lognormal: its mean is e^(x + ½), and its median e^x.
    let mut random = Random::new(1);
    let x: Vec<f64> = (0..6000).map(|_| 3.0 * random.uniform()).collect();
    let data = numbers(&x, &x.iter().map(|x| (x + random.normal()).exp()).collect::<Vec<_>>());
    for (loss, best) in [(Loss::Squared, 2.5f64.exp()), (Loss::Absolute, 2f64.exp())] {
        let model = Search::new().model("ridge").loss(loss.clone()).run(&data).unwrap();
        assert_close(&answers(&model, &matrix(&[2.0], 1)), &[best], 0.1, loss);
    }
}
