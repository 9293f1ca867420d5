"""Files that are written: never over an input, and always whole."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from . import _core

Place: TypeAlias = str | os.PathLike[str]

# Every model file starts with the same so many bytes.
SIGNATURE_BYTES = 8


def paths(*inputs: object) -> list[Path]:
    """Those inputs that are paths, spelled so that they survive a change of directory."""
    return [Path(given).absolute() for given in inputs if isinstance(given, (str, os.PathLike))]


class Output:
    """A path that can be written and is no input. It is checked at once, so that no long work is lost to it."""

    def __init__(self, path: Place, inputs: Iterable[Path]) -> None:
        # With links followed, so that a link stays one.
        self._real, name = Path(os.path.realpath(path)), os.fspath(path)
        if self._real.exists() and not self._real.is_file():
            raise ValueError(f"{name!r} is not an ordinary file; name another")
        if any(_core.is_part_of(self._real, source) for source in inputs):
            raise ValueError(f"{name!r} is an input, or would be read as part of one; name another file")
        try:
            tempfile.TemporaryFile(dir=self._real.parent).close()
        except OSError as error:
            raise OSError(error.errno, error.strerror, name) from None

    def write(self, content: bytes) -> None:
        """Beside the path and then renamed, so that a failure leaves the old file as it was."""
        _core.replace(self._real, content)

    def write_model(self, content: bytes) -> None:
        """The same, unless the file that is there starts otherwise than a model's."""
        if self._real.exists():
            with self._real.open("rb") as old:
                if old.read(SIGNATURE_BYTES) not in (b"", content[:SIGNATURE_BYTES]):
                    raise ValueError(f"{str(self._real)!r} is no model; delete it, or name another file")
        self.write(content)
