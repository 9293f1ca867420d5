//! The network, on distributions whose Bayes risk is known.

use minrisk::{Column, Data, Loss, Matrix, Model, Search};

use crate::support::*;

fn network() -> Search {
    Search::new().model("network")
}

fn risk(model: &Model, new: &Data) -> f64 {
    Model::from_bytes(&model.to_bytes()).unwrap().evaluate(new).unwrap().risk.estimate
}

#[test]
fn it_learns_a_product_with_a_category_in_any_unit_and_through_gaps() {
    let columns = vec![Column::number("a"), Column::number("b"), Column::category("shop", &Vec::from_iter(0..20))];
    for unit in [1e-30, 1e30] {
        let mut random = Random::new(0);
        let [train, new] = [1500, 2000].map(|rows| {
            let row = |_| {
                let ([a, b, noise], shop) = ([0; 3].map(|_| random.normal()), random.below(20));
                let (seen, b) = if random.below(10) == 0 { (f64::NAN, 1.0) } else { (b, b) };
                (
                    [unit * a, seen, shop as f64],
                    unit * (5.0 + a * if shop % 3 == 0 { 1.0 } else { -1.0 } + b.abs() + 0.3 * noise),
                )
            };
            let (x, y): (Vec<_>, Vec<_>) = (0..rows).map(row).unzip();
            numbers(x.as_flattened(), &y)
        });
        let excess = risk(&network().columns(columns.clone()).run(&train).unwrap(), &new) / (unit * unit) - 0.09;
        assert!(excess < 0.04, "{excess}");
    }
}

#[test]
fn its_probabilities_come_near_those_of_a_known_softmax() {
    let mut random = Random::new(1);
    let truth = |x: &[f64]| softmax(&[2.0 * x[0] * x[1], x[0], -x[1]]);
    let x: Vec<f64> = (0..6000).map(|_| random.normal()).collect();
    let class = |p: Vec<f64>, drawn: f64| u32::from(drawn > p[0]) + u32::from(drawn > p[0] + p[1]);
    let y: Vec<u32> = x.chunks(2).map(|row| class(truth(row), random.uniform())).collect();
    let model = network().loss(Loss::Log).run(&classes(&x, &y)).unwrap();
    let new: Vec<f64> = (0..2000).map(|_| random.normal()).collect();
    let (found, true_ones) = (answers(&model, &matrix(&new, 2)), new.chunks(2).flat_map(truth));
    let divergence = found.iter().zip(true_ones).map(|(q, p)| p * (p / q).ln()).sum::<f64>() / 1000.0;
    assert!(divergence < 0.02, "{divergence}");
}

#[test]
fn it_follows_weights_and_quantiles() {
    let mut random = Random::new(2);
    let x: Vec<f64> = (0..1500).map(|_| random.uniform()).collect();
    let y: Vec<f64> = x.iter().map(|x| x + random.normal()).collect();
    let middle = matrix(&[0.5], 1);
    let high = network().loss(Loss::Pinball(0.9)).run(&numbers(&x, &y)).unwrap();
    assert_close(&answers(&high, &middle), &[0.5 + 1.2816], 0.1, "the quantile");
    // Nearly only the upper half of the noise counts, whose mean is √(2/π).
    let weights: Vec<f64> = x.iter().zip(&y).map(|(x, y)| if y > x { 1000.0 } else { 1.0 }).collect();
    let weighted = network().run(&numbers(&x, &y).weights(weights).unwrap()).unwrap();
    assert_close(&answers(&weighted, &middle), &[0.5 + 0.798], 0.1, "the weighted mean");
}

#[test]
fn too_many_sparse_columns_are_refused() {
    let starts: Vec<u32> = (0..=40).collect();
    let x = Matrix::sparse_rows(starts, Vec::from_iter((0..40).map(|row| 1000 * row)), vec![1.0; 40], 40_000).unwrap();
    let data = Data::numbers(x, Vec::from_iter((0..40).map(f64::from))).unwrap();
    assert_refused(network().run(&data), &["at most 20000 features", "use logistic or ridge"]);
    assert_refused(network().penalty(0.1).run(&numbers(&[1.0, 2.0, 3.0, 4.0], &[1.0, 2.0, 3.0, 5.0])), &["no penalty"]);
}
