"""The command's job: from a table to the predictor of lowest risk."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Unpack

from . import _calls, _core, _dask, _frames, _losses, _tables
from ._input import ArrayLike
from ._losses import Costs, GivenLoss, Loss
from ._model import TEXT_LABELS, Model
from ._outputs import Output, Place, paths
from ._parameters import NONE, SIZE, THREADS, one_of, whole
from ._results import Fit
from ._tables import Columns, Names, Read, Reading, Source, Table


class Search(NamedTuple):
    """The keywords of `fit`, as the job takes them."""

    targets: list[str]
    task: str | None
    loss: GivenLoss
    tabulate: Callable[[list[str]], GivenLoss] | None
    positive: str | None
    tags: str | None
    exposure: str | None
    increasing: list[str]
    decreasing: list[str]
    model: str
    plain_features: bool
    penalty: float | None
    neighbors: int | None
    weight: str | None
    counts: str | None
    split: str
    group: str | None
    time: str | None
    keep: list[str]
    text: list[str]
    test: Source | None
    seed: int
    memory: str | None
    time_limit: str | None
    held_out: bool
    reading: Read
    call: str


def fit(
    data: Table,
    target: Names | ArrayLike = (),
    *,
    task: Literal["classification", "regression"] | None = None,
    loss: Loss | None = None,
    costs: Costs = None,
    positive: object = None,
    tags: str | None = None,
    exposure: str | int | None = None,
    model: str = "auto",
    features: Literal["auto", "plain"] = "auto",
    penalty: float | None = None,
    neighbors: int | None = None,
    increasing: Names = (),
    decreasing: Names = (),
    ignore: Names = (),
    keep: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    text: Names = (),
    weight: str | int | None = None,
    count: str | int | None = None,
    split: Literal["auto", "random"] = "auto",
    group: str | int | None = None,
    time: str | int | None = None,
    test: Table = None,
    report: Place | None = None,
    held_out: Place | None = None,
    time_limit: float | str | None = None,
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
    target : the column to predict, or several. A column is a name, a position from 1, or "last". It may also be
        the values themselves, one for each row of a table in memory: `fit(X, y)`.
    task : inferred unless given.
    loss : "zero-one", "log", "balanced", "squared", "absolute", "pinball:Q", "percentage", "poisson", "gamma",
        "tweedie:P", or a function of the truth and the answer. One of numbers is fastest if it also takes arrays.
    costs : a dict `{truth: {action: cost}}`, a pandas frame with the truths as its index, or the path of a cost file.
        A cost may name a column or a multiple of one, such as "0.6*amount".
    positive : of two classes, the one that rankings look for. The default is the rarer.
    tags : what parts the tags in a cell of the target. Several targets of 0 and 1 are tags without it.
    exposure : the column in step with which the target grows, such as the years that a policy ran.
    model, features, penalty, neighbors : narrow the search; what is left open is tuned.
    increasing, decreasing : columns with which the answer, or the positive class's probability, never falls or rises.
    ignore, keep, categorical : columns to leave out, to use though they look like identifiers, and to take as labels.
    numeric : columns whose digits are amounts, though they look like codes or times.
    text : columns to take as free text, though they look like categories.
    weight, group, time : the columns of the rows' weights, of groups that no split parts, and of their order in time.
        For files, `group` may be a regular expression on their names.
    count : the column that says for how many independent rows each stands, in a table of counts.
    split : "auto" finds copies, dates and shared customers or the like, and splits by them. "random" does not.
    report : a path at which to write the page that a notebook shows for the result.
    held_out : a path at which to write, as CSV, each tested row's answer by a fit that had not seen it.
    time_limit : seconds, or such as "5m". The fit ends within it, and a long one buys more search.
    memory : such as "4GB". Past it, the rows of a file wait on disk and the search runs on a sample.
    seed, threads : the random splits, and the most threads. The result does not depend on the threads.
    header, missing, not_missing, separator, decimal, dates, sheet : how to read the tables, where not inferred.
    files : the folder in which a column's paths start.
    encoder : "minilm", "dinov2", "whisper", a name on the Hugging Face hub or a folder, or one for each medium.
    """
    call = _calls.typed("minrisk.fit", fit, locals())
    inputs = paths(data, test, costs)
    page = None if report is None else Output(report, inputs)
    answers = None if held_out is None else Output(held_out, [*inputs, *paths(report)])
    one_of("auto", "plain").check("features", features)
    one_of("auto", "random").check("split", split)
    (NONE | SIZE).check("penalty", penalty)
    (NONE | whole(1)).check("neighbors", neighbors)
    whole(0).check("seed", seed)
    THREADS.check("threads", threads)
    if _tables.are_values(target, data):
        data = Columns.of(data)
        target = data.add(target)
    targets = _tables.names(target)
    is_lazy = _dask.is_dask(data)
    if is_lazy and not hasattr(data, "columns"):
        raise TypeError("the data may be a Dask frame, but no other Dask collection; pass data.to_dask_dataframe()")
    typed = _dask.example(data) if is_lazy else data
    if hasattr(typed, "shape") and len(typed.shape) == 2 and len(targets) > typed.shape[1]:
        raise ValueError(f"`target` must name columns, or have a value for each row in memory, but has {len(targets)}")
    are_text = len(targets) == 1 and _tables.holds_text(typed, targets[0])

    def tabulate(labels: list[str]) -> GivenLoss:
        return _losses.given(loss, None, _losses.values_of(labels, are_text=are_text))

    search = Search(
        targets=targets,
        task=task,
        loss=_losses.given(loss, costs, {}),
        tabulate=tabulate if callable(loss) else None,
        positive=None if positive is None else str(positive),
        tags=tags,
        exposure=_tables.name(exposure),
        increasing=_tables.names(increasing),
        decreasing=_tables.names(decreasing),
        model=model,
        plain_features=features == "plain",
        penalty=penalty,
        neighbors=neighbors,
        weight=_tables.name(weight),
        counts=_tables.name(count),
        split=split,
        group=_tables.name(group),
        time=_tables.name(time),
        keep=_tables.names(keep),
        text=_tables.names(text),
        test=None if test is None else _tables.source(test),
        seed=seed,
        memory=_tables.name(memory),
        time_limit=None if time_limit is None else str(time_limit),
        held_out=answers is not None,
        reading=_tables.read(reading, ignore, _tables.names(categorical) + _tables.categories(typed), numeric),
        call=call,
    )
    fitted, found, csv = (
        _frames.fit(data, search, threads) if is_lazy else _core.fit(_tables.source(data), search, threads)
    )
    if answers and csv:
        answers.write(csv)
    result = Fit(found)
    result.model = Model(fitted.with_note(TEXT_LABELS, "") if are_text else fitted, inputs)
    result._finish(page)
    return result
