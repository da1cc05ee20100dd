import gc
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from samehand.cli.main import execute

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # as the command line has them
    os.environ.setdefault(variable, "1")

# Imports, numba and parsers make many objects and little garbage. Looking through them as often as
# Python would takes up to a sixth of the time.
gc.set_threshold(200_000)

CORPORA = os.environ.get("SAMEHAND_DATA")


@pytest.fixture
def real_data(empty_project, tmp_path_factory, monkeypatch):
    """real_data("cmu") is the data folder; the test skips if that corpus is not in it.

    The tests of a run that call it share a new cache, so that each corpus is parsed once.
    """
    base = tmp_path_factory.getbasetemp()
    this_run = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(*names):
        for name in names:
            if not CORPORA or not (Path(CORPORA) / name).exists():
                pytest.skip(f"needs the {name} corpus: set SAMEHAND_DATA (see docs/corpora.md)")
        monkeypatch.setenv("SAMEHAND_CACHE", str(this_run / "cache"))
        return Path(CORPORA)

    return folder


@pytest.fixture(autouse=True)
def empty_project(tmp_path, monkeypatch):
    """Each test starts in an empty folder, with no corpora and no stored results."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SAMEHAND_DATA", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))
    monkeypatch.setenv("SAMEHAND_CACHE", str(tmp_path / ".cache"))
    before = set(sys.modules)
    yield
    for name in sys.modules.keys() - before:  # another test's package may have the same name
        if tmp_path.name in repr(getattr(sys.modules[name], "__spec__", None)):
            del sys.modules[name]


@pytest.fixture
def pytorch():
    pytest.importorskip("torch", reason="needs PyTorch: the extra [torch], or see tox.ini")


@pytest.fixture
def cli(capsys):
    """Runs a command in this process: cli("run", "quick") has .code, .out, .err and .rows."""

    def run(*words):
        code = execute([str(word) for word in words])
        out, err = capsys.readouterr()
        rows = json.loads(out) if out.startswith("[") else None
        return SimpleNamespace(code=code, out=out, err=err, rows=rows)

    return run


@pytest.fixture
def full_disk():
    """Within `with full_disk():` no file can grow past a few bytes."""
    resource = pytest.importorskip("resource", reason="needs POSIX limits")

    @contextmanager
    def full(room=8):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return full


@pytest.fixture
def plugin_file(tmp_path):
    """Writes a nearest-mean classifier whose `score` is the given expression."""

    def write(name="mine.py", score="-distance", prelude="", on_fit="pass"):
        path = tmp_path / name
        path.write_text(PLUGIN.format(score=score, prelude=prelude, on_fit=on_fit))
        return path

    return write


PLUGIN = """
import numpy as np
import samehand
{prelude}

class Means:
    def __init__(self, means):
        self.means = means

    def score(self, x, claims):
        distance = np.abs(x[:, None] - self.means[claims]).sum(axis=2)
        return {score}

class Mine(samehand.Classifier):
    def train(self, x, users, rng):
        {on_fit}
        return Means(np.stack([x[users == user].mean(axis=0) for user in np.unique(users)]))
"""


@pytest.fixture
def command():
    """Runs a command in a process of its own."""

    def run(*words):
        line = [sys.executable, "-m", "samehand", *map(str, words)]
        return subprocess.run(line, capture_output=True, text=True, timeout=300)

    return run
