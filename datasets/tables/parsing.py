"""Gives each column its type. Tables with the same headers are parsed in one go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from samehand.datasets.tables.columns import LABELS, LOG, TIMES, UNIT, lacks
from samehand.datasets.tables.finding import Found
from samehand.errors import InputError
from samehand.io import tables, values

MILLISECONDS = {"d": 864e5, "s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
ABSOLUTE_MS = 1e11  # later times, from 1973 on, are dates and not a stopwatch's readings
NUMBERS = (*TIMES, "x", "y", "width", "height", "depth", "history")


@dataclass(frozen=True)
class Notation:
    """How values are written, where a file does not make that plain."""

    unit: Literal["d", "s", "ms", "us", "ns"] | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["dmy", "mdy"] | None = None


def parse(batch: Sequence[Found], notation: Notation) -> pl.DataFrame:
    """Our columns under our names, times in milliseconds, and the labels that paths add."""
    try:
        with tables.reading(batch[0].name):
            return _parse(batch, notation)
    except InputError:
        for found in batch if len(batch) > 1 else ():
            parse([found], notation)  # names the file at fault
        raise


def _parse(batch: Sequence[Found], notation: Notation) -> pl.DataFrame:
    kind, schema, ours = batch[0].kind, batch[0].frame.collect_schema(), _wanted(batch[0])
    numeric = set(ours) - {*LABELS, "synthetic"} if kind == "features" else set(ours) & set(NUMBERS)
    written = [name for name in ours if name in numeric and schema[ours[name]] == pl.String]
    files = (found.frame.with_columns(File=pl.lit(n, pl.UInt32)) for n, found in enumerate(batch))
    text = pl.concat(files).select("File", **ours)
    # Nearly all numbers are plain, so they are converted as the file streams by.
    frame = text.select(
        "File",
        *(
            _number(n, schema[h])
            if n in numeric
            else values.as_text(n, schema[h]).cast(pl.Categorical)
            for n, h in ours.items()
        ),
        *(
            (_number(n, pl.String()).is_null() & pl.col(n).is_not_null()).alias(f"Odd {n}")
            for n in written
        ),
    ).collect(engine="streaming")
    dated = {name for name in numeric if schema[ours[name]].is_temporal()}
    doubted = [n for n in written if frame[f"Odd {n}"].any() or (frame[n].abs() < 1000).all()]
    frame = frame.select("File", *ours)
    if doubted:
        decimal = notation.decimal or values.decimal_mark(text.select(written).head(1000).collect())
        for cells in text.select(doubted).collect(engine="streaming"):
            if cells.name in TIMES and values.are_dates(cells):
                frame = frame.with_columns(values.instants(cells, notation.dates))
                dated.add(cells.name)
            elif kind != "features" or (
                cells.str.contains(r"^[-−+\d.,'\s]*\d[\d.,eE+\s-]*$").any()
                and not values.are_dates(cells)
            ):
                frame = frame.with_columns(values.numbers(cells, decimal))
    for name in numeric & set(TIMES) - dated:
        in_header = UNIT.search(ours[name])
        if (unit := in_header[1] if in_header else notation.unit or "ms") != "ms":
            frame = frame.with_columns((pl.col(name) * MILLISECONDS[unit]).round(3))
    if "user" not in ours and any(
        frame[n].null_count() == frame.height > 0 for n in written if kind == "features"
    ):
        raise InputError(f"it lacks the column {lacks('user', schema.names())}")
    frame = frame.filter(pl.any_horizontal(pl.col(*ours).is_not_null()))
    return frame.with_columns(_from_paths(batch, frame)).drop("File")


def _wanted(found: Found) -> dict[str, str]:
    """The header of each column to read, in the file's order."""
    names = {theirs: ours for ours, theirs in found.ours.items()}
    has_own_columns = found.kind in ("features", "sessions")
    for header, dtype in found.frame.collect_schema().items():
        if header == "synthetic" or (has_own_columns and not dtype.is_nested()):
            names[header] = names.pop(header, header)
    return {ours: theirs for theirs, ours in names.items()} | dict(found.ours)


def _number(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if dtype in (pl.Datetime, pl.Date):
        return values.milliseconds(column.dt.epoch("us"))
    if dtype == pl.Duration:
        return values.milliseconds(column.dt.total_microseconds())
    is_number = dtype.is_numeric() or dtype == pl.Boolean
    return (column if is_number else column.cast(pl.String)).cast(pl.Float64, strict=False)


def _from_paths(batch: Sequence[Found], frame: pl.DataFrame) -> list[pl.Series]:
    """A path names the user and more. Where a column does so, it only tells files apart."""
    said = pl.DataFrame([dict(found.labels) for found in batch], dict.fromkeys(LABELS, pl.String))
    if "user" in frame and said["sample"].has_nulls():
        said = said.select(pl.concat_str(pl.all(), separator="/", ignore_nulls=True).alias(LOG))
    elif (
        batch[0].kind in ("sessions", "trials") and len(batch) == 1 and said["session"].has_nulls()
    ):
        return []
    wanted = [c for c in said if c.name not in frame and c.null_count() < len(batch)]
    return [column.cast(pl.Categorical).gather(frame["File"]) for column in wanted]
