"""Examples in the partitions of a Dask collection. They stay on the workers, which send back sums."""

import copy
import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core, _dask, _input
from ._dask import Collection, Delayed, call
from ._input import Array, ArrayLike, Examples, Floats


class Part(NamedTuple):
    """A partition's rows. They are one value, so that X and y are lost, and computed again, only together."""

    X: Any
    # Numbers, or positions among the partition's own `classes`.
    y: Array
    classes: Array | None
    weights: Floats | None
    state: _core.State

    @property
    def has_weight(self) -> bool:
        """Whether any row counts."""
        return len(self.y) > 0 and (self.weights is None or bool(self.weights.any()))

    def targets(self, classes: Array | None) -> Array:
        """The numbers, or the positions among the classes of all partitions."""
        if classes is None or self.classes is None or len(classes) == len(self.classes):
            return self.y
        return np.searchsorted(classes, self.classes).astype(np.uint32)[self.y]


class Partitions(NamedTuple):
    """A `Part` for each partition, and what all of them hold."""

    parts: list[Delayed]
    classes: Array | None
    # The shape of one row's targets.
    target_shape: tuple[int, ...]


def of(X: Collection, y: ArrayLike, sample_weight: ArrayLike, *, classes: bool, several: bool = False) -> Partitions:
    """Computes the partitions once, and leaves them on the workers."""
    xs, ys = _dask.partitions(X), _dask.partitions_beside(X, _input.given(y), "y")
    is_one_weight = not _dask.is_dask(sample_weight) and np.ndim(sample_weight) == 0
    weights = [sample_weight] * len(xs) if is_one_weight else _dask.partitions_beside(X, sample_weight, "sample_weight")
    pieces = enumerate(zip(xs, ys, weights, strict=True))
    parts = _dask.kept([call(_part, at, *piece, classes, several) for at, piece in pieces])
    if not classes:
        return Partitions(parts, None, _dask.merged([call(_target_shape, part) for part in parts], max).compute())
    labels = _dask.merged([call(_classes, part) for part in parts], _all_classes).compute()
    if labels is None:
        raise ValueError("there are 0 rows; give at least one example")
    return Partitions(parts, labels, ())


@contextmanager
def _in_partition(at: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in partition {at} (from 0): {error}") from None


def _part(at: int, X: Any, y: ArrayLike, weights: ArrayLike, are_classes: bool, several: bool) -> Part:
    with _in_partition(at):
        _input.same_rows(X, y)
        if not are_classes:
            classes, y = None, _input.numbers(y, several=several)
        else:
            classes, y = _input.classes_and_codes(y) if len(y) else (None, np.empty(0, np.uint32))
        is_weightless = not len(y) or (weights is not None and not np.any(weights))
        return Part(
            X, y, classes, np.zeros(len(y)) if is_weightless else _input.weights(weights, len(y)), _core.State()
        )


def _target_shape(part: Part) -> tuple[int, ...]:
    return part.y.shape[1:]


def _classes(part: Part) -> Array | None:
    return part.classes


def _all_classes(found: list[Array | None]) -> Array | None:
    present = [classes for classes in found if classes is not None]
    return _input.classes_and_codes(np.concatenate(present))[0] if present else None


class OnWorkers:
    """The examples of all partitions, for which the core asks passes. Their weights are as in `Examples`."""

    def __init__(self, estimator: Any, rows: Partitions, factors: Floats | None = None) -> None:
        self._estimator, self._rows, self.target_shape = copy.copy(estimator), rows, rows.target_shape
        self.labels = [] if rows.classes is None else _input.labels(rows.classes)
        setting = _dask.shared(_Setting(self._estimator, rows.classes, self.labels, factors))
        self.remote = _core.Remote(
            functools.partial(_ask, setting, rows.parts),
            self.labels,
            math.prod(rows.target_shape),
            estimator._takes_missing,
        )
        self.total_weight, self.class_weights = self.remote.total_weight(), np.array(self.remote.class_weights())

    def reweighted(self, factors: Floats) -> "OnWorkers":
        """With the weights of each class's rows times its factor."""
        return OnWorkers(self._estimator, self._rows, factors)


# What a model is fitted on.
Dataset: TypeAlias = Examples | OnWorkers


def _ask(setting: Delayed, parts: list[Delayed], request: bytes) -> bytes:
    """The merged sums of all partitions."""
    sent = _dask.shared(request)
    return _dask.merged([call(_answer, sent, setting, *part) for part in enumerate(parts)], _core.merge_sums).compute()


class _Setting(NamedTuple):
    estimator: Any
    classes: Array | None
    labels: list[str]
    factors: Floats | None


def _answer(request: bytes, setting: _Setting, at: int, part: Part) -> bytes:
    with _in_partition(at):
        if part.has_weight:
            x = setting.estimator._inputs(part.X, reset=False)
            examples = Examples(x, part.targets(setting.classes), setting.labels, part.weights)
            examples = examples if setting.factors is None else examples.reweighted(setting.factors)
            if examples.total_weight > 0:
                return _core.answer_request(request, examples, part.state)
    return _core.merge_sums([])
