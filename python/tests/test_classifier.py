import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

import sluice


def test_decide_agrees_with_the_command(routing: sluice.Classifier, new: pd.DataFrame, command: Callable[..., Any], tmp_path: Path) -> None:
    new.to_parquet(tmp_path / "new.parquet", index=False)
    command("predict", "routing", tmp_path / "new.parquet", "--out", tmp_path / "out.parquet", "--scores", "--top", "2")
    expected = pd.read_parquet(tmp_path / "out.parquet").drop(columns=new.columns).set_index(new.index)
    expected["suggestions"] = expected["suggestions"].str.split("|")

    pd.testing.assert_frame_equal(routing.decide(new, scores=True, top=2), expected)
    assert set(expected["decision"]) == {"auto", "review"}
    assert list(routing.predict(new)) == list(expected["predicted"])
    np.testing.assert_allclose(routing.predict_proba(new), expected[[f"score_{label}" for label in routing.classes_]], atol=1e-6)
    assert routing.score(new, new["topic"]) > 0.85


def test_rows_keep_their_index_and_order(routing: sluice.Classifier, new: pd.DataFrame) -> None:
    many = pd.concat([new] * 40).set_index("channel", append=True, drop=False)
    decided = routing.decide(many)
    assert decided.index.equals(many.index)
    assert decided["suggestions"].tolist()[-50:] == routing.decide(new.tail(50))["suggestions"].tolist()
    assert decided["confidence"].tolist() == routing.decide(new)["confidence"].tolist() * 40


def test_odd_rows(routing: sluice.Classifier) -> None:
    odd = pd.DataFrame({"Body": [np.nan, None, "", 12, "half \ud83d a pair"], "channel": "chat", 3: [object()] * 5}, dtype=object)
    assert routing.decide(odd)["decision"].tolist()[:4] == ["review"] * 4
    assert routing.decide(odd.iloc[:0]).shape == (0, routing.decide(odd).shape[1])
    assert routing.predict_proba(odd.iloc[:0]).shape == (0, 4)
    assert routing.predict([]).shape == (0,)
    assert routing.predict({"body": "I cannot sign in", "channel": "chat"}).tolist() == ["password"]


def test_results_come_in_the_library_of_the_input(routing: sluice.Classifier, new: pd.DataFrame) -> None:
    expected = routing.decide(new).to_dict("list")
    polars = pl.from_pandas(new).with_columns(pl.col("channel").cast(pl.Categorical))
    assert routing.decide(polars).to_dict(as_series=False) == expected
    assert routing.decide(polars.lazy()).to_dict(as_series=False) == expected
    assert routing.decide(pa.Table.from_pandas(new)).to_pydict() == expected
    assert routing.decide(new.to_dict("records")).to_dict("list") == expected


def test_numbers_and_explanations(labelled: pd.DataFrame) -> None:
    rows = labelled.assign(amount=np.where(labelled["topic"] == "refund", np.arange(len(labelled)), np.nan))
    sluice.Classifier(text="body", number="amount", model="linear", name="amounts").fit(rows, "topic")
    model = sluice.load("amounts")
    decided = model.decide([("I was charged twice, says ana.lima@example.com", 25.0)], explain=True).iloc[0]
    assert model.number == ["amount"]
    assert decided[["predicted", "read_as"]].tolist() == ["refund", "I was charged twice, says <EMAIL>"]


def test_rules_read_other_columns(routing: sluice.Classifier, new: pd.DataFrame, tmp_path: Path) -> None:
    rules = tmp_path / "rules.yaml"
    rules.write_text("priorities: [normal]\ndefault: {priority: normal, queue: rest}\nrules:\n  - when: number('spend') > 100\n    queue: large\n")
    decided = routing.decide(new.assign(spend=range(len(new))), rules=rules)
    assert decided["queue"].tolist() == ["rest"] * 101 + ["large"] * 49


def test_errors_are_sluices_own_and_leave_the_model_working(routing: sluice.Classifier, new: pd.DataFrame) -> None:
    with pytest.raises(sluice.InputError, match='the data frame has no column "body"') as raised:
        routing.predict(new.drop(columns="body"))
    assert "rename" in raised.value.next_step
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    with pytest.raises(ValueError, match='did you mean "top"'):
        routing.decide(new, tpo=2)
    with pytest.raises(ValueError, match="list of texts"):
        routing.predict("one text")
    assert len(routing.predict(new)) == len(new)


def test_bad_fits(labelled: pd.DataFrame) -> None:
    with pytest.raises(sluice.InputError, match="precision"):
        sluice.Classifier(text="body", precision=96).fit(labelled, "topic")
    with pytest.raises(sluice.InputError, match="600 rows, and y has 2"):
        sluice.Classifier(text="body").fit(labelled, ["a", "b"])
    with pytest.raises(sluice.InputError, match="no text column"):
        sluice.Classifier().fit(labelled, labelled["topic"])
    with pytest.raises(sluice.InputError, match="routing-2"):
        sluice.load("routing-2")
    with pytest.raises(NotFittedError):
        sluice.Classifier().predict(["text"])


def test_cross_validation_leaves_the_store_alone(routing: sluice.Classifier, labelled: pd.DataFrame, home: Path) -> None:
    def stored() -> set[Path]:
        return {*(home / "store").rglob("*"), *(home / "scratch").rglob("*")}

    before = stored()
    assert is_classifier(routing)
    assert clone(routing).get_params() == routing.get_params()
    scores = cross_validate(routing, labelled, labelled["topic"], cv=2, scoring=["accuracy", "neg_log_loss"], error_score="raise")
    assert min(scores["test_accuracy"]) > 0.85
    assert min(scores["test_neg_log_loss"]) > -0.5
    assert stored() == before
    assert sluice.load("routing").version_ == "routing@1"


def test_an_unnamed_fit_claims_no_promotion(labelled: pd.DataFrame) -> None:
    result = sluice.Classifier(text="body", model="linear").fit(labelled, "topic").result_
    assert result is not None and result.html is not None
    assert "Not registered" in result.html
    assert "Promoted" not in result.html


def test_a_pipeline_in_parallel(labelled: pd.DataFrame) -> None:
    pipeline = make_pipeline(ColumnTransformer([("body", "passthrough", ["body"])]), sluice.Classifier(model="linear"))
    assert min(cross_val_score(pipeline, labelled, labelled["topic"], cv=2, n_jobs=2, error_score="raise")) > 0.85


def test_a_pickle_needs_no_store(routing: sluice.Classifier, new: pd.DataFrame, empty_home: Path) -> None:
    script = "import pickle, sys; model, rows = pickle.load(sys.stdin.buffer); pickle.dump(model.decide(rows), sys.stdout.buffer)"
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps((routing, new)), capture_output=True, check=True)
    pd.testing.assert_frame_equal(pickle.loads(done.stdout), routing.decide(new))
    assert done.stderr == b""
    assert not empty_home.exists()


def test_load_and_save(routing: sluice.Classifier, new: pd.DataFrame, tmp_path: Path) -> None:
    loaded = sluice.load("routing")
    pd.testing.assert_frame_equal(loaded.decide(new), routing.decide(new))
    assert (loaded.name, loaded.text, loaded.option) == (None, ["body"], ["channel"])
    assert "routing@1" in loaded._repr_mimebundle_()["text/html"]
    loaded.save(tmp_path / "copy.sluice")
    np.testing.assert_array_equal(sluice.load(tmp_path / "copy.sluice").predict_proba(new), routing.predict_proba(new))


def test_an_unnamed_fit_starts_from_a_registered_model(labelled: pd.DataFrame, new: pd.DataFrame) -> None:
    network = sluice.Classifier(text="body", model="cnn", epochs=2, name="network").fit(labelled, "topic")
    tuned = sluice.Classifier(text="body", model="cnn", epochs=1, from_="network").fit(labelled, "topic", test=new)
    assert tuned.result_["test"]["rows"] == len(new)
    assert clone(sluice.Classifier(text="body", model="cnn", epochs=1, from_=tuned)).fit(labelled, "topic").version_ == "unnamed@1"
    assert sluice.load("network").version_ == network.version_


def test_a_codebook_alone() -> None:
    codebook = pd.DataFrame({"code": ["refund", "password"], "description": ["refund my money", "reset my password"]})
    model = sluice.Classifier(codebook=codebook, encoder=None, model="linear").fit()
    assert model.decide(["please refund me"]).loc[0, ["predicted", "decision"]].tolist() == ["refund", "review"]
