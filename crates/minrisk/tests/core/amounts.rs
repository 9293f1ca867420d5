//! Amounts and counts: their losses, exposure and quantiles. And costs that vary by row, and tags.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use minrisk::{Column, Costs, Data, Learner, Loss, Model, Search};

use crate::support::{Random, assert_close, assert_refused, classes, estimates, matrix, numbers};

fn reloaded(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes()).unwrap()
}

/// Two normal inputs, and a target that is drawn for them.
fn drawn(rows: usize, seed: u64, mut target: impl FnMut(&[f64], &mut Random) -> f64) -> Data<'static> {
    let mut random = Random::new(seed);
    let x: Vec<f64> = (0..2 * rows).map(|_| random.normal()).collect();
    numbers(&x, &x.chunks(2).map(|row| target(row, &mut random)).collect::<Vec<_>>())
}

fn log_mean(row: &[f64]) -> f64 {
    0.5 + 0.8 * row[0] - 0.4 * row[1]
}

#[test]
fn each_loss_of_amounts_is_its_formula() {
    let model = Learner::knn(1).fit(&numbers(&[0.0], &[2.0])).unwrap();
    let cases = [
        ("percentage", 8.0, 0.75),
        ("percentage", -2.0, 2.0),
        ("poisson", 0.0, 4.0),
        ("poisson", 8.0, 16.0 * 4f64.ln() - 12.0),
        ("gamma", 8.0, 6.0 - 2.0 * 4f64.ln()),
        ("tweedie:1.5", 0.0, 4.0 * 2f64.sqrt()),
        ("tweedie:1.5", 8.0, 4.0 * 2f64.sqrt()),
        ("tweedie:3", 8.0, 36.0 / 32.0),
    ];
    for (name, truth, expected) in cases {
        let model = reloaded(&model.with_loss(name.parse().unwrap()).unwrap());
        assert_close(&model.losses(&numbers(&[0.0], &[truth])).unwrap(), &[expected], 1e-14, name);
    }
    for (name, outside) in [("percentage", 0.0), ("poisson", -1.0), ("gamma", 0.0), ("tweedie:2.5", 0.0)] {
        let (loss, data): (Loss, _) = (name.parse().unwrap(), numbers(&[0.0, 1.0], &[1.0, outside]));
        assert_refused(model.with_loss(loss.clone()).unwrap().evaluate(&data), &["row 1", name]);
        assert_refused(Search::new().loss(loss).run(&data), &["row 1", name]);
    }
    assert_refused("tweedie:0.5".parse::<Loss>(), &["from 1"]);
}

#[test]
fn no_answer_has_a_lower_percentage_error_than_the_bayes_action() {
    for seed in 0..50 {
        let mut random = Random::new(seed);
        let y: Vec<f64> = (0..9).map(|_| random.normal().exp() * random.pick(&[1.0, 1.0, 1.0, -1.0])).collect();
        let model = Learner::knn(9).fit(&numbers(&[0.0; 9], &y)).unwrap().with_loss(Loss::Percentage).unwrap();
        let risk = |a: f64| y.iter().map(|y| ((y - a) / y).abs()).sum::<f64>();
        let chosen = model.predict(&matrix(&[0.0], 1)).unwrap().numbers()[0];
        assert!(y.iter().all(|&other| risk(chosen) <= risk(other) + 1e-12), "seed {seed}");
    }
}

#[test]
fn a_search_comes_near_the_bayes_risk_of_amounts() {
    let exponential = |random: &mut Random| -(1.0 - random.uniform()).ln();
    let count = |mean: f64, random: &mut Random| {
        let arrivals = std::iter::repeat_with(|| exponential(random)).scan(0.0, |time, wait| {
            *time += wait;
            Some(*time)
        });
        arrivals.take_while(|&time| time < mean).count() as f64
    };
    let amount = |loss: &Loss, mean: f64, random: &mut Random| match loss {
        Loss::Percentage => mean * (0.5 * random.normal()).exp(),
        Loss::Gamma => mean * exponential(random),
        Loss::Poisson => count(mean, random),
        _ => (0..count(mean.sqrt(), random) as usize).map(|_| mean.sqrt() * exponential(random)).sum(),
    };
    for loss in [Loss::Percentage, Loss::Poisson, Loss::Gamma, Loss::Tweedie(1.5)] {
        let [train, test] = [(1500, 0), (4000, 1)]
            .map(|(rows, seed)| drawn(rows, seed, |row, random| amount(&loss, log_mean(row).exp(), random)));
        // Weighing a lognormal y by 1/y lowers its median by the factor e^−σ².
        let factor = if loss == Loss::Percentage { (-0.25f64).exp() } else { 1.0 };
        let best: Vec<f64> = (0..test.rows()).map(|row| factor * log_mean(&test.inputs().row(row)).exp()).collect();
        let oracle = Learner::knn(1).fit(&Data::numbers(test.inputs().clone(), best).unwrap()).unwrap();
        let bayes = oracle.with_loss(loss.clone()).unwrap().evaluate(&test).unwrap().risk.estimate;
        let model = reloaded(&Search::new().loss(loss.clone()).run(&train).unwrap());
        let risk = model.evaluate(&test).unwrap().risk.estimate;
        assert!(risk < 1.02 * bayes, "{model:?}: {risk} against {bayes}");
        assert!(
            model.predict(&matrix(&[-30.0, 30.0], 2)).unwrap().numbers()[0] > 0.0 || loss == Loss::Percentage,
            "{model:?}"
        );
    }
}

#[test]
fn an_exposure_is_an_offset_of_the_poisson_likelihood() {
    let mut random = Random::new(0);
    let exposures: Vec<f64> = (0..200).map(|_| 0.1 + 3.0 * random.uniform()).collect();
    let data = drawn(200, 1, |_, random| random.below(4) as f64);
    let w = estimates(&Learner::poisson().fit(&data.clone().exposure(&exposures).unwrap()).unwrap());
    // The gradient of the log likelihood of the counts, whose means are the exposures times e^η.
    let mut gradient = [0.0; 3];
    for (row, (y, exposure)) in data.targets().iter().zip(&exposures).enumerate() {
        let x = [1.0, data.inputs().get(row, 0), data.inputs().get(row, 1)];
        let mean = exposure * (w[0] + w[1] * x[1] + w[2] * x[2]).exp();
        gradient.iter_mut().zip(x).for_each(|(sum, x)| *sum += (y - mean) * x);
    }
    assert_close(&gradient, &[0.0; 3], 1e-4, "gradient");
    assert_refused(numbers(&[0.0], &[1.0]).exposure(&[0.0]), &["row 0", "above 0"]);
    assert_refused(classes(&[0.0], &[1]).exposure(&[1.0]), &["class"]);
}

/// The noise is gamma of this shape, and its size varies with an input.
#[track_caller]
fn assert_quantiles_follow_the_noise(shape: usize, tolerance: f64) {
    let noise = |row: &[f64]| 0.2 + row[1].abs();
    let gamma = |random: &mut Random| (0..shape).map(|_| -(1.0 - random.uniform()).ln()).sum::<f64>() / shape as f64;
    let [train, test] = [(5000, 0), (12_000, 1)]
        .map(|(rows, seed)| drawn(rows, seed, |row, random| row[0] + noise(row) * (gamma(random) - 1.0)));
    let model = reloaded(&Search::new().model("ridge").plain_features(true).run(&train).unwrap());
    let (levels, predictions) = ([0.1, 0.5, 0.9], model.predict(test.inputs()).unwrap());
    let (quantiles, y) = (predictions.quantiles(&levels).unwrap(), test.targets());
    assert!(quantiles.chunks(3).all(|row| row.is_sorted()));
    let mut rows: Vec<usize> = (0..test.rows()).collect();
    rows.sort_by(|&a, &b| noise(&test.inputs().row(a)).total_cmp(&noise(&test.inputs().row(b))));
    for (third, rows) in rows.chunks(4000).enumerate() {
        let below =
            [0, 1, 2].map(|at| rows.iter().filter(|&&row| y[row] <= quantiles[3 * row + at]).count() as f64 / 4000.0);
        assert_close(&below, &levels, tolerance, third);
    }
    assert_refused(predictions.quantiles(&[0.5, 1.0]), &["between 0 and 1"]);
}

#[test]
fn quantiles_never_cross_and_follow_the_noise() {
    assert_quantiles_follow_the_noise(2, 0.03);
    // Exponential noise has a sharp edge, near which a small error of the scale moves many rows.
    assert_quantiles_follow_the_noise(1, 0.03);

    let nearest = Learner::knn(4).fit(&numbers(&[0.0; 4], &[4.0, 1.0, 3.0, 2.0])).unwrap();
    assert_eq!(nearest.predict(&matrix(&[0.0], 1)).unwrap().quantiles(&[0.9, 0.2, 0.5]).unwrap(), [4.0, 1.0, 2.0]);
}

#[test]
fn a_function_of_arrays_is_called_seldom_and_decides_as_one_of_numbers() {
    let data = drawn(200, 0, |row, random| (row[0] + 0.3 * random.normal()).exp());
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let of_arrays = Loss::array_function(move |truths, answers| {
        counted.fetch_add(1, Relaxed);
        truths.iter().zip(answers).map(|(y, a)| (y - a).abs() / y).collect()
    });
    let [ours, theirs] =
        [of_arrays, Loss::function(|y, a| (y - a).abs() / y)].map(|loss| Search::new().loss(loss).run(&data).unwrap());
    assert_eq!(ours.assessment(), theirs.assessment());
    assert!(calls.load(Relaxed) < 20_000, "{calls:?}");
    assert_refused(Search::new().loss(Loss::array_function(|_, _| vec![1.0])).run(&data), &["not finite"]);
}

#[test]
fn costs_by_row_reach_every_decision_and_every_risk() {
    let loans = |rows: usize, seed: u64| {
        let mut random = Random::new(seed);
        let x: Vec<f64> = (0..rows).flat_map(|_| [random.normal(), (3.0 + random.normal()).exp()]).collect();
        let p: Vec<f64> = x.chunks(2).map(|row| 1.0 / (1.0 + (1.5 - 1.5 * row[0]).exp())).collect();
        (classes(&x, &p.iter().map(|&p| u32::from(random.uniform() < p)).collect::<Vec<_>>()), p)
    };
    let costs = Costs::new(&["0", "1"], &["lend", "refuse"], &[0.0, 3.0, 0.6, 0.0]).unwrap();
    let search = |column: &str| {
        let columns = vec![Column::number("score"), Column::number("amount")];
        Search::new()
            .model("logistic")
            .columns(columns)
            .loss(Loss::Costs(costs.clone().times("1", "lend", column).unwrap()))
    };
    let ((train, _), (test, p)) = (loans(3000, 0), loans(5000, 1));
    let model = reloaded(&search("amount").run(&train).unwrap());
    let (predictions, mut prepared) = (model.predict(test.inputs()).unwrap(), model.prepare().unwrap());
    let (said, y, losses) = (predictions.probabilities(), test.targets(), model.losses(&test).unwrap());
    let (mut risk, mut bayes) = (0.0, 0.0);
    for (row, action) in predictions.labels().into_iter().enumerate() {
        let risks = |p: f64| [0.6 * test.inputs().get(row, 1) * p, 3.0 * (1.0 - p)];
        let chosen = usize::from(action == "refuse");
        assert!(risks(said[2 * row + 1])[chosen] <= risks(said[2 * row + 1])[1 - chosen] + 1e-12, "row {row}");
        assert_close(&[losses[row]], &[risks(y[row])[chosen]], 1e-14, row);
        assert_eq!(prepared.predict(&test.inputs().row(row)).unwrap().label, Some(action));
        (risk, bayes) =
            (risk + risks(p[row])[chosen] / 5000.0, bayes + risks(p[row])[0].min(risks(p[row])[1]) / 5000.0);
    }
    let found = model.assessment().unwrap();
    assert!(
        risk < 1.02 * bayes && found.risk.low < risk && risk < found.risk.high,
        "{risk}, {bayes}, {:?}",
        found.risk
    );
    let refusing_all = 3.0 * train.targets().iter().filter(|&&y| y == 0.0).count() as f64 / 3000.0;
    assert_close(&[found.baseline.estimate], &[refusing_all], 1e-12, "baseline");

    assert_refused(search("amont").run(&train), &["\"amont\"", "no input of that name"]);
    assert_refused(model.predict(&matrix(&[0.0, f64::NAN], 2)), &["row 0", "\"amount\""]);
    assert_refused(prepared.predict(&[0.0, f64::NAN]), &["\"amount\""]);
}

#[test]
fn each_tag_gets_its_probability() {
    let chances =
        |row: &[f64]| [2.0 * row[0], row[0] - 2.0 * row[1] - 2.0, -3.0].map(|odds| 1.0 / (1.0 + f64::exp(-odds)));
    let tagged = |rows: usize, seed: u64| {
        let mut random = Random::new(seed);
        let x: Vec<f64> = (0..2 * rows).map(|_| random.normal()).collect();
        numbers_of(&x, x.chunks(2).flat_map(chances).map(|p| f64::from(random.uniform() < p)).collect())
    };
    let search = Search::new().tags(["a", "b", "c"].map(String::from).into());
    let (model, test) = (reloaded(&search.run(&tagged(1500, 0)).unwrap()), tagged(2000, 1));
    let predictions = model.predict(test.inputs()).unwrap();
    let (p, y) = (predictions.probabilities(), test.targets());
    let truths = (0..2000).flat_map(|row| chances(&test.inputs().row(row)));
    assert!(p.iter().zip(truths).map(|(p, truth)| (p - truth).abs()).sum::<f64>() < 0.025 * 6000.0, "{model:?}");
    assert!(
        p.iter().zip(predictions.numbers()).all(|(&p, &has)| (0.0..=1.0).contains(&p) && has == f64::from(p > 0.5))
    );
    assert_eq!(model.prepare().unwrap().predict(&test.inputs().row(0)).unwrap().numbers, &predictions.numbers()[..3]);

    let found = model.evaluate(&test).unwrap();
    let wrong = predictions.numbers().iter().zip(&y).filter(|(a, y)| a != y).count() as f64 / 6000.0;
    assert_close(&[found.risk.estimate], &[wrong], 1e-12, "the share of wrong tags");
    assert!(
        found.tags[0].ranking.as_ref().unwrap().auc.low > 0.8 && found.tags[2].precision.is_none(),
        "{:?}",
        found.tags
    );
    assert_refused(model.with_loss(Loss::Squared), &["not for tags"]);
    assert_refused(predictions.intervals(0.9), &["tags"]);
    assert_refused(search.run(&numbers_of(&[0.0, 1.0], vec![0.0, 1.0, 2.0])), &["0 and 1"]);
    for name in ["ridge", "logistic", "knn", "boosting", "forest"] {
        let model = search.clone().model(name).plain_features(true).run(&tagged(25, 2)).unwrap();
        assert!(
            model.predict(test.inputs()).unwrap().probabilities().iter().all(|p| (0.0..=1.0).contains(p)),
            "{name}"
        );
    }
}

/// Several targets for each row of two inputs.
fn numbers_of(x: &[f64], targets: Vec<f64>) -> Data<'static> {
    Data::numbers(matrix(x, 2), targets).unwrap()
}
