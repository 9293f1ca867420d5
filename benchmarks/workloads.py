"""The problems that are raced, with what counts as a good answer. Likely winners come first."""

from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import glum
import lightgbm
import numpy as np
import scipy.sparse
import scipy.spatial
import scipy.special
import sklearnex.ensemble
import sklearnex.linear_model
import sklearnex.neighbors
import statsmodels.api
import xgboost
from racing import Race, ladder, once, rust_peers
from sklearn import discriminant_analysis, ensemble, linear_model, metrics, naive_bayes, neighbors

import minrisk

Random = np.random.Generator


def columns(random: Random, n: int, d: int, form: str = "") -> Any:
    """Standard columns, each correlated 0.8 with the last. `form` is "column-major", "f32" or "scales"."""
    X = random.standard_normal((d, n))
    for j in range(1, d):
        X[j] = 0.8 * X[j - 1] + 0.6 * X[j]
    X = X.T * np.logspace(-3, 3, d) if form == "scales" else X.T
    return np.asarray(X, np.float32 if form == "f32" else float, order="F" if form == "column-major" else "C")


def words(random: Random, n: int, d: int, length: int) -> Any:
    """Sparse rows of about unit length, whose columns are as unevenly used as words."""
    chosen = (d ** random.random(n * length)).astype(np.int32) - 1
    return scipy.sparse.csr_matrix(
        (np.full(n * length, length**-0.5), (np.arange(n * length) // length, chosen)), (n, d)
    )


def signal(random: Random, X: Any, count: int = 1) -> Any:
    """Linear scores of mean 0 and deviation 2, whatever the columns' scales."""
    scales = 1 if scipy.sparse.issparse(X) else X[:2000].std(0)[:, None]
    scores = X @ (random.standard_normal((X.shape[1], count)) / scales)
    return 2 * (scores - scores.mean(0)) / scores.std(0)


def within(objective: Callable[[Any], float], best: Any, gap: float) -> Callable[[Any], bool]:
    """Whether an answer's objective is at most this share above that of `best`."""
    lowest = objective(best)
    return lambda answer: objective(answer) <= lowest * (1 + gap)


def least_squares(random: Random, n: int, d: int, form: str = "") -> Race:
    """Coefficients within 10⁻⁶ of a deviation of the target, or 10⁻³ in f32."""
    X = columns(random, n, d, form)
    y = (signal(random, X)[:, 0] + random.standard_normal(n)).astype(X.dtype)
    best, scales = linear_model.Ridge(1e-12).fit(X.astype(float), y.astype(float)).coef_, X[:2000].std(0)
    return Race(
        lambda w: np.abs((w - best) * scales).max() < (1e-3 if form == "f32" else 1e-6),
        {
            "minrisk": once(lambda: minrisk.LinearRegression().fit(X, y).coef_),
            "scikit-learn": once(lambda: linear_model.Ridge(1e-12).fit(X, y).coef_),
            **({"intelex": once(lambda: sklearnex.linear_model.LinearRegression().fit(X, y).coef_)} if n > d else {}),
            **(rust_peers("least-squares", X, y) if n > d and not form else {}),
        },
    )


def ridge_leave_one_out(random: Random, n: int, d: int) -> Race:
    """The same choice among 50 penalties."""
    X, alphas = columns(random, n, d), np.logspace(-2, 6, 50)
    y = signal(random, X)[:, 0] + 10 * random.standard_normal(n)
    jobs = {
        "minrisk": lambda: minrisk.RidgeCV(alphas).fit(X, y).alpha_,
        "scikit-learn": lambda: linear_model.RidgeCV(alphas).fit(X, y).alpha_,
    }
    return Race(partial(np.isclose, jobs["scikit-learn"]()), {name: once(job) for name, job in jobs.items()})


def lasso_path(random: Random, n: int, d: int) -> Race:
    """At each of 100 penalties, an objective within 10⁻⁴ of the lowest."""
    X = columns(random, n, d)
    y = signal(random, X[:, :: d // 20])[:, 0] + random.standard_normal(n)
    alphas = np.abs(X.T @ y).max() / n * np.geomspace(1, 1e-3 if n > d else 1e-2, 100)

    def objectives(W: Any) -> Any:
        return ((y[:, None] - X @ W) ** 2).mean(0) / 2 + alphas * np.abs(W).sum(0)

    def path(solver: Any, tol: float) -> Any:
        return solver.path(X, y, l1_ratio=1, alphas=alphas, tol=tol, max_iter=100_000)[1]

    lowest = objectives(path(linear_model.ElasticNet, 1e-6))
    solvers = {"minrisk": minrisk.ElasticNet, "scikit-learn": linear_model.ElasticNet}
    return Race(
        lambda W: bool(np.all(objectives(W) <= lowest * (1 + 1e-4))),
        {name: ladder(partial(path, solver)) for name, solver in solvers.items()},
    )


def with_intercept(model: Any) -> Any:
    """The coefficients of each score, and then its intercept."""
    return np.column_stack([np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)]).astype(float)


def logistic(random: Random, n: int, d: int, form: str = "", classes: int = 2, length: int = 0) -> Race:
    """An objective within 10⁻⁶ of the lowest, or 10⁻⁴ if the problem is sparse, wide or of many classes."""
    X = words(random, n, d, length) if length else columns(random, n, d, form)
    scores = signal(random, X, classes) + random.gumbel(size=(n, classes))
    y = scores.argmax(1) if form != "rare" else (scores[:, 1] - scores[:, 0] > 8.5).astype(int)

    def objective(W: Any) -> float:
        W = W.reshape(-1, d + 1)
        z = X @ W[:, :d].T + W[:, d]
        z = z if classes > 2 else np.column_stack([np.zeros(n), z])
        return (scipy.special.logsumexp(z, axis=1) - z[np.arange(n), y]).sum() + (W[:, :d] ** 2).sum() / 2

    def fit(estimator: Any, tol: float, **settings: Any) -> Any:
        # A solver that needs more steps than this has long since lost.
        return with_intercept(estimator(tol=tol, max_iter=250 if is_narrow else 1000, **settings).fit(X, y))

    def by_glum(tol: float) -> Any:
        settings = {"family": "binomial", "alpha": 1 / n, "l1_ratio": 0, "gradient_tol": tol}
        return with_intercept(glum.GeneralizedLinearRegressor(**settings).fit(X, y))

    is_narrow = d * classes <= 1000
    solvers = ["newton-cholesky", "lbfgs"] if is_narrow else ["newton-cg", "lbfgs"]
    peers = {f"scikit-learn {s}": partial(fit, linear_model.LogisticRegression, solver=s) for s in solvers}
    if classes == 2 and not is_narrow:
        peers["LIBLINEAR dual"] = partial(fit, linear_model.LogisticRegression, solver="liblinear", dual=True)
    if not length:
        peers["intelex"] = partial(fit, sklearnex.linear_model.LogisticRegression)
    if classes == 2 and is_narrow:
        peers["glum"] = by_glum
    jobs = {"minrisk": partial(fit, minrisk.LogisticRegression), **peers}
    best = min(jobs["minrisk"](1e-8), next(iter(peers.values()))(1e-6), key=objective)
    return Race(
        within(objective, best, 1e-6 if is_narrow else 1e-4),
        {name: ladder(job) for name, job in jobs.items()}
        | (rust_peers("logistic", X, y) if is_narrow and classes == 2 and not form else {}),
    )


def poisson(random: Random, n: int, d: int) -> Race:
    """A deviance within 10⁻⁶ of the lowest."""
    X = columns(random, n, d)
    y = random.poisson(np.exp(signal(random, X)[:, 0] / 3))

    def deviance(W: Any) -> float:
        return scipy.special.kl_div(y, np.exp(X @ W[0, :d] + W[0, d])).sum()

    def fit(estimator: Any, tol: float, name: str = "tol", **settings: Any) -> Any:
        return with_intercept(estimator(alpha=0, max_iter=5000, **{name: tol}, **settings).fit(X, y))

    jobs = {
        "minrisk": partial(fit, minrisk.PoissonRegressor),
        "scikit-learn newton-cholesky": partial(fit, linear_model.PoissonRegressor, solver="newton-cholesky"),
        "scikit-learn lbfgs": partial(fit, linear_model.PoissonRegressor),
        "glum": partial(fit, glum.GeneralizedLinearRegressor, name="gradient_tol", family="poisson"),
    }
    best = jobs["scikit-learn newton-cholesky"](1e-10)
    return Race(within(deviance, best, 1e-6), {name: ladder(job) for name, job in jobs.items()})


def median(random: Random, n: int, d: int) -> Race:
    """A mean absolute error within 10⁻⁸ of the lowest."""
    X = columns(random, n, d)
    y, A = signal(random, X)[:, 0] + random.standard_t(2, n), np.column_stack([X, np.ones(n)])

    def reweighted(tol: float) -> Any:
        return statsmodels.api.QuantReg(y, A).fit(0.5, p_tol=tol, max_iter=5000).params

    return Race(
        within(lambda w: np.abs(y - A @ w).mean(), reweighted(1e-8), 1e-8),
        {
            "minrisk": once(lambda: with_intercept(minrisk.QuantileRegressor(alpha=0).fit(X, y))[0]),
            "statsmodels": ladder(reweighted),
        },
    )


def generative(random: Random, name: str, n: int, d: int, form: str = "", classes: int = 10) -> Race:
    """Fitting and classifying the same rows, with scikit-learn's answer on 99.9% of them."""
    y = random.integers(classes, size=n)
    if name == "MultinomialNB":
        X = words(random, n, d, 60)
    else:
        X = columns(random, n, d, form)
        X += (0.1 * X[:2000].std(0) * random.standard_normal((classes, d)))[y]
    theirs = getattr(naive_bayes if name.endswith("NB") else discriminant_analysis, name)
    fastest = {"Lin": {"solver": "lsqr"}, "Qua": {"solver": "eigen"}}.get(name[:3], {})
    best = theirs().fit(X.astype(float), y).predict(X)
    return Race(
        lambda answers: (answers == best).mean() > 0.999,
        {
            "minrisk": once(lambda: getattr(minrisk, name)().fit(X, y).predict(X)),
            "scikit-learn": once(lambda: theirs(**fastest).fit(X, y).predict(X)),
            **(rust_peers("naive-bayes", X, y) if name == "GaussianNB" and not form else {}),
        },
    )


def nearest(random: Random, n: int, d: int, queries: int, form: str = "") -> Race:
    """Fitting, and finding ten neighbours whose distances are right to 10⁻⁴. The columns are independent."""
    rows = random.standard_normal((n + queries, d)) * (np.logspace(-3, 3, d) if form == "scales" else 1)
    X, Q = np.split(rows.astype(np.float32 if form == "f32" else float), [n])
    y, probes = np.arange(n) % 2, Q[:50].astype(float)
    true = np.sort(scipy.spatial.distance.cdist(probes, X))[:, :10]

    def good(found: Any) -> bool:
        near = X[found.reshape(-1, 10)[:50].astype(int)]
        return np.allclose(np.sort(np.linalg.norm(near - probes[:, None], axis=2)), true, rtol=1e-4)

    def search(library: Any) -> Any:
        return library.KNeighborsClassifier(10, n_jobs=-1).fit(X, y).kneighbors(Q, return_distance=False)

    jobs = {"minrisk": partial(search, minrisk)}
    if d <= 8 or form == "scales":
        jobs["SciPy"] = lambda: scipy.spatial.KDTree(X, balanced_tree=False).query(Q, 10, workers=-1)[1]
    if n * queries <= 1e10:
        jobs["FAISS"] = lambda: faiss.knn(Q.astype(np.float32), X.astype(np.float32), 10)[1]
    jobs |= {"intelex": partial(search, sklearnex.neighbors), "scikit-learn": partial(search, neighbors)}
    return Race(
        good, {name: once(job) for name, job in jobs.items()} | (rust_peers("neighbors", X, y, Q) if d <= 12 else {})
    )


def interacting(random: Random, n: int, d: int, classes: int) -> tuple[Any, Any, Any, Callable[[Any], float]]:
    """Training rows whose targets have thresholds and interactions, as many test rows, and a model's loss on those."""
    X = columns(random, n + min(max(n, 20_000), 200_000), d, "f32")
    scores = signal(random, np.c_[np.sin(2 * X[:, :3]) * X[:, 3:6], np.abs(X[:, 6:9]), X[:, :3] > 0.5], max(classes, 1))
    y = (scores + random.gumbel(size=scores.shape)).argmax(1) if classes else scores[:, 0] + random.normal(size=len(X))

    def loss(model: Any) -> float:
        if classes:
            return metrics.log_loss(y[n:], model.predict_proba(X[n:]))
        return metrics.mean_squared_error(y[n:], model.predict(X[n:]))

    return X[:n], y[:n], X[n:], loss


def boosting(
    random: Random, n: int, d: int, rounds: int, leaves: int, classes: int = 2, predicts: bool = False
) -> Race:
    """A test loss within 1% of LightGBM's, at the same settings. Binning is part of a fit."""
    X, y, queries, loss = interacting(random, n, d, classes)
    kind, settings = "Classifier" if classes else "Regressor", {"max_leaf_nodes": leaves, "early_stopping": False}
    models = {
        "minrisk": getattr(minrisk, f"HistGradientBoosting{kind}")(max_iter=rounds, **settings),
        "LightGBM": getattr(lightgbm, f"LGBM{kind}")(n_estimators=rounds, num_leaves=leaves, verbose=-1),
        "XGBoost": getattr(xgboost, f"XGB{kind}")(
            n_estimators=rounds, learning_rate=0.1, max_leaves=leaves, max_depth=0, grow_policy="lossguide"
        ),
        "scikit-learn": getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=rounds, **settings),
    }

    def answering(model: Any) -> Any:
        model.predict_proba(queries)
        return model

    good = within(loss, models["LightGBM"].fit(X, y), 0.01)
    if predicts:
        return Race(good, {name: once(partial(answering, model.fit(X, y))) for name, model in models.items()})
    return Race(good, {name: once(partial(model.fit, X, y)) for name, model in models.items()})


def forest(random: Random, n: int, d: int, classes: int = 2) -> Race:
    """A test loss within 2% of scikit-learn's, at the same settings."""
    X, y, _, loss = interacting(random, n, d, classes)
    name = "RandomForestClassifier" if classes else "RandomForestRegressor"
    modules = {"minrisk": minrisk, "intelex": sklearnex.ensemble, "scikit-learn": ensemble}
    models = {
        peer: getattr(module, name)(min_samples_leaf=5, max_features=0.33, n_jobs=-1)
        for peer, module in modules.items()
    }
    good = within(loss, models["scikit-learn"].fit(X, y), 0.02)
    return Race(good, {peer: once(partial(model.fit, X, y)) for peer, model in models.items()})


NB, LDA, QDA = "GaussianNB", "LinearDiscriminantAnalysis", "QuadraticDiscriminantAnalysis"

# The model, a word on the shape, and the problem: a function with its arguments.
WORKLOADS: list[tuple[str, str, Callable[..., Race], dict[str, Any]]] = [
    ("least squares", "", least_squares, {"n": 1_000_000, "d": 100}),
    ("least squares", "small", least_squares, {"n": 2000, "d": 12}),
    ("least squares", "wide", least_squares, {"n": 1000, "d": 20_000}),
    *[
        ("least squares", form, least_squares, {"n": 500_000, "d": 100, "form": form})
        for form in ("column-major", "f32", "scales")
    ],
    ("ridge, leave-one-out", "", ridge_leave_one_out, {"n": 100_000, "d": 100}),
    ("ridge, leave-one-out", "wide", ridge_leave_one_out, {"n": 1000, "d": 5000}),
    ("lasso path", "", lasso_path, {"n": 50_000, "d": 300}),
    ("lasso path", "wide", lasso_path, {"n": 500, "d": 5000}),
    ("median regression", "", median, {"n": 200_000, "d": 20}),
    ("median regression", "small", median, {"n": 2000, "d": 12}),
    ("logistic", "", logistic, {"n": 500_000, "d": 50}),
    ("logistic", "small", logistic, {"n": 2000, "d": 12}),
    ("logistic", "wide", logistic, {"n": 1000, "d": 10_000}),
    *[
        ("logistic", form, logistic, {"n": 300_000, "d": 50, "form": form})
        for form in ("column-major", "f32", "scales", "rare")
    ],
    ("logistic", "sparse", logistic, {"n": 200_000, "d": 200_000, "length": 60}),
    ("logistic", "long sparse rows", logistic, {"n": 10_000, "d": 200_000, "length": 2000}),
    ("softmax", "10 classes, f32", logistic, {"n": 20_000, "d": 500, "form": "f32", "classes": 10}),
    ("softmax", "100 classes", logistic, {"n": 30_000, "d": 50, "classes": 100}),
    ("Poisson", "", poisson, {"n": 500_000, "d": 50}),
    ("Poisson", "small", poisson, {"n": 2000, "d": 12}),
    *[
        (model, shape, generative, {"name": name, **size})
        for model, name in (("Gaussian NB", NB), ("LDA", LDA), ("QDA", QDA))
        for shape, size in (
            ("", {"n": 200_000, "d": 100}),
            ("small", {"n": 2000, "d": 12}),
            ("column-major", {"n": 100_000, "d": 100, "form": "column-major"}),
            ("f32", {"n": 100_000, "d": 100, "form": "f32"}),
            ("100 classes", {"n": 50_000, "d": 50, "classes": 100}),
        )
    ],
    ("multinomial NB", "sparse", generative, {"name": "MultinomialNB", "n": 200_000, "d": 100_000}),
    ("k-NN", "", nearest, {"n": 1_000_000, "d": 4, "queries": 200_000}),
    *[("k-NN", "", nearest, {"n": 100_000, "d": d, "queries": 10_000}) for d in (8, 16, 30)],
    ("k-NN", "f32", nearest, {"n": 50_000, "d": 384, "queries": 5000, "form": "f32"}),
    ("k-NN", "scales", nearest, {"n": 100_000, "d": 30, "queries": 10_000, "form": "scales"}),
    ("k-NN", "small", nearest, {"n": 2000, "d": 12, "queries": 2000}),
    ("boosting", "", boosting, {"n": 1_000_000, "d": 28, "rounds": 100, "leaves": 63}),
    ("boosting", "small", boosting, {"n": 2000, "d": 12, "rounds": 100, "leaves": 15}),
    ("boosting", "wide", boosting, {"n": 10_000, "d": 500, "rounds": 50, "leaves": 31}),
    ("boosting", "numbers", boosting, {"n": 50_000, "d": 12, "rounds": 500, "leaves": 63, "classes": 0}),
    ("boosting", "10 classes", boosting, {"n": 50_000, "d": 50, "rounds": 50, "leaves": 31, "classes": 10}),
    ("boosting", "prediction", boosting, {"n": 200_000, "d": 28, "rounds": 500, "leaves": 31, "predicts": True}),
    ("forest", "", forest, {"n": 50_000, "d": 28}),
    ("forest", "numbers", forest, {"n": 20_000, "d": 12, "classes": 0}),
]
