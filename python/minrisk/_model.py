"""The model that the job finds: its answers, its figures and its file."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from . import _calls, _core, _dask, _frames, _losses, _tables
from ._input import Array
from ._losses import Costs, Loss
from ._outputs import Output, Place, paths
from ._parameters import THREADS
from ._results import Evaluation, Inspection
from ._saved import Saved, State
from ._tables import Reading, Table
from ._warn import warn

# A model's note that its labels were strings, even if they look like numbers.
TEXT_LABELS = "minrisk.text-labels"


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
        THREADS.check("threads", threads)
        if _dask.is_dask(data):
            keywords = {"proba": proba, "coverage": coverage, "loss": loss, "costs": costs, "priors": priors, **reading}
            return _frames.predict(data, functools.partial(Model.predict, self, threads=1, **keywords))
        shares = [] if priors is None else [(str(label), float(share)) for label, share in dict(priors).items()]
        asked = bool(proba), coverage, _losses.given(loss, costs, self._values), shares
        found, warnings = self._fitted.predict(_tables.source(data), asked, _tables.read(reading), threads)
        for warning in warnings:
            warn(warning)
        columns = {name: self._decoded(name, values) for name, values in found}
        if proba or coverage is not None or isinstance(dict(found).get("path"), list):
            return _tables.like(data, columns)
        answers = list(columns.values())
        return answers[0] if len(answers) == 1 else np.column_stack(answers)

    def evaluate(
        self,
        data: Table,
        *,
        against: "Model | Place | None" = None,
        loss: Loss | None = None,
        costs: Costs = None,
        report: Place | None = None,
        threads: int | None = None,
        **reading: Unpack[Reading],
    ) -> Evaluation:
        """The risk on rows that have the true answers, alone or `against` another model on the same rows.

        `report` is a path at which to write the page that a notebook shows.
        """
        asked = _tables.read(reading), _calls.typed("model.evaluate", Model.evaluate, locals())
        THREADS.check("threads", threads)
        rival = against if against is None or isinstance(against, Model) else load(against)
        inputs = [*paths(data, costs), *self._data, *self._file, *(rival._file if rival else ())]
        page, other = None if report is None else Output(report, inputs), rival._fitted if rival else None
        given = _losses.given(loss, costs, self._values)
        found = Evaluation(self._fitted.evaluate(_tables.source(data), given, other, asked, threads))
        found._finish(page)
        return found

    def inspect(self) -> Inspection:
        """What the model has learned, and what was measured when it was chosen."""
        return Inspection(self._fitted.inspect())

    def save(self, path: Place) -> None:
        """Writes the file that `load` and the command read. It holds no code. A failure leaves the old file whole."""
        Output(path, self._data).write(self._fitted.to_bytes())

    def export(self, path: Place) -> None:
        """Writes an ONNX file, as `minrisk export` does."""
        Output(path, [*self._data, *self._file]).write(self._fitted.onnx())

    def __repr__(self) -> str:
        targets = ", ".join(self.targets)
        return _core.printable(f"<minrisk.Model {self.name}: {targets} from {len(self.columns)} columns>")

    def _state(self) -> State:
        return {"file": self._fitted.to_bytes()}

    def _restore(self, state: State) -> None:
        Model.__init__(self, _core.Model(state["file"]))

    def _decoded(self, name: str, values: Array | list[str | None]) -> Array:
        if not isinstance(values, list) or name in ("set", "path"):
            return np.asarray(values)
        answers = [label and self._values.get(label, label) for label in values]
        # Beside an action such as "review", numbers would become text.
        return np.array(answers, object if len(set(map(type, answers))) > 1 else None)


def load(path: Place) -> Model:
    """Reads a model that `Model.save` or the command wrote."""
    return Model(_core.Model.load(Path(path)), file=paths(path))
