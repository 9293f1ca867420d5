"""Least squares, lasso and elastic net, and quantile regression."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.metadata_routing import UNUSED

from . import _core, _input
from ._input import ArrayLike, Floats
from ._linear import LinearRegressor, Settings, fit_path
from ._parameters import ARRAY, DICT, FLAG, NONE, Allowed, number, one_of
from ._saved import State


class LinearRegression(LinearRegressor):
    """Least squares. Of equally good fits, the shortest.

    Parameters
    ----------
    fit_intercept : whether there is an intercept.
    tol : the accuracy of the iterative solver, which only very large problems use.
    n_jobs : the most threads; None is all.
    positive : whether coefficients must not be negative.
    copy_X : has no effect, as X is never changed.

    Attributes
    ----------
    coef_, intercept_ : the fit, with a row for each output if y has two dimensions.
    rank_, singular_ : of X, centred and weighted.
    """

    _optional = ("rank_", "singular_")
    _gram: Floats | None = None

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Minimises the weighted sum of squared residuals."""
        self._begin_fit()
        examples = self._numbered(X, y, sample_weight)
        settings = Settings("squared", self.fit_intercept, self.tol, positive=self.positive, n_jobs=self.n_jobs)
        (fit,) = fit_path(examples, settings, [0.0], extra="gram")
        self._keep(fit["coefficients"], examples.target_shape)
        self.coef_ = self.coef_.reshape(*examples.target_shape, -1)
        self._gram = fit["gram"]
        return self

    @cached_property
    def singular_(self) -> Floats:
        """The singular values, descending. They come from XᵀX, so those below 10⁻⁷ of the first are rounding.

        For a large X that is wide or in `float32`, they may have only about 6 digits.
        """
        return np.sqrt(_core.eigen(self._products())[0].clip(0))

    @cached_property
    def rank_(self) -> int:
        """The rank, whatever the units of the columns."""
        gram = self._products()
        lengths = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        values = _core.eigen(gram / lengths / lengths[:, None])[0]
        return int((values > 1e-13 * values[0]).sum())

    def _state(self) -> State:
        # XᵀX may be far larger than what is computed from it.
        if self.__sklearn_is_fitted__() and self._gram is not None:
            return vars(self) | {"_gram": None, "rank_": self.rank_, "singular_": self.singular_}
        return super()._state()

    def _products(self) -> Floats:
        self._require_fit()
        if self._gram is None:
            raise AttributeError("rank_ and singular_ are not known after an iterative fit")
        return self._gram


class ElasticNet(LinearRegressor):
    """Minimises the mean of ½(y − η)² plus alpha·(l1_ratio·‖w‖₁ + (1 − l1_ratio)/2·‖w‖²).

    Parameters
    ----------
    alpha : the strength of the penalty.
    l1_ratio : the share of the penalty that is ‖w‖₁.
    fit_intercept : whether there is an intercept, which is not penalised.
    max_iter, tol : the most steps, and roughly the relative accuracy of the coefficients.
    warm_start : whether to start from the last fit.
    positive : whether coefficients must not be negative.
    precompute, copy_X, random_state, selection : have no effect.

    Attributes
    ----------
    coef_, sparse_coef_, intercept_ : the fit, with a row for each output if there are several.
    dual_gap_ : a bound on how far the objective is above its minimum.
    n_iter_ : the steps taken.
    """

    _allowed: ClassVar[dict[str, Allowed]] = {"precompute": FLAG | ARRAY, "selection": one_of("cyclic", "random")}

    n_iter_: Any
    dual_gap_: Any

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: ArrayLike = False,
        max_iter: int | None = 1000,
        copy_X: bool = True,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.copy_X = copy_X
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection

    __metadata_request__fit: ClassVar[dict[str, str]] = {"check_input": UNUSED}

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, check_input: bool = True) -> Self:
        """Fits each output by itself. The input is always checked, as that takes no pass over it."""
        start = self._warm_start()
        self._begin_fit()
        examples = self._numbered(X, y, sample_weight)
        settings = Settings("squared", self.fit_intercept, self.tol, self.max_iter, self.l1_ratio, self.positive)
        (fit,) = fit_path(examples, settings, [self.alpha], start, "gaps")
        self._keep(fit["coefficients"], examples.target_shape)
        steps, gaps = max(fit["iterations"], 1), np.asarray(fit["gaps"])
        self.n_iter_, self.dual_gap_ = (steps, gaps[0]) if len(gaps) == 1 else ([steps] * len(gaps), gaps)
        return self

    @staticmethod
    def path(
        X: ArrayLike,
        y: ArrayLike,
        *,
        l1_ratio: float = 0.5,
        eps: float = 1e-3,
        alphas: ArrayLike = 100,
        positive: bool = False,
        max_iter: int = 1000,
        tol: float = 1e-4,
    ) -> tuple[Floats, Floats, Floats]:
        """The penalties, descending, and for each a column of coefficients and a duality gap. There is no intercept.

        A number for `alphas` spreads that many from the least penalty that leaves no coefficient to `eps` times that.
        """
        model = ElasticNet(l1_ratio=l1_ratio, positive=positive, max_iter=max_iter, tol=tol)
        model._begin_fit()
        examples = model._examples(X, _input.numbers(y, several=False), [], None)
        if np.ndim(alphas) == 0:
            if l1_ratio == 0:
                raise ValueError("with l1_ratio=0 no penalty leaves all coefficients at 0; give the alphas")
            pulls = _input.checked(model, X, reset=True).T @ examples.y / len(examples.y)
            alphas = (pulls if positive else abs(pulls)).max(initial=1e-15) / l1_ratio * np.geomspace(1, eps, alphas)
        alphas = -np.sort(-np.asarray(alphas, float))
        fits = fit_path(examples, Settings("squared", False, tol, max_iter, l1_ratio, positive), alphas, extra="gaps")
        return (
            alphas,
            np.vstack([fit["coefficients"][0] for fit in fits]).T,
            np.array([fit["gaps"] for fit in fits])[:, 0],
        )

    @property
    def sparse_coef_(self) -> Any:
        """`coef_` as a sparse matrix."""
        return _input.as_sparse(np.atleast_2d(self.coef_))


class Lasso(ElasticNet):
    """Minimises the mean of ½(y − η)² plus alpha·‖w‖₁: `ElasticNet` with an `l1_ratio` of 1."""

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: ArrayLike = False,
        copy_X: bool = True,
        max_iter: int | None = 1000,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            copy_X=copy_X,
            tol=tol,
            warm_start=warm_start,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )


class QuantileRegressor(LinearRegressor):
    """Minimises the mean pinball loss plus alpha·‖w‖₁, exactly.

    Parameters
    ----------
    quantile : the level; 0.5 is the median.
    alpha : the strength of the penalty. The default is strong; 0 is plain quantile regression.
    fit_intercept : whether there is an intercept, which is not penalised.
    solver, solver_options : have no effect.

    Attributes
    ----------
    coef_, intercept_ : the fit.
    n_iter_ : the steps taken.
    """

    _several_outputs = False
    _allowed: ClassVar[dict[str, Allowed]] = {
        "quantile": number("a number between 0 and 1", lambda level: 0 < level < 1),
        "solver": one_of("highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex"),
        "solver_options": NONE | DICT,
    }

    def __init__(
        self,
        *,
        quantile: float = 0.5,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "highs",
        solver_options: dict[str, Any] | None = None,
    ) -> None:
        self.quantile = quantile
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.solver_options = solver_options

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fits the conditional quantile."""
        self._begin_fit()
        _input.require_at_hand(self, X)
        examples = self._numbered(X, y, sample_weight)
        (fit,) = fit_path(examples, Settings("pinball", self.fit_intercept, quantile=self.quantile), [self.alpha])
        self._keep(fit["coefficients"], examples.target_shape)
        self.n_iter_ = fit["iterations"]
        return self
