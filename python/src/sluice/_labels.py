"""Labels in the forms that scikit-learn gives them, and back from the text as which Sluice keeps them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ._errors import InputError
from ._tables import Column, Input, is_polars, list_array, to_column, to_lists

_TYPES: dict[str, pa.DataType] = {"text": pa.string(), "integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}


def is_list(of: pa.DataType) -> bool:
    return pa.types.is_list(of) or pa.types.is_large_list(of) or pa.types.is_fixed_size_list(of)


def label_type(of: Any) -> pa.DataType:
    """The type of one label in a column."""
    while is_list(of) or pa.types.is_dictionary(of):
        of = of.value_type
    return pa.string() if pa.types.is_large_string(of) or pa.types.is_null(of) or pa.types.is_string_view(of) else of


def _type_name(of: pa.DataType) -> str:
    if pa.types.is_integer(of):
        return "integer"
    if pa.types.is_floating(of):
        return "number"
    return "boolean" if pa.types.is_boolean(of) else "text"


def from_text(column: Any, to: pa.DataType) -> Any:
    """Casts labels, or lists of them. A blank is missing."""
    if to == pa.string():
        return column
    if is_list(column.type):
        return column.cast(pa.list_(to))
    return pc.if_else(pc.equal(column, pa.scalar("")), pa.scalar(None, column.type), column).cast(to)


def can_hold(texts: Any, to: pa.DataType) -> bool:
    """It cannot if label_map or a codebook has brought in labels of another type."""
    try:
        from_text(texts, to)
    except pa.ArrowException:
        return False
    return True


@dataclass
class Target:
    """The labels of a table: one column, one of lists of tags, or a cascade's several."""

    columns: list[Column]
    names: list[str]
    categories: pd.CategoricalDtype | None = None
    indicated: list[Any] | None = None  # the tags, if they came as a matrix of 0 and 1

    @classmethod
    def of(cls, y: Any) -> Target:
        if hasattr(y, "toarray"):
            y = y.toarray()
        elif not hasattr(y, "__len__"):
            y = list(y)
        if isinstance(y, list | tuple) and _is_matrix(y):
            y = np.array(y)
        if isinstance(y, np.ndarray) and y.ndim == 2:
            y = pd.DataFrame(y)
        if isinstance(y, pd.DataFrame | pa.Table) or is_polars(y, "DataFrame"):
            return cls._of_table(Input(y))
        name, dtype = getattr(y, "name", None), getattr(y, "dtype", None)
        categories = dtype if isinstance(dtype, pd.CategoricalDtype) else None
        return cls([to_column(y)], [name if name and isinstance(name, str) else "label"], categories)

    @classmethod
    def in_columns(cls, table: Input, names: list[str]) -> Target:
        columns = [table.column(table.names.index(name)) for name in names]
        return cls.of(columns[0]) if len(names) == 1 else cls([to_column(column) for column in columns], names)

    @classmethod
    def _of_table(cls, y: Input) -> Target:
        if len(y.labels) == 1:
            return cls.of(y.column(0))
        columns = y.to_arrow().columns
        if not all(set(column.unique().to_pylist()) <= {0, 1} for column in columns):
            return cls(columns, [label if isinstance(label, str) else f"label_{label}" for label in y.labels])
        matrix = np.column_stack([column.to_numpy() for column in columns]).astype(bool)
        offsets = pa.array(np.concatenate([[0], matrix.sum(axis=1).cumsum()]), pa.int32())
        tags = to_column(y.labels).combine_chunks()
        lists = pa.ListArray.from_arrays(offsets, tags.take(matrix.nonzero()[1]))
        return cls([to_column(lists)], ["labels"], indicated=tags.to_pylist())

    @property
    def has_tags(self) -> bool:
        return is_list(self.columns[0].type)

    def beside(self, table: Input, names: Sequence[str]) -> Input:
        """Returns the table with these labels, by position, in place of any columns that have their names."""
        if len(self.columns[0]) != len(table):
            raise InputError(f"X has {len(table)} rows, and y has {len(self.columns[0])}", "give one label for each row")
        if len(names) != len(self.columns):
            raise InputError(f"y has {len(self.columns)} columns, and the labels have {len(names)}: {', '.join(names)}")
        for name, column in zip(names, self.columns, strict=True):
            table = table.with_column(name, column)
        return table

    def form(self) -> LabelForm:
        return LabelForm([label_type(column.type) for column in self.columns], self.categories, self.indicated)


def _is_matrix(rows: Sequence[Any]) -> bool:
    """Rows of one length that hold only 0 and 1 are an indicator matrix, as in scikit-learn. Other lists are tags."""
    if not rows or not all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1 for row in rows):
        return False
    return all(cell in (0, 1) for row in rows for cell in row)


@dataclass
class LabelForm:
    """How a model's labels are given back."""

    types: list[pa.DataType]  # by label column
    categories: pd.CategoricalDtype | None = None
    indicated: list[Any] | None = None

    @classmethod
    def recorded_in(cls, labels: Mapping[str, Any]) -> LabelForm:
        return cls([_TYPES[name] for name in labels.get("types") or ["text"] * len(labels["columns"])])

    def type_names(self) -> list[str] | None:
        """The value of the job's label_type, from which a loaded model knows its form."""
        names = [_type_name(of) for of in self.types]
        return None if set(names) == {"text"} else names

    def fitted_to(self, task: Mapping[str, Any]) -> LabelForm:
        """Returns the form without the parts that the model's classes do not fit."""
        paths = task.get("paths") or [[name] for name in task["classes"]]
        by_stage = [pa.array([path[i] for path in paths if i < len(path)], pa.string()) for i in range(len(self.types))]
        types = [to if can_hold(texts, to) else pa.string() for texts, to in zip(by_stage, self.types, strict=True)]
        classes = set(from_text(by_stage[0], types[0]).to_pylist())
        categories = self.categories if self.categories is not None and classes <= set(self.categories.categories) else None
        indicated = self.indicated if self.indicated is not None and classes <= set(self.indicated) else None
        return replace(self, types=types, categories=categories, indicated=indicated)

    def classes(self, task: Mapping[str, Any]) -> tuple[npt.NDArray[Any], npt.NDArray[np.intp]]:
        """Returns scikit-learn's classes, which are sorted, and the place among them of each of the model's."""
        own = from_text(pa.array(task["classes"], pa.string()), pa.string() if len(self.types) > 1 else self.types[0])
        ordered = own.sort() if self.indicated is None else pa.array(self.indicated, own.type)
        return ordered.to_numpy(zero_copy_only=False, writable=True), np.asarray(pc.index_in(own, ordered), np.intp)

    def restore(self, table: pa.Table, stages: Sequence[str]) -> pa.Table:
        """Gives the columns of labels in a job's output their type."""
        types = dict(zip(predicted_columns(stages), self.types, strict=True))
        if len(stages) == 1:  # A cascade suggests whole paths.
            types["suggestions"] = self.types[0]
        for i, name in enumerate(table.column_names):
            if name in types and types[name] != pa.string() and not pa.types.is_null(table.field(i).type):
                table = table.set_column(i, name, from_text(table[name], types[name]))
        return table

    def predictions(self, table: pa.Table, stages: Sequence[str]) -> npt.NDArray[Any]:
        """Returns the answers in a restored table, in the shape that y had."""
        predicted = table["predicted"]
        if len(stages) > 1:
            by_stage = [[None if label == "" else label for label in table[name].to_pylist()] for name in predicted_columns(stages)]
            return np.array(by_stage, object).T
        if not is_list(predicted.type):
            return np.array(predicted.to_numpy())
        if self.indicated is None:
            return to_lists(predicted)
        lists = list_array(predicted)
        matrix = np.zeros((len(lists), len(self.indicated)), int)
        tags = pc.index_in(lists.flatten(), pa.array(self.indicated, self.types[0]))
        matrix[np.asarray(lists.value_parent_indices()), np.asarray(tags)] = 1
        return matrix


def predicted_columns(stages: Sequence[str]) -> list[str]:
    return [f"predicted_{stage}" for stage in stages[:-1]] + ["predicted"]
