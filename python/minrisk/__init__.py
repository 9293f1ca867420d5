"""Supervised learning as decision theory.

The estimators have scikit-learn's names, parameters and attributes, so a program changes only its import.
"""

from ._core import __version__
from ._decision import BayesDecision
from ._discriminant import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from ._logistic import LogisticRegression, LogisticRegressionCV
from ._mixed import MixedNB
from ._naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from ._neighbors import KNeighborsClassifier, KNeighborsRegressor
from ._regression import ElasticNet, Lasso, LinearRegression, PoissonRegressor, QuantileRegressor
from ._ridge import Ridge, RidgeCV

__all__ = [
    "BayesDecision",
    "BernoulliNB",
    "CategoricalNB",
    "ElasticNet",
    "GaussianNB",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "Lasso",
    "LinearDiscriminantAnalysis",
    "LinearRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "MixedNB",
    "MultinomialNB",
    "PoissonRegressor",
    "QuadraticDiscriminantAnalysis",
    "QuantileRegressor",
    "Ridge",
    "RidgeCV",
    "__version__",
]
