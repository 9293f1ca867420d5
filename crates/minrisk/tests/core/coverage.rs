//! What is promised of intervals, ranges and sets, held against distributions whose truth is known.

#[path = "../../examples/coverage_study/study.rs"]
mod study;

use minrisk::{Learner, Loss, Matrix, Search, Simulation};

use crate::support::*;

fn world(name: &str) -> Simulation {
    name.parse().unwrap()
}

#[test]
fn a_small_study_keeps_the_promises() {
    let studies: Vec<_> = Simulation::all().iter().map(|&world| study::study(world, 100, 0..10).unwrap()).collect();
    let mean = |of: fn(&study::Outcome) -> f64| studies.iter().map(of).sum::<f64>() / studies.len() as f64;
    assert!(mean(|found| found.covered) >= 0.9 && mean(|found| found.too_low) <= 0.05, "{studies:?}");
    let held = mean(|found| found.reliable * found.range_held.unwrap_or(0.0));
    assert!(mean(|found| found.reliable) > 0.5 && held >= 0.9 * mean(|found| found.reliable), "{studies:?}");
    assert!(mean(|found| found.dependent) <= 0.05, "{studies:?}");
    assert!((0.88..0.95).contains(&mean(|found| found.conformal)), "{studies:?}");
    assert!(studies.iter().all(|found| found.excess >= Some(0.0) && found.width.is_none_or(|width| width < 2.0)));
}

#[test]
fn a_small_study_of_dependent_rows_keeps_them_too() {
    let mut covered = 0.0;
    for (name, kind) in study::dependent::KINDS {
        let found = study::dependent_study(kind, 240, 0..6).unwrap();
        assert!(found.too_low < 0.2 && found.conformal > 0.8, "{name}: {found:?}");
        assert_eq!(found.dependent, f64::from(name != "weights"), "{name}");
        covered += 6.0 * found.covered;
    }
    // A 95% interval misses in five of 30 runs less than once in 50 times.
    assert!(covered > 25.5, "{covered} of 30");
}

#[test]
fn the_bayes_range_of_the_worked_example_is_reliable_and_narrow() {
    let found = study::study(world("two-gaussians"), 5000, 0..4).unwrap();
    assert!(found.reliable > 0.5 && found.range_held == Some(1.0) && found.range_width < Some(0.1), "{found:?}");
}

#[test]
fn each_bayes_risk_is_approached_from_above() {
    for world in Simulation::all() {
        let model = Search::new().run(&world.sample(1500, 1).unwrap()).unwrap();
        let (exact, seen) = (world.true_risk(&model).unwrap(), model.evaluate(&world.sample(60_000, 2).unwrap()));
        let seen = seen.unwrap().risk;
        assert!((seen.estimate - exact).abs() < seen.high - seen.low, "{world}: {exact} against {seen:?}");
        assert!(exact < 1.3 * world.bayes_risk(), "{world}: {exact}");
    }
}

#[test]
fn tuned_neighbours_come_near_the_bayes_risk() {
    let world = world("two-gaussians");
    let model = Search::new().model("knn").run(&world.sample(20_000, 0).unwrap()).unwrap();
    assert!(world.true_risk(&model).unwrap() < 0.308_538 + 0.01);
}

#[test]
fn tuned_models_of_the_worked_example_switch_class_at_one_half() {
    let data = world("two-gaussians").sample(20_000, 0).unwrap();
    for name in ["logistic", "lda", "naive-bayes"] {
        let model = Search::new().model(name).run(&data).unwrap();
        assert_eq!(model.predict(&matrix(&[0.44, 0.56], 1)).unwrap().labels(), ["0", "1"], "{name}");
    }
}

#[test]
fn a_fixed_model_gets_the_interval_of_clopper_and_pearson() {
    // The ends are scipy.stats.binomtest(errors, rows).proportion_ci().
    for (errors, rows, ends) in [(0, 50, [0.0, 0.071_121_736]), (3, 50, [0.012_548_588, 0.165_481_947])] {
        let model = Learner::knn(1).fit(&classes(&[0.0, 1.0], &[0, 1])).unwrap();
        let truth: Vec<u32> = (0..rows).map(|i| u32::from(i < errors)).collect();
        let risk = model.evaluate(&classes(&vec![0.0; rows], &truth)).unwrap().risk;
        assert_close(&[risk.low, risk.high], &ends, 1e-7, errors);
    }
}

#[test]
fn intervals_cover_under_other_losses() {
    let costs = minrisk::Costs::new(&["0", "1"], &["0", "1", "ask"], &[0.0, 1.0, 0.3, 9.0, 0.0, 0.3]).unwrap();
    let cases = [
        ("two-gaussians", Loss::Log),
        ("rare-positives", Loss::Costs(costs)),
        ("heavy-tails", Loss::Absolute),
        ("uneven-noise", Loss::Pinball(0.9)),
    ];
    let mut covered = 0;
    for ((name, loss), seed) in cases.iter().flat_map(|case| (0..10).map(move |seed| (case, seed))) {
        let rows = if *name == "rare-positives" { 200 } else { 50 };
        let model = Search::new().loss(loss.clone()).run(&world(name).sample(rows, seed).unwrap()).unwrap();
        let truth = model.evaluate(&world(name).sample(5000, 99).unwrap()).unwrap().risk.estimate;
        let said = model.assessment().unwrap().risk;
        covered += usize::from((said.low..=said.high).contains(&truth));
    }
    assert!(covered >= 36, "{covered} of 40");
}

#[test]
fn intervals_for_numbers_widen_with_the_noise() {
    let model = Search::new().run(&world("uneven-noise").sample(2000, 0).unwrap()).unwrap();
    let x = Matrix::by_rows(&[0.1, 0.5, 0.9, 0.5], 2).unwrap();
    let widths: Vec<f64> = model.predict(&x).unwrap().intervals(0.9).unwrap().iter().map(|[a, b]| b - a).collect();
    // 90% of a Gaussian lies within 1.645 deviations.
    for (width, deviation) in widths.iter().zip([0.19, 0.91]) {
        assert!((width / (3.29 * deviation) - 1.0).abs() < 0.25, "{widths:?}");
    }
}
