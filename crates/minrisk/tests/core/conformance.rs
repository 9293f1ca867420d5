//! What every model promises, under every penalty.

use minrisk::{Data, Datafit, Distribution, Learner, Matrix, Metric, Model, Threads, TreeLoss};

use crate::{
    sample::{Kind, Layout, Sample, laid_out},
    support::{answers, assert_close, assert_refused, bits, matrix},
};

/// ln cosh of the residual: a training loss that the crate does not know.
pub struct LogCosh;

impl Datafit for LogCosh {
    fn value(&self, y: f64, score: f64) -> f64 {
        (score - y).abs() + ((1.0 + (-2.0 * (score - y).abs()).exp()) / 2.0).ln()
    }

    fn slope(&self, y: f64, score: f64) -> f64 {
        (score - y).tanh()
    }

    fn curvature(&self, y: f64, score: f64) -> f64 {
        1.0 - (score - y).tanh().powi(2)
    }
}

const COLUMNS: usize = 6;

pub struct Case {
    pub name: String,
    pub learner: Learner,
    kind: Kind,
    /// Whether its inputs are counts.
    whole: bool,
}

impl Case {
    pub fn sample(&self, rows: usize, seed: u64) -> Sample {
        self.sample_of([rows, COLUMNS], 0.7, seed)
    }

    fn sample_of(&self, shape: [usize; 2], density: f64, seed: u64) -> Sample {
        let sample = Sample::new(self.kind, shape, density, seed);
        if self.whole { sample.mapped(|_, x| x.abs().round().min(3.0)) } else { sample }
    }

    pub fn fit(&self, data: &Data) -> Model {
        self.learner.fit(data).unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    /// Trees take NaN for a missing value, and in partitions cut their bins from a sample.
    pub fn is_trees(&self) -> bool {
        self.name.starts_with("trees")
    }

    fn queries(&self) -> Matrix<'static> {
        laid_out(&self.sample(40, 99).x, Layout::Rows)
    }

    /// Solvers stop at a gap of 10⁻¹⁴, which leaves half as many digits.
    #[track_caller]
    fn assert_alike(&self, a: &Data, b: &Data) {
        assert_close(
            &answers(&self.fit(a), &self.queries()),
            &answers(&self.fit(b), &self.queries()),
            1e-6,
            &self.name,
        );
    }
}

pub fn cases() -> Vec<Case> {
    use Distribution::{Bernoulli, Categorical, Gaussian, Multinomial};
    use Kind::{Classes, Counts, Numbers};
    let mut all = vec![];
    let mut add = |name: &str, learner: Learner, kinds: &[Kind], whole: bool| {
        let case = |&kind: &Kind| Case { name: format!("{name} on {kind:?}"), learner: learner.clone(), kind, whole };
        all.extend(kinds.iter().map(case));
    };
    for (name, learner, kinds) in [
        ("squares", Learner::least_squares(), &[Numbers(1), Numbers(2), Classes(3)][..]),
        ("logistic", Learner::logistic(), &[Classes(2), Classes(3)]),
        ("poisson", Learner::poisson(), &[Counts]),
        ("custom", Learner::custom(LogCosh), &[Numbers(1)]),
    ] {
        let penalised = learner.clone().penalty(0.02);
        add(name, learner.clone(), kinds, false);
        add(&format!("{name}, L2"), penalised.clone(), kinds, false);
        add(&format!("{name}, L1"), penalised.clone().l1_ratio(1.0), kinds, false);
        add(&format!("{name}, elastic net"), penalised.clone().l1_ratio(0.5), kinds, false);
        add(&format!("{name}, positive"), penalised.positive(true), kinds, false);
        add(&format!("{name}, no intercept"), learner.intercept(false), kinds, false);
    }
    add("leave-one-out", Learner::ridge_leave_one_out(&[1e-3, 0.1, 10.0]), &[Numbers(2), Classes(2)], false);
    add("median", Learner::quantile(0.5), &[Numbers(1), Numbers(2)], false);
    add("quantile, L1", Learner::quantile(0.83).penalty(0.02), &[Numbers(1)], false);
    add("quantile, no intercept", Learner::quantile(0.3).intercept(false), &[Numbers(1)], false);
    for (name, learner) in [("lda", Learner::lda()), ("qda", Learner::qda())] {
        add(name, learner.clone(), &[Classes(2), Classes(3)], false);
        add(&format!("{name}, shrunk"), learner.clone().shrinkage(0.3).priors(&[0.5, 0.2, 0.3]), &[Classes(3)], false);
        add(&format!("{name}, Ledoit and Wolf"), learner.automatic_shrinkage(), &[Classes(3)], false);
    }
    let mixed = [Gaussian, Multinomial, Categorical(0), Bernoulli(0.5), Multinomial, Bernoulli(-1.0)];
    for kinds in [&[Gaussian][..], &[Multinomial], &[Bernoulli(0.0)], &[Categorical(4)], &mixed] {
        add(&format!("naive Bayes {kinds:?}"), Learner::naive_bayes(kinds), &[Classes(3)], kinds != [Gaussian]);
    }
    for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Cosine] {
        let learner = Learner::knn(5).metric(metric).by_distance(metric != Metric::Euclidean);
        add(&format!("knn {metric:?}"), learner, &[Numbers(2), Classes(3)], false);
    }
    // A leaf counts rows and not weights, so its limit is lifted for weights to equal copies.
    let (boosting, forest) =
        (Learner::boosting().trees(3).leaves(6).leaf_rows(1), Learner::forest().trees(2).leaves(12));
    add("trees, boosted", boosting.clone(), &[Numbers(1), Classes(2), Classes(3)], false);
    add("trees, sampled", boosting.clone().row_share(0.7).feature_share(0.5), &[Numbers(4)], false);
    add("trees, Poisson", boosting.clone().training_loss(TreeLoss::poisson()).categories(&[1]), &[Counts], true);
    add("trees, median", boosting.clone().training_loss(TreeLoss::quantile(0.5)), &[Numbers(2)], false);
    add("trees, custom", boosting.training_loss(TreeLoss::custom(LogCosh)).leaf_penalty(1.0), &[Numbers(1)], false);
    add("trees, forest", forest.feature_share(0.5), &[Numbers(2), Classes(3)], false);
    all
}

#[test]
fn a_weight_of_n_equals_n_copies() {
    // A neighbour's weight scales its vote, and leave-one-out leaves a row out with all its weight.
    for case in cases().iter().filter(|case| !case.name.starts_with("knn") && !case.name.starts_with("leave")) {
        let weighted = case.sample(151, 1).weighted(&[1.0, 2.0, 5.0]);
        let copies = weighted.select((0..151).flat_map(|i| vec![i; weighted.weight(i) as usize]));
        case.assert_alike(&weighted.data(Layout::Rows), &Sample { weights: None, ..copies }.data(Layout::Rows));
    }
}

#[test]
fn a_weight_of_zero_equals_a_removed_row() {
    for case in cases() {
        let mut all = case.sample(201, 2).weighted(&[0.0, 1.0, 1.0]);
        let kept = Sample { weights: None, ..all.select((0..201).filter(|&i| all.weight(i) > 0.0)) };
        let removed = (0..201).find(|&i| all.weight(i) == 0.0).unwrap();
        all.x[removed].fill(1e9);
        case.assert_alike(&all.data(Layout::Rows), &kept.data(Layout::Rows));
    }
}

#[test]
fn dense_layouts_and_precisions_give_the_same_bits() {
    for case in cases() {
        let (sample, queries) = (case.sample(151, 3), case.sample(40, 4).x);
        let outcome = |layout| bits(&answers(&case.fit(&sample.data(layout)), &laid_out(&queries, layout)));
        for layout in [Layout::Columns, Layout::RowsF32, Layout::ColumnsF32] {
            assert!(outcome(layout) == outcome(Layout::Rows), "{}, {layout:?}", case.name);
        }
    }
}

#[test]
fn sparse_equals_dense() {
    // Only the second shape is sparse enough for the sparse kernels.
    for (shape, density) in [([151, COLUMNS], 0.7), ([901, 30], 0.12)] {
        for case in cases().iter().filter(|case| shape[1] == COLUMNS || !case.name.contains("[Gaussian, ")) {
            let (sample, queries) = (case.sample_of(shape, density, 5), case.sample_of([40, shape[1]], density, 6).x);
            let outcome = |train, test| answers(&case.fit(&sample.data(train)), &laid_out(&queries, test));
            let dense = outcome(Layout::Rows, Layout::Rows);
            for layouts in [
                (Layout::Sparse, Layout::Rows),
                (Layout::Rows, Layout::Sparse),
                (Layout::SparseColumns, Layout::SparseF32),
                (Layout::SparseF32, Layout::SparseColumns),
            ] {
                assert_close(&outcome(layouts.0, layouts.1), &dense, 1e-6, (&case.name, shape, layouts));
            }
        }
    }
}

#[test]
fn a_loaded_model_gives_the_same_bits() {
    for case in cases() {
        for layout in [Layout::Rows, Layout::ColumnsF32, Layout::Sparse] {
            let model = case.fit(&case.sample(151, 7).weighted(&[0.5, 1.0]).data(layout));
            let loaded = Model::from_bytes(&model.to_bytes()).unwrap_or_else(|error| panic!("{}: {error}", case.name));
            assert!(
                bits(&answers(&loaded, &case.queries())) == bits(&answers(&model, &case.queries())),
                "{}",
                case.name
            );
            assert!(loaded.to_bytes() == model.to_bytes(), "{}", case.name);
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for case in cases() {
        // Every pass over so many rows is cut into blocks.
        let sample = case.sample(if case.name.starts_with("knn") { 9000 } else { 45_000 }, 8).weighted(&[0.3, 1.0]);
        let (data, queries) = (sample.data(Layout::Rows), laid_out(&sample.x, Layout::Rows));
        let outcome = |threads| {
            Threads::new(threads).run(|| {
                let model = case.fit(&data);
                (model.to_bytes(), bits(&answers(&model, &queries)))
            })
        };
        let alone = outcome(1);
        assert!(outcome(2) == alone && outcome(5) == alone, "{}", case.name);
    }
}

#[test]
fn a_row_gets_the_same_bits_alone_and_in_a_batch() {
    for case in cases() {
        let (model, queries) = (case.fit(&case.sample(151, 9).data(Layout::Rows)), case.sample(250, 10).x);
        let alone: Vec<f64> = queries.iter().flat_map(|row| answers(&model, &matrix(row, COLUMNS))).collect();
        assert!(bits(&alone) == bits(&answers(&model, &laid_out(&queries, Layout::Rows))), "{}", case.name);
        assert!(answers(&model, &matrix(&[], COLUMNS)).is_empty(), "{}", case.name);
    }
}

#[test]
fn probabilities_sum_to_one_and_a_class_without_rows_gets_none() {
    for case in cases().iter().filter(|case| case.kind == Kind::Classes(3)) {
        for absent in 0..3 {
            let all = case.sample(201, 11);
            let model = case.fit(&all.select((0..201).filter(|&i| all.y[i][0] != absent as f64)).data(Layout::Rows));
            let p = answers(&Model::from_bytes(&model.to_bytes()).unwrap(), &case.queries());
            for row in p.chunks(3) {
                assert_close(&[row.iter().sum(), row[absent]], &[1.0, 0.0], 1e-14, (&case.name, absent));
            }
        }
    }
}

#[test]
fn values_that_are_not_finite_are_refused_with_their_place() {
    for case in cases() {
        let model = case.fit(&case.sample(151, 12).data(Layout::Rows));
        for (value, word) in [(f64::NAN, "NaN"), (f64::INFINITY, "infinity"), (f64::NEG_INFINITY, "infinity")] {
            if value.is_nan() && case.is_trees() {
                continue;
            }
            for (layout, row) in [(Layout::Rows, 0), (Layout::ColumnsF32, 150), (Layout::Sparse, 77)] {
                let (mut sample, place) = (case.sample(151, 12), format!("row {row}, column 3"));
                sample.x[row][3] = value;
                println!("{}, {value}, {layout:?}", case.name);
                assert_refused(case.learner.fit(&sample.data(layout)), &[word, &place]);
                assert_refused(model.predict(&laid_out(&sample.x, layout)), &[word, &place]);
            }
        }
    }
    assert_refused(Data::numbers(matrix(&[1.0, 2.0], 1), &[1.0, f64::NAN]), &["row 1", "NaN"]);
}

#[test]
fn wrong_shapes_are_refused() {
    for case in cases() {
        let model = case.fit(&case.sample(151, 13).data(Layout::Rows));
        assert_refused(model.predict(&matrix(&[1.0; 5], 5)), &["5 columns", "has 6"]);
        assert_refused(model.predict(&matrix(&[1.0; 7], 7)), &["7 columns", "has 6"]);
    }
    assert_refused(Matrix::by_rows(&[1.0; 5], 2), &["5 values", "2 columns"]);
    assert_refused(Matrix::by_columns(&[1.0; 5], 0), &["column"]);
    assert_refused(Matrix::sparse_rows(&[0, 1], &[2], &[1.0], 2), &["index"]);
    assert_refused(Matrix::sparse_rows(&[0, 2, 1], &[0, 1], &[1.0, 1.0], 2), &["starts"]);
    assert_refused(Matrix::sparse_rows(&[0, 2], &[0, 1], &[1.0], 2), &["2 indices", "1 values"]);
    assert_refused(Data::numbers(matrix(&[1.0; 3], 1), &[1.0; 4]), &["3 rows", "4 targets"]);
    assert_refused(Data::classes(matrix(&[1.0; 3], 1), &["a", "b"]), &["3 rows", "2 targets"]);
    assert_refused(Data::one_hot(matrix(&[1.0; 2], 1), &[1.0, 0.0, 1.0, 1.0]), &["row 1"]);
    assert_refused(Data::coded(matrix(&[1.0; 2], 1), &[0, 1], vec!["a".into(); 2]), &["\"a\"", "twice"]);
}

#[test]
fn settings_that_cannot_hold_are_refused() {
    let [numbers, classes] =
        [Kind::Numbers(1), Kind::Classes(3)].map(|kind| Sample::new(kind, [50, 2], 1.0, 14).data(Layout::Rows));
    let gaussian = Learner::naive_bayes(&[Distribution::Gaussian]);
    for (learner, data, word) in [
        (Learner::ridge(-1.0), &numbers, "penalty"),
        (Learner::ridge(f64::NAN), &numbers, "penalty"),
        (Learner::ridge_leave_one_out(&[]), &numbers, "penalties"),
        (Learner::lasso(1.0).l1_ratio(2.0), &numbers, "ratio"),
        (Learner::quantile(1.0), &numbers, "quantile"),
        (Learner::quantile(0.5), &classes, "class"),
        (Learner::poisson(), &numbers, "negative"),
        (Learner::logistic(), &numbers, "number"),
        (Learner::custom(LogCosh), &classes, "two classes"),
        (Learner::lda().shrinkage(1.5), &classes, "shrinkage"),
        (Learner::lda().penalty(1.0), &classes, "`penalty`"),
        (Learner::qda().priors(&[0.5, 0.5]), &classes, "priors"),
        (gaussian.clone().smoothing(-1.0, 0.0), &classes, "smoothing"),
        (gaussian.clone().smoothing(f64::INFINITY, 0.0), &classes, "smoothing"),
        (gaussian.smoothing(0.0, f64::INFINITY), &classes, "smoothing"),
        (Learner::naive_bayes(&[Distribution::Bernoulli(f64::NAN)]), &classes, "threshold"),
        (Learner::naive_bayes(&[Distribution::Multinomial]), &classes, "Negative"),
        (Learner::naive_bayes(&[Distribution::Gaussian; 3]), &classes, "3 kinds"),
    ] {
        assert_refused(learner.fit(data), &[word]);
    }
}

#[test]
fn tiny_and_degenerate_samples_give_a_usable_model_or_an_error() {
    for case in cases() {
        for (rows, seed) in [1, 2, 3, 4, 7].into_iter().flat_map(|rows| [(rows, 0), (rows, 1)]) {
            let sample = case.sample(rows, seed);
            let mut same_target = sample.clone();
            same_target.y.fill(vec![1.0; sample.y[0].len()]);
            for sample in [sample.clone().mapped(|_, _| 0.0), sample.clone().mapped(|_, _| 3.0), same_target, sample] {
                let Ok(model) = case.learner.fit(&sample.data(Layout::Rows)) else { continue };
                let loaded =
                    Model::from_bytes(&model.to_bytes()).unwrap_or_else(|error| panic!("{}: {error}", case.name));
                let found = answers(&loaded, &laid_out(&sample.x, Layout::Rows));
                assert!(found.iter().all(|answer| answer.is_finite()), "{}, {rows} rows", case.name);
            }
        }
    }
}
