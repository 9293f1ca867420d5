"""The command's job: from a table to the predictor of lowest risk, and on to answers and figures."""

import functools
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from . import _core, _dask, _frames, _losses, _pages, _tables
from ._input import Array
from ._losses import Costs, GivenLoss, Loss
from ._parameters import COMMON, NONE, SIZE, number, one_of, whole
from ._tables import Names, Read, Reading, Source, Table
from ._warn import warn

# A model's note that its labels were strings, even if they look like numbers.
_TEXT_LABELS = "minrisk.text-labels"


class Figures(SimpleNamespace):
    """An object of the command's JSON, with its keys as attributes. A risk has `estimate`, `low` and `high`."""


class Report:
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
        return self._page and _pages.framed(self._page)

    def _finish(self, report: str | os.PathLike[str] | None) -> None:
        if report is not None and self._page:
            _pages.write(report, self._page.encode())
        _relay(self.warnings)


class Assessed(Report):
    """What the search measured."""

    task: str
    loss: str
    rows: int
    risk: Figures
    training_risk: float
    baseline: Figures
    bayes_risk: Figures | None
    candidates: list[Figures]
    learning_curve: list[Figures]
    advice: str


class Fit(Assessed):
    """The result of `fit`: the `model`, its `risk` on new rows, a range for the `bayes_risk`, and more."""

    model: "Model"
    test: Figures | None = None
    notes: list[str]


class Inspection(Assessed):
    """The result of `Model.inspect`: also the `coefficients`, and each column's `importance` and `effects`."""

    coefficients: list[Figures]
    importance: list[Figures]
    effects: list[Figures]


class Evaluation(Report):
    """The result of `Model.evaluate`: the `risk`, with `classes` or `residuals`, and the other model's in `against`."""

    loss: str
    rows: int
    risk: Figures
    against: Figures | None = None
    classes: list[Figures]
    residuals: list[Figures]


class Model:
    """A fitted predictor, which knows how its table was read. `fit` and `load` make one.

    Attributes
    ----------
    name : the kind of model, such as "lda".
    targets, columns : the names of what it predicts, and of its inputs.
    classes : the labels; empty if it predicts numbers.
    """

    def __init__(self, fitted: _core.Model) -> None:
        self._fitted = fitted
        self.name, self.targets, self.columns, labels = fitted.names()
        self._values = _losses.values_of(labels, are_text=fitted.note(_TEXT_LABELS) is not None)
        self.classes = list(self._values.values())

    def predict(
        self,
        data: Table,
        *,
        proba: bool = False,
        coverage: float | None = None,
        loss: Loss | None = None,
        costs: Costs = None,
        priors: Mapping[Any, float] | None = None,
        threads: int | None = None,
        **reading: Unpack[Reading],
    ) -> Any:
        """An array with the Bayes action for each row. Columns are matched by name.

        `proba` or `coverage` gives a table instead, with the command's columns: `prediction`, then `p_LABEL`, then
        `set` or `low` and `high`. It is a frame like `data`, or else a dict of arrays. `loss` or `costs` decides by
        another loss, and `priors` says how common each class is among these rows. For a Dask frame the
        answers are lazy. A folder of files always gives a table, with `path` first. A file that cannot be read is
        answered with None or NaN.
        """
        if _dask.is_dask(data):
            keywords = {"proba": proba, "coverage": coverage, "loss": loss, "costs": costs, "priors": priors, **reading}
            return _frames.predict(data, functools.partial(Model.predict, self, threads=1, **keywords))
        shares = [] if priors is None else [(str(label), float(share)) for label, share in dict(priors).items()]
        asked = bool(proba), coverage, _losses.given(loss, costs, self._values), shares
        found, warnings = self._fitted.predict(_tables.source(data), asked, _tables.read(reading), _checked(threads))
        _relay(warnings)
        columns = {name: self._decoded(name, values) for name, values in found}
        if proba or coverage is not None or isinstance(dict(found).get("path"), list):
            return _tables.like(data, columns)
        answers = list(columns.values())
        return answers[0] if len(answers) == 1 else np.column_stack(answers)

    def evaluate(
        self,
        data: Table,
        *,
        against: "Model | str | os.PathLike[str] | None" = None,
        loss: Loss | None = None,
        costs: Costs = None,
        report: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        **reading: Unpack[Reading],
    ) -> Evaluation:
        """The risk on rows that have the true answers, alone or `against` another model on the same rows.

        `report` is a path at which to write the page that a notebook shows.
        """
        asked = _tables.read(reading), _pages.call("model.evaluate", Model.evaluate, locals())
        _pages.check(report, data, against, costs)
        other = None if against is None else (against if isinstance(against, Model) else load(against))._fitted
        given = _losses.given(loss, costs, self._values)
        found = Evaluation(self._fitted.evaluate(_tables.source(data), given, other, asked, _checked(threads)))
        found._finish(report)
        return found

    def inspect(self) -> Inspection:
        """What the model has learned, and what was measured when it was chosen."""
        return Inspection(self._fitted.inspect())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `load` and the command read. It holds no code."""
        self._fitted.save(Path(path))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes an ONNX file, as `minrisk export` does."""
        _pages.write(path, self._fitted.onnx())

    def __repr__(self) -> str:
        return f"<minrisk.Model {self.name}: {', '.join(self.targets)} from {len(self.columns)} columns>"

    def _decoded(self, name: str, values: Array | list[str | None]) -> Array:
        if not isinstance(values, list) or name in ("set", "path"):
            return np.asarray(values)
        answers = [label and self._values.get(label, label) for label in values]
        # Beside an action such as "review", numbers would become text.
        return np.array(answers, object if len(set(map(type, answers))) > 1 else None)


class Search(NamedTuple):
    """The keywords of `fit`, as the job takes them."""

    targets: list[str]
    task: str | None
    loss: GivenLoss
    tabulate: Callable[[list[str]], GivenLoss] | None
    model: str
    plain_features: bool
    penalty: float | None
    neighbors: int | None
    weight: str | None
    group: str | None
    time: str | None
    keep: list[str]
    text: list[str]
    test: Source | None
    seed: int
    memory: str | None
    reading: Read
    call: str


def fit(
    data: Table,
    target: Names = (),
    *,
    task: Literal["classification", "regression"] | None = None,
    loss: Loss | None = None,
    costs: Costs = None,
    model: str = "auto",
    features: Literal["auto", "plain"] = "auto",
    penalty: float | None = None,
    neighbors: int | None = None,
    ignore: Names = (),
    keep: Names = (),
    categorical: Names = (),
    text: Names = (),
    weight: str | int | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    test: Table = None,
    report: str | os.PathLike[str] | None = None,
    memory: str | int | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> Fit:
    """Finds the model of lowest risk for a table, as `minrisk fit` does. Each keyword is the flag of that name.

    Parameters
    ----------
    data, test : a path, a pandas or Polars frame, a dict of columns or a 2-D array. `test` only measures the model.
        `data` may also be a Dask frame. A path may be a folder of texts, images, sounds or videos, with a subfolder for
        each class, and a column may hold texts or the paths of such files.
    target : the column to predict, or several. A column is a name, a position from 1, or "last".
    task : inferred unless given.
    loss : "zero-one", "log", "squared", "absolute", "pinball:Q", or a function of the truth and the answer.
    costs : a dict `{truth: {action: cost}}`, a pandas frame with the truths as its index, or the path of a cost file.
    model, features, penalty, neighbors : narrow the search; what is left open is tuned.
    ignore, keep, categorical : columns to leave out, to use though they look like identifiers, and to take as labels.
    text : columns to take as free text, though they look like categories.
    weight, group, time : the columns of the rows' weights, of groups that no split parts, and of their order in time.
        For files, `group` may be a regular expression on their names.
    report : a path at which to write the page that a notebook shows for the result.
    memory : such as "4GB". Past it, the rows of a file wait on disk and the search runs on a sample.
    seed, threads : the random splits, and the most threads. The result does not depend on the threads.
    header, missing, separator, decimal, dates, sheet : how to read the tables, where that is not inferred.
    files : the folder in which a column's paths start.
    encoder : "minilm", "dinov2", "whisper", a name on the Hugging Face hub or a folder, or one for each medium.
    """
    call = _pages.call("minrisk.fit", fit, locals())
    _pages.check(report, data, test, costs)
    one_of("auto", "plain").check("features", features)
    (NONE | SIZE).check("penalty", penalty)
    (NONE | whole(1)).check("neighbors", neighbors)
    whole(0).check("seed", seed)
    targets = _tables.names(target)
    is_lazy = _dask.is_dask(data)
    if is_lazy and not hasattr(data, "columns"):
        raise TypeError("the data may be a Dask frame, but no other Dask collection; pass data.to_dask_dataframe()")
    typed = _dask.example(data) if is_lazy else data
    are_text = len(targets) == 1 and _tables.holds_text(typed, targets[0])

    def tabulate(labels: list[str]) -> GivenLoss:
        return _losses.given(loss, None, _losses.values_of(labels, are_text=are_text))

    search = Search(
        targets=targets,
        task=task,
        loss=_losses.given(loss, costs, {}),
        tabulate=tabulate if callable(loss) else None,
        model=model,
        plain_features=features == "plain",
        penalty=penalty,
        neighbors=neighbors,
        weight=_tables.name(weight),
        group=_tables.name(group),
        time=_tables.name(time),
        keep=_tables.names(keep),
        text=_tables.names(text),
        test=None if test is None else _tables.source(test),
        seed=seed,
        memory=_tables.name(memory),
        reading=_tables.read(reading, ignore, _tables.names(categorical) + _tables.categories(typed)),
        call=call,
    )
    threads = _checked(threads)
    fitted, found = _frames.fit(data, search, threads) if is_lazy else _core.fit(_tables.source(data), search, threads)
    result = Fit(found)
    result.model = Model(fitted.with_note(_TEXT_LABELS, "") if are_text else fitted)
    result._finish(report)
    return result


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model that `Model.save` or the command wrote."""
    return Model(_core.Model.load(Path(path)))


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


def _checked(threads: int | None) -> int | None:
    COMMON["n_jobs"].check("threads", threads)
    return threads


def _relay(warnings: list[str]) -> None:
    for warning in warnings:
        warn(warning)
