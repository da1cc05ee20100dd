"""The import rules of docs/architecture.md."""

from pathlib import Path

import pytest

from samehand.plugins.files import imports

ROOT = Path(__file__).parent.parent
FOLDERS = ("harness.", "algorithms.", "datasets.", "suites.")  # not by way of `samehand.`
FORBIDDEN = {
    "harness": ("samehand.algorithms.", "samehand.datasets.", *FOLDERS),
    "algorithms": ("samehand.datasets.", *FOLDERS),
    "datasets": ("samehand.algorithms.", *FOLDERS),
    "tests": FOLDERS,
}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_nothing_imports_what_it_must_not(folder):
    found = [(file, name) for file in (ROOT / folder).rglob("*.py") for name in imports("", file)]
    assert found
    assert [(file, name) for file, name in found if f"{name}.".startswith(FORBIDDEN[folder])] == []
