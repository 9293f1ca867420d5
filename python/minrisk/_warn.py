"""Warnings that point to the caller's line."""

import inspect
import warnings

from sklearn.exceptions import ConvergenceWarning

from . import _core


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns from the first frame outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(_core.printable(message), category, stacklevel=level)


def relay(messages: list[tuple[bool, str]]) -> None:
    """Raises the core's warnings as scikit-learn's."""
    for about_convergence, message in messages:
        warn(message, ConvergenceWarning if about_convergence else UserWarning)
