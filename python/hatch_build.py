"""Builds the Go binary into the wheel, as the `sluice` command.

SLUICE_BINARY gives the absolute path of a binary to take instead, GOOS and GOARCH the platform if it is not this one,
and SLUICE_VERSION the release.
"""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

# The binary is static, so one Linux wheel serves glibc and musl. Go needs macOS 12.
PLATFORM_TAGS = {
    ("linux", "amd64"): "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    ("linux", "arm64"): "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    ("darwin", "amd64"): "macosx_12_0_x86_64",
    ("darwin", "arm64"): "macosx_12_0_arm64",
    ("windows", "amd64"): "win_amd64",
}
REFERENCE = "docs/jobs.md"


class VersionHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        release = re.fullmatch(r"v?(\d+\.\d+\.\d+)(?:[-+](.+))?", os.environ.get("SLUICE_VERSION") or "0.0.0-devel")
        if release is None:
            raise ValueError("SLUICE_VERSION must be like 1.2.3 or 1.2.3-rc1")
        number, suffix = release.groups()
        metadata["version"] = f"{number}+{re.sub('[^0-9A-Za-z]+', '.', suffix)}" if suffix else number


class BinaryHook(BuildHookInterface):
    scratch: tempfile.TemporaryDirectory[str] | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        module = self.go_module()
        if self.target_name == "sdist":
            for entry in [*module.iterdir(), module / REFERENCE]:
                if is_go_source(entry) or entry == module / REFERENCE:
                    build_data["force_include"][str(entry)] = f"go/{entry.relative_to(module).as_posix()}"
            return
        system, machine = target()
        name = "sluice.exe" if system == "windows" else "sluice"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{PLATFORM_TAGS[system, machine]}"
        build_data["shared_scripts"][os.path.abspath(os.environ.get("SLUICE_BINARY") or self.compile(module, name))] = name
        if version != "editable":
            build_data["force_include"][str(module / REFERENCE)] = "sluice/jobs.md"
        for notice in module.glob("models/**/NOTICE"):
            build_data["extra_metadata"][str(notice)] = notice.relative_to(module).as_posix()

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.scratch:
            self.scratch.cleanup()

    def go_module(self) -> Path:
        for folder in Path(self.root, "go"), Path(self.root).parent:
            if (folder / "go.mod").exists():
                return folder
        raise RuntimeError("the Go source is missing: build this package in a clone of Sluice")

    def compile(self, module: Path, name: str) -> str:
        if shutil.which("go") is None:
            raise RuntimeError("building Sluice needs Go on the path, or a binary named by SLUICE_BINARY")
        self.scratch = tempfile.TemporaryDirectory()
        binary = os.path.join(self.scratch.name, name)
        subprocess.run(["go", "build", "-ldflags=-s -w", "-o", binary, "."], cwd=module, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
        return binary


def is_go_source(entry: Path) -> bool:
    if entry.is_dir():
        return not entry.name.startswith(".") and entry.name != "python" and any(entry.rglob("*.go"))
    return entry.suffix == ".go" or entry.stem == "go"


def target() -> tuple[str, str]:
    system = os.environ.get("GOOS") or platform.system().lower()
    machine = os.environ.get("GOARCH") or platform.machine().lower()
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    if (system, machine) not in PLATFORM_TAGS:
        raise RuntimeError(f"Sluice has no wheel for {system} on {machine}")
    return system, machine
