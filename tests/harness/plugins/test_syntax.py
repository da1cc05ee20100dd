"""Source is parsed soundly while something else parses too."""

import ast
import gc

import pytest

from samehand.plugins import files
from samehand.plugins.syntax import parsed


def test_another_parse_during_a_collection_does_no_harm(tmp_path):
    """A finaliser can hand over to another job's thread; the callback stands in for that job."""
    (file := tmp_path / "model.py").write_text("def fit():\n    import json\n" * 50)
    usual = gc.get_threshold()
    gc.callbacks.append(lambda phase, info: ast.parse("1"))
    gc.set_threshold(20, 10**6, 10**6)
    try:
        found = files.imports("model", file)
    finally:
        gc.set_threshold(*usual)
        gc.callbacks.pop()
    assert found == ["json"] * 50


def test_the_collector_resumes_after_a_syntax_error():
    with pytest.raises(SyntaxError):
        parsed("def")
    assert gc.isenabled()
