"""Races minrisk against its peers, and prints the tables of docs/performance.md. `scripts/benchmark` starts it."""

import argparse
import sys
import warnings
from pathlib import Path

import costs
import numpy as np


def races(words: list[str]) -> dict[str, float]:
    """Prints a line for each workload whose name has one of these words, and returns minrisk's lead in each."""
    # Not at the top: the processes that measure memory import this file, and need no peers.
    from workloads import WORKLOADS

    print("| Model | Data | minrisk | Fastest peer | Ratio | Other peers |\n|---|---|--:|---|--:|---|")
    ratios = {}
    for model, shape, problem, size in WORKLOADS:
        data = f"{size['n']:,} × {size['d']:,}" + (f", {shape}" if shape else "")
        if words and not any(word in f"{model}, {data}" for word in words):
            continue
        seconds = problem(np.random.default_rng(0), **size).run()
        ours = seconds.pop("minrisk")
        (fastest, best), *others = sorted(seconds.items(), key=lambda pair: pair[1])
        rest = ", ".join(f"{peer} {f'{taken / ours:.1f}×' if taken < np.inf else 'out'}" for peer, taken in others)
        print(f"| {model} | {data} | {duration(ours)} | {fastest} | {best / ours:.1f}× | {rest} |", flush=True)
        ratios[f"{model}, {data}"] = best / ours
    return ratios


def duration(seconds: float) -> str:
    """To three digits."""
    return "out" if seconds == np.inf else f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def plot(ratios: dict[str, float], path: Path) -> None:
    """One bar for each workload."""
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "font.size": 8})
    figure, axes = plt.subplots(figsize=(7, 0.5 + 0.17 * len(ratios)), layout="constrained")
    bars = axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1)
    axes.bar_label(bars, [f"{ratio:.1f}×" for ratio in ratios.values()], padding=2)
    axes.set(xscale="log", xlabel="The fastest peer's time, over minrisk's", ylim=(len(ratios), -1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main() -> str | None:
    """Returns what fell short, if anything did."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only workloads with one of these in their name, or `costs`")
    parser.add_argument("--plot", type=Path, help="where to save a plot of the ratios")
    flags = parser.parse_args()
    warnings.simplefilter("ignore")
    short = []
    if not flags.words or "costs" in flags.words:
        short += [] if costs.growth() else ["memory"]
        costs.latency()
        print()
    ratios = races(flags.words)
    if flags.plot:
        plot(ratios, flags.plot)
    short += [name for name, ratio in ratios.items() if not ratio >= 1]
    return f"short: {'; '.join(short)}" if short else None


if __name__ == "__main__":
    sys.exit(main())
