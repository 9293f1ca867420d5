"""Dask collections as lists of partitions: merging what they give in a tree, and answering them lazily.

Dask is imported only once one of its collections has been passed.
"""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

# A Dask array, frame or series.
Collection: TypeAlias = Any
Delayed: TypeAlias = Any
Method = TypeVar("Method", bound=Callable[..., Any])

# How many results one task merges.
FAN_IN = 16


def is_dask(values: object) -> bool:
    """Whether these are a Dask collection."""
    return hasattr(type(values), "__dask_graph__")


def call(function: Callable[..., Any], *args: Any) -> Delayed:
    """A task."""
    import dask

    return dask.delayed(function, pure=False)(*args)


def shared(value: object) -> Delayed:
    """A value that many tasks take, and that is sent once."""
    import dask

    return dask.delayed(value, pure=False, traverse=False)


def kept(tasks: Sequence[Any]) -> list[Any]:
    """The tasks' results, held by the workers. One that is lost with its worker is computed again."""
    import dask

    return list(dask.persist(*tasks))


def computed(tasks: Sequence[Delayed]) -> tuple[Any, ...]:
    """The tasks' results, here."""
    import dask

    return dask.compute(*tasks)


def merged(results: Sequence[Delayed], merge: Callable[[list[Any]], Any]) -> Delayed:
    """Merges neighbours in a fixed tree, so that the result does not depend on the workers."""
    while len(results) > 1:
        results = [call(merge, list(results[at : at + FAN_IN])) for at in range(0, len(results), FAN_IN)]
    return results[0]


def partitions(values: Collection) -> list[Delayed]:
    """Blocks of whole rows.

    Optimised apart, X and y would each get their own copy of a shuffle or a join, whose rows come in any order.
    """
    if hasattr(values, "chunks"):
        values = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
        return list(values.to_delayed(optimize_graph=False).ravel())
    return list(values.to_delayed(optimize_graph=False))


def gathered(*columns: Any) -> list[Any]:
    """Those that are Dask collections as arrays, from one computation, so that their rows stay paired."""
    if not any(map(is_dask, columns)):
        return list(columns)
    # A fetched result lingers on a cluster. Under Dask's own key, the next call would pair it with rows shuffled anew.
    own = [[call(np.asarray, part) for part in partitions(values)] if is_dask(values) else [] for values in columns]
    found = computed(own)
    return [np.concatenate(parts) if parts else values for parts, values in zip(found, columns, strict=True)]


def lengths(values: Collection) -> Sequence[float]:
    """The rows of each partition; NaN where that is not known."""
    return values.chunks[0] if hasattr(values, "chunks") else [np.nan] * values.npartitions


def partitions_beside(X: Collection, values: Any, name: str) -> list[Delayed]:
    """The partitions of targets or weights, cut where those of X are."""
    import dask.array as da

    def counted(rows: Collection) -> tuple[float, ...]:
        known = tuple(lengths(rows))
        return computed([call(_rows, part) for part in partitions(rows)]) if np.isnan(known).any() else known

    if is_dask(values) and np.array_equal(lengths(X), lengths(values), equal_nan=True):
        return partitions(values)
    sizes = counted(X)
    if not is_dask(values):
        values = da.from_array(np.asarray(values), chunks=-1, name=False)
    elif (own := counted(values)) == sizes:
        return partitions(values)
    else:
        like = np.asarray(values._meta).reshape(0, *values.shape[1:])
        values = array([call(np.asarray, part) for part in partitions(values)], own, like)
    if values.shape[:1] != (sum(sizes),):
        raise ValueError(f"X and {name} have inconsistent numbers of samples: {sum(sizes)} and {values.shape[:1]}")
    return partitions(values.rechunk({0: sizes}))


def _rows(part: Any) -> int:
    return part.shape[0]


def example(X: Collection) -> Any:
    """A made-up row that has the columns of X."""
    if not hasattr(X, "chunks"):
        return X._meta_nonempty[:1]
    if X.ndim != 2 or np.isnan(X.shape[1]):
        raise ValueError(f"X must have two dimensions and a known number of columns, not the shape {X.shape}")
    return np.ones((1, X.shape[1]))


def array(parts: Sequence[Delayed], sizes: Sequence[float], like: NDArray[Any]) -> Collection:
    """A lazy array of these parts, whose rows are like those of `like`."""
    import dask.array as da

    sized = zip(parts, sizes, strict=True)
    return da.concatenate([da.from_delayed(part, (rows, *like.shape[1:]), like.dtype) for part, rows in sized])


def mapped(X: Collection, answer: Callable[[Any], NDArray[Any]], like: NDArray[Any]) -> Collection:
    """A lazy array of what a function gives for each partition."""
    function = shared(answer)
    return array([call(_unless_empty, function, part, like) for part in partitions(X)], lengths(X), like)


def _unless_empty(answer: Callable[[Any], NDArray[Any]], part: Any, like: NDArray[Any]) -> NDArray[Any]:
    return answer(part) if _rows(part) else like[:0]


def lazily(method: Method) -> Method:
    """Makes a method that answers rows give a lazy array for a Dask collection."""

    @functools.wraps(method)
    def either(self: Any, X: Any) -> Any:
        if not is_dask(X):
            return method(self, X)
        # A copy, as the estimator may be fitted anew before the answers are computed.
        answer = functools.partial(_invoke, copy.copy(self), method.__name__)
        return mapped(X, answer, answer(example(X)))

    return cast(Method, either)


def _invoke(estimator: Any, method: str, X: Any) -> NDArray[Any]:
    return np.asarray(getattr(estimator, method)(X))
