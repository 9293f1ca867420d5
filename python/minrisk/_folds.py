"""Tuning a penalty on folds, with scikit-learn's splitters and scorers."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from ._base import Estimator
from ._input import Array, ArrayLike, Examples, Floats


class Fold(NamedTuple):
    """The examples with weight 0 outside the training rows, and the rows to score on."""

    training: Examples
    X: Any
    y: Array
    score_params: dict[str, Any]


class Tuned(Estimator):
    """An estimator with the parameters `cv` and `scoring`."""

    # The methods that call the scorer.
    _scored_in: ClassVar[tuple[str, ...]] = ("fit",)

    def get_metadata_routing(self) -> Any:
        """Says what `fit` passes on to the splitter and the scorer."""
        to_scorer = MethodMapping()
        for caller in self._scored_in:
            to_scorer.add(caller=caller, callee="score")
        return (
            MetadataRouter(owner=self)
            .add_self_request(self)
            .add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
            .add(scorer=self._scorer(), method_mapping=to_scorer)
        )

    def _scorer(self) -> Any:
        raise NotImplementedError

    def _routed(self, method: str, weights: ArrayLike, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """What the splitter gets, and what the scorer gets."""
        weighted = {} if weights is None else {"sample_weight": weights}
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, method, **weighted, **params)
            return routed.splitter.get("split", {}), routed.scorer.score
        if params:
            raise ValueError(f"passing {sorted(params)} needs sklearn.set_config(enable_metadata_routing=True)")
        return {}, weighted

    def _folds(self, X: Any, y: Array, examples: Examples, routed: tuple[dict[str, Any], ...]) -> Iterator[Fold]:
        """The folds of a checked X. Training rows are picked by their weights, so that they are not copied."""
        (split_params, score_params), rows = routed, len(y)
        for train, test in check_cv(self.cv, y, classifier=is_classifier(self)).split(X, y, **split_params):
            copies = np.bincount(np.arange(rows)[train], minlength=rows).astype(float)
            weights = copies if examples.weights is None else copies * examples.weights
            if not (weights.any() and len(y[test])):
                raise ValueError("a fold has no rows to train on or none to score; use fewer folds")
            params = {
                name: np.asarray(value)[test] if np.shape(value)[:1] == (rows,) else value
                for name, value in score_params.items()
            }
            yield Fold(examples._replace(weights=weights), X[test], y[test], params)


def defined(scores: ArrayLike) -> Floats:
    """The scores, unless one is NaN, which would make the choice among them arbitrary."""
    if np.isnan(scores).any():
        raise ValueError("the score is not defined on some fold, such as R² on one row; change `cv` or `scoring`")
    return np.asarray(scores, float)
