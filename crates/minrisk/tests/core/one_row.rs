//! A prepared model answers a row as `predict` does, and allocates nothing for it.

use minrisk::{Column, Costs, Data, Learner, Loss, Matrix, Model, Search};

use crate::support::*;

const ROWS: usize = 300;

/// Two numbers, a category and a vector of two, with a target that bends and crosses.
fn rows(seed: u64, gaps: bool) -> (Vec<f64>, Vec<f64>) {
    let mut random = Random::new(seed);
    let (mut x, mut y) = (vec![], vec![]);
    for _ in 0..ROWS {
        let [a, b, u, v] = [(); 4].map(|()| random.normal());
        let shop = random.below(5) as f64;
        x.extend([if gaps && random.below(9) == 0 { f64::NAN } else { a }, b, shop, u, v]);
        y.push(8.0 + (2.0 * a).sin() + a * b + shop % 2.0 + u + 0.2 * random.normal());
    }
    (x, y)
}

fn graded(y: &[f64], count: u32) -> Vec<u32> {
    y.iter().map(|y| ((y - 7.5).max(0.0) as u32).min(count - 1)).collect()
}

/// Returns the allocations of all rows.
#[track_caller]
fn assert_agrees(model: &Model, x: &[f64]) -> u64 {
    let (all, mut prepared) = (matrix(x, 5), model.prepare().unwrap());
    let (expected, predictions) = (answers(model, &all), model.predict(&all).unwrap());
    let (labels, mut found) = (predictions.labels(), Vec::with_capacity(expected.len()));
    let counted = allocation_counter::measure(|| {
        for (i, row) in x.chunks(5).enumerate() {
            let answer = prepared.predict(row).unwrap();
            found.extend(answer.probabilities.iter().chain(answer.numbers));
            let is_tied = answer
                .probabilities
                .iter()
                .enumerate()
                .any(|(k, p)| answer.probabilities[..k].iter().any(|q| (p - q).abs() < 1e-9));
            assert!(is_tied || answer.label == labels.get(i).copied());
        }
    });
    assert_close(&found, &expected, 1e-9, model);
    counted.count_total
}

#[test]
fn each_learner_answers_a_row_as_it_answers_a_matrix() {
    let ((x, y), (new, _)) = (rows(0, false), rows(1, false));
    let trees = [Learner::boosting().trees(300).leaves(6).categories(&[2]), Learner::forest().trees(9)];
    for count in [2, 3] {
        let data = classes(&x, &graded(&y, count));
        let others = [Learner::logistic(), Learner::ridge(0.1), Learner::lda(), Learner::qda()];
        for learner in others.iter().chain(&trees).chain([&Learner::naive_bayes(&[minrisk::Distribution::Gaussian; 5])])
        {
            let model = learner.fit(&data).unwrap();
            assert_eq!(assert_agrees(&model, &new), 0, "{model:?}");
            assert_eq!(assert_agrees(&model.with_priors(&[("0", 0.9)]).unwrap(), &new), 0, "{model:?}");
        }
        assert_agrees(&Learner::knn(5).fit(&data).unwrap(), &new);
    }
    for learner in [Learner::least_squares(), Learner::poisson(), Learner::quantile(0.8)].iter().chain(&trees) {
        let model = learner.fit(&numbers(&x, &y)).unwrap();
        assert_eq!(assert_agrees(&model, &new), 0, "{model:?}");
        assert_agrees(&model.with_loss(Loss::Pinball(0.1)).unwrap(), &new);
    }
    let costs = Costs::new(&["0", "1"], &["go", "ask", "stop"], &[0.0, 1.0, 5.0, 9.0, 1.0, 0.0]).unwrap();
    let model = Learner::lda().fit(&classes(&x, &graded(&y, 2))).unwrap().with_loss(Loss::Costs(costs)).unwrap();
    assert_eq!(assert_agrees(&model, &new), 0);
}

#[test]
fn so_does_the_winner_of_a_search_with_its_features() {
    let ((x, y), (mut new, _)) = (rows(2, true), rows(3, true));
    // A category that was never seen.
    new[2] = 5.0;
    let shops = Column::category("shop", &["a", "b", "c", "d", "e"]);
    let columns = vec![Column::number("a"), Column::number("b"), shops, Column::vector("photo", &[2])];
    let (of_numbers, of_classes) = (numbers(&x, &y), classes(&x, &graded(&y, 3)));
    for (name, data) in [
        ("auto", &of_numbers),
        ("ridge", &of_numbers),
        ("network", &of_classes),
        ("naive-bayes", &of_classes),
        ("auto", &of_classes),
    ] {
        let model = Search::new().model(name).columns(columns.clone()).run(data).unwrap();
        let allocations = assert_agrees(&model, &new);
        assert!(allocations == 0 || format!("{model:?}").contains("knn"), "{model:?}");
    }
}

#[test]
fn a_row_that_has_no_answer_is_refused() {
    let data = Data::classes(Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0], 1).unwrap(), &[0, 1, 0, 1]).unwrap();
    for learner in [Learner::logistic(), Learner::qda(), Learner::boosting()] {
        let mut prepared = learner.fit(&data).unwrap().prepare().unwrap();
        assert_refused(prepared.predict(&[1.0, 2.0]), &["2 values", "has 1"]);
        assert_refused(prepared.predict(&[f64::INFINITY]), &["inf"]);
        assert!(prepared.predict(&[1.0]).is_ok());
    }
    assert_refused(Learner::logistic().fit(&data).unwrap().prepare().unwrap().predict(&[f64::NAN]), &["NaN"]);
}
