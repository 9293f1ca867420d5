"""The values that each parameter may take. scikit-learn's own checks would cost more than a small fit."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Allowed(NamedTuple):
    """A set of values, and its description."""

    words: str
    holds: Callable[[Any], object]

    def check(self, name: str, value: Any) -> None:
        """Refuses a value outside the set."""
        if not self.holds(value):
            raise ValueError(f"the parameter {name!r} must be {self.words}, not {value!r}")

    def __or__(self, other: "Allowed") -> "Allowed":
        return Allowed(f"{self.words} or {other.words}", lambda value: self.holds(value) or other.holds(value))


def number(words: str, holds: Callable[[Any], bool]) -> Allowed:
    """The numbers that pass a test."""
    kinds = (float, int, np.floating, np.integer)
    return Allowed(words, lambda value: isinstance(value, kinds) and holds(value))


def whole(least: int) -> Allowed:
    """The whole numbers from `least`."""
    return Allowed(f"a whole number from {least}", lambda n: isinstance(n, (int, np.integer)) and least <= n < 2**63)


def one_of(*names: str) -> Allowed:
    """These names."""
    return Allowed(", ".join(map(repr, names)), lambda value: isinstance(value, str) and value in names)


NONE = Allowed("None", lambda value: value is None)
FLAG = Allowed("True or False", lambda value: isinstance(value, (bool, np.bool_)))
ARRAY = Allowed("an array", lambda value: not isinstance(value, (str, dict)) and np.ndim(value) > 0)
DICT = Allowed("a dict", lambda value: isinstance(value, dict))
FUNCTION = Allowed("a function", callable)
SIZE = number("a finite number from 0", lambda x: 0 <= x < math.inf)
POSITIVE = number("a number above 0", lambda x: x > 0)
SHARE = number("a number from 0 to 1", lambda x: 0 <= x <= 1)
THREADS = NONE | Allowed(
    "a whole number other than 0", lambda n: isinstance(n, (int, np.integer)) and 0 < abs(int(n)) < 2**63
)

# The parameters that mean the same in every estimator.
COMMON = {
    "alpha": SIZE,
    "alpha_per_target": FLAG,
    "class_prior": NONE | ARRAY,
    "class_weight": NONE | one_of("balanced") | DICT,
    "copy_X": FLAG,
    "covariance_estimator": Allowed("None, as minrisk has `shrinkage` only", NONE.holds),
    "dual": FLAG,
    "fit_intercept": FLAG,
    "fit_prior": FLAG,
    "force_alpha": FLAG,
    "intercept_scaling": POSITIVE,
    "l1_ratio": SHARE,
    "max_iter": whole(1) | NONE,
    "n_jobs": THREADS,
    "positive": FLAG,
    "priors": NONE | ARRAY,
    "refit": FLAG,
    "shrinkage": NONE | one_of("auto") | SHARE,
    "store_covariance": FLAG,
    "store_cv_results": FLAG,
    "tol": SIZE,
    "var_smoothing": SIZE,
    "verbose": whole(0) | FLAG,
    "warm_start": FLAG,
}
