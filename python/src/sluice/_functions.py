"""Sluice's other jobs, as functions. Each takes a frame, a file or `clickhouse:...`, and its job's keys."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import pyarrow as pa

from ._classifier import Classifier, load
from ._jobs import as_list, run_for_result, run_for_table
from ._keys import DEFAULTS, AggregateKeys, AnonymizeKeys, AuditKeys, DiscoverKeys, EncodeKeys, EvaluateKeys, GatesKeys, ImpactKeys
from ._labels import can_hold, from_text, label_type
from ._overloads import on_model_and_table, on_table
from ._process import MEMORY
from ._reference import takes_keys_of
from ._result import Result
from ._tables import Input, is_location, to_column

if TYPE_CHECKING:
    from ._types import Location, ModelLike, Table, TableLike, Values


def _run_on_text(kind: str, data: Any, keys: dict[str, Any]) -> Table:
    """A table of one column needs no `text`."""
    if not is_location(data):
        data = Input.of(data, as_list(keys.get("text")))
        if len(data.names) == 1 and keys.get("text") is None and keys.get("personal") is None:
            keys["text"] = data.names
    return run_for_table(kind, data, keys)


@on_table
@takes_keys_of("anonymize")
def anonymize(data: TableLike, **keys: Unpack[AnonymizeKeys]) -> Table:
    """Returns the table with the personal data in its `text` columns replaced."""
    return _run_on_text("anonymize", data, {**keys})


@on_table
@takes_keys_of("encode")
def encode(data: TableLike, **keys: Unpack[EncodeKeys]) -> Table:
    """Returns the table with `embedding`: the vector of each row's text, of unit length."""
    return _run_on_text("encode", data, {**keys})


@on_table
@takes_keys_of("discover")
def discover(data: TableLike, **keys: Unpack[DiscoverKeys]) -> Table:
    """Returns the table with each row's `topic` and `topic_name`. The draft codebook is `result_of(table).tables["codebook"]`."""
    return _run_on_text("discover", data, {**keys, "codebook_out": keys.get("codebook_out") or MEMORY + "codebook"})


@on_table
@takes_keys_of("gates")
def gates(data: TableLike, **keys: Unpack[GatesKeys]) -> Table:
    """Returns the pickup gates in a table of bookings. Each booking with its gate is in `result_of(table).tables["bookings"]`."""
    return run_for_table("gates", data, {**keys, "bookings": keys.get("bookings") or MEMORY + "bookings"})


@on_table
@takes_keys_of("impact")
def impact(data: TableLike, **keys: Unpack[ImpactKeys]) -> Table:
    """Returns a feature's savings or effect, overall and by group. `result_of(table).tables` has `fixed`, `variances` and `modes`."""
    return run_for_table("impact", data, keys)


@on_table
@takes_keys_of("aggregate")
def aggregate(data: TableLike, **keys: Unpack[AggregateKeys]) -> Table:
    """Returns one label for each task, from a crowd's answers. Tasks and labels keep their types."""
    if is_location(data):
        return run_for_table("aggregate", data, keys)
    answers, named = Input.of(data), {**DEFAULTS["aggregate"], **keys}

    def retype(table: pa.Table) -> pa.Table:
        for key in "task", "label":
            if named[key] in answers.names:
                to = label_type(to_column(answers.column(answers.names.index(named[key]))).type)
                if can_hold(table[key], to):
                    table = table.set_column(table.column_names.index(key), key, from_text(table[key], to))
        return table

    return run_for_table("aggregate", answers, keys, retype)


def _fitted(model: ModelLike) -> Classifier:
    return model if isinstance(model, Classifier) else load(model)


@on_model_and_table
@takes_keys_of("audit")
def audit(model: ModelLike, data: TableLike, y: Values | Table | None = None, **keys: Unpack[AuditKeys]) -> Table:
    """Returns the table with `predicted`, `confidence` and `finding`, which marks wrong and missing labels.

    The labels are y, or else in the table's column that the model was trained on.
    """
    classifier = _fitted(model)
    return run_for_table("audit", classifier._labelled(data, y), {**keys, "model": classifier}, classifier._restore_labels)


@takes_keys_of("evaluate")
def evaluate(model: ModelLike, data: TableLike, y: Values | Table | None = None, **keys: Unpack[EvaluateKeys]) -> Result:
    """Measures a model on labelled rows. The labels are y, or else in the table's column that the model was trained on.

    With `against`, the result's `tables["differences"]` has the rows on which the two models differ.
    """
    table = data if is_location(data) else Input.of(data)
    if y is not None:
        table = _fitted(model)._labelled(data, y)
    if keys.get("against") is not None:
        keys.setdefault("out", MEMORY + "differences")
    return run_for_result({"kind": "evaluate"}, {**keys, "model": model, "data": table}, table if isinstance(table, Input) else None)


def run(job: Location | Mapping[str, Any], **keys: Any) -> Result:
    """Runs any job as a workflow, as `sluice run` does. The job is a file, or a dict with its `kind` and keys.

    Keywords change the job's keys, as `--set` does. A table may be a frame, and a model a fitted Classifier.
    """
    if not isinstance(job, Mapping):
        return run_for_result({"file": os.path.expanduser(job), "as_workflow": True}, keys)
    own = {key: value for key, value in job.items() if key not in ("kind", "format")}
    return run_for_result({"kind": job.get("kind", ""), "as_workflow": True}, own | keys)
