"""minrisk.fit, minrisk.load and the command."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from common import PENGUINS
from numpy.testing import assert_allclose, assert_array_equal

import minrisk as mr

QUICK = {"model": "lda", "features": "plain"}
QUICK_FLAGS = ["--target", "species", "--model", "lda", "--features", "plain"]
TEXTBOOK = {"features": "plain", "penalty": 0}


def command(*args):
    return subprocess.run([sys.executable, "-m", "minrisk", *map(str, args)], capture_output=True, text=True)


@pytest.mark.parametrize("read", [str, pd.read_csv, lambda path: pl.read_csv(path, null_values="NA")])
def test_a_frame_gives_what_the_command_gives(read, tmp_path):
    printed = json.loads(command("fit", PENGUINS, *QUICK_FLAGS, "--json", "-o", tmp_path / "m").stdout)
    result = mr.fit(read(PENGUINS), "species", **QUICK)
    for key in ("risk", "candidates", "bayes_risk", "labels"):
        assert result.to_dict()[key] == printed[key]
    assert f"{100 * result.risk.high:.3g}%" in repr(result)


def test_a_model_opens_on_either_side(tmp_path):
    frame, model = pd.read_csv(PENGUINS), mr.fit(PENGUINS, "species", **QUICK).model
    model.save(tmp_path / "python.minrisk")
    command("predict", tmp_path / "python.minrisk", PENGUINS, "--proba", "-o", tmp_path / "answers.csv")
    expected = model.predict(frame, proba=True)
    assert pl.read_csv(tmp_path / "answers.csv").rows() == list(expected.itertuples(index=False))
    command("fit", PENGUINS, *QUICK_FLAGS, "-o", tmp_path / "command.minrisk")
    assert mr.load(tmp_path / "command.minrisk").predict(frame, proba=True).equals(expected)
    assert pickle.loads(pickle.dumps(model)).predict(frame, proba=True).equals(expected)


@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["0", "1"], ["007", "8"], [-1.5, 2.0]])
def test_answers_have_the_type_of_the_labels(labels):
    x = np.r_[0:20, 40:60] / 2
    frame = pd.DataFrame({"x": x + np.sin(x), "y": np.repeat(labels, 20)}, index=np.arange(40) + 100)
    with pytest.warns(UserWarning, match="gives the target away"):
        model = mr.fit(frame.assign(z=np.cos(x)), "y", **QUICK).model
    answers = model.predict(frame.assign(z=np.cos(x)), proba=True)
    assert answers["prediction"].tolist() == frame["y"].tolist()
    assert_array_equal(answers.index, frame.index)


@pytest.mark.parametrize(("name", "target"), [("y", "last"), ("y", 2), (7, 7)])
def test_labels_stay_text_however_the_target_is_named(name, target):
    frame = pd.DataFrame({"x": np.sin(np.arange(40)), name: ["0", "1"] * 20})
    assert mr.fit(frame, target, **QUICK).model.classes == ["0", "1"]


def test_a_function_of_classes_is_a_cost_matrix():
    sample = mr.simulate("two-gaussians", 2000)
    by_function = mr.fit(sample, "y", loss=lambda truth, answer: (truth != answer) * (1 + 4 * truth), **QUICK)
    by_matrix = mr.fit(sample, "y", costs={0: {0: 0, 1: 1}, 1: {0: 5, 1: 0}}, **QUICK)
    assert by_function.risk == by_matrix.risk
    # The log odds are x − ½, so the costs move the threshold to ½ − ln 5.
    (name,) = by_function.model.columns
    assert by_function.model.predict({name: np.array([-0.4, 0.4]) + 0.5 - np.log(5)}).tolist() == [0, 1]


def test_a_function_of_numbers_finds_its_quantile():
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    table = {"x": x, "y": x + random.normal(size=600)}
    result = mr.fit(table, "y", loss=lambda y, a: max(0.9 * (y - a), 0.1 * (a - y)), model="least-squares")
    assert np.mean(table["y"] <= result.model.predict(table)) == pytest.approx(0.9, abs=0.02)
    assert_array_equal(pickle.loads(pickle.dumps(result.model)).predict(table), result.model.predict(table))


def test_a_failure_in_the_loss_reaches_the_caller():
    def loss(truth, answer):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        mr.fit(mr.simulate("two-gaussians", 50), "last", loss=loss)


def test_evaluate_against_another_model():
    train, test = mr.simulate("two-gaussians", 500), mr.simulate("two-gaussians", 4000, seed=1)
    lda, nearest = (mr.fit(train, "y", **options).model for options in (QUICK, {"model": "knn", "neighbors": 1}))
    found = lda.evaluate(test, against=nearest)
    assert found.risk.estimate == pytest.approx(np.mean(lda.predict(test) != test["y"]))
    assert found.risk.low < test.bayes_risk + 0.01
    assert found.against.difference.high < 0


@pytest.mark.parametrize(
    ("model", "peer"), [("least-squares", sm.OLS), ("logistic", sm.Logit), ("poisson", sm.Poisson)]
)
def test_standard_errors_are_those_of_statsmodels(model, peer):
    random = np.random.default_rng(1)
    X = random.normal(size=(400, 3)) * [1, 10, 0.1] + [0, 50, 1]
    score = (X - X.mean(axis=0)) @ [0.5, -0.03, 2]
    y = {
        "least-squares": score + random.normal(size=400),
        "logistic": score + random.logistic(size=400) > 0,
        "poisson": random.poisson(np.exp(score)),
    }[model].astype(float)
    found = mr.fit(np.c_[X, y], "last", model=model, **TEXTBOOK).model.inspect().coefficients
    theirs = peer(y, sm.add_constant(X)).fit(**({} if peer is sm.OLS else {"disp": 0}))
    assert_allclose([one.estimate for one in found], theirs.params, rtol=1e-6)
    assert_allclose([one.std_error for one in found], theirs.bse, rtol=1e-6)


def test_an_exposure_is_that_of_statsmodels():
    random = np.random.default_rng(3)
    X, years = random.normal(size=(400, 2)), random.uniform(0.1, 4, 400)
    y = random.poisson(years * np.exp(X @ [0.5, -0.3] - 1))
    found = mr.fit(np.c_[X, years, y], "last", exposure=3, model="poisson", **TEXTBOOK).model.inspect().coefficients
    theirs = sm.Poisson(y, sm.add_constant(X), exposure=years).fit(disp=0)
    assert_allclose([one.estimate for one in found], theirs.params, rtol=1e-6)
    assert_allclose([one.std_error for one in found], theirs.bse, rtol=1e-6)


def test_softmax_standard_errors_are_those_of_statsmodels():
    random = np.random.default_rng(2)
    X = random.normal(size=(600, 2))
    y = (X @ [[1, 0, -0.5], [0, 0.5, 1]] + random.gumbel(size=(600, 3))).argmax(axis=1)
    found = mr.fit(np.c_[X, y], "last", model="logistic", **TEXTBOOK).model.inspect().coefficients
    theirs = sm.MNLogit(y, sm.add_constant(X)).fit(disp=0)
    # Theirs are against the first class, and ours against the mean of all.
    centring = np.kron((np.eye(3) - 1 / 3)[:, 1:], np.eye(3))
    assert_allclose([one.estimate for one in found], centring @ theirs.params.T.ravel(), atol=1e-6)
    errors = np.sqrt((centring @ theirs.cov_params() @ centring.T).diagonal())
    assert_allclose([one.std_error for one in found], errors, rtol=1e-6)


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    x, path = np.sin(np.arange(30.0)), tmp_path / "model"
    model = mr.fit({"x": x, "y": 2 * x}, "y", model="least-squares").model
    model.save(path)
    whole = path.read_bytes()
    assert_array_equal(mr.load(path).predict({"x": x}), model.predict({"x": x}))
    flipped = whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]
    for content, cause in [(flipped, "checksum"), (whole[:-20], "short"), (whole[:8] + b"\x63" + whole[9:], "newer")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            mr.load(path)
    with pytest.raises(FileNotFoundError):
        mr.load(tmp_path / "absent")


def test_malformed_csv(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("x,y\n1,2\n3\n4,5\n")
    with pytest.raises(ValueError, match=r"line 3.*1 field but the table has 2"):
        mr.fit(path, "y")
    path.write_text("x,y\n" + "".join(f'{i * 7 % 40 / 3},"two\nlines {i % 2}"\n' for i in range(40)))
    assert mr.fit(path, "y", **QUICK).model.classes == ["two\nlines 0", "two\nlines 1"]


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"target": "specie"}, ValueError, "did you mean 'species'"),
        ({"target": "species", "model": "oracle"}, ValueError, "is not a model"),
        ({"target": "species", "seperator": ";"}, TypeError, "seperator"),
        ({"target": "species", "loss": 3}, TypeError, "name or a function"),
        ({"target": "species", "penalty": -1}, ValueError, "penalty"),
    ],
)
def test_bad_options(options, kind, words):
    with pytest.raises(kind, match=words):
        mr.fit(PENGUINS, **options)


def test_too_few_values_in_place_of_the_targets_name_are_explained():
    with pytest.raises(ValueError, match="a value for each row in memory, but has 8"):
        mr.fit(np.eye(9, 2), np.arange(8) % 2)


def test_the_command_reports_bad_input():
    run = command("fit", PENGUINS, "--target", "nothing")
    assert (run.returncode, run.stdout) == (2, "")
    assert "there is no column 'nothing'" in run.stderr
