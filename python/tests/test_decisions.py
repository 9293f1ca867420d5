"""Rankings, costs by row, amounts and tags, against scikit-learn and ONNX Runtime."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model, metrics

import minrisk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PLAIN = {"features": "plain"}
BY_AMOUNT = {0: {"lend": 0, "refuse": "0.1*amount"}, 1: {"lend": "amount", "refuse": 0.5}}


def table(rows, seed):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows)).round(1)
    years, mean = random.uniform(0.1, 3, rows), np.exp(0.5 * x - 0.3 * z)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "amount": random.integers(1, 9, rows) * 2.5,
            "years": years,
            "bad": (random.logistic(1.5 * x - 2) > 0) * 1,
            "late": (random.logistic(z) > 0) * 1,
            "claims": random.poisson(years * mean),
            "cost": random.gamma(2, mean / 2),
        }
    )


TRAIN, TEST = table(800, 0), table(500, 1)


def fitted(target, inputs=("x", "z"), **keywords):
    return minrisk.fit(TRAIN[[*inputs, *np.atleast_1d(target)]], target, **keywords).model


def exported(model, path, **keywords):
    model.export(path / "model.onnx", **keywords)
    session = onnxruntime.InferenceSession(path / "model.onnx")
    return session.run(None, {given.name: TEST[[given.name]].to_numpy(float) for given in session.get_inputs()})


@pytest.mark.parametrize("model", ["logistic", "knn"])
@pytest.mark.parametrize("positive", [0, 1])
def test_rankings_are_those_of_scikit_learn(model, positive):
    model = fitted("bad", ["x", "years"], model=model, positive=positive, weight="years", **PLAIN)
    found, p = model.evaluate(TEST).ranking, model.predict(TEST, proba=True)[f"p_{positive}"]
    for ours, theirs in [
        (found.auc, metrics.roc_auc_score),
        (found.average_precision, metrics.average_precision_score),
    ]:
        assert_allclose(ours.estimate, theirs(TEST.bad == positive, p, sample_weight=TEST.years), rtol=1e-12)


def test_the_balanced_risk_is_that_of_scikit_learn():
    model = fitted("bad", model="lda", loss="balanced", **PLAIN)
    assert_allclose(
        1 - model.evaluate(TEST).risk.estimate, metrics.balanced_accuracy_score(TEST.bad, model.predict(TEST))
    )


def test_rows_are_picked_by_rank_or_promise(tmp_path):
    model = fitted("bad", model="logistic", **PLAIN)
    assert [model.predict(TEST, top=top).sum() for top in (25, 0.05, "5%")] == [25] * 3
    picked = model.predict(TEST, min_recall=0.8)
    assert metrics.recall_score(TEST.bad, picked) > 0.8
    assert_array_equal(exported(model, tmp_path, min_recall=0.8)[0].astype(int), picked)
    for keywords in [{"top": 1.5}, {"min_precision": 0.999}, {"top": 3, "min_recall": 0.5}, {"quantiles": [0.5]}]:
        with pytest.raises(ValueError, match=r"top|too few|quantiles"):
            model.predict(TEST, **keywords)


def test_costs_by_row_decide_and_are_exported(tmp_path):
    model = fitted("bad", ["x", "amount"], model="logistic", costs=BY_AMOUNT, **PLAIN)
    found = model.predict(TEST, proba=True)
    lends = found.p_1 * TEST.amount <= found.p_0 * 0.1 * TEST.amount + found.p_1 * 0.5
    assert_array_equal(found.prediction, np.where(lends, "lend", "refuse"))
    assert_array_equal(exported(model, tmp_path)[0], found.prediction)
    costs = np.where(lends, TEST.bad * TEST.amount, np.where(TEST.bad, 0.5, 0.1 * TEST.amount))
    assert_allclose(model.evaluate(TEST).risk.estimate, costs.mean())


@pytest.mark.parametrize(
    ("loss", "model", "theirs"),
    [
        ("percentage", "ridge", metrics.mean_absolute_percentage_error),
        ("percentage", "knn", metrics.mean_absolute_percentage_error),
        ("percentage", "forest", metrics.mean_absolute_percentage_error),
        ("poisson", "poisson", metrics.mean_poisson_deviance),
        ("gamma", "boosting", metrics.mean_gamma_deviance),
        ("tweedie:1.3", "tweedie", lambda y, a: metrics.mean_tweedie_deviance(y, a, power=1.3)),
    ],
)
def test_losses_of_amounts_are_those_of_scikit_learn_and_are_exported(loss, model, theirs, tmp_path):
    model = fitted("cost", loss=loss, model=model)
    found = model.predict(TEST, quantiles=[0.1, 0.9])
    assert_allclose(model.evaluate(TEST).risk.estimate, theirs(TEST.cost, found.prediction), rtol=1e-10)
    answers, quantiles = exported(model, tmp_path, quantiles=[0.1, 0.9])
    assert_allclose(np.c_[answers, quantiles], found[["prediction", "q_0.1", "q_0.9"]], rtol=1e-7, atol=1e-9)


def test_quantiles_follow_a_shape_that_varies_with_the_scale_and_are_exported(tmp_path):
    def drawn(rows, seed):
        """Gamma amounts, which are very skewed where they are small and nearly normal where they are large."""
        random = np.random.default_rng(seed)
        x = random.uniform(-2, 2, rows)
        return pd.DataFrame({"x": x, "y": random.gamma(np.exp(1.5 + x))})

    minrisk.fit(drawn(15_000, 0), "y", model="poisson").model.save(tmp_path / "model")
    model, new, levels = minrisk.load(tmp_path / "model"), drawn(30_000, 1).sort_values("x"), [0.1, 0.5, 0.9]
    below = new[["y"]].to_numpy() <= model.predict(new, quantiles=levels).to_numpy()[:, 1:]
    assert_allclose([third.mean(axis=0) for third in np.array_split(below, 3)], [levels] * 3, atol=0.03)
    quantiles = model.predict(TEST, quantiles=levels).to_numpy()[:, 1:]
    assert_allclose(exported(model, tmp_path, quantiles=levels)[1], quantiles, rtol=1e-9, atol=1e-12)
    assert_allclose(model.predict(TEST, loss="pinball:0.9"), quantiles[:, 2], rtol=1e-9)


@pytest.mark.parametrize("alpha", [0, 0.3])
@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("GammaRegressor", {}),
        *[("TweedieRegressor", {"power": power}) for power in (0, 1, 1.5, 2, 3)],
        *[("TweedieRegressor", {"power": power, "link": "log"}) for power in (-1, 0)],
        *[("TweedieRegressor", {"power": power, "link": "identity"}) for power in (1, 2)],
    ],
)
def test_coefficients_are_those_of_scikit_learn(name, keywords, alpha):
    X, weights = TRAIN[["x", "z"]].to_numpy(), TRAIN.years.to_numpy()
    y = TRAIN.cost.to_numpy() + 5 * (keywords.get("link") == "identity")
    y = np.where(TRAIN.claims > 0, y, 0) if keywords.get("power") == 1.5 else y
    exact = {"alpha": alpha, "tol": 1e-12, "max_iter": 1000, **keywords}
    ours = getattr(minrisk, name)(**exact).fit(X, y, weights)
    theirs = getattr(linear_model, name)(solver="newton-cholesky", **exact).fit(X, y, weights)
    assert_allclose([*ours.coef_, ours.intercept_], [*theirs.coef_, theirs.intercept_], rtol=0, atol=1e-6)
    assert_allclose(ours.score(X, y), theirs.score(X, y), atol=1e-6)


def test_an_exposure_multiplies_the_rate(tmp_path):
    model = fitted("claims", ["x", "z", "years"], exposure="years", model="poisson", penalty=0, **PLAIN)
    rate = linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12)
    rate.fit(TRAIN[["x", "z"]], TRAIN.claims / TRAIN.years, TRAIN.years)
    assert_allclose(model.predict(TEST), TEST.years * rate.predict(TEST[["x", "z"]]), rtol=1e-6)
    assert_allclose(exported(model, tmp_path)[0], model.predict(TEST), rtol=1e-9)


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_tags_have_the_figures_of_scikit_learn_and_are_exported(model, tmp_path):
    model, truths = fitted(["bad", "late"], model=model, **PLAIN), TEST[["bad", "late"]]
    answers, p = np.hsplit(model.predict(TEST, proba=True).to_numpy(), 2)
    found = model.evaluate(TEST)
    assert_allclose(found.risk.estimate, metrics.hamming_loss(truths, model.predict(TEST)))
    assert_allclose([tag.auc.estimate for tag in found.tags], metrics.roc_auc_score(truths, p, average=None))
    assert_allclose([tag.precision for tag in found.tags], metrics.precision_score(truths, answers, average=None))
    assert_allclose(exported(model, tmp_path), [answers, p], atol=1e-9)


def test_a_loss_function_gets_arrays_if_it_takes_them():
    sizes = []

    def of_arrays(truth, answer):
        sizes.append(np.size(truth))
        return abs(truth - answer) / truth

    def of_numbers(truth, answer):
        return (truth - answer if answer < truth else answer - truth) / truth

    def mixing(truth, answer):
        return abs(truth - answer) / np.mean(truth)

    rows = TRAIN[["x", "cost"]][:60]
    risks = [
        minrisk.fit(rows, "cost", loss=loss, model="knn").risk.estimate for loss in (of_arrays, of_numbers, mixing)
    ]
    assert_allclose(risks, risks[0])
    assert np.mean(sizes) > 100
