"""From what users pass to what the core borrows. Values are not looked at here: the core finds NaN as it reads."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import validate_data

from . import _core
from ._dask import is_dask

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
# An array, a list, a SciPy sparse matrix, or a pandas or Polars frame or series.
ArrayLike: TypeAlias = Any

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


class Compressed(NamedTuple):
    """A sparse matrix, by rows or by columns."""

    starts: NDArray[np.uint32]
    indices: NDArray[np.uint32]
    values: Array
    shape: tuple[int, int]
    by_rows: bool


Inputs: TypeAlias = Array | Compressed


class Examples(NamedTuple):
    """Rows to learn from. With labels, `y` holds positions among them, and otherwise numbers."""

    x: Inputs
    y: Array
    labels: list[str]
    weights: Floats | None

    def reweighted(self, factors: Floats) -> "Examples":
        """With the weights of each class's rows times its factor."""
        return self._replace(weights=factors[self.y] * (1 if self.weights is None else self.weights))

    @property
    def total_weight(self) -> float:
        """What a penalty on the summed loss is divided by, to be one on the mean loss."""
        return len(self.y) if self.weights is None else float(self.weights.sum())

    @property
    def class_weights(self) -> Floats:
        """The summed weight of each class."""
        return np.bincount(self.y, self.weights, len(self.labels)).astype(float)

    @property
    def target_shape(self) -> tuple[int, ...]:
        """The shape of one row's targets."""
        return self.y.shape[1:]


def checked(estimator: Any, X: ArrayLike, *, reset: bool) -> Any:
    """X as a matrix of floats. With `reset` the estimator learns its columns, and otherwise they must match."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in FLOATS:
        known = vars(estimator)
        if "feature_names_in_" not in known and (reset or X.shape[1] == known.get("n_features_in_")):
            known["n_features_in_"] = X.shape[1]
            return X
    require_at_hand(estimator, X)
    return validated(estimator, X, reset=reset, accept_sparse=("csr", "csc"), dtype=FLOATS, ensure_all_finite=False)


def validated(estimator: Any, X: ArrayLike, **options: Any) -> Any:
    """scikit-learn's checks. Their messages list the columns' names, one on each line."""
    try:
        return validate_data(estimator, X, **options)
    except ValueError as error:
        order = f"That order is {estimator.feature_names_in_.tolist()}." if "same order" in str(error) else ""
        error.args = ("\n".join(map(_core.printable, f"{error}{order}".split("\n"))),)
        raise


def require_at_hand(estimator: Any, X: ArrayLike) -> None:
    """Refuses a Dask collection before any of it is computed."""
    if is_dask(X):
        raise TypeError(f"{type(estimator).__name__} needs the rows at hand for this; pass X.compute()")


def lent(X: Any) -> Inputs:
    """A checked matrix as the core takes it, copied only if it is strided or has 64-bit indices."""
    if isinstance(X, np.ndarray):
        return X if X.flags.forc else X.copy()
    if max(X.nnz, *X.shape) >= 2**31:
        raise ValueError("a sparse X may have at most 2³¹ rows, columns and stored values; fit on a part of it")
    starts, indices = (contiguous(part, np.int32).view(np.uint32) for part in (X.indptr, X.indices))
    return Compressed(starts, indices, contiguous(X.data, X.dtype), X.shape, X.format == "csr")


def contiguous(values: ArrayLike, dtype: Any = np.float64) -> Array:
    """An array that lies row after row."""
    return np.asarray(values, dtype, order="C")


def blocks(rows: int, classes: int) -> list[slice]:
    """At least one, and each of so few rows that their probabilities take 64 MB."""
    size = max(1, 2**23 // classes)
    return [slice(start, start + size) for start in range(0, max(rows, 1), size)]


def as_sparse(*args: Any, **options: Any) -> Any:
    """A CSR matrix, or an array if scikit-learn is set to give those."""
    gives_arrays = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if gives_arrays else sparse.csr_matrix)(*args, **options)


def numbers(y: ArrayLike, *, several: bool) -> Floats:
    """Targets that are numbers: one for each row, or with `several` also a vector for each."""
    if type(y) is not np.ndarray or y.dtype != np.float64 or y.ndim != 1:
        y = check_array(given(y), ensure_2d=False, ensure_min_samples=0, dtype=np.float64, input_name="y")
        y = y if several else column_or_1d(y, warn=True)
    return contiguous(y)


def classes_and_codes(y: ArrayLike) -> tuple[Array, NDArray[np.uint32]]:
    """The distinct labels in order, and each row's position among them."""
    if type(y) is not np.ndarray or y.ndim != 1:
        y = column_or_1d(given(y), warn=True)
    if y.dtype.kind in "biuf" and y.size:
        with np.errstate(invalid="ignore"):
            integers = contiguous(y, np.int64)
        if (np.can_cast(y.dtype, np.int64) or (integers == y).all()) and (found := _core.number_classes(integers)):
            return found[0].astype(y.dtype), found[1]
    assert_all_finite(y, input_name="y")
    # Objects are hashed, as sorting them all is slow.
    classes = np.array(sorted(set(y)), object) if y.dtype == object else np.unique(y)
    if (kind := type_of_target(classes, "y")) not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. Classes are text, or whole numbers in an array of numbers")
    if y.dtype != object:
        return classes, contiguous(np.searchsorted(classes, y), np.uint32)
    codes = {label: code for code, label in enumerate(classes)}
    return classes, np.fromiter(map(codes.__getitem__, y), np.uint32, len(y))


def labels(classes: Array) -> list[str]:
    """The names of classes in the core's messages."""
    return list(map(str, classes.tolist()))


def weights(sample_weight: ArrayLike, rows: int) -> Floats | None:
    """A weight for each row, from an array or from one number."""
    if sample_weight is None:
        return None
    values = contiguous(sample_weight)
    values = np.full(rows, values) if values.ndim == 0 else values
    if values.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {values.shape}, but there are {rows} rows")
    if not 0 <= values.min() <= values.max() < np.inf:
        row = np.flatnonzero(~((values >= 0) & np.isfinite(values)))[0]
        raise ValueError(f"the weights must be finite and not negative, but sample_weight[{row}] is {values[row]}")
    if not values.any():
        raise ValueError("the weights in sample_weight are all zero; at least one must be positive")
    return values


def require_finite(y: Array) -> None:
    """Refuses NaN and infinity in targets that the core does not read."""
    if not np.isfinite(y).all():
        raise ValueError("y contains NaN or infinity; replace it or drop the row")


def same_rows(x: Inputs, y: Array) -> None:
    """Refuses targets that are not as many as the rows."""
    if x.shape[0] != len(y):
        raise ValueError(f"X and y have inconsistent numbers of samples: {x.shape[0]} and {len(y)}")


def given(y: ArrayLike) -> ArrayLike:
    """Refuses targets that are absent or sparse."""
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    if sparse.issparse(y):
        raise TypeError("y is sparse; pass y.toarray()")
    return y
