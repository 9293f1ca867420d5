"""Gradient boosting on histograms."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from . import _categories, _core, _input
from ._base import Classifier
from ._dask import lazily
from ._input import Array, ArrayLike, Floats, Inputs
from ._parameters import ARRAY, FLAG, NONE, SIZE, Allowed, number, one_of, whole
from ._partitions import Dataset, Partitions
from ._scores import Explained
from ._trees import SHARED, TreeEstimator, count_rows, flat

# With more rows than this, "auto" stops early.
_MANY_ROWS = 10_000
_FRACTION = number("a number between 0 and 1", lambda x: 0 < x < 1)


class Boosting(TreeEstimator):
    """Trees that each take a damped Newton step on the loss."""

    _allowed: ClassVar[dict[str, Allowed]] = SHARED | {
        "categorical_features": NONE | one_of("from_dtype") | ARRAY,
        "early_stopping": one_of("auto") | FLAG,
        "interaction_cst": Allowed("None, as minrisk has no constraints on interactions", NONE.holds),
        "l2_regularization": SIZE,
        "learning_rate": number("a finite number above 0", lambda x: 0 < x < np.inf),
        "max_bins": Allowed("a whole number from 2 to 255", lambda n: whole(2).holds(n) and n <= 255),
        "max_features": number("a number above 0 and up to 1", lambda x: 0 < x <= 1),
        "max_iter": whole(1),
        "min_samples_leaf": whole(1),
        "n_iter_no_change": whole(1),
        "scoring": Allowed("'loss', as minrisk stops early by the training loss only", one_of("loss").holds),
        "validation_fraction": NONE | _FRACTION | whole(1),
    }

    learning_rate: float
    max_iter: int
    min_samples_leaf: int
    l2_regularization: float
    max_features: float
    max_bins: int
    categorical_features: ArrayLike
    early_stopping: str | bool
    validation_fraction: float | None
    n_iter_no_change: int
    tol: float

    def _boost(self, examples: Dataset, loss: str, quantile: float | None) -> None:
        rows, share = count_rows(examples), self.validation_fraction or 0
        self.do_early_stopping_ = rows > _MANY_ROWS if self.early_stopping == "auto" else bool(self.early_stopping)
        if self.do_early_stopping_ and share >= rows:
            raise ValueError(f"validation_fraction asks for {share} rows, but there are only {rows}")
        # Half the absolute error is the loss of the median.
        scale = 2 if loss == "absolute_error" else 1
        stopping = (share / rows if share >= 1 else share, self.n_iter_no_change, self.tol / scale)
        growth = self._growth()._replace(
            categories=[] if self.is_categorical_ is None else np.flatnonzero(self.is_categorical_).tolist(),
            leaf_rows=self.min_samples_leaf,
            penalty=self.l2_regularization,
            feature_share=self.max_features,
            bins=self.max_bins,
        )
        self._trees, training, held_out = _core.fit_boosting(
            examples,
            growth,
            (loss, quantile),
            (self.max_iter, self.learning_rate),
            stopping if self.do_early_stopping_ else None,
        )
        self.n_iter_, self.n_trees_per_iteration_ = self._trees.count(), 1
        self.train_score_, self.validation_score_ = -scale * training, -scale * held_out

    def _inputs(self, X: ArrayLike, *, reset: bool) -> Inputs:
        _input.require_at_hand(self, X)
        if reset:
            X = self._learn_categories(X)
        if not self._levels:
            return super()._inputs(X, reset=reset)
        X = X if _categories.is_frame(X) or isinstance(X, np.ndarray) else np.asarray(X, object)
        if len(X.shape) != 2:
            raise ValueError(f"X must have two dimensions, not the shape {X.shape}")
        _input.validated(self, X, reset=False, skip_check_array=True)
        return _categories.coded(X, self._levels)

    def _learn_columns(self, X: ArrayLike, rows: Partitions) -> None:
        super()._learn_columns(X, rows)
        if not all(X.iloc[:, at].cat.known for at in self._levels if at in _categories.typed_as_categories(X)):
            raise ValueError("a column of X has unknown categories; pass X.categorize()")
        if self._levels.keys() - _categories.typed_as_categories(X):
            raise ValueError("on Dask, a column of categories must hold codes or have their type; pass X.categorize()")

    def _learn_categories(self, X: ArrayLike) -> ArrayLike:
        given, self.is_categorical_ = self.categorical_features, None
        self._levels: dict[int, Array] = {}
        chosen = (
            _categories.typed_as_categories(X) if isinstance(given, str) else np.ravel([] if given is None else given)
        )
        if not len(chosen):
            return X
        X = X if _categories.is_frame(X) or sparse.issparse(X) else np.asarray(X)
        if len(X.shape) != 2:
            raise ValueError(f"X must have two dimensions, not the shape {X.shape}")
        _input.validated(self, X, reset=True, skip_check_array=True)
        chosen, count = np.asarray(chosen), self.n_features_in_
        if chosen.dtype.kind in "OU":
            chosen = np.array(self._positions("categorical_features", chosen.tolist()))
        is_mask = chosen.dtype == bool and len(chosen) == count
        if not is_mask and not (chosen.dtype.kind in "iu" and chosen.min() >= 0 and chosen.max() < count):
            raise ValueError(f"categorical_features must hold names, positions below {count}, or {count} truth values")
        mask = chosen if is_mask else np.isin(np.arange(count), chosen)
        self.is_categorical_ = mask if mask.any() else None
        for at in [] if sparse.issparse(X) else np.flatnonzero(mask).tolist():
            if (known := _categories.levels(_categories.column(X, at))) is not None:
                self._levels[at] = known
        return X

    def _stages(self, X: ArrayLike, question: "_core.Question") -> Iterator[Array]:
        x, scores = self._queries(X), None
        for tree in range(self.n_iter_):
            scores, answer = self._trees.stage(x, tree, scores, question)
            yield answer


class HistGradientBoostingClassifier(Boosting, Classifier):
    """Boosted trees on the log loss. All classes share each tree, whose leaves hold a value for each.

    Parameters
    ----------
    loss : must be "log_loss".
    learning_rate, max_iter : the share of its Newton step that each tree takes, and the most trees.
    max_leaf_nodes, max_depth, min_samples_leaf : limits of a tree. For k > 2 classes it has ⌈√k⌉ times the leaves.
    l2_regularization : the penalty on a leaf's value.
    max_features : the share of the columns that each node draws.
    max_bins : the most bins of a column of numbers.
    categorical_features : the names, positions or mask of the columns of categories, which may have any number of
        levels; by default those of that type in a frame.
    monotonic_cst : 1, 0 or -1 for each column, or a dict by name, for the probability of the second of two classes.
    early_stopping, validation_fraction, n_iter_no_change, tol : whether to end once the loss on about this share or
        number of rows has not fallen by `tol` for so many trees. "auto" does above 10,000 rows.
    random_state : fixes the random choices; None is 0.
    class_weight : a factor on the weights of each class, or "balanced".
    interaction_cst, warm_start, scoring : must keep their defaults.
    verbose : has no effect.

    Attributes
    ----------
    classes_, is_categorical_ : the classes, and the mask of the columns of categories or None.
    n_iter_, n_trees_per_iteration_ : the number of trees, and 1.
    do_early_stopping_, train_score_, validation_score_ : whether it could end early, and then the negated mean losses
        before the first tree and after each.
    """

    _allowed: ClassVar[dict[str, Allowed]] = Boosting._allowed | {"loss": one_of("log_loss")}

    def __init__(
        self,
        loss: str = "log_loss",
        *,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: ArrayLike = "from_dtype",
        monotonic_cst: ArrayLike = None,
        interaction_cst: None = None,
        warm_start: bool = False,
        early_stopping: str | bool = "auto",
        scoring: str = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-07,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        class_weight: str | dict[Any, float] | None = None,
    ) -> None:
        self.loss = loss
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.interaction_cst = interaction_cst
        self.warm_start = warm_start
        self.early_stopping = early_stopping
        self.scoring = scoring
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Grows the trees."""
        self._begin_fit()
        examples = self._classified(X, y, sample_weight, least=1)
        self._boost(self._class_weighted(examples, self.class_weight), self.loss, None)
        return self

    @lazily
    def decision_function(self, X: ArrayLike) -> Floats:
        """The scores: the log odds for two classes, and otherwise a column for each."""
        return flat(self._answer(X, "scores"))

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """The scores after each tree."""
        yield from map(flat, self._stages(X, "scores"))

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Floats]:
        """P(y | x) after each tree."""
        yield from self._stages(X, "probability")

    def staged_predict(self, X: ArrayLike) -> Iterator[Array]:
        """The likeliest classes after each tree."""
        yield from (self.classes_.take(modes[:, 0]) for modes in self._stages(X, "mode"))

    def _answer(self, X: ArrayLike, question: "_core.Question") -> Array:
        x = self._queries(X)
        return self._trees.answer(x, question, None)


class HistGradientBoostingRegressor(Explained, Boosting):
    """Boosted trees for numbers. Several outputs share each tree, whose leaves hold a value for each.

    Parameters
    ----------
    loss : "squared_error", "absolute_error", "gamma", "poisson" or "quantile".
    quantile : its level, for that loss.
    learning_rate, max_iter, max_leaf_nodes, max_depth, min_samples_leaf, l2_regularization, max_features, max_bins,
    categorical_features, monotonic_cst, interaction_cst, warm_start, early_stopping, scoring, validation_fraction,
    n_iter_no_change, tol, verbose, random_state : as in `HistGradientBoostingClassifier`, with outputs for classes.

    Attributes
    ----------
    is_categorical_, n_iter_, n_trees_per_iteration_, do_early_stopping_, train_score_, validation_score_ : likewise.
    """

    _allowed: ClassVar[dict[str, Allowed]] = Boosting._allowed | {
        "loss": one_of("squared_error", "absolute_error", "gamma", "poisson", "quantile"),
        "quantile": NONE | _FRACTION,
    }
    _several_outputs = True

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        quantile: float | None = None,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: ArrayLike = "from_dtype",
        monotonic_cst: ArrayLike = None,
        interaction_cst: None = None,
        warm_start: bool = False,
        early_stopping: str | bool = "auto",
        scoring: str = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-07,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.loss = loss
        self.quantile = quantile
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.interaction_cst = interaction_cst
        self.warm_start = warm_start
        self.early_stopping = early_stopping
        self.scoring = scoring
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Grows the trees."""
        self._begin_fit()
        if self.loss == "quantile" and self.quantile is None:
            raise ValueError("the loss 'quantile' needs a level; give the parameter 'quantile'")
        level = {"absolute_error": 0.5, "quantile": self.quantile}.get(self.loss)
        self._boost(self._numbered(X, y, sample_weight), self.loss, level)
        return self

    @lazily
    def predict(self, X: ArrayLike) -> Floats:
        """The mean or the quantile of each row."""
        x = self._queries(X)
        return flat(self._trees.answer(x, "probability", None))

    def staged_predict(self, X: ArrayLike) -> Iterator[Floats]:
        """The answers after each tree."""
        yield from map(flat, self._stages(X, "probability"))
