"""The Bayes rule on top of any classifier that gives probabilities."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import column_or_1d, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from . import _core, _input, _losses
from ._dask import gathered, lazily
from ._input import Array, ArrayLike, Floats
from ._naive_bayes import given_priors, log
from ._saved import Saved


class BayesDecision(ClassifierMixin, MetaEstimatorMixin, Saved, BaseEstimator):
    """Answers with the action of lowest expected cost under a classifier's probabilities.

    Parameters
    ----------
    estimator : any classifier with `predict_proba`. Wrap one that is already fitted in `FrozenEstimator`.
    costs : the cost of each action under each true class: a dict `{class: {action: cost}}`, a pandas frame with the
        classes as its index, or an array with a row for each class in sorted order. The default is the zero-one loss.
    actions : the names of an array's columns. The default is the classes.
    priors : P(y) where the decisions will be made, as a dict or in the order of the classes.
    training_priors : the P(y) that the estimator's probabilities assume. The default is its own `class_prior_`,
        `priors_` or `class_log_prior_`, or else the classes' shares in `fit`. Give it if there is a `class_weight`.

    Attributes
    ----------
    estimator_ : the fitted estimator.
    classes_, actions_, costs_ : the cost matrix, with its rows and columns.

    Examples
    --------
    >>> from minrisk import LogisticRegression
    >>> costs = {"good": {"lend": 0, "refuse": 1, "review": 0.3}, "bad": {"lend": 5, "refuse": 0, "review": 0.3}}
    >>> rule = BayesDecision(LogisticRegression(), costs).fit([[0], [1], [2], [3]], ["good", "good", "bad", "bad"])
    >>> rule.predict([[-5], [1], [5]]).tolist()
    ['lend', 'review', 'refuse']
    """

    def __init__(
        self,
        estimator: Any,
        costs: Any = None,
        *,
        actions: ArrayLike = None,
        priors: Any = None,
        training_priors: Any = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.actions = actions
        self.priors = priors
        self.training_priors = training_priors

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, **params: Any) -> Self:
        """Fits a clone of the estimator, which gets the weights and `params`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise TypeError(f"the estimator must have predict_proba, which {type(self.estimator).__name__} lacks")
        params |= {} if sample_weight is None else {"sample_weight": sample_weight}
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).estimator.fit
        estimator = clone(self.estimator).fit(X, y, **params)
        self.classes_: Array = np.asarray(estimator.classes_)
        self.actions_, self.costs_ = self._cost_matrix()
        self._change = None
        if self.priors is not None:
            old = self._assumed_priors(estimator, y, sample_weight)
            self._change = old.tolist(), self._by_class("priors", self.priors).tolist()
        self.estimator_ = estimator
        return self

    @lazily
    def predict(self, X: ArrayLike) -> Array:
        """The cheapest of `actions_` for each row; of several, the first."""
        check_is_fitted(self, "estimator_")
        blocks = _input.blocks(X.shape[0] if hasattr(X, "shape") else 0, len(self.classes_))
        rows: Any = X.tocsr() if hasattr(X, "tocsr") else getattr(X, "iloc", X)
        parts = [X] if len(blocks) == 1 else (rows[block] for block in blocks)
        return self.actions_.take(np.concatenate([self._choices(self.predict_log_proba(part)) for part in parts]))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """P(y | x) under the new priors."""
        return np.exp(self.predict_log_proba(X))

    @lazily
    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """ln P(y | x) under the new priors."""
        check_is_fitted(self, "estimator_")
        with np.errstate(divide="ignore"):
            exact = hasattr(self.estimator_, "predict_log_proba")
            log_p = self.estimator_.predict_log_proba(X) if exact else log(self.estimator_.predict_proba(X))
        log_p = _input.contiguous(log_p)
        return log_p if self._change is None else _core.change_priors(log_p, *self._change)

    def conditional_risk(self, X: ArrayLike) -> Floats:
        """The expected cost of each of `actions_`, for each row."""
        return self.predict_proba(X) @ self.costs_

    def risk(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """The mean cost of the decisions on these rows."""
        log_p, y, sample_weight = gathered(self.predict_log_proba(X), y, sample_weight)
        choices, truths = self._choices(log_p), self._codes(y)
        _input.same_rows(choices, truths)
        return float(np.average(self.costs_[truths, choices], weights=_input.weights(sample_weight, len(truths))))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """1 − `risk`, so that a search minimises the cost. Under the zero-one loss it is the accuracy."""
        return 1 - self.risk(X, y, sample_weight)

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the estimator saw."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that the estimator saw."""
        return self.estimator_.feature_names_in_

    def get_metadata_routing(self) -> Any:
        """Says that `fit` passes on what the estimator asks for."""
        to_estimator = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=to_estimator)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        tags.classifier_tags.poor_score = self.costs is not None or self.priors is not None
        return tags

    def _choices(self, log_p: Floats) -> Array:
        return _core.decide(log_p, self.costs_)[:, 0]

    def _codes(self, y: ArrayLike) -> Array:
        seen, codes = _input.classes_and_codes(column_or_1d(y))
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        if strays := set(seen.tolist()) - places.keys():
            raise ValueError(f"y holds {strays}, but the classes are {list(places)}")
        return np.array([places[label] for label in seen.tolist()])[codes]

    def _cost_matrix(self) -> tuple[Array, Floats]:
        classes, costs = self.classes_.tolist(), _losses.cost_rows(self.costs)
        actions = classes if self.actions is None else list(self.actions)
        if isinstance(costs, Mapping):
            actions, costs = _losses.cost_table(costs, classes, None if self.actions is None else actions)
        matrix = 1 - np.eye(len(classes)) if costs is None else np.array(costs, float)
        if matrix.shape != (len(classes), len(actions)) or not matrix.size or not np.isfinite(matrix).all():
            raise ValueError(
                f"costs must be finite, with a row for each of {classes} and a column for each of the actions "
                f"{actions}, but has the shape {matrix.shape}"
            )
        if actions == classes:
            return self.classes_, matrix
        # Beside text, numbers would become text.
        return np.array(actions, object if len(set(map(type, actions))) > 1 else None), matrix

    def _by_class(self, name: str, priors: Any) -> Floats:
        classes = self.classes_.tolist()
        if hasattr(priors, "keys"):
            if set(priors.keys()) != set(classes):
                raise ValueError(f"{name} must name the classes {classes}, not {list(priors.keys())}")
            priors = [priors[label] for label in classes]
        return given_priors(name, priors, len(classes))

    def _assumed_priors(self, estimator: Any, y: ArrayLike, sample_weight: ArrayLike) -> Floats:
        if self.training_priors is not None:
            return self._by_class("training_priors", self.training_priors)
        if hasattr(estimator, "class_log_prior_"):
            return np.exp(estimator.class_log_prior_)
        for name in ("class_prior_", "priors_"):
            if hasattr(estimator, name):
                return np.asarray(getattr(estimator, name), float)
        if getattr(estimator, "class_weight", None) is not None:
            raise ValueError("class_weight changes the priors that the estimator assumes; give training_priors")
        y, sample_weight = gathered(y, sample_weight)
        codes = self._codes(y)
        return np.bincount(codes, _input.weights(sample_weight, len(codes)), len(self.classes_)).astype(float)
