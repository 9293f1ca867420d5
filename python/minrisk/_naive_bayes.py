"""Naive Bayes with one kind of distribution for all columns."""

from typing import Any, ClassVar, Self, TypedDict

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from . import _core, _input
from ._base import Classifier
from ._dask import lazily
from ._input import Array, ArrayLike, Floats, Inputs
from ._parameters import ARRAY, NONE, SIZE, Allowed, whole
from ._partitions import Dataset
from ._warn import warn

KINDS = ("gaussian", "multinomial", "bernoulli", "categorical")


class Columns(TypedDict):
    """For each column, its position in KINDS and its number of categories; and what counts as a Bernoulli 1."""

    kinds: NDArray[np.uint8]
    cells: NDArray[np.int64]
    threshold: float


class NaiveBayes(Classifier):
    """Columns that are independent within each class. A subclass shows the core's tables under its own names."""

    _fitted = "class_count_"
    _kind: ClassVar[str]

    _columns: Columns
    _counts: "_core.Counts"
    _likelihoods: "_core.Likelihoods"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Tallies the rows in one pass."""
        self._begin_fit()
        return self._add(self._classified(X, y, sample_weight, least=1), first=True)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike = None, sample_weight: ArrayLike = None
    ) -> Self:
        """Adds rows to those seen, as if all were fitted at once. The first call must list all `classes`."""
        _input.require_at_hand(self, X)
        first = not self.__sklearn_is_fitted__()
        if first:
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            self._begin_fit()
            self.classes_ = _input.classes_and_codes(classes)[0]
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} differs from the first call's, {self.classes_!r}")
        seen, codes = _input.classes_and_codes(y)
        if strays := set(seen.tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"y holds {strays}, but the classes are {self.classes_.tolist()}")
        codes = np.searchsorted(self.classes_, seen).astype(np.uint32)[codes]
        examples = self._examples(X, codes, _input.labels(self.classes_), sample_weight, reset=first)
        return self._add(examples, first=first)

    @lazily
    def predict_joint_log_proba(self, X: ArrayLike) -> Floats:
        """ln P(x, y), with a column for each of `classes_`."""
        return self._answer(X, "scores")

    def _add(self, examples: Dataset, *, first: bool) -> Self:
        columns, earlier = (self._new_columns(), None) if first else (self._columns, self._counts)
        counts, likelihoods = _core.fit_naive_bayes(examples, columns, earlier, self._smoothing())
        priors = self._priors(counts["weights"])
        self._columns = {**columns, "cells": counts["cells"].astype(np.int64)}
        self._counts, self._likelihoods = counts, likelihoods
        self.class_count_ = counts["weights"]
        self._show(priors)
        return self

    def _answer(self, X: ArrayLike, question: "_core.Question") -> Array:
        return _core.naive_bayes_answer(self._queries(X), self._columns, *self._shown(), question)

    def _new_columns(self) -> Columns:
        kinds = self._kinds()
        threshold = getattr(self, "binarize", None) or 0.0
        return Columns(kinds=kinds, cells=np.zeros(len(kinds), np.int64), threshold=threshold)

    def _kinds(self) -> NDArray[np.uint8]:
        return np.full(self.n_features_in_, KINDS.index(self._kind), np.uint8)

    def _smoothing(self) -> tuple[float, Floats, float]:
        """What is added to every count, to each count besides, and to variances as a share of the column's."""
        raise NotImplementedError

    def _priors(self, weights: Floats) -> Floats:
        raise NotImplementedError

    def _show(self, priors: Floats) -> None:
        """Sets the public attributes."""
        raise NotImplementedError

    def _shown(self) -> "tuple[Floats, _core.Likelihoods]":
        """The log priors and the likelihoods, as the public attributes now have them."""
        raise NotImplementedError


def given_priors(name: str, priors: ArrayLike, classes: int) -> Floats:
    """A prior for each class."""
    given = np.array(priors, float)
    if given.shape != (classes,):
        raise ValueError(f"{name} must have one value for each of the {classes} classes, not {given.size}")
    if not (given.min() >= 0 and 0 < given.sum() < np.inf):
        raise ValueError(f"{name} must be finite, not negative and not all zero")
    return given


def log(shares: ArrayLike) -> Floats:
    """The logarithm, with ln 0 = −∞ and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(shares)


class GaussianNB(NaiveBayes):
    """Each column is Gaussian within each class.

    Parameters
    ----------
    priors : P(y), in place of the classes' shares.
    var_smoothing : the share of a column's own variance that is added to its variance in each class.

    Attributes
    ----------
    classes_, class_count_, class_prior_ : the labels, their summed weights, and P(y).
    theta_, var_ : the means and variances, by class and column. A constant column has the variances 0 and is skipped.
    epsilon_ : what was added to the variances of each column.
    """

    _kind = "gaussian"

    def __init__(self, *, priors: ArrayLike = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    @property
    def epsilon_(self) -> Floats:
        """What smoothing added to the variances of each column."""
        moments, heaviest = self._counts["moments"], self.class_count_.argmax()
        assert moments is not None
        return self._likelihoods["variances"][heaviest] - moments[1][heaviest]

    def _smoothing(self) -> tuple[float, Floats, float]:
        return 0.0, np.empty(0), self.var_smoothing

    def _priors(self, weights: Floats) -> Floats:
        if self.priors is None:
            return weights / weights.sum()
        priors = given_priors("priors", self.priors, len(weights))
        if abs(priors.sum() - 1) > 1e-5:
            raise ValueError(f"priors must sum to 1, not {priors.sum():g}")
        return priors

    def _show(self, priors: Floats) -> None:
        self.class_prior_, self.theta_, self.var_ = priors, self._likelihoods["means"], self._likelihoods["variances"]

    def _shown(self) -> "tuple[Floats, _core.Likelihoods]":
        return log(self.class_prior_), {**self._likelihoods, "means": self.theta_, "variances": self.var_}


class Discrete(NaiveBayes):
    """Likelihoods that are smoothed counts."""

    feature_log_prob_: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        tags.input_tags.positive_only = self._kind != "bernoulli"
        return tags

    def _smoothing(self) -> tuple[float, Floats, float]:
        alpha = np.asarray(self.alpha, float)
        if alpha.shape not in ((), (self.n_features_in_,)) or not 0 <= alpha.min() <= alpha.max() < np.inf:
            raise ValueError(f"alpha must be a number from 0, or one for each of the {self.n_features_in_} columns")
        if not self.force_alpha and alpha.min() < 1e-10:
            warn("alpha is raised to 1e-10; set force_alpha=True to keep it")
            alpha = np.maximum(alpha, 1e-10)
        return (0.0, alpha, 0.0) if alpha.ndim else (float(alpha), np.empty(0), 0.0)

    def _priors(self, weights: Floats) -> Floats:
        if self.class_prior is not None:
            return given_priors("class_prior", self.class_prior, len(weights))
        return weights / weights.sum() if self.fit_prior else np.full(len(weights), 1 / len(weights))

    def _show(self, priors: Floats) -> None:
        self.class_log_prior_ = log(priors)
        self.feature_count_, self.feature_log_prob_ = self._counts["counts"], self._likelihoods["log_shares"]

    def _shown(self) -> "tuple[Floats, _core.Likelihoods]":
        return self.class_log_prior_, {**self._likelihoods, "log_shares": self.feature_log_prob_}


class MultinomialNB(Discrete):
    """A row holds counts, such as of words, drawn from its class's multinomial.

    Parameters
    ----------
    alpha : what is added to every count, or to those of each column.
    force_alpha : False raises an alpha below 10⁻¹⁰ to that.
    fit_prior : False makes all classes equally likely.
    class_prior : P(y), in place of the classes' shares.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : the labels, their summed weights, and ln P(y).
    feature_count_, feature_log_prob_ : the counts and their smoothed log shares, by class and column.
    """

    _kind = "multinomial"
    _allowed: ClassVar[dict[str, Allowed]] = {"alpha": SIZE | ARRAY}

    def __init__(
        self, *, alpha: ArrayLike = 1.0, force_alpha: bool = True, fit_prior: bool = True, class_prior: ArrayLike = None
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior


class BernoulliNB(Discrete):
    """Each column is present or absent.

    A value above `binarize` is present; None says that X holds only 0 and 1. `alpha` is one number. The other
    parameters and the attributes are those of `MultinomialNB`.
    """

    _kind = "bernoulli"
    _allowed: ClassVar[dict[str, Allowed]] = {"binarize": SIZE | NONE}

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.binarize = binarize
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _inputs(self, X: ArrayLike, *, reset: bool) -> Inputs:
        x = super()._inputs(X, reset=reset)
        values = x if isinstance(x, np.ndarray) else x.values
        if self.binarize is None and ((values != 0) & (values != 1) & np.isfinite(values)).any():
            raise ValueError("binarize=None needs an X of only 0 and 1; give a threshold")
        return x


class CategoricalNB(Discrete):
    """Each column holds categories, numbered 0, 1, 2 and so on. A category past the last one seen says nothing.

    `min_categories` is the least number of categories of every column, or of each. `alpha` is one number. The other
    parameters are those of `MultinomialNB`.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : the labels, their summed weights, and ln P(y).
    n_categories_ : the number of categories of each column.
    category_count_, feature_log_prob_ : for each column, the counts and smoothed log shares by class and category.
    """

    _kind = "categorical"
    _allowed: ClassVar[dict[str, Allowed]] = {"min_categories": NONE | whole(1) | ARRAY}

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike = None,
        min_categories: ArrayLike = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.min_categories = min_categories

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical, tags.input_tags.sparse = True, False
        return tags

    def _inputs(self, X: ArrayLike, *, reset: bool) -> Inputs:
        x = super()._inputs(X, reset=reset)
        if not isinstance(x, np.ndarray):
            raise TypeError("CategoricalNB takes no sparse X; pass X.toarray()")
        whole_parts = np.floor(x)
        if (x > whole_parts).any():
            warn("X holds fractions, which are rounded down", DataConversionWarning)
        return whole_parts

    def _new_columns(self) -> Columns:
        columns, least = super()._new_columns(), np.asarray(0 if self.min_categories is None else self.min_categories)
        if least.dtype.kind not in "iu" or least.shape not in ((), (self.n_features_in_,)) or least.min() < 0:
            raise ValueError(f"min_categories must be a whole number, or one for each of {self.n_features_in_} columns")
        columns["cells"][:] = least
        return columns

    def _show(self, priors: Floats) -> None:
        self.class_log_prior_, self.n_categories_ = log(priors), self._columns["cells"]
        ends = self.n_categories_.cumsum()[:-1]
        self.category_count_ = np.split(self._counts["counts"], ends, axis=1)
        self.feature_log_prob_ = np.split(self._likelihoods["log_shares"], ends, axis=1)

    def _shown(self) -> "tuple[Floats, _core.Likelihoods]":
        log_shares = np.concatenate(self.feature_log_prob_, axis=1)
        return self.class_log_prior_, {**self._likelihoods, "log_shares": log_shares}
