"""Rows from distributions whose Bayes risk is known."""

from . import _core
from ._input import Array
from ._parameters import number, whole


class Sample(dict[str, Array]):
    """Columns by name, with the target in "y", and the `bayes_risk` of their distribution under `loss`."""

    loss: str
    bayes_risk: float


def simulate(distribution: str, rows: int, *, seed: int = 0) -> Sample:
    """Draws rows from a distribution whose Bayes risk is known, such as "two-gaussians"."""
    whole(1).check("rows", rows)
    number("below 2³²", lambda count: count < 2**32).check("rows", rows)
    whole(0).check("seed", seed)
    columns, loss, bayes_risk = _core.simulate(distribution, rows, seed)
    sample = Sample(columns)
    sample.loss, sample.bayes_risk = loss, bayes_risk
    if loss == "zero-one":
        sample["y"] = sample["y"].astype(int)
    return sample
