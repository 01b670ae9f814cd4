"""What a job says about its work."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from ._display import report_frame
from ._errors import InputError

if TYPE_CHECKING:
    from ._types import Table


class Result(Mapping[str, Any]):
    """A job's result, with the keys that its command prints with --json. A notebook shows its report.

    Attributes
    ----------
    summary
        The result in words.
    html
        The report, as a whole page, or None if the job makes none.
    tables
        The job's further tables, by name.
    """

    def __init__(self, fields: dict[str, Any], summary: str, html: str | None, tables: dict[str, Table]) -> None:
        self._fields = fields
        self.summary = summary
        self.html = html
        self.tables = tables

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return report_frame(self.html) if self.html else f"<pre>{escape(self.summary)}</pre>"


# By the table's identity. Only pandas has a place for metadata, and it would copy the report into every derived frame and file.
_results: dict[int, Result] = {}


def remember(table: Table, result: Result) -> None:
    _results[id(table)] = result
    weakref.finalize(table, _results.pop, id(table), None)


def result_of(table: Table) -> Result:
    """Returns the result of the job that made a table: its figures, its report and its further tables."""
    if id(table) not in _results:
        raise InputError("no job made this table", "pass the very table that the function returned, and not a copy or a part of it")
    return _results[id(table)]
