"""Small inputs on which these models are easy to get wrong. The answers are closed forms or exact arithmetic."""

import multiprocessing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import LeaveOneOut
from threadpoolctl import threadpool_limits

import minrisk as mr

ALGORITHMS = ["auto", "brute", "kd_tree", "ball_tree"]
LAYOUTS = [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array]
# P(0) for unit variances, where the query is 1 from one mean and 3 from the other.
P_NEAR = 1 / (1 + np.exp(-4))


def column(*values):
    return np.array(values, float).reshape(-1, 1)


def columns(*values):
    return np.column_stack(values).astype(float)


def search(X, queries, k, **params):
    return mr.KNeighborsRegressor(k, **params).fit(X, np.zeros(X.shape[0])).kneighbors(queries)


def every_model():
    return [
        *(mr.LinearRegression(), mr.Ridge(), mr.RidgeCV(), mr.Lasso(0.01), mr.ElasticNet(0.01)),
        *(mr.QuantileRegressor(quantile=0.37, alpha=0.01), mr.PoissonRegressor(tol=1e-10)),
        *(mr.LogisticRegression(tol=1e-10), mr.LogisticRegressionCV(Cs=2, cv=2)),
        *(mr.GaussianNB(), mr.MultinomialNB(), mr.BernoulliNB(), mr.CategoricalNB(), mr.MixedNB({0: "categorical"})),
        *(mr.LinearDiscriminantAnalysis(), mr.QuadraticDiscriminantAnalysis(), mr.BayesDecision(mr.GaussianNB())),
        *(mr.KNeighborsClassifier(), mr.KNeighborsRegressor()),
    ]


def answers(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def name(model):
    return type(model).__name__


@pytest.mark.parametrize("batch", [1, 4000])
def test_float32_cancellation(batch):
    X = np.tile(30000 + column(0, 1, 3, 7), 64).astype(np.float32)
    distances, rows = search(X, np.full((batch, 64), 30002.5, np.float32), 2)
    assert (rows == [2, 1]).all()
    assert (distances == [4, 12]).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_neighbors_among_timestamps(algorithm):
    distances, rows = search(1.7e9 + column(0, 3, 7, 12), [[1.7e9 + 6]], 2, algorithm=algorithm)
    assert (rows.tolist(), distances.tolist()) == ([[2, 1]], [[1, 3]])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_tied_neighbors_go_to_the_lowest_row(algorithm, layout):
    assert search(layout(column(*[1, -1] * 40)), layout(column(0)), 3, algorithm=algorithm)[1].tolist() == [[0, 1, 2]]


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
@pytest.mark.parametrize("batch", [1, 3000])
def test_threads_do_not_change_neighbors(n_jobs, batch):
    X = np.ones((2000, 1))
    X[:300], X[[700, 1500]] = 2, 0.5
    model = mr.KNeighborsRegressor(n_jobs=n_jobs).fit(X, np.arange(2000))
    assert (model.predict(np.zeros((batch, 1))) == 620.6).all()


@pytest.mark.parametrize("model", every_model(), ids=name)
def test_threads_do_not_change_a_bit(model):
    rng = np.random.default_rng(0)
    X = rng.poisson(3, (20_000, 12)).astype(float)
    y = np.digitize(X[:, :4].sum(axis=1) + rng.normal(0, 3, len(X)), [10, 14])
    with threadpool_limits(1):
        alone = answers(clone(model).fit(X, y), X[:200])
    assert_array_equal(answers(clone(model).fit(X, y), X[:200]), alone)


def test_a_row_is_not_its_own_neighbor():
    distances, rows = search(column(5, 5, 5, 9), None, 1)
    assert distances.ravel().tolist() == [0, 0, 0, 4]
    assert rows.ravel().tolist() == [1, 0, 0, 0]


def test_more_neighbors_than_rows():
    with pytest.raises(ValueError, match=r"5 neighbours.* 3 training rows"):
        search(column(1, 2, 3), [[0]], 5)
    with pytest.raises(ValueError, match=r"5 neighbours.* 0 training rows"):
        search(np.empty((0, 1)), [[0]], 5)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_works():
    X = np.random.default_rng(0).normal(size=(3000, 5))
    model = mr.KNeighborsRegressor(n_jobs=2).fit(X, X[:, 0])
    parents = model.predict(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.predict, [X]).get(60), parents)


def test_rank_does_not_depend_on_units():
    x1, x2 = 1e7 * np.arange(1, 7), np.array([0, 1, 1, 0, 1, 0])
    model = mr.LinearRegression().fit(columns(x1, x2), 2 + x1 / 1e7 + 5 * x2)
    assert_allclose([model.intercept_, *model.coef_], [2, 1e-7, 5], rtol=1e-12)
    assert model.rank_ == 2


def test_large_offset_in_least_squares():
    X, y = 1.7e12 + 1000 * column(*range(6)), [3, 5, 7, 9, 11, 13]
    model = mr.LinearRegression().fit(X, y)
    assert_allclose([model.intercept_, *model.coef_], [-3399999997, 0.002], rtol=1e-14)
    assert_allclose(model.predict(X), y, rtol=1e-13)


def test_constant_column_whose_mean_rounds():
    model = mr.LinearRegression().fit(column(0.1, 0.1, 0.1), [1, 2, 4])
    assert model.coef_ == 0
    assert model.intercept_ == pytest.approx(7 / 3, rel=1e-15)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_sparse_and_dense_ridge(layout):
    X = columns(1e5 * np.array([0, 1, 0, 2, 0, 3, 0, 4]), [1, 0, 0, 1, 2, 0, 3, 0])
    model = mr.Ridge().fit(layout(X), [3, 1, 4, 1, 5, 9, 2, 6])
    assert_allclose([model.intercept_, *model.coef_], [3.0176817289, 8.0550098231e-6, -0.17092337918], rtol=1e-10)


@pytest.mark.parametrize("weights", [[1, -1, 1, 1], [0, 0, 0, 0]])
@pytest.mark.parametrize("model", every_model(), ids=name)
def test_bad_weights(model, weights):
    with pytest.raises(ValueError, match="weights"):
        model.fit(column(0, 1, 2, 3), [0, 0, 1, 1], sample_weight=weights)


def test_lasso_columns_that_enter_together():
    model = mr.Lasso(0.25).fit([[1, 1], [1, -1], [-1, 1], [-1, -1]], [2, 0, 0, -2])
    assert_allclose([model.intercept_, *model.coef_], [0, 0.75, 0.75], atol=1e-14)


def test_lasso_on_correlated_columns():
    u, v = np.array([1, 1, -1, -1]), np.array([1, -1, 1, -1])
    X = columns(u, u + v / 64)
    assert_allclose(mr.Lasso(1e-6).fit(X, X.sum(axis=1)).coef_, [0.999999, 1], rtol=2e-7)
    assert_allclose(mr.Lasso(1e-6, tol=1e-12).fit(X, X.sum(axis=1)).coef_, [0.999999, 1], rtol=1e-10)


@pytest.mark.parametrize(
    ("x_unit", "offset", "y_unit"), [(1, 0, 1), (1, 0, 1e-9), (1e-10, 0, 1), (1e15, 0, 1), (1, 1.7e9, 1)]
)
def test_median_does_not_depend_on_units(x_unit, offset, y_unit):
    X, y = column(*range(7)) * x_unit + offset, np.array([1, 3, 5, 40, 9, 11, 13]) * y_unit
    model = mr.QuantileRegressor(alpha=0).fit(X, y)
    assert_allclose(model.coef_, 2 * y_unit / x_unit, rtol=1e-12)
    assert_allclose(model.predict(X), (1 + 2 * np.arange(7)) * y_unit, rtol=1e-12)


def test_quantile_fit_is_a_vertex():
    X, y = column(*range(9)), np.array([2, 1, 7, 4, 12, 6, 20, 9, 15])
    model = mr.QuantileRegressor(quantile=0.8, alpha=0).fit(X, y)
    residuals = y - model.predict(X)
    assert_allclose([model.intercept_, *model.coef_], [2, 2.5], rtol=1e-14)
    assert np.maximum(0.8 * residuals, -0.2 * residuals).sum() == pytest.approx(9.4, rel=1e-14)
    assert ((residuals > 1e-13).sum(), (abs(residuals) <= 1e-13).sum()) == (1, 3)


@pytest.mark.parametrize(("tol", "accuracy"), [(1e-4, 1e-5), (1e-10, 1e-9)])
def test_large_offset_in_logistic_regression(tol, accuracy):
    X = 1.7e9 + column(*range(8))
    model = mr.LogisticRegression(tol=tol).fit(X, [0, 0, 1, 0, 1, 0, 1, 1])
    assert_allclose(model.coef_, 0.5068472857, rtol=accuracy)
    assert_allclose(model.predict_proba(X)[[0, -1], 1], [0.1450498732, 0.8549501268], rtol=accuracy)


@pytest.mark.parametrize(
    ("x", "y"),
    [([1, 2, 3, 4], [0, 0, 1, 1]), ([0, 0, 0, 1, 1], [0, 1, 0, 1, 1]), ([0, 0, 1, 1, 5, 6], [0, 1, 0, 1, 2, 2])],
)
def test_separation_is_named(x, y):
    with pytest.warns(ConvergenceWarning, match="separation"):
        mr.LogisticRegression(C=np.inf).fit(column(*x), y)


def test_a_penalty_settles_separation():
    model = mr.LogisticRegression(tol=1e-10).fit(column(1, 2, 3, 4), [0, 0, 1, 1])
    assert_allclose([*model.intercept_, *model.coef_[0]], [-2.3957148746, 0.9582859498], rtol=1e-9)


def test_probabilities_keep_their_logarithms():
    X = column(0, 0, 0, 0, 1, 1, 1, 1)
    model = mr.LogisticRegression(C=np.inf, tol=1e-10).fit(X, [0, 0, 0, 1, 0, 1, 1, 1])
    assert_allclose(model.predict_log_proba([[20], [1000]])[:, 0], np.array([-39, -1999]) * np.log(3), rtol=1e-9)
    assert_allclose(model.predict_proba([[20]])[0, 0], 3.0**-39, rtol=1e-7)
    softmax = mr.LogisticRegression(C=np.inf, tol=1e-10).fit(X, [0, 0, 1, 2, 0, 1, 2, 2])
    assert_allclose(softmax.predict_log_proba([[1000]])[0, 0], -1999 * np.log(2), rtol=1e-9)
    for gaussian in (mr.LinearDiscriminantAnalysis(), mr.QuadraticDiscriminantAnalysis()):
        gaussian.fit(column(0, 2, 4, 6), [0, 0, 1, 1])
        assert_allclose(gaussian.predict_log_proba([[1003]])[0, 0], -4000, rtol=1e-12)


def test_softmax_coefficients_are_centred():
    model = mr.LogisticRegression(C=np.inf, tol=1e-10).fit(column(0, 0, 0, 0, 1, 1, 1, 1), [0, 0, 1, 2, 0, 1, 2, 2])
    assert_allclose(model.coef_[:, 0], np.array([-1, 0, 1]) * np.log(2), atol=1e-9)
    assert_allclose(model.intercept_, np.array([2, -1, -1]) * np.log(2) / 3, atol=1e-9)


def test_a_wide_column_does_not_smooth_the_others():
    model = mr.GaussianNB().fit(columns([-1e6, 1e6, -1e6, 1e6], [-0.1, 0.1, 0.9, 1.1]), [0, 0, 1, 1])
    assert model.predict_log_proba([[0, 0]])[0, 1] == pytest.approx(-50, rel=1e-6)


def test_a_row_of_weight_zero_in_gaussian_naive_bayes():
    model = mr.GaussianNB().fit(column(0, 2, 4, 6, 1e7), [0, 0, 1, 1, 1], [1, 1, 1, 1, 0])
    assert model.predict_proba([[2]])[0, 0] == pytest.approx(P_NEAR, rel=1e-8)


@pytest.mark.parametrize("model", every_model(), ids=name)
def test_a_weight_is_that_many_copies(model):
    rng = np.random.default_rng(1)
    X, y, weights = rng.poisson(3, (80, 3)).astype(float), rng.integers(3, size=80), rng.integers(4, size=80)
    X[0], weights[0] = 50, 0
    # A weight scales a neighbour's vote, and a held-out row takes all its weight with it.
    weights = np.sign(weights) if name(model).startswith("KN") or name(model).endswith("CV") else weights
    if name(model) == "LogisticRegressionCV":
        model = clone(model).set_params(Cs=[0.5], tol=1e-10)
    weighted = clone(model).fit(X, y, sample_weight=weights)
    copied = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(answers(weighted, X), answers(copied, X), atol=1e-9)


def test_a_weight_scales_a_neighbors_vote():
    X, weights = column(0, 0.5, 1, 2, 9), [1, 0, 3, 4, 5]
    assert mr.KNeighborsRegressor(3).fit(X, [8, 99, 0, 2, 99], weights).predict([[0]]) == 2
    model = mr.KNeighborsClassifier(3).fit(X, list("abbab"), weights)
    assert model.predict_proba([[0]]).tolist() == [[5 / 8, 3 / 8]]
    assert model.kneighbors([[0]])[1].tolist() == [[0, 2, 3]]


def test_constant_column_in_gaussian_naive_bayes():
    model = mr.GaussianNB().fit(columns([0, 2, 4, 6], [1, 1, 1, 1]), [0, 0, 1, 1])
    assert_allclose(model.predict_proba([[2, 1e6]]), [[P_NEAR, 1 - P_NEAR]], rtol=1e-7)
    assert_allclose(mr.GaussianNB().fit(column(4, 4, 4, 4), [0, 1, 1, 1]).predict_proba([[4]]), [[0.25, 0.75]])


def test_class_with_one_row():
    X, y = column(0, 1, 2, 8), [0, 0, 0, 1]
    model = mr.GaussianNB().fit(X, y)
    assert model.predict([[1], [8]]).tolist() == [0, 1]
    assert np.isfinite(model.predict_proba([[1], [8]])).all()
    with pytest.raises(ValueError, match="class 1"):
        mr.QuadraticDiscriminantAnalysis().fit(X, y)
    with pytest.raises(ValueError, match="more rows than classes"):
        mr.LinearDiscriminantAnalysis().fit(column(2, 5), [0, 1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_unsmoothed_multinomial(layout):
    model = mr.MultinomialNB(alpha=0).fit(layout([[3, 1, 0], [1, 1, 2]]), [0, 1])
    assert_allclose(model.predict_proba(layout([[1, 1, 0], [0, 0, 1]])), [[0.75, 0.25], [0, 1]])


@pytest.mark.parametrize(
    ("X", "y"), [(column(2, 2, 5, 5), [0, 0, 1, 1]), (columns([0, 0, 0, 1, 1, 1], [1, 2, 4] * 2), [0, 0, 0, 1, 1, 1])]
)
def test_no_variance_within_classes(X, y):
    with pytest.warns(UserWarning, match="column 0"):
        model = mr.LinearDiscriminantAnalysis().fit(X, y)
    assert model.predict(X).tolist() == y
    assert (model.transform(X)[:, 0] > 0).tolist() == y


@pytest.mark.parametrize("solver", ["svd", "lsqr", "eigen"])
def test_large_offset_in_lda(solver):
    model = mr.LinearDiscriminantAnalysis(solver).fit(1.7e9 + column(0, 2, 4, 6), [0, 0, 1, 1])
    assert model.predict_proba([[1.7e9 + 2]])[0, 0] == pytest.approx(P_NEAR, rel=1e-12)


def test_singular_class_covariance():
    X, y = [[0, 0], [1, 1], [2, 2], [4, 0], [5, 2], [6, 1]], [0, 0, 0, 1, 1, 1]
    with pytest.raises(np.linalg.LinAlgError, match=r"class 0.*reg_param"):
        mr.QuadraticDiscriminantAnalysis().fit(X, y)
    assert mr.QuadraticDiscriminantAnalysis(reg_param=0.1).fit(X, y).predict(X).tolist() == y


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_rare_class_missing_from_a_fold():
    X, y, seen = column(*range(9)), [0, 0, 0, 0, 1, 1, 1, 1, 2], []
    with pytest.warns(UserWarning, match="class 2"):
        model = mr.LogisticRegressionCV(cv=3, scoring="neg_log_loss", use_legacy_attributes=False).fit(X, y)
    assert np.isfinite(model.scores_).all()
    with pytest.warns(UserWarning, match="class 2"):
        mr.LogisticRegressionCV(Cs=1, cv=3, scoring=lambda m, X, y: seen.append(m.predict_proba(X)) or 0).fit(X, y)
    assert [p.shape for p in seen] == [(3, 3)] * 3
    assert sum((p[:, 2] == 0).all() for p in seen) == 1


@pytest.mark.filterwarnings("ignore:R.2 score is not well-defined")
def test_folds_too_small_to_score():
    X, y = column(*range(9)), np.arange(9)
    assert mr.RidgeCV(scoring="r2").fit(X, y).best_score_ > 0.999
    with pytest.raises(ValueError, match="not defined on some fold"):
        mr.RidgeCV(cv=LeaveOneOut()).fit(X, y)
    with pytest.raises(ValueError, match=r"n_splits=5.*n_samples=2"):
        mr.RidgeCV(cv=5).fit(X[:2], y[:2])


def test_column_order():
    frame = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    model = mr.LinearRegression().fit(frame, frame.a + 10 * frame.b)
    with pytest.raises(ValueError, match=r"(?s)same order.*\['a', 'b'\]"):
        model.predict(frame[["b", "a"]])


def test_unseen_category_says_nothing():
    model = mr.MixedNB(alpha=0).fit(pd.DataFrame({"c": list("uuuvv")}), [1, 1, 1, 5, 5])
    assert model.predict(pd.DataFrame({"c": ["v"]})) == 5
    assert_allclose(model.predict_proba(pd.DataFrame({"c": ["w"]})), [[0.6, 0.4]])
