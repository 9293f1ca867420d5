//! The search: honest splits, calibration, warnings, advice and repeatable results.

use minrisk::{Column, Costs, Data, Loss, Matrix, Model, Risk, Search, Simulation, Threads};

use crate::support::*;

fn risk(model: &Model) -> Risk {
    model.assessment().unwrap().risk
}

fn warns(model: &Model, words: &str) -> bool {
    model.warnings().iter().any(|warning| warning.to_string().contains(words))
}

fn simulated(name: &str, rows: usize) -> Data<'static> {
    name.parse::<Simulation>().unwrap().sample(rows, 0).unwrap()
}

#[test]
fn the_model_file_is_the_same_on_any_number_of_threads() {
    for data in [simulated("circle", 1500), simulated("uneven-noise", 1500)] {
        let [one, three] = [1, 3].map(|count| Threads::new(count).run(|| Search::new().run(&data)).unwrap().to_bytes());
        assert!(one == three);
    }
}

#[test]
fn groups_are_held_out_and_counted() {
    // Each group has its own place and a label by the toss of a coin: nothing carries over to a new group.
    let mut random = Random::new(0);
    let (places, coins): (Vec<f64>, Vec<u32>) = (0..40).map(|_| (random.normal(), random.below(2) as u32)).unzip();
    let groups: Vec<u32> = (0..800).map(|i| i % 40).collect();
    let x: Vec<f64> = groups.iter().map(|&group| places[group as usize] + 1e-4 * random.normal()).collect();
    let data = classes(&x, &groups.iter().map(|&group| coins[group as usize]).collect::<Vec<_>>());
    assert!(risk(&Search::new().run(&data).unwrap()).high < 0.1);
    let honest = risk(&Search::new().run(&data.groups(groups).unwrap()).unwrap());
    assert!(honest.low < 0.5 && honest.high > 0.5 && honest.high - honest.low > 0.25, "{honest:?}");
}

#[test]
fn time_tests_only_on_later_rows() {
    // A random walk is easy to fill in, and hard to continue.
    let (mut random, times): (_, Vec<f64>) = (Random::new(1), (0..600).map(f64::from).collect());
    let mut walk = vec![0.0];
    (1..600).for_each(|i| walk.push(walk[i - 1] + random.normal()));
    let data = numbers(&times, &walk);
    let filled = risk(&Search::new().run(&data).unwrap());
    let continued = risk(&Search::new().run(&data.times(times).unwrap()).unwrap());
    assert!(filled.high < 2.0 && continued.estimate > 10.0, "{filled:?}, {continued:?}");
}

#[test]
fn overconfident_probabilities_are_corrected_before_costs() {
    // Ten copies of a column make naive Bayes ten times too sure.
    let (mut random, labels): (_, Vec<u32>) = (Random::new(2), (0..3000).map(|i| i % 2).collect());
    let x: Vec<f64> = labels.iter().flat_map(|&y| [f64::from(y) + random.normal(); 10]).collect();
    let costs = Costs::new(&["0", "1"], &["0", "1"], &[0.0, 1.0, 5.0, 0.0]).unwrap();
    let search = Search::new().model("naive-bayes").loss(Loss::Costs(costs));
    let model = search.run(&classes(&x, &labels)).unwrap();
    let figures = model.assessment().unwrap().calibration.clone().unwrap();
    assert!(figures.error < 0.04 && figures.uncorrected_error > Some(0.15), "{figures:?}");
    // P(1 | x) is the sigmoid of x − ½.
    assert_close(&answers(&model, &matrix(&[1.5; 10], 10))[1..], &[0.731], 0.05, "P(1)");
}

#[test]
fn importance_finds_the_column_that_matters() {
    let model = Search::new().plain_features(true).run(&simulated("rare-positives", 4000)).unwrap();
    let [signal, noise] = &model.assessment().unwrap().importance[..] else { panic!("two columns") };
    assert!(signal.column == "x0" && signal.rise.low > 0.0, "{signal:?}");
    assert!(noise.rise.low <= 0.0 && noise.rise.high >= 0.0, "{noise:?}");
}

#[test]
fn advice_follows_the_curve_and_the_range() {
    for (name, rows, start) in
        [("two-gaussians", 10_000, "Nothing much"), ("no-signal", 1000, "Better features"), ("circle", 60, "More rows")]
    {
        let model = Search::new().run(&simulated(name, rows)).unwrap();
        let advice = &model.assessment().unwrap().advice;
        assert!(advice.starts_with(start), "{name}: {advice}");
    }
}

/// There is room for the held-out answers of only four settings or trials.
#[test]
fn among_thousands_of_classes_fewer_settings_are_tried() {
    let x: Vec<f64> = (0..10_000).map(|row| f64::from(row % 2000) + f64::from(row / 2000) / 20.0).collect();
    let y: Vec<u32> = (0..10_000).map(|row| row % 2000).collect();
    let model = Search::new().model("knn").run(&Data::classes(Matrix::by_rows(x, 1).unwrap(), &y).unwrap()).unwrap();
    let found = model.assessment().unwrap();
    assert!(
        found.method == "3 tests on 6000 held-out rows in all, corrected for choosing among 5 settings",
        "{}",
        found.method
    );
    assert_eq!(found.training_risk, 0.0);
    assert!(!warns(&model, "under 5 rows"));
}

#[test]
fn a_curve_that_returns_from_a_rise_is_not_said_to_fall() {
    let (noise, mut returns) = (simulated("no-signal", 300), 0);
    for seed in 0..30 {
        let model = Search::new().model("lda").seed(seed).run(&noise).unwrap();
        let found = model.assessment().unwrap();
        let risks: Vec<f64> = found.learning_curve.iter().map(|point| point.risk.estimate).collect();
        if risks[2] - risks[3] > 0.03 && risks[0].min(risks[1]) - risks[3] < 0.005 {
            returns += 1;
            assert!(!found.advice.contains("still falling"), "{risks:?}");
        }
    }
    assert!(returns > 0);
}

#[test]
fn leaks_tiny_classes_and_far_rows_are_warned_of() {
    let mut random = Random::new(3);
    let x: Vec<f64> = (0..600).map(|_| random.normal()).collect();
    let search = Search::new().plain_features(true).columns(["a", "b", "c"].map(Column::number).into());
    let sums: Vec<f64> = x.chunks(3).map(|row| row[0] + row[2]).collect();
    assert!(warns(&search.run(&numbers(&x, &sums)).unwrap(), r#""a" and "c" give the target away"#));

    let noisy: Vec<f64> = sums.iter().map(|sum| sum + random.normal()).collect();
    let clean = search.run(&numbers(&x, &noisy)).unwrap();
    assert!(clean.warnings().is_empty(), "{:?}", clean.warnings());

    let labels: Vec<u32> = (0..200).map(|i| if i < 2 { 7 } else { i % 2 }).collect();
    assert!(warns(&search.run(&classes(&x, &labels)).unwrap(), r#""7" (2)"#));

    let far = |row: &[f64]| clean.predict(&Matrix::by_rows(row, 3).unwrap()).unwrap().warnings();
    assert!(far(&[0.0; 3]).is_empty() && far(&[0.0, 50.0, 0.0])[0].to_string().contains("\"b\""));
}
