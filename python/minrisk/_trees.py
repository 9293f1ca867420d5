"""What boosted trees and forests share."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from . import _core
from ._base import Estimator
from ._input import Array, ArrayLike, Examples
from ._parameters import ARRAY, DICT, NONE, Allowed, whole
from ._partitions import Dataset
from ._saved import State

# The parameters that mean the same for all trees.
SHARED = {
    "max_depth": NONE | whole(1),
    "max_leaf_nodes": NONE | whole(2),
    "monotonic_cst": NONE | ARRAY | DICT,
    "random_state": NONE | whole(0) | Allowed("a RandomState", lambda value: isinstance(value, np.random.RandomState)),
    "warm_start": Allowed(
        "False, as minrisk grows all its trees anew", lambda value: value is False or value is np.False_
    ),
}


class Growth(NamedTuple):
    """How each tree is grown, in the core's terms."""

    leaves: int | None
    depth: int | None
    increasing: list[int]
    decreasing: list[int]
    seed: int
    categories: list[int]
    leaf_rows: int = 1
    split_rows: int = 2
    leaf_share: float = 0.0
    least_gain: float = 0.0
    penalty: float = 0.0
    feature_share: float = 1.0
    bins: int = 255


class TreeEstimator(Estimator):
    """Holds the core's trees, and pickles them as arrays. NaN in X is a missing value."""

    _fitted: ClassVar[str] = "_trees"
    _takes_missing = True
    _trees: _core.Trees

    max_depth: int | None
    max_leaf_nodes: int | None
    monotonic_cst: Any
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._several_outputs
        return tags

    def _state(self) -> State:
        return {name: value.state() if name == "_trees" else value for name, value in vars(self).items()}

    def _restore(self, state: State) -> None:
        super()._restore({name: _core.Trees(value) if name == "_trees" else value for name, value in state.items()})

    def _growth(self) -> Growth:
        directions, seed = self._directions(), self.random_state or 0
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        increasing, decreasing = (np.flatnonzero(directions == sign).tolist() for sign in (1, -1))
        return Growth(self.max_leaf_nodes, self.max_depth, increasing, decreasing, int(seed), [])

    def _directions(self) -> Array:
        given = self.monotonic_cst
        if given is None:
            return np.zeros(0)
        if isinstance(given, dict):
            given = dict(zip(self._positions("monotonic_cst", list(given)), given.values(), strict=True))
            given = [given.get(column, 0) for column in range(self.n_features_in_)]
        directions = np.asarray(given)
        if directions.shape != (self.n_features_in_,) or not np.isin(directions, (-1, 0, 1)).all():
            raise ValueError(f"monotonic_cst must hold -1, 0 or 1 for each of the {self.n_features_in_} columns of X")
        return directions

    def _positions(self, parameter: str, names: ArrayLike) -> list[int]:
        known = list(getattr(self, "feature_names_in_", []))
        if strays := [name for name in names if name not in known]:
            raise ValueError(f"{parameter} names {strays}, but X has no such columns; pass a frame that has them")
        return [known.index(name) for name in names]


def count_rows(examples: Dataset) -> int:
    """The number of rows, wherever they lie."""
    return len(examples.y) if isinstance(examples, Examples) else examples.remote.rows()


def flat(answers: Array) -> Array:
    """A single column as a vector."""
    return answers[:, 0] if answers.shape[1] == 1 else answers
