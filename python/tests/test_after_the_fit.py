"""One row as a dict, reasons, subgroups, other tools' answers and drift."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import PENGUINS
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import minrisk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME = pd.read_csv(PENGUINS)
WHOLE = FRAME.dropna().reset_index(drop=True)
SIZES = ["bill_depth_mm", "bill_length_mm"]


@pytest.fixture(scope="module")
def species():
    return minrisk.fit(FRAME, "species", model="lda").model


@pytest.mark.parametrize(("target", "name"), [("species", "logistic"), ("body_mass_g", "boosting"), ("sex", "knn")])
def test_a_dict_gets_the_answer_of_its_row_without_a_table(target, name):
    model = minrisk.fit(FRAME, target, model=name).model
    records, proba = FRAME.to_dict("records"), bool(model.classes)
    assert all(model._fitted.predict_record(record, proba) for record in records)
    assert [model.predict(record) for record in records] == pytest.approx(model.predict(FRAME).tolist())
    for asked in {"proba": proba, "coverage": 0.8}, {"proba": proba, "carry": "year", "explain": 2}:
        expected = model.predict(FRAME[:5], **asked).to_dict("records")
        assert [model.predict(record, **asked) for record in records[:5]] == [pytest.approx(row) for row in expected]


def test_a_dict_is_read_by_the_rules_of_its_training_table():
    random, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=200)
    frame = pd.DataFrame({"day": days, "paid": random.random(200) < 0.5, "zip": random.choice(["01234", "77"], 200)})
    frame["rate"], frame["price"] = [f"{at % 9}%" for at in range(200)], [f"{at % 7},5" for at in range(200)]
    frame["y"] = np.arange(200) % 9 + np.arange(200) % 7 + 3 * frame.paid + (frame.zip == "77") + np.arange(200) / 50
    model = minrisk.fit(frame, "y", model="ridge", features="plain").model
    usual = {"day": "2024-03-01", "paid": True, "zip": "77", "rate": "3%", "price": 2.5}
    others = [
        {"day": datetime.date(2024, 3, 1)},
        {"day": np.datetime64("2024-03-01", "ns")},
        {"day": pd.Timestamp("2024-03-01"), "paid": np.True_, "price": np.float32(2.5)},
        {"paid": "true", "zip": 77},
        {"rate": 0.03, "price": "2,5", "unused": object()},
    ]
    expected = model.predict(pd.DataFrame([usual]))[0]
    assert [model.predict(usual | other) for other in others] == pytest.approx([expected] * len(others))
    missing = [model.predict(usual | {"price": none, "zip": none}) for none in (None, np.nan, pd.NA, "NA", "")]
    assert missing == pytest.approx([missing[0]] * 5) != [expected] * 5


def test_a_strange_dict_gets_the_warnings_and_errors_of_a_table(species):
    record = WHOLE.iloc[0].to_dict()
    with pytest.warns(UserWarning, match="'Atlantis' did not occur"):
        assert species.predict(record | {"island": "Atlantis"}) == "Adelie"
    with pytest.warns(UserWarning, match="far outside"):
        species.predict(record | {"body_mass_g": 3.7e6})
    with pytest.raises(ValueError, match="column 'year': 'soon' is not a number"):
        species.predict(record | {"year": "soon"})
    with pytest.raises(ValueError, match="no column 'year'"):
        species.predict({name: value for name, value in record.items() if name != "year"})


@pytest.mark.parametrize("kind", [lambda frame: frame, lambda frame: pl.DataFrame(frame.to_dict("list"))])
def test_reasons_add_up_and_carried_columns_keep_their_types(species, kind):
    rows = WHOLE[::40].assign(id=lambda frame: 2**60 + frame.index)
    found = species.predict(kind(rows), proba=True, explain=7, carry=["id", "island"])
    assert list(found.columns[:3]) == ["id", "island", "prediction"]
    assert found["id"].to_list() == rows.id.to_list()
    likeliest = np.max([found[f"p_{label}"] for label in species.classes], axis=0)
    assert np.sum([found[name] for name in ["usual", *(f"effect_{k}" for k in range(1, 8))]], axis=0) == pytest.approx(
        likeliest
    )
    with pytest.raises(ValueError, match="'explain' must be"):
        species.predict(rows, explain=0)


def test_a_model_is_compared_with_an_estimator_an_array_or_a_column(tmp_path):
    model = minrisk.fit(WHOLE, "sex", model="lda").model
    theirs = LogisticRegression().fit(WHOLE[SIZES], WHOLE.sex)
    answers = theirs.predict(WHOLE[SIZES])
    WHOLE.to_csv(tmp_path / "rows.csv", index=False)
    found = [
        model.evaluate(WHOLE, against=theirs),
        model.evaluate(WHOLE, against=answers),
        model.evaluate(tmp_path / "rows.csv", against=list(answers)),
        model.evaluate(WHOLE.assign(old=answers), against_column="old"),
    ]
    assert all(one.against == found[0].against for one in found)
    assert found[0].against.risk.estimate == pytest.approx(np.mean(answers != WHOLE.sex))
    expected = log_loss(WHOLE.sex, theirs.predict_proba(WHOLE[SIZES]))
    assert model.evaluate(WHOLE, against=theirs, loss="log").against.risk.estimate == pytest.approx(expected)
    for wrong in answers[1:], [*answers, "male"]:
        with pytest.raises(ValueError, match=f"{len(wrong)} other answers for 333 rows"):
            model.evaluate(WHOLE, against=wrong)
    with pytest.raises(TypeError, match="needs the data as a frame"):
        model.evaluate(tmp_path / "rows.csv", against=theirs)


def test_rows_without_a_target_keep_the_other_answers_in_step():
    model, mass = minrisk.fit(FRAME, "body_mass_g", model="ridge", features="plain").model, FRAME.body_mass_g
    assert model.evaluate(FRAME, against=mass + 3).against.risk.estimate == pytest.approx(9)
    constant = DummyRegressor().fit(WHOLE[SIZES], WHOLE.body_mass_g)
    found = model.evaluate(WHOLE, against=constant, by="sex")
    assert found.against.risk.estimate == pytest.approx(WHOLE.body_mass_g.var(ddof=0))
    expected = ((model.predict(WHOLE) - WHOLE.body_mass_g) ** 2).groupby(WHOLE.sex).mean()
    assert {of.value: of.risk.estimate for of in found.by} == pytest.approx(expected.to_dict())


def test_drift(species):
    assert not species.drift(FRAME).moved
    found = pickle.loads(
        pickle.dumps(species.drift(FRAME.drop(columns="species").assign(body_mass_g=FRAME.body_mass_g / 2)))
    )
    assert isinstance(found, minrisk.Drift)
    assert [of.column for of in found.columns if of.moved] == ["body_mass_g"]
    assert [of.column for of in found.columns] == [of.column for of in species.inspect().importance]
    assert "one column has moved since training: 'body_mass_g'" in str(found)


def test_pictures_are_one_column_for_reasons_and_for_drift(photos):
    model = minrisk.fit(photos, model="logistic").model
    found = model.predict(photos, proba=True, explain=3)
    assert found["usual"] + found["effect_1"] == pytest.approx(found[f"p_{found['explained'][0]}"])
    assert "reason_2" not in found
    assert not model.drift(photos).moved
    for at, path in enumerate(photos.glob("*/*")):
        path.write_bytes(b"P5 9 9 255 " + bytes([0, 255, at] * 27))
    assert model.drift(photos).columns[0].moved
