"""Times contenders on one problem, each at the loosest tolerance whose answer is good enough."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

TOLERANCES = (1e-2, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10)
RUST_PEERS = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[1] / "target"), "release/minrisk-peers")

# Given the seconds after which it may give up, the seconds that it took and its answer.
Attempt = Callable[[float], tuple[float, Any]]


@dataclass
class Race:
    """For each contender, its attempts from the loosest to the tightest."""

    good: Callable[[Any], bool]
    contenders: dict[str, Sequence[Attempt]]

    def run(self) -> dict[str, float]:
        """Each contender's seconds; infinite if no attempt was good before it fell behind the best peer."""
        seconds: dict[str, float] = {}
        for name, attempts in self.contenders.items():
            lead = min((taken for peer, taken in seconds.items() if peer != "minrisk"), default=np.inf)
            seconds[name] = self._first_good(attempts, lead)
        return seconds

    def _first_good(self, attempts: Sequence[Attempt], lead: float) -> float:
        for attempt in attempts:
            seconds, answer = attempt(min(4 * lead + 1, 600))
            if seconds < np.inf and self.good(answer):
                repeats = min(30, int(1.5 / seconds)) if seconds < 2 * lead + 0.05 else 0
                return min([seconds, *(attempt(600)[0] for _ in range(repeats))])
            if seconds > 1.5 * lead + 0.05:
                break
        return np.inf


def once(job: Callable[[], Any]) -> list[Attempt]:
    """A job without a tolerance."""
    return ladder(lambda _: job())[:1]


def ladder(job: Callable[[float], Any]) -> list[Attempt]:
    """A job at each tolerance."""

    def attempt(tolerance: float) -> tuple[float, Any]:
        start = time.perf_counter()
        answer = job(tolerance)
        return time.perf_counter() - start, answer

    return [lambda _, tolerance=tolerance: attempt(tolerance) for tolerance in TOLERANCES]


def in_rust(library: str, job: str, X: Any, y: Any, queries: Any = ()) -> list[Attempt]:
    """A job in a Rust library, which times itself. Of these jobs, only linfa's logistic regression has a tolerance."""

    def attempt(tolerance: float, patience: float) -> tuple[float, Any]:
        with tempfile.TemporaryDirectory() as folder:
            for name, values in {"x": X, "y": y, "queries": queries}.items():
                np.ascontiguousarray(values, float).tofile(Path(folder, name))
            command = [RUST_PEERS, library, job, folder, str(X.shape[1]), str(tolerance)]
            try:
                subprocess.run(command, check=True, timeout=patience + X.nbytes / 5e8)
            except subprocess.TimeoutExpired:
                return np.inf, None
            answer = np.fromfile(Path(folder, "answer"))
        return answer[0], answer[1:]

    tolerances = TOLERANCES if (library, job) == ("linfa", "logistic") else TOLERANCES[:1]
    return [lambda patience, tolerance=tolerance: attempt(tolerance, patience) for tolerance in tolerances]


def rust_peers(job: str, X: Any, y: Any, queries: Any = ()) -> dict[str, Sequence[Attempt]]:
    """linfa and smartcore."""
    return {library: in_rust(library, job, X, y, queries) for library in ("linfa", "smartcore")}
