from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sluice

NUMBERS = {"delivery": 10, "password": 2, "refund": -1, "damage": 7}
CLEAR = ["Hello, I cannot sign in today. Thanks.", "Hi team, I was charged twice today. Any news?"]


def fit(X: Any, y: Any, **keys: Any) -> sluice.Classifier:
    return sluice.Classifier(model="linear", **keys).fit(X, y)


def test_integers_stay_integers_in_the_store_too(labelled: pd.DataFrame) -> None:
    fitted = fit(labelled["body"].tolist(), labelled["topic"].map(NUMBERS).tolist(), name="numbers")
    for model in fitted, sluice.load("numbers"):
        assert model.classes_.tolist() == [-1, 2, 7, 10]
        assert model.predict(CLEAR).tolist() == [2, -1]
        assert model.predict(CLEAR).dtype == np.int64
        assert model.classes_[model.predict_proba(CLEAR).argmax(axis=1)].tolist() == [2, -1]
        assert model.decide(CLEAR, top=1)["suggestions"].tolist() == [[2], [-1]]
    assert sluice.audit(fitted, CLEAR, [2, None])["predicted"].tolist() == [2, -1]


@pytest.mark.parametrize(
    ("convert", "expected"),
    [
        (lambda topics: (topics == "refund").to_numpy(), [False, True]),
        (lambda topics: topics.map(NUMBERS).where(np.arange(len(topics)) % 9 > 0), [2.0, -1.0]),
        (lambda topics: pl.Series(topics.map({"delivery": "007", "password": "a|b", "refund": "12", "damage": "NA"})), ["a|b", "12"]),
    ],
    ids=["booleans", "floats with blanks", "text that looks like other things"],
)
def test_labels_keep_their_type(labelled: pd.DataFrame, convert: Callable[[pd.Series], Any], expected: list[Any]) -> None:
    y = convert(labelled["topic"])
    model = fit(labelled["body"], y)
    assert [(type(label), label) for label in model.predict(CLEAR).tolist()] == [(type(label), label) for label in expected]
    assert model.decide(CLEAR, top=1)["suggestions"].tolist() == [[label] for label in expected]
    assert model.score(labelled["body"], y) > 0.85


def test_categories(labelled: pd.DataFrame) -> None:
    y = labelled["topic"].astype(pd.CategoricalDtype([*NUMBERS, "unused"], ordered=True))
    predicted = fit(labelled[["body"]], y).decide(CLEAR)["predicted"]
    assert predicted.dtype == y.dtype
    assert predicted.tolist() == ["password", "refund"]


def test_a_label_map_may_change_the_type(labelled: pd.DataFrame) -> None:
    assert fit(labelled["body"], labelled["topic"].map(NUMBERS), label_map={2: "login"}).predict(CLEAR).tolist() == ["login", "-1"]


def test_lists_of_tags(labelled: pd.DataFrame) -> None:
    tags = [{NUMBERS[topic], 99} if topic == "refund" else {NUMBERS[topic]} for topic in labelled["topic"]]
    model = fit(labelled["body"], tags)
    assert [sorted(row) for row in model.predict(CLEAR)] == [[2], [-1, 99]]
    assert model.decide(CLEAR)["predicted"].iloc[0] == [2]
    assert model.score(labelled["body"], tags) > 0.85


def test_a_matrix_of_tags(labelled: pd.DataFrame) -> None:
    topics = labelled["topic"]
    model = fit(labelled["body"], np.column_stack([topics == "refund", topics == "nothing", topics != "damage"]).astype(int))
    assert model.predict(CLEAR).tolist() == [[0, 0, 1], [1, 0, 1]]
    assert model.predict_proba(CLEAR).round().tolist() == [[0, 0, 1], [1, 0, 1]]


def test_a_cascade(labelled: pd.DataFrame) -> None:
    y = pd.DataFrame({"team": np.where(labelled["topic"] == "password", "accounts", "orders"), "code": labelled["topic"].map(NUMBERS)})
    model = fit(labelled["body"], y)
    assert model.predict(CLEAR).tolist() == [["accounts", 2], ["orders", -1]]
    assert model.score(labelled["body"], y) > 0.85
