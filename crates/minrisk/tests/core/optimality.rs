//! Linear fits meet the conditions for a minimum, on shapes that reach each solver.

use minrisk::{Learner, Model};

use crate::{
    conformance::LogCosh,
    sample::{Kind, Layout, Sample},
    support::{Random, assert_close, dot, estimates, softmax, solve},
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Training {
    Squares,
    Logistic,
    /// So many classes.
    Softmax(usize),
    Poisson,
    LogCosh,
}

use Training::{Logistic, Poisson, Softmax, Squares};

const ALL: [Training; 5] = [Squares, Logistic, Softmax(4), Poisson, Training::LogCosh];

#[derive(Clone, Copy, Debug)]
struct Penalty {
    l1: f64,
    l2: f64,
    positive: bool,
    intercept: bool,
}

const NONE: Penalty = Penalty { l1: 0.0, l2: 0.0, positive: false, intercept: true };

/// Each kind of penalty, at this strength.
fn penalties(size: f64) -> [Penalty; 5] {
    [
        Penalty { l2: size, ..NONE },
        Penalty { l2: size, intercept: false, ..NONE },
        Penalty { l1: size, ..NONE },
        Penalty { l1: size / 2.0, l2: size / 2.0, intercept: false, ..NONE },
        Penalty { l2: size, positive: true, ..NONE },
    ]
}

impl Training {
    fn sample(self, shape: [usize; 2], density: f64, seed: u64) -> Sample {
        let kind = match self {
            Squares | Self::LogCosh => Kind::Numbers(1),
            Logistic => Kind::Classes(2),
            Softmax(classes) => Kind::Classes(classes),
            Poisson => Kind::Counts,
        };
        Sample::new(kind, shape, density, seed)
    }

    fn learner(self, Penalty { l1, l2, positive, intercept }: Penalty) -> Learner {
        let learner = match self {
            Squares => Learner::least_squares(),
            Logistic | Softmax(_) => Learner::logistic(),
            Poisson => Learner::poisson(),
            Self::LogCosh => Learner::custom(LogCosh),
        };
        let ratio = if l1 > 0.0 { l1 / (l1 + l2) } else { 0.0 };
        learner.penalty(l1 + l2).l1_ratio(ratio).positive(positive).intercept(intercept)
    }

    /// The derivative of a row's loss by each score.
    fn slopes(self, y: f64, scores: &[f64]) -> Vec<f64> {
        match self {
            Squares => vec![scores[0] - y],
            Logistic => vec![1.0 / (1.0 + (-scores[0]).exp()) - y],
            Softmax(_) => (0..).zip(softmax(scores)).map(|(class, p)| p - f64::from(f64::from(class) == y)).collect(),
            Poisson => vec![scores[0].exp() - y],
            Self::LogCosh => vec![(scores[0] - y).tanh()],
        }
    }

    /// The conditions of Karush, Kuhn and Tucker hold to a millionth of each column's size.
    fn assert_minimum(self, model: &Model, sample: &Sample, penalty: Penalty) {
        let (d, w) = (sample.x[0].len(), estimates(model));
        let case = format!("{self:?} on {} by {d} with {penalty:?}", sample.x.len());
        assert_eq!(model.warnings(), [], "{case}");
        let (mut gradient, mut squares) = (vec![0.0; w.len()], vec![0.0; d + 1]);
        for ((x, y), share) in sample.x.iter().zip(&sample.y).zip(sample.shares()) {
            let stored: Vec<(usize, f64)> =
                [1.0].iter().chain(x).copied().enumerate().filter(|(_, x)| *x != 0.0).collect();
            let scores: Vec<f64> = w.chunks(d + 1).map(|w| stored.iter().map(|&(j, x)| w[j] * x).sum()).collect();
            for (gradient, slope) in gradient.chunks_mut(d + 1).zip(self.slopes(y[0], &scores)) {
                stored.iter().for_each(|&(j, x)| gradient[j] += share * slope * x);
            }
            stored.iter().for_each(|&(j, x)| squares[j] += share * x * x);
        }
        for (at, (&w, slope)) in w.iter().zip(gradient).enumerate() {
            let (j, Penalty { l1, l2, positive, intercept }) = (at % (d + 1), penalty);
            let excess = match j {
                0 if intercept => slope.abs(),
                0 => w.abs(),
                _ if positive && w < 0.0 => f64::INFINITY,
                _ if w != 0.0 => (slope + l2 * w + l1 * w.signum()).abs(),
                _ if positive => -slope - l1,
                _ => slope.abs() - l1,
            };
            assert!(excess <= 1e-6 * (squares[j] + l2).sqrt(), "{case}: coefficient {at}, {w}, is {excess:e} off");
        }
    }

    fn check(self, sample: &Sample, layout: Layout, penalties: &[Penalty]) {
        let data = sample.data(layout);
        for &penalty in penalties {
            self.assert_minimum(&self.learner(penalty).fit(&data).unwrap(), sample, penalty);
        }
    }
}

#[test]
fn small_problems_of_many_shapes() {
    let mut random = Random::new(1);
    for seed in 0..200 {
        let (training, shape) = (random.pick(&ALL), [5 + random.below(80), 1 + random.below(40)]);
        let sample = training.sample(shape, random.pick(&[1.0, 0.5, 0.1]), seed).weighted(&[0.1, 1.0, 4.0]);
        let layout = random.pick(&[Layout::Rows, Layout::Columns, Layout::Sparse]);
        training.check(&sample, layout, &penalties(random.pick(&[1e-4, 1e-2, 1.0])));
    }
}

#[test]
fn tall_problems_without_a_penalty() {
    for training in ALL {
        let unpenalised = [NONE, Penalty { intercept: false, ..NONE }, Penalty { positive: true, ..NONE }];
        training.check(&training.sample([600, 9], 1.0, 2), Layout::Rows, &unpenalised);
        training.check(&training.sample([3000, 40], 0.1, 3).weighted(&[0.5, 2.0]), Layout::Sparse, &unpenalised);
    }
}

#[test]
fn columns_of_unlike_scale_and_columns_that_repeat() {
    for training in ALL {
        let scaled = training.sample([400, 8], 1.0, 4).mapped(|j, x| (x + 30.0) * [1e-5, 1.0, 1e5][j % 3]);
        let mut repeated = training.sample([400, 5], 1.0, 5);
        repeated.x.iter_mut().for_each(|x| x.extend([x[0], x[1] - x[2], 7.0, 0.0]));
        for sample in [scaled, repeated] {
            training.check(&sample, Layout::Rows, &[&penalties(1e-3)[..], &[NONE]].concat());
        }
    }
}

#[test]
fn rows_enough_to_start_from_a_sample() {
    for training in [Logistic, Softmax(3), Poisson, Training::LogCosh] {
        let mut sample = training.sample([40_000, 6], 1.0, 6).weighted(&[1.0, 3.0]);
        training.check(&sample, Layout::Rows, &[NONE, penalties(1e-4)[0]]);
        // A column so rare that the sample misses it, or finds it separating.
        sample.x.iter_mut().enumerate().for_each(|(i, x)| x[5] = f64::from(i % 1999 == 7));
        training.check(&sample, Layout::Rows, &[NONE, penalties(1e-7)[0]]);
    }
}

#[test]
fn columns_enough_to_estimate_the_hessian_from_a_sample() {
    for training in [Logistic, Softmax(3), Poisson] {
        let mut sample = training.sample([9000, 90], 1.0, 7);
        sample.x.iter_mut().enumerate().for_each(|(i, x)| x[5] = f64::from(i % 499 == 7));
        training.check(&sample, Layout::Rows, &[NONE, penalties(1e-4)[0]]);
    }
}

#[test]
fn classes_enough_for_a_hessian_in_blocks() {
    let sample = Softmax(12).sample([1500, 30], 1.0, 8);
    Softmax(12).check(&sample, Layout::Rows, &penalties(1e-3));
    Softmax(26).check(&Softmax(26).sample([6000, 58], 1.0, 9), Layout::Rows, &[NONE]);
}

#[test]
fn wide_dense_problems_by_the_rows_products_or_working_sets() {
    for training in ALL {
        training.check(&training.sample([60, 450], 1.0, 10).weighted(&[1.0, 2.0]), Layout::Rows, &penalties(0.02));
    }
}

#[test]
fn supports_larger_than_the_first_working_set() {
    for training in [Squares, Logistic, Softmax(3)] {
        let (sample, penalty) = (training.sample([500, 520], 0.3, 11), Penalty { l1: 2e-3, ..NONE });
        let model = training.learner(penalty).fit(&sample.data(Layout::Rows)).unwrap();
        training.assert_minimum(&model, &sample, penalty);
        assert!(estimates(&model).iter().filter(|&&w| w != 0.0).count() > 200);
    }
}

#[test]
fn wide_sparse_problems_by_a_diagonal_hessian_or_working_sets() {
    for training in ALL {
        // One column is full and far from 0, so that it is centred among sparse ones.
        let mut sample = training.sample([900, 2500], 0.004, 12);
        sample.x.iter_mut().enumerate().for_each(|(i, x)| x[9] = 20.0 + (i as f64).sin());
        training.check(&sample, Layout::Sparse, &penalties(2e-3));
    }
}

#[test]
fn every_fit_of_a_path_is_a_minimum() {
    for (training, shape) in ALL.into_iter().flat_map(|training| [(training, [300, 10]), (training, [50, 230])]) {
        let sample = training.sample(shape, 1.0, 13);
        for kind in [0, 2, 3] {
            let path = [10.0, 0.1, 0.03, 0.01].map(|size| penalties(size)[kind]);
            let first = training.learner(path[0]);
            let learners = path.map(|penalty| first.clone().penalty(penalty.l1 + penalty.l2));
            let models = Learner::fit_path(&learners, &sample.data(Layout::Rows)).unwrap();
            assert_eq!(models.len(), path.len());
            models.iter().zip(path).for_each(|(model, penalty)| training.assert_minimum(model, &sample, penalty));
        }
    }
}

#[test]
fn too_few_iterations_give_a_warning() {
    let data = Logistic.sample([300, 10], 1.0, 14).data(Layout::Rows);
    for penalty in penalties(1e-3) {
        let model = Logistic.learner(penalty).iterations(1).fit(&data).unwrap();
        assert_eq!(model.warnings(), [minrisk::Warning::NotConverged]);
    }
}

/// The quantile objective as Σ pinball(y − a·w): the rows times their shares, and ±l1·eⱼ for each coefficient.
fn pinball_rows(sample: &Sample, l1: f64) -> Vec<(Vec<f64>, f64)> {
    let (d, rows) = (sample.x[0].len(), sample.x.iter().zip(&sample.y).zip(sample.shares()));
    let own = rows.map(|((x, y), share)| ([1.0].iter().chain(x).map(|x| x * share).collect(), y[0] * share));
    let axis = |j: usize, size: f64| ((0..=d).map(|k| f64::from(k == j) * size).collect(), 0.0);
    own.chain((1..=d).filter(|_| l1 > 0.0).flat_map(|j| [axis(j, l1), axis(j, -l1)])).collect()
}

fn pinball(rows: &[(Vec<f64>, f64)], level: f64, w: &[f64]) -> f64 {
    rows.iter().map(|(a, y)| y - dot(a, w)).map(|r| (level * r).max((level - 1.0) * r)).sum()
}

fn fit_quantile(sample: &Sample, layout: Layout, level: f64, l1: f64) -> Vec<f64> {
    let model = Learner::quantile(level).penalty(l1).fit(&sample.data(layout)).unwrap();
    assert_eq!(model.warnings(), [], "{} rows at {level}, {l1}", sample.x.len());
    estimates(&model)
}

/// The lowest objective of any plane through three rows, for two columns.
fn best_vertex(rows: &[(Vec<f64>, f64)], level: f64) -> f64 {
    let triples = (0..rows.len()).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    let planes = triples.filter_map(|three| solve(&three.map(|i| rows[i].0.clone()), &three.map(|i| rows[i].1)));
    planes.map(|(w, _)| pinball(rows, level, &w)).fold(f64::INFINITY, f64::min)
}

#[test]
fn quantile_fits_equal_the_best_vertex_even_with_ties() {
    let mut random = Random::new(15);
    for seed in 0..150 {
        let mut sample = Squares.sample([10 + random.below(12), 2], 1.0, seed).weighted(&[1.0, 1.0, 3.0]);
        if seed % 2 == 0 {
            sample = sample.mapped(|_, x| x.round());
            sample.y.iter_mut().for_each(|y| y[0] = y[0].round());
        }
        let (level, l1) = (random.pick(&[0.02, 0.25, 0.5, 0.9]), random.pick(&[0.0, 0.0, 0.03, 0.3]));
        let (rows, w) = (pinball_rows(&sample, l1), fit_quantile(&sample, Layout::Rows, level, l1));
        assert_close(&[pinball(&rows, level, &w)], &[best_vertex(&rows, level)], 1e-12, seed);
    }
}

#[test]
fn quantile_fits_to_many_tied_rows_equal_the_best_vertex() {
    let mut distinct = Squares.sample([24, 2], 1.0, 16).mapped(|_, x| x.round());
    distinct.y.iter_mut().for_each(|y| y[0] = y[0].round());
    let many = distinct.select((0..24 * 500).map(|i| i % 24));
    for (level, l1) in [(0.5, 0.0), (0.1, 0.0), (0.75, 0.05)] {
        let (rows, w) = (pinball_rows(&distinct, l1), fit_quantile(&many, Layout::Rows, level, l1));
        assert_close(&[pinball(&rows, level, &w)], &[best_vertex(&rows, level)], 1e-12, level);
    }
}

/// At a vertex, slopes in [level − 1, level] for the rows on the plane must balance all the others.
#[test]
fn quantile_fits_have_a_certificate_with_and_without_lumped_rows() {
    for (shape, density, layout) in
        [([400, 25], 1.0, Layout::Rows), ([20_000, 4], 1.0, Layout::Rows), ([30_000, 12], 0.15, Layout::Sparse)]
    {
        let mut sample = Squares.sample(shape, density, 17).weighted(&[0.2, 1.0, 5.0]);
        // Uneven noise with heavy tails misleads the first fit, so that some rows are lumped on the wrong side.
        sample.y.iter_mut().zip(&sample.x).for_each(|(y, x)| y[0] = y[0].powi(3) * (1.0 + x[0] * x[0]));
        for (level, l1) in [(0.5, 0.0), (0.01, 0.0), (0.9, 0.0), (0.5, 0.01)] {
            let (w, case) = (fit_quantile(&sample, layout, level, l1), (shape, level, l1));
            let (mut pull, mut on_plane) = (vec![0.0; w.len()], vec![]);
            for (a, y) in pinball_rows(&sample, 0.0) {
                match (y - dot(&a, &w)) / a[0] {
                    residual if residual.abs() < 1e-9 => on_plane.push(a),
                    residual => {
                        pull.iter_mut().zip(a).for_each(|(sum, a)| *sum += a * (level - f64::from(residual < 0.0)))
                    }
                }
            }
            let (free, zeros): (Vec<usize>, Vec<usize>) = (0..w.len()).partition(|&j| j == 0 || w[j] != 0.0);
            assert_eq!(on_plane.len(), free.len(), "{case:?}");
            let column = |j: usize| on_plane.iter().map(|a| a[j]).collect::<Vec<_>>();
            let wanted: Vec<f64> = free.iter().map(|&j| f64::from(j > 0) * l1 * w[j].signum() - pull[j]).collect();
            let (slopes, _) = solve(&free.iter().map(|&j| column(j)).collect::<Vec<_>>(), &wanted).unwrap();
            assert!(slopes.iter().all(|slope| (level - 1.0 - 1e-7..=level + 1e-7).contains(slope)), "{case:?}");
            assert!(zeros.iter().all(|&j| (pull[j] + dot(&column(j), &slopes)).abs() <= l1 + 1e-10), "{case:?}");
        }
    }
}
