"""Finds spans of text, such as plans or places. Taggers are registered by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from ._jobs import run_for_result, run_for_table
from ._keys import EntitiesTagKeys, EntitiesTeachKeys, EntitiesTrainKeys
from ._overloads import on_model_and_table
from ._reference import takes_keys_of
from ._result import Result

if TYPE_CHECKING:
    from ._types import Location, ModelLike, Table, TableLike

__all__ = ["tag", "teach", "train"]


@takes_keys_of("entities-train")
def train(data: Table | Location | Sequence[Table | Location], **keys: Unpack[EntitiesTrainKeys]) -> Result:
    """Trains a base tagger on tables of `text` and `spans`. The result's `model` is its version."""
    return run_for_result({"kind": "entities-train"}, {**keys, "data": data})


@takes_keys_of("entities-teach")
def teach(**keys: Unpack[EntitiesTeachKeys]) -> Result:
    """Adds types from a few `examples` or tables of `support`. The result's `model` is the new version."""
    return run_for_result({"kind": "entities-teach"}, keys)


@on_model_and_table
@takes_keys_of("entities-tag")
def tag(model: ModelLike, data: TableLike, **keys: Unpack[EntitiesTagKeys]) -> Table:
    """Returns the table with `spans`: for each row, a list with each span's `start`, `end`, `label` and `confidence`."""
    return run_for_table("entities-tag", data, {**keys, "model": model})
