"""Regression of counts and amounts, whose variance is a power of their mean."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.metrics import d2_tweedie_score

from ._dask import gathered, lazily
from ._input import ArrayLike, Floats
from ._linear import LinearRegressor, Settings, fit_path
from ._parameters import Allowed, number, one_of

_POWER = number("a finite number up to 0 or from 1", lambda power: math.isfinite(power) and not 0 < power < 1)


class PowerRegressor(LinearRegressor):
    """Minimises half the mean deviance plus alpha/2·‖w‖²."""

    _several_outputs = False
    _allowed: ClassVar[dict[str, Allowed]] = {"solver": one_of("lbfgs", "newton-cholesky")}

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "lbfgs",
        max_iter: int = 100,
        tol: float = 1e-4,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Maximises the penalised likelihood."""
        start = self._warm_start()
        self._begin_fit()
        examples = self._numbered(X, y, sample_weight)
        settings = Settings("tweedie", self.fit_intercept, self.tol, self.max_iter, power=self._power())
        if not self._is_exponential():
            settings = settings._replace(loss="squared" if self._power() == 0 else "tweedie-identity")
        (fit,) = fit_path(examples, settings, [self.alpha], start)
        self._keep(fit["coefficients"], examples.target_shape)
        # Least squares is solved in one step.
        self.n_iter_ = max(fit["iterations"], int(settings.loss == "squared"))
        self._report(fit)
        return self

    @lazily
    def predict(self, X: ArrayLike) -> Floats:
        """The mean of each row."""
        scores = super().predict(X)
        return np.exp(scores) if self._is_exponential() else scores

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """D²: the share of the deviance that the model explains."""
        y, answers, weights = gathered(y, self.predict(X), sample_weight)
        return d2_tweedie_score(y, answers, sample_weight=weights, power=self._power())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = bool(_POWER.holds(self._power()) and self._power() > 0)
        return tags

    def _power(self) -> float:
        raise NotImplementedError

    def _is_exponential(self) -> bool:
        return True


class PoissonRegressor(PowerRegressor):
    """Counts with the mean e^η. Minimises half the mean deviance plus alpha/2·‖w‖².

    Parameters
    ----------
    alpha : the strength of the penalty.
    fit_intercept : whether there is an intercept, which is not penalised.
    max_iter, tol : the most steps, and roughly the relative accuracy of the coefficients.
    warm_start : whether to start from the last fit.
    verbose : whether to print the steps taken.
    solver : has no effect.

    Attributes
    ----------
    coef_, intercept_ : the fit.
    n_iter_ : the steps taken.
    """

    def _power(self) -> float:
        return 1.0


class GammaRegressor(PowerRegressor):
    """Amounts above 0 with the mean e^η, whose noise grows in step with it. It is otherwise as `PoissonRegressor`."""

    def _power(self) -> float:
        return 2.0


class TweedieRegressor(PowerRegressor):
    """Amounts whose variance is a power of their mean. Minimises half the mean deviance plus alpha/2·‖w‖².

    Parameters
    ----------
    power : 0 is least squares, 1 Poisson, 2 gamma and 3 inverse Gaussian. From 1 to 2, amounts may often be 0.
    link : "log" makes the mean e^η and "identity" η. "auto" is "log" for a power above 0.
    alpha, fit_intercept, max_iter, tol, warm_start, verbose, solver : as in `PoissonRegressor`.

    Attributes
    ----------
    coef_, intercept_, n_iter_ : likewise.
    """

    _allowed: ClassVar[dict[str, Allowed]] = PowerRegressor._allowed | {
        "power": _POWER,
        "link": one_of("auto", "identity", "log"),
    }

    def __init__(
        self,
        *,
        power: float = 0.0,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        link: str = "auto",
        solver: str = "lbfgs",
        max_iter: int = 100,
        tol: float = 1e-4,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.power = power
        self.link = link
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose

    def _power(self) -> float:
        return self.power

    def _is_exponential(self) -> bool:
        return self.link == "log" or (self.link == "auto" and self.power > 0)
