"""Boosted trees and forests, against scikit-learn's own where both must give the same."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble

import minrisk as mr

BOOSTED = (mr.HistGradientBoostingClassifier, mr.HistGradientBoostingRegressor)


def rows(seed, count=240):
    """So few that each value has a bin of its own, and with weights under which no two splits tie."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 4))
    y = np.sin(2 * X[:, 0]) * X[:, 1] + (X[:, 2] > 0.3) + 0.3 * random.normal(size=count)
    X[random.random(count) < 0.1, 1] = np.nan
    return X, y, random.uniform(0.5, 1.5, count)


@pytest.mark.parametrize(
    "settings",
    [{}, {"loss": "poisson"}, {"l2_regularization": 3.0, "max_depth": 2}, {"min_samples_leaf": 3, "max_leaf_nodes": 9}],
)
def test_boosted_numbers_are_scikit_learns(settings):
    X, y, weights = rows(0)
    ours, theirs = (
        module.HistGradientBoostingRegressor(max_iter=8, **settings).fit(X, np.exp(y), weights)
        for module in (mr, ensemble)
    )
    assert_allclose(list(ours.staged_predict(X)), list(theirs.staged_predict(X)), rtol=1e-5)


def test_boosted_classes_are_scikit_learns():
    X, y, weights = rows(1)
    settings = {"max_iter": 8, "class_weight": "balanced", "early_stopping": True, "validation_fraction": None}
    labels = np.where(y > 0.8, "high", "low")
    for fit_weights, changed in ((weights, {"class_weight": None}), (None, {"max_leaf_nodes": 2})):
        ours, theirs = (
            module.HistGradientBoostingClassifier(**settings | changed).fit(X, labels, fit_weights)
            for module in (mr, ensemble)
        )
        assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)
        assert_allclose(ours.train_score_, theirs.train_score_, atol=1e-5)
        assert_array_equal(list(ours.staged_predict(X))[-1], theirs.predict(X))


@pytest.mark.parametrize(
    "settings",
    [{"max_leaf_nodes": 12}, {"min_impurity_decrease": 0.004}, {"min_weight_fraction_leaf": 0.08}, {"max_depth": 3}],
)
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_a_tree_of_a_forest_is_scikit_learns(kind, settings):
    X, y, weights = rows(2)
    y, method = (np.digitize(y, [0.5]), "predict_proba") if kind == "Classifier" else (np.c_[y, y * y], "predict")
    ours, theirs = (
        getattr(module, f"RandomForest{kind}")(1, bootstrap=False, max_features=None, min_samples_leaf=8, **settings)
        for module in (mr, ensemble)
    )
    ours.fit(X, y, weights), theirs.fit(X, y, weights)
    assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-9)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-6)
    # scikit-learn may also split a pure node, so each of its leaves lies within one of ours.
    leaves = np.c_[ours.apply(X), theirs.apply(X)]
    assert len(np.unique(leaves, axis=0)) == theirs.estimators_[0].get_n_leaves()
    assert len(np.unique(leaves[:, 0])) >= len(np.unique(getattr(theirs, method)(X), axis=0))


def test_the_score_out_of_bag_is_that_of_new_rows():
    (X, y, _), (new, truth, _) = rows(3, 2000), rows(4, 2000)
    forest = mr.RandomForestRegressor(40, oob_score=True).fit(X, y)
    assert forest.oob_score_ == pytest.approx(forest.score(new, truth), abs=0.03)
    assert forest.oob_score_ < forest.score(X, y) - 0.1


def test_categories_are_known_by_name_in_any_frame():
    random = np.random.default_rng(5)
    towns = np.array([f"t{at}" for at in range(600)], object)
    town = np.arange(6000) % 600
    y = random.choice([0.0, 1.0], 600)[town]
    frame = pd.DataFrame({"size": random.normal(size=6000), "town": pd.Categorical(towns[town])})
    settings = {"max_iter": 5, "learning_rate": 1, "min_samples_leaf": 5}
    model = pickle.loads(pickle.dumps(mr.HistGradientBoostingRegressor(**settings).fit(frame, y)))
    assert model.is_categorical_.tolist() == [False, True]
    texts = frame.astype({"town": object})
    reordered = texts.assign(town=pd.Categorical(texts.town, towns[::-1]))
    polars = pl.DataFrame(texts.to_dict("list")).cast({"town": pl.Categorical})
    for X in (frame, texts, reordered, polars):
        assert_allclose(model.predict(X), y, atol=1e-3)
    named = mr.HistGradientBoostingRegressor(categorical_features=["town"], **settings)
    for X in (texts, polars, frame.assign(town=town), frame.assign(town=town / 8)):
        assert_allclose(named.fit(X, y).predict(X), y, atol=1e-3)
    unknown, missing = model.predict(pd.DataFrame({"size": [0.0, 0.0], "town": ["new", None]}))
    assert unknown == missing


@pytest.mark.parametrize("cls", [*BOOSTED, mr.RandomForestClassifier, mr.RandomForestRegressor])
def test_on_dask_the_trees_are_those_in_memory(cls):
    X, y, weights = rows(6)
    X = np.c_[X.round().clip(-2, 2), *np.divmod(np.arange(len(X)), 16)]
    model = cls(max_leaf_nodes=5, **{"max_iter" if cls in BOOSTED else "n_estimators": 2})
    y, method = (np.digitize(y, [0, 1]), "predict_proba") if hasattr(cls, "predict_proba") else (y, "predict")
    expected = getattr(model.fit(X, y, weights), method)(X)
    lazy = da.from_array(X, chunks=(100, -1))
    assert_allclose(getattr(model.fit(lazy, y, weights), method)(lazy).compute(), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [
        (mr.HistGradientBoostingRegressor, "loss", "huber"),
        (mr.HistGradientBoostingRegressor, "interaction_cst", "pairwise"),
        (mr.HistGradientBoostingRegressor, "monotonic_cst", {"absent": 1}),
        (mr.HistGradientBoostingRegressor, "monotonic_cst", [1, 2, 0, 0]),
        (mr.HistGradientBoostingClassifier, "scoring", "accuracy"),
        (mr.HistGradientBoostingClassifier, "warm_start", True),
        (mr.HistGradientBoostingClassifier, "categorical_features", [4]),
        (mr.RandomForestClassifier, "criterion", "entropy"),
        (mr.RandomForestClassifier, "class_weight", "balanced_subsample"),
        (mr.RandomForestRegressor, "ccp_alpha", 0.1),
    ],
)
def test_a_value_that_is_lacking_or_wrong_is_named(cls, name, value):
    X, y, _ = rows(7)
    with pytest.raises(ValueError, match=name):
        cls(**{name: value}).fit(X, y > 0)
