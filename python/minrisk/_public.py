"""Every public name."""

from ._amounts import GammaRegressor, PoissonRegressor, TweedieRegressor
from ._auto import AutoClassifier, AutoRegressor
from ._boosting import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from ._core import __version__
from ._decision import BayesDecision
from ._discriminant import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from ._fit import fit
from ._forest import RandomForestClassifier, RandomForestRegressor
from ._logistic import LogisticRegression, LogisticRegressionCV
from ._mixed import MixedNB
from ._model import Model, load
from ._naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from ._neighbors import KNeighborsClassifier, KNeighborsRegressor
from ._regression import ElasticNet, Lasso, LinearRegression, QuantileRegressor
from ._results import Drift, Evaluation, Figures, Fit, Inspection
from ._ridge import Ridge, RidgeCV
from ._simulate import Sample, simulate

__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "BayesDecision",
    "BernoulliNB",
    "CategoricalNB",
    "Drift",
    "ElasticNet",
    "Evaluation",
    "Figures",
    "Fit",
    "GammaRegressor",
    "GaussianNB",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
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
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Ridge",
    "RidgeCV",
    "Sample",
    "TweedieRegressor",
    "__version__",
    "fit",
    "load",
    "simulate",
]

# A pickle names a class by its module, and the private ones must stay free to change.
for _name in set(__all__) - {"__version__"}:
    globals()[_name].__module__ = "minrisk"
