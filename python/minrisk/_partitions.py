"""Examples in the partitions of a Dask collection. They stay on the workers, which send back sums."""

import copy
from typing import Any, NamedTuple

import numpy as np

from . import _core, _dask, _input
from ._dask import Collection, Delayed, call
from ._input import Array, ArrayLike, Examples, Floats


class Partitions(NamedTuple):
    """For each partition its X, y and weights. With `classes`, y holds positions among them."""

    parts: list[tuple[Delayed, Delayed, Delayed]]
    classes: Array | None
    # The shape of one row's targets.
    target_shape: tuple[int, ...]


def of(X: Collection, y: ArrayLike, sample_weight: ArrayLike, *, classes: bool, several: bool = False) -> Partitions:
    """Computes the partitions once, and leaves them on the workers."""
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    xs, ys = _dask.partitions(X), _dask.partitions_beside(X, y, "y")
    is_one_weight = not _dask.is_dask(sample_weight) and np.ndim(sample_weight) == 0
    weights = [sample_weight] * len(xs) if is_one_weight else _dask.partitions_beside(X, sample_weight, "sample_weight")
    xs, ys, weights = _dask.kept([xs, ys, weights])
    if not classes:
        shape = _dask.merged([call(_target_shape, y, several) for y in ys], max).compute()
        return Partitions(list(zip(xs, ys, weights, strict=True)), None, shape)
    labels = _dask.merged([call(_classes, y) for y in ys], _all_classes).compute()
    if labels is None:
        raise ValueError("there are 0 rows; give at least one example")
    known = _dask.shared(labels)
    return Partitions(list(zip(xs, _dask.kept([call(_codes, y, known) for y in ys]), weights, strict=True)), labels, ())


def _target_shape(y: ArrayLike, several: bool) -> tuple[int, ...]:
    return _input.numbers(y, several=several).shape[1:]


def _classes(y: ArrayLike) -> Array | None:
    return _input.classes_and_codes(y)[0] if len(y) else None


def _all_classes(found: list[Array | None]) -> Array | None:
    present = [classes for classes in found if classes is not None]
    return _classes(np.concatenate(present)) if present else None


def _codes(y: ArrayLike, classes: Array) -> Array:
    if not len(y):
        return np.empty(0, np.uint32)
    own, codes = _input.classes_and_codes(y)
    return np.searchsorted(classes, own).astype(np.uint32)[codes]


def checked(X: Any, y: ArrayLike, weights: ArrayLike, several: bool | None) -> tuple[Array, Floats | None] | None:
    """A partition's targets and weights, unless it has no weight. `several` is None for classes."""
    _input.same_rows(X, y)
    if not len(y) or (weights is not None and not np.any(weights)):
        return None
    y = y if several is None else _input.numbers(y, several=several)
    return y, _input.weights(weights, len(y))


class Whole:
    """What the core asks for passes. It sees only `examples`: for each class, a row with the weight of all its rows."""

    def __init__(self, estimator: Any, rows: Partitions, factors: Floats | None = None) -> None:
        self._estimator, self._rows = copy.copy(estimator), rows
        self._labels = [] if rows.classes is None else _input.labels(rows.classes)
        self._setting = _dask.shared(_Setting(self._estimator, self._labels, bool(rows.target_shape), factors))
        self.outputs = 0 if self._labels else int(np.prod(rows.target_shape))
        self.census = self.ask(_core.census_request())

    def examples(self) -> Examples:
        """The stand-ins."""
        x, y, weights = _core.stand_ins(self.census, self._labels, self.outputs)
        y = y[:, 0].astype(np.uint32) if self._labels else y.reshape(1, *self._rows.target_shape)
        return Examples(x, y, self._labels, weights, self)

    def reweighted(self, factors: Floats) -> Examples:
        """With the weights of each class's rows times its factor."""
        return Whole(self._estimator, self._rows, factors).examples()

    def ask(self, request: bytes) -> bytes:
        """The merged sums of all partitions."""
        sent = _dask.shared(request)
        sums = [call(_answer, sent, self._setting, at, *part) for at, part in enumerate(self._rows.parts)]
        return _dask.merged(sums, _core.merge_sums).compute()


class _Setting(NamedTuple):
    estimator: Any
    labels: list[str]
    several: bool
    factors: Floats | None


def _answer(request: bytes, setting: _Setting, at: int, X: Any, y: ArrayLike, weights: ArrayLike) -> bytes:
    try:
        found = checked(X, y, weights, None if setting.labels else setting.several)
        if found is not None:
            examples = Examples(setting.estimator._inputs(X, reset=False), found[0], setting.labels, found[1])
            examples = examples if setting.factors is None else examples.reweighted(setting.factors)
            if examples.total_weight > 0:
                return _core.answer_request(request, examples)
    except ValueError as error:
        raise ValueError(f"in partition {at} (from 0): {error}") from None
    return _core.merge_sums([])
