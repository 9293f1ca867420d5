"""The search as estimators, and `fit(X, y)`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import PENGUINS
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import minrisk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def tickets(rows, seed):
    """Texts, dates, categories and gaps, each of which says something of the target."""
    random = np.random.default_rng(seed)
    angry, size, plan = random.random(rows) < 0.5, random.normal(size=rows), random.integers(0, 3, rows)
    when = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D"))
    filler = [" ".join(random.choice(["the", "order", "came", "today", "and", "we", "saw", "it"], 7)) for _ in angry]
    note = [f"{words} {'awful' if mood else 'lovely'}" for words, mood in zip(filler, angry, strict=True)]
    X = pd.DataFrame({"note": note, "when": when, "plan": pd.Categorical(plan), "size": pd.Series(size).mask(size > 1)})
    return X, 2.0 * angry + (when.dt.day_of_week > 4) + (plan == 1) + 2 * (size > 1) + 0.2 * random.normal(size=rows)


def test_frames_with_texts_dates_and_gaps():
    (X, y), (new, truth) = tickets(500, 0), tickets(500, 1)
    regressor = minrisk.AutoRegressor(split="random").fit(X, y)
    assert np.mean((regressor.predict(new) - truth) ** 2) < min(0.15, 1.2 * regressor.result_.risk.high)
    classifier = minrisk.AutoClassifier(split="random").fit(X, np.where(y > 1.5, "high", "None"))
    again = pickle.loads(pickle.dumps(classifier))
    assert again.classes_.tolist() == ["None", "high"]
    assert again.score(new, np.where(truth > 1.5, "high", "None")) > 0.93
    assert (again.classes_[again.predict_proba(new).argmax(axis=1)] == classifier.predict(new)).all()


@pytest.mark.parametrize("labels", [[10, 2, 1], [True, False], [2.0, -1.0], ["b", "NA", "01"], ["1", "2"]], ids=str)
def test_labels_come_back_as_they_were_given(labels):
    at = np.arange(60) % len(labels)
    X, y = np.c_[10.0 * at + np.random.default_rng(0).normal(size=60)], np.array(labels)[at]
    fitted = minrisk.AutoClassifier(model="lda").fit(X, y)
    assert fitted.predict(X).dtype == y.dtype
    assert (fitted.predict(X) == y).all()
    assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == y).all()


def test_costs_weights_and_groups_reach_the_search():
    random = np.random.default_rng(0)
    X, groups = random.normal(size=(200, 2)), np.arange(200) % 25
    y = np.where(X[:, 0] + random.normal(size=200) > 0, "yes", "no")
    costs = {"yes": {"yes": 0, "no": 1, "ask": 0.2}, "no": {"yes": 1, "no": 0, "ask": 0.2}}
    fitted = minrisk.AutoClassifier(costs=costs, model="logistic").fit(X, y, groups=groups)
    assert fitted.predict([[-4.0, 0], [0, 0], [4, 0]]).tolist() == ["no", "ask", "yes"]
    assert "25 groups" in fitted.result_.risk.method
    assert fitted.model_.columns == ["x0", "x1"]
    heavy = clone(fitted).fit(X, y, sample_weight=np.where(y == "yes", 30, 1))
    assert heavy.predict_proba([[0.0, 0]])[0, 1] > 0.9


def test_it_works_in_scikit_learns_tools():
    frame = pd.read_csv(PENGUINS)
    scores = cross_val_score(minrisk.AutoClassifier(model="lda"), frame.drop(columns="species"), frame.species, cv=2)
    assert scores.min() > 0.9


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, dict, lambda columns: np.c_[*columns.values()]])
def test_fit_takes_the_values_of_the_target(kind):
    random = np.random.default_rng(0)
    columns = {"a": random.normal(size=50), "y": random.normal(size=50)}
    y = 2 * columns["a"] - columns["y"] + 0.01 * random.normal(size=50)
    for values in (y, y.tolist(), pd.Series(y, name="a"), np.c_[y, -y]):
        result = minrisk.fit(kind(columns), values, model="least-squares")
        assert np.allclose(result.model.predict(kind(columns)), values, atol=0.05)
    with pytest.raises(ValueError, match="column"):
        minrisk.fit(kind(columns), y[:40])


def test_a_time_limit_and_the_held_out_answers(tmp_path):
    result = minrisk.fit(PENGUINS, "species", time_limit=0.5, held_out=tmp_path / "held.csv", split="random")
    held = pd.read_csv(tmp_path / "held.csv")
    assert held.truth.tolist() == pd.read_csv(PENGUINS).species.tolist()
    assert (held.prediction != held.truth).mean() == pytest.approx(result.candidates[0].risk.estimate)
    with pytest.raises(ValueError, match="such as 90s"):
        minrisk.fit(PENGUINS, "species", time_limit=-1)
