"""Local averaging over the exact nearest neighbours."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin

from . import _core, _input
from ._base import Estimator
from ._input import Array, ArrayLike, Floats
from ._parameters import DICT, FUNCTION, NONE, POSITIVE, Allowed, one_of, whole

_COUNT = whole(1)
_METRICS = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "cosine": "cosine",
}


class Neighbors(Estimator):
    """The search, and the neighbours' votes."""

    _fitted = "_index"
    _allowed: ClassVar[dict[str, Allowed]] = {
        "algorithm": one_of("auto", "ball_tree", "kd_tree", "brute"),
        "leaf_size": whole(1),
        "metric": one_of("minkowski", *_METRICS),
        "metric_params": NONE | DICT,
        "n_neighbors": whole(1) | NONE,
        "p": POSITIVE | NONE,
        "weights": one_of("uniform", "distance") | NONE | FUNCTION,
    }

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str | Callable[[Floats], ArrayLike] | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: str = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def kneighbors(self, X: ArrayLike = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances and row numbers of each row's neighbours, nearest first; ties go to the lowest row.

        Without X, the neighbours of each training row among the others.
        """
        distances, rows = self._search(X, n_neighbors)
        rows = rows if self._kept is None else self._kept[rows]
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(self, X: ArrayLike = None, n_neighbors: int | None = None, mode: str = "connectivity") -> Any:
        """The neighbours as a sparse matrix of ones, or with mode="distance" of their distances."""
        if mode not in ("connectivity", "distance"):
            raise ValueError(f"mode must be 'connectivity' or 'distance', not {mode!r}")
        distances, rows = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(rows.size)
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return sparse.csr_matrix((values, rows.ravel(), starts), shape=(len(rows), self.n_samples_fit_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _arrange(self, X: ArrayLike, y: Array, sample_weight: ArrayLike) -> None:
        """Builds the index, and keeps a copy of `y`, which has a column for each output."""
        if getattr(X, "shape", ())[:1] == (0,):
            raise ValueError(f"{self.n_neighbors} neighbours were asked for, but there are 0 training rows")
        X = _input.checked(self, X, reset=True)
        _input.same_rows(X, y)
        weights = _input.weights(sample_weight, len(y))
        self.n_samples_fit_, self.effective_metric_ = len(y), self._metric()
        self.effective_metric_params_: dict[str, Any] = {}
        self._kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        if weights is not None and self._kept is not None:
            X, y, weights = X[self._kept], y[self._kept], weights[self._kept]
        self._y, self._weights = y.copy(), None if weights is None else weights.copy()
        self._index = _core.Index(_input.lent(X), self.effective_metric_, self.n_jobs)

    def _metric(self) -> str:
        params = dict(self.metric_params or {})
        p = params.pop("p", self.p) if self.metric == "minkowski" else None
        if params:
            raise ValueError(f"minrisk lacks the metric_params {sorted(params)}; to weight columns, scale them")
        if self.metric == "minkowski" and p not in (1, 2):
            raise ValueError(f"minrisk has the Minkowski distance for p=1 and p=2 only, not p={p}")
        return _METRICS[f"l{p:g}" if self.metric == "minkowski" else self.metric]

    def _search(self, X: ArrayLike, count: int | None) -> tuple[Floats, Array]:
        self._require_fit()
        count = self.n_neighbors if count is None else count
        _COUNT.check("n_neighbors", count)
        return self._index.search(None if X is None else self._inputs(X, reset=False), count, self.n_jobs)

    def _votes(self, X: ArrayLike) -> tuple[Array, Floats | None]:
        """The neighbours and their votes, unless all votes are equal."""
        (distances, rows), votes = self._search(X, None), None
        if callable(self.weights):
            votes = _input.contiguous(self.weights(distances))
            if votes.shape != rows.shape or not np.isfinite(votes).all() or not votes.sum(axis=1).all():
                raise ValueError("the function `weights` must give a finite vote for each distance, not all zero")
        elif self.weights == "distance":
            votes = _core.closeness(distances)
        if self._weights is not None:
            votes = self._weights[rows] * (1 if votes is None else votes)
        return rows, votes


class KNeighborsClassifier(ClassifierMixin, Neighbors):
    """The vote of the nearest training rows.

    Parameters
    ----------
    n_neighbors : how many rows vote.
    weights : "uniform", "distance" for votes of 1/distance, or a function from distances to votes.
    metric, p, metric_params : "euclidean", "manhattan", "cosine", or "minkowski" with a p of 1 or 2.
    n_jobs : the most threads; None is all.
    algorithm, leaf_size : have no effect. The search is always exact.

    Attributes
    ----------
    classes_ : the labels in order, or a list of them if `outputs_2d_`.
    effective_metric_, effective_metric_params_, n_samples_fit_ : the metric, and the number of training rows.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Arranges the rows for search. A weight scales its row's vote, and a weight of 0 removes the row."""
        self._begin_fit()
        table = y if y is None or sparse.issparse(y) else np.asarray(y)
        self.outputs_2d_ = isinstance(table, np.ndarray) and table.ndim == 2 and table.shape[1] > 1
        classes, codes = zip(*map(_input.classes_and_codes, table.T if self.outputs_2d_ else [y]), strict=True)
        self.classes_: Any = list(classes) if self.outputs_2d_ else classes[0]
        self._arrange(X, np.column_stack(codes), sample_weight)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class with the most votes; of several, the first. Without X, each training row is left out in turn."""
        modes = [classes.take(shares.argmax(axis=1)) for classes, shares in self._shares(X)]
        return np.column_stack(modes) if self.outputs_2d_ else modes[0]

    def predict_proba(self, X: ArrayLike) -> Any:
        """Each class's share of the votes; a list of such arrays for several outputs."""
        shares = [shares for _, shares in self._shares(X)]
        return shares if self.outputs_2d_ else shares[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _shares(self, X: ArrayLike) -> list[tuple[Array, Floats]]:
        rows, votes = self._votes(X)
        outputs = zip(self.classes_ if self.outputs_2d_ else [self.classes_], self._y.T, strict=True)
        return [
            (classes, _core.local_shares(rows, votes, np.ascontiguousarray(codes), len(classes), self.n_jobs))
            for classes, codes in outputs
        ]


class KNeighborsRegressor(RegressorMixin, Neighbors):
    """The mean target of the nearest training rows. The parameters are those of `KNeighborsClassifier`."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Arranges the rows for search. A weight scales its row's vote, and a weight of 0 removes the row."""
        self._begin_fit()
        y = _input.numbers(y, several=True)
        if not np.isfinite(y).all():
            raise ValueError("y contains NaN or infinity; replace it or drop the row")
        self._flat = y.ndim == 1
        self._arrange(X, y[:, None] if self._flat else y, sample_weight)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The mean of the neighbours' targets. Without X, each training row is left out in turn."""
        means = _core.local_means(*self._votes(X), self._y, self.n_jobs)
        return means[:, 0] if self._flat else means
