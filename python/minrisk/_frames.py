"""The command's job on a Dask frame."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _dask, _tables
from ._dask import Collection, call


def fit(frame: Collection, search: Any, threads: int | None) -> "tuple[_core.Model, _core.Report, bytes | None]":
    """Each worker types its partitions once, and then answers the job's tasks."""
    reading = _dask.shared(search._replace(loss=None, tabulate=None, test=None))
    # As the first block of a file does, the first partition settles what the columns hold.
    head, *others = _dask.partitions(frame)
    first = call(_pack, 0, head, reading, None)
    shown = first[1]
    packed = [first, *(call(_pack, at, part, reading, shown) for at, part in enumerate(others, 1))]
    parts = _dask.kept([call(_with_state, part) for part in packed])

    def run(task: bytes) -> bytes:
        sent = _dask.shared(task)
        return _dask.merged([call(_run, sent, *part) for part in enumerate(parts)], _core.merge_answers).compute()

    return _core.fit_on_cluster(run, search, threads)


def _pack(at: int, part: Any, search: Any, shown: bytes | None) -> tuple[bytes | None, bytes | None]:
    return _core.pack_partition(at, _tables.columns(part), search, shown) if len(part) else (None, None)


def _with_state(packed: tuple[bytes | None, bytes | None]) -> tuple[bytes, _core.State] | None:
    return None if packed[0] is None else (packed[0], _core.State())


def _run(task: bytes, at: int, packed: tuple[bytes, _core.State] | None) -> bytes:
    return _core.merge_answers([]) if packed is None else _core.run_task(task, at, *packed)


def predict(frame: Collection, answer: Callable[[Any], Any]) -> Collection:
    """A lazy array or frame, as `answer` gives for a pandas frame."""
    with warnings.catch_warnings(action="ignore"):
        like = answer(frame._meta.reindex([0]))
    if isinstance(like, np.ndarray):
        # Each partition's texts have a width of their own.
        dtype = object if like.dtype.kind == "U" else None
        return _dask.mapped(frame, functools.partial(_as_array, answer, dtype), np.asarray(like, dtype))
    like = like[:0].set_axis(frame._meta.index)
    return frame.map_partitions(lambda part: answer(part) if len(part) else like, meta=like)


def _as_array(answer: Callable[[Any], Any], dtype: Any, part: Any) -> Any:
    return np.asarray(answer(part), dtype)
