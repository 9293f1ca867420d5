"""Local averaging over the exact nearest neighbours."""

import copy
import functools
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from . import _core, _dask, _input, _partitions
from ._base import Estimator
from ._dask import is_dask
from ._input import Array, ArrayLike, Floats, Inputs
from ._nearest import Found, Index, Indexes
from ._parameters import DICT, FUNCTION, NONE, POSITIVE, Allowed, one_of, whole
from ._saved import State
from ._scores import Accuracy, Explained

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
    _index: Index | Indexes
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
        distances, rows = self._answers(X, n_neighbors, _distances_and_rows)
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(self, X: ArrayLike = None, n_neighbors: int | None = None, mode: str = "connectivity") -> Any:
        """The neighbours as a sparse matrix of ones, or with mode="distance" of their distances."""
        if mode not in ("connectivity", "distance"):
            raise ValueError(f"mode must be 'connectivity' or 'distance', not {mode!r}")
        distances, rows = map(np.asarray, self.kneighbors(X, n_neighbors))
        values = distances.ravel() if mode == "distance" else np.ones(rows.size)
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return _input.as_sparse((values, rows.ravel(), starts), shape=(len(rows), self.n_samples_fit_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _state(self) -> State:
        return vars(self) | ({"_index": self._index.__getstate__()} if self.__sklearn_is_fitted__() else {})

    def _restore(self, state: State) -> None:
        super()._restore(state)
        if "_index" in state:
            self._index = Index.__new__(Index)
            self._index.__setstate__(state["_index"])

    def _arrange(self, X: ArrayLike, y: Array, sample_weight: ArrayLike) -> None:
        """Builds the index, and keeps a copy of `y`, which has a column for each output."""
        if getattr(X, "shape", ())[:1] == (0,):
            raise ValueError(f"{self.n_neighbors} neighbours were asked for, but there are 0 training rows")
        X = _input.checked(self, X, reset=True)
        _input.same_rows(X, y)
        self._index = Index(X, y, _input.weights(sample_weight, len(y)), self._metric(), self.n_jobs)
        self._describe(len(y), y[:1])

    def _arrange_partitions(self, X: ArrayLike, rows: _partitions.Partitions) -> None:
        self._learn_columns(X, rows)
        self._index = Indexes(rows, functools.partial(_input.checked, copy.copy(self), reset=False), self._metric())
        outputs = int(np.prod(rows.target_shape))
        self._describe(self._index.rows, np.zeros((1, outputs), float if rows.classes is None else np.uint32))

    def _describe(self, rows: int, first_targets: Array) -> None:
        self.n_samples_fit_, self.effective_metric_, self._first_targets = rows, self._metric(), first_targets.copy()
        self.effective_metric_params_: dict[str, Any] = {}

    def _metric(self) -> str:
        params = dict(self.metric_params or {})
        p = params.pop("p", self.p) if self.metric == "minkowski" else None
        if params:
            raise ValueError(f"minrisk lacks the metric_params {sorted(params)}; to weight columns, scale them")
        if self.metric == "minkowski" and p not in (1, 2):
            raise ValueError(f"minrisk has the Minkowski distance for p=1 and p=2 only, not p={p}")
        return _METRICS[f"l{p:g}" if self.metric == "minkowski" else self.metric]

    def _answers(self, X: ArrayLike, count: int | None, answer: Callable[[Any, Found], list[Array]]) -> list[Any]:
        """What `answer` makes of the neighbours of each row. They are lazy arrays if X is a Dask collection."""
        self._require_fit()
        count = self.n_neighbors if count is None else count
        _COUNT.check("n_neighbors", count)
        index = self._index
        if isinstance(index, Index) and not is_dask(X):
            return answer(self, index.search(None if X is None else self._inputs(X, reset=False), count, self.n_jobs))
        if X is None:
            raise ValueError("a model that was fitted on a Dask collection needs an X")
        # The workers get the estimator without its rows, and the rows by themselves.
        bare: Neighbors = object.__new__(type(self))
        bare.__dict__ = {name: value for name, value in vars(self).items() if name != "_index"}
        places = np.zeros((1, count), np.intp)
        likes = answer(bare, Found(np.ones(places.shape), places, places, self._first_targets, None))
        model, local = _dask.shared(bare), _dask.shared(index) if isinstance(index, Index) else None

        def answers(part: Any) -> Any:
            queries = _dask.call(_queries, model, part)
            if isinstance(index, Indexes):
                return _dask.call(_answered, answer, model, index.search(queries, count), likes)
            return _dask.call(_answered, answer, model, _dask.call(_search, local, queries, count), likes)

        if not is_dask(X):
            return answers(_dask.shared(X)).compute()
        self._inputs(_dask.example(X), reset=False)
        results = [answers(part) for part in _dask.partitions(X)]
        return [
            _dask.array([result[at] for result in results], _dask.lengths(X), like) for at, like in enumerate(likes)
        ]

    def _votes(self, found: Found) -> Floats | None:
        """The neighbours' votes, unless all are equal."""
        votes = None
        if callable(self.weights):
            votes = _input.contiguous(self.weights(found.distances))
            if votes.shape != found.rows.shape or not np.isfinite(votes).all() or not votes.sum(axis=1).all():
                raise ValueError("the function `weights` must give a finite vote for each distance, not all zero")
        elif self.weights == "distance":
            votes = _core.closeness(found.distances)
        return votes if found.weights is None else found.weights[found.places] * (1 if votes is None else votes)


def _distances_and_rows(model: Neighbors, found: Found) -> list[Array]:
    return [found.distances, found.rows]


def _queries(model: Neighbors, X: ArrayLike) -> Inputs | None:
    return model._inputs(X, reset=False) if np.shape(X)[0] else None


def _search(index: Index, queries: Inputs | None, count: int) -> Found | None:
    return None if queries is None else index.search(queries, count, 1)


def _answered(answer: Any, model: Neighbors, found: Found | None, likes: list[Array]) -> list[Array]:
    return [like[:0] for like in likes] if found is None else answer(model, found)


class KNeighborsClassifier(Accuracy, Neighbors):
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

    classes_: Any

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Arranges the rows for search. A weight scales its row's vote, and a weight of 0 removes the row."""
        self._begin_fit()
        if is_dask(X):
            rows = _partitions.of(X, y, sample_weight, classes=True)
            self.outputs_2d_, self.classes_ = False, rows.classes
            self._arrange_partitions(X, rows)
            return self
        table = y if y is None or sparse.issparse(y) else np.asarray(y)
        self.outputs_2d_ = isinstance(table, np.ndarray) and table.ndim == 2 and table.shape[1] > 1
        classes, codes = zip(*map(_input.classes_and_codes, table.T if self.outputs_2d_ else [y]), strict=True)
        self.classes_ = list(classes) if self.outputs_2d_ else classes[0]
        self._arrange(X, np.column_stack(codes), sample_weight)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class with the most votes; of several, the first. Without X, each training row is left out in turn."""
        return self._answers(X, None, KNeighborsClassifier._modes)[0]

    def predict_proba(self, X: ArrayLike) -> Any:
        """Each class's share of the votes; a list of such arrays for several outputs."""
        shares = self._answers(X, None, KNeighborsClassifier._shares)
        return shares if self.outputs_2d_ else shares[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _all_classes(self) -> list[Array]:
        return self.classes_ if self.outputs_2d_ else [self.classes_]

    def _shares(self, found: Found) -> list[Array]:
        votes = self._votes(found)
        return [
            _core.local_shares(found.places, votes, np.ascontiguousarray(codes), len(classes), self.n_jobs)
            for classes, codes in zip(self._all_classes(), found.targets.T, strict=True)
        ]

    def _modes(self, found: Found) -> list[Array]:
        def choices(rows: slice) -> list[Array]:
            some = found._replace(distances=found.distances[rows], rows=found.rows[rows], places=found.places[rows])
            return [shares.argmax(axis=1) for shares in self._shares(some)]

        blocks = map(choices, _input.blocks(len(found.places), sum(map(len, self._all_classes()))))
        outputs = zip(self._all_classes(), zip(*blocks, strict=True), strict=True)
        modes = [classes.take(np.concatenate(parts)) for classes, parts in outputs]
        return [np.column_stack(modes)] if self.outputs_2d_ else modes


class KNeighborsRegressor(Explained, Neighbors):
    """The mean target of the nearest training rows. The parameters are those of `KNeighborsClassifier`."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Arranges the rows for search. A weight scales its row's vote, and a weight of 0 removes the row."""
        self._begin_fit()
        if is_dask(X):
            rows = _partitions.of(X, y, sample_weight, classes=False, several=True)
            self._flat = not rows.target_shape
            self._arrange_partitions(X, rows)
            return self
        y = _input.numbers(y, several=True)
        _input.require_finite(y)
        self._flat = y.ndim == 1
        self._arrange(X, y[:, None] if self._flat else y, sample_weight)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The mean of the neighbours' targets. Without X, each training row is left out in turn."""
        return self._answers(X, None, KNeighborsRegressor._means)[0]

    def _means(self, found: Found) -> list[Array]:
        means = _core.local_means(found.places, self._votes(found), found.targets, self.n_jobs)
        return [means[:, 0] if self._flat else means]
