//! The race: what it stops and what it follows up, its limits, and that no size of table is a cliff.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use minrisk::{Column, Data, Model, Search, Simulation};

use crate::support::*;

/// Rows to learn from, and 3,000 more. `draw` gives a row and its target.
fn drawn(rows: usize, mut draw: impl FnMut(&mut Random) -> (Vec<f64>, f64)) -> [Data<'static>; 2] {
    let mut random = Random::new(0);
    [rows, 3000].map(|rows| {
        let (x, y): (Vec<_>, Vec<_>) = (0..rows).map(|_| draw(&mut random)).unzip();
        numbers(&x.concat(), &y)
    })
}

/// The risk on new rows, after a check that the model's own interval meets that of those.
#[track_caller]
fn tested(model: &Model, new: &Data) -> f64 {
    let (said, seen) = (model.assessment().unwrap().risk, model.evaluate(new).unwrap().risk);
    assert!(said.low < seen.high && seen.low < said.high, "{model:?} said {said:?}, but has {seen:?}");
    seen.estimate
}

/// Stripes that suit trees, and a ridge across four columns that suits a network. The noise has the variance 0.04.
fn stripes_and_ridge(random: &mut Random) -> (Vec<f64>, f64) {
    let x: Vec<f64> = (0..6).map(|_| random.normal()).collect();
    let mean = (3.0 * x[0]).floor().rem_euclid(2.0) + (x[2] + x[3] - x[4] + x[5]).sin();
    (x, mean + 0.2 * random.normal())
}

#[test]
fn losers_stop_early_and_an_average_beats_its_members() {
    let [train, new] = drawn(2000, stripes_and_ridge);
    let model = Search::new().run(&train).unwrap();
    let [winner, others @ ..] = &model.assessment().unwrap().candidates[..] else { panic!("no candidate") };
    assert!(winner.model == "average" && others[0].risk.estimate > winner.risk.estimate, "{winner:?} {others:?}");
    assert!(others.iter().any(|other| other.setting.ends_with("stopped early")));
    // Lines leave 0.8.
    let (risk, bytes) = (tested(&model, &new), model.to_bytes().len());
    assert!(risk < 0.25 && bytes < 2_000_000, "{risk}, {bytes}");
}

#[test]
fn a_time_limit_gives_a_model_however_short_and_more_candidates_if_long() {
    let data = "circle".parse::<Simulation>().unwrap().sample(300, 0).unwrap();
    let candidates = |search: Search| {
        let model = search.model("boosting").run(&data).unwrap();
        let found = model.assessment().unwrap();
        assert!(found.risk.estimate < found.baseline.estimate, "{found:?}");
        found.candidates.len()
    };
    let [none, day] = [Duration::ZERO, Duration::from_secs(86_400)].map(|limit| Search::new().time_limit(limit));
    let counts = [none, Search::new(), day].map(candidates);
    assert!(counts[0] == 1 && counts[1] < counts[2], "{counts:?}");
}

#[test]
fn progress_rises_and_tells_the_best_risk() {
    let told = Arc::new(Mutex::new(vec![]));
    let record = told.clone();
    let search = Search::new().progress(move |share, step| record.lock().unwrap().push((share, step.to_owned())));
    let model = search.run(&"circle".parse::<Simulation>().unwrap().sample(200, 0).unwrap()).unwrap();
    let (told, risk) = (told.lock().unwrap(), model.assessment().unwrap().candidates[0].risk.estimate);
    assert!(told.is_sorted_by_key(|(share, _)| *share) && told[told.len() - 1].0 == 1.0, "{told:?}");
    let said = told[told.len() - 2].1.strip_prefix("best risk ").and_then(|rest| rest.split(';').next());
    assert_close(&[said.unwrap().parse().unwrap()], &[risk], 1e-4, &told);
}

#[test]
fn the_few_curves_among_hundreds_of_columns_are_found() {
    let [train, new] = drawn(700, |random| {
        let x: Vec<f64> = (0..260).map(|_| random.normal()).collect();
        let mean = 2.0 * x[259].abs() + 2.0 * (2.0 * x[255]).cos();
        (x, mean + 0.3 * random.normal())
    });
    // A line leaves all of the variance, 3.5.
    let risk = tested(&Search::new().run(&train).unwrap(), &new);
    assert!(risk < 0.4, "{risk}");
}

#[test]
fn every_one_of_thousands_of_categories_is_learned() {
    const LEVELS: usize = 2600;
    let effects: Vec<f64> = {
        let mut random = Random::new(1);
        (0..2 * LEVELS).map(|_| random.normal()).collect()
    };
    let [train, new] = drawn(6 * LEVELS, |random| {
        let [who, what] = [0; 2].map(|_| random.below(LEVELS));
        (vec![who as f64, what as f64], effects[who] + effects[LEVELS + what] + 0.3 * random.normal())
    });
    let columns = ["who", "what"].map(|name| Column::category(name, &Vec::from_iter(0..LEVELS)));
    let model = Search::new().columns(columns.into()).split(minrisk::Split::Random).run(&train).unwrap();
    // The mean targets of the categories, added up, leave about 0.5.
    let risk = model.evaluate(&new).unwrap().risk.estimate;
    assert!(risk < 0.2, "{risk}");
}

#[test]
fn of_many_rows_all_are_learned_from_and_only_some_tested() {
    // Each of 40,000 places has a level of its own, which a sample of 60,000 rows would miss for a fifth of them.
    let level = |place: usize| ((place * place * 7919) % 1009) as f64 / 291.0;
    let [train, new] = drawn(200_000, |random| {
        let place = random.below(40_000);
        (vec![place as f64], level(place))
    });
    let search = Search::new().model("knn").neighbors(1).plain_features(true).split(minrisk::Split::Random);
    let model = search.run(&train).unwrap();
    let found = model.assessment().unwrap();
    assert!(found.method.starts_with("2 tests on 66668 held-out rows"), "{}", found.method);
    assert!(found.risk.high < 0.05 && model.evaluate(&new).unwrap().risk.estimate < found.risk.high, "{found:?}");
    assert!(found.learning_curve.last().unwrap().rows > 160_000);
}
