"""Columns of categories, as the codes that trees take."""

from typing import Any

import numpy as np

from ._input import Array, ArrayLike, Floats

# The types of pandas and Polars that hold categories.
_KINDS = ("CategoricalDtype", "Categorical", "Enum")
# The highest number that can be its own code.
_HIGHEST_CODE = 2**32 - 2


def is_frame(X: ArrayLike) -> bool:
    """Whether X has columns with types of their own."""
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def typed_as_categories(X: ArrayLike) -> list[int]:
    """The positions of a frame's columns of categories."""
    return [at for at, kind in enumerate(X.dtypes if is_frame(X) else []) if type(kind).__name__ in _KINDS]


def column(X: ArrayLike, at: int) -> Any:
    """One column of a frame or an array."""
    return X.iloc[:, at] if hasattr(X, "iloc") else X.to_series(at) if is_frame(X) else X[:, at]


def levels(values: Any) -> Array | None:
    """The categories of a column; None if its values are codes already."""
    if _is_pandas_category(values):
        return np.asarray(values.cat.categories)
    values = np.asarray(values)
    if values.dtype.kind not in "biuf":
        return np.array(sorted({value for value in values.tolist() if not _is_missing(value)}, key=repr), object)
    known = values[values >= 0].astype(float)
    return None if ((known == np.floor(known)) & (known <= _HIGHEST_CODE)).all() else np.unique(known)


def codes(values: Any, known: Array) -> Floats:
    """Each value's position among the known categories; NaN if it is missing or unknown."""
    if _is_pandas_category(values):
        # The code of a missing value is -1.
        return np.append(codes(values.cat.categories, known), np.nan)[values.cat.codes.to_numpy()]
    positions = {level: at for at, level in enumerate(known.tolist())}
    return np.array([positions.get(value, np.nan) for value in np.asarray(values).tolist()], float)


def coded(X: ArrayLike, known: dict[int, Array]) -> Floats:
    """X as floats, with codes in these columns."""
    out = np.empty(X.shape, order="F")
    for at in range(X.shape[1]):
        values = column(X, at)
        if at in known:
            values = codes(values, known[at])
        elif hasattr(values, "iloc"):
            values = values.to_numpy(float, na_value=np.nan)
        out[:, at] = values
    return out


def _is_pandas_category(values: Any) -> bool:
    return type(values.dtype).__name__ == _KINDS[0]


def _is_missing(value: object) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value
