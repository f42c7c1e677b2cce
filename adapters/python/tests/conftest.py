"""These tests use the installed package. `make test-python` installs it, and the libraries that they need."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("FFCHECK_PYTHON", raising=False)
