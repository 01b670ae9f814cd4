"""Documents keyword arguments from the reference of job files, which the wheel carries."""

from __future__ import annotations

import functools
import inspect
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ._keys import DEFAULTS

Documented = TypeVar("Documented", bound=Callable[..., Any])


@functools.cache
def _sections() -> dict[str, str]:
    packaged = Path(__file__).with_name("jobs.md")
    path = packaged if packaged.exists() else Path(__file__).parents[3] / "docs/jobs.md"  # in an editable install
    return dict(section.split("\n", 1) for section in re.split(r"(?m)^#+ ", path.read_text(encoding="utf-8"))[1:])


def meanings(heading: str) -> dict[str, list[str]]:
    """Returns the lines about each top-level key in a section, and in those whose keys it also takes."""
    section = _sections()[heading]
    found: dict[str, list[str]] = {}
    for shared in re.findall(r"\[(.+?)\]\(#", "".join(re.findall("also takes the keys of .*", section))):
        found |= meanings(shared)
    for keys, default, meaning in re.findall(r"(?m)^\| `(.+?)` \|([^|]*)\| (.*) \|$", section):
        meaning = re.sub(r"\[([^][]+)\]\([^()]+\)", r"\1", meaning).replace(r"\|", "|")
        for key in keys.split("`, `"):
            outer, _, inner = key.partition(".")
            unless_set = f" Default: {default.strip()}." if default.strip() else ""
            found.setdefault(outer, []).append(f'"{inner}": {meaning}{unless_set}' if inner else meaning)
    return found


def takes_keys_of(kind: str) -> Callable[[Documented], Documented]:
    """Adds a job's keys to a docstring, and to a function's signature in place of **keys."""

    def document(documented: Documented) -> Documented:
        lines, reference = [inspect.cleandoc(documented.__doc__ or ""), "", "Parameters", "----------"], meanings(kind)
        for name, default in DEFAULTS[kind].items():
            lines.append(name if default is None else f"{name} : default={default!r}")
            for meaning in reference.get(name.removesuffix("_"), []):
                lines += textwrap.wrap(meaning, 120, initial_indent="    ", subsequent_indent="    ")
        documented.__doc__ = "\n".join(lines)
        if inspect.isfunction(documented):
            signature = inspect.signature(documented)
            keys = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default) for name, default in DEFAULTS[kind].items()]
            vars(documented)["__signature__"] = signature.replace(parameters=[*list(signature.parameters.values())[:-1], *keys])
        return documented

    return document
