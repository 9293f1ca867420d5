//! A model that was told to rise or fall with a column does so for every input.

use minrisk::{Column, Data, Loss, Model, Search};

use crate::support::{Random, assert_refused, classes, matrix, numbers};

const WIDTH: usize = 4;

fn columns() -> Vec<Column> {
    vec![
        Column::number("free"),
        Column::number("up"),
        Column::category("kind", &["a", "b", "c"]),
        Column::number("down"),
    ]
}

fn row(random: &mut Random, spread: f64) -> Vec<f64> {
    let mut row =
        vec![spread * random.normal(), spread * random.normal(), random.below(3) as f64, spread * random.normal()];
    row.iter_mut().filter(|_| random.uniform() < 0.03).for_each(|x| *x = f64::NAN);
    row
}

/// It mostly rises with `up` and falls with `down`, but in places does the opposite.
fn signal(row: &[f64]) -> f64 {
    let [free, up, kind, down] = [0, 1, 2, 3].map(|j| if row[j].is_nan() { 0.3 } else { row[j] });
    up + (3.0 * up).sin() + 0.7 * up * free - down * (kind - 0.5) + (2.0 * free).cos()
}

fn examples(rows: usize, seed: u64, loss: &Loss) -> Data<'static> {
    let mut random = Random::new(seed);
    let x: Vec<f64> = (0..rows).flat_map(|_| row(&mut random, 1.0)).collect();
    let y = x.chunks(WIDTH).map(|row| signal(row) + 0.5 * random.normal());
    match loss {
        Loss::ZeroOne | Loss::Log => classes(&x, &y.map(|y| u32::from(y > 0.5)).collect::<Vec<_>>()),
        Loss::Gamma | Loss::Percentage => numbers(&x, &y.map(|y| (y / 2.0).exp()).collect::<Vec<_>>()),
        _ => numbers(&x, &y.collect::<Vec<_>>()),
    }
}

fn search() -> Search {
    Search::new().columns(columns()).increasing("up").decreasing("down")
}

/// Along lines through rows near the training rows and far from them, with unseen categories among them.
fn assert_monotone(model: &Model, random: &mut Random) {
    let positive = model.labels().iter().position(|label| Some(&**label) == model.positive());
    for (column, direction) in [(1, 1.0), (3, -1.0)] {
        let mut moved = 0.0;
        for spread in [0.5, 1.0, 2.0, 20.0].repeat(10) {
            let mut start = row(random, spread);
            start[2] += f64::from(spread > 10.0);
            let line = (-60..=60).flat_map(|step| {
                start[column] = f64::from(step) / 20.0 * spread.max(1.0);
                start.clone()
            });
            let predictions = model.predict(&matrix(&line.collect::<Vec<_>>(), WIDTH)).unwrap();
            let answers: Vec<f64> = match positive {
                Some(class) => predictions.probabilities().into_iter().skip(class).step_by(2).collect(),
                None => predictions.numbers().to_vec(),
            };
            let obeys =
                answers.windows(2).all(|pair| direction * (pair[1] - pair[0]) >= -1e-12 * pair[0].abs().max(1.0));
            assert!(obeys, "{model:?} in column {column}: {answers:?}");
            moved += direction * (answers[120] - answers[0]);
        }
        assert!(moved > 1.0, "{model:?} ignores column {column}");
    }
}

#[test]
fn every_model_that_a_search_may_choose_obeys() {
    let cases = [
        ("auto", Loss::Squared),
        ("auto", Loss::Log),
        ("auto", Loss::Pinball(0.8)),
        ("auto", Loss::Percentage),
        ("auto", Loss::Gamma),
        ("ridge", Loss::Squared),
        ("lasso", Loss::Absolute),
        ("least-squares", Loss::Squared),
        ("logistic", Loss::ZeroOne),
        ("boosting", Loss::ZeroOne),
        ("forest", Loss::Squared),
        ("forest", Loss::Log),
    ];
    for (seed, (name, loss)) in (0..).zip(cases) {
        let data = examples(if name == "auto" { 700 } else { 250 }, seed, &loss);
        let search = if data.labels().is_empty() { search() } else { search().positive("1") };
        let model = search.model(name).loss(loss).run(&data).unwrap();
        assert_monotone(&Model::from_bytes(&model.to_bytes()).unwrap(), &mut Random::new(seed));
    }
}

#[test]
fn the_direction_is_that_of_the_positive_class() {
    for name in ["logistic", "boosting"] {
        let data = examples(250, 0, &Loss::Log);
        let flipped: Vec<u32> = data.targets().iter().map(|&y| u32::from(y == 0.0)).collect();
        let model =
            search().model(name).positive("0").run(&Data::classes(data.inputs().clone(), &flipped).unwrap()).unwrap();
        assert_monotone(&model, &mut Random::new(0));
    }
}

#[test]
fn what_cannot_obey_is_refused() {
    let data = examples(60, 0, &Loss::Squared);
    assert_refused(search().model("knn").run(&data), &["knn", "cannot"]);
    assert_refused(search().model("forest").loss(Loss::Absolute).run(&data), &["forest", "cannot"]);
    assert_refused(search().increasing("down").run(&data), &["\"down\"", "both"]);
    assert_refused(search().increasing("kind").run(&data), &["\"kind\"", "numbers"]);
    assert_refused(search().increasing("absent").run(&data), &["\"absent\"", "no input"]);
    let three: Vec<usize> = (0..60).map(|row| row % 3).collect();
    assert_refused(search().run(&Data::classes(data.inputs().clone(), &three).unwrap()), &["two classes"]);
}
