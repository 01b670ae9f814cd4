"""Turns users' tables into Arrow, and results back into the library that they came in."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ._errors import InputError

if TYPE_CHECKING:
    from ._types import Table

Column: TypeAlias = "pa.ChunkedArray[Any]"
_ROWS_IN_A_RECORD = 32_768


def is_location(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_polars(value: object, *classes: str) -> bool:
    polars = sys.modules.get("polars")  # It is optional, and whoever has its frames has imported it.
    return polars is not None and isinstance(value, tuple(getattr(polars, name) for name in classes))


def is_table(value: object) -> bool:
    return isinstance(value, pd.DataFrame | pd.Series) or is_polars(value, "LazyFrame") or hasattr(value, "__arrow_c_stream__")


def to_column(values: Any) -> Column:
    """Converts one column. Values of mixed types become text, as they would in a CSV file."""
    if is_polars(values, "Series"):
        values = values.to_arrow()
    elif not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
            values = pa.array([_spell(value) for value in values], pa.large_string())
    if pa.types.is_decimal(values.type) and values.type.bit_width < 128:  # The binary's Arrow is older than the narrow decimals.
        values = values.cast(pa.decimal128(values.type.precision, values.type.scale))
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _spell(value: Any) -> str | None:
    if isinstance(value, set | frozenset | np.ndarray):
        value = list(value)
    if isinstance(value, list | tuple | dict):
        text = json.dumps(value, ensure_ascii=False, default=lambda item: item.item() if isinstance(item, np.generic) else str(item))
    elif pd.isna(value) is True:
        return None
    else:
        text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return text.encode(errors="replace").decode()  # Half of a surrogate pair has no UTF-8.


@dataclass
class Input:
    """A table as the user has it: a pandas or Polars frame, or an Arrow table."""

    frame: Any

    @classmethod
    def of(cls, data: Any, names: Sequence[str] = ()) -> Input:
        """Takes anything that holds rows. Columns that have no names get these, if there are as many."""
        if is_polars(data, "LazyFrame"):
            data = data.collect()
        if isinstance(data, pd.DataFrame | pa.Table) or is_polars(data, "DataFrame"):
            return cls(data)
        if isinstance(data, pd.Series | pa.Array | pa.ChunkedArray) or is_polars(data, "Series"):
            own = getattr(data, "name", None)
            name = names[0] if len(names) == 1 else own if own and isinstance(own, str) else "text"
            return cls(pa.table({name: data}) if isinstance(data, pa.Array | pa.ChunkedArray) else data.to_frame(name))
        if hasattr(data, "__arrow_c_stream__"):
            return cls(pa.table(data))
        if isinstance(data, Mapping):
            return cls(pd.DataFrame([data] if all(map(pd.api.types.is_scalar, data.values())) else dict(data)))
        if is_location(data) or isinstance(data, bytes) or not isinstance(data, Iterable) or hasattr(data, "toarray"):
            raise InputError(f"Sluice reads rows of text, and was given a {type(data).__name__}", "give a frame, or a list of texts")
        return cls(_frame_of_rows(data if isinstance(data, np.ndarray) else list(data), names))

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def labels(self) -> list[Any]:
        """The columns' names, which in pandas need not be strings."""
        return list(self.frame.column_names if isinstance(self.frame, pa.Table) else self.frame.columns)

    @property
    def names(self) -> list[str]:
        return [str(label) for label in self.labels]

    def column(self, position: int) -> Any:
        if isinstance(self.frame, pd.DataFrame):
            return self.frame[self.frame.columns[position]] if self.frame.columns.is_unique else self.frame.iloc[:, position]
        return self.frame.column(position) if isinstance(self.frame, pa.Table) else self.frame.to_series(position)

    def with_column(self, name: str, column: Column) -> Input:
        """Returns a table that has the column, in place of any of that name."""
        if isinstance(self.frame, pd.DataFrame):
            return Input(self.frame.assign(**{name: pd.arrays.ArrowExtensionArray(column)}))
        if isinstance(self.frame, pa.Table):
            return Input(self.frame.select([i for i, own in enumerate(self.names) if own != name]).append_column(name, column))
        return Input(self.frame.with_columns(sys.modules["polars"].Series(name, column)))

    def to_arrow(self, only: Sequence[str] = ()) -> pa.Table:
        """Converts the columns that are wanted, or all if one of those is missing: Sluice may know it by another spelling."""
        names = self.names
        has_all = bool(only) and set(only) <= set(names)
        positions = [i for i, name in enumerate(names) if name in only or not has_all]
        return pa.Table.from_arrays([to_column(self.column(i)) for i in positions], [names[i] for i in positions])


def _frame_of_rows(rows: Any, names: Sequence[str]) -> pd.DataFrame:
    if len(rows) == 0:
        return pd.DataFrame(columns=list(names) or ["text"])
    if isinstance(rows[0], Mapping):
        return pd.DataFrame(list(rows), dtype=object)
    frame = pd.DataFrame(rows, dtype=object)
    width = frame.shape[1]
    frame.columns = pd.Index(names if len(names) == width else ["text"] if width == 1 else [f"x{i}" for i in range(width)])
    return frame


def serialize(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=_ROWS_IN_A_RECORD)
    return sink.getvalue()


def deserialize(content: bytearray) -> pa.Table:
    return pa.ipc.open_file(pa.py_buffer(content)).read_all()


def to_users_table(table: pa.Table, like: Input | None, origins: Sequence[Mapping[str, Any]] = (), *, same_rows: bool = False) -> Table:
    """Returns a table in the library of the input, or else in pandas. With the input's rows, it has the input's index.

    Columns that the job passed on are the input's own, so they keep their types.
    """
    names: list[Any] = list(table.column_names)
    columns: list[Any] = list(table.columns)
    for i, origin in enumerate(origins):
        if like is not None and origin["kept"]:
            same_rows, own, label = True, like.column(origin["from"]), like.labels[origin["from"]]
            names[i] = label if names[i] == str(label) else names[i]
            columns[i] = _blank_where_missing(columns[i], to_column(own)) if origin["edited"] else own
    if like is not None and isinstance(like.frame, pa.Table):
        return pa.Table.from_arrays(columns, names)
    if like is not None and is_polars(like.frame, "DataFrame"):
        import polars as pl

        return pl.DataFrame([pl.Series(name, column) for name, column in zip(names, columns, strict=True)])
    frame = pd.DataFrame({i: _to_series(column) for i, column in enumerate(columns)})
    frame.columns = pd.Index(names)
    if like is not None and same_rows:
        frame.index = like.frame.index
    return frame


def _blank_where_missing(edited: Column, original: Column) -> Column:
    if original.null_count == 0 or pa.types.is_nested(edited.type):
        return edited
    blanked: Column = pc.if_else(original.is_null(), pa.scalar(None, edited.type), edited)
    return blanked


def _to_series(column: Any) -> pd.Series[Any]:
    if isinstance(column, pd.Series):
        return column.reset_index(drop=True)
    if pa.types.is_list(column.type) and not pa.types.is_floating(column.type.value_type):  # Vectors stay NumPy arrays.
        return pd.Series(to_lists(column), copy=False)
    series: pd.Series[Any] = column.to_pandas()
    return series


def list_array(column: Column) -> pa.ListArray[Any]:
    return cast("pa.ListArray[Any]", column.combine_chunks())


def to_lists(column: Column) -> npt.NDArray[np.object_]:
    """Returns a Python list for each row. Equal items share one object, which is several times faster than making each."""
    lists = list_array(column)
    if lists.null_count or pa.types.is_nested(lists.type.value_type) or len(lists) < 100:
        return np.fromiter(lists.to_pylist(), object, len(lists))
    encoded = lists.flatten().dictionary_encode(null_encoding="encode")
    items = np.array(encoded.dictionary.to_pylist(), object)[encoded.indices.to_numpy()].tolist()
    offsets = lists.offsets.to_numpy()
    return np.fromiter((items[start:end] for start, end in pairwise((offsets - offsets[0]).tolist())), object, len(lists))
