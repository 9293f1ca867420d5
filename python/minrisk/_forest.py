"""Random forests."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias, cast

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from . import _core
from ._base import Classifier
from ._dask import lazily
from ._input import Array, ArrayLike, Examples, Floats
from ._parameters import FLAG, FUNCTION, NONE, SIZE, Allowed, number, one_of, whole
from ._partitions import Dataset
from ._scores import Explained
from ._trees import SHARED, TreeEstimator, count_rows, flat
from ._warn import warn

# A score of the true targets and the answers.
Metric: TypeAlias = Callable[[Any, Any], float]

_FRACTION = Allowed("a float above 0 and up to 1", lambda x: isinstance(x, (float, np.floating)) and 0 < x <= 1)


class Forest(TreeEstimator):
    """The mean of deep trees, each grown on a bootstrap sample with random columns."""

    _allowed: ClassVar[dict[str, Allowed]] = SHARED | {
        "bootstrap": FLAG,
        "ccp_alpha": number("0, as minrisk does not prune; limit `max_leaf_nodes` instead", lambda x: x == 0),
        "max_features": NONE | one_of("sqrt", "log2") | whole(1) | _FRACTION,
        "max_samples": NONE | number("a finite number above 0", lambda x: 0 < x < np.inf),
        "min_impurity_decrease": SIZE,
        "min_samples_leaf": whole(1) | _FRACTION,
        "min_samples_split": whole(2) | _FRACTION,
        "min_weight_fraction_leaf": number("a number from 0 to 0.5", lambda x: 0 <= x <= 0.5),
        "n_estimators": whole(1),
        "oob_score": FLAG | FUNCTION,
    }
    _optional = ("oob_score_", "oob_decision_function_", "oob_prediction_")

    n_estimators: int
    min_samples_split: float
    min_samples_leaf: float
    min_weight_fraction_leaf: float
    max_features: str | float | None
    min_impurity_decrease: float
    bootstrap: bool
    oob_score: bool | Metric
    n_jobs: int | None
    max_samples: float | None

    @lazily
    def apply(self, X: ArrayLike) -> Array:
        """For each row, its leaf in each tree, counted from the tree's left."""
        x = self._queries(X)
        return self._trees.leaves(x, self.n_jobs).astype(np.intp)

    def _plant(self, examples: Dataset, impurity: float) -> Floats:
        """Gives any out-of-bag answers. The variance that a split lowers is the impurity times this."""
        rows, columns = count_rows(examples), self.n_features_in_
        if self.max_samples is not None and not self.bootstrap:
            raise ValueError("max_samples needs bootstrap=True")
        drawn = {"sqrt": math.sqrt(columns), "log2": math.log2(columns), None: columns}.get(
            cast(str, self.max_features)
        )
        if drawn is None:
            drawn = _count(cast(float, self.max_features), columns)
        growth = self._growth()._replace(
            leaf_rows=math.ceil(_count(self.min_samples_leaf, rows)),
            split_rows=math.ceil(_count(self.min_samples_split, rows)),
            leaf_share=self.min_weight_fraction_leaf,
            least_gain=self.min_impurity_decrease * impurity,
            feature_share=min(1, max(1, int(drawn)) / columns),
        )
        bootstrap = _count(self.max_samples or 1.0, rows) / rows if self.bootstrap else None
        self._trees, self.feature_importances_, answers = _core.fit_forest(
            examples, growth, self.n_estimators, bootstrap, bool(self.oob_score), self.n_jobs
        )
        self.n_outputs_ = math.prod(examples.target_shape)
        return answers.reshape(rows, -1) if self.oob_score else answers

    def _score_out_of_bag(self, truths: Array, answers: Array, scores: Floats, default: Metric) -> None:
        known = ~np.isnan(scores[:, 0])
        if not known.all():
            warn("every tree saw some of the rows, so those have no out-of-bag answer; grow more trees")
        metric = self.oob_score if callable(self.oob_score) else default
        self.oob_score_ = metric(truths[known], answers[known]) if known.any() else np.nan


def _count(given: float, total: int) -> float:
    """A whole number as it is, and a float as a share of the total."""
    return given if isinstance(given, (int, np.integer)) else given * total


class RandomForestClassifier(Forest, Classifier):
    """A random forest, whose leaves give P(y | x). Each column of numbers is cut into at most 255 bins.

    Parameters
    ----------
    n_estimators : the number of trees.
    criterion : must be "gini".
    max_depth, max_leaf_nodes, min_samples_split, min_samples_leaf, min_weight_fraction_leaf, min_impurity_decrease :
        limits of a tree. A float is a share of the rows.
    max_features : how many columns each node draws: a number, a share, "sqrt", "log2", or None for all.
    bootstrap, max_samples : whether each tree draws its rows, and how many on average.
    oob_score : whether to score each row by the trees that did not see it, or the function that does.
    n_jobs : the most threads; None is all.
    random_state : fixes the random choices; None is 0.
    class_weight : a factor on the weights of each class, or "balanced".
    monotonic_cst : 1, 0 or -1 for each column, or a dict by name, for the probability of the second of two classes.
    warm_start, ccp_alpha : must keep their defaults.
    verbose : has no effect.

    Attributes
    ----------
    classes_, n_classes_, n_outputs_ : the classes, their number, and 1.
    feature_importances_ : each column's share of the fall in impurity.
    oob_score_, oob_decision_function_ : with `oob_score`, the accuracy and the probabilities out of bag.
    """

    _allowed: ClassVar[dict[str, Allowed]] = Forest._allowed | {"criterion": one_of("gini")}

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: str | dict[Any, float] | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start
        self.class_weight = class_weight
        self.ccp_alpha = ccp_alpha
        self.max_samples = max_samples
        self.monotonic_cst = monotonic_cst

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Grows the trees."""
        self._begin_fit()
        examples = self._class_weighted(self._classified(X, y, sample_weight, least=1), self.class_weight)
        self.n_classes_ = len(self.classes_)
        # Two classes have one indicator, whose variance is half the Gini impurity.
        shares = self._plant(examples, 0.5 if self.n_classes_ == 2 else 1)
        if self.oob_score:
            self.oob_decision_function_ = shares
            truths, answers = self.classes_[cast(Examples, examples).y], self.classes_[shares.argmax(axis=1)]
            self._score_out_of_bag(truths, answers, shares, accuracy_score)
        return self

    def _answer(self, X: ArrayLike, question: "_core.Question") -> Array:
        x = self._queries(X)
        return self._trees.answer(x, question, self.n_jobs)


class RandomForestRegressor(Explained, Forest):
    """A random forest for numbers, of one output or several.

    Parameters
    ----------
    criterion : must be "squared_error".
    n_estimators, max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf, max_features,
    max_leaf_nodes, min_impurity_decrease, bootstrap, oob_score, n_jobs, random_state, verbose, warm_start, ccp_alpha,
    max_samples, monotonic_cst : as in `RandomForestClassifier`.

    Attributes
    ----------
    n_outputs_, feature_importances_ : the number of outputs, and each column's share of the fall in variance.
    oob_score_, oob_prediction_ : with `oob_score`, R² and the answers out of bag.
    """

    _allowed: ClassVar[dict[str, Allowed]] = Forest._allowed | {"criterion": one_of("squared_error")}
    _several_outputs = True

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start
        self.ccp_alpha = ccp_alpha
        self.max_samples = max_samples
        self.monotonic_cst = monotonic_cst

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Grows the trees."""
        self._begin_fit()
        examples = self._numbered(X, y, sample_weight)
        # The impurity is the mean over the outputs, and the variance their sum.
        means = self._plant(examples, math.prod(examples.target_shape))
        if self.oob_score:
            self.oob_prediction_ = flat(means)
            self._score_out_of_bag(cast(Examples, examples).y, self.oob_prediction_, means, r2_score)
        return self

    @lazily
    def predict(self, X: ArrayLike) -> Floats:
        """The mean of each row."""
        x = self._queries(X)
        return flat(self._trees.answer(x, "probability", self.n_jobs))
