from __future__ import annotations

import importlib.metadata
import re
import runpy
import subprocess
from pathlib import Path

import pytest
from scenes import COMMAND

import parallax

ROOT = Path(__file__).resolve().parents[2]


def test_the_manuals_examples(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    assert examples
    monkeypatch.chdir(folder)
    exec("\n".join(examples), {})


def test_it_is_installed_with_its_types_and_needs_only_numpy() -> None:
    package = Path(parallax.__file__).parent
    assert package != ROOT / "python/src/parallax"
    assert (package / "py.typed").exists()
    assert importlib.metadata.requires("parallax") == ["numpy>=1.22"]


def test_the_command_passes_on_its_status() -> None:
    run = subprocess.run([COMMAND, "nonsense"], capture_output=True, text=True)
    assert run.returncode == 2
    assert "unknown command" in run.stderr


@pytest.mark.parametrize(
    ("revision", "version"),
    [("v1.2.0", "1.2.0"), ("v1.2.0-3-gabc-dirty", "1.2.0+3.gabc.dirty"), ("0123456", "0+123456"), ("", "0")],
)
def test_versions(revision: str, version: str) -> None:
    assert runpy.run_path(str(ROOT / "python/wheel_backend.py"))["pep440"](revision) == version
