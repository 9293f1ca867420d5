"""ONNX Runtime against `predict`, on rows with missing values and unseen categories."""

import functools
import json
import re
import struct
import warnings
import zlib

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import minrisk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REVIEW = {"a": {"a": 0, "b": 1, "review": 0.37}, "b": {"a": 4.3, "b": 0, "review": 0.37}}
PLAIN = {"features": "plain"}
CASES = {
    "least squares": ("curved", {"model": "least-squares", **PLAIN}),
    "ridge": ("curved", {"model": "ridge"}),
    "a round figure": ("spiked", {"model": "ridge"}),
    "kernel": ("ring", {"model": "ridge"}),
    "log target": ("skewed", {"model": "ridge"}),
    "two targets": (["curved", "skewed"], {"split": "random"}),
    "lasso": ("curved", {"model": "lasso", "missing": ["-999", "unknown"]}),
    "quantile": ("curved", {"model": "quantile", "loss": "pinball:0.8"}),
    "poisson": ("count", {"model": "poisson"}),
    "mean of neighbours": ("ring", {"model": "knn", "weight": "weight"}),
    "median of neighbours": ("count", {"model": "knn", "loss": "absolute"}),
    "logistic": ("two", {"model": "logistic", "costs": REVIEW}),
    "softmax": ("three", {"model": "logistic", "loss": "log"}),
    "ridge of classes": ("three", {"model": "ridge", **PLAIN}),
    "naive Bayes": ("three", {"model": "naive-bayes"}),
    "naive Bayes of two": ("two", {"model": "naive-bayes", "loss": "log"}),
    "lda": ("three", {"model": "lda"}),
    "qda": ("three", {"model": "qda"}),
    "tied neighbours": ("three", {"model": "knn", "neighbors": 4, "ignore": ["x", "y", "when"], **PLAIN}),
    "classes": ("three", {"split": "random"}),
    "boosting": ("curved", {"model": "boosting"}),
    "boosting of classes": ("three", {"model": "boosting"}),
    "network": ("skewed", {"model": "network"}),
    "network of classes": ("three", {"model": "network"}),
    "forest of two": ("two", {"model": "forest", "costs": REVIEW}),
    "quantile of a forest": ("skewed", {"model": "forest", "loss": "pinball:0.8"}),
}


def table(rows, seed):
    random = np.random.default_rng(seed)
    x, y, noise = random.normal(size=(3, rows))
    when = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, 40_000, rows), "h"))
    town, plan, size = random.integers(0, 50, rows), random.choice(list("uvé"), rows), random.integers(0, 7, rows)
    capped, y = np.minimum(x, 0.5), np.where(random.random(rows) < 0.03, 0.25, y)
    curved = np.sin(2 * y) + x * (plan == "u") + town % 3 + when.dt.hour / 8 + (when.dt.day_of_week > 4) + 0.1 * noise
    curved += when.dt.day / 20 + np.sin(when.dt.day_of_year / 58) + 3 * (size == 3) * (plan == "v") + 2 * (x >= 0.5)
    inputs = {"x": capped, "y": y, "when": when, "town": [f"t{t}" for t in town], "plan": plan, "size": size * 1.0}
    frame = pd.DataFrame({**inputs, "#0": random.integers(0, 2, rows) * 1.0})
    frame = frame.mask(random.random(frame.shape) < 0.02)
    targets = {
        "curved": curved,
        "ring": np.sin(2 * np.hypot(capped, y) + size) + 0.02 * noise,
        "spiked": y + 5 * (y == 0.25) + 0.1 * noise,
        "skewed": np.exp(y + size / 3 + 0.1 * noise),
        "count": random.poisson(np.exp(curved / 4)),
        "two": np.where(curved + noise > 5, "a", "b"),
        "three": np.array(list("pqr"))[np.digitize(curved + 0.5 * noise, [4, 6])],
        "weight": random.integers(1, 4, rows),
    }
    return frame, pd.DataFrame(targets)


@functools.cache
def fitted(case):
    target, keywords = CASES[case]
    inputs, targets = table(1500, 0)
    used = [*np.atleast_1d(target), *([keywords["weight"]] if "weight" in keywords else [])]
    with warnings.catch_warnings(action="ignore"):
        return minrisk.fit(inputs.join(targets[used]), target, **keywords).model


def new_rows():
    rows = table(300, 1)[0]
    rows.loc[:9, "town"], rows.loc[5:14, "plan"], rows.loc[20:24, "plan"] = "nowhere", "unknown", "NA"
    rows.loc[30, ["x", "y"]], rows.loc[31, "size"], rows.loc[32] = (9.0, -9.0), -999.0, None
    return rows


def assert_agrees(model, rows, path):
    model.export(path)
    onnx.checker.check_model(path, full_check=True)
    assert {opset.domain for opset in onnx.load(path).opset_import} == {"", "ai.onnx.ml"}
    # ONNX Runtime 1.19 needs each node to have a name of its own.
    nodes = [node.name for node in onnx.load(path).graph.node]
    assert len(set(nodes) - {""}) == len(nodes)
    session = onnxruntime.InferenceSession(path)
    assert [(given.name, given.shape) for given in session.get_inputs()] == [(c, ["N", 1]) for c in model.columns]

    def given(column):
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
        return (column.to_numpy() if column.dtype.kind == "f" else column.fillna("").to_numpy(object))[:, None]

    names = ["prediction", "probabilities"] if model.classes else ["prediction"]
    assert [output.name for output in session.get_outputs()] == names
    found = session.run(None, {name: given(rows[name]) for name in model.columns})
    if model.classes:
        expected = model.predict(rows, proba=True)
        assert list(found[0]) == list(expected.pop("prediction"))
        np.testing.assert_allclose(found[1], expected, rtol=0, atol=1e-6)
    else:
        np.testing.assert_allclose(found[0], model.predict(rows), rtol=1e-9, atol=1e-7)


def header(model, path):
    """A model file's JSON, and the bytes of its arrays."""
    model.save(path)
    content = path.read_bytes()
    size = struct.unpack("<Q", content[12:20])[0]
    return json.loads(content[28 : 28 + size]), content[28 + size : -4]


@pytest.mark.parametrize("case", CASES)
def test_onnx_runtime_agrees(case, tmp_path):
    assert_agrees(fitted(case), new_rows(), tmp_path / "model.onnx")


def test_the_cases_have_every_kind_of_feature_and_predictor(tmp_path):
    models = [header(fitted(case), tmp_path / "model")[0]["fitted"]["members"] for case in CASES]
    kinds = set(re.findall(r'"type": "([a-z-]+)"', json.dumps(models)))
    assert kinds >= {"line", "curve", "hats", "values", "missing", "levels", "table", "code"}
    assert kinds >= {"hour", "weekday", "day-of-month", "day-of-year", "exp", "logit", "softmax", "simplex"}
    assert kinds >= {"linear", "naive-bayes", "gaussian", "bernoulli", "categorical", "neighbors"}
    members = [member for members in models for member in members]
    assert {len(member["calibration"]["slopes"]) for member in members if member["calibration"]} == {3}
    assert any(member["features"]["kernel"] for member in members)
    assert any(len(term["factors"]) > 1 for member in members for term in member["features"]["terms"])
    assert any(len(members) > 1 for members in models)


@pytest.mark.parametrize(
    ("case", "old", "new"),
    [
        ("log target", '"new_loss": null', '"new_loss": {"type": "pinball", "level": 0.9}'),
        ("softmax", '"new_priors": null', '"new_priors": {"at": END, "count": 3}'),
        ("mean of neighbours", "euclidean", "manhattan"),
        ("mean of neighbours", "euclidean", "cosine"),
    ],
)
def test_what_only_rust_can_set(case, old, new, tmp_path):
    found, arrays = header(fitted(case), tmp_path / "model")
    assert old in json.dumps(found)
    text = json.dumps(found).replace(old, new.replace("END", str(len(arrays)))).encode()
    arrays += struct.pack("<3d", 0.1, 0.0, 0.9)
    content = b"\x89minrisk" + struct.pack("<IQQ", 1, len(text), len(arrays)) + text + arrays
    (tmp_path / "model").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    assert_agrees(minrisk.load(tmp_path / "model"), new_rows(), tmp_path / "model.onnx")


def test_sparse_counts(tmp_path):
    counts = np.random.default_rng(0).poisson(0.05, (100, 300)) * 1.0
    lines = (" ".join([str(at % 2), *(f"{j}:{row[j]}" for j in row.nonzero()[0])]) for at, row in enumerate(counts))
    (tmp_path / "rows.svm").write_text("\n".join(lines) + " 299:1\n")
    model = minrisk.fit(tmp_path / "rows.svm", model="naive-bayes").model
    model.export(tmp_path / "model.onnx")
    counts[-1, 299] += 1
    occurring = {f"x{j}": counts[:, [j]] for j in counts.any(axis=0).nonzero()[0]}
    assert len(occurring) < 300
    found = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, occurring)
    np.testing.assert_allclose(found[1][:, 1], model.predict(tmp_path / "rows.svm", proba=True)["p_1"], atol=1e-9)


@pytest.mark.parametrize(
    ("column", "values", "words"),
    [
        ("note", [f"some words {at}" for at in range(20)], "'note' holds texts"),
        ("prediction", [1.5, 2, 7, 3] * 5, "rename"),
    ],
)
def test_what_cannot_be_exported_is_named(column, values, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        minrisk.fit({column: values, "y": list("ab") * 10}, "y").model.export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
