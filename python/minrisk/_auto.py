"""The search of `fit`, as scikit-learn estimators."""

from typing import Any, ClassVar, Literal, Self

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_consistent_length

from . import _core, _input
from ._base import Estimator
from ._fit import fit
from ._input import Array, ArrayLike, Floats
from ._losses import Costs, Loss
from ._model import Model
from ._parameters import NONE, Allowed, whole
from ._results import Fit
from ._scores import Accuracy, Explained
from ._tables import Columns

# A risk cannot be estimated from fewer.
FEWEST_ROWS = 4


class Auto(Estimator):
    """Hands X and y to `fit` as one table, and keeps its result."""

    _fitted = "result_"
    _allowed: ClassVar[dict[str, Allowed]] = {"random_state": NONE | whole(0)}

    loss: Loss | None
    model: str
    time_limit: float | str | None
    split: Literal["auto", "random"]
    random_state: int | None
    n_jobs: int | None
    result_: Fit

    @property
    def model_(self) -> Model:
        """The chosen model, which can be saved, exported and explained."""
        self._require_fit()
        return self.result_.model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _table(self, X: ArrayLike, *, reset: bool) -> Columns:
        """The columns of X, under the names that they had in training."""
        _input.require_at_hand(self, X)
        if nw.dependencies.is_into_dataframe(X):
            _input.validated(self, X, reset=reset, skip_check_array=True)
        else:
            # NumPy would turn the numbers of a list that also has texts into texts.
            given = np.array(X, object) if isinstance(X, list) else X
            least = FEWEST_ROWS if reset else 1
            X = _input.validated(
                self, given, reset=reset, dtype=None, ensure_all_finite=False, ensure_min_samples=least
            )
        table = Columns.of(X)
        unnamed = [f"x{at}" for at in range(len(table))]
        return table.renamed([str(name) for name in getattr(self, "feature_names_in_", unnamed)])

    def _search(self, table: Columns, y: Array, sample_weight: ArrayLike, groups: ArrayLike, **options: Any) -> Self:
        check_consistent_length(table[0][1][1], y, groups)
        targets = table.add(y)
        if sample_weight is not None:
            options["weight"] = table.add(_input.weights(sample_weight, len(y)), "weight")[0]
        if groups is not None:
            options["group"] = table.add(groups, "group")[0]
        self.result_ = fit(
            table,
            targets,
            loss=self.loss,
            model=self.model,
            time_limit=self.time_limit,
            split=self.split,
            seed=self.random_state or 0,
            threads=self.n_jobs,
            **options,
        )
        return self

    def _predicted(self, X: ArrayLike, *, proba: bool = False) -> Any:
        return self.model_.predict(self._table(X, reset=False), proba=proba, threads=self.n_jobs)


class AutoClassifier(Accuracy, Auto):
    """The classifier of lowest risk, among all families and their averages.

    X may be a frame with categories, texts, dates and missing values, or an array. The parameters are keywords of
    `fit`, where `random_state` is `seed` and `n_jobs` is `threads`.

    Attributes
    ----------
    result_ : what `fit` gives: the `risk` on new rows with its interval, the `candidates`, and more.
    model_ : the chosen `Model`.
    classes_ : the labels, in the order of `predict_proba`.
    """

    classes_: Array

    def __init__(
        self,
        loss: Loss | None = None,
        *,
        costs: Costs = None,
        model: str = "auto",
        time_limit: float | str | None = None,
        split: Literal["auto", "random"] = "auto",
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.loss, self.costs, self.model, self.time_limit = loss, costs, model, time_limit
        self.split, self.random_state, self.n_jobs = split, random_state, n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, groups: ArrayLike = None) -> Self:
        """Searches. Rows that share a value of `groups` stay on one side of every split."""
        self._begin_fit()
        table = self._table(X, reset=True)
        self.classes_, codes = _input.classes_and_codes(y)
        labels = _input.labels(self.classes_)
        if len(labels) == 1:
            raise ValueError(f"y holds only one class, {_core.printable(labels[0])}; AutoClassifier needs two")
        given = self.classes_[codes] if self.classes_.dtype.kind in "iuf" else np.array(labels, object)[codes]
        return self._search(
            table, given, sample_weight, groups, task="classification", costs=self.costs, not_missing=labels
        )

    def predict(self, X: ArrayLike) -> Array:
        """The Bayes action for each row: a class, or under `costs` any of their actions."""
        answers, known = self._predicted(X).tolist(), self._positions()
        if all(_key(answer) in known for answer in answers):
            return self.classes_[[known[_key(answer)] for answer in answers]]
        return np.array(answers, object)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """P(y | x), with a column for each of `classes_`."""
        _, *columns = self._predicted(X, proba=True).values()
        probabilities, known = np.zeros((len(columns[0]), len(self.classes_))), self._positions()
        probabilities[:, [known[_key(label)] for label in self.model_.classes]] = np.column_stack(columns)
        return probabilities

    def _positions(self) -> dict[object, int]:
        return {_key(label): at for at, label in enumerate(_input.labels(self.classes_))}


class AutoRegressor(Explained, Auto):
    """The predictor of numbers of lowest risk, among all families and their averages.

    X may be a frame with categories, texts, dates and missing values, or an array. The parameters are keywords of
    `fit`, where `random_state` is `seed` and `n_jobs` is `threads`.

    Attributes
    ----------
    result_ : what `fit` gives: the `risk` on new rows with its interval, the `candidates`, and more.
    model_ : the chosen `Model`.
    """

    def __init__(
        self,
        loss: Loss | None = None,
        *,
        model: str = "auto",
        time_limit: float | str | None = None,
        split: Literal["auto", "random"] = "auto",
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.loss, self.model, self.time_limit = loss, model, time_limit
        self.split, self.random_state, self.n_jobs = split, random_state, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, groups: ArrayLike = None) -> Self:
        """Searches. Rows that share a value of `groups` stay on one side of every split."""
        self._begin_fit()
        table, targets = self._table(X, reset=True), _input.numbers(y, several=True)
        if not np.isfinite(targets).all():
            raise ValueError("y holds NaN or infinity; drop those rows")
        return self._search(table, targets, sample_weight, groups, task="regression")

    def predict(self, X: ArrayLike) -> Floats:
        """The Bayes action for each row."""
        return self._predicted(X)


def _key(label: object) -> object:
    """What stays of a label when the job reads it as a cell."""
    try:
        return int(str(label))
    except ValueError:
        text = str(label).strip()
    try:
        return float(text) if np.isfinite(float(text)) else text
    except ValueError:
        return text
