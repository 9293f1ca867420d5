"""minrisk by itself: memory, growth with rows and threads, and the time to answer one row."""

import resource
import sys
import timeit
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
from racing import in_rust
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import minrisk

ROWS, COLUMNS = 1_000_000, 50
ESTIMATORS = {
    "least squares": minrisk.LinearRegression(),
    "ridge, leave-one-out": minrisk.RidgeCV(),
    "lasso": minrisk.Lasso(0.01),
    "median regression": minrisk.QuantileRegressor(alpha=0),
    "logistic": minrisk.LogisticRegression(),
    "softmax": minrisk.LogisticRegression(),
    "Poisson": minrisk.PoissonRegressor(),
    "Gaussian NB": minrisk.GaussianNB(),
    "LDA": minrisk.LinearDiscriminantAnalysis(),
    "QDA": minrisk.QuadraticDiscriminantAnalysis(),
}


def examples(model: str) -> tuple[Any, Any]:
    """Rows, and targets that suit the model. No large temporary array hides a later peak of memory."""
    random = np.random.default_rng(0)
    X, y = random.standard_normal((ROWS, COLUMNS)), random.standard_normal(ROWS)
    y += X[:, 0]
    if model == "logistic":
        return X, y > 0
    if model in ("softmax", "Poisson", "Gaussian NB", "LDA", "QDA"):
        return X, np.clip(y, -2, 2, out=y).astype(np.int8) + 2
    return X, y


def seconds(model: str, X: Any, y: Any, threads: int) -> float:
    """The best of three fits."""
    with threadpool_limits(threads):
        return min(timeit.repeat(lambda: ESTIMATORS[model].fit(X, y), number=1, repeat=3))


def measure(model: str) -> tuple[float, float, float]:
    """In a new process: memory added as a share of X, time for ten times the rows, and speed on two threads."""
    (X, y), unit = examples(model), 1 if sys.platform == "darwin" else 1024
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    whole = seconds(model, X, y, 2)
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * unit / X.nbytes
    return added, whole / seconds(model, X[: ROWS // 10], y[: ROWS // 10], 2), seconds(model, X, y, 1) / whole


def growth() -> bool:
    """Prints a table, and returns whether every fit added at most a quarter of X."""
    print("\n| Model | Memory added | Time for 10 × the rows | Speed on 2 threads |\n|---|--:|--:|--:|")
    # A child starts with the peak of its parent, so they come from a server that has not seen the races' data.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        found = dict(zip(ESTIMATORS, pool.map(measure, ESTIMATORS), strict=True))
    for model, (added, rows, threads) in found.items():
        print(f"| {model} | {added:.0%} of X | {rows:.1f}× | {threads:.1f}× |")
    return all(added <= 0.25 for added, _, _ in found.values())


def latency() -> None:
    """Prints the time for a logistic model to classify one row."""
    X, y = (values[:2000] for values in examples("logistic"))
    print("\n| Library | One row |\n|---|--:|")
    for name, estimator in {"minrisk": minrisk.LogisticRegression, "scikit-learn": LogisticRegression}.items():
        model, row = estimator().fit(X, y), X[:1]
        taken = min(timeit.repeat(lambda model=model, row=row: model.predict(row), number=2000, repeat=3)) / 2000
        print(f"| {name}, Python | {taken * 1e6:.2f} µs |")
    for library in ("minrisk", "linfa", "smartcore"):
        print(f"| {library}, Rust | {in_rust(library, 'one-row', X, y)[0](60)[0] * 1e6:.2f} µs |")
