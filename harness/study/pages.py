"""Turns a posted page into tables, or refuses it whole."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from samehand.errors import InputError
from samehand.plugins import registry
from samehand.plugins.interfaces import Dataset

Row = dict[str, Any]

MAX_EVENTS = 30_000
MAX_MS = 30 * 86_400_000  # from the start of the visit
MAX_PIXELS = 60_000
STEPS = 4
HUMAN_MS = (1, 5_000)  # within what the reader of tables takes for milliseconds

_POINTER = ("mousemove", "mousedown", "mouseup", "dblclick", "wheel", "mouseover")
_BUTTONS = ("none", "left", "middle", "right")
_SIZES = ("width", "height", "depth", "history")
_PLAIN = re.compile(r"[^\0-\x1f\ud800-\udfff]+")


def tables(post: Row, pages: Collection[str], began: float) -> dict[str, list[Row]]:
    """Only known fields are kept. Posted times count from `began`, by the browser's clock."""
    events = [_event(row) for row in _rows(post, "events", 1, MAX_EVENTS)]
    visits = [
        {"time": _number(row, "time", MAX_MS), "page": _choice(row, "page", pages)}
        for row in _rows(post, "visits", STEPS, STEPS)
    ]
    if not isinstance(given := post.get("browser"), dict):
        raise InputError("`browser` must be an object.")
    browser = {"time": visits[0]["time"], "agent": _text(given, "agent", 500)}
    browser |= {name: round(_number(given, name, MAX_PIXELS)) for name in _SIZES}
    for row in (*events, *visits, browser):
        row["time"] = round(began + row["time"], 3)
    return {"events": events, "visits": visits, "browser": [browser]}


def check_readable(folder: Path) -> None:
    """One page that the reader of tables refused would make it refuse the whole study.

    The reader judges medians only once it has enough rows, so here they are judged on any number.
    """
    files: Any = registry.find(Dataset, "files")
    needs = "The study needs a physical keyboard, and a mouse or touchpad."
    try:
        found = files(path=str(folder)).load(folder, 0).tables
    except InputError:  # its message names paths on the server
        raise InputError(f"These timings are not those of typing and pointing. {needs}") from None
    gap = pl.col("time").diff()
    for name, what, span in [
        ("keys", "key presses", pl.col("release") - pl.col("press")),
        ("pointer", "pointer moves", gap.filter(pl.col("event") == "move")),
        ("visits", "steps", gap.clip(None, HUMAN_MS[1])),
    ]:
        median = found[name].select(span.filter(span > 0).median()).item() if name in found else 0
        if not HUMAN_MS[0] <= (median or 0) <= HUMAN_MS[1]:
            raise InputError(f"The {what} are missing, or not timed like a person's. {needs}")


def _event(row: Row) -> Row:
    event = _choice(row, "event", ("keydown", "keyup", *_POINTER))
    kept = {"time": _number(row, "time", MAX_MS), "event": event}
    if event not in _POINTER:
        return kept | {"key": _text(row, "key", 32), "x": None, "y": None, "button": None}
    place = {axis: _number(row, axis, MAX_PIXELS) for axis in "xy"}
    return kept | {"key": None, **place, "button": _choice(row, "button", _BUTTONS)}


def _rows(post: Row, name: str, least: int, most: int) -> list[Row]:
    rows = post.get(name)
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"`{name}` must be a list of objects.")
    if not least <= len(rows) <= most:
        raise InputError(f"`{name}` must have from {least} to {most:,} rows.")
    return rows


def _number(row: Row, name: str, most: float) -> float:
    value: Any = row.get(name)
    if type(value) not in (int, float) or not abs(value) <= most:
        raise InputError(f"`{name}` must be a number within ±{most:,}.")
    return float(value)


def _text(row: Row, name: str, longest: int) -> str:
    value = row.get(name)
    if not isinstance(value, str) or len(value) > longest or not _PLAIN.fullmatch(value):
        raise InputError(f"`{name}` must be 1 to {longest} characters of plain text.")
    return value


def _choice(row: Row, name: str, choices: Collection[str]) -> str:
    value = row.get(name)
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"`{name}` must be one of: {', '.join(sorted(choices))}.")
    return value
