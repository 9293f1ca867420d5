//! Rare events: rankings, promises of precision and recall, the balanced loss, and sets that cover each class.

use minrisk::{Data, Learner, Loss, Model, Search};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::support::{Random, assert_close, assert_refused, classes, matrix};

/// The class 1 has this prior, and moves a standard normal x by this much.
#[derive(Clone, Copy)]
struct Shifted {
    prior: f64,
    shift: f64,
}

const RARE: Shifted = Shifted { prior: 0.05, shift: 1.0 };

impl Shifted {
    fn sample(self, rows: usize, seed: u64) -> Data<'static> {
        let mut random = Random::new(seed);
        let y: Vec<u32> = (0..rows).map(|_| u32::from(random.uniform() < self.prior)).collect();
        classes(&y.iter().map(|&y| self.shift * f64::from(y) + random.normal()).collect::<Vec<_>>(), &y)
    }

    /// The true precision and recall of a model that answers 1 from some x on.
    fn precision_and_recall(self, model: &Model) -> [f64; 2] {
        let grid: Vec<f64> = (-3000..4000).map(|step| f64::from(step) / 500.0).collect();
        let predictions = model.predict(&matrix(&grid, 1)).unwrap();
        let from = predictions.labels().iter().position(|&label| label == "1").map_or(8.0, |at| grid[at]);
        let [recall, alarms] = [self.shift, 0.0].map(|mean| Normal::standard().sf(from - mean));
        [self.prior * recall / (self.prior * recall + (1.0 - self.prior) * alarms), recall]
    }
}

fn textbook() -> Search {
    Search::new().model("logistic").plain_features(true).penalty(0.0)
}

#[test]
fn auc_and_average_precision_are_their_definitions_with_ties_and_weights() {
    let model = Learner::lda().fit(&RARE.sample(400, 0)).unwrap();
    for seed in 0..20 {
        let mut random = Random::new(seed);
        let y: Vec<u32> = (0..60).map(|row| u32::from(row == 0 || (row > 1 && random.uniform() < 0.3))).collect();
        let x: Vec<f64> = y.iter().map(|&y| (2.0 * (f64::from(y) + random.normal())).round()).collect();
        let w: Vec<f64> = y.iter().map(|_| 0.5 + random.uniform()).collect();
        let weight = |holds: &dyn Fn(usize) -> bool| (0..60).filter(|&j| holds(j)).map(|j| w[j]).sum::<f64>();
        let mean = |of: &dyn Fn(usize) -> f64| {
            (0..60).map(|i| f64::from(y[i]) * w[i] * of(i)).sum::<f64>() / weight(&|j| y[j] == 1)
        };
        let auc = mean(&|i| (weight(&|j| y[j] == 0 && x[j] < x[i]) + weight(&|j| y[j] == 0 && x[j] <= x[i])) / 2.0);
        let precision = mean(&|i| weight(&|j| y[j] == 1 && x[j] >= x[i]) / weight(&|j| x[j] >= x[i]));
        let found = model.evaluate(&classes(&x, &y).weights(w.clone()).unwrap()).unwrap().ranking.unwrap();
        let expected = [auc / weight(&|j| y[j] == 0), precision];
        assert_close(&[found.auc.estimate, found.average_precision.estimate], &expected, 1e-12, seed);
    }
    assert!(model.evaluate(&classes(&[0.0, 1.0], &[0, 0])).unwrap().ranking.is_none());
}

#[test]
fn the_intervals_of_a_ranking_cover() {
    for (prior, shift, rows) in [(0.05, 1.0, 1000), (0.05, 2.5, 300), (0.4, 0.3, 100)] {
        let world = Shifted { prior, shift };
        let model = Learner::lda().fit(&world.sample(5000, 0)).unwrap();
        let auc = Normal::standard().cdf(shift / 2f64.sqrt());
        let precision = model.evaluate(&world.sample(200_000, 0)).unwrap().ranking.unwrap().average_precision.estimate;
        let found: Vec<_> =
            (1..=300).map(|seed| model.evaluate(&world.sample(rows, seed)).unwrap().ranking.unwrap()).collect();
        let covered = [
            found.iter().filter(|found| (found.auc.low..=found.auc.high).contains(&auc)).count(),
            found
                .iter()
                .filter(|found| (found.average_precision.low..=found.average_precision.high).contains(&precision))
                .count(),
        ];
        assert!(covered.iter().all(|count| (270..300).contains(count)), "{covered:?} of 300 at {prior}, {shift}");
    }
}

#[test]
fn copies_in_one_group_do_not_narrow_the_interval() {
    let (data, rows): (_, Vec<u32>) = (RARE.sample(600, 1), (0..3000).map(|row| row % 600).collect());
    let model = Learner::lda().fit(&data).unwrap();
    let [once, copied] = [data.clone(), data.select(&rows).groups(rows.clone()).unwrap()]
        .map(|data| model.evaluate(&data).unwrap().ranking.unwrap().auc);
    assert_close(&[copied.low, copied.high], &[once.low, once.high], 1e-9, "copies");
}

#[test]
fn promises_of_precision_and_recall_hold_and_are_not_far_too_safe() {
    let (world, mut kept, mut sums) = (Shifted { prior: 0.2, shift: 1.5 }, [0; 2], [0.0; 2]);
    for seed in 0..60 {
        let model = textbook().run(&world.sample(1000, seed)).unwrap();
        let precision = world.precision_and_recall(&model.with_min_precision(0.4).unwrap())[0];
        let recall = world.precision_and_recall(&model.with_min_recall(0.8).unwrap())[1];
        kept = [kept[0] + u32::from(precision >= 0.4), kept[1] + u32::from(recall >= 0.8)];
        sums = [sums[0] + precision / 60.0, sums[1] + recall / 60.0];
    }
    assert!(kept.iter().all(|&count| count >= 56) && sums[0] < 0.52 && sums[1] < 0.89, "{kept:?} of 60, {sums:?}");
}

#[test]
fn a_promise_is_saved_or_is_refused_with_the_most_that_can_be_kept() {
    let data = RARE.sample(1000, 0);
    let saved = Model::from_bytes(&textbook().run(&data).unwrap().to_bytes()).unwrap();
    let wide = saved.with_min_recall(0.7).unwrap();
    assert_eq!(
        RARE.precision_and_recall(&Model::from_bytes(&wide.to_bytes()).unwrap()),
        RARE.precision_and_recall(&wide)
    );
    assert_refused(saved.with_min_recall(0.99), &["too few", "at most 0.9"]);
    assert_refused(saved.with_min_precision(0.9), &["too few", "at most 0."]);
    assert_refused(saved.with_min_precision(f64::NAN), &["between 0 and 1"]);
    assert_refused(saved.with_priors(&[("1", 0.5)]).unwrap().with_min_recall(0.5), &["priors"]);
    assert_refused(Learner::lda().fit(&data).unwrap().with_min_recall(0.5), &["held-out"]);
    assert_refused(textbook().positive("2").run(&data), &["no class \"2\""]);
    assert_eq!((saved.positive(), textbook().positive("0").run(&data).unwrap().positive()), (Some("1"), Some("0")));
}

#[test]
fn a_rare_event_is_judged_by_the_log_loss_and_covered_by_its_sets() {
    let world = Shifted { shift: 0.8, ..RARE };
    let model = textbook().run(&world.sample(4000, 1)).unwrap();
    let found = model.assessment().unwrap();
    assert_eq!(
        (model.importance_loss(), found.overlooked.as_ref().map(|class| &*class.label)),
        (&Loss::Log, Some("1"))
    );
    assert!(found.importance[0].rise.low > 0.0 && found.advice.contains("probabilities beat"), "{found:?}");

    let test = Shifted { prior: 0.5, ..world }.sample(4000, 2);
    let predictions = model.predict(test.inputs()).unwrap();
    let (sets, truths) = (predictions.sets(0.9).unwrap(), test.targets());
    for (class, label) in [(0.0, "0"), (1.0, "1")] {
        let covered: Vec<bool> =
            sets.iter().zip(&truths).filter(|(_, y)| **y == class).map(|(set, _)| set.contains(&label)).collect();
        assert!(covered.iter().filter(|&&is| is).count() as f64 > 0.86 * covered.len() as f64, "{label}");
    }
    assert!(sets.iter().filter(|set| set.len() == 1).count() > 400);

    let clear = textbook().run(&Shifted { prior: 0.4, shift: 2.0 }.sample(500, 1)).unwrap();
    assert!(*clear.importance_loss() == Loss::ZeroOne && clear.assessment().unwrap().overlooked.is_none());
}

#[test]
fn the_balanced_loss_is_the_mean_of_the_classes_error_rates() {
    let model = textbook().loss(Loss::Balanced).run(&RARE.sample(5000, 3)).unwrap();
    let (found, bayes) = (model.assessment().unwrap(), Normal::standard().sf(RARE.shift / 2.0));
    assert!(
        found.risk.low < bayes && bayes < found.risk.high && (found.baseline.estimate - 0.5).abs() < 1e-9,
        "{found:?}"
    );
    // The classes are as common as they are among the examples, and not as in training.
    let test = model.evaluate(&Shifted { prior: 0.3, ..RARE }.sample(20_000, 4)).unwrap();
    let errors = test.classes.iter().map(|class| 1.0 - class.recall.unwrap()).sum::<f64>() / 2.0;
    assert_close(&[test.risk.estimate], &[errors], 1e-12, "balanced");
    assert!(errors < 1.03 * bayes, "{errors} against {bayes}");
}
