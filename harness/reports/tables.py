"""Tables, whatever format they will be written in, and the numbers in them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import TypeVar, cast

from samehand.core.arrays import groups
from samehand.evaluation.results import Result
from samehand.metrics.summary import metric
from samehand.reports.settings import factor

T = TypeVar("T")
DIGIT_SPACE = "\u2007"
ADDED = "="  # leads the name of a user's column among the metrics, whose values are Cells
PARTLY = "PARTLY SYNTHETIC"
_HEADINGS = {
    "cllr": "Cllr",
    "min_cllr": "min Cllr",
    "d_prime": "d'",
    "time_to_alarm": "seconds to alarm",
}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PLAIN_NUMBERS = ("auc", "gini", "min_dcf")


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    strong: bool = False
    prose: bool = False  # text, wherever it stands


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    subtitle: str = ""
    labels: int = 1  # the leading columns that hold text; the rest hold numbers
    remarks: list[str] = field(default_factory=list)  # on the data, which tables may share
    breaks: frozenset[int] = frozenset()  # the rows that start a new group
    # For print, in place of the title and subtitle.
    caption: str = ""
    label: str = ""
    bold: str = ""  # the key to its strong cells
    mark: str = ""  # says that the data is synthetic

    @cached_property
    def texts(self) -> frozenset[int]:
        """The columns that hold text."""
        prose = {c for row in self.rows for c, cell in enumerate(row) if cell.prose}
        return frozenset(range(self.labels)) | prose


def heading(name: str) -> str:
    if name.startswith("iapar_"):
        return f"IAPAR {name.removeprefix('iapar_')} %"
    if name.startswith(ADDED):
        return name.removeprefix(ADDED)
    if dcf := re.fullmatch(r"min_dcf(:.*)?", name):
        return "min DCF" + (dcf[1] or "").replace(":", " ")
    if at := re.fullmatch(r"(\w+)_at_(\w+?)_([\d.e-]+)", name):
        return f"{at[1].upper()} % at {at[2].upper()} {100 * float(at[3]):g}%"
    spaced = re.sub(r"^rank(?=\d)", "rank ", name).replace("_", " ")
    acronyms = r"\b(far|frr|eer|auc|hter|iapar|fnir|fpir|fvc)\b"
    capitals = re.sub(acronyms, lambda m: m[0].upper(), spaced)
    return _HEADINGS.get(name, capitals) + (" %" if is_percentage(name) else "")


def is_percentage(name: str) -> bool:
    return (
        name.partition(":")[0] not in _PLAIN_NUMBERS
        and not name.endswith(".py")
        and metric(name).is_rate
    )


def number(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if not is_percentage(name):
        return f"{value:.{3 if abs(value) < 10 else 1}f}"
    if value < 0:
        return "-" + number(name, -value)
    # A rate that is not exactly 0 or 100 is never rounded to look like it.
    percent = 100 * value
    if 0 < min(percent, 100 - percent) < 0.005:
        return f"{min(max(percent, 0.001), 99.999):.3f}"
    return f"{percent:.{2 if 0 < percent < 9.995 or 99.95 <= percent < 100 else 1}f}"


def metric_cell(row: Result, name: str, strong: bool = False) -> Cell:
    if name.startswith(ADDED):
        return cast(Cell, row.values[name])
    get = row.values.get
    return value_cell(name, get(name), get(f"{name}_low"), get(f"{name}_high"), strong)


def value_cell(
    name: str,
    value: float | None,
    low: float | None = None,
    high: float | None = None,
    strong: bool = False,
) -> Cell:
    if low is None or high is None:
        return Cell(number(name, value), strong=strong)
    bounds = [number(name, low), number(name, high)]
    shortened = [bound.removeprefix("0") for bound in bounds] if name == "auc" else bounds
    return Cell(number(name, value), (" to " if low < 0 else "–").join(shortened), strong)


def alike(rows: Iterable[T], *attributes: str) -> list[list[T]]:
    return groups(rows, attrgetter(*attributes))


def task_name(row: Result) -> str:
    """With its suite, since two suites may have tasks of one name."""
    return f"{row.suite}/{row.task}" if row.suite and row.suite != row.task else row.task


def mark(row: Result) -> str:
    return "SYNTHETIC STAND-IN" if row.stand_in else "SYNTHETIC" if row.synthetic else ""


def joint_mark(marks: Iterable[str]) -> str:
    """Of rows that may come from several tasks."""
    found = set(marks)
    return PARTLY if "" in found and any(found) else min(found, default="")


def title(rows: Sequence[Result]) -> str:
    protocol = factor([row.protocol for row in rows], "protocol")[0]
    by = rows[0].by and f"by {rows[0].by.partition(':')[0]}"
    parts = task_name(rows[0]), protocol and f"protocol {protocol}", by, mark(rows[0])
    return " · ".join(filter(None, parts))


def with_remarks(tables: Sequence[Table]) -> list[Table]:
    """Puts remarks among the notes. A table points to an earlier task's only if all hold."""
    found: list[Table] = []
    stated: dict[str, set[str]] = {}
    for table in tables:
        remarks = table.remarks
        holding = [name for name, notes in stated.items() if notes <= set(remarks)]
        source = max(holding, key=lambda name: len(stated[name]), default="")
        pointer = f"The data's notes under {source} apply here too."
        if source and sum(map(len, stated[source])) > len(pointer):
            remarks = [pointer, *(remark for remark in remarks if remark not in stated[source])]
        stated.setdefault(table.title.split(" · ")[0], set()).update(table.remarks)
        found.append(replace(table, notes=[*table.notes, *remarks], remarks=[]))
    return found


def aligned(table: Table) -> Table:
    """Pads each column of numbers, so that decimal points and intervals stand in line."""
    columns = [list(column) for column in zip(*table.rows, strict=True)]
    for column in (column for c, column in enumerate(columns) if c not in table.texts):
        wholes = [len(cell.text.partition(".")[0].partition(" ")[0]) for cell in column]
        texts = [
            DIGIT_SPACE * (max(wholes) - n) + c.text for n, c in zip(wholes, column, strict=True)
        ]
        size, room = max(map(len, texts)), max(len(cell.interval) for cell in column)
        column[:] = [
            Cell(text.ljust(size, DIGIT_SPACE), c.interval.ljust(room, DIGIT_SPACE), c.strong)
            for text, c in zip(texts, column, strict=True)
        ]
    return replace(table, rows=[list(row) for row in zip(*columns, strict=True)])


def printable(text: str) -> str:
    """Control characters would move the cursor or break a table's line."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def styled(cell: Cell, escape: Callable[[str], str], strong: str, interval: str) -> str:
    """`strong` and `interval` are markup with {} for the text."""
    text = escape(printable(cell.text))
    text = strong.replace("{}", text) if cell.strong else text
    return text + (interval.replace("{}", escape(cell.interval)) if cell.interval else "")
