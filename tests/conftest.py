import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """real_data("cmu") is the data folder; the test skips if that corpus is not in it."""
    root = os.environ.get("SAMEHAND_DATA")

    def folder(*names):
        for name in names:
            if not root or not (Path(root) / name).exists():
                pytest.skip(f"needs the {name} corpus: set SAMEHAND_DATA (see docs/corpora.md)")
        return Path(root)

    return folder


@pytest.fixture(autouse=True)
def empty_project(real_data, tmp_path, monkeypatch):
    """Each test starts in an empty folder, with no corpora and no stored results."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SAMEHAND_DATA", raising=False)
    monkeypatch.setenv("SAMEHAND_CACHE", str(tmp_path / ".cache"))
