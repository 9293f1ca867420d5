"""What a result needs to be shown as a page, and to be saved whole."""

import html
import inspect
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def call(name: str, function: Callable[..., Any], given: Mapping[str, Any]) -> str:
    """A call as it would be typed, from a function's arguments. Tables and functions appear under their keywords."""
    parameters = inspect.signature(function).parameters
    named = {key: given[key] for key in parameters if key not in ("self", "reading")} | given["reading"]

    def typed(key: str, value: Any) -> str:
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        is_plain = isinstance(value, (str, int, float, list, tuple, type(None))) or (key, type(value)) == (
            "costs",
            dict,
        )
        return repr(value) if is_plain else key

    texts = {key: typed(key, value) for key, value in named.items()}
    chosen = {
        key: text for key, text in texts.items() if key not in parameters or text != repr(parameters[key].default)
    }
    return f"{name}({', '.join(text if key == 'data' else f'{key}={text}' for key, text in chosen.items())})"


def framed(page: str) -> str:
    """A whole page within another, whose styles stay apart."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width:100%;height:720px;border:0"></iframe>'


def check(path: str | os.PathLike[str] | None, *inputs: Any) -> None:
    """Refuses a path for a report before the work, if that would be lost or would replace an input."""
    if path is None:
        return
    if any(isinstance(given, (str, os.PathLike)) and Path(given).resolve() == Path(path).resolve() for given in inputs):
        raise ValueError(f"{path} is an input; name another file for the report")
    tempfile.TemporaryFile(dir=Path(path).parent).close()


def write(path: str | os.PathLike[str], content: bytes) -> None:
    """Beside the path and then renamed, so that the file is always whole."""
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(content)
        draft.replace(path)
