"""A dict of single values, as one row."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

Record: TypeAlias = dict[str, Any]


def is_record(data: Any) -> bool:
    """Whether it has a single value anywhere, as a dict of columns has not. Its lists are then vectors."""
    return isinstance(data, Mapping) and any(_is_single(value) for value in data.values())


def plain(record: Mapping[Any, Any]) -> Record:
    """With the values of NumPy and pandas as Python's own, and dates as text."""
    return {str(name): _plain(value) for name, value in record.items()}


def as_table(record: Record) -> dict[str, list[Any]]:
    """A table of that one row."""
    return {name: [value] for name, value in record.items()}


def first_row(answers: Any) -> Any:
    """From the answers to such a table."""
    if isinstance(answers, dict):
        return {name: values.tolist()[0] for name, values in answers.items()}
    return answers.tolist()[0] if answers.ndim == 1 else answers[0]


def _is_single(value: Any) -> bool:
    return isinstance(value, (str, bytes)) or not isinstance(value, Iterable)


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, (np.datetime64, np.timedelta64)):
        # In nanoseconds they would become bare numbers.
        value = value.astype(f"{value.dtype.kind}8[us]")
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, datetime.timedelta):
        return value / datetime.timedelta(days=1)
    return value.isoformat() if isinstance(value, datetime.date) else value
