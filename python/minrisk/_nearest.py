"""The search for neighbours among rows that are at hand, or in the partitions of a Dask collection."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core, _dask, _input
from ._dask import Delayed, call
from ._input import Array, Compressed, Floats, Inputs
from ._partitions import Part, Partitions
from ._saved import State


class Found(NamedTuple):
    """For each query its neighbours, nearest first."""

    distances: Floats
    # Their numbers among all training rows.
    rows: Array
    # Their positions in the two tables below.
    places: Array
    # A row for each place, and a column for each output.
    targets: Array
    weights: Floats | None


class Index:
    """A copy of the rows of positive weight, arranged for search, with their targets."""

    def __init__(self, X: Any, y: Array, weights: Floats | None, metric: str, n_jobs: int | None) -> None:
        self.kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        if weights is not None and self.kept is not None:
            X, y, weights = X[self.kept], y[self.kept], weights[self.kept]
        self.targets, self.weights = y.copy(), None if weights is None else weights.copy()
        self.points = _core.Index(_input.lent(X), metric, n_jobs)

    def search(self, queries: Inputs | None, count: int, n_jobs: int | None) -> Found:
        """Without queries, the neighbours of each training row among the others."""
        distances, places = self.points.search(queries, count, n_jobs)
        return Found(distances, places if self.kept is None else self.kept[places], places, self.targets, self.weights)

    def __getstate__(self) -> State:
        points, metric = self.points.parts()
        return vars(self) | {"points": points, "metric": metric}

    def __setstate__(self, state: State) -> None:
        self.kept, self.targets, self.weights, points = (state[key] for key in ("kept", "targets", "weights", "points"))
        self.points = _core.Index(Compressed(*points) if isinstance(points, tuple) else points, state["metric"], None)


class Indexes:
    """An index for each partition, on the workers."""

    def __init__(self, rows: Partitions, check: Callable[[Any], Any], metric: str) -> None:
        shared, classes = _dask.shared(check), _dask.shared(rows.classes)
        indexes = _dask.kept([call(_index, part, classes, shared, metric) for part in rows.parts])
        sizes = _dask.computed([call(_sizes, part) for part in rows.parts])
        *firsts, self.rows = np.cumsum([0, *(size for size, _ in sizes)]).tolist()
        self.weighty_rows = sum(size for _, size in sizes)
        self.parts = [(index, first) for index, first, (_, size) in zip(indexes, firsts, sizes, strict=True) if size]
        if not self.parts:
            raise ValueError("there are 0 rows of positive weight; give at least one example")

    def search(self, queries: Delayed, count: int) -> Delayed:
        """The best of each partition's best. `queries` gives None for no rows, and so does the result."""
        if count > self.weighty_rows:
            raise ValueError(f"{count} neighbours were asked for, but there are {self.weighty_rows} training rows")
        found = [call(_search, index, first, queries, count) for index, first in self.parts]
        return _dask.merged(found, functools.partial(_best, count))

    def __getstate__(self) -> State:
        raise TypeError("this model's rows lie on a Dask cluster, so it cannot be pickled; fit it anew where needed")


def _index(part: Part, classes: Array | None, check: Callable[[Any], Any], metric: str) -> Index | None:
    if not part.has_weight:
        return None
    _input.require_finite(part.y)
    return Index(check(part.X), part.targets(classes).reshape(len(part.y), -1), part.weights, metric, 1)


def _sizes(part: Part) -> tuple[int, int]:
    """All its rows, and those of positive weight."""
    return len(part.y), len(part.y) if part.weights is None else int(np.count_nonzero(part.weights))


def _search(index: Index, first: int, queries: Inputs | None, count: int) -> Found | None:
    if queries is None:
        return None
    found = index.search(queries, min(count, len(index.targets)), 1)
    return _compact(found._replace(rows=found.rows + first))


def _compact(found: Found) -> Found:
    """With only these neighbours in its tables."""
    flat = found.places.ravel()
    weights = None if found.weights is None else found.weights[flat]
    places = np.arange(flat.size).reshape(found.places.shape)
    return Found(found.distances, found.rows, places, found.targets[flat], weights)


def _best(count: int, given: list[Found | None]) -> Found | None:
    parts = [found for found in given if found is not None]
    if not parts:
        return None
    starts = np.cumsum([0, *(len(found.targets) for found in parts[:-1])])
    places = [found.places + start for found, start in zip(parts, starts, strict=True)]
    distances, rows, _, targets, weights = zip(*parts, strict=True)
    # The partitions are in order, so a tie goes to the lowest row.
    order = _core.nearest(np.ascontiguousarray(np.hstack(distances)), count)
    nearest, numbers, at = (np.take_along_axis(np.hstack(all_), order, 1) for all_ in (distances, rows, places))
    all_weights = None if weights[0] is None else np.concatenate(weights)
    return _compact(Found(nearest, numbers, at, np.concatenate(targets), all_weights))
