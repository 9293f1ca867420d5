"""The public names. A line of surface.txt is taken out only with an upgrade step in the changelog.

`python python/tests/test_surface.py > python/tests/surface.txt` writes it.
"""

import inspect
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from common import CLASSES, PUBLIC, small

import minrisk as mr

RNG = np.random.default_rng(0)
Y = np.arange(60) % 3
FRAME = pd.DataFrame(RNG.poisson(3 + Y[:, None], (60, 2)).astype(float), columns=["a", "b"])


def signature(function):
    """Without annotations, and with the keywords that `**reading` stands for."""
    parameters = []
    for one in inspect.signature(function).parameters.values():
        if one.name == "reading":
            keys = get_args(one.annotation)[0].__annotations__
            parameters += [inspect.Parameter(key, one.KEYWORD_ONLY, default=...) for key in keys]
        else:
            parameters.append(one.replace(annotation=one.empty))
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def members(name, instances):
    """A line for each base from elsewhere, each method, and each attribute that is no parameter."""
    cls = PUBLIC[name]
    ours = [base for base in cls.__mro__ if base.__module__.startswith("minrisk")]
    theirs = {base.__name__ for own in ours for base in own.__bases__ if base not in [*ours, object]}
    yield from (f"{name} is a {base}" for base in sorted(theirs))
    parameters = instances[0].get_params() if cls in CLASSES else {}
    for member in sorted({key for owner in [*ours, *instances] for key in vars(owner)} - set(parameters)):
        if not member.startswith("_"):
            value = getattr(instances[0], member, None)
            yield f"{name}.{member}{signature(value) if inspect.isroutine(value) else ''}"


def surface():
    tables = [FRAME.assign(y=Y.astype(str)), FRAME.assign(y=RNG.normal(size=60))]
    fits = [mr.fit(table, "y", model="knn", features="plain", test=table) for table in tables]
    made = {cls: [small(cls).fit(FRAME, Y + 1)] for cls in CLASSES} | {
        mr.RidgeCV: [mr.RidgeCV(store_cv_results=True).fit(FRAME, Y)],
        mr.Drift: [fits[0].model.drift(FRAME)],
        mr.Evaluation: [fit.model.evaluate(table, against=fit.model) for fit, table in zip(fits, tables, strict=True)],
        mr.Figures: [fits[0].risk],
        mr.Fit: fits,
        mr.Inspection: [fit.model.inspect() for fit in fits],
        mr.Model: [fit.model for fit in fits],
        mr.Sample: [mr.simulate("two-gaussians", 2)],
    }
    for name, value in PUBLIC.items():
        # Only estimators are made by their users.
        yield name + (signature(value) if value in CLASSES or inspect.isfunction(value) else "")
        if inspect.isclass(value):
            yield from members(name, made[value])


def test_the_public_surface_is_the_snapshot():
    assert list(surface()) == Path(__file__).with_name("surface.txt").read_text().splitlines()


def test_the_package_shows_no_other_name():
    assert dir(mr) == sorted(mr.__all__)
    assert {name for name in vars(mr) if not name.startswith("_")} == set(mr.__all__) - {"__version__"}


def test_the_command_does_not_wait_for_scikit_learn():
    script = "import sys, minrisk.__main__; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


if __name__ == "__main__":
    print(*surface(), sep="\n")
