"""Pickles keep opening. Those in saved/ are never written again.

`python python/tests/test_saved.py` adds the ones that are missing, such as those of a new format.
"""

import io
import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from common import CLASSES, small
from numpy.testing import assert_allclose
from scipy import sparse

import minrisk as mr
from minrisk._saved import FORMAT

FOLDER = Path(__file__).with_name("saved")
FROZEN = sorted(path for path in FOLDER.glob("*/*") if path.suffix != ".json")
ROWS = np.arange(60)
Y = ROWS % 3
X = np.c_[ROWS * 7 % 5 + Y, ROWS * 5 % 11 // 2 + (Y == 1), ROWS % 4 // 3 + (ROWS % 7 < 2 * Y)].astype(float)
FRAME, LABELS = pd.DataFrame(X, columns=list("abc")), np.array(["x", "y", "z"])[Y]
WEIGHTS = ROWS % 8 / 2


def fresh():
    """One of everything that can be saved, by the name of its file."""
    table = FRAME.assign(y=LABELS)
    fit = mr.fit(table, "y", model="lda", features="plain")
    costs = {label: {"x": label != "x", "review": 0.6} for label in "xyz"}
    models = {cls: small(cls) for cls in CLASSES} | {
        mr.BayesDecision: mr.BayesDecision(mr.GaussianNB(), costs, priors=[0.5, 0.3, 0.2]),
        mr.MixedNB: mr.MixedNB(["gaussian", "categorical", "bernoulli"]),
        **{cls: cls(alpha=0.01) for cls in (mr.ElasticNet, mr.Lasso, mr.QuantileRegressor)},
    }
    made = [
        model.fit(FRAME, LABELS if hasattr(model, "predict_proba") else Y + 1, WEIGHTS) for model in models.values()
    ]
    made += [fit, fit.model, fit.model.inspect(), fit.model.evaluate(table), fit.model.drift(FRAME)]
    sparse_rows = mr.KNeighborsRegressor(metric="cosine").fit(sparse.csr_array(X), np.c_[Y, -Y])
    return {f"{type(one).__name__}.pickle": one for one in made} | {"sparse.joblib": sparse_rows}


def answers(saved):
    """What it says, by the name of the method."""
    if isinstance(saved, mr.Model):
        return {"predict": saved.predict(FRAME[:4]).tolist(), "p": saved.predict(FRAME[:4], proba=True)["p_x"].tolist()}
    if isinstance(saved, mr.Drift):
        return {"distance": [column.distance for column in saved.columns]}
    if hasattr(saved, "to_dict"):
        return {"risk": [saved.risk.estimate, saved.risk.high]} | (
            answers(saved.model) if type(saved) is mr.Fit else {}
        )
    rows = FRAME[:4] if hasattr(saved, "feature_names_in_") else X[:4]
    methods = ("predict", "predict_proba", "decision_function", "transform")
    return {method: getattr(saved, method)(rows).tolist() for method in methods if hasattr(saved, method)}


@pytest.fixture(scope="module")
def made():
    return fresh()


@pytest.mark.parametrize("path", FROZEN, ids=lambda path: "/".join(path.parts[-2:]))
def test_a_frozen_pickle_gives_its_answers(path):
    found, expected = answers(joblib.load(path)), json.loads(path.with_suffix(".json").read_text())
    assert found.keys() == expected.keys()
    for method, values in expected.items():
        if isinstance(values[0], str):
            assert found[method] == values
        else:
            assert_allclose(found[method], values, rtol=1e-10, atol=1e-12)


def test_todays_state_is_the_frozen_one(made):
    for name, one in made.items():
        assert one.__getstate__().keys() == joblib.load(FOLDER / str(FORMAT) / name).__getstate__().keys(), name


@pytest.mark.parametrize("name", ["GaussianNB", "MultinomialNB", "BernoulliNB", "CategoricalNB", "MixedNB"])
def test_a_frozen_pickle_goes_on_learning(name):
    model = joblib.load(FOLDER / "1" / f"{name}.pickle").partial_fit(FRAME, LABELS)
    whole = type(model)(**model.get_params()).fit(FRAME, LABELS, WEIGHTS + 1)
    assert_allclose(model.predict_proba(FRAME), whole.predict_proba(FRAME), atol=1e-12)


def test_a_pickle_names_only_public_classes(made):
    class Strict(pickle.Unpickler):
        def find_class(self, module, name):
            assert module.startswith("numpy") or (module == "minrisk" and name in mr.__all__), (module, name)
            return super().find_class(module, name)

    for one in made.values():
        assert answers(Strict(io.BytesIO(pickle.dumps(one))).load()) == answers(one)
    sample = Strict(io.BytesIO(pickle.dumps(mr.simulate("two-gaussians", 5)))).load()
    assert sample.bayes_risk == pytest.approx(0.308538, abs=1e-6)


def test_a_pickle_of_a_newer_format_is_refused(made, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("minrisk._saved.FORMAT", FORMAT + 1)
        pickles = [pickle.dumps(one) for one in made.values()]
    for content in pickles:
        with pytest.raises(ValueError, match="update minrisk"):
            pickle.loads(content)


def test_arrays_may_arrive_at_any_address(made):
    for one in made.values():
        buffers = []
        content = pickle.dumps(one, 5, buffer_callback=buffers.append)
        moved = pickle.loads(content, buffers=[memoryview(b"\0" + bytes(buffer.raw()))[1:] for buffer in buffers])
        assert answers(moved) == answers(one)


if __name__ == "__main__":
    for name, one in fresh().items():
        if not (path := FOLDER / str(FORMAT) / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            joblib.dump(one, path) if path.suffix == ".joblib" else path.write_bytes(pickle.dumps(one))
            path.with_suffix(".json").write_text(json.dumps(answers(one)) + "\n")
