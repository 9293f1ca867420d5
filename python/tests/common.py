"""Every estimator, and where the repository's files lie."""

import inspect
from pathlib import Path

import pytest
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors
from sklearn.base import BaseEstimator

import minrisk as mr

ROOT = Path(__file__).parents[2]
PENGUINS = ROOT / "examples/penguins.csv"
NETWORKS = ROOT / "crates/minrisk-media/tests/media/fixtures"

PUBLIC = {name: getattr(mr, name) for name in mr.__all__}
CLASSES = [value for value in PUBLIC.values() if inspect.isclass(value) and issubclass(value, BaseEstimator)]
TWINS = {
    name: getattr(module, name)
    for module in (discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors)
    for name in PUBLIC
    if name in module.__all__
}
each_class = pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)


def small(cls):
    """An instance that fits a few rows quickly."""
    arguments = {mr.BayesDecision: {"estimator": mr.GaussianNB()}, mr.LogisticRegressionCV: {"Cs": 2, "cv": 2}}
    boosted = (mr.HistGradientBoostingClassifier, mr.HistGradientBoostingRegressor)
    arguments |= {kind: {"max_iter": 4, "min_samples_leaf": 5} for kind in boosted}
    arguments |= {kind: {"n_estimators": 4} for kind in (mr.RandomForestClassifier, mr.RandomForestRegressor)}
    arguments |= {mr.AutoClassifier: {"model": "lda"}, mr.AutoRegressor: {"model": "least-squares"}}
    return cls(**arguments.get(cls, {}))
