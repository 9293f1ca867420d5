//! Closed forms, against their formulas written out plainly.

use minrisk::{Distribution, Learner};
use minrisk_core::{dataset::Dataset, family::linear::LeaveOneOut};

use crate::{
    sample::{Kind, Layout, Sample, laid_out},
    support::{answers, assert_close, classes, digits, dot, estimates, matrix, numbers, softmax, solve},
};

type Square = Vec<Vec<f64>>;

fn square(size: usize, entry: impl Fn(usize, usize) -> f64) -> Square {
    (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect()
}

fn mean(sample: &Sample, term: impl Fn(&[f64]) -> f64) -> f64 {
    sample.x.iter().zip(sample.shares()).map(|(x, share)| share * term(x)).sum()
}

fn moments(sample: &Sample) -> (Vec<f64>, Square) {
    let centre: Vec<f64> = (0..sample.x[0].len()).map(|j| mean(sample, |x| x[j])).collect();
    let covariance = square(centre.len(), |i, j| mean(sample, |x| (x[i] - centre[i]) * (x[j] - centre[j])));
    (centre, covariance)
}

fn by_class(sample: &Sample) -> [Sample; 3] {
    [0.0, 1.0, 2.0].map(|class| sample.select((0..sample.x.len()).filter(|&i| sample.y[i][0] == class)))
}

/// The learner's probabilities are those of Bayes' formula, with `log_density(class, x)`.
fn assert_posterior(learner: Learner, sample: &Sample, log_density: impl Fn(usize, &[f64]) -> f64) {
    let (model, priors) =
        (learner.fit(&sample.data(Layout::Rows)).unwrap(), by_class(sample).map(|c| c.total_weight()));
    let posterior = |x: &Vec<f64>| softmax(&[0, 1, 2].map(|class| priors[class].ln() + log_density(class, x)));
    let expected: Vec<f64> = sample.x[..50].iter().flat_map(posterior).collect();
    assert_close(&answers(&model, &laid_out(&sample.x[..50], Layout::Rows)), &expected, 1e-10, learner);
}

#[test]
fn discriminants_are_gaussian_posteriors() {
    for (d, amount) in [(1, 0.0), (7, 0.0), (7, 0.4), (35, 0.0)] {
        let sample = Sample::new(Kind::Classes(3), [600, d], 1.0, 1).weighted(&[0.5, 1.0, 2.0]);
        let own = by_class(&sample).map(|class| (moments(&class), class.total_weight() / sample.total_weight()));
        let pooled = square(d, |i, j| own.iter().map(|((_, covariance), prior)| prior * covariance[i][j]).sum());
        let log_density = |class: usize, covariance: &Square, x: &[f64]| {
            let usual = (0..d).map(|j| covariance[j][j]).sum::<f64>() / d as f64;
            let shrunk = square(d, |i, j| (1.0 - amount) * covariance[i][j] + f64::from(i == j) * amount * usual);
            let step: Vec<f64> = x.iter().zip(&own[class].0.0).map(|(x, mean)| x - mean).collect();
            let (white, log_determinant) = solve(&shrunk, &step).unwrap();
            -0.5 * (dot(&white, &step) + log_determinant)
        };
        assert_posterior(Learner::lda().shrinkage(amount), &sample, |class, x| log_density(class, &pooled, x));
        assert_posterior(Learner::qda().shrinkage(amount), &sample, |class, x| log_density(class, &own[class].0.1, x));
    }
}

#[test]
fn naive_bayes_multiplies_its_columns_distributions() {
    use Distribution::{Bernoulli, Categorical, Gaussian, Multinomial};
    let sample = Sample::new(Kind::Classes(3), [300, 5], 0.8, 2).weighted(&[0.5, 1.0, 2.0]);
    let sample = sample.mapped(|j, x| if j < 2 { x } else { x.abs().round().min(3.0) });
    let (own, extra) = (by_class(&sample), 0.7);
    let learner = Learner::naive_bayes(&[Gaussian, Bernoulli(-0.5), Categorical(5), Multinomial, Multinomial]);
    assert_posterior(learner.smoothing(extra, 0.01), &sample, |class, query| {
        let (rows, (centre, covariance)) = (&own[class], moments(&own[class]));
        let count = |term: &dyn Fn(&[f64]) -> f64| rows.total_weight() * mean(rows, term) + extra;
        let variance = covariance[0][0] + 0.01 * moments(&sample).1[0][0];
        let gaussian = -0.5 * ((query[0] - centre[0]).powi(2) / variance + variance.ln());
        let bernoulli = count(&|x| f64::from((x[1] > -0.5) == (query[1] > -0.5))) / (rows.total_weight() + 2.0 * extra);
        let categorical = count(&|x| f64::from(x[2] == query[2])) / (rows.total_weight() + 5.0 * extra);
        let cell = |j: usize| query[j] * (count(&|x| x[j]) / (count(&|x| x[3]) + count(&|x| x[4]))).ln();
        gaussian + bernoulli.ln() + categorical.ln() + cell(3) + cell(4)
    });
}

#[test]
fn least_squares_picks_the_shortest_of_equal_fits() {
    let (x, y) = ([1.0, 2.0, 2.0, 4.0, 4.0, 8.0], [6.0, 11.0, 21.0]);
    assert_close(&estimates(&Learner::least_squares().fit(&numbers(&x, &y)).unwrap()), &[1.0, 1.0, 2.0], 1e-13, "tall");
    // The shortest exact fit is Xᵀ·(X·Xᵀ)⁻¹·y, whether or not a row repeats.
    let wide = Sample::new(Kind::Numbers(1), [12, 40], 1.0, 3);
    let (dual, _) = solve(&square(12, |a, b| dot(&wide.x[a], &wide.x[b])), &wide.y.concat()).unwrap();
    let expected: Vec<f64> = (0..40).map(|j| wide.x.iter().zip(&dual).map(|(x, dual)| x[j] * dual).sum()).collect();
    for rows in [12, 15, 60] {
        let data = wide.select((0..rows).map(|i| i % 12)).data(Layout::Rows);
        let model = Learner::least_squares().intercept(false).fit(&data).unwrap();
        assert_close(&estimates(&model)[1..], &expected, 1e-10, rows);
    }
}

#[test]
fn least_squares_recovers_a_polynomial_however_bad_its_condition() {
    // Whole numbers under 2⁵³, so that the rows are exact. The degrees pass from the Gram matrix to QR.
    for degree in 1..=9 {
        let x: Vec<f64> = (0..9000).flat_map(|i| (1..=degree).map(move |k| f64::from(i % 21 + 5).powi(k))).collect();
        let y: Vec<f64> = x.chunks(degree as usize).map(|x| 1.0 + x.iter().sum::<f64>()).collect();
        let found = estimates(&Learner::least_squares().fit(&numbers(&x, &y)).unwrap());
        assert!(digits(&found[1..], &vec![1.0; degree as usize]) > 7.0, "{found:?}");
    }
}

#[test]
fn each_output_is_fitted_as_if_alone() {
    for (learner, shape) in [
        (Learner::ridge(0.1), [80, 5]),
        (Learner::ridge(0.1), [20, 50]),
        (Learner::lasso(0.1), [80, 5]),
        (Learner::lasso(0.1), [30, 250]),
        (Learner::quantile(0.3), [81, 5]),
        (Learner::poisson(), [80, 5]),
    ] {
        let mut all = Sample::new(Kind::Numbers(3), shape, 1.0, 4);
        all.y.iter_mut().flatten().for_each(|y| *y = y.abs());
        let fit = |sample: &Sample| estimates(&learner.fit(&sample.data(Layout::Rows)).unwrap());
        let alone = |k: usize| fit(&Sample { y: all.y.iter().map(|y| vec![y[k]]).collect(), ..all.clone() });
        assert_close(&fit(&all), &(0..3).flat_map(alone).collect::<Vec<_>>(), 1e-9, &learner);
    }
}

#[test]
fn leave_one_out_equals_refitting_without_each_row() {
    let ridges = [1e-4, 0.03, 5.0];
    for (shape, intercept) in
        [[40, 6], [12, 10], [12, 11], [15, 40], [100, 130]].into_iter().flat_map(|s| [(s, true), (s, false)])
    {
        let sample = Sample::new(Kind::Numbers(2), shape, 0.8, 5).weighted(&[0.5, 1.0, 3.0]);
        let sample = sample.mapped(|j, x| if j == 1 { 100.0 * x } else { x });
        let (mut residuals, mut errors) = (vec![], [0.0; 3]);
        for (out, share) in sample.shares().into_iter().enumerate() {
            let rest = sample.select((0..shape[0]).filter(|&i| i != out)).data(Layout::Rows);
            for (ridge, error) in ridges.iter().zip(&mut errors) {
                // The penalty stays the same against the sum of the losses.
                let model = Learner::ridge(ridge / (1.0 - share)).intercept(intercept).fit(&rest).unwrap();
                for (y, answer) in sample.y[out].iter().zip(answers(&model, &matrix(&sample.x[out], shape[1]))) {
                    residuals.push(y - answer);
                    *error += share * (y - answer).powi(2);
                }
            }
        }
        let best = (0..3).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap();
        for layout in [Layout::Rows, Layout::Sparse] {
            let (data, case) = (sample.data(layout), (shape, intercept, layout));
            assert_close(
                &LeaveOneOut::compute(&Dataset::new(data.clone()), &ridges, intercept, true).unwrap().residuals,
                &residuals,
                1e-7,
                case,
            );
            let fit = |learner: Learner| estimates(&learner.intercept(intercept).fit(&data).unwrap());
            assert_close(&fit(Learner::ridge_leave_one_out(&ridges)), &fit(Learner::ridge(ridges[best])), 1e-9, case);
        }
    }
}

fn standard_errors(learner: Learner, data: &minrisk::Data) -> Option<Vec<f64>> {
    learner.standard_errors(true).fit(data).unwrap().coefficients().iter().map(|found| found.std_error).collect()
}

#[test]
fn standard_errors_come_from_the_inverse_information() {
    for (learner, kind) in [
        (Learner::least_squares(), Kind::Numbers(1)),
        (Learner::logistic(), Kind::Classes(2)),
        (Learner::poisson(), Kind::Counts),
    ] {
        let sample = Sample::new(kind, [300, 4], 0.9, 6).weighted(&[1.0, 2.0]).mapped(|j, x| x + j as f64);
        let (data, weights) = (sample.data(Layout::Rows), sample.weights.as_ref().unwrap());
        let (w, rows) = (estimates(&learner.fit(&data).unwrap()), sample.x.iter().map(|x| [&[1.0], &x[..]].concat()));
        let rows: Vec<Vec<f64>> = rows.collect();
        let squares: Vec<f64> = rows.iter().zip(&sample.y).map(|(x, y)| (y[0] - dot(x, &w)).powi(2)).collect();
        let curvature = |score: f64| match kind {
            Kind::Numbers(_) => (sample.total_weight() - 5.0) / dot(&squares, weights),
            Kind::Classes(_) => score.exp() / (1.0 + score.exp()).powi(2),
            Kind::Counts => score.exp(),
        };
        let information = square(5, |a, b| {
            rows.iter().zip(weights).map(|(x, count)| count * curvature(dot(x, &w)) * x[a] * x[b]).sum()
        });
        let unit = square(5, |a, b| f64::from(a == b));
        let expected: Vec<f64> = (0..5).map(|j| solve(&information, &unit[j]).unwrap().0[j].sqrt()).collect();
        assert!(digits(&standard_errors(learner.clone(), &data).unwrap(), &expected) > 9.0, "{kind:?}");
        assert_eq!(standard_errors(learner.penalty(0.1), &data), None);
    }
}

#[test]
fn softmax_standard_errors_are_those_of_centred_log_counts() {
    let counts = [[4.0, 9.0, 5.0], [7.0, 2.0, 6.0]];
    let data = classes(&[0.0, 0.0, 0.0, 1.0, 1.0, 1.0], &[0, 1, 2, 0, 1, 2]).weights(counts.concat()).unwrap();
    // ln nₖ has the variance 1/nₖ.
    let variance =
        |x: usize, class| (0..3).map(|k| (f64::from(k == class) - 1.0 / 3.0).powi(2) / counts[x][k]).sum::<f64>();
    let expected: Vec<f64> =
        (0..3).flat_map(|k| [variance(0, k), variance(0, k) + variance(1, k)].map(f64::sqrt)).collect();
    assert_close(&standard_errors(Learner::logistic(), &data).unwrap(), &expected, 1e-8, "softmax");
}

#[test]
fn coefficients_that_the_rows_do_not_settle_have_no_standard_errors() {
    for (learner, kind) in [(Learner::least_squares(), Kind::Numbers(1)), (Learner::logistic(), Kind::Classes(3))] {
        let mut sample = Sample::new(kind, [200, 2], 1.0, 7);
        sample.x.iter_mut().for_each(|x| x.push(x[0] + x[1]));
        assert_eq!(standard_errors(learner, &sample.data(Layout::Rows)), None);
    }
    assert_eq!(standard_errors(Learner::least_squares(), &numbers(&[0.0, 1.0], &[3.0, 5.0])), None);
}
