"""Naive Bayes with a kind of distribution for each column."""

import copy
from typing import Any, ClassVar

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from . import _core, _dask, _input
from ._input import Array, ArrayLike, Examples, Floats, Inputs
from ._naive_bayes import KINDS, NaiveBayes, given_priors, log
from ._parameters import ARRAY, DICT, NONE, SIZE, Allowed, one_of
from ._partitions import Part, Partitions


class MixedNB(NaiveBayes):
    """Naive Bayes for a table whose columns are of different kinds.

    Parameters
    ----------
    distributions : "gaussian", "multinomial", "bernoulli" or "categorical": one for all columns, a list with one for
        each, or a dict by column name or position. Where none is given, a frame's Boolean column is Bernoulli, its
        text or category column is categorical, and any other column is Gaussian. Multinomial columns share one
        multinomial. Categories may be any labels, and one that was not seen says nothing.
    alpha : what is added to every count.
    var_smoothing : the share of a Gaussian column's own variance that is added to its variance in each class.
    binarize : a Bernoulli column's value is present above this.
    priors : P(y), in place of the classes' shares.

    Attributes
    ----------
    classes_, class_count_, class_prior_ : the labels, their summed weights, and P(y).
    distributions_ : the kind of each column.
    categories_ : for the position of each categorical column, its labels in the order in which they were met.
    theta_, var_ : the means and variances of the Gaussian columns, by class.
    feature_log_prob_ : for the position of each other column, the smoothed log shares by class and category.

    Examples
    --------
    >>> X = [[1.2, "red"], [0.9, "red"], [3.1, "blue"], [2.8, "red"]]
    >>> MixedNB({1: "categorical"}).fit(X, ["a", "a", "b", "b"]).predict([[3.0, "green"]]).tolist()
    ['b']
    """

    _allowed: ClassVar[dict[str, Allowed]] = {"distributions": NONE | one_of(*KINDS) | DICT | ARRAY, "binarize": SIZE}

    categories_: dict[int, list[Any]]

    def __init__(
        self,
        distributions: Any = None,
        *,
        alpha: float = 1.0,
        var_smoothing: float = 1e-9,
        binarize: float = 0.0,
        priors: ArrayLike = None,
    ) -> None:
        self.distributions = distributions
        self.alpha = alpha
        self.var_smoothing = var_smoothing
        self.binarize = binarize
        self.priors = priors

    def _examples(
        self, X: ArrayLike, y: Array, labels: list[str], sample_weight: ArrayLike, *, reset: bool = True
    ) -> Examples:
        table, weights = self._table(X, reset=reset), _input.weights(sample_weight, len(y))
        _input.same_rows(table, y)
        self.categories_ = _in_order([self.categories_, self._met(table, weights)])
        return Examples(self._encoded(table), y, labels, weights)

    def _learn_columns(self, X: ArrayLike, rows: Partitions) -> None:
        self._table(_dask.example(X), reset=True)
        if self.categories_:
            model = _dask.shared(copy.copy(self))
            met = [_dask.call(_met_in_partition, model, part) for part in rows.parts]
            self.categories_ = _dask.merged(met, _in_order).compute()

    def _met(self, table: Any, weights: Floats | None) -> dict[int, list[Any]]:
        """The labels of each categorical column, among the rows of positive weight."""
        kept = slice(None) if weights is None else weights > 0
        return {j: list(dict.fromkeys(_categories(table, j)[kept].tolist())) for j in self.categories_}

    def _inputs(self, X: ArrayLike, *, reset: bool) -> Inputs:
        return self._encoded(self._table(X, reset=reset))

    def _table(self, X: ArrayLike, *, reset: bool) -> Any:
        """X as a frame or a matrix, whose values may be of any type. With `reset`, learns the kinds of its columns."""
        if is_frame := nw.dependencies.is_into_dataframe(X):
            table = nw.from_native(X, eager_only=True)
        else:
            X = np.array(X, object) if isinstance(X, (list, tuple)) else X
            table = X = check_array(X, accept_sparse=("csr", "csc"), dtype=None, ensure_all_finite=False)
        _input.validated(self, X, reset=reset, skip_check_array=True)
        if reset:
            self.distributions_ = self._resolved(table.schema.dtypes() if is_frame else [])
            self.categories_ = {j: [] for j, kind in enumerate(self.distributions_) if kind == "categorical"}
        if self.categories_ and sparse.issparse(X):
            raise TypeError("MixedNB takes a sparse X only without categorical columns; pass X.toarray()")
        return table

    def _encoded(self, table: Any) -> Inputs:
        """The table with its categories numbered. All that were not seen get the number after the last."""
        if not self.categories_:
            native = nw.to_native(table, pass_through=True)
            return _input.lent(check_array(native, True, dtype=_input.FLOATS, ensure_all_finite=False))
        x = np.empty(table.shape, order="F")
        for j in range(x.shape[1]):
            if j in self.categories_:
                codes = {label: code for code, label in enumerate(self.categories_[j])}
                x[:, j] = [codes.get(label, len(codes)) for label in _categories(table, j).tolist()]
            else:
                x[:, j] = np.asarray(table[:, j])
        return x

    def _resolved(self, dtypes: list[Any]) -> list[str]:
        count, given = self.n_features_in_, self.distributions
        by_type = ["bernoulli" if t == nw.Boolean else "gaussian" if t.is_numeric() else "categorical" for t in dtypes]
        kinds = by_type or ["gaussian"] * count
        if isinstance(given, dict):
            places = {name: j for j, name in enumerate(getattr(self, "feature_names_in_", ()))}
            places |= {j: j for j in range(count)}
            for column, kind in given.items():
                if column not in places:
                    raise ValueError(f"distributions names {column!r}, which is not a column of X")
                kinds[places[column]] = kind
        elif given is not None:
            kinds = [given] * count if isinstance(given, str) else list(given)
        if len(kinds) != count or not set(kinds) <= set(KINDS):
            raise ValueError(f"distributions must give one of {KINDS} for each of the {count} columns, not {given!r}")
        return kinds

    def _kinds(self) -> Array:
        return np.array([KINDS.index(kind) for kind in self.distributions_], np.uint8)

    def _smoothing(self) -> tuple[float, Floats, float]:
        return self.alpha, np.empty(0), self.var_smoothing

    def _priors(self, weights: Floats) -> Floats:
        shares = weights if self.priors is None else given_priors("priors", self.priors, len(weights))
        return shares / shares.sum()

    def _show(self, priors: Floats) -> None:
        self.class_prior_, self.theta_, self.var_ = priors, self._likelihoods["means"], self._likelihoods["variances"]
        tables = np.split(self._likelihoods["log_shares"], self._columns["cells"].cumsum()[:-1], axis=1)
        self.feature_log_prob_ = {j: table for j, table in enumerate(tables) if table.size}

    def _shown(self) -> "tuple[Floats, _core.Likelihoods]":
        log_shares = np.concatenate([np.empty((len(self.classes_), 0)), *self.feature_log_prob_.values()], axis=1)
        return log(self.class_prior_), {
            **self._likelihoods,
            "log_shares": log_shares,
            "means": self.theta_,
            "variances": self.var_,
        }


def _met_in_partition(model: MixedNB, part: Part) -> dict[int, list[Any]]:
    return model._met(model._table(part.X, reset=False), part.weights) if part.has_weight else model.categories_


def _in_order(met: list[dict[int, list[Any]]]) -> dict[int, list[Any]]:
    return {j: list(dict.fromkeys(label for labels in met for label in labels[j])) for j in met[0]}


def _categories(table: Any, j: int) -> Array:
    """The labels in a column."""
    column = table[:, j]
    values = np.asarray(column)
    if (isinstance(column, nw.Series) and column.is_null().any()) or any(v is None or v != v for v in values.tolist()):
        raise ValueError(f"X contains NaN or None in column {j} (from 0); give it a label or drop the row")
    return values
