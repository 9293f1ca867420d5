"""What the linear models share: η = coef_·x + intercept_."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from . import _core
from ._base import Classifier, Estimator
from ._dask import lazily
from ._input import Array, ArrayLike, Floats
from ._partitions import Dataset
from ._scores import Explained
from ._warn import relay


class Settings(NamedTuple):
    """The core minimises the weighted mean of `loss` plus penalty·(l1_ratio·‖w‖₁ + (1 − l1_ratio)/2·‖w‖²)."""

    loss: Literal["squared", "pinball", "log", "tweedie", "tweedie-identity"]
    intercept: bool
    tol: float = 0.0
    max_iter: int | None = None
    l1_ratio: float = 0.0
    positive: bool = False
    quantile: float = 0.5
    power: float = 1.0
    n_jobs: int | None = None

    @property
    def gap(self) -> float:
        """Near a minimum, the objective is off by the square of what the coefficients are."""
        return self.tol * self.tol

    @property
    def iterations(self) -> int:
        """The most steps."""
        return 10_000 if self.max_iter is None else self.max_iter


def fit_path(
    examples: Dataset,
    settings: Settings,
    penalties: Sequence[float],
    start: "_core.Coefficients | None" = None,
    extra: Literal["gram", "gaps"] | None = None,
) -> "list[_core.LinearFit]":
    """A fit for each penalty. They share their work."""
    fits = _core.fit_linear(examples, settings, penalties, start, extra)
    for fit in fits:
        relay(fit["warnings"])
    return fits


class Linear(Estimator):
    """Holds the coefficients."""

    _fitted = "coef_"
    # A centre and the scores there, which the core prefers for as long as they match coef_ and intercept_.
    _centred: tuple[Floats, Floats] | None = None

    coef_: Any
    intercept_: Any

    def _coefficients(self) -> "_core.Coefficients":
        coef = self.coef_.toarray() if hasattr(self.coef_, "toarray") else np.asarray(self.coef_)
        return coef.reshape(-1, coef.shape[-1]), np.asarray(self.intercept_).reshape(-1), self._centred

    def _answer(self, X: ArrayLike, question: "_core.Question") -> Array:
        return _core.linear_answer(self._queries(X), self._coefficients(), question, getattr(self, "n_jobs", None))

    def _warm_start(self) -> "_core.Coefficients | None":
        return self._coefficients() if self.warm_start and "coef_" in vars(self) else None

    def _report(self, fit: "_core.LinearFit") -> None:
        if self.verbose:
            print(f"{type(self).__name__}: {fit['iterations']} iterations")


class LinearRegressor(Explained, Linear):
    """Answers with η."""

    _several_outputs: ClassVar[bool] = True

    @lazily
    def predict(self, X: ArrayLike) -> Floats:
        """The fitted value of each row."""
        scores = self._answer(X, "scores")
        return scores[:, 0] if np.ndim(self.coef_) == 1 else scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._several_outputs
        return tags

    def _keep(self, coefficients: "_core.Coefficients", target_shape: tuple[int, ...]) -> None:
        coef, intercept, self._centred = coefficients
        self.coef_ = coef[0] if len(coef) == 1 else coef
        self.intercept_ = 0.0 if not self.fit_intercept else intercept if target_shape else intercept[0]


class LinearClassifier(Linear, Classifier):
    """Takes η as log odds for two classes, and through the softmax for more."""

    @lazily
    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of the second of two classes, or else a score for each class."""
        scores = self._answer(X, "scores")
        return scores[:, 0] if scores.shape[1] == 1 else scores
