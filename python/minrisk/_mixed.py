"""Naive Bayes with a kind of distribution for each column."""

from typing import Any, ClassVar

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from . import _core
from ._input import Array, ArrayLike, Floats, Inputs
from ._naive_bayes import KINDS, Columns, NaiveBayes, given_priors, log
from ._parameters import ARRAY, DICT, NONE, SIZE, Allowed, one_of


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

    def _answer(self, X: ArrayLike, question: "_core.Question") -> Array:
        self._require_fit()
        x = self._encoded(X, reset=False, learn=False)
        return _core.naive_bayes_answer(x, self._columns, *self._shown(), question)

    def _inputs(self, X: ArrayLike, *, reset: bool) -> Inputs:
        return self._encoded(X, reset=reset, learn=True)

    def _encoded(self, X: ArrayLike, *, reset: bool, learn: bool) -> Inputs:
        """X with its categories numbered. With `learn`, new ones get new numbers."""
        frame = nw.from_native(X, eager_only=True) if nw.dependencies.is_into_dataframe(X) else None
        if frame is None:
            X = np.array(X, object) if isinstance(X, (list, tuple)) else X
            X = check_array(X, accept_sparse=("csr", "csc"), dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self.distributions_ = self._resolved([] if frame is None else frame.schema.dtypes())
            self.categories_: dict[int, list[Any]] = {
                j: [] for j, kind in enumerate(self.distributions_) if kind == "categorical"
            }
        if not self.categories_:
            return super()._inputs(X, reset=False)
        if sparse.issparse(X):
            raise TypeError("MixedNB takes a sparse X only without categorical columns; pass X.toarray()")
        x = np.empty(X.shape, order="F")
        for j in range(x.shape[1]):
            column = X[:, j] if frame is None else frame[:, j]
            missing = (
                np.equal(column.astype(object), np.array(None)) | (column != column)
                if frame is None
                else column.is_null()
            )
            if missing.any():
                raise ValueError(f"X contains NaN or None in column {j} (from 0); replace it or drop the row")
            values = column if frame is None else column.to_numpy()
            x[:, j] = self._codes(values.tolist(), self.categories_[j], learn) if j in self.categories_ else values
        return x

    @staticmethod
    def _codes(values: list[Any], known: list[Any], learn: bool) -> list[int]:
        if learn:
            known[:] = dict.fromkeys(known + values)
        codes = {label: code for code, label in enumerate(known)}
        return [codes.get(value, len(known)) for value in values]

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

    def _new_columns(self) -> Columns:
        kinds = np.array([KINDS.index(kind) for kind in self.distributions_], np.uint8)
        return Columns(kinds, np.zeros(len(kinds), np.int64), self.binarize)

    def _smoothing(self) -> tuple[float, Floats, float]:
        return self.alpha, np.empty(0), self.var_smoothing

    def _priors(self, weights: Floats) -> Floats:
        shares = weights if self.priors is None else given_priors("priors", self.priors, len(weights))
        return shares / shares.sum()

    def _show(self, priors: Floats) -> None:
        self.class_prior_, self.theta_, self.var_ = priors, self._likelihoods["means"], self._likelihoods["variances"]
        tables = np.split(self._likelihoods["log_shares"], self._columns.cells.cumsum()[:-1], axis=1)
        self.feature_log_prob_ = {j: table for j, table in enumerate(tables) if table.size}

    def _shown(self) -> "tuple[Floats, _core.Likelihoods]":
        log_shares = np.concatenate([np.empty((len(self.classes_), 0)), *self.feature_log_prob_.values()], axis=1)
        return log(self.class_prior_), {
            **self._likelihoods,
            "log_shares": log_shares,
            "means": self.theta_,
            "variances": self.var_,
        }
