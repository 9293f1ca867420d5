"""Logistic and softmax regression, with a given penalty or a tuned one."""

import copy
import inspect
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils.metadata_routing import UNUSED

from . import _core, _input
from ._folds import Fold, Tuned, defined
from ._input import ArrayLike, Examples, Floats
from ._linear import LinearClassifier, Settings, fit_path
from ._parameters import ARRAY, FLAG, NONE, POSITIVE, SHARE, Allowed, one_of, whole
from ._partitions import Dataset
from ._warn import warn

_SOLVERS = one_of("lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga")
_PENALTIES = one_of("deprecated", "l1", "l2", "elasticnet")


class LogisticRegression(LinearClassifier):
    """Minimises C times the weighted sum of the log loss, plus l1_ratio·‖w‖₁ + (1 − l1_ratio)/2·‖w‖².

    Parameters
    ----------
    penalty : "l1", "l2", "elasticnet" or None; the older way to set `l1_ratio` and `C`.
    C : the inverse strength of the penalty; `numpy.inf` for none.
    l1_ratio : the share of the penalty that is ‖w‖₁.
    tol, max_iter : roughly the relative accuracy of the coefficients, and the most steps.
    fit_intercept : whether there is an intercept, which is never penalised.
    class_weight : a weight for each label, or "balanced" to give all classes the same total.
    verbose : whether to print the steps taken.
    warm_start : whether to start from the last fit.
    n_jobs : the most threads; None is all.
    dual, intercept_scaling, random_state, solver : have no effect.

    Attributes
    ----------
    classes_ : the labels in order.
    coef_, intercept_ : one row for two classes, and otherwise one for each class.
    n_iter_ : the steps taken.
    """

    _allowed: ClassVar[dict[str, Allowed]] = {
        "C": POSITIVE,
        "l1_ratio": SHARE | NONE,
        "max_iter": whole(0),
        "penalty": _PENALTIES | NONE,
        "solver": _SOLVERS,
    }

    def __init__(
        self,
        penalty: str | None = "deprecated",
        *,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
        solver: str = "lbfgs",
        max_iter: int = 100,
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Maximises the penalised likelihood."""
        start = self._warm_start()
        self._begin_fit()
        examples = self._class_weighted(self._classified(X, y, sample_weight, least=2), self.class_weight)
        if self.penalty is None and self.C not in (1, np.inf):
            warn(f"penalty=None overrides C={self.C}")
        C = np.inf if self.penalty is None else self.C
        (fit,) = _path(examples, self._settings(self._l1_ratio(self.l1_ratio)), [C], start)
        self.coef_, self.intercept_, self._centred = fit["coefficients"]
        self.n_iter_ = np.array([fit["iterations"]], np.int32)
        self._report(fit)
        return self

    def sparsify(self) -> Self:
        """Stores `coef_` as a sparse matrix."""
        self._require_fit()
        self.coef_ = _input.as_sparse(self.coef_)
        return self

    def densify(self) -> Self:
        """Stores `coef_` as an array."""
        self._require_fit()
        self.coef_ = self._coefficients()[0]
        return self

    def _settings(self, l1_ratio: float) -> Settings:
        return Settings("log", self.fit_intercept, self.tol, self.max_iter, l1_ratio, n_jobs=self.n_jobs)

    def _l1_ratio(self, given: float | None) -> float:
        """The ratio that `penalty` leaves in force."""
        if self.penalty == "elasticnet" and given is None:
            raise ValueError("penalty='elasticnet' needs an l1_ratio")
        ratio = {"l1": 1.0, "l2": 0.0, None: 0.0}.get(self.penalty, given or 0.0)
        if given and given != ratio:
            warn(f"penalty={self.penalty!r} overrides the l1_ratio {given}")
        return ratio


class LogisticRegressionCV(Tuned, LogisticRegression):
    """`LogisticRegression` with the penalty that scores best on folds.

    Parameters
    ----------
    Cs : the values of C to try, or how many to spread from 10⁻⁴ to 10⁴.
    l1_ratios : the values of l1_ratio to try. The default is 0 alone.
    cv : a number of stratified folds (by default 5), a splitter or the splits.
    scoring : a scorer or its name. The default is accuracy.
    refit : whether to fit all rows with the best penalty, to tol², or else to average each fold's best fit.
    use_legacy_attributes : False gives the attributes below. Otherwise they have scikit-learn's older form, by class.

    The other parameters are those of `LogisticRegression`.

    Attributes
    ----------
    classes_, coef_, intercept_ : as in `LogisticRegression`.
    Cs_, l1_ratios_, C_, l1_ratio_ : the values tried, and those chosen.
    scores_, n_iter_, coefs_paths_ : by fold, l1_ratio and C; a path ends with the intercept.
    """

    _allowed: ClassVar[dict[str, Allowed]] = {
        "Cs": whole(1) | ARRAY,
        "l1_ratios": one_of("warn") | NONE | ARRAY,
        "max_iter": whole(0),
        "penalty": _PENALTIES,
        "solver": _SOLVERS,
        "use_legacy_attributes": one_of("warn") | FLAG,
    }

    _scored_in = ("fit", "score")

    C_: Any
    l1_ratio_: Any
    scores_: Any
    coefs_paths_: Any

    def __init__(
        self,
        *,
        Cs: ArrayLike = 10,
        l1_ratios: ArrayLike = "warn",
        fit_intercept: bool = True,
        cv: Any = None,
        dual: bool = False,
        penalty: str = "deprecated",
        scoring: Any = "warn",
        solver: str = "lbfgs",
        tol: float = 1e-4,
        max_iter: int = 100,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        refit: bool = True,
        intercept_scaling: float = 1.0,
        random_state: Any = None,
        use_legacy_attributes: bool | str = "warn",
    ) -> None:
        self.Cs = Cs
        self.l1_ratios = l1_ratios
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.dual = dual
        self.penalty = penalty
        self.scoring = scoring
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.refit = refit
        self.intercept_scaling = intercept_scaling
        self.random_state = random_state
        self.use_legacy_attributes = use_legacy_attributes

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, **params: Any) -> Self:
        """Chooses the penalty and fits. `params` are routed to the splitter and the scorer."""
        self._begin_fit()
        _input.require_at_hand(self, X)
        examples = cast(Examples, self._classified(X, y, sample_weight, least=2))
        routed = self._routed("fit", examples.weights, params)
        examples = cast(Examples, self._class_weighted(examples, self.class_weight))
        listed = self.l1_ratios is not None and not isinstance(self.l1_ratios, str)
        self.Cs_ = np.logspace(-4, 4, self.Cs) if np.ndim(self.Cs) == 0 else np.asarray(self.Cs, float)
        self.l1_ratios_ = np.asarray(self.l1_ratios if listed else [None])
        ratios = [self._l1_ratio(ratio) for ratio in self.l1_ratios_.tolist()]
        if not (ratios and self.Cs_.size and (self.Cs_ > 0).all()):
            raise ValueError("Cs and l1_ratios must not be empty, and every C must be above 0")

        folds = self._folds(_input.checked(self, X, reset=True), self.classes_[examples.y], examples, routed)
        results = [self._scored_paths(fold, ratios) for fold in folds]
        scores, steps, paths = (np.array(part) for part in zip(*results, strict=True))
        # Of equal scores, the first C wins, and then the first ratio.
        by_C = defined(scores).swapaxes(1, 2).reshape(len(scores), -1)
        best = by_C.sum(axis=0).argmax(keepdims=True) if self.refit else by_C.argmax(axis=1)
        at_C, at_ratio = np.divmod(best, len(ratios))
        self.C_, self.l1_ratio_ = float(self.Cs_[at_C].mean()), float(np.take(ratios, at_ratio).mean())
        if self.refit:
            # Beside the folds one fit costs little, so the one that is kept gets twice the digits.
            settings = self._settings(self.l1_ratio_)._replace(tol=self.tol**2, max_iter=2 * self.max_iter)
            (fit,) = _path(examples, settings, [self.C_])
            self.coef_, self.intercept_, self._centred = fit["coefficients"]
        else:
            mean = paths[np.arange(len(paths)), at_ratio, at_C].mean(axis=0)
            self.coef_, self.intercept_, self._centred = mean[:, :-1], mean[:, -1], None

        self.scores_, self.n_iter_ = scores, steps
        self.coefs_paths_ = paths if self.fit_intercept else paths[..., :-1]
        if self.use_legacy_attributes:
            self._arrange_by_class(listed)
        return self

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, **score_params: Any) -> float:
        """The score that `scoring` names."""
        _input.require_at_hand(self, X)
        return self._scorer()(self, X, y, **self._routed("score", sample_weight, score_params)[1])

    __metadata_request__score: ClassVar[dict[str, str]] = {"sample_weight": UNUSED}

    def _scorer(self) -> Any:
        return get_scorer("accuracy" if self.scoring in (None, "warn") else self.scoring)

    def _scored_paths(self, fold: Fold, ratios: list[float]) -> tuple[Floats, Floats, Floats]:
        """The scores, steps and coefficients, by ratio and C."""
        for label in self.classes_[np.bincount(fold.training.y, fold.training.weights, len(self.classes_)) == 0]:
            warn(f"class {label} has no training row in a fold, where its probability is 0")
        model, scorer = LogisticRegression(n_jobs=self.n_jobs), copy.copy(self._scorer())
        model.classes_ = self.classes_
        # A metric would infer the classes from the fold, which may lack one. Scorers have no public way to be told.
        if hasattr(scorer, "_score_func"):
            known = {"labels": self.classes_, "pos_label": self.classes_[-1] if len(self.classes_) == 2 else None}
            taken = inspect.signature(scorer._score_func).parameters
            told = {name: value for name, value in known.items() if name in taken and value is not None}
            scorer._kwargs = told | scorer._kwargs

        def scored(fit: "_core.LinearFit") -> tuple[float, int, Floats]:
            self._report(fit)
            model.coef_, model.intercept_, model._centred = fit["coefficients"]
            score = scorer(model, fold.X, fold.y, **fold.score_params)
            return score, fit["iterations"], np.column_stack([model.coef_, model.intercept_])

        fits = [
            scored(fit) for ratio in ratios for fit in _path(fold.training, self._settings(ratio), self.Cs_.tolist())
        ]
        scores, steps, paths = (
            np.reshape(part, (len(ratios), -1, *np.shape(part[0]))) for part in zip(*fits, strict=True)
        )
        return scores, steps, paths

    def _arrange_by_class(self, listed: bool) -> None:
        """scikit-learn's older form: the same for each class, C before l1_ratio, and no axis for a default ratio."""
        classes = self.classes_[-len(self.coef_) :]
        scores, steps, paths = (
            part.swapaxes(1, 2) if listed else part[:, 0] for part in (self.scores_, self.n_iter_, self.coefs_paths_)
        )
        self.scores_, self.n_iter_ = dict.fromkeys(classes, scores), steps[None]
        self.coefs_paths_ = dict(zip(classes, np.moveaxis(paths, -2, 0), strict=True))
        self.C_ = np.full(len(classes), self.C_)
        self.l1_ratio_ = np.full(len(classes), self.l1_ratio_ if listed or not self.refit else None)


def _path(
    examples: Dataset, settings: Settings, Cs: list[float], start: "_core.Coefficients | None" = None
) -> "list[_core.LinearFit]":
    total = examples.total_weight
    return fit_path(examples, settings, [1 / (float(C) * total) for C in Cs], start)
