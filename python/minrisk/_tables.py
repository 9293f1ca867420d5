"""Frames and other tables, as the job takes them and gives them back."""

import os
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import narwhals.stable.v2 as nw
import numpy as np

from ._dask import is_dask
from ._input import Array

# A path, a pandas or Polars frame, a dict of columns, or a 2-D array, whose columns have only positions.
Table: TypeAlias = Any
# A name, a position from 1, or "last"; or several.
Names: TypeAlias = str | int | Iterable[str | int]

Cells: TypeAlias = tuple[Literal["numbers", "days", "text"], Any]
Source: TypeAlias = Path | list[tuple[str, Cells]]


class Reading(TypedDict, total=False):
    """How to read a table, where that is not inferred. Each is the command's flag of that name."""

    header: bool
    missing: str | Iterable[str]
    not_missing: str | Iterable[str]
    separator: str
    decimal: Literal["point", "comma"]
    dates: Literal["day-first", "month-first"]
    sheet: str | int
    files: str | os.PathLike[str]
    encoder: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Read(NamedTuple):
    """The same, as the job takes it."""

    ignore: list[str]
    categorical: list[str]
    numeric: list[str]
    missing: list[str]
    not_missing: list[str]
    sheet: str | None
    encoders: list[str]
    files: str | os.PathLike[str] | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None


class Columns(list[tuple[str, Cells]]):
    """A table in memory as the job takes it, to which more columns can be added."""

    # The positions of those whose type says that they hold categories.
    categorical: tuple[int, ...] = ()

    @classmethod
    def of(cls, table: Table) -> "Columns":
        """The columns of a frame, a dict or an array."""
        own, named = cls(columns(table)), categories(table)
        own.categorical = tuple(at for at, (name, _) in enumerate(own) if name in named)
        return own

    def renamed(self, names: list[str]) -> "Columns":
        """The same columns under these names."""
        other = Columns((name, cells) for name, (_, cells) in zip(names, self, strict=True))
        other.categorical = self.categorical
        return other

    def add(self, values: Any, name: str = "y") -> list[str]:
        """Appends one column or several under names of their own, and gives those, or else their positions."""
        if nw.dependencies.is_into_series(values):
            series = nw.from_native(values, series_only=True)
            new = [(str(series.name or name), _of_series(series))]
        elif nw.dependencies.is_into_dataframe(values):
            new = columns(values)
        elif (array := _as_array(values) if np.ndim(values) == 1 else np.asarray(values)).ndim == 1:
            new = [(name, _of_array(array))]
        else:
            new = [(f"{name}{at}", cells) for at, (_, cells) in enumerate(columns(array))]
        has_names, added = any(name for name, _ in self), []
        for wanted, cells in new:
            taken = {name.casefold() for name, _ in self}
            free = next(name for name in (wanted + "_" * bars for bars in count()) if name.casefold() not in taken)
            self.append((free if has_names else "", cells))
            added.append(free if has_names else str(len(self)))
        return added


def are_values(target: Any, table: Table) -> bool:
    """Whether `target` has a value for each row of a table in memory, and does not name its columns."""
    if isinstance(target, str) or not hasattr(target, "__len__") or is_dask(table) or is_dask(target):
        return False
    if isinstance(table, Mapping):
        known, rows = list(table), len(next(iter(table.values()), ()))
    elif len(getattr(table, "shape", ())) == 2:
        known, rows = list(getattr(table, "columns", [""] * table.shape[1])), table.shape[0]
    else:
        return False
    if len(target) != rows or np.ndim(target) != 1 or rows > len(known):
        return len(target) == rows
    given = names(target)
    return len(set(given)) < rows or not set(given) <= {*names(known), *names(range(1, len(known) + 1)), "last"}


def read(given: Reading, ignore: Names = (), categorical: Names = (), numeric: Names = ()) -> Read:
    """Refuses a keyword that is not about reading."""
    if strays := sorted(given.keys() - Reading.__optional_keys__):
        raise TypeError(f"there is no keyword {strays[0]!r}")
    rest: dict[str, Any] = dict(given)
    missing, sheet, encoders = rest.pop("missing", ()), rest.pop("sheet", None), rest.pop("encoder", None) or ()
    kept = names(rest.pop("not_missing", ()))
    return Read(
        names(ignore), names(categorical), names(numeric), names(missing), kept, name(sheet), names(encoders), **rest
    )


def names(given: Names) -> list[str]:
    """One or several, as text."""
    return [str(one) for one in (given if isinstance(given, Iterable) and not isinstance(given, str) else [given])]


def name(given: str | int | None) -> str | None:
    """One or none, as text."""
    return None if given is None else str(given)


def source(table: Table) -> Source:
    """A path as it is, and anything else as named columns."""
    if isinstance(table, (str, os.PathLike)):
        return Path(table)
    return columns(table)


def columns(table: Table) -> list[tuple[str, Cells]]:
    """The named columns of a table in memory."""
    if isinstance(table, Columns):
        return list(table)
    if is_dask(table):
        raise TypeError("only `fit` and `predict` take a Dask frame as their data; pass its files' path, or compute it")
    if nw.dependencies.is_into_dataframe(table):
        return [(str(column.name), _of_series(column)) for column in nw.from_native(table).iter_columns()]
    if isinstance(table, Mapping):
        return [(str(key), _of_array(_as_array(values))) for key, values in table.items()]
    if isinstance(table, np.ndarray) and table.ndim == 2:
        return [("", _of_array(values)) for values in table.T]
    raise TypeError(f"the data must be a path, a frame, a dict of columns or a 2-D array, not {type(table).__name__}")


def categories(table: Table) -> list[str]:
    """The columns whose type says that they hold categories."""
    if isinstance(table, Columns):
        return [table[at][0] for at in table.categorical]
    schema = nw.from_native(table).schema if nw.dependencies.is_into_dataframe(table) else {}
    return [str(key) for key, kind in schema.items() if kind in (nw.Categorical, nw.Enum)]


def holds_text(table: Table, column: str) -> bool:
    """Whether a column of a table in memory holds strings. As in the job, a name wins over a position."""
    if nw.dependencies.is_into_dataframe(table):
        table = {series.name: series.drop_nulls().head(1).to_list() for series in nw.from_native(table).iter_columns()}
    if isinstance(table, Columns):
        table = {
            name or str(at): values if kind == "text" else () for at, (name, (kind, values)) in enumerate(table, 1)
        }
    if not isinstance(table, Mapping):
        return False
    placed = {key: values for at, values in enumerate(table.values(), 1) for key in (str(at), "last")}
    named = placed | {str(key): values for key, values in table.items()}
    return any(isinstance(value, str) for value in named.get(column, ()))


def named(table: Table, wanted: list[str]) -> dict[str, Array]:
    """Those of the wanted columns that a frame or a dict has under just these names, with their own types."""
    if wanted and nw.dependencies.is_into_dataframe(table):
        own = nw.from_native(table).iter_columns()
        return {str(column.name): column.to_numpy() for column in own if str(column.name) in wanted}
    return {name: _as_array(table[name]) for name in wanted if isinstance(table, Mapping) and name in table}


def like(table: Table, named: dict[str, Array]) -> Any:
    """The columns as a frame of the same kind and index, if `table` is a frame."""
    if not nw.dependencies.is_into_dataframe(table):
        return named
    if nw.dependencies.is_pandas_dataframe(table):
        return nw.get_native_namespace(table).DataFrame(named, index=table.index)
    # Other frames hold one type in a column, so numbers beside an action such as "review" become text.
    plain = {
        key: [None if value is None else str(value) for value in values] if values.dtype == object else values
        for key, values in named.items()
    }
    return nw.from_dict(plain, backend=nw.get_native_namespace(table)).to_native()


def _as_array(values: Any) -> Array:
    """NumPy's own strings would all be as long as the longest."""
    if isinstance(values, (list, tuple)) and any(isinstance(value, (str, list, tuple, np.ndarray)) for value in values):
        return np.fromiter(values, object, len(values))
    return np.asarray(values)


def _text(value: Any) -> str:
    """A vector is a list with all its digits, which NumPy would round and cut short."""
    return str(
        np.asarray(value).tolist() if isinstance(value, (list, tuple, np.ndarray)) and _is_vector(value) else value
    )


def _is_vector(values: Any) -> bool:
    return all(isinstance(value, (int, float, np.number)) for value in values[:1])


def _of_series(series: Any) -> Cells:
    if series.dtype == nw.Datetime and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype.is_temporal() and series.dtype != nw.Time:
        return _of_array((series.cast(nw.Datetime()) if series.dtype == nw.Date else series).to_numpy())
    if series.dtype.is_numeric():
        numbers = series.cast(nw.Float64).to_numpy()
        if not (series.dtype.is_integer() and _too_long(numbers)):
            return "numbers", numbers
    cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
    return "text", [None if missing else _text(value) for value, missing in cells]


def _of_array(values: Array) -> Cells:
    if values.ndim != 1:
        raise ValueError(f"a column must have one dimension, not the shape {values.shape}")
    kind, day = values.dtype.kind, np.timedelta64(1, "D")
    if kind == "M":
        return "days", (values - np.datetime64(0, "D")) / day
    if kind == "m":
        return "numbers", values / day
    if kind == "f" or (kind in "iu" and not _too_long(values.astype(float))):
        return "numbers", values
    return "text", [None if _is_missing(value) else _text(value) for value in values.tolist()]


def _is_missing(value: Any) -> bool:
    return value is None or (not isinstance(value, np.ndarray) and value != value)


def _too_long(integers: Array) -> bool:
    """Whether floats would merge some of these, which may be identifiers."""
    return bool((abs(integers) >= 2**53).any())
