"""Whatever is passed, the answer is a result or an ordinary exception, and never a panic."""

import copy
import inspect

import numpy as np
import pytest
from common import each_class, small
from scipy import sparse

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
X, Y = RNG.poisson(3, (45, 2)).astype(float), np.arange(45) % 3 + 1
TABLE = {"a": X[:, 0], "b": X[:, 1] + Y, "y": Y}
ODD = [
    *(None, True, 0, -1, 2**62, 2**70, 1e-320, 1e308, np.nan, np.inf, "", "é\0", object(), lambda *_: None),
    *([], [0], [np.nan] * 3, [-1, 1, 1], [1e308] * 3, [0, 0, 0], [[]], ["a"], {}, {0: {}}, {"y": []}),
    *(np.empty((0, 2)), np.empty((45, 0)), np.empty((3, 0)), np.ones((1, 1)), np.zeros((3, 2)), np.ones((2, 2, 2))),
    *(np.zeros(45), np.full(45, 1e308), np.full(45, 1e-320), np.zeros((45, 2)), np.full((45, 2), 1e308)),
    sparse.csr_array((45, 2)),
]
# A job takes longer, so it gets fewer.
FEW = [0, 2**62, 1e308, np.nan, "", [[]], {0: {}}, np.zeros(45), np.full(45, 1e308), np.empty((45, 0))]


def faults(call, names, values=ODD):
    """The arguments that end in a panic. One that the core has caught is a RuntimeError, and the others escape."""
    found = []
    for name in names:
        for value in values:
            try:
                call(name, value)
            except RuntimeError as error:
                found.append(f"{name}={value!r:.40}: {error}")
            except Exception:
                continue
    return found


def use(model, X):
    for method in ("predict", "predict_proba", "transform"):
        if hasattr(model, method):
            getattr(model, method)(X)


@each_class
def test_no_parameter_panics(cls):
    assert not faults(
        lambda name, value: use(small(cls).set_params(**{name: value}).fit(X, Y), X), small(cls).get_params(deep=False)
    )


@each_class
def test_no_input_panics(cls):
    fitted = small(cls).fit(X, Y)
    assert not faults(
        lambda name, value: use(small(cls).fit(**{"X": X, "y": Y, name: value}), X), ["X", "y", "sample_weight"]
    )
    assert not faults(lambda _, value: use(fitted, value), ["X"])


@each_class
def test_no_edited_attribute_panics(cls):
    def edited(name, value):
        other = copy.copy(fitted)
        setattr(other, name, value)
        use(other, X)

    fitted = small(cls).fit(X, Y)
    assert not faults(edited, [name for name in vars(fitted) if name[0] != "_"])


def keywords(function):
    names = [name for name in inspect.signature(function).parameters if name not in ("reading", "report")]
    return [*names, "header", "missing", "separator", "decimal", "dates", "sheet", "files"]


def test_no_keyword_of_the_job_panics(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick = {"data": TABLE, "target": "y", "task": "classification", "model": "naive-bayes", "features": "plain"}
    model = mr.fit(**quick).model
    assert not faults(lambda name, value: mr.fit(**quick | {name: value}), keywords(mr.fit), FEW)
    assert not faults(lambda name, value: mr.fit(**quick | {"data": TABLE | {name: value}}), "ay", FEW)
    for method in (model.predict, model.evaluate):
        assert not faults(lambda name, value, call=method: call(**{"data": TABLE, name: value}), keywords(method), FEW)
        assert not faults(lambda name, value, call=method: call(TABLE | {name: value}), "ay", FEW)
    drawn = {"distribution": "two-gaussians", "rows": 3, "seed": 0}
    assert not faults(lambda name, value: mr.simulate(**drawn | {name: value}), drawn)
    assert not faults(lambda call, value: call(value), [mr.load, model.save, model.export])
