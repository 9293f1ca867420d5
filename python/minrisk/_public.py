"""Every public name."""

from ._core import __version__
from ._decision import BayesDecision
from ._discriminant import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from ._job import Evaluation, Fit, Inspection, Model, Sample, fit, load, simulate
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
    "Evaluation",
    "Fit",
    "GaussianNB",
    "Inspection",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "Lasso",
    "LinearDiscriminantAnalysis",
    "LinearRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "MixedNB",
    "Model",
    "MultinomialNB",
    "PoissonRegressor",
    "QuadraticDiscriminantAnalysis",
    "QuantileRegressor",
    "Ridge",
    "RidgeCV",
    "Sample",
    "__version__",
    "fit",
    "load",
    "simulate",
]
