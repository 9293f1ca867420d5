"""The answers of another tool, which a model is compared with."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from . import _tables
from ._tables import Cells, Table


def answers(other: Any, data: Table, targets: Sequence[str], positive: str | None) -> Cells:
    """From an array or an estimator. `positive` is the class whose probability is wanted, if the loss needs it."""
    if hasattr(other, "predict"):
        inputs = _inputs(other, data, targets)
        classes = [str(label) for label in getattr(other, "classes_", ())]
        if positive in classes and hasattr(other, "predict_proba"):
            other = other.predict_proba(inputs)[:, classes.index(positive)]
        else:
            other = other.predict(inputs)
    values = np.asarray(other)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"`against` must give one answer for each row, not the shape {values.shape}")
    return _tables.columns({"against": values})[0][1]


def _inputs(estimator: Any, data: Table, targets: Sequence[str]) -> Any:
    """The columns that the estimator was fitted on, or else all but the targets."""
    if not (isinstance(data, Mapping) or nw.dependencies.is_into_dataframe(data)):
        raise TypeError("an estimator needs the data as a frame or a dict of columns; or give `against` its answers")
    present = list(data) if isinstance(data, Mapping) else nw.from_native(data).columns
    names = list(getattr(estimator, "feature_names_in_", ()))
    if not names or not set(names) <= set(present):
        names = [name for name in present if str(name) not in targets]
    if isinstance(data, Mapping):
        return np.column_stack([data[name] for name in names])
    return nw.from_native(data).select(names).to_native()
