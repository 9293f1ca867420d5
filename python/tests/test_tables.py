"""Frames and Dask frames are read by the rules of files, and results that are too large are errors."""

import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import minrisk

PLAIN = {"model": "least-squares", "features": "plain"}


def test_a_column_of_lists_is_a_vector(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(40, 3))
    frame = pd.DataFrame({"v": list(vectors), "y": vectors @ [1, 2, 3]})
    frame.to_parquet(tmp_path / "t.parquet")
    kinds = [frame, pl.DataFrame({"v": vectors, "y": frame.y}), {"v": vectors.tolist(), "y": frame.y}]
    for data in [*kinds, tmp_path / "t.parquet"]:
        model = minrisk.fit(data, "y", **PLAIN).model
        assert model.columns == ["v_1", "v_2", "v_3"]
        np.testing.assert_allclose(model.predict(frame), frame.y, atol=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_the_first_partition_settles_the_columns_and_totals_are_left_out():
    days = pd.date_range("2024-01-01", periods=42)
    units = np.arange(42) % 5 + 1.0
    columns = {"on": days.strftime("%d/%m/%Y"), "region": ["EU"] * 21 + ["NA"] * 21, "units": units}
    rows = pd.DataFrame(columns).assign(y=np.arange(42) + 2 * units + 0.5)
    total = pd.DataFrame({"on": ["Total"], "units": [units.sum()], "y": [rows.y.sum()]})
    # The last partition has only NA, and only days up to the 12th.
    frame = dd.from_pandas(pd.concat([rows, total], ignore_index=True)).repartition(divisions=[0, 15, 31, 42])
    fit = minrisk.fit(frame, "y", **PLAIN)
    np.testing.assert_allclose(fit.model.predict(rows[31:]), rows.y[31:], atol=1e-6)
    assert any("totals" in warning for warning in fit.warnings)


def test_flags_switch_inferences_off():
    frame = pd.DataFrame({"hour": ["01", "02", "04"] * 8, "mark": ["?", "!"] * 12, "y": [1.5, 2.5, 4.5] * 8})
    model = minrisk.fit(frame, "y", numeric="hour", not_missing="?", **PLAIN).model
    assert model.predict({"hour": ["03"], "mark": ["?"]}) == pytest.approx(3.5)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_lack_of_memory_is_an_exception():
    script = """
import minrisk, numpy as np, psutil, resource, pytest
X, y = np.random.default_rng(0).normal(size=(4000, 1)), np.arange(4000) % 2000
models = [minrisk.LinearDiscriminantAnalysis().fit(X, y), minrisk.KNeighborsClassifier(1).fit(X, y)]
expected, many = [model.predict(X) for model in models], np.tile(X, (10, 1))
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 500_000_000,) * 2)
for model, classes in zip(models, expected):
    assert (model.predict(many) == np.tile(classes, 10)).all()
    with pytest.raises(MemoryError):
        model.predict_proba(many)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_wide_lda_agrees_with_scikit_learn():
    rng, y = np.random.default_rng(0), np.arange(30) % 3
    X, new = (rng.normal(size=(30, 6001)) * np.linspace(1, 3, 6001) + 0.3 * y[:, None] for _ in range(2))
    ours, theirs = minrisk.LinearDiscriminantAnalysis().fit(X, y), LinearDiscriminantAnalysis().fit(X, y)
    np.testing.assert_allclose(ours.decision_function(new), theirs.decision_function(new), rtol=1e-6)
    np.testing.assert_allclose(abs(ours.transform(new)), abs(theirs.transform(new)), rtol=1e-6)

    # With shrinkage, the coefficients solve S·w = μ, where S is only ever multiplied with.
    shrunk = minrisk.LinearDiscriminantAnalysis(shrinkage=0.2).fit(X, y)
    within = X - shrunk.means_[y]
    product = 0.8 * (shrunk.coef_ @ within.T) @ within / 30 + 0.2 * within.var(axis=0).mean() * shrunk.coef_
    np.testing.assert_allclose(product, shrunk.means_ - shrunk.xbar_, atol=1e-9)
