"""Every Python example in the docs runs. A page's blocks run in order, beside the files and variables that it names."""

import doctest
import re
import shutil

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from common import NETWORKS, PUBLIC, ROOT

import minrisk

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text())]
RNG = np.random.default_rng(0)


def for_export(photos):
    income, plan = RNG.normal(50_000, 9_000, 60), RNG.choice(["monthly", "yearly"], 60)
    loans = {"income": income, "plan": plan, "default": RNG.choice(["no", "yes"], 60)}
    minrisk.fit(loans, "default", model="lda", features="plain").model.export("loans.onnx")
    return {"np": np, "onnxruntime": onnxruntime}


def for_inputs(photos):
    shutil.copytree(photos / "dark", "new")
    shutil.copytree(NETWORKS / "dinov2", "dinov2")
    paths, rooms = sorted(photos.glob("*/*")), RNG.integers(1, 6, 24)
    return {"minrisk": minrisk, "paths": paths, "rooms": rooms, "prices": rooms + RNG.normal(size=24)}


def for_scale(photos):
    (photos.parent / "clicks").mkdir()
    age, seconds = RNG.normal(size=(2, 80))
    pd.DataFrame({"age": age, "seconds": seconds, "clicked": RNG.logistic(age) > 0}).to_parquet("clicks/1.parquet")
    return {}


SET_UP = {"export.md": for_export, "inputs.md": for_inputs, "scale.md": for_scale}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINRISK_CACHE", str(tmp_path / "cache"))
    shutil.copytree(ROOT / "examples", "examples")
    variables, text = SET_UP[page.name](photos) if page.name in SET_UP else {}, page.read_text()
    for block in BLOCK.finditer(text):
        # With the blank lines, a traceback gives the page's own line numbers.
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], page, "exec"), variables)


def test_the_examples_in_docstrings_run():
    runner = doctest.DocTestRunner()
    for name, value in PUBLIC.items():
        runner.run(doctest.DocTestParser().get_doctest(value.__doc__, dict(PUBLIC), name, None, 0))
    failed, tried = runner.summarize()
    assert failed == 0 < tried
