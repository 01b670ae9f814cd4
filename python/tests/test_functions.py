import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sluice


def test_anonymize_changes_only_the_text() -> None:
    frame = pd.DataFrame(
        {
            "body": ["Write to ana.lima@example.com", None, "fine"],
            "channel": pd.Categorical(["chat", "email", "chat"]),
            "waited": pd.to_timedelta([1, 2, 3], unit="s"),
            7: [1, "mixed", {"a": 1}],
        },
        index=[5, 5, 2],
    )
    before = frame.copy()
    result = sluice.anonymize(frame, text="body")
    pd.testing.assert_frame_equal(result, before.assign(body=["Write to <EMAIL>", None, "fine"]))
    pd.testing.assert_frame_equal(frame, before)
    assert sluice.result_of(result)["rows_changed"] == 1
    with pytest.raises(sluice.InputError, match="no job made this table"):
        sluice.result_of(result.head(1))


def test_every_kind_of_table(tmp_path: Path) -> None:
    rows, expected = {"n": [1], "body": ["ana.lima@example.com"]}, {"n": [1], "body": ["<EMAIL>"]}
    assert sluice.anonymize(pl.DataFrame(rows), text="body").to_dict(as_series=False) == expected
    assert sluice.anonymize(pa.table(rows), text="body").to_pydict() == expected
    assert sluice.anonymize(rows["body"]).to_dict("list") == {"text": ["<EMAIL>"]}
    pd.DataFrame(rows).to_parquet(tmp_path / "rows.parquet")
    assert sluice.anonymize(tmp_path / "rows.parquet", text="body").to_dict("list") == expected
    assert sluice.anonymize(["order 😀 x"], anonymize={"deny": {"order"}}).iloc[0, 0] == "<REDACTED> 😀 x"


def test_standard_streams_are_refused() -> None:
    with pytest.raises(sluice.InputError, match="no standard input"):
        sluice.anonymize("-", text="body")


def test_discover_leaves_no_raw_text_on_disk(labelled: pd.DataFrame, empty_home: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    topics = sluice.discover(labelled, text="body", encoder=None, topics=4)
    sluice.Classifier(text="body", model="linear", name="private").fit(labelled, "topic")

    assert topics.index.equals(labelled.index)
    assert topics.columns.tolist() == ["body", "channel", "input_topic", "topic", "topic_name"]
    result = sluice.result_of(topics)
    assert set(topics["topic"]) - {""} == set(result.tables["codebook"]["code"])
    assert "</html>" in result.html
    assert labelled["body"].str.contains("ana.lima").any()
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"ana.lima" in path.read_bytes()] == []


def test_audit_and_evaluate(routing: sluice.Classifier, new: pd.DataFrame) -> None:
    wrong = new.index[new["body"].str.contains("charged twice")][0]
    labels = new["topic"].where(new.index != wrong, "password")
    assert sluice.audit("routing", new.assign(topic=labels)).loc[wrong, "finding"] == "suspect"
    result = sluice.evaluate(routing, new.drop(columns="topic"), labels)
    assert result["model"] == "routing@1"
    assert result["metrics"]["accuracy"] == pytest.approx(np.mean(routing.predict(new) == labels))


def test_evaluate_against_another_model(routing: sluice.Classifier, labelled: pd.DataFrame, new: pd.DataFrame) -> None:
    other = sluice.Classifier(text="body", model="linear").fit(labelled, labelled["topic"].replace({"refund": "damage", "damage": "refund"}))
    result = sluice.evaluate(routing, new, against=other, by="channel")
    assert set(result["by"]["channel"]) == {"chat", "email"}
    assert set(result.tables["differences"]["body"]) >= set(new["body"][routing.predict(new) != other.predict(new)]) != set()


def test_aggregate() -> None:
    answers = pd.DataFrame([(item, worker, item % 2 == 0) for item in range(6) for worker in "abc"], columns=["item", "worker", "label"])
    labels = sluice.aggregate(answers, task="item", gold=pd.DataFrame({"item": [0], "label": [True]}))
    assert dict(zip(labels["task"], labels["label"], strict=True)) == {item: item % 2 == 0 for item in range(6)}


def test_gates() -> None:
    draw = np.random.default_rng(1)
    north = np.arange(300) % 2
    bookings = pd.DataFrame(
        {
            "lat": 1.3 + north * 0.002 + draw.normal(0, 5e-5, 300),
            "lon": 103.8 + draw.normal(0, 5e-5, 300),
            "note": np.where(north, "north lobby", "taxi stand"),
        },
        index=range(1000, 1300),
    )
    gates = sluice.gates(bookings, lat="lat", lon="lon", note="note")
    assert sorted(gates["name"].str.lower()) == ["north lobby", "taxi stand"]
    assert sluice.result_of(gates).tables["bookings"].index.equals(bookings.index)


def test_impact() -> None:
    draw = np.random.default_rng(1)
    agent, used = draw.integers(20, size=2000), draw.integers(2, size=2000)
    rows = pl.DataFrame({"agent": agent, "used": used, "score": 3 + 0.5 * used + draw.normal(size=20)[agent] + draw.normal(0, 0.3, 2000)})
    effects = sluice.impact(rows, outcome="score", treatment="used", agent="agent")
    assert effects.filter(by="overall")["effect"].item() == pytest.approx(0.5, abs=0.05)
    assert set(sluice.result_of(effects).tables) == {"fixed", "variances", "modes"}


def test_entities() -> None:
    cities = ["Oslo", "Lima", "Quito", "Accra", "Hanoi"]
    support = pd.DataFrame({"text": [f"fly to {city} today" for city in cities], "spans": [[(7, 7 + len(city), "city")] for city in cities]})
    assert sluice.entities.teach(support=support, name="cities", encoder=None)["model"] == "cities@1"
    tagged = sluice.entities.tag("cities", pd.Series(["fly to Lima today"], index=["a"]))
    assert [(span["start"], span["end"], span["label"]) for span in tagged.loc["a", "spans"]] == [(7, 11, "city")]
    assert sluice.entities.train([support] * 4, name="base", encoder=None, epochs=1)["model"] == "base@1"


def test_encode(monkeypatch: pytest.MonkeyPatch) -> None:
    if os.environ.get("CI") != "true":
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    try:
        encoded = sluice.encode(["my parcel is late", "the delivery is delayed", "reset my password"])
    except sluice.SluiceError as error:
        if "HF_HUB_OFFLINE" not in str(error) or os.environ.get("CI") == "true":
            raise
        pytest.skip("the encoder is not in the cache; CI=true downloads it")
    vectors = np.stack(encoded["embedding"])
    assert vectors.dtype == np.float32
    assert vectors[0] @ vectors[0] == pytest.approx(1, abs=1e-3)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]


def test_run(routing: sluice.Classifier, new: pd.DataFrame, tmp_path: Path) -> None:
    (tmp_path / "job.yaml").write_text("kind: predict\nmodel: routing\ndata: missing.csv\nout: scored.csv\n")
    assert sluice.run(tmp_path / "job.yaml", data=new)["rows"] == len(new)
    assert pd.read_csv(tmp_path / "scored.csv")["predicted"].tolist() == routing.predict(new).tolist()
    result = sluice.run({"kind": "calibrate", "model": routing, "data": new, "name": "calibrated"}, precision=0.9)
    assert result["model"] == sluice.load("calibrated").version_
    assert "<iframe" in result._repr_html_()
    with pytest.raises(sluice.InputError, match='did you mean "train"'):
        sluice.run({"kind": "trian"})
