"""Gives each column its type. Tables with the same headers are parsed in one go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from samehand.core.frames import with_changed, without
from samehand.datasets.tables import phones
from samehand.datasets.tables.columns import EXTRA, HOLD, LABELS, LOG, SIDE_TABLES, UNIT, lacks
from samehand.datasets.tables.recognising import Found
from samehand.errors import InputError
from samehand.io import tables, values

MILLISECONDS = {"d": 864e5, "s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
EPOCH_NANOSECONDS = 9e17  # 1998; in any other unit, no date or time since boot comes near it
BUNDLE_BYTES, STREAMED_BYTES = 2**25, 2**18
NUMBERS = ("time", "x", "y", "width", "height", "depth", "history")
DAY = "date"  # the column that a time of day is joined to
_CLOCK = r"^\s*\d\d?:\d\d"


@dataclass(frozen=True)
class Notation:
    """How values are written, where a file does not make that plain."""

    unit: Literal["d", "s", "ms", "us", "ns"] | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["dmy", "mdy"] | None = None


def parse(batch: Sequence[Found], notation: Notation, used: set[str]) -> pl.DataFrame:
    """Our columns under our names, times in milliseconds, and the labels that paths add.

    `File` is a position in the batch. The options that had a say are added to `used`.
    """
    try:
        with tables.reading(batch[0].name):
            return _parse(batch, notation, used)
    except InputError:
        for found in batch if len(batch) > 1 else ():
            parse([found], notation, used)  # names the file at fault
        raise


def _parse(batch: Sequence[Found], notation: Notation, used: set[str]) -> pl.DataFrame:
    kind, schema, ours = batch[0].kind, batch[0].schema, _wanted(batch[0])
    times, numeric = batch[0].times, set(ours) & set(NUMBERS)
    if kind == "features":
        numeric = {name for name in ours if not name.startswith(EXTRA)} - {*LABELS, "synthetic"}
        for header in (header for header, dtype in schema.items() if dtype.is_nested()):
            values.refuse_lists(pl.Series(header, dtype=schema[header]))
    elif modality := batch[0].modality:
        numeric = {name for name, dtype in modality.schema().items() if dtype.is_numeric()} - {
            "sample"
        }
        if HOLD in ours and "release" in numeric - set(ours):
            times, numeric = ("press", HOLD), {"press", HOLD}
    if kind in ("events", "motion"):
        numeric |= {*phones.CHANNELS, *phones.XYZ} & set(ours)
    elif modality := batch[0].modality:
        numeric |= set(modality.channels) & set(ours)
    written = {n: h for n, h in ours.items() if n in numeric and schema[h] == pl.String}
    # Nearly all numbers are plain, so they are converted as the file streams by.
    first = batch[0].frame.select(**written).head(1000).collect() if written else pl.DataFrame()
    # Among small numbers, a point may group thousands.
    small = [c.name for c in first if (c.cast(pl.Float64, strict=False).abs() < 1000).all()]
    pointed = {f"Point {n}": pl.col(ours[n]).str.contains(".", literal=True) for n in small}
    odd: dict[str, pl.Expr] = {}
    if (frame := _only_cast(batch, ours, numeric)) is None:
        typed = {n: (_number if n in numeric else _category)(h, schema[h]) for n, h in ours.items()}
        odd = {f"Odd {n}": typed[n].is_null() & pl.col(h).is_not_null() for n, h in written.items()}
        frame = _collect(batch, {"File": pl.col("File")} | typed | odd | pointed)
    doubted = [
        n
        for n in written
        if notation.decimal
        or frame[f"Odd {n}"].any()
        or (n in small and frame[f"Point {n}"].any() and (frame[n].abs() < 1000).all())
    ]
    dated = {name for name in numeric if schema[ours[name]].is_temporal()}
    columns = without(frame, *odd, *pointed).to_dict()
    if doubted:
        decimal = notation.decimal or values.decimal_mark(first)
        for cells in _collect(batch, {name: pl.col(ours[name]) for name in doubted}):
            if kind == "features":
                values.refuse_lists(cells)
            if cells.name in times and DAY in schema and cells.str.contains(_CLOCK).any():
                day = _collect(batch, {"day": pl.col(DAY).cast(pl.String).str.strip_chars()})
                cells = (day["day"] + " " + cells.str.strip_chars()).alias(cells.name)
                used.add(DAY)
            if cells.name in times and values.are_dates(cells):
                columns[cells.name] = values.instants(cells, notation.dates)
                dated.add(cells.name)
                used |= {"dates"} if takes_order(cells, notation.dates) else set()
            elif kind != "features" or has_numbers(cells):
                columns[cells.name] = values.numbers(cells, decimal)
                used |= {"decimal"} if _takes_mark(cells, columns[cells.name], notation) else set()
            elif "user" not in ours and len(batch) == 1:
                raise InputError(f"it lacks the column {lacks('user', list(schema))}")
            else:
                columns[EXTRA + cells.name] = cells.cast(pl.Categorical)
                columns[cells.name] = columns[cells.name].clear(frame.height)
    for name in numeric & set(times) - dated:
        in_header = UNIT.search(ours[name])
        unit = in_header[1] if in_header else notation.unit or "ms"
        if kind == "motion" and not in_header and (columns[name] > EPOCH_NANOSECONDS).all():
            unit = "ns"  # as sensor loggers write it, whatever the other tables have
        used |= {"unit"} if unit == notation.unit else set()
        if unit != "ms":
            columns[name] = (columns[name] * MILLISECONDS[unit]).round(3)
    if times == ("press", HOLD):
        columns["release"] = columns["press"] + columns.pop(HOLD)
    own = [name for name in columns if name != "File" and not name.startswith(EXTRA)]
    frame = pl.DataFrame([column.alias(name) for name, column in columns.items()])
    if own and all(frame[name].has_nulls() for name in own):
        frame = frame.filter(pl.any_horizontal(frame[name].is_not_null() for name in own))
    return with_changed(frame, _from_paths(batch, frame))


def takes_order(cells: pl.Series, order: str | None) -> bool:
    """Whether some dates start with a day or a month. With dots, it is always the day."""
    marks = "/.-" if order == "dmy" else "/-"
    return bool(order) and cells.str.contains(rf"^\s*\d\d?[{marks}]\d\d?[{marks}]").any()


def _takes_mark(cells: pl.Series, numbers: pl.Series, notation: Notation) -> bool:
    if notation.decimal == "point":
        return cells.str.contains(r"[.,]").any()
    return (
        bool(notation.decimal) and (cells.cast(pl.Float64, strict=False).ne_missing(numbers)).any()
    )


def _only_cast(
    batch: Sequence[Found], ours: Mapping[str, str], numeric: set[str]
) -> pl.DataFrame | None:
    """One small table whose numbers and texts are such already needs no query."""
    if len(batch) > 1 or batch[0].size >= STREAMED_BYTES:
        return None
    for name, kind in ((name, batch[0].schema[header]) for name, header in ours.items()):
        is_text = isinstance(kind, pl.String | pl.Categorical | pl.Enum) or kind.is_integer()
        if not (kind.is_numeric() if name in numeric else is_text):
            return None
    table = batch[0].frame.collect(engine="in-memory")
    columns = [pl.Series("File", np.zeros(table.height, np.uint32))]
    for name, header in ours.items():
        cells = table[header].alias(name)
        columns.append(
            cells.cast(pl.Float64)
            if name in numeric
            else cells.cast(pl.String).cast(pl.Categorical)
        )
    return pl.DataFrame(columns)


def _collect(batch: Sequence[Found], columns: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """A large file streams. Small ones are joined first, since each query has a fixed cost."""
    files = [found.frame.with_columns(File=pl.lit(n, pl.UInt32)) for n, found in enumerate(batch)]
    step = max(1, min(200, BUNDLE_BYTES // max(found.size for found in batch)))
    is_small = sum(found.size for found in batch) < STREAMED_BYTES
    parts = []
    for start in range(0, len(files), step):
        bundle = files[start : start + step]
        if len(bundle) > 1:
            bundle = [
                pl.concat([f.collect(engine="in-memory") for f in bundle], rechunk=True).lazy()
            ]
        if is_small:
            parts.append(bundle[0].select_seq(**columns).collect(engine="in-memory"))
        else:
            parts.append(bundle[0].select(**columns).collect(engine="streaming"))
    return pl.concat(parts)


def has_numbers(cells: pl.Series) -> bool:
    """Whether most values are numerals, which dates, versions and IP addresses are not."""
    text = values.present(cells).drop_nulls()
    numeral = text.str.contains(r"^[-−+\d.,'\s]*\d[\d.,eE+\s-]*$")
    numeral &= ~text.str.contains(r"\.\d\d?\.|\..*\.\d\d?$")
    return 2 * numeral.sum() >= len(text) and not values.are_dates(text)


def _category(name: str, dtype: pl.DataType) -> pl.Expr:
    return values.as_text(name, dtype).cast(pl.Categorical)


def _wanted(found: Found) -> dict[str, str]:
    """The header of each column to read, in the file's order."""
    names = {theirs: ours for ours, theirs in found.ours.items()}
    has_own_columns = found.kind in ("features", "sessions", "trials")
    taken = (*found.extras, *LABELS, *["time"] * (found.kind != "trials"))
    for header, dtype in found.schema.items():
        is_free = header not in taken and not dtype.is_nested()
        if header == "synthetic" or (has_own_columns and (is_free or header in names)):
            names[header] = names.pop(header, header)
    extras = {EXTRA + header: header for header in found.extras}
    return {ours: theirs for theirs, ours in names.items()} | dict(found.ours) | extras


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
    said = {name: [found.labels.get(name) for found in batch] for name in LABELS}
    if "user" in frame and None in said["sample"]:
        paths = zip(*said.values(), strict=True)
        said = {LOG: ["/".join(part for part in path if part is not None) for path in paths]}
    elif batch[0].kind in SIDE_TABLES and len(batch) == 1 and None in said["session"]:
        return []
    wanted = [n for n, labels in said.items() if n not in frame and set(labels) != {None}]
    return [pl.Series(name, said[name]).cast(pl.Categorical)[frame["File"]] for name in wanted]
