"""Kinds of input, bad input, and life among scikit-learn's tools."""

import pickle
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import minrisk as mr

RNG = np.random.default_rng(0)
X = RNG.poisson(2, (120, 4)).astype(float)
Y = np.digitize(X[:, 0] - X[:, 1] + RNG.normal(size=120), [-1, 1])
NAMES = list("abcd")
MODELS = [
    *(mr.LinearRegression(), mr.RidgeCV(), mr.Lasso(0.01), mr.QuantileRegressor(quantile=0.37, alpha=0.01)),
    *(mr.PoissonRegressor(tol=1e-10), mr.LogisticRegression(tol=1e-10), mr.KNeighborsClassifier()),
    *(mr.GaussianNB(), mr.MultinomialNB(), mr.BernoulliNB(), mr.MixedNB()),
    *(mr.LinearDiscriminantAnalysis(), mr.QuadraticDiscriminantAnalysis()),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def answers(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unsorted_with_repeats(X):
    rows, columns = X.shape
    indices = np.tile(np.r_[:columns, :columns][::-1], rows)
    return sparse.csr_array((np.hstack([X, X])[:, ::-1].ravel() / 2, indices, np.arange(rows + 1) * 2 * columns))


FORMS = [
    *(np.asfortranarray, read_only, np.ndarray.tolist, unsorted_with_repeats),
    *(sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array),
    *(lambda X, dtype=dtype: X.astype(dtype) for dtype in ("f4", "f2", ">f8", "i8", "u1", object)),
    lambda X: np.asfortranarray(X, "f4"),
    lambda X: sparse.csr_array(X.astype("f4")),
    lambda X: X.repeat(2, axis=1)[:, ::2],
    lambda X: X[::-1].copy()[::-1],
    lambda X: np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape),
    lambda X: pd.DataFrame(X, columns=NAMES).astype({"a": "Int64", "b": "f4"}),
    lambda X: pl.DataFrame(X, NAMES, orient="row"),
]


@each_model
def test_every_form_of_input_gives_one_answer(model):
    expected = answers(clone(model).fit(X, Y), X)
    for form in FORMS:
        assert_allclose(answers(clone(model).fit(form(X), Y), form(X)), expected, atol=1e-8)


def test_boolean_input():
    assert_array_equal(mr.Ridge().fit(X > 1, Y > 0).coef_, mr.Ridge().fit(1.0 * (X > 1), 1.0 * (Y > 0)).coef_)


@pytest.mark.parametrize(
    "labels",
    [[-1, 0, 1], [-(2**63), 0, 2**63 - 1], [1.0, 2.0, 1e15], ["high", "low", "mid"], np.array([1, 5, 9], "u1")],
)
@pytest.mark.parametrize("form", [np.asarray, list, pd.Series, pl.Series, lambda y: pd.Series(y, dtype="category")])
def test_answers_come_in_the_users_labels(labels, form):
    labels = np.asarray(labels)
    model = mr.GaussianNB().fit(X, form(labels[Y]))
    assert model.predict(X).tolist() == labels[mr.GaussianNB().fit(X, Y).predict(X)].tolist()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_numpy_makes_no_copy_of_x(form, dtype):
    large, y = form(RNG.random((4000, 60)).astype(dtype)), np.arange(4000) % 2
    # The first large call looks for the thread libraries, which allocates.
    mr.Ridge().fit(large, y)
    tracemalloc.start()
    for model in (mr.Ridge(), mr.LogisticRegression(), mr.GaussianNB(), mr.LinearDiscriminantAnalysis()):
        model.fit(large, y).predict(large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 60


@each_model
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_placed(model, form, value, word):
    bad = X.copy()
    bad[77, 2] = value
    with pytest.raises(ValueError, match=f"{word} at row 77, column 2"):
        clone(model).fit(form(bad), Y)
    with pytest.raises(ValueError, match=f"{word} at row 77, column 2"):
        clone(model).fit(X, Y).predict(form(bad))


def test_a_broken_sparse_matrix_is_refused():
    broken = sparse.csr_array(X)
    broken.indices[5] = -1
    with pytest.raises(ValueError, match="index past its size"):
        mr.Ridge().fit(broken, Y)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (mr.KNeighborsClassifier(metric="chebyshev"), "'metric'.*chebyshev"),
        (mr.KNeighborsClassifier(p=3), "p=3"),
        (mr.KNeighborsClassifier(metric_params={"w": [1, 2, 3, 4]}), "metric_params.*w"),
        (mr.KNeighborsClassifier(n_jobs=0), "n_jobs"),
        (mr.LinearDiscriminantAnalysis(covariance_estimator=StandardScaler()), "covariance_estimator"),
        (mr.LinearDiscriminantAnalysis(n_components=3), "n_components"),
        (mr.LinearDiscriminantAnalysis(priors=[0.5, 0.5]), "2 priors for 3 classes"),
        (mr.LogisticRegression(C=0), "'C'"),
        (mr.LogisticRegression(solver="simplex"), "'solver'"),
        (mr.LogisticRegression(class_weight={"x": 2}), "class_weight"),
        (mr.LogisticRegression(class_weight={0: -2}), "class_weight"),
        (mr.LogisticRegressionCV(Cs=[0]), "Cs"),
        (mr.LogisticRegressionCV(l1_ratios=[2]), "L1 ratio"),
        (mr.Ridge([1, 2]), "alpha"),
        (mr.Ridge("1"), "'alpha'"),
        (mr.RidgeCV([0, 1]), "above 0"),
        (mr.Lasso(np.nan), "'alpha'"),
        (mr.GaussianNB(priors=[1, 1, 1]), "sum to 1"),
        (mr.MultinomialNB(alpha=[1, 2]), "alpha"),
        (mr.BernoulliNB(binarize=None), "binarize"),
        (mr.CategoricalNB(min_categories=[1, 2]), "min_categories"),
        (mr.MixedNB({"z": "gaussian"}), "'z'"),
        (mr.MixedNB(["gaussian"]), "distributions"),
    ],
)
def test_a_bad_parameter_is_named(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(X, Y)


@pytest.mark.parametrize("model", [mr.LogisticRegression(), mr.PoissonRegressor(), mr.Lasso(1e-3)])
def test_too_few_steps_warn(model):
    with pytest.warns(ConvergenceWarning, match="did not converge") as caught:
        model.set_params(max_iter=1).fit(X, Y)
    assert caught[0].filename == __file__


def test_fractions_are_rounded_down_to_categories():
    with pytest.warns(DataConversionWarning):
        model = mr.CategoricalNB().fit(X + 0.7, Y)
    assert_array_equal(model.predict_proba(X), mr.CategoricalNB().fit(X, Y).predict_proba(X))


def test_the_older_penalty_parameter():
    for old, new in [({"penalty": None}, {"C": np.inf}), ({"penalty": "l1"}, {"l1_ratio": 1})]:
        assert_array_equal(mr.LogisticRegression(**old).fit(X, Y).coef_, mr.LogisticRegression(**new).fit(X, Y).coef_)
    with pytest.warns(UserWarning, match="overrides the l1_ratio"):
        mr.LogisticRegression("l2", l1_ratio=0.5).fit(X, Y)


@pytest.mark.parametrize("cls", [mr.LogisticRegression, mr.PoissonRegressor])
def test_a_warm_start_saves_steps(cls):
    model = cls(warm_start=True).fit(X, Y)
    cold, coef = model.n_iter_, model.coef_
    assert model.fit(X, Y).n_iter_ == 1 < cold
    assert_allclose(model.coef_, coef, atol=1e-4)


def test_the_duality_gap_bounds_the_excess():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(40, 300)) + 2 * rng.normal(size=(40, 1))
    for inputs, l1_ratio in [(wide[:, :20], 1), (wide[:, :20], 0.5), (wide, 1), (wide, 0.5)]:
        y = inputs[:, :5].sum(axis=1)
        with pytest.warns(ConvergenceWarning):
            rough = mr.ElasticNet(0.05, l1_ratio=l1_ratio, max_iter=1).fit(inputs, y)
        best = mr.ElasticNet(0.05, l1_ratio=l1_ratio, tol=1e-10).fit(inputs, y)
        high, low = (
            np.mean((y - m.predict(inputs)) ** 2) / 2
            + 0.05 * (l1_ratio * abs(m.coef_).sum() + (1 - l1_ratio) / 2 * m.coef_ @ m.coef_)
            for m in (rough, best)
        )
        assert best.dual_gap_ < 1e-8 < high - low <= rough.dual_gap_


def test_edited_attributes_count():
    model = mr.LinearRegression().fit(X, Y)
    model.coef_[0] = 0
    assert_allclose(model.predict(X), X @ model.coef_ + model.intercept_)
    model.coef_, model.intercept_ = [1, 0, 0, 0], 2
    assert_array_equal(model.predict(X), X[:, 0] + 2)
    model.coef_ = [1, 0]
    with pytest.raises(ValueError, match="coef_"):
        model.predict(X)
    bayes = mr.GaussianNB().fit(X, Y)
    bayes.theta_[:], bayes.var_[:], bayes.class_prior_ = 0, 1, np.array([0.2, 0.3, 0.5])
    assert_allclose(bayes.predict_proba(X), [[0.2, 0.3, 0.5]] * len(X))


def test_a_model_can_be_built_from_its_coefficients():
    model = mr.LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = np.array([[1.0]]), np.array([0.0]), np.array(["no", "yes"])
    assert_allclose(model.predict_proba([[np.log(3)]]), [[0.25, 0.75]])


def test_a_new_fit_forgets_what_was_computed_from_the_last():
    model = mr.LinearRegression().fit(X, Y)
    assert model.rank_ == pickle.loads(pickle.dumps(model)).rank_ == 4
    assert model.fit(X[:, [0, 1, 1]], Y).rank_ == 2


@each_model
@pytest.mark.parametrize("form", [np.float32, np.float64, sparse.csr_array])
def test_a_saved_model_gives_the_same_bits(model, form, tmp_path):
    model = clone(model).fit(form(X), Y)
    joblib.dump(model, tmp_path / "model")
    for loaded in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model", mmap_mode="r")):
        assert_array_equal(answers(loaded, X), answers(model, X))


@pytest.mark.parametrize("cls", [mr.GaussianNB, mr.MultinomialNB, mr.BernoulliNB, mr.CategoricalNB, mr.MixedNB])
def test_partial_fits_add_up(cls):
    model = cls(["gaussian", "multinomial", "bernoulli", "categorical"]) if cls is mr.MixedNB else cls()
    inputs, weights = X + 1e9 * (cls is mr.GaussianNB), RNG.random(len(Y))
    whole = clone(model).fit(inputs, Y, weights)
    for rows in np.array_split(np.argsort(Y), 7):
        model.partial_fit(inputs[rows], Y[rows], [0, 1, 2], weights[rows])
    assert_allclose(model.predict_log_proba(inputs), whole.predict_log_proba(inputs), atol=1e-12)
    with pytest.raises(ValueError, match="but the classes are"):
        model.partial_fit(inputs[:1], [7])


def test_in_a_pipeline_in_a_search():
    def best(cls):
        pipeline = make_pipeline(StandardScaler(), cls(tol=1e-10))
        return GridSearchCV(pipeline, {"logisticregression__C": [0.01, 1]}, scoring="neg_log_loss").fit(X, Y)

    assert best(mr.LogisticRegression).best_score_ == pytest.approx(best(linear_model.LogisticRegression).best_score_)


def test_lda_gives_frames_on_request():
    model = mr.LinearDiscriminantAnalysis().set_output(transform="pandas")
    assert list(model.fit_transform(X, Y)) == ["lineardiscriminantanalysis0", "lineardiscriminantanalysis1"]


def test_groups_are_routed_to_the_splitter():
    groups = np.arange(len(Y)) % 6
    with sklearn.config_context(enable_metadata_routing=True):
        for name, params in [("RidgeCV", {}), ("LogisticRegressionCV", {"Cs": 3})]:
            routed = getattr(mr, name)(cv=GroupKFold(3), **params).fit(X, Y, groups=groups)
            listed = getattr(mr, name)(cv=list(GroupKFold(3).split(X, Y, groups)), **params).fit(X, Y)
            assert_array_equal(routed.coef_, listed.coef_)
            assert routed.score(X, Y) == listed.score(X, Y)
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        mr.RidgeCV(cv=GroupKFold(3)).fit(X, Y, groups=groups)
