"""Gives each column its type. Tables with the same headers are parsed in one go."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from samehand.datasets.tables.columns import LABELS, TIMES, UNIT
from samehand.datasets.tables.finding import Found
from samehand.errors import InputError
from samehand.io import tables, values

MILLISECONDS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
ABSOLUTE_MS = 1e11  # later times, from 1973 on, are dates and not a stopwatch's readings
UNNAMED = "?"  # the user of a listed trial whose maker is not known
NUMBERS = (*TIMES, "x", "y", "width", "height", "depth", "history")


@dataclass(frozen=True)
class Notation:
    """How values are written, where a file does not make that plain."""

    unit: Literal["s", "ms", "us", "ns"] | None = None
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
    kind, schema, ours = batch[0].kind, batch[0].frame.collect_schema(), dict(batch[0].ours)
    if kind in ("features", "sessions"):
        position = {name: index for index, name in enumerate(schema)}
        flat = [name for name, dtype in schema.items() if not dtype.is_nested()]
        ours |= {name: name for name in flat if name not in {*ours, *ours.values(), "synthetic"}}
        ours = dict(sorted(ours.items(), key=lambda item: position[item[1]]))
    if "synthetic" in schema:
        ours["synthetic"] = "synthetic"
    numeric = [
        name
        for name in ours
        if name in NUMBERS or (kind == "features" and name not in (*LABELS, "synthetic"))
    ]
    selected = [pl.lit(0, pl.UInt8).alias("")] * (not ours)
    for name, theirs in ours.items():
        column, dtype = pl.col(theirs), schema[theirs]
        if name not in numeric:
            column = values.as_text(theirs, dtype).cast(pl.Categorical)
        elif dtype in (pl.Datetime, pl.Date):
            column = column.dt.epoch("us") // 1000 + column.dt.epoch("us") % 1000 / 1000
        elif dtype == pl.Duration:
            column = column.dt.total_microseconds() / 1000
        elif dtype.is_numeric() or dtype == pl.Boolean:
            column = column.cast(pl.Float64)
        else:  # nearly all numbers are plain; the columns with others are read again below
            number = column.cast(pl.String).cast(pl.Float64, strict=False)
            selected.append((number.is_null() & column.is_not_null()).alias(f"Odd {name}"))
            column = number
        selected.append(column.alias(name))
    numbered = [
        found.frame.with_columns(File=pl.lit(n, pl.UInt32)) for n, found in enumerate(batch)
    ]
    text = pl.concat(numbered)
    frame = text.select(*selected, "File").collect(engine="streaming")
    dated = {name for name in numeric if schema[ours[name]].is_temporal()}
    odd = [name for name in numeric if f"Odd {name}" in frame and frame[f"Odd {name}"].any()]
    for name, cells in zip(odd, text.select(ours[name] for name in odd).collect(), strict=False):
        if name in TIMES and values.are_dates(cells):
            frame = frame.with_columns(values.instants(cells, notation.dates).alias(name))
            dated.add(name)
        elif kind != "features" or values.present(cells).str.contains(r"^[-−+\d.,' ]+$").any():
            frame = frame.with_columns(values.numbers(cells, notation.decimal).alias(name))
    for name in set(numeric) & set(TIMES) - dated:
        in_header = UNIT.search(ours[name])
        unit = in_header[1] if in_header else notation.unit or "ms"
        if unit != "ms":
            frame = frame.with_columns((pl.col(name) * MILLISECONDS[unit]).round(3))
    filled = frame.select(pl.any_horizontal(pl.col(*ours).is_not_null())).to_series()
    frame = frame.select(*ours, "File").filter(filled)
    return frame.with_columns(_from_paths(batch, frame)).drop("File")


def _from_paths(batch: Sequence[Found], frame: pl.DataFrame) -> list[pl.Series]:
    """A path names the user and more. Where a column does so, it only tells files apart."""
    said = pl.DataFrame([dict(found.labels) for found in batch], dict.fromkeys(LABELS, pl.String))
    if "user" in frame and said["sample"].has_nulls():
        said = said.select(log=pl.concat_str(pl.all(), separator="/", ignore_nulls=True))
    elif (
        batch[0].kind in ("sessions", "trials") and len(batch) == 1 and said["session"].has_nulls()
    ):
        return []
    wanted = [c for c in said if c.name not in frame and c.null_count() < len(batch)]
    return [column.cast(pl.Categorical).gather(frame["File"]) for column in wanted]


def labelled(frame: pl.DataFrame, counts: Counter[str], unnamed: bool) -> pl.DataFrame:
    """Trims the labels, and drops the odd row that lacks one."""
    for name in (name for name in (*LABELS, "claim") if name in frame):
        names = frame[name].unique().cast(pl.String)
        if (names.str.strip_chars().replace("", None).ne_missing(names)).any():
            trimmed = pl.col(name).cast(pl.String).str.strip_chars().replace("", None)
            frame = frame.with_columns(trimmed.cast(pl.Categorical))
        blank = frame[name].null_count()
        if name == "user" and unnamed:
            frame = frame.with_columns(pl.col(name).fill_null(UNNAMED))
        elif blank == frame.height and name in LABELS[1:]:
            frame = frame.drop(name)
        elif 2 * blank >= frame.height and name != "claim":
            raise InputError(
                f"{blank:,} of {frame.height:,} rows have no {name}. Fill it in on each."
            )
        elif blank:
            counts[f"Rows with no {name}, dropped"] += blank
            frame = frame.drop_nulls(name)
    return frame
