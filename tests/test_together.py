"""scripts/together.py, through which tox runs some of its checks."""

import subprocess
import sys

import pytest
import together


@pytest.mark.parametrize(("codes", "expected"), [((0, 0), 0), ((2, 0), 1), ((0, 1), 1)])
def test_it_fails_if_any_command_fails_and_shows_what_each_said(codes, expected):
    first, second = (
        [sys.executable, "-c", f"print('said', {n}); raise SystemExit({code})"]
        for n, code in enumerate(codes)
    )
    line = [sys.executable, together.__file__, *first, "+", *second]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == expected
    assert done.stdout.splitlines()[1::2] == ["said 0", "said 1"]
