"""Which rows get the positive class, and which quantiles are added."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._parameters import NONE, Allowed, number, whole

_SHARE = number("a share between 0 and 1", lambda share: 0 < share < 1)
_TOP = NONE | whole(1) | _SHARE | Allowed('a text such as "5%"', lambda top: isinstance(top, str))


class Choice(NamedTuple):
    """Those keywords of `Model.predict`, as the job takes them."""

    top: str | None
    min_precision: float | None
    min_recall: float | None
    quantiles: list[float]


def checked(
    top: int | float | str | None,
    min_precision: float | None,
    min_recall: float | None,
    quantiles: Sequence[float] | None,
) -> Choice:
    """The keywords, checked."""
    _TOP.check("top", top)
    (NONE | _SHARE).check("min_precision", min_precision)
    (NONE | _SHARE).check("min_recall", min_recall)
    levels = [] if quantiles is None else np.ravel(quantiles).tolist()
    for level in levels:
        _SHARE.check("quantiles", level)
    written = None if top is None else f"{100 * float(top)}%" if _SHARE.holds(top) else str(top)
    return Choice(written, min_precision, min_recall, levels)
