from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._input import Array, Examples, Floats, Inputs
from ._job import Search
from ._linear import Settings
from ._losses import GivenLoss
from ._naive_bayes import Columns
from ._tables import Read, Source

__version__: str

Question: TypeAlias = Literal["scores", "log", "probability", "mode"]
Coefficients: TypeAlias = tuple[Floats, Floats, tuple[Floats, Floats] | None]

class LinearFit(TypedDict):
    coefficients: Coefficients
    iterations: int
    warnings: list[tuple[bool, str]]
    gram: Floats | None
    gaps: Floats | None

class CentredMeans(TypedDict):
    centre: Floats
    parts: Floats

class LdaFit(TypedDict):
    coefficients: Coefficients
    means: Floats
    centred: CentredMeans
    priors: Floats
    covariance: Floats
    warnings: list[tuple[bool, str]]

class Densities(TypedDict):
    centred: CentredMeans
    whiteners: list[Floats]

class Counts(TypedDict):
    weights: Floats
    counts: Floats
    cells: Floats
    moments: tuple[CentredMeans, Floats] | None

class Likelihoods(TypedDict):
    log_shares: Floats
    means: Floats
    centred: CentredMeans
    variances: Floats

class Index:
    def __new__(cls, x: Inputs, metric: str, n_jobs: int | None) -> Index: ...
    def search(self, queries: Inputs | None, count: int, n_jobs: int | None) -> tuple[Floats, Array]: ...

Report: TypeAlias = tuple[str, str]

class Model:
    def __new__(cls, bytes: bytes) -> Model: ...
    @staticmethod
    def load(path: Path) -> Model: ...
    def save(self, path: Path) -> None: ...
    def names(self) -> tuple[str, list[str], list[str], list[str]]: ...
    def note(self, key: str) -> str | None: ...
    def with_note(self, key: str, text: str) -> Model: ...
    def predict(
        self,
        data: Source,
        asked: tuple[bool, float | None, GivenLoss, list[tuple[str, float]]],
        reading: Read,
        threads: int | None,
    ) -> tuple[list[tuple[str, Floats | list[str]]], list[str]]: ...
    def evaluate(
        self, data: Source, loss: GivenLoss, against: Model | None, reading: Read, threads: int | None
    ) -> Report: ...
    def inspect(self) -> Report: ...

def fit(data: Source, search: Search, threads: int | None) -> tuple[Model, Report]: ...
def simulate(name: str, rows: int, seed: int) -> tuple[list[tuple[str, Floats]], str, float]: ...
def command(args: list[str]) -> int: ...
def number_classes(labels: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.uint32]] | None: ...
def fit_linear(
    examples: Examples,
    settings: Settings,
    penalties: Sequence[float],
    start: Coefficients | None,
    extra: Literal["gram", "gaps"] | None,
) -> list[LinearFit]: ...
def leave_one_out(
    examples: Examples,
    penalties: Sequence[float],
    intercept: bool,
    keep: bool,
    choose: Callable[[Floats, Floats], list[int]],
) -> list[Coefficients]: ...
def linear_answer(x: Inputs, coefficients: Coefficients, question: Question, n_jobs: int | None) -> Array: ...
def fit_lda(examples: Examples, amount: float | None, priors: list[float] | None) -> LdaFit: ...
def discriminant_axes(covariance: Floats, means: Floats, priors: Floats) -> tuple[Floats, Floats]: ...
def project(x: Inputs, origin: Floats, axes: Floats) -> Floats: ...
def eigen(matrix: Floats) -> tuple[Floats, Floats]: ...
def fit_qda(
    examples: Examples, amount: float | None, ridge: float, priors: list[float] | None
) -> tuple[Densities, Floats, Floats, list[Floats]]: ...
def qda_answer(x: Inputs, densities: Densities, means: Floats, priors: Floats, question: Question) -> Array: ...
def fit_naive_bayes(
    examples: Examples, columns: Columns, earlier: Counts | None, smoothing: tuple[float, Floats, float]
) -> tuple[Counts, Likelihoods]: ...
def naive_bayes_answer(
    x: Inputs, columns: Columns, log_priors: Floats, likelihoods: Likelihoods, question: Question
) -> Array: ...
def closeness(distances: Floats) -> Floats: ...
def local_means(rows: Array, votes: Floats | None, targets: Floats, n_jobs: int | None) -> Floats: ...
def local_shares(rows: Array, votes: Floats | None, codes: Array, classes: int, n_jobs: int | None) -> Floats: ...
def change_priors(log_p: Floats, old: list[float], new: list[float]) -> Floats: ...
def decide(log_p: Floats, costs: Floats) -> Array: ...
