"""Sends a job to the binary, with the tables and models that its arguments hold."""

from __future__ import annotations

import datetime
import enum
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ._display import Progress
from ._errors import InputError
from ._process import MEMORY, Content, Process, Reply
from ._result import Result, remember
from ._tables import Input, deserialize, is_location, is_table, serialize, to_users_table

if TYPE_CHECKING:
    from ._types import Table


def as_list(value: Any) -> list[str]:
    """As in a job file, one value stands for a list of one."""
    if value is None:
        return []
    return [str(item) for item in value] if pd.api.types.is_list_like(value) else [str(value)]


@dataclass
class Arguments:
    """Keyword arguments as a job's keys. Tables and models among them become files in the binary's memory."""

    keys: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Content] = field(default_factory=dict)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Arguments:
        arguments = cls()
        for name, value in keywords.items():
            key = name.removesuffix("_")
            if value is not None:
                arguments.keys[key] = arguments._convert(value, key)
            elif key == "encoder":  # Left out, it would mean the opposite.
                arguments.keys[key] = "none"
        return arguments

    def _convert(self, value: Any, name: str) -> Any:
        if isinstance(value, Input) or is_table(value):
            return self._hold(name, serialize((value if isinstance(value, Input) else Input.of(value, ["text"])).to_arrow()))
        if hasattr(value, "_as_file"):
            file_name, content = value._as_file()
            return self._hold(f"{name}/{file_name}", content)
        if isinstance(value, Mapping):
            return {_scalar(key): self._convert(item, f"{name} {key}") for key, item in value.items()}
        if pd.api.types.is_list_like(value):
            items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
            return [self._convert(item, f"{name} {i}") for i, item in enumerate(items, 1)]
        return _scalar(value)

    def _hold(self, name: str, content: Content) -> str:
        self.files[name] = content
        return MEMORY + name


def _scalar(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike):
        return os.path.abspath(os.path.expanduser(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float) and not np.isfinite(value) or isinstance(value, enum.Enum):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(f"a job cannot take a {type(value).__name__}", "give text, a number, a list, a dict, a frame or a model")


# A process that has done a job with no Temporal server stays for the next, with the surroundings in which it started.
_idle: list[tuple[object, Process]] = []


def send(request: Mapping[str, Any], keywords: Mapping[str, Any], progress: Progress) -> Reply:
    arguments = Arguments.of(keywords)
    surroundings = os.getcwd(), dict(os.environ)
    try:
        started_in, process = _idle.pop()
        if started_in != surroundings or not process.is_running:
            process = Process()
    except IndexError:
        process = Process()
    reply = None
    try:
        reply = process.request({"job": {**request, "keys": arguments.keys}}, arguments.files, progress.step)
        return reply
    finally:
        if reply is not None and reply.body.get("reusable") and not _idle:
            _idle.append((surroundings, process))
        else:
            process.close()


def result_in(reply: Reply, like: Input | None = None, retype: Callable[[pa.Table], pa.Table] = lambda table: table) -> Result:
    tables = {
        table["name"]: to_users_table(retype(deserialize(reply.files[table["name"]])), like, table["origins"])
        for table in reply.body.get("tables", [])
    }
    html = reply.files["report"].decode() if "report" in reply.files else None
    summary = re.sub(rf"( into|Wrote) {MEMORY}\S+|{MEMORY}", "", reply.body["summary"]).strip()
    return Result(reply.body["result"], summary, html, tables)


def notes_in(result: Result) -> list[str]:
    return [*(result.get("notes") or []), *(f"{result['model']} is not current: {reason}" for reason in result.get("reasons") or [])]


def run_for_result(request: Mapping[str, Any], keywords: Mapping[str, Any], like: Input | None = None) -> Result:
    with Progress(request.get("kind") or os.path.basename(request.get("file", ""))) as progress:
        result = result_in(send(request, keywords, progress), like)
        progress.finish(notes=notes_in(result))
    return result


def run_for_table(kind: str, data: Any, keywords: Mapping[str, Any], retype: Callable[[pa.Table], pa.Table] = lambda table: table) -> Table:
    """Runs a job on a table, and returns the table that it makes."""
    if "out" in keywords:
        raise InputError(f"{kind} returns its table, so it takes no out", "write the table that it returns, or use sluice.run")
    if not is_location(data):
        data = data if isinstance(data, Input) else Input.of(data, as_list(keywords.get("text")))
    with Progress(kind) as progress:
        reply = send({"kind": kind}, {**keywords, "data": data, "out": MEMORY + kind}, progress)
        result = result_in(reply, data if isinstance(data, Input) else None, retype)
        progress.finish(notes=notes_in(result), report=result.html)
    table = result.tables.pop(kind)
    result.tables = {name.removeprefix(f"{kind}_"): further for name, further in result.tables.items()}
    remember(table, result)
    return table
