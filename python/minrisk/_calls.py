"""A call as it would be typed, which a report shows so that it can be repeated."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

_PLAIN = (str, int, float, list, tuple, type(None))


def typed(name: str, function: Callable[..., Any], given: Mapping[str, Any]) -> str:
    """From a function's arguments, less those at their defaults. Tables and functions appear under their keywords."""
    parameters = inspect.signature(function).parameters
    named = {key: given[key] for key in parameters if key not in ("self", "reading")} | given["reading"]
    texts = {key: _text(key, value) for key, value in named.items()}
    chosen = {
        key: text for key, text in texts.items() if key not in parameters or text != repr(parameters[key].default)
    }
    return f"{name}({', '.join(text if key == 'data' else f'{key}={text}' for key, text in chosen.items())})"


def _text(key: str, value: Any) -> str:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    return repr(value) if isinstance(value, _PLAIN) or (key == "costs" and isinstance(value, dict)) else key
