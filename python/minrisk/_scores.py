"""scikit-learn's default scores. Its own mixins would compute a Dask y apart from X, in another order of rows."""

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from ._dask import gathered
from ._input import ArrayLike


class Accuracy(ClassifierMixin):
    """Makes an estimator a classifier."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """The share of rows that are answered rightly."""
        y, answers, weights = gathered(y, self.predict(X), sample_weight)
        return accuracy_score(y, answers, sample_weight=weights)


class Explained(RegressorMixin):
    """Makes an estimator a regressor."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """R²: the share of the variance that the model explains."""
        y, answers, weights = gathered(y, self.predict(X), sample_weight)
        return r2_score(y, answers, sample_weight=weights)
