"""Ridge regression, with a given penalty or a tuned one."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer

from . import _core, _input
from ._folds import Tuned, defined
from ._input import ArrayLike, Examples, Floats
from ._linear import LinearRegressor, Settings, fit_path
from ._parameters import ARRAY, NONE, POSITIVE, SIZE, Allowed, one_of


class Ridge(LinearRegressor):
    """Minimises the weighted sum of (y − η)² plus alpha·‖w‖².

    Parameters
    ----------
    alpha : the strength of the penalty, or one for each output.
    fit_intercept : whether there is an intercept, which is not penalised.
    max_iter, tol : the most steps and the accuracy, where the solver is iterative.
    positive : whether coefficients must not be negative.
    copy_X, solver, random_state : have no effect.

    Attributes
    ----------
    coef_, intercept_ : the fit, with a row for each output if there are several.
    n_iter_ : the steps taken for each output; a direct solve is one.
    solver_ : repeats `solver`.
    """

    _allowed: ClassVar[dict[str, Allowed]] = {
        "alpha": SIZE | ARRAY,
        "solver": one_of("auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"),
    }

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fits all outputs from one pass over X."""
        self._begin_fit()
        examples = self._numbered(X, y, sample_weight)
        alphas, outputs = np.asarray(self.alpha, float).ravel(), int(np.prod(examples.target_shape))
        if len(alphas) not in (1, outputs):
            raise ValueError(f"alpha has {len(alphas)} penalties, but y has {outputs} outputs")
        settings = Settings("squared", self.fit_intercept, self.tol, self.max_iter, positive=self.positive)
        fits = fit_path(examples, settings, (alphas / examples.total_weight).tolist())
        self._keep(_each_its_own([fit["coefficients"] for fit in fits]), examples.target_shape)
        self.n_iter_ = np.full(outputs, max(1, *(fit["iterations"] for fit in fits)))
        self.solver_ = self.solver
        return self


class RidgeCV(Tuned, LinearRegressor):
    """`Ridge` with the best of several penalties, by exact leave-one-out or on folds.

    Parameters
    ----------
    alphas : the penalties to try.
    fit_intercept : whether there is an intercept, which is not penalised.
    scoring : a scorer or its name. The default is the squared error for leave-one-out, and R² on folds.
    cv : None for leave-one-out, or a number of folds, a splitter or the splits.
    store_cv_results : whether to keep `cv_results_`.
    alpha_per_target : whether each output gets its own penalty.
    gcv_mode : has no effect.

    Attributes
    ----------
    coef_, intercept_ : the fit to all rows.
    alpha_, best_score_ : the chosen penalty and its score.
    cv_results_ : for each row, output and penalty, the weighted squared leave-one-out residual, or with `scoring` the
        leave-one-out prediction. A row of weight 0 has zeros.
    """

    _allowed: ClassVar[dict[str, Allowed]] = {
        "alphas": ARRAY | POSITIVE,
        "gcv_mode": NONE | one_of("auto", "svd", "eigen"),
    }

    _optional = ("cv_results_",)

    alpha_: Any
    best_score_: Any

    def __init__(
        self,
        alphas: ArrayLike = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: Any = None,
        cv: Any = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.cv = cv
        self.gcv_mode = gcv_mode
        self.store_cv_results = store_cv_results
        self.alpha_per_target = alpha_per_target

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, **params: Any) -> Self:
        """Chooses the penalty, and fits all rows with it. `params` are routed to the splitter and the scorer."""
        self._begin_fit()
        _input.require_at_hand(self, X)
        examples = self._examples(X, _input.numbers(y, several=True), [], sample_weight)
        alphas = np.asarray(self.alphas, float).ravel()
        if not (alphas.size and np.isfinite(alphas).all() and alphas.min() >= 0):
            raise ValueError(f"alphas must be one or more finite numbers from 0, not {self.alphas!r}")
        routed = self._routed("fit", examples.weights, params)
        if self.cv is None:
            self._keep(self._by_leave_one_out(examples, alphas, routed[1]), examples.target_shape)
            return self
        if self.store_cv_results or self.alpha_per_target:
            raise ValueError("store_cv_results and alpha_per_target need leave-one-out; set cv=None")
        settings, model, scorer = Settings("squared", self.fit_intercept, 1e-6), Ridge(), self._scorer()
        scores = []
        for fold in self._folds(_input.checked(self, X, reset=True), examples.y, examples, routed):
            for fit in fit_path(fold.training, settings, (alphas / fold.training.total_weight).tolist()):
                model._keep(fit["coefficients"], examples.target_shape)
                scores.append(scorer(model, fold.X, fold.y, **fold.score_params))
        means = defined(scores).reshape(-1, len(alphas)).mean(axis=0)
        self.alpha_, self.best_score_ = float(alphas[means.argmax()]), float(means.max())
        self._keep(
            fit_path(examples, settings, [self.alpha_ / examples.total_weight])[0]["coefficients"],
            examples.target_shape,
        )
        return self

    def _scorer(self) -> Any:
        scorer = get_scorer("r2" if self.scoring is None else self.scoring)
        if self.scoring is None and get_config()["enable_metadata_routing"]:
            scorer.set_score_request(sample_weight=True)
        return scorer

    def _by_leave_one_out(self, examples: Examples, alphas: Floats, params: dict[str, Any]) -> "_core.Coefficients":
        rows, total = len(examples.y), examples.total_weight
        y, weights = examples.y.reshape(rows, -1), np.ones(rows) if examples.weights is None else examples.weights
        apart = self.alpha_per_target and y.shape[1] > 1
        keep = self.store_cv_results or self.scoring is not None

        def choose(errors: Floats, residuals: Floats) -> list[int]:
            # scikit-learn divides the weighted sum by the number of rows.
            scores = errors * (-total / rows)
            if keep:
                results = np.zeros((rows, len(alphas), y.shape[1]))
                results[weights > 0] = residuals.reshape(-1, *results.shape[1:])
                results = weights[:, None, None] * results**2 if self.scoring is None else y[:, None] - results
            if self.scoring is not None:
                scorer = self._scorer()
                parts = range(y.shape[1]) if apart or y.shape[1] == 1 else [slice(None)]
                answers = results.swapaxes(0, 1)
                scores = defined([[scorer(_Echo(), a[:, k], y[:, k], **params) for k in parts] for a in answers])
            if self.store_cv_results:
                self.cv_results_ = results.swapaxes(1, 2).reshape(*examples.y.shape, -1)
            scores = scores if apart else scores.mean(axis=1)
            best = scores.argmax(axis=0)
            self.alpha_, self.best_score_ = alphas[best], scores.max(axis=0)
            return best.ravel().tolist()

        return _each_its_own(_core.leave_one_out(examples, (alphas / total).tolist(), self.fit_intercept, keep, choose))


class _Echo(RegressorMixin, BaseEstimator):
    """Lets a scorer judge predictions that are already made."""

    def predict(self, X: Floats) -> Floats:
        return X


def _each_its_own(fits: "list[_core.Coefficients]") -> "_core.Coefficients":
    """The only fit, or else output k of fit k. The fits of one path share their centre."""
    if len(fits) == 1:
        return fits[0]
    own = [
        (coef[k], intercept[k], centred[0], centred[1][k])
        for k, (coef, intercept, centred) in enumerate(fits)
        if centred
    ]
    coef, intercept, centres, offsets = map(np.array, zip(*own, strict=True))
    return coef, intercept, (centres[0], offsets)
