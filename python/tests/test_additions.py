"""BayesDecision and MixedNB, which scikit-learn lacks."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import naive_bayes
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import minrisk as mr

# The classes are N(0, 1) and N(1, 1) exactly, so the log odds are x − ½.
X, Y = np.array([[-1.0], [1], [0], [2]]), np.array([0, 0, 1, 1])
GRID = np.linspace(-5, 5, 100)[:, None]


def test_costs_move_the_threshold():
    rule = mr.BayesDecision(mr.LinearDiscriminantAnalysis(), [[0, 1], [5, 0]]).fit(X, Y)
    assert_array_equal(rule.predict(GRID), GRID[:, 0] > 0.5 - np.log(5))
    assert_allclose(rule.conditional_risk([[0.5]]), [[2.5, 0.5]])
    assert (rule.risk(X, Y), rule.risk(X, Y, [3, 1, 0, 0]), rule.score(X, Y)) == (0.5, 1, 0.5)


REVIEW = {1: {0: 1, 1: 0, "review": 0.2}, 0: {0: 0, 1: 1, "review": 0.2}}


@pytest.mark.parametrize(
    "params",
    [
        {"costs": REVIEW},
        {"costs": pd.DataFrame(REVIEW).T},
        {"costs": [[0.2, 0, 1], [0.2, 1, 0]], "actions": ["review", 0, 1]},
    ],
)
def test_an_extra_action(params):
    rule = mr.BayesDecision(mr.LinearDiscriminantAnalysis(), **params).fit(X, Y)
    expected = ["review" if abs(x - 0.5) < np.log(4) else int(x > 0.5) for x in GRID[:, 0]]
    assert rule.predict(GRID).tolist() == expected


@pytest.mark.parametrize("trained", [None, [0.3, 0.7]])
def test_new_priors_are_bayes_formula(trained):
    rule = mr.BayesDecision(mr.LinearDiscriminantAnalysis(priors=trained), priors={1: 0.1, 0: 0.9}).fit(X, Y)
    assert_allclose(rule.predict_proba(GRID)[:, 1], 1 / (1 + 9 * np.exp(0.5 - GRID[:, 0])))


def test_new_priors_for_a_frozen_estimator():
    x, y = np.zeros((4, 1)), [0, 0, 0, 1]
    tree = FrozenEstimator(DecisionTreeClassifier().fit(x, y))
    assert_allclose(mr.BayesDecision(tree, priors=[0.4, 0.6]).fit(x, y).predict_proba(x[:1]), [[0.4, 0.6]])
    rule = mr.BayesDecision(tree, priors=[0.25, 0.75], training_priors=[0.5, 0.5]).fit(x, y)
    assert_allclose(rule.predict_proba(x[:1]), [[0.5, 0.5]])


def test_a_search_minimises_the_cost():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    rule = mr.BayesDecision(mr.LogisticRegression(), [[0, 1], [3, 0]])
    search = GridSearchCV(rule, {"estimator__C": [1e-6, 1]}).fit(rng.normal(2 * y)[:, None], y)
    assert search.best_params_ == {"estimator__C": 1}


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"costs": [[0, 1, 2], [1, 0, 2]]}, "shape"),
        ({"costs": [[0, np.nan], [1, 0]]}, "finite"),
        ({"costs": {0: {0: 0, 1: 1}}}, "lacks the class 1"),
        ({"priors": {0: 1}}, "priors must name"),
        ({"priors": [-1, 2]}, "negative"),
        ({"priors": [1, 1], "estimator": mr.LogisticRegression(class_weight="balanced")}, "training_priors"),
        ({"estimator": SVC()}, "predict_proba"),
    ],
)
def test_bad_decisions_are_refused(params, words):
    with pytest.raises((ValueError, TypeError), match=words):
        mr.BayesDecision(**{"estimator": mr.GaussianNB()} | params).fit(X, Y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_mixed_columns_multiply(frame):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    size, words = rng.normal(y)[:, None], rng.poisson(1 + y[:, None] * [1, 0])
    flag, colour = rng.random((200, 1)) < (y[:, None] + 1) / 4, rng.binomial(2, (y[:, None] + 1) / 4)
    table = {"cat": words[:, 0], "size": size[:, 0], "colour": np.array(["r", "g", "b"])[colour[:, 0]]}
    table = frame(table | {"flag": flag[:, 0], "dog": words[:, 1]})
    model = mr.MixedNB({"cat": "multinomial", 4: "multinomial"}).fit(table, y)
    parts = [
        (naive_bayes.GaussianNB(), size),
        (naive_bayes.MultinomialNB(), words),
        (naive_bayes.BernoulliNB(), flag),
        (naive_bayes.CategoricalNB(), colour),
    ]
    joint = sum(part.fit(x, y).predict_joint_log_proba(x) for part, x in parts) - 3 * np.log(np.bincount(y) / 200)
    assert model.distributions_ == ["multinomial", "gaussian", "categorical", "bernoulli", "multinomial"]
    assert_allclose(model.predict_joint_log_proba(table), joint)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("column", [["u", None, "v"], [1.0, None, 2.0]])
def test_a_missing_value_is_refused(frame, column):
    with pytest.raises(ValueError, match=r"NaN.*column 0"):
        mr.MixedNB().fit(frame({"c": column, "d": list("xyz")}), [0, 1, 1])
