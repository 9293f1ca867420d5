"""Supervised learning as decision theory.

`fit` takes a table and what a mistake costs, and returns the predictor of lowest risk. The estimators have
scikit-learn's names, parameters and attributes, so a program changes only its import.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:
    del TYPE_CHECKING

    # Names are imported on first use: the command needs none, and scikit-learn takes a second to import.
    def __getattr__(name: str) -> object:
        if not name.startswith("_") or name in ("__all__", "__version__"):
            from . import _public

            globals().update({known: getattr(_public, known) for known in ["__all__", *_public.__all__]})
        if name not in globals():
            raise AttributeError(f"module 'minrisk' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
