//! Small inputs on which these models are easy to get wrong.

use minrisk::{Data, Distribution, Learner, Matrix, Metric, Model, Threads, Warning};
use minrisk_core::neighbors::{Index, Strategy};

use crate::{
    neighbors::STRATEGIES,
    sample::{Layout, laid_out},
    support::{answers, assert_close, assert_refused, classes, digits, estimates, matrix, numbers},
};

const TIMESTAMP: f64 = 1.7e9;
const TWO_GROUPS: [f64; 8] = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];

fn fit(learner: Learner, data: &Data) -> Model {
    learner.fit(data).unwrap()
}

/// 0, 1, 2, ….
fn counting(count: u32) -> Vec<f64> {
    (0..count).map(f64::from).collect()
}

fn side_by_side(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).flat_map(|(&a, &b)| [a, b]).collect()
}

fn indexes(x: &Matrix) -> [Index; 4] {
    STRATEGIES.map(|strategy| Index::new(x, Metric::Euclidean, strategy).unwrap())
}

fn gaussian_naive_bayes() -> Learner {
    Learner::naive_bayes(&[Distribution::Gaussian])
}

#[test]
fn single_precision_neighbours_do_not_depend_on_the_batch() {
    let rows: Vec<f32> = [0.0, 1.0, 3.0, 7.0].iter().flat_map(|x| [30_000.0 + x; 64]).collect();
    for index in indexes(&Matrix::by_rows(rows, 64).unwrap()) {
        for batch in [1, 4000] {
            let found = index.search(&Matrix::by_rows(vec![30_002.5f32; 64 * batch], 64).unwrap(), 2).unwrap();
            assert_eq!((found.rows, found.distances), ([2, 1].repeat(batch), [4.0, 12.0].repeat(batch)));
        }
    }
}

#[test]
fn neighbours_among_timestamps_keep_their_digits() {
    for index in indexes(&matrix(&[0.0, 3.0, 7.0, 12.0].map(|x| TIMESTAMP + x), 1)) {
        let found = index.search(&matrix(&[TIMESTAMP + 6.0], 1), 2).unwrap();
        assert_eq!((found.rows, found.distances), (vec![2, 1], vec![1.0, 3.0]));
    }
}

#[test]
fn tied_neighbours_go_to_the_lowest_row() {
    let rows: Vec<Vec<f64>> = [1.0, -1.0].repeat(40).into_iter().map(|x| vec![x]).collect();
    for layout in [Layout::Rows, Layout::ColumnsF32, Layout::Sparse] {
        for index in indexes(&laid_out(&rows, layout)) {
            assert_eq!(index.search(&laid_out(&[vec![0.0]], layout), 3).unwrap().rows, [0, 1, 2]);
        }
    }
}

#[test]
fn tied_neighbours_do_not_depend_on_threads_or_batches() {
    let mut x = [vec![2.0; 300], vec![1.0; 1700]].concat();
    (x[700], x[1500]) = (0.5, 0.5);
    for (threads, batch) in [(1, 1), (2, 1), (5, 1), (1, 999), (2, 999), (5, 999)] {
        let predict = || answers(&fit(Learner::knn(5), &numbers(&x, &counting(2000))), &matrix(&vec![0.0; batch], 1));
        assert_close(&Threads::new(threads).run(predict), &vec![620.6; batch], 1e-15, (threads, batch));
    }
}

#[test]
fn a_row_is_not_its_own_neighbour_among_duplicates() {
    for index in indexes(&matrix(&[5.0, 5.0, 5.0, 9.0], 1)) {
        let found = index.search_own(1).unwrap();
        assert_eq!((found.rows, found.distances), (vec![1, 0, 0, 0], vec![0.0, 0.0, 0.0, 4.0]));
    }
}

#[test]
fn more_neighbours_than_rows_are_refused() {
    assert_refused(Learner::knn(5).fit(&numbers(&counting(3), &counting(3))), &["5 neighbours", "3 training rows"]);
    assert_refused(Learner::knn(0).fit(&numbers(&counting(3), &counting(3))), &["0 neighbours"]);
    assert_refused(Data::numbers(matrix(&[], 1), vec![]), &["0 rows"]);
    assert_refused(Index::new(&matrix(&[], 1), Metric::Euclidean, Strategy::Auto), &["0 rows"]);
}

#[test]
fn rank_does_not_depend_on_units() {
    let x = side_by_side(&[1e7, 2e7, 3e7, 4e7, 5e7, 6e7], &[0.0, 1.0, 1.0, 0.0, 1.0, 0.0]);
    let y: Vec<f64> = x.chunks(2).map(|x| 2.0 + x[0] / 1e7 + 5.0 * x[1]).collect();
    assert!(digits(&estimates(&fit(Learner::least_squares(), &numbers(&x, &y))), &[2.0, 1e-7, 5.0]) > 13.0);
}

#[test]
fn least_squares_is_exact_under_a_large_offset() {
    let x: Vec<f64> = counting(6).iter().map(|x| 1.7e12 + 1000.0 * x).collect();
    let model = fit(Learner::least_squares(), &numbers(&x, &[3.0, 5.0, 7.0, 9.0, 11.0, 13.0]));
    assert!(digits(&estimates(&model), &[-3_399_999_997.0, 0.002]) > 14.0);
}

#[test]
fn a_constant_column_whose_mean_rounds_gets_exactly_zero() {
    for layout in [Layout::Rows, Layout::Sparse] {
        let data = Data::numbers(laid_out(&vec![vec![0.1]; 3], layout), &[1.0, 2.0, 4.0]).unwrap();
        let found = estimates(&fit(Learner::least_squares(), &data));
        assert_eq!(found[1], 0.0);
        assert_close(&found[..1], &[7.0 / 3.0], 1e-15, layout);
    }
}

#[test]
fn sparse_and_dense_ridge_agree_on_columns_of_unlike_size() {
    let x = side_by_side(&[0.0, 1e5, 0.0, 2e5, 0.0, 3e5, 0.0, 4e5], &[1.0, 0.0, 0.0, 1.0, 2.0, 0.0, 3.0, 0.0]);
    let rows: Vec<Vec<f64>> = x.chunks(2).map(<[f64]>::to_vec).collect();
    for layout in [Layout::Rows, Layout::Sparse] {
        let data = Data::numbers(laid_out(&rows, layout), &[3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0]).unwrap();
        let found = estimates(&fit(Learner::ridge(1.0 / 8.0), &data));
        assert!(digits(&found, &[3.0176817289, 8.0550098231e-6, -0.17092337918]) > 10.0, "{found:?}");
    }
}

#[test]
fn negative_or_all_zero_weights_are_refused() {
    for weights in [vec![1.0, -1.0, 1.0, 1.0], vec![0.0; 4], vec![1.0, f64::NAN, 1.0, 1.0], vec![1.0; 3]] {
        assert_refused(numbers(&counting(4), &counting(4)).weights(weights.clone()), &["weights"]);
        assert_refused(classes(&counting(4), &[0, 0, 1, 1]).weights(weights), &["weights"]);
    }
}

#[test]
fn two_lasso_columns_may_enter_together() {
    let data = numbers(&[1.0, 1.0, 1.0, -1.0, -1.0, 1.0, -1.0, -1.0], &[2.0, 0.0, 0.0, -2.0]);
    assert_close(&estimates(&fit(Learner::lasso(0.25), &data)), &[0.0, 0.75, 0.75], 1e-14, "lasso");
}

#[test]
fn the_lasso_does_not_stop_early_on_correlated_columns() {
    let x: Vec<f64> =
        [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].iter().flat_map(|&(u, v)| [u, u + v / 64.0]).collect();
    let y: Vec<f64> = x.chunks(2).map(|x| x[0] + x[1]).collect();
    assert_close(&estimates(&fit(Learner::lasso(1e-6), &numbers(&x, &y))), &[0.0, 0.999999, 1.0], 1e-9, "lasso");
}

#[test]
fn the_median_line_does_not_depend_on_units() {
    let units = [(1.0, 0.0, 1.0), (1.0, 0.0, 1e-9), (1e-10, 0.0, 1.0), (1e15, 0.0, 1.0), (1.0, TIMESTAMP, 1.0)];
    for (x_unit, shift, y_unit) in units {
        let x: Vec<f64> = counting(7).iter().map(|x| x * x_unit + shift).collect();
        let y = [1.0, 3.0, 5.0, 40.0, 9.0, 11.0, 13.0].map(|y| y * y_unit);
        let found = estimates(&fit(Learner::quantile(0.5), &numbers(&x, &y)));
        assert!(digits(&found, &[(1.0 - 2.0 * shift) * y_unit, 2.0 * y_unit / x_unit]) > 13.0, "{found:?}");
    }
}

#[test]
fn a_quantile_line_passes_exactly_through_its_rows() {
    let (x, y) = (counting(9), [2.0, 1.0, 7.0, 4.0, 12.0, 6.0, 20.0, 9.0, 15.0]);
    let model = fit(Learner::quantile(0.8), &numbers(&x, &y));
    assert_close(&estimates(&model), &[2.0, 2.5], 1e-14, "line");
    assert_close(&[model.losses(&numbers(&x, &y)).unwrap().iter().sum()], &[9.4], 1e-14, "loss");
    let residuals: Vec<f64> = y.iter().zip(answers(&model, &matrix(&x, 1))).map(|(y, fit)| y - fit).collect();
    assert_eq!(residuals.iter().filter(|r| **r > 1e-13).count(), 1);
    assert_eq!(residuals.iter().filter(|r| r.abs() <= 1e-13).count(), 3);
}

#[test]
fn logistic_regression_ignores_a_large_offset() {
    for offset in [0.0, TIMESTAMP] {
        let x: Vec<f64> = counting(8).iter().map(|x| x + offset).collect();
        let model = fit(Learner::logistic().penalty(1.0 / 8.0), &classes(&x, &[0, 0, 1, 0, 1, 0, 1, 1]));
        let p = answers(&model, &matrix(&x, 1));
        assert_close(&[estimates(&model)[1], p[1], p[15]], &[0.5068472857, 0.1450498732, 0.8549501268], 1e-10, offset);
    }
}

#[test]
fn separation_is_named() {
    let perfect = classes(&[1.0, 2.0, 3.0, 4.0], &[0, 0, 1, 1]);
    let partial = classes(&[0.0, 0.0, 0.0, 1.0, 1.0], &[0, 1, 0, 1, 1]);
    let of_one_class = classes(&[0.0, 0.0, 1.0, 1.0, 5.0, 6.0], &[0, 1, 0, 1, 2, 2]);
    for data in [&perfect, &partial, &of_one_class] {
        let model = fit(Learner::logistic().standard_errors(true), data);
        assert_eq!(model.warnings(), [Warning::Separation]);
        assert!(model.coefficients().iter().all(|coefficient| coefficient.std_error.is_none()));
    }
    let penalised = fit(Learner::logistic().penalty(0.25), &perfect);
    assert_eq!(penalised.warnings(), []);
    assert_close(&estimates(&penalised), &[-2.3957148746, 0.9582859498], 1e-10, "penalised");
}

#[test]
fn probabilities_stay_logarithms_until_the_last_step() {
    let (data, far) = (classes(&TWO_GROUPS, &[0, 0, 0, 1, 0, 1, 1, 1]), matrix(&[20.0, 1000.0], 1));
    let first_class = |learner: Learner, data: &Data| {
        let predictions = fit(learner, data).predict(&far).unwrap();
        let log_p = predictions.log_probabilities();
        [log_p[0], log_p[log_p.len() / 2], predictions.probabilities()[0]]
    };
    // The log odds of the last class are slope·(x − ½).
    let expected = |slope: f64| [-19.5 * slope, -999.5 * slope, (-19.5 * slope).exp()];
    assert!(digits(&first_class(Learner::logistic(), &data), &expected(2.0 * 3f64.ln())) > 8.0);
    for learner in [Learner::lda(), Learner::qda(), gaussian_naive_bayes().smoothing(0.0, 0.0)] {
        assert!(digits(&first_class(learner, &data), &expected(8.0 / 3.0)) > 10.0);
    }
    let softmax = first_class(Learner::logistic(), &classes(&TWO_GROUPS, &[0, 0, 1, 2, 0, 1, 2, 2]));
    assert!(digits(&softmax[1..2], &[-1999.0 * 2f64.ln()]) > 8.0);
}

#[test]
fn softmax_coefficients_sum_to_zero_over_the_classes() {
    let model = fit(Learner::logistic(), &classes(&TWO_GROUPS, &[0, 0, 1, 2, 0, 1, 2, 2]));
    let expected = [2.0 / 3.0, -1.0, -1.0 / 3.0, 0.0, -1.0 / 3.0, 1.0].map(|w| w * 2f64.ln());
    assert_close(&estimates(&model), &expected, 1e-9, "softmax");
}

#[test]
fn a_wide_column_does_not_smooth_the_others() {
    let data = classes(&side_by_side(&[-1e6, 1e6, -1e6, 1e6], &[-0.1, 0.1, 0.9, 1.1]), &[0, 0, 1, 1]);
    let predictions = fit(gaussian_naive_bayes(), &data).predict(&matrix(&[0.0, 0.0], 2)).unwrap();
    assert_close(predictions.log_probabilities(), &[0.0, -50.0], 1e-7, "log probabilities");
}

#[test]
fn a_row_of_weight_zero_is_gone() {
    let data = classes(&[0.0, 2.0, 4.0, 6.0, 1e7], &[0, 0, 1, 1, 1]).weights(&[1.0, 1.0, 1.0, 1.0, 0.0]).unwrap();
    assert_close(&answers(&fit(gaussian_naive_bayes(), &data), &matrix(&[2.0], 1))[..1], &[0.98201379], 1e-8, "p");
}

#[test]
fn a_constant_column_cancels_in_naive_bayes() {
    let beside = fit(gaussian_naive_bayes(), &classes(&side_by_side(&[0.0, 2.0, 4.0, 6.0], &[1.0; 4]), &[0, 0, 1, 1]));
    assert_close(&answers(&beside, &matrix(&[2.0, 1e6], 2)), &[0.98201379, 0.01798621], 1e-8, "beside another");
    let alone = fit(gaussian_naive_bayes(), &classes(&[4.0; 4], &[0, 1, 1, 1]));
    assert_close(&answers(&alone, &matrix(&[4.0], 1)), &[0.25, 0.75], 1e-15, "alone");
}

#[test]
fn a_class_with_one_row_is_fitted_or_named() {
    let data = classes(&[0.0, 1.0, 2.0, 8.0], &[0, 0, 0, 1]);
    let predictions = fit(gaussian_naive_bayes(), &data).predict(&matrix(&[1.0, 8.0], 1)).unwrap();
    assert_eq!(predictions.labels(), ["0", "1"]);
    assert!(predictions.probabilities().iter().all(|p| (0.0..=1.0).contains(p)));
    assert_refused(Learner::qda().fit(&data), &["class 1"]);
    assert_refused(Learner::lda().fit(&classes(&[2.0, 5.0], &[0, 1])), &["more rows than classes"]);
}

#[test]
fn zero_times_the_logarithm_of_zero_is_zero() {
    let learner = Learner::naive_bayes(&[Distribution::Multinomial]).smoothing(0.0, 0.0);
    let model = fit(learner, &classes(&[3.0, 1.0, 0.0, 1.0, 1.0, 2.0], &[0, 1]));
    for layout in [Layout::Rows, Layout::Sparse] {
        let queries = laid_out(&[vec![1.0, 1.0, 0.0], vec![0.0, 0.0, 1.0]], layout);
        assert_close(&answers(&model, &queries), &[0.75, 0.25, 0.0, 1.0], 1e-15, layout);
    }
}

#[test]
fn lda_keeps_a_column_that_varies_only_between_classes() {
    let beside = side_by_side(&[0.0, 0.0, 0.0, 1.0, 1.0, 1.0], &[1.0, 2.0, 4.0, 1.0, 2.0, 4.0]);
    for data in [classes(&[2.0, 2.0, 5.0, 5.0], &[0, 0, 1, 1]), classes(&beside, &[0, 0, 0, 1, 1, 1])] {
        let model = fit(Learner::lda(), &data);
        assert_eq!(model.evaluate(&data).unwrap().risk.estimate, 0.0);
        assert!(model.warnings()[0].to_string().contains("column 0"));
    }
}

#[test]
fn gaussian_classes_ignore_a_large_offset() {
    for learner in [Learner::lda(), Learner::lda().shrinkage(0.5), Learner::qda(), gaussian_naive_bayes()] {
        let model = fit(learner, &classes(&[0.0, 2.0, 4.0, 6.0].map(|x| x + TIMESTAMP), &[0, 0, 1, 1]));
        for layout in [Layout::Rows, Layout::Sparse] {
            let p = answers(&model, &laid_out(&[vec![TIMESTAMP + 2.0]], layout));
            assert_close(&p[..1], &[0.98201379], 1e-8, (&model, layout));
        }
    }
}

#[test]
fn qda_names_a_singular_class_and_the_remedy() {
    let data = classes(&[0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 4.0, 0.0, 5.0, 2.0, 6.0, 1.0], &[0, 0, 0, 1, 1, 1]);
    assert_refused(Learner::qda().fit(&data), &["class 0", "shrinkage"]);
    assert_eq!(fit(Learner::qda().shrinkage(0.1), &data).evaluate(&data).unwrap().risk.estimate, 0.0);
}
