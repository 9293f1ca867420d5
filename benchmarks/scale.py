"""Rows past memory and on a Dask cluster: prints the tables of docs/scale.md. `scripts/benchmark scale` starts it."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import minrisk

COLUMNS = 50
TRUTH = np.random.default_rng(0).standard_normal(COLUMNS) / 4


def examples(rows: int, seed: int) -> tuple[Any, Any]:
    """Correlated columns, and classes from a logistic model."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, COLUMNS)) + 0.5 * random.standard_normal((rows, 1))
    return X, (X @ TRUTH + random.logistic(size=rows) > 0).astype(np.int64)


def write(path: Path, size: int) -> None:
    """A CSV of at least this many bytes."""
    import polars as pl

    with path.open("wb") as file:
        while (start := file.tell()) < size:
            X, y = examples(50_000, start)
            pl.DataFrame(X).with_columns(y=y).write_csv(file, include_header=start == 0, float_precision=6)


def command(*args: Any) -> tuple[float, float]:
    """The seconds and the peak megabytes of a run of the command."""
    binary = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[1] / "target"), "release/minrisk")
    start = time.perf_counter()
    # A child starts with the peak of its parent, so a small process starts the command and reads its peak.
    script = "import os, sys; _, code, use = os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0); "
    script += "print(use.ru_maxrss); sys.exit(code > 0)"
    done = subprocess.run([sys.executable, "-Sc", script, binary, *args], check=True, stdout=subprocess.PIPE)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) * (1 if sys.platform == "darwin" else 1024) / 1e6


def streaming() -> bool:
    """Returns whether a fit kept within 600 MB, and took at most 12 times as long for ten times the rows."""
    jobs = {
        "`fit --model logistic --features plain`": ["--model", "logistic", "--features", "plain"],
        "`fit --model logistic`": ["--model", "logistic"],
        "`fit`": [],
    }
    found: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "rows.csv"), Path(folder, "model")
        for size in (500_000_000, 5_000_000_000):
            write(data, size)
            for name, flags in jobs.items():
                figures = command("fit", data, "--target", "y", "--memory", "500MB", "-o", model, *flags)
                found.setdefault(name, []).append(figures)
            found.setdefault("`predict`", []).append(command("predict", model, data, "-o", os.devnull))
            found.setdefault("`evaluate`", []).append(command("evaluate", model, data))
    print("| Job | 0.5 GB | 5 GB | Ratio | Peak at 5 GB |\n|---|--:|--:|--:|--:|")
    for name, ((tenth, _), (whole, peak)) in found.items():
        print(f"| {name} | {tenth:.1f} s | {whole:.1f} s | {whole / tenth:.1f}× | {peak:.0f} MB |", flush=True)
    return all(peak < 600 and whole <= 12 * tenth for (tenth, _), (whole, peak) in map(found.__getitem__, jobs))


def on_workers(rows: int) -> tuple[Any, Any]:
    """Examples in partitions of 250,000 rows."""
    import dask
    import dask.array as da
    from distributed import wait

    parts = [dask.delayed(examples, nout=2)(250_000, seed) for seed in range(rows // 250_000)]
    X = da.concatenate([da.from_delayed(part[0], (250_000, COLUMNS), float) for part in parts])
    X, y = dask.persist(X, da.concatenate([da.from_delayed(part[1], (250_000,), np.int64) for part in parts]))
    wait([X, y])
    return X, y


def timed(model: Any, X: Any, y: Any) -> tuple[float, float]:
    """The seconds of a fit, and its mean log loss plus ‖w‖²/(2n)."""
    start = time.perf_counter()
    model.fit(X, y)
    seconds, w = time.perf_counter() - start, np.ravel(model.coef_)
    scores = X @ w + float(np.ravel(model.intercept_)[0])
    return seconds, float((np.logaddexp(0, scores) - y * scores).mean().compute() + w @ w / 2 / len(y))


def traffic(X: Any, y: Any) -> None:
    """Prints the passes of each model, the bytes for one partition, and the time for ten times the rows."""
    from minrisk._partitions import Whole

    sizes, ask = [], Whole.ask

    def counted(self: Whole, request: bytes) -> bytes:
        sizes.append((len(request), len(answer := ask(self, request))))
        return answer

    classes = (y + (X[:, 0] > 0) + 2 * (X[:, 1] > 1)).persist()
    print("\n| Model | Passes | Sent | Returned | Time | Over that for a tenth |\n|---|--:|--:|--:|--:|--:|")
    Whole.ask = counted
    for name, model, target in [
        ("least squares", minrisk.LinearRegression(), classes),
        ("ridge", minrisk.Ridge(), classes),
        ("lasso", minrisk.Lasso(0.001), classes),
        ("logistic", minrisk.LogisticRegression(), y),
        ("softmax, 5 classes", minrisk.LogisticRegression(), classes),
        ("Poisson", minrisk.PoissonRegressor(alpha=1e-6), classes),
        ("Gaussian naive Bayes, 5 classes", minrisk.GaussianNB(), classes),
        ("LDA, 5 classes", minrisk.LinearDiscriminantAnalysis(), classes),
        ("QDA, 5 classes", minrisk.QuadraticDiscriminantAnalysis(), classes),
    ]:
        seconds = []
        for rows in (len(y) // 10, len(y)):
            sizes.clear()
            start = time.perf_counter()
            model.fit(X[:rows], target[:rows])
            seconds.append(time.perf_counter() - start)
        sent, returned = np.sum(sizes, axis=0) / 1e3
        print(
            f"| {name} | {len(sizes)} | {sent:.0f} kB | {returned:.0f} kB | {seconds[1]:.1f} s "
            f"| {seconds[1] / seconds[0]:.1f}× |"
        )
    Whole.ask = ask


def cluster() -> bool:
    """Returns whether logistic regression was 5 times as fast as dask-ml's fastest, and no worse than its best."""
    from dask_ml.linear_model import LogisticRegression
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(**options) as workers, Client(workers):
        X, y = on_workers(5_000_000)
        contenders = {"minrisk": minrisk.LogisticRegression()}
        # Its default solver, ADMM, takes many times as long as these.
        contenders |= {f"dask-ml, {name}": LogisticRegression(solver=name) for name in ("lbfgs", "newton")}
        print("\n| Library | Time | Ratio | Objective |\n|---|--:|--:|--:|")
        found = {}
        for name, model in contenders.items():
            # The workers import each library on a few rows first.
            timed(model, X[:1000], y[:1000])
            found[name] = seconds, objective = timed(model, X, y)
            print(f"| {name} | {seconds:.1f} s | {seconds / found['minrisk'][0]:.1f}× | {objective:.10f} |", flush=True)
        traffic(X, y)
    seconds, objective = found.pop("minrisk")
    return all(theirs >= 5 * seconds and objective <= reached + 1e-9 for theirs, reached in found.values())


if __name__ == "__main__":
    parts = [part for part in (streaming, cluster) if part.__name__ in sys.argv[1:] or len(sys.argv) == 1]
    short = [part.__name__ for part in parts if not part()]
    sys.exit(f"short: {', '.join(short)}" if short else None)
