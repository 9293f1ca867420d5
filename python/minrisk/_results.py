"""What the job reports: text for people, a page, and the figures of the command's JSON."""

import html
import json
from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from . import _core
from ._outputs import Output
from ._saved import Saved, State
from ._warn import warn

if TYPE_CHECKING:
    from ._model import Model

# The figures that only some results have. A pickle holds them in its JSON alone, so that its keys never vary.
_ONLY_IN_JSON = ("dependence", "entities", "ranking", "tags", "log_loss")


class Figures(SimpleNamespace):
    """An object of the command's JSON, with its keys as attributes. A risk has `estimate`, `low` and `high`."""


class Report(Saved):
    """Prints as the command's summary, shows in a notebook as its report, and has its JSON's keys as attributes."""

    warnings: list[str]

    def __init__(self, report: "_core.Report") -> None:
        self._text, self._json, self._page = report
        vars(self).update(vars(json.loads(self._json, object_hook=lambda pairs: Figures(**pairs))))

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""
        return json.loads(self._json)

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str | None:
        # A frame keeps the page's styles apart from the notebook's.
        style = "width:100%;height:720px;border:0"
        return self._page and f'<iframe sandbox srcdoc="{html.escape(self._page)}" style="{style}"></iframe>'

    def _state(self) -> State:
        return {name: value for name, value in vars(self).items() if name not in _ONLY_IN_JSON}

    def _restore(self, state: State) -> None:
        Report.__init__(self, (state["_text"], state["_json"], state["_page"]))
        super()._restore(state)

    def _finish(self, report: Output | None) -> None:
        if report and self._page:
            report.write(self._page.encode())
        for warning in self.warnings:
            warn(warning)


class Assessed(Report):
    """What the search measured."""

    task: str
    loss: str
    rows: int
    targets: list[str]
    labels: list[str]
    setting: str
    risk: Figures
    training_risk: float
    baseline: Figures
    bayes_risk: Figures | None
    candidates: list[Figures]
    learning_curve: list[Figures]
    advice: str
    calibration: Figures | None
    coverage: Any
    dependence: str | None = None
    entities: Figures | None = None
    ranking: Figures | None = None
    tags: list[Figures] | None = None
    log_loss: Figures | None = None


class Fit(Assessed):
    """The result of `fit`: the `model`, its `risk` on new rows, a range for the `bayes_risk`, and more."""

    model: "Model"
    test: Figures | None = None
    notes: list[str]


class Inspection(Assessed):
    """The result of `Model.inspect`: also the `coefficients`, and each column's `importance` and `effects`."""

    model: str
    columns: list[Figures]
    coefficients: list[Figures]
    importance: list[Figures]
    effects: list[Figures]


class Evaluation(Report):
    """The result of `Model.evaluate`: the `risk`, with `classes` or `residuals`, and the other model's in `against`."""

    loss: str
    rows: int
    risk: Figures
    against: Figures | None = None
    by: Sequence[Figures] = ()
    ranking: Figures | None = None
    tags: list[Figures] | None = None
    actions: list[str]
    classes: list[Figures]
    residuals: list[Figures]


class Drift(Report):
    """The result of `Model.drift`: whether anything has `moved`, and the figures of the `columns` and the `answers`."""

    rows: int
    moved: bool
    columns: list[Figures]
    answers: list[Figures]
