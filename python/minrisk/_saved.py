"""The state that a pickle holds.

It names only public classes, under `minrisk`, beside Python's and NumPy's own types. Every later release must open it:
one that changes an attribute raises FORMAT, and converts older states in `__setstate__`.
"""

from typing import Any, TypeAlias

State: TypeAlias = dict[str, Any]

FORMAT = 1
_KEY = "_minrisk_format"


class Saved:
    """Pickled with the number of its format."""

    def __getstate__(self) -> State:
        return {**self._state(), _KEY: FORMAT}

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        if (found := state.pop(_KEY)) > FORMAT:
            raise ValueError(f"this pickle has format {found}, newer than this release's {FORMAT}; update minrisk")
        self._restore(state)

    def _state(self) -> State:
        return vars(self)

    def _restore(self, state: State) -> None:
        vars(self).update(state)
