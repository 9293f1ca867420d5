"""The model that the job finds: its answers, its figures and its file."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from . import _against, _calls, _choice, _core, _dask, _frames, _losses, _record, _tables
from ._input import Array
from ._losses import Costs, Loss
from ._outputs import Output, Place, paths
from ._parameters import NONE, THREADS, whole
from ._results import Drift, Evaluation, Inspection
from ._saved import Saved, State
from ._tables import Cells, Names, Read, Reading, Table
from ._warn import warn

# A model's note that its labels were strings, even if they look like numbers.
TEXT_LABELS = "minrisk.text-labels"


class Asked(NamedTuple):
    """The options of `predict`, as the job takes them."""

    proba: bool
    coverage: float | None
    loss: Any
    priors: list[tuple[str, float]]
    explain: int | None
    carry: list[str]
    choice: _choice.Choice
    reading: Read


class Judged(NamedTuple):
    """The options of `evaluate`, as the job takes them."""

    loss: Any
    against: _core.Model | None
    against_column: str | None
    against_answers: Cells | None
    by: str | None
    reading: Read
    call: str


class Model(Saved):
    """A fitted predictor, which knows how its table was read. `fit` and `load` make one.

    Attributes
    ----------
    name : the kind of model, such as "lda".
    targets, columns : the names of what it predicts, and of its inputs.
    classes : the labels; empty if it predicts numbers.
    """

    def __init__(self, fitted: _core.Model, data: Sequence[Path] = (), file: Sequence[Path] = ()) -> None:
        # No output may replace what it was fitted on, and only `save` the file that it was loaded from.
        self._fitted, self._data, self._file = fitted, data, file
        self.name, self.targets, self.columns, labels = fitted.names()
        self._values = _losses.values_of(labels, are_text=fitted.note(TEXT_LABELS) is not None)
        self.classes = list(self._values.values())

    def predict(
        self,
        data: Table,
        *,
        proba: bool = False,
        coverage: float | None = None,
        quantiles: Sequence[float] | None = None,
        top: int | float | str | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        loss: Loss | None = None,
        costs: Costs = None,
        priors: Mapping[Any, float] | None = None,
        explain: int | None = None,
        carry: Names = (),
        threads: int | None = None,
        **reading: Unpack[Reading],
    ) -> Any:
        """An array with the Bayes action for each row. Columns are matched by name.

        `proba`, `coverage`, `explain` or `carry` gives a table instead, with the command's columns: those to `carry`,
        then `prediction`, `p_LABEL`, `set` or `low` and `high`, and for each of `explain` reasons `reason_K` and
        `effect_K`. It is a frame like `data`, or else a dict of arrays. `loss` or `costs` decides by
        another loss, and `priors` says how common each class is among these rows. For a Dask frame the
        answers are lazy. A folder of files always gives a table, with `path` first. A file that cannot be read is
        answered with None or NaN.

        `quantiles` gives a table too, with a column `q_LEVEL` for each level. For two classes, `top` answers the
        positive one for only the likeliest rows: so many, or a share such as 0.05 or "5%". `min_precision` or
        `min_recall` answers it for the rows that keep that promise with 95% confidence.

        A dict of single values is one row. It gets its answer alone, or in place of a table a dict of single values.
        """
        options: dict[str, Any] = {
            "coverage": coverage,
            "loss": loss,
            "costs": costs,
            "priors": priors,
            "explain": explain,
            "quantiles": quantiles,
            "top": top,
            "min_precision": min_precision,
            "min_recall": min_recall,
        }
        carried = _tables.names(carry) if carry != () else []
        is_plain = not (reading or carried) and all(value is None for value in options.values())
        if is_plain and type(data) is dict and (quick := self._fitted.predict_record(data, bool(proba))):
            return self._of_record(quick, proba)
        THREADS.check("threads", threads)
        (NONE | whole(1)).check("explain", explain)
        keywords = {"proba": proba, "carry": carried, **options, **reading}
        if _record.is_record(data):
            record = _record.plain(data)
            if is_plain and (quick := self._fitted.predict_record(record, bool(proba))):
                return self._of_record(quick, proba)
            return _record.first_row(self.predict(_record.as_table(record), threads=threads, **keywords))
        chosen = _choice.checked(top, min_precision, min_recall, quantiles)
        if _dask.is_dask(data):
            if top is not None:
                raise ValueError("top needs all rows at once; compute the frame, or pass min_precision or min_recall")
            return _frames.predict(data, functools.partial(Model.predict, self, threads=1, **keywords))
        shares = [] if priors is None else [(str(label), float(share)) for label, share in dict(priors).items()]
        given = _losses.given(loss, costs, self._values)
        asked = Asked(bool(proba), coverage, given, shares, explain, carried, chosen, _tables.read(reading))
        found, warnings = self._fitted.predict(_tables.source(data), asked, threads)
        for warning in warnings:
            warn(warning)
        columns = {name: self._decoded(name, values) for name, values in found}
        columns |= _tables.named(data, list(columns)[: len(carried)])
        if (
            proba
            or carried
            or coverage is not None
            or explain
            or chosen.quantiles
            or isinstance(dict(found).get("path"), list)
        ):
            return _tables.like(data, columns)
        answers = list(columns.values())
        return answers[0] if len(answers) == 1 else np.column_stack(answers)

    def evaluate(
        self,
        data: Table,
        *,
        against: "Model | Place | Any" = None,
        against_column: str | int | None = None,
        by: str | int | None = None,
        loss: Loss | None = None,
        costs: Costs = None,
        report: Place | None = None,
        threads: int | None = None,
        **reading: Unpack[Reading],
    ) -> Evaluation:
        """The risk on rows that have the true answers, and with `by` that of each value of a column.

        `against` compares it on the same rows with a model or its path, with a fitted estimator, or with an array of
        another tool's answers. `against_column` names a column of those. They are classes, probabilities of the
        positive class, or numbers. `report` is a path at which to write the page that a notebook shows.
        """
        read, call = _tables.read(reading), _calls.typed("model.evaluate", Model.evaluate, locals())
        THREADS.check("threads", threads)
        if against is not None and against_column is not None:
            raise ValueError("give `against` or `against_column`, not both")
        other = load(against) if isinstance(against, (str, os.PathLike)) else against
        rival, answers = other if isinstance(other, Model) else None, None
        inputs = [*paths(data, costs), *self._data, *self._file, *(rival._file if rival else ())]
        page, given = None if report is None else Output(report, inputs), _losses.given(loss, costs, self._values)
        if other is not None and rival is None:
            own_loss, positive = self._fitted.aim()
            judges_classes = (own_loss if given is None else given) == "zero-one"
            answers = _against.answers(other, data, self.targets, None if judges_classes else positive)
        column, subgroups = _tables.name(against_column), _tables.name(by)
        judged = Judged(given, rival._fitted if rival else None, column, answers, subgroups, read, call)
        found = Evaluation(self._fitted.evaluate(_tables.source(data), judged, threads))
        found._finish(page)
        return found

    def drift(
        self, data: Table, *, report: Place | None = None, threads: int | None = None, **reading: Unpack[Reading]
    ) -> Drift:
        """Which columns and answers have moved since training. The rows need no true answers.

        Unchanged data raises an alarm in at most 5% of runs. `report` is a path at which to write the page that a
        notebook shows.
        """
        read, call = _tables.read(reading), _calls.typed("model.drift", Model.drift, locals())
        THREADS.check("threads", threads)
        page = None if report is None else Output(report, [*paths(data), *self._data, *self._file])
        found = Drift(self._fitted.drift(_tables.source(data), read, call, threads))
        found._finish(page)
        return found

    def inspect(self) -> Inspection:
        """What the model has learned, and what was measured when it was chosen."""
        return Inspection(self._fitted.inspect())

    def save(self, path: Place) -> None:
        """Writes the file that `load` and the command read. It holds no code.

        It replaces only a model or an empty file, and a failure leaves the old file whole.
        """
        Output(path, self._data).write_model(self._fitted.to_bytes())

    def export(
        self,
        path: Place,
        *,
        quantiles: Sequence[float] | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
    ) -> None:
        """Writes an ONNX file, as `minrisk export` does. The keywords are those of `predict`."""
        chosen = _choice.checked(None, min_precision, min_recall, quantiles)
        Output(path, [*self._data, *self._file]).write(self._fitted.onnx(chosen))

    def __repr__(self) -> str:
        targets = ", ".join(self.targets)
        return _core.printable(f"<minrisk.Model {self.name}: {targets} from {len(self.columns)} columns>")

    def _state(self) -> State:
        return {"file": self._fitted.to_bytes()}

    def _restore(self, state: State) -> None:
        Model.__init__(self, _core.Model(state["file"]))

    def _of_record(self, answer: dict[str, Any], as_dict: bool) -> Any:
        if self.classes:
            answer["prediction"] = self._values.get(answer["prediction"], answer["prediction"])
        if as_dict:
            return answer
        return answer["prediction"] if len(answer) == 1 else np.array(list(answer.values()))

    def _decoded(self, name: str, values: Array | list[str | None]) -> Array:
        if not isinstance(values, list) or name not in ("prediction", "explained"):
            return np.asarray(values)
        answers = [label and self._values.get(label, label) for label in values]
        # Beside an action such as "review", numbers would become text.
        return np.array(answers, object if len(set(map(type, answers))) > 1 else None)


def load(path: Place) -> Model:
    """Reads a model that `Model.save` or the command wrote."""
    return Model(_core.Model.load(Path(path)), file=paths(path))
