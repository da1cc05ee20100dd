"""Takes folders out of what is sent to others, who need not learn where its author keeps things."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar, cast

from samehand.core.arrays import groups
from samehand.evaluation.commands import NO_COMMAND
from samehand.evaluation.results import Result
from samehand.plugins import specs
from samehand.reports.settings import spec_of
from samehand.reports.tables import Cell

T = TypeVar("T")
# The folders of an absolute path. A name may hold spaces and brackets, but not end in a space.
FOLDERS = re.compile(
    r"(?<![^\s(='\"])(?:[A-Za-z]:|~|\\)?[/\\](?:(?:[^/\\\n:()]|\([^/\\\n:()]*\))+(?<!\s)[/\\])+"
)
_PARTS = re.compile(r"(.*[/\\])([^/\\]+)[/\\]*", re.DOTALL)
_LIKE_A_FILE = re.compile(r"([A-Za-z]:|~|\.\.?)?[/\\].*|.*\.[A-Za-z]\w*(:[A-Z]\w*)?")
_TAKES_PATH = ("run", "--data")
# Any project might have these folders, so they tell nothing of its author.
_COMMON = re.compile(
    r"\.{0,2}|(data|dataset|input|log|recording|score|result|suite|plugin|model|benchmark"
    r"|experiment|example|test)s?|corpus|corpora|study|studies|raw|interim|processed|external"
    r"|train|dev|src",
    re.IGNORECASE,
)


class Hider:
    """Writes `…/keys.csv` for the paths that these rows name, and for any absolute path.

    Files of one name in several folders stay apart as `…1/keys.csv` and `…2/keys.csv`. A path
    such as `data/raw/keys.csv` stays as it is.
    """

    def __init__(self, rows: Sequence[Result], idle: bool = False) -> None:
        self.idle = idle  # it hides nothing
        paths = (_PARTS.fullmatch(path) for row in rows if not idle for path in _paths(row))
        parts = sorted({(found[1], found[2]) for found in paths if found})
        marks: dict[tuple[str, str], str] = {}
        for same in groups((part for part in parts if _is_private(part[0])), lambda part: part[1]):
            for number, (folder, name) in enumerate(same, 1):
                mark = f"…{number if len(same) > 1 else ''}/"
                marks.setdefault((os.path.normpath(folder) + os.sep, name), mark)
                marks[folder, name] = mark
        # Notes also name the files beside those.
        known = [(f"{re.escape(f)}(?={re.escape(n)})", mark) for (f, n), mark in marks.items()]
        known += [(rf"{re.escape(folder)}(?=[^\s/\\]*\.[A-Za-z])", "…/") for folder, _ in marks]
        self._marks = [mark for _, mark in known]
        self.numbered = any(mark != "…/" for mark in self._marks)
        either = "|".join(f"({pattern})" for pattern, _ in known) or "(?!)"
        self._known = re.compile(rf"(?<![\w/\\.…-])(?:{either})")

    def __call__(self, shown: T) -> T:
        """Text, or a table or chart with all the text in it."""
        if self.idle:
            return shown
        given: Any = shown
        if isinstance(given, Cell) and not _has_slash(given.text + given.interval):  # most are
            return shown
        if isinstance(given, str) and _has_slash(given):
            text = self._known.sub(lambda found: self._marks[(found.lastindex or 1) - 1], given)
            given = FOLDERS.sub("…/", text)
        elif isinstance(given, list | tuple):
            given = type(given)(map(self, given))
        elif is_dataclass(given) and not isinstance(given, type):
            given = replace(given, **{f.name: self(getattr(given, f.name)) for f in fields(given)})
        return cast(T, given)


def in_full(names: Sequence[str], rows: Sequence[Result]) -> list[str]:
    """The tasks that a page of all these rows calls so. Without a number, all that end alike."""
    if not any("…" in name for name in names):
        return list(names)
    hide = Hider(rows)
    shown = {task: hide(task) for task in dict.fromkeys(row.task for row in rows)}
    found = []
    for name in names:
        same = [t for t, short in shown.items() if name in (short, re.sub(r"…\d+", "…", short))]
        found += same or [name]
    return found


def _has_slash(text: str) -> bool:
    return "/" in text or "\\" in text


def _is_private(folder: str) -> bool:
    names = re.split(r"[/\\]", folder)
    return (not names[0] and any(names)) or not all(map(_COMMON.fullmatch, names))


def _paths(row: Result) -> Iterator[str]:
    for data in (row.data, row.background or ""):
        if not data.startswith(("data frame", "corpus '")):  # whose names are the user's text
            yield data if os.path.lexists(data) else spec_of(data).name
    command = row.command or ""
    words = (
        shlex.split(command) if _has_slash(command) and not command.startswith(NO_COMMAND) else []
    )
    yield from (word for flag, word in pairwise(words) if flag in _TAKES_PATH)
    plugins = row.system, row.protocol, *row.metrics, *words[2:]
    for text in (row.data, row.background or "", *plugins):
        yield from _files_in(text)


def _files_in(text: str) -> Iterator[str]:
    """In a spec, at any depth. A slash alone makes no path: a label may hold one."""
    if not _has_slash(text) or text.startswith("--"):
        return
    spec = specs.Spec(text, {}) if os.path.lexists(text) else spec_of(text)
    if _LIKE_A_FILE.fullmatch(spec.name) or os.path.lexists(spec.name):
        yield spec.name
    for value in spec.parameters.values():
        for part in specs.split(value, "+"):
            yield from _files_in(part[1:-1] if part[:1] + part[-1:] == "()" else part)
