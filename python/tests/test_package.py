import inspect
import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import generate_keys
import nbformat
import pytest
from nbclient import NotebookClient

import sluice
from sluice._keys import DEFAULTS
from sluice._reference import meanings

PYTHON = Path(__file__).parents[1]


def test_the_keywords_are_those_of_the_binary() -> None:
    assert generate_keys.TARGET.read_text() == generate_keys.source(), "run make python-keys"


def test_every_keyword_is_documented() -> None:
    assert [(kind, name) for kind, keys in DEFAULTS.items() for name in keys if name.removesuffix("_") not in meanings(kind)] == []
    assert "precision : default=0.96\n    The least share of automatic rows that must be right." in sluice.Classifier.__doc__
    assert inspect.signature(sluice.gates).parameters["min_riders"].default == 5


def test_the_command_is_installed() -> None:
    for command in [Path(sysconfig.get_path("scripts"), "sluice")], [sys.executable, "-m", "sluice"]:
        assert "commit" in json.loads(subprocess.run([*command, "version", "--json"], capture_output=True, check=True).stdout)


def test_the_notebook(empty_home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(empty_home / "no encoders"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    notebook = nbformat.read(PYTHON / "examples/first-week.ipynb", as_version=4)
    shown = []

    class Client(NotebookClient):
        def process_message(self, message: dict, *rest: object) -> object:
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    Client(notebook, resources={"metadata": {"path": PYTHON / "examples"}}).execute()
    kept = "".join(output.get("data", {}).get("text/html", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert any("<progress" in html for html in shown)
    assert "<progress" not in kept
    assert kept.count("<iframe") == 2  # the reports of discover and train
    assert "token=" not in nbformat.writes(notebook)


def test_the_first_example_in_the_docs(empty_home: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(empty_home / "no encoders"))
    page = (PYTHON.parent / "docs/python.md").read_text()
    code, output = re.search(r"```python\n(.*?)```\s*```\n(.*?)```", page, re.DOTALL).groups()
    exec(code, {})

    def decisions(table: str) -> list[tuple[str, str]]:
        return re.findall(r"(T\S+) .* (auto|review) ", table)

    assert decisions(capsys.readouterr().out) == decisions(output) != []
