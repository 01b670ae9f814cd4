"""Finds the binary that came with this package."""

import functools
import os
from importlib.metadata import files
from pathlib import Path

from ._errors import SluiceError


def find_binary() -> str:
    return os.environ.get("SLUICE_BINARY") or _installed()


@functools.cache
def _installed() -> str:
    # Never from the PATH: it may lack this environment, or lead to another version.
    name = "sluice.exe" if os.name == "nt" else "sluice"
    recorded = [Path(file.locate()) for file in files("sluice") or [] if file.name == name]
    for path in [*recorded, Path(__file__).parent.parent / "bin" / name]:  # The second is where pip's --target puts it.
        if path.is_file():
            return str(path.resolve())
    raise SluiceError("the sluice binary is missing from this environment", "install the package again, or name one with SLUICE_BINARY")
