"""Gaussian classes, with one covariance or one each."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from . import _core
from ._base import Classifier
from ._dask import lazily
from ._input import Array, ArrayLike, Floats
from ._linear import LinearClassifier
from ._parameters import NONE, SHARE, Allowed, one_of, whole
from ._warn import relay, warn


class LinearDiscriminantAnalysis(ClassNamePrefixFeaturesOutMixin, TransformerMixin, LinearClassifier):
    """Gaussian classes that share a covariance. Also projects on the axes that best separate them.

    Parameters
    ----------
    shrinkage : how far from 0 to 1 the covariance moves toward its mean variance, or "auto" for Ledoit and Wolf's.
    priors : P(y), in place of the classes' shares.
    n_components : the columns of `transform`; by default one less than the classes.
    tol : an axis along which the class means spread less than this share of the first is dropped.
    covariance_estimator : must be None.
    solver, store_covariance : have no effect.

    Attributes
    ----------
    classes_, priors_, means_, covariance_ : the model. The covariance is divided by the total weight, and is not made
        for over 6,000 columns.
    coef_, intercept_ : the scores; one row for two classes.
    xbar_, scalings_, explained_variance_ratio_ : the origin and the axes of `transform`, and each axis's share.
    """

    _optional = ("covariance_",)
    _allowed: ClassVar[dict[str, Allowed]] = {"n_components": NONE | whole(1), "solver": one_of("svd", "lsqr", "eigen")}

    def __init__(
        self,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        priors: ArrayLike = None,
        n_components: int | None = None,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: None = None,
    ) -> None:
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_components = n_components
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Estimates the means and the covariance in one pass."""
        self._begin_fit()
        examples = self._classified(X, y, sample_weight, least=2)
        most = min(len(self.classes_) - 1, self.n_features_in_)
        self._components = self.n_components or most
        if self._components > most:
            raise ValueError(f"n_components may be at most {most}: the columns, or one less than the classes")
        fit = _core.fit_lda(examples, _amount(self.shrinkage), _priors(self.priors))
        self.means_, self.priors_ = fit["means"], fit["priors"]
        if fit["covariance"] is not None:
            self.covariance_ = fit["covariance"]
        self.xbar_, self._centred_means = fit["centred"]["centre"], fit["centred"]["parts"]
        self.coef_, self.intercept_, self._centred = fit["coefficients"]
        self._axes: list[tuple[Floats, Floats]] = [fit["axes"]] if fit["axes"] else []
        relay(fit["warnings"])
        return self

    @lazily
    def transform(self, X: ArrayLike) -> Floats:
        """(X − xbar_)·scalings_: coordinates with variance 1 within the classes, the most separating first."""
        x, axes = self._queries(X), self.scalings_.T[: self._components]
        return _core.project(x, self.xbar_, axes)

    @property
    def scalings_(self) -> Floats:
        """The axes, as columns. Each points toward the class that lies farthest out on it."""
        axes, variances = self._fisher()
        kept = max(1, np.count_nonzero(variances > self.tol**2 * variances[0]))
        return axes[: min(kept, len(self.classes_) - 1)].T

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each axis's share of the variance between the classes."""
        variances = self._fisher()[1]
        return variances[: self._components] / (variances.sum() or 1)

    @property
    def _n_features_out(self) -> int:
        return min(self._components, self.scalings_.shape[1])

    def _fisher(self) -> tuple[Floats, Floats]:
        # Kept inside a list, as `transform` must leave the attributes as they are.
        if not self._axes:
            self._axes.append(_core.discriminant_axes(self.covariance_, self._centred_means, self.priors_))
        return self._axes[0]


class QuadraticDiscriminantAnalysis(Classifier):
    """Gaussian classes, each with its own covariance.

    Parameters
    ----------
    shrinkage : how far from 0 to 1 a covariance moves toward its mean variance, or "auto" for Ledoit and Wolf's.
    priors : P(y), in place of the classes' shares.
    reg_param : how far from 0 to 1 a covariance then moves toward the identity.
    covariance_estimator : must be None.
    solver, store_covariance, tol : have no effect.

    Attributes
    ----------
    classes_, priors_, means_, covariance_ : the model. A covariance is divided by the weight of its class.
    scalings_, rotations_ : the eigenvalues and eigenvectors of each covariance.
    """

    _fitted = "means_"
    _optional = ("scalings_", "rotations_")
    _allowed: ClassVar[dict[str, Allowed]] = {"reg_param": SHARE, "solver": one_of("svd", "eigen")}

    def __init__(
        self,
        *,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        priors: ArrayLike = None,
        reg_param: float = 0.0,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: None = None,
    ) -> None:
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.reg_param = reg_param
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Estimates each class's mean and covariance. A singular one is a `numpy.linalg.LinAlgError`."""
        self._begin_fit()
        examples = self._classified(X, y, sample_weight, least=2)
        try:
            fit = _core.fit_qda(examples, _amount(self.shrinkage), self.reg_param, _priors(self.priors))
        except ValueError as error:
            raise (np.linalg.LinAlgError(*error.args) if "full rank" in str(error) else error) from None
        self._densities, self.means_, self.priors_, self.covariance_ = fit
        return self

    @lazily
    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of the second of two classes, or else ln P(x, y) for each class, less a constant."""
        scores = self._answer(X, "scores")
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @cached_property
    def scalings_(self) -> list[Floats]:
        """For each class, its variances along its principal axes, descending."""
        return [_core.eigen(covariance)[0] for covariance in self.covariance_]

    @cached_property
    def rotations_(self) -> list[Floats]:
        """For each class, its principal axes as columns."""
        return [_core.eigen(covariance)[1] for covariance in self.covariance_]

    def _answer(self, X: ArrayLike, question: "_core.Question") -> Array:
        return _core.qda_answer(self._queries(X), self._densities, self.means_, self.priors_, question)


def _amount(shrinkage: Any) -> float | None:
    return None if shrinkage == "auto" else shrinkage or 0.0


def _priors(priors: ArrayLike) -> list[float] | None:
    if priors is None:
        return None
    given = np.asarray(priors, float).ravel()
    if given.min(initial=0) >= 0 and abs(given.sum() - 1) > 1e-5:
        warn(f"the priors sum to {given.sum():g}, and are scaled to sum to 1")
    return given.tolist()
