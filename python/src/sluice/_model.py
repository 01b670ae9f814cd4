"""A classifier's file, and the process that scores with it."""

import os
import threading
import weakref
from collections.abc import Mapping
from typing import Any, Self

import pyarrow as pa

from ._display import Progress
from ._errors import ProcessEndedError
from ._jobs import Arguments
from ._process import MEMORY, Process, Reply
from ._tables import deserialize, serialize


class Model:
    """It holds the whole file, so it needs no store: it outlives its version, and works wherever it is unpickled."""

    def __init__(self, description: dict[str, Any], content: bytes, process: Process | None = None) -> None:
        self.description = description
        self.content = content
        self.file_name: str = description["id"] + ".sluice"
        self._process = process
        self._lock = threading.Lock()
        _models.add(self)

    @classmethod
    def in_reply(cls, reply: Reply, process: Process | None = None) -> Self:
        return cls(reply.body["model"], bytes(reply.files["model"]), process)

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, Any], bytes]]:
        return type(self), (self.description, self.content)

    def score(self, rows: pa.Table, keywords: Mapping[str, Any] = {}, *, probabilities: bool = False) -> pa.Table:
        request = {"score": {"keys": Arguments.of(keywords).keys, "probabilities": probabilities}}
        files = {"data": serialize(rows)}
        with self._lock, Progress(self.description["id"]) as progress:
            try:
                reply = self._running().request(request, files, progress.step)
            except ProcessEndedError:  # It may have been killed while it was idle.
                reply = self._running().request(request, files, progress.step)
            progress.finish(notes=reply.body.get("notes", []))
        return deserialize(reply.files["out"])

    def _running(self) -> Process:
        if self._process is None or not self._process.is_running:
            process = Process()
            process.request({"open": MEMORY + self.file_name}, {self.file_name: self.content})
            self._process = process
        return self._process


_models: "weakref.WeakSet[Model]" = weakref.WeakSet()


def _unlock_all() -> None:
    """The thread that held a lock does not exist in a forked child."""
    for model in _models:
        model._lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_all)
