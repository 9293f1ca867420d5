"""What reaches files and terminals."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from common import PENGUINS

import minrisk as mr

QUICK = {"model": "lda", "features": "plain"}
COMMANDS = [[sys.executable, "-m", "minrisk"], [Path(sys.executable).with_name("minrisk")]]


@pytest.fixture(scope="module")
def model():
    return mr.fit(PENGUINS, "species", **QUICK).model


@contextmanager
def full_disk():
    """No file may grow past 100 bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_failed_write_leaves_the_old_file_whole(model, tmp_path):
    path = tmp_path / "old"
    model.save(path)
    whole = path.read_bytes()
    for write in (model.save, model.export, lambda path: model.evaluate(PENGUINS, report=path)):
        with pytest.raises(OSError, match="too large"), full_disk():
            write(path)
        assert (path.read_bytes(), os.listdir(tmp_path)) == (whole, ["old"])


def test_a_save_keeps_a_link_and_the_permissions(model, tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    model.save(link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, mr.load(real).name) == (True, 0o600, "lda")


def test_a_place_that_takes_no_file_is_named(model, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(ValueError, match="not an ordinary file"):
            model.export(path)
    with pytest.raises(FileNotFoundError, match="absent/model"):
        model.save(tmp_path / "absent/model")


def test_no_output_replaces_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("parts").mkdir()
    for copy in ("data.csv", "test.csv", "parts/1.csv"):
        shutil.copy(PENGUINS, copy)
    Path("link.csv").symlink_to("data.csv")
    (1 - pd.get_dummies(names := ["Adelie", "Chinstrap", "Gentoo"]).set_axis(names)).to_csv("costs.csv")
    fitted = mr.fit("data.csv", "species", test="test.csv", costs="costs.csv", **QUICK).model
    fitted.save("a.minrisk")
    fitted.save("b.minrisk")
    loaded, before = mr.load("a.minrisk"), {path: path.read_bytes() for path in Path().rglob("*.*")}
    sources = ["data.csv", "test.csv", "costs.csv", "link.csv", tmp_path / "parts/../data.csv"]
    for write, paths in [
        (fitted.save, sources),
        (fitted.export, sources),
        (loaded.export, ["a.minrisk"]),
        (lambda path: mr.fit("data.csv", "species", test="test.csv", costs="costs.csv", report=path), sources),
        (lambda path: mr.fit("parts", "species", report=path), ["parts/1.csv", "parts/new.html"]),
        (lambda path: mr.fit("parts/*.csv", "species", report=path), ["parts/1.csv"]),
        (
            lambda path: loaded.evaluate("test.csv", against="b.minrisk", report=path),
            ["test.csv", "a.minrisk", "b.minrisk"],
        ),
    ]:
        for path in paths:
            with pytest.raises(ValueError, match="is an input"):
                write(path)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
    # A model is no part of a folder's table, and may be saved where it came from.
    mr.fit("parts", "species", **QUICK).model.save("parts/c.minrisk")
    loaded.save("a.minrisk")


def test_a_model_replaces_only_a_model_or_an_empty_file(tmp_path):
    model, notes, empty = mr.fit(PENGUINS, "species", **QUICK).model, tmp_path / "notes.txt", tmp_path / "empty"
    notes.write_text("a year of work")
    with pytest.raises(ValueError, match=r"notes\.txt' is no model"):
        model.save(notes)
    assert notes.read_text() == "a year of work"
    empty.touch()
    model.save(empty)
    mr.load(empty).save(empty)
    assert mr.load(empty).name == model.name


RED = "\x1b[31m\x9b\r\u202e"


def is_tame(text):
    return "[31m" in text and not set(text) & set("\x1b\x9b\r\u202e")


@pytest.mark.parametrize("classes", [True, False])
def test_results_and_warnings_escape_control_characters(classes):
    x = np.sin(np.arange(60.0))
    y = np.where(x > 0, f"a{RED}a", f"b{RED}b") if classes else x
    table = {f"x{RED}x": x, f"c{RED}c": [f"v{RED}{at % 3}" for at in range(60)], f"y{RED}y": y}
    with pytest.warns(UserWarning, match="31m") as caught:
        fit = mr.fit(table, f"y{RED}y", model="lda" if classes else "ridge", features="plain")
    with pytest.warns(UserWarning, match="31m") as unseen:
        fit.model.predict(table | {f"c{RED}c": [f"new{RED}1"] * 60})
    for shown in (fit, fit.model, fit.model.inspect(), fit.model.evaluate(table)):
        assert is_tame(repr(shown)), repr(shown)
        assert str(shown) == repr(shown)
    assert all(is_tame(str(one.message)) for one in [*caught, *unseen] if "31m" in str(one.message))


def test_errors_escape_control_characters(model):
    frame, y = pd.DataFrame({"a": np.sin(np.arange(6.0)), "b": [0, 1, 0, 2, 0, 3]}), [RED, "b"] * 3
    renamed = frame.rename(columns={"a": RED})
    for fail in [
        lambda: mr.fit(frame, RED),
        lambda: mr.fit(frame, "a", model=RED),
        lambda: mr.fit(frame, "a", loss=RED),
        lambda: mr.load(RED),
        lambda: model.save(f"{RED}/model"),
        lambda: model.predict(PENGUINS, priors={RED: 1}),
        lambda: mr.simulate(RED, 1),
        lambda: mr.LogisticRegression().fit(frame, [RED] * 6),
        lambda: mr.LogisticRegression(solver=RED).fit(frame, y),
        lambda: mr.QuadraticDiscriminantAnalysis().fit(frame, y),
        lambda: mr.Ridge().fit(frame, frame["a"]).predict(renamed),
        lambda: mr.Ridge().fit(frame.assign(a=RED), frame["a"]),
        lambda: mr.MixedNB().fit(frame, y).predict(renamed),
        lambda: mr.BayesDecision(mr.GaussianNB(), {"b": {"b": 0}}).fit(frame, y),
    ]:
        with pytest.raises((ValueError, OSError)) as caught:
            fail()
        assert is_tame(str(caught.value)), repr(caught.value)


def test_an_estimators_warning_escapes_control_characters():
    with pytest.warns(UserWarning, match="no training row") as caught:
        mr.LogisticRegressionCV(Cs=[1], cv=[([0, 1], [2])]).fit([[0], [1], [2]], ["a", "b", RED])
    assert is_tame(str(caught[0].message))


@pytest.mark.parametrize("command", COMMANDS, ids=["module", "script"])
@pytest.mark.parametrize("status", [0, -signal.SIGINT], ids=["closed pipe", "Ctrl-C"])
def test_the_command_ends_quietly(command, status):
    # A process that a shell starts in the background ignores Ctrl-C, and so would its child.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    line = [*command, "simulate", "two-gaussians", "--rows", "100000"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        # The rows overfill the pipe, so the command is still at work.
        assert run.stdout.readline().endswith(",y\n")
        run.send_signal(signal.SIGINT) if status else run.stdout.close()
        assert run.wait() == status
        assert [line[:14] for line in run.stderr] == ["The Bayes risk"]
