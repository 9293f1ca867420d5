"""Texts and files through `minrisk.fit`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import NETWORKS

import minrisk


def sentences(rows):
    random = np.random.default_rng(0)
    pets = np.array(["cat", "dog"] * (rows // 2))
    words = ["the", "sat", "ran", ",", "unseen", "a", "blue"]
    return {"says": [" ".join([*random.choice(words, 7), pet]) for pet in pets], "pet": pets}


@pytest.mark.parametrize("encoder", [None, NETWORKS / "bert"])
def test_a_column_of_texts(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("MINRISK_CACHE", str(tmp_path))
    data = sentences(80)
    model = pickle.loads(pickle.dumps(minrisk.fit(data, "pet", encoder=encoder).model))
    assert list(model.predict(pd.DataFrame(data))) == list(data["pet"])
    assert (tmp_path / "embeddings").exists() == (encoder is not None)


def test_texts_on_dask():
    import dask.dataframe as dd

    frame = dd.from_pandas(pd.DataFrame(sentences(200)), npartitions=3)
    model = minrisk.fit(frame, "pet").model
    assert list(model.predict({"says": ["a blue dog", "the cat sat"]})) == ["dog", "cat"]


def test_a_folder_is_answered_with_its_paths(photos):
    answers = minrisk.fit(photos).model.predict(photos / "light")
    assert list(answers) == ["path", "prediction"]
    assert (answers["path"][0], set(answers["prediction"])) == (str(photos / "light/1.pgm"), {"light"})


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_damaged_file_keeps_its_row(photos, frame):
    paths = sorted(photos.glob("*/*"))
    model = minrisk.fit({"photo": paths, "shade": [path.parent.name for path in paths]}, "shade").model
    with pytest.warns(UserWarning, match="gone.pgm|1 of 2 rows"):
        answers = model.predict(frame({"photo": ["gone.pgm", "dark/0.pgm"]}), proba=True, files=photos)
    assert list(pd.isna(list(answers["prediction"]))) == list(np.isnan(list(answers["p_dark"]))) == [True, False]
