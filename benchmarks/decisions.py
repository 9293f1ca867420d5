"""Holds the default fit to what it promises of decisions, on distributions whose P(y | x) is known.

    python benchmarks/decisions.py [RUNS]

It prints the tables of docs/decisions.md, and fails if a promise is not kept. RUNS is 100 by default.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics

import minrisk

ROWS, NEW_ROWS = 5000, 100_000
LEVELS = [0.1, 0.5, 0.9]
# The most excess risk and the largest miss of a quantile's level.
EXCESS, MISS = 0.02, 0.03
COSTS = {0: {"lend": 0, "refuse": 3}, 1: {"lend": "0.6*amount", "refuse": 0}}
Line = tuple[str, float, bool]


def inputs(rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Three normal columns, of which one says nothing, and a score that bends in another."""
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    return table, (0.8 * table.a + 0.6 * np.sin(1.5 * table.b)).to_numpy()


def events(rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """About a tenth of the rows are events. It also gives each row's chance of one."""
    table, score = inputs(rows, random)
    p = expit(1.5 * score - 2.8)
    return table.assign(y=(random.random(rows) < p) * 1), p


def rankings(runs: int) -> Iterator[Line]:
    """The share of fits to 1,000 rows whose interval holds the saved model's true AUC, and that keep each promise."""
    new, p = events(20_000, np.random.default_rng(0))
    outcomes = []
    for seed in range(1, runs + 1):
        fit = minrisk.fit(events(1000, np.random.default_rng(seed))[0], "y")
        scores = fit.model.predict(new, proba=True).p_1
        auc = metrics.roc_auc_score(np.repeat([1, 0], len(p)), np.tile(scores, 2), sample_weight=np.r_[p, 1 - p])
        recall = p @ fit.model.predict(new, min_recall=0.7) / p.sum()
        try:
            precision = np.average(p, weights=fit.model.predict(new, min_precision=0.2))
        except ValueError:  # The rows were too few to promise it.
            precision = np.nan
        outcomes.append([fit.ranking.auc.low <= auc <= fit.ranking.auc.high, precision, recall])
    covered, precisions, recalls = np.transpose(outcomes)
    promised = precisions[~np.isnan(precisions)]
    yield "the AUC's interval covers", covered.mean(), covered.mean() >= 0.9
    for name, kept in [(f"precision 0.2 ({len(promised)} promised)", promised >= 0.2), ("recall 0.7", recalls >= 0.7)]:
        yield f"{name} is kept", kept.mean(), kept.mean() >= 0.93


def amounts(loss: str, rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Targets that suit the loss, and each row's Bayes action."""
    table, score = inputs(rows, random)
    mean = np.exp(score + 0.5)
    if loss == "percentage":
        # Weighing a lognormal y by 1/y lowers its median by the factor exp(-sigma^2).
        return table.assign(y=mean * random.lognormal(0, 0.5, rows)), mean * np.exp(-0.25)
    if loss == "tweedie:1.5":
        return table.assign(y=random.gamma(random.poisson(np.sqrt(mean)), np.sqrt(mean))), mean
    return table.assign(y=random.poisson(mean) if loss == "poisson" else random.gamma(2, mean / 2)), mean


def excess_risks() -> Iterator[Line]:
    """How far the risk on new rows lies above the Bayes risk, as a share of that."""
    random, risks = np.random.default_rng(0), {}
    (train, _), (new, p) = events(ROWS, random), events(NEW_ROWS, random)
    answers = minrisk.fit(train, "y", loss="balanced").model.predict(new)
    costs = np.c_[p / p.mean(), (1 - p) / (1 - p.mean())]
    risks["balanced"] = np.choose(answers, costs.T).mean(), costs.min(axis=1).mean()

    train, new = (table.assign(amount=random.lognormal(3.5, 1, len(table))) for table in (train, new))
    lends = minrisk.fit(train, "y", costs=COSTS).model.predict(new) == "lend"
    costs = np.c_[3 * (1 - p), 0.6 * new.amount * p]
    risks["costs by row"] = np.choose(lends, costs.T).mean(), costs.min(axis=1).mean()

    for loss, power in [("percentage", None), ("poisson", 1), ("gamma", 2), ("tweedie:1.5", 1.5)]:
        (train, _), (new, best) = amounts(loss, ROWS, random), amounts(loss, NEW_ROWS, random)
        risk = minrisk.fit(train, "y", loss=loss).model.evaluate(new).risk.estimate
        bayes = metrics.mean_tweedie_deviance(new.y, best, power=power) if power else np.mean(abs(1 - best / new.y))
        risks[loss] = risk, bayes
    for name, (risk, bayes) in risks.items():
        yield f"{name}: excess risk", risk / bayes - 1, risk / bayes - 1 <= EXCESS


def quantiles() -> Iterator[Line]:
    """The largest distance of a quantile from its level, in the quietest third of new rows and in the noisiest."""
    random = np.random.default_rng(0)
    for noise in ("normal", "skewed", "growing"):
        table, score = inputs(ROWS + NEW_ROWS, random)
        scale = np.exp(score) if noise == "growing" else 0.2 + abs(table.noise.to_numpy())
        draws = random.normal(size=len(table)) if noise == "normal" else random.gamma(2, 0.5, len(table))
        table["y"] = scale * draws + (0 if noise == "growing" else score)
        new, model = table[ROWS:], minrisk.fit(table[:ROWS], "y").model
        below = new[["y"]].to_numpy() <= model.predict(new, quantiles=LEVELS).to_numpy()[:, 1:]
        quiet, _, noisy = np.array_split(below[np.argsort(scale[ROWS:])], 3)
        miss = max(abs(third.mean(axis=0) - LEVELS).max() for third in (quiet, noisy))
        yield f"quantiles of {noise} noise: largest miss", miss, miss <= MISS


def main() -> int:
    """Prints each line as it is measured."""
    warnings.simplefilter("ignore")
    failures = 0
    for study in (excess_risks(), quantiles(), rankings(int(sys.argv[1]) if sys.argv[1:] else 100)):
        for name, share, is_kept in study:
            print(f"| {name} | {share:.1%} |{'' if is_kept else ' FAILED'}", flush=True)
            failures += not is_kept
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
