import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pytest
from tickets import tickets

import sluice
from sluice._binary import find_binary


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """No test touches the user's models, cluster or warehouse."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SLUICE_", "TEMPORAL_")) and name != "SLUICE_BINARY":
                patch.delenv(name)
        patch.setenv("SLUICE_HOME", str(folder))
        yield folder


@pytest.fixture
def empty_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("SLUICE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def labelled() -> pd.DataFrame:
    return tickets(600)


@pytest.fixture
def new() -> pd.DataFrame:
    return tickets(150, seed=2)


@pytest.fixture(scope="session")
def routing(home: Path, labelled: pd.DataFrame) -> sluice.Classifier:
    """It is registered as routing@1."""
    return sluice.Classifier(text="body", option="channel", model="linear", name="routing").fit(labelled, labelled["topic"])


@pytest.fixture(scope="session")
def command() -> Callable[..., Any]:
    def run(*arguments: str | Path) -> Any:
        return json.loads(subprocess.run([find_binary(), *arguments, "--json"], capture_output=True, check=True).stdout)

    return run
