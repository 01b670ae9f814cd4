"""A running binary, and the messages that pass to and from it. internal/stdio describes them."""

import json
import os
import struct
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Mapping
from typing import IO, Any, NamedTuple, Self, cast

import pyarrow as pa

from ._binary import find_binary
from ._errors import InputError, ProcessEndedError, SluiceError

MEMORY = "memory:/"
Content = bytes | bytearray | pa.Buffer

_LENGTH = struct.Struct("<I")
_SECONDS_TO_STOP = 15


class Reply(NamedTuple):
    body: dict[str, Any]
    files: dict[str, bytearray]


class Process:
    """One `sluice stdio`. It takes one request at a time, and ends when it is closed or collected, or when Python ends."""

    def __init__(self) -> None:
        self._stderr = tempfile.TemporaryFile()
        # It has a process group of its own, since a notebook interrupts a whole group, and idle models should stay loaded.
        # The pipes are unbuffered, since a buffer's lock may be held at a fork.
        self._child = subprocess.Popen(
            [find_binary(), "stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._stdin, self._stdout = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        self.close = weakref.finalize(self, _stop, self._child, self._stderr)
        _running.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_running(self) -> bool:
        return self.close.alive and self._child.poll() is None

    def request(
        self, body: Mapping[str, Any], files: Mapping[str, Content] = {}, on_step: Callable[[dict[str, Any]], None] = lambda _: None
    ) -> Reply:
        header = json.dumps({"body": body, "files": [{"name": name, "size": len(file)} for name, file in files.items()]}).encode()
        try:
            for content in _LENGTH.pack(len(header)) + header, *files.values():
                self._write(content)
            while "step" in (reply := self._receive()).body:
                on_step(reply.body["step"])
        except (BrokenPipeError, EOFError):
            raise self._ended() from None
        except BaseException:  # After Ctrl-C or a timeout, the job stops in order, and its run stays open.
            self.close()
            raise
        if error := reply.body.get("error"):
            raise (InputError if error["bad_input"] else SluiceError)(error["problem"], error.get("next", ""))
        return reply

    def _write(self, content: Content) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[self._stdin.write(rest) :]

    def _receive(self) -> Reply:
        header = json.loads(self._read(_LENGTH.unpack(self._read(_LENGTH.size))[0]))
        return Reply(header["body"], {file["name"]: self._read(file["size"]) for file in header["files"]})

    def _read(self, size: int) -> bytearray:
        content = bytearray(size)
        rest = memoryview(content)
        while rest:
            count = self._stdout.readinto(rest)  # type: ignore[attr-defined]
            if not count:
                raise EOFError
            rest = rest[count:]
        return content

    def _ended(self) -> ProcessEndedError:
        status = self._child.wait()
        self._stderr.seek(0)
        said = self._stderr.read(2000).decode(errors="replace").strip().removeprefix("sluice: ")
        self.close()
        return ProcessEndedError(said or f"Sluice ended with status {status}", "" if said else "check that memory sufficed, and run it again")

    def _disown(self) -> None:
        self.close.detach()
        self._child.returncode = 0  # It is the parent's to wait for.
        for stream in self._stdin, self._stdout:
            stream.close()


def _stop(child: "subprocess.Popen[bytes]", stderr: IO[bytes]) -> None:
    try:
        child.communicate(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        child.kill()
        child.wait()
        stderr.close()


_running: "weakref.WeakSet[Process]" = weakref.WeakSet()


def _disown_all() -> None:
    """A forked child starts its own processes. If it kept the parent's pipes, the parent could not stop those."""
    for process in list(_running):
        process._disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
