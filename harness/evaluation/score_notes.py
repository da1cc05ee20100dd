"""The notes of optimistic bias that go with a `--scores` file, in a small file beside it."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from samehand.errors import InputError
from samehand.files import write_whole

FORMAT = 1
_BIAS = re.compile(r"optimistic|(train|trained) against|was trained on")


class Row(msgspec.Struct):
    task: str
    system: str
    notes: list[str]


class _Notes(msgspec.Struct):
    format: int
    rows: list[Row]


def write(scores: Path, rows: Iterable[Row]) -> None:
    """With no such note there is no file, nor an earlier run's."""
    kept = [Row(row.task, row.system, list(filter(_BIAS.search, row.notes))) for row in rows]
    if kept := [row for row in kept if row.notes]:
        content = msgspec.json.format(msgspec.json.encode(_Notes(FORMAT, kept)))
        write_whole(_beside(scores), content + b"\n")
    else:
        _beside(scores).unlink(missing_ok=True)


def read(scores: Path) -> dict[tuple[str, str], list[str]]:
    """By task and system."""
    if not (path := _beside(scores)).is_file():
        return {}
    try:
        found = msgspec.json.decode(path.read_bytes(), type=_Notes)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"{path} is damaged ({error}). Write the scores again.") from None
    if found.format != FORMAT:
        raise InputError(f"{path} has format {found.format}. Upgrade samehand to read it.")
    return {(row.task, row.system): row.notes for row in found.rows}


def _beside(scores: Path) -> Path:
    return Path(f"{scores}.notes.json")
