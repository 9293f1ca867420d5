"""Fits on Dask collections give what fits in memory give."""

import os
import pickle
import signal
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from dask._task_spec import convert_legacy_graph
from dask.task_spec import Task, TaskRef
from distributed import Client, Future, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier

import minrisk as mr

CHUNKS = (1, 250, 0, 30, 319)
TIGHT = {"tol": 1e-12, "max_iter": 10_000}

random = np.random.default_rng(0)
# Sorted by label. The last row alone has the highest count in the first column.
LABELS = np.repeat(["a", "b", "c"], [260, 200, 140])
X = random.normal(size=(600, 4)) * [1, 10, 0.1, 1] + [0, 1e3, 0, 0] + (LABELS[:, None] == ["a", "b", "z", "c"])
COUNTS = random.poisson(1 + (LABELS[:, None] == ["a", "b", "c"])).astype(float)
COUNTS[-1, 0] = 12
Y = (X - X.mean(axis=0)) @ [0.5, 0.02, 3, 0] + random.normal(size=600)
WEIGHTS = np.r_[0, random.integers(0, 4, 598), 1].astype(float)


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def lazy(values, chunks=CHUNKS):
    return da.from_array(values, chunks=(chunks, *values.shape[1:]))


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        (mr.LinearRegression(), X, np.c_[Y, Y**2]),
        (mr.Ridge(3), X, Y),
        (mr.Lasso(0.05, **TIGHT), X, Y),
        (mr.PoissonRegressor(alpha=0.01, **TIGHT), X, COUNTS[:, 0]),
        (mr.LogisticRegression(**TIGHT), X, LABELS == "a"),
        (mr.LogisticRegression(class_weight="balanced", **TIGHT), X, LABELS),
        (mr.LogisticRegression(C=0.1, l1_ratio=1, **TIGHT), X, LABELS),
        (mr.GaussianNB(), X, LABELS),
        (mr.MultinomialNB(), COUNTS, LABELS),
        (mr.BernoulliNB(), COUNTS, LABELS),
        (mr.CategoricalNB(), COUNTS, LABELS),
        (mr.MixedNB({0: "categorical"}), np.c_[COUNTS, X], LABELS),
        (mr.LinearDiscriminantAnalysis(), X, LABELS),
        (mr.LinearDiscriminantAnalysis(shrinkage="auto"), X, LABELS),
        (mr.QuadraticDiscriminantAnalysis(shrinkage="auto"), X, LABELS),
        (mr.KNeighborsClassifier(7, weights="distance"), X, LABELS),
        (mr.KNeighborsRegressor(40), COUNTS, np.c_[Y, Y**2]),
        (mr.BayesDecision(mr.GaussianNB(), priors=[0.1, 0.1, 0.8]), X, LABELS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_answer_is_that_in_memory(model, x, y):
    whole = clone(model).fit(x, y, sample_weight=WEIGHTS)
    # An earlier fit must leave no trace.
    parts = clone(model).fit(x[::3], y[::3]).fit(lazy(x), lazy(y), sample_weight=lazy(WEIGHTS))
    method = "predict_proba" if is_classifier(model) else "predict"
    answers = getattr(parts, method)(lazy(x, (0, 400, 200)))
    assert isinstance(answers, da.Array)
    assert_allclose(answers.compute(), getattr(whole, method)(x), rtol=1e-8, atol=1e-8)
    assert answers.shape == answers.compute().shape
    if is_classifier(model):
        assert_array_equal(parts.predict(lazy(x)).compute(), whole.predict(x))
    if hasattr(whole, "coef_"):
        assert_allclose(parts.coef_, whole.coef_, rtol=1e-8, atol=1e-8)


def test_neighbors_merge_exactly_with_ties_to_the_lowest_row():
    whole, parts = mr.KNeighborsClassifier(9).fit(COUNTS, LABELS), mr.KNeighborsClassifier(9)
    parts.fit(lazy(COUNTS, (3,) * 40 + (480,)), LABELS)
    expected = whole.kneighbors(COUNTS[:50])
    for found in [parts.kneighbors(COUNTS[:50]), dask.compute(*whole.kneighbors(lazy(COUNTS[:50], (20, 0, 30))))]:
        assert_array_equal(found, expected)
    with pytest.raises(ValueError, match="601 neighbours"):
        parts.kneighbors(COUNTS, 601)
    with pytest.raises(TypeError, match="Dask cluster"):
        pickle.dumps(parts)


def test_frames_unknown_lengths_and_other_cuts():
    frame = pd.DataFrame(X, columns=list("pqrs")).assign(label=LABELS, y=Y)
    rows, kept = dd.from_pandas(frame, npartitions=5).query("label != 'a'"), frame.query("label != 'a'")
    whole = mr.LinearDiscriminantAnalysis().fit(kept[list("pqrs")], kept["label"])
    for labels in [rows["label"], rows["label"].repartition(npartitions=2), kept["label"]]:
        parts = clone(whole).fit(rows[list("pqrs")], labels)
        assert_allclose(parts.coef_, whole.coef_, rtol=1e-8)
    assert_array_equal(parts.feature_names_in_, list("pqrs"))
    assert_allclose(parts.transform(rows[list("pqrs")]).compute(), whole.transform(kept[list("pqrs")]), atol=1e-8)
    by_columns = mr.Ridge().fit(da.from_array(X.astype(np.float32), chunks=(100, 3)), lazy(Y))
    assert_allclose(by_columns.coef_, mr.Ridge().fit(X.astype(np.float32), Y).coef_, rtol=1e-8)
    assert_array_equal(pickle.loads(pickle.dumps(by_columns)).predict(X), by_columns.predict(X))


def test_bad_input_names_its_partition():
    holed = X.copy()
    holed[255, 2] = np.nan
    with pytest.raises(ValueError, match=r"partition 3.*NaN"):
        mr.Ridge().fit(lazy(holed), lazy(Y))
    with pytest.raises(ValueError, match="inconsistent numbers"):
        mr.Ridge().fit(lazy(X), Y[1:])
    with pytest.raises(ValueError, match="0 rows"):
        mr.Ridge().fit(lazy(X), Y, sample_weight=lazy(0 * Y))


def test_what_needs_its_rows_at_hand_computes_nothing():
    x, y = (da.from_delayed(dask.delayed(pytest.fail)("computed"), shape, float) for shape in [(9, 2), (9,)])
    for fit in (
        mr.QuantileRegressor().fit,
        mr.RidgeCV().fit,
        mr.LogisticRegressionCV().fit,
        mr.GaussianNB().partial_fit,
    ):
        with pytest.raises(TypeError, match=r"pass X\.compute"):
            fit(x, y)


def test_an_elastic_net_too_wide_for_a_direct_solve():
    wide = np.random.default_rng(0).normal(size=(20, 6001))
    whole = mr.ElasticNet(300, l1_ratio=0, tol=1e-6).fit(wide, 3 * wide[:, 0])
    with dask.config.set(scheduler="sync"):
        parts = clone(whole).fit(lazy(wide, 10), 3 * wide[:, 0])
    assert_allclose(parts.coef_, whole.coef_, atol=1e-6)
    assert 0 <= parts.dual_gap_ < 1e-6 < whole.coef_[0]


def reordered(part):
    """Like a shuffle or a join, it gives its rows in another order each time."""
    return part.take(np.random.default_rng().permutation(len(part)), axis=0)


@pytest.fixture
def lingering():
    """A cluster lets go of a result some time after it was fetched. Here that is when the test is over."""
    held = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Future, "release", lambda future: held.append(future))
        yield
    for future in held:
        future.release()


@pytest.mark.usefixtures("lingering")
def test_a_call_leaves_no_rows_that_a_later_call_would_pair_with_reordered_ones():
    frame = dd.from_pandas(pd.DataFrame({"x": Y, "y": 2 * Y, "sign": Y > 0, "w": Y**2}), npartitions=3)
    rows, table = frame.map_partitions(reordered), lazy(np.c_[Y, 2 * Y]).map_blocks(reordered)
    rule = mr.BayesDecision(mr.GaussianNB(), priors=[0.5, 0.5])
    risk = clone(rule).fit(Y[:, None], Y > 0).risk(Y[:, None], Y > 0, Y**2)
    for _ in range(2):
        for x, y in [(rows[["x"]], rows["y"]), (table[:, :1], table[:, 1])]:
            model = mr.LinearRegression().fit(x, y)
            assert_allclose([*model.coef_, model.score(x, y)], [2, 1])
        assert_allclose(rule.fit(rows[["x"]], rows["sign"]).risk(rows[["x"]], rows["sign"], rows["w"]), risk)


def test_rows_stay_paired_after_a_shuffle():
    frame = dd.from_pandas(pd.DataFrame({"x": Y, "y": 2 * Y, "sign": Y > 0, "key": COUNTS[:, 0]}), npartitions=3)
    for rows in (frame.shuffle("key"), frame.map_partitions(reordered)):
        model = mr.LinearRegression().fit(rows[["x"]], rows["y"])
        assert_allclose([*model.coef_, model.score(rows[["x"]], rows["y"])], [2, 1])
    nearest = mr.KNeighborsClassifier(1).fit(rows[["x"]], rows["sign"])
    assert nearest.score(rows[["x"]], rows["sign"]) == 1
    assert mr.BayesDecision(mr.GaussianNB()).fit(rows[["x"]], rows["sign"]).risk(rows[["x"]], rows["sign"]) < 0.05
    table = lazy(np.c_[Y, 2 * Y]).map_blocks(reordered)
    assert_allclose(mr.LinearRegression().fit(table[:, :1], table[:, 1]).coef_, 2)


def twice(graph, keys, **options):
    """A scheduler that runs each task twice, and requires the same result and unchanged arguments."""

    def checked(task):
        def run(*values):
            given, before = dict(zip(needs, values, strict=True)), joblib.hash(values)
            first, second = task(given), task(given)
            assert (joblib.hash(first), joblib.hash(values)) == (joblib.hash(second), before), task
            return second

        needs = list(task.dependencies)
        return Task(task.key, run, *map(TaskRef, needs))

    tasks = convert_legacy_graph(dict(graph.__dask_graph__()))
    return dask.get({key: checked(task) for key, task in tasks.items()}, keys)


def test_a_task_may_run_twice():
    def answers():
        rows = dd.from_pandas(table()[:300].drop(columns="y"), npartitions=2)
        yield mr.fit(rows, "label", model="lda", features="plain").model.predict(rows).compute()
        weighted = mr.LogisticRegression(class_weight="balanced")
        for model in (weighted, mr.MixedNB({0: "categorical"}), mr.KNeighborsClassifier()):
            yield model.fit(lazy(COUNTS), lazy(LABELS), lazy(WEIGHTS)).predict_proba(lazy(COUNTS, 300)).compute()

    with dask.config.set(scheduler="sync"):
        once = list(answers())
    with dask.config.set(scheduler=twice):
        for found, expected in zip(answers(), once, strict=True):
            assert_array_equal(found, expected)


def table():
    rows = np.arange(6000)
    a, b, noise = np.random.default_rng(1).normal(size=(3, len(rows)))
    shop = np.where(rows > 5997, "late", np.array(["north", "south", None])[rows % 3])
    frame = pd.DataFrame({"a": a, "b": np.where(rows % 50, b, np.nan), "shop": shop, "y": a + a**2 + noise})
    return frame.assign(label=np.where(frame["y"] > 1, "high", "low"))


@pytest.mark.parametrize(
    ("model", "target"), [("ridge", "y"), ("lasso", "y"), ("logistic", "label"), ("naive-bayes", "label")]
)
def test_the_job_on_a_frame(model, target):
    frame = table().drop(columns="y" if target == "label" else "label")
    rows = dd.concat(
        [dd.from_pandas(part, npartitions=1) for part in (frame[:5], frame[:0], frame[5:4000], frame[4000:])]
    )
    options = {"model": model, "features": "plain", "penalty": 0.01, "proba": target == "label"}
    proba = options.pop("proba")
    whole, parts = mr.fit(frame, target, **options), mr.fit(rows, target, memory="1MB", **options)
    assert parts.rows == 6000
    assert "seeded sample of 2000 rows" in parts.risk.method
    found, expected = parts.model.predict(rows, proba=proba).compute(), whole.model.predict(frame, proba=proba)
    assert_allclose(*((found["p_low"], expected["p_low"]) if proba else (found, expected)), atol=1e-8)


def test_the_search_on_a_frame():
    frame = table().drop(columns="label")
    result = mr.fit(dd.from_pandas(frame, npartitions=3), "y", memory="1MB")
    # The noise has the variance 1, and a line would leave 3.
    assert 0.85 < result.risk.estimate < 1.2
    with pytest.raises(ValueError, match="did you mean 'shop'"):
        mr.fit(dd.from_pandas(frame, npartitions=3), "shops")


def test_parquet_parts_stream(tmp_path):
    frame = table().drop(columns="label")
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path, write_index=False, row_group_size=700)
    options = {"model": "least-squares", "features": "plain"}
    whole, streamed = mr.fit(frame, "y", **options), mr.fit(tmp_path, "y", memory="1MB", **options)
    assert "seeded sample" in streamed.risk.method
    assert_allclose(streamed.model.predict(tmp_path), whole.model.predict(frame), atol=1e-8)


class DieOnce(WorkerPlugin):
    """Kills the first worker that starts on its eighth partition's sums."""

    def __init__(self, mark):
        self.mark, self.passes = mark, 0

    def transition(self, key, start, finish, **kwargs):
        self.passes += str(key).startswith("_answer") and finish == "executing"
        if self.passes == 8 and not Path(self.mark).exists():
            Path(self.mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_changes_nothing(client, tmp_path):
    calm = mr.LogisticRegression(**TIGHT).fit(lazy(X), lazy(LABELS))
    client.register_plugin(DieOnce(str(tmp_path / "died")), name="die-once")
    troubled = clone(calm).fit(lazy(X), lazy(LABELS))
    client.unregister_worker_plugin("die-once")
    assert (tmp_path / "died").exists()
    assert_array_equal(troubled.coef_, calm.coef_)


def test_rows_stay_paired_when_a_lost_partition_comes_back_reordered(client, tmp_path):
    calm, table = mr.PoissonRegressor(**TIGHT).fit(X, COUNTS[:, 0]), lazy(np.c_[X, COUNTS[:, 0]]).map_blocks(reordered)
    client.register_plugin(DieOnce(str(tmp_path / "died")), name="die-once")
    troubled = clone(calm).fit(table[:, :-1], table[:, -1])
    client.unregister_worker_plugin("die-once")
    assert (tmp_path / "died").exists()
    assert_allclose(troubled.coef_, calm.coef_, atol=1e-8)
