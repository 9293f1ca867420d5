"""Seeded sweeps of the parameters, against scikit-learn with tight tolerances on both sides."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import discriminant_analysis, linear_model, naive_bayes, neighbors
from sklearn.model_selection import KFold

import minrisk

SEEDS = range(12)
LAYOUTS = [np.ascontiguousarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix]


class Draw:
    """Random data and parameters."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.rows, self.columns = int(rng.integers(90, 200)), int(rng.integers(2, 9))
        self.X = rng.normal(size=(self.rows, self.columns)) * rng.uniform(0.5, 2, self.columns) + rng.normal()
        self.weights = self.pick(None, rng.uniform(0.2, 3, self.rows))
        self.layout = LAYOUTS[seed % len(LAYOUTS)]

    def pick(self, *values):
        return values[self.rng.integers(len(values))]

    def flag(self):
        return self.pick(False, True)

    def numbers(self, *shape):
        signal = self.X @ self.rng.normal(size=(self.X.shape[1], *shape))
        return signal + self.rng.normal(size=signal.shape) + 3

    def classes(self):
        self.count = self.pick(2, 3, 4)
        scores = (self.X - self.X.mean(axis=0)) @ self.rng.normal(size=(self.columns, self.count)) / self.columns
        return np.array(list("abcd"))[(scores + self.rng.gumbel(size=scores.shape)).argmax(axis=1)]

    def priors(self):
        return self.pick(None, self.rng.dirichlet(np.full(self.count, 5)))

    def agree(self, twin, y, params, attributes, methods=("predict",)):
        weighted = {} if self.weights is None else {"sample_weight": self.weights}
        ours = getattr(minrisk, twin.__name__)(**params).fit(self.layout(self.X), y, **weighted)
        with warnings.catch_warnings(action="ignore"):
            truth = twin(**params).fit(self.X, y, **weighted)
        if twin is linear_model.LogisticRegressionCV:
            centre_intercepts(truth)
        for name in attributes.split():
            close(getattr(ours, name), getattr(truth, name), name)
        for name in methods:
            close(getattr(ours, name)(self.layout(self.X)), getattr(truth, name)(self.X), name)
        return ours, truth


def centre_intercepts(model):
    """A softmax does not change if its intercepts all move alike, and along a path scikit-learn's drift."""
    if len(model.classes_) > 2 and model.fit_intercept:
        paths = model.coefs_paths_
        by_class = list(paths.values()) if isinstance(paths, dict) else np.moveaxis(paths, -2, 0)
        drift = np.mean([path[..., -1] for path in by_class], axis=0)
        for path in by_class:
            path[..., -1] -= drift


def close(ours, truth, name=""):
    if isinstance(truth, dict):
        assert list(ours) == list(truth)
        ours, truth = list(ours.values()), list(truth.values())
    if isinstance(truth, list):
        for pair in zip(ours, truth, strict=True):
            close(*pair, name)
        return
    assert np.shape(ours) == np.shape(truth), name
    if np.asarray(truth).dtype.kind == "f":
        assert_allclose(ours, truth, rtol=0, atol=1e-6, err_msg=name)
    else:
        assert_array_equal(ours, truth, err_msg=name)


@pytest.fixture(params=SEEDS)
def draw(request):
    return Draw(request.param)


CLASSIFY = ("predict", "predict_proba", "predict_log_proba", "decision_function")
BAYES = ("predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba")


def test_linear_regression(draw):
    params = {"fit_intercept": draw.flag(), "positive": draw.flag()}
    attributes = "coef_ intercept_" + " rank_ singular_" * (not params["positive"])
    draw.agree(linear_model.LinearRegression, draw.numbers(*draw.pick((), (1,), (3,))), params, attributes)


def test_more_columns_than_rows(draw):
    draw.X = draw.rng.normal(size=(draw.rows, draw.rows + draw.pick(10, 150)))
    y, params = draw.numbers(), {"fit_intercept": draw.flag()}
    ours, truth = draw.agree(linear_model.LinearRegression, y, params, "coef_ intercept_ rank_")
    close(ours.singular_[:-1], truth.singular_[:-1])
    draw.agree(linear_model.Ridge, y, params, "coef_ intercept_")
    draw.agree(linear_model.RidgeCV, y, params | {"alphas": [0.1, 10, 1000]}, "coef_ intercept_ alpha_ best_score_")
    params |= {"alpha": 0.5, "l1_ratio": draw.pick(0.5, 1), "tol": 1e-12, "max_iter": 100_000}
    draw.agree(linear_model.ElasticNet, y, params, "coef_ intercept_ dual_gap_")


def test_ridge(draw):
    shape = draw.pick((), (1,), (3,))
    alpha = draw.pick(0.01, 30.0, draw.rng.uniform(1, 50, shape))
    params = {"alpha": np.asarray(alpha).tolist(), "fit_intercept": draw.flag(), "positive": draw.flag(), "tol": 1e-12}
    if not params["positive"]:
        draw.agree(linear_model.Ridge, draw.numbers(*shape), params, "coef_ intercept_")
        return
    # scikit-learn's solver for this stops early, but its elastic net has the same objective.
    y, total = draw.numbers(), draw.rows if draw.weights is None else draw.weights.sum()
    ours = minrisk.Ridge(**params | {"alpha": 30.0}).fit(draw.layout(draw.X), y, draw.weights)
    with warnings.catch_warnings(action="ignore"):
        truth = linear_model.ElasticNet(**params | {"alpha": 30.0 / total}, l1_ratio=0).fit(draw.X, y, draw.weights)
    close(ours.coef_, truth.coef_)


def test_ridge_by_leave_one_out(draw):
    shape = draw.pick((), (1,), (3,), (3,))
    params = {
        "alphas": np.logspace(-2, 3, 9),
        "fit_intercept": draw.flag(),
        "scoring": draw.pick(None, "neg_mean_absolute_error"),
        "alpha_per_target": shape == (3,) and draw.flag(),
        "store_cv_results": True,
    }
    draw.agree(linear_model.RidgeCV, draw.numbers(*shape), params, "coef_ intercept_ alpha_ best_score_ cv_results_")


def test_ridge_on_folds(draw):
    params = {
        "alphas": [0.1, 3, 100],
        "fit_intercept": draw.flag(),
        "scoring": draw.pick(None, "neg_mean_absolute_error"),
        "cv": draw.pick(3, KFold(4, shuffle=True, random_state=0)),
    }
    draw.agree(linear_model.RidgeCV, draw.numbers(*draw.pick((), (2,))), params, "coef_ intercept_ alpha_ best_score_")


def test_lasso_and_elastic_net(draw):
    params = {"alpha": draw.pick(0.001, 0.1, 1.0), "fit_intercept": draw.flag(), "positive": draw.flag()}
    params |= {"tol": 1e-14, "max_iter": 100_000}
    y = draw.numbers(*draw.pick((), (1,), (3,)))
    ours, truth = draw.agree(linear_model.Lasso, y, params, "coef_ intercept_ dual_gap_")
    assert_array_equal(ours.sparse_coef_.toarray() != 0, truth.sparse_coef_.toarray() != 0)
    draw.agree(linear_model.ElasticNet, y, params | {"l1_ratio": draw.pick(0.1, 0.7)}, "coef_ intercept_ dual_gap_")


def test_elastic_net_path(draw):
    y, params = draw.numbers(), {"l1_ratio": draw.pick(0.3, 1), "alphas": 8, "tol": 1e-14, "max_iter": 100_000}
    truth = linear_model.enet_path(draw.X, y, **params)
    close(list(minrisk.ElasticNet.path(draw.layout(draw.X), y, **params)), list(truth))


def test_quantile_regression(draw):
    params = {"quantile": draw.rng.uniform(0.05, 0.95), "alpha": draw.pick(0, 0.01, 0.2), "fit_intercept": draw.flag()}
    draw.agree(linear_model.QuantileRegressor, draw.numbers(), params, "coef_ intercept_")


def test_poisson_regression(draw):
    y = draw.rng.poisson(np.exp(draw.numbers() / 8))
    params = {"alpha": draw.pick(0, 0.01, 1), "fit_intercept": draw.flag(), "tol": 1e-12, "solver": "newton-cholesky"}
    ours, truth = draw.agree(linear_model.PoissonRegressor, y, params, "coef_ intercept_")
    close(ours.score(draw.X, y, draw.weights), truth.score(draw.X, y, draw.weights))


def test_logistic_regression(draw):
    params = {
        "C": draw.pick(0.01, 1, 100, np.inf),
        "fit_intercept": draw.flag(),
        "class_weight": draw.pick(None, "balanced", {"a": 3}),
        "tol": 1e-12,
        "solver": "newton-cg",
    }
    draw.agree(linear_model.LogisticRegression, draw.classes(), params, "classes_ coef_ intercept_", CLASSIFY)


def test_logistic_regression_with_l1(draw):
    params = {"C": draw.pick(0.1, 1), "l1_ratio": draw.pick(0.5, 1), "fit_intercept": draw.flag(), "tol": 1e-12}
    params |= {"solver": "saga", "max_iter": 20_000, "random_state": 0}
    y = draw.classes()
    # With an even number of classes the softmax's L1 optimum need not be unique, though its probabilities are.
    unique = draw.count != 4 or params["l1_ratio"] < 1
    draw.agree(linear_model.LogisticRegression, y, params, "coef_" * unique, ["predict_proba"])


def test_logistic_regression_on_folds(draw):
    params = {
        "Cs": draw.pick(3, [0.01, 0.3, 10]),
        "l1_ratios": draw.pick("warn", (0.0,)),
        "cv": 3,
        "scoring": draw.pick("neg_log_loss", "neg_brier_score"),
        "fit_intercept": draw.flag(),
        "class_weight": draw.pick(None, "balanced"),
        "refit": draw.flag(),
        "use_legacy_attributes": draw.flag(),
        "tol": 1e-12,
        "solver": "newton-cg",
    }
    attributes = "coef_ intercept_ C_ Cs_ l1_ratio_ l1_ratios_ scores_ coefs_paths_"
    y = np.unique(draw.classes(), return_inverse=True)[1]
    ours, truth = draw.agree(linear_model.LogisticRegressionCV, y, params, attributes, CLASSIFY)
    assert ours.n_iter_.shape == truth.n_iter_.shape
    close(ours.score(draw.X, y), truth.score(draw.X, y))


def test_gaussian_naive_bayes(draw):
    y = draw.classes()
    params = {"priors": draw.priors(), "var_smoothing": draw.pick(0, 1e-9)}
    draw.agree(naive_bayes.GaussianNB, y, params, "theta_ var_ class_prior_ class_count_", BAYES)


def test_discrete_naive_bayes(draw):
    y = draw.classes()
    draw.X = np.floor(np.abs(draw.X))
    params = {"alpha": draw.pick(0.01, 1, 4), "fit_prior": draw.flag(), "class_prior": draw.priors()}
    shared = "class_count_ class_log_prior_ feature_log_prob_ "
    alphas = {"alpha": draw.pick(0.5, draw.rng.uniform(0.1, 2, draw.columns))}
    draw.agree(naive_bayes.MultinomialNB, y, params | alphas, shared + "feature_count_", BAYES)
    draw.agree(naive_bayes.BernoulliNB, y, params | {"binarize": draw.pick(0, 1.5)}, shared + "feature_count_", BAYES)
    draw.layout = np.asarray
    params["min_categories"] = draw.pick(None, 12, draw.rng.integers(1, 12, draw.columns))
    draw.agree(naive_bayes.CategoricalNB, y, params, shared + "category_count_ n_categories_", BAYES)


def test_lda(draw):
    y, draw.weights = draw.classes(), None
    params = {"priors": draw.priors(), "n_components": draw.pick(None, 1)}
    attributes = "coef_ intercept_ means_ priors_ xbar_ explained_variance_ratio_"
    ours, truth = draw.agree(discriminant_analysis.LinearDiscriminantAnalysis, y, params, attributes, CLASSIFY)
    signs = np.sign(ours.scalings_[0] * truth.scalings_[0])
    close(ours.scalings_ * signs, truth.scalings_)
    close(ours.transform(draw.layout(draw.X)) * signs[: params["n_components"]], truth.transform(draw.X))
    close(ours.get_feature_names_out(), truth.get_feature_names_out())


def test_lda_with_shrinkage(draw):
    y, draw.weights = draw.classes(), None
    params = {"shrinkage": draw.pick(None, 0.3, "auto"), "solver": draw.pick("lsqr", "eigen")}
    draw.agree(discriminant_analysis.LinearDiscriminantAnalysis, y, params, "covariance_", CLASSIFY[:3])


def test_qda(draw):
    y, draw.weights = draw.classes(), None
    params = draw.pick({"reg_param": draw.pick(0, 0.2)}, {"solver": "eigen", "shrinkage": draw.pick(0.3, "auto")})
    params |= {"priors": draw.priors(), "store_covariance": True}
    twin = discriminant_analysis.QuadraticDiscriminantAnalysis
    ours, _ = draw.agree(twin, y, params, "means_ priors_ covariance_ scalings_", CLASSIFY)
    close([r * s @ r.T for r, s in zip(ours.rotations_, ours.scalings_, strict=True)], ours.covariance_)


def test_neighbors(draw):
    draw.weights = None
    params = {"n_neighbors": draw.pick(1, 4, 9), "weights": draw.pick("uniform", "distance", lambda d: np.exp(-d))}
    params |= draw.pick({}, {"p": 1}, {"metric": "cosine"}, {"metric": "cityblock"})
    labels = draw.pick(draw.classes(), np.column_stack([draw.classes(), draw.classes()]))
    queries = draw.rng.normal(size=(40, draw.columns))
    for twin, y, methods in [
        (neighbors.KNeighborsClassifier, labels, ["predict", "predict_proba"]),
        (neighbors.KNeighborsRegressor, draw.numbers(*draw.pick((), (1,), (2,))), ["predict"]),
    ]:
        ours, truth = draw.agree(twin, y, params, "n_samples_fit_", methods=())
        for X in (queries, None):
            for method in methods:
                close(getattr(ours, method)(X), getattr(truth, method)(X), method)
            close(list(ours.kneighbors(X, 3)), list(truth.kneighbors(X, 3)))
            close(*(model.kneighbors_graph(X, mode="distance").toarray() for model in (ours, truth)))
