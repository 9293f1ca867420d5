"""Losses, and the labels that they speak of. The job knows a label only as text."""

import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ._input import Floats

# A name such as "log" or "pinball:0.9", or the cost as a function of the truth and the answer.
Loss: TypeAlias = str | Callable[[Any, Any], float]
# A dict {truth: {action: cost}}, a pandas frame with the truths as its index, or the path of a cost file.
Costs: TypeAlias = Any

Matrix: TypeAlias = tuple[list[str], list[str], list[float] | list[str]]
GivenLoss: TypeAlias = str | Path | Matrix | Callable[[Floats, Floats], Floats] | None


def values_of(labels: list[str], *, are_text: bool) -> dict[str, Any]:
    """What each label stands for: a Boolean or a number if all of them plainly spell one, and otherwise itself."""
    if not are_text:
        if sorted(map(str.lower, labels)) == ["false", "true"]:
            return {label: label.lower() == "true" for label in labels}
        for kind in (int, float):
            try:
                values = {label: kind(label) for label in labels}
            except ValueError:
                continue
            # 007 is a code, and not a number.
            if all(label.removeprefix("+") in (str(v), str(v).removesuffix(".0")) for label, v in values.items()):
                return values
    return {label: label for label in labels}


def given(loss: Loss | None, costs: Costs, classes: dict[str, Any]) -> GivenLoss:
    """The loss as the job takes it. A function of classes becomes their cost matrix, which a model file can hold."""
    if costs is not None:
        if loss is not None:
            raise ValueError("give loss or costs, not both")
        return Path(costs) if isinstance(costs, (str, os.PathLike)) else _matrix(costs)
    if loss is None or isinstance(loss, str):
        return loss
    if not callable(loss):
        raise TypeError(f"loss must be a name or a function, not {type(loss).__name__}; a cost matrix goes in `costs`")

    def finite(truth: Any, answer: Any) -> float:
        if not math.isfinite(cost := loss(truth, answer)):
            raise ValueError(f"the loss of answering {answer!r} for {truth!r} is {cost}, but it must be finite")
        return float(cost)

    if not classes:
        return lambda truths, answers: _on_arrays(loss, finite, truths, answers)
    return list(classes), list(classes), [finite(y, a) for y in classes.values() for a in classes.values()]


def _on_arrays(
    loss: Callable[..., Any], one: Callable[[float, float], float], truths: Floats, answers: Floats
) -> Floats:
    """The cost of each answer: by one call if the function takes arrays, and otherwise by a call of `one` for each."""
    try:
        with np.errstate(all="ignore"):
            costs = np.array(loss(truths.copy(), answers.copy()), float)
    except Exception:  # One that is written for numbers may fail on arrays in any way. A real fault comes again below.
        costs = np.empty(0)
    # One that mixes the elements, as by their mean, gives the first and the last other costs than it does alone.
    fits = costs.shape == truths.shape and np.isfinite(costs).all()
    if fits and all(math.isclose(costs[at], one(truths[at], answers[at])) for at in (0, -1)[: len(costs)]):
        return costs
    return np.fromiter(map(one, truths.tolist(), answers.tolist()), float, len(truths))


def cost_rows(costs: Costs) -> Any:
    """A pandas frame as a dict {truth: {action: cost}}, and anything else as it is."""
    return costs.to_dict("index") if hasattr(costs, "loc") else costs


def cost_table(
    rows: Mapping[Any, Any], truths: list[Any], actions: list[Any] | None
) -> tuple[list[Any], list[list[Any]]]:
    """The actions, which are by default all that are named, and their costs under each truth."""
    if actions is None:
        actions = list(dict.fromkeys(action for row in rows.values() for action in row))
    if gaps := [(truth, action) for truth in truths for action in actions if action not in rows.get(truth, ())]:
        raise ValueError("costs lacks the class {!r} with the action {!r}".format(*gaps[0]))
    return actions, [[rows[truth][action] for action in actions] for truth in truths]


def _matrix(costs: Costs) -> GivenLoss:
    rows = cost_rows(costs)
    if not (isinstance(rows, Mapping) and all(isinstance(row, Mapping) for row in rows.values())):
        raise TypeError("costs must be a dict {truth: {action: cost}}, a pandas frame or the path of a cost file")
    actions, table = cost_table(rows, list(rows), None)
    cells = [cost if isinstance(cost, str) else float(cost) for row in table for cost in row]
    are_numbers = not any(isinstance(cost, str) for cost in cells)
    return [*map(str, rows)], [*map(str, actions)], [*map(float, cells)] if are_numbers else [*map(str, cells)]
