"""What all estimators share."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _core, _dask, _input, _partitions
from ._dask import is_dask, lazily
from ._input import Array, ArrayLike, Examples, Floats, Inputs
from ._parameters import COMMON, Allowed
from ._partitions import Dataset, OnWorkers, Partitions
from ._saved import Saved, State
from ._scores import Accuracy


class Estimator(Saved, BaseEstimator):
    """Checks parameters and input. The fitted state is NumPy arrays, which each prediction hands to the core."""

    # The parameters that COMMON does not cover, or that differ from it here.
    _allowed: ClassVar[dict[str, Allowed]] = {}
    # An attribute that only a fitted estimator has.
    _fitted: ClassVar[str]
    # The attributes that a fit may leave unset. A subclass's own attributes are not ours to forget.
    _optional: ClassVar[tuple[str, ...]] = ()
    # Whether a target may be a vector.
    _several_outputs: ClassVar[bool] = False
    # Whether NaN in X is a missing value, and not an error.
    _takes_missing: ClassVar[bool] = False

    n_features_in_: int
    feature_names_in_: Array

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _begin_fit(self) -> None:
        """Checks the parameters, and forgets the last fit with all that was computed from it."""
        state: State = self.__dict__
        for name, value in state.items():
            if allowed := self._allowed.get(name) or COMMON.get(name):
                allowed.check(name, value)
        for name in (self._fitted, *self._optional):
            state.pop(name, None)

    def _inputs(self, X: ArrayLike, *, reset: bool) -> Inputs:
        return _input.lent(_input.checked(self, X, reset=reset))

    def _queries(self, X: ArrayLike) -> Inputs:
        self._require_fit()
        return self._inputs(X, reset=False)

    def _require_fit(self) -> None:
        if self._fitted not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call `fit` first")

    def _examples(
        self, X: ArrayLike, y: Array, labels: list[str], sample_weight: ArrayLike, *, reset: bool = True
    ) -> Examples:
        x = self._inputs(X, reset=reset)
        _input.same_rows(x, y)
        return Examples(x, y, labels, _input.weights(sample_weight, len(y)))

    def _numbered(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike) -> Dataset:
        if is_dask(X):
            return self._on_workers(
                X, _partitions.of(X, y, sample_weight, classes=False, several=self._several_outputs)
            )
        return self._examples(X, _input.numbers(y, several=self._several_outputs), [], sample_weight)

    def _learn_columns(self, X: ArrayLike, rows: Partitions) -> None:
        """What `_inputs` learns with `reset`, from a Dask collection."""
        self._inputs(_dask.example(X), reset=True)

    def _on_workers(self, X: ArrayLike, rows: Partitions) -> OnWorkers:
        self._learn_columns(X, rows)
        return OnWorkers(self, rows)


class Classifier(Accuracy, Estimator):
    """Answers from P(y | x)."""

    classes_: Array

    @lazily
    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class of each row; of several, the first."""
        modes = self._answer(X, "mode")
        return self.classes_.take(modes[:, 0])

    @lazily
    def predict_proba(self, X: ArrayLike) -> Floats:
        """P(y | x), with a column for each of `classes_`."""
        return self._answer(X, "probability")

    @lazily
    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """ln P(y | x), which keeps its digits where the probability itself rounds to 0."""
        return self._answer(X, "log")

    def _answer(self, X: ArrayLike, question: "_core.Question") -> Array:
        raise NotImplementedError

    def _classified(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike, *, least: int) -> Dataset:
        """The examples, which must hold `least` classes. Sets `classes_`."""
        examples: Dataset
        if is_dask(X):
            rows = _partitions.of(X, y, sample_weight, classes=True)
            classes, examples = np.asarray(rows.classes), self._on_workers(X, rows)
        else:
            classes, codes = _input.classes_and_codes(y)
            examples = self._examples(X, codes, _input.labels(classes), sample_weight)
        if len(classes) < least:
            only = _core.printable(examples.labels[0])
            raise ValueError(f"y holds only one class, {only}; {type(self).__name__} needs two")
        self.classes_ = classes
        return examples

    def _class_weighted(self, examples: Dataset, class_weight: str | dict[Any, float] | None) -> Dataset:
        if class_weight is None:
            return examples
        classes = self.classes_.tolist()
        totals = examples.class_weights
        if isinstance(class_weight, dict):
            # As in scikit-learn, a key that is no class is taken for a slip only if some class has no key.
            if (strays := class_weight.keys() - classes) and classes - class_weight.keys():
                raise ValueError(f"class_weight names {strays}, but the classes are {classes}")
            factors = np.array([class_weight.get(label, 1) for label in classes], float)
        else:
            factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)
        if factors.min() < 0 or not 0 < factors @ totals < np.inf:
            raise ValueError(f"class_weight must be finite, not negative and not all zero, not {class_weight}")
        return examples.reweighted(factors)
