"""Splits a score file into columns. Unlike other tables, most have no header and use spaces."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from samehand.core.arrays import Floats
from samehand.errors import InputError
from samehand.io import tables, values

MAX_SCORES = 50_000_000
_NUMBER = re.compile(r"(?i)[-+−]?([\d.,' ]*\d\.?(e[-+]?\d+)?|inf(inity)?|nan|n/?a|null|none)")
_ONE_OR_TWO = re.compile(r"-?[\d.]+,\d+([eE][-+]?\d+)?")
_SAMPLED_LINES = 200
_UNNAMED = "no column is named 'score'. Name it with --column score=THEIRS."
# A line is a truth and a score, or anything and then a score, or only names.
Layout = Literal["labelled", "last", "names"]


@dataclass(frozen=True)
class ScoreFile:
    """Written as `scores.txt`, or with options: `scores.txt:decimal=comma:encoding=cp1252`."""

    path: str
    decimal: Literal["point", "comma"] | None = None
    encoding: str = ""

    def cells(self, known: Collection[str], layout: Layout) -> pl.DataFrame:
        """Columns by their header, if it has a `known` name, else named "0", "1", ..."""
        path = Path(self.path)
        data, suffix = tables.content(path, encoding=self.encoding), tables.split_name(path)[1]
        if suffix in (".xlsx", ".parquet", *tables.JSON):
            found = list(tables.scan(data, suffix, known).values())
            if len(found) != 1:
                raise InputError(f"it has {len(found)} tables; a score file has one.")
            frame = found[0].collect()
            if not set(known) & set(frame.columns):
                raise InputError(_UNNAMED)
        else:
            frame = self._split(data, known, layout)
        filled = pl.nth(0).cast(pl.String).str.strip_chars().str.len_bytes() > 0
        frame = frame.filter(pl.any_horizontal(filled, pl.exclude(frame.columns[0]).is_not_null()))
        if not frame.height:
            raise InputError("it holds no scores.")
        return frame

    def numbers(self, cells: pl.Series) -> Floats:
        """NaN where a score is missing."""
        plain = cells.cast(pl.Float64, strict=False)
        if cells.dtype == pl.String and (self.decimal or plain.null_count() > cells.null_count()):
            plain = values.numbers(cells.alias("score"), self.decimal)
        return plain.to_numpy()

    def _split(self, data: bytes, known: Collection[str], layout: Layout) -> pl.DataFrame:
        if b"\r" in data:  # one byte is found far more quickly than two
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if len(data) > MAX_SCORES and data.count(b"\n") > MAX_SCORES:
            raise InputError(f"it has more than {MAX_SCORES:,} lines, the limit.")
        lines = data[: 2**20].decode(errors="ignore").split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES]
        filled = [(n, line) for n, line in enumerate(lines) if line.strip() and line[0] != "#"]
        if not filled:
            raise InputError("it holds no scores.")
        separator = self._separator([line for _, line in filled], layout)
        rows = {n: _row(line, separator) for n, line in filled}
        start = next((n for n in rows if layout == "names" or _ends_in_number(rows[n])), None)
        # Split at spaces, a title can hold the word "score" too; a header fits the rows below.
        fitting = (
            n for n in rows if separator != " " or not start or len(rows[n]) == len(rows[start])
        )
        top = next(
            (n for n in fitting if set(known) & set(map(tables.header, rows[n]))), len(lines)
        )
        if start is None and top == len(lines):
            raise InputError(f"no line ends in a score, and {_UNNAMED}")
        names: list[str] = []
        if start is None or top < start:
            if separator != " " and len(rows[top]) > 1:
                return tables.scan(data, ".csv", known)[""].collect()
            names, start = rows[top], top + 1
        width = len(names or rows[start])
        if width > tables.MAX_COLUMNS:
            raise InputError(f"it has more than {tables.MAX_COLUMNS:,} columns, the limit.")
        # A title is passed over, but not a damaged first row or a header that names other columns.
        for n in (n for n in rows if n < start and not names and len(rows[n]) == width > 1):
            if rows[n][0]:  # pandas leaves the header of its index empty
                raise InputError(f"line {n + 1} does not end in a score, and {_UNNAMED}")
        frame = _read(data, separator, start, width)
        if not names:
            return frame
        frame = frame.filter(pl.nth(-1).ne_missing(names[-1]))  # joined files repeat their header
        return tables.named(frame.lazy(), names).collect()

    def _separator(self, lines: list[str], layout: Layout) -> str:
        """Judged on the later lines, which a title does not reach."""
        late = lines[len(lines) // 2 :]
        late = late[:-1] or late  # the last may have been cut short
        padded = all(re.search(r"\t[^\t]*\S +[-+\d.eE]+\s*$", line) for line in late)
        for separator in ";|" if padded else "\t;|":
            if all(separator in line.strip(" \t") for line in late):
                return separator
        if not all("," in line for line in late):
            return " "
        if layout == "last" and all(_ONE_OR_TWO.fullmatch(line.strip()) for line in late):
            if self.decimal is None:
                raise InputError(
                    f"{late[0].strip()[:40]!r} can be one number or two. "
                    "Add :decimal=comma or :decimal=point to the file's name."
                )
            return " " if self.decimal == "comma" else ","
        if all(re.fullmatch(r'\s*"[^"]*"\s*', line) for line in late):
            return " "
        spaced = [_row(line, " ") for line in late if not re.search(r",\s|\s,", line.strip())]
        if len(spaced) == len(late) and all(len(r) > 1 and _ends_in_number(r) for r in spaced):
            return " "
        return ","


def _row(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    cells = [
        c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]
    return cells[: max((n + 1 for n, cell in enumerate(cells) if cell), default=0)]


def _ends_in_number(row: list[str]) -> bool:
    return bool(row and row[0] and _NUMBER.fullmatch(row[-1]))


def _read(data: bytes, separator: str, start: int, width: int) -> pl.DataFrame:
    if separator == " " and (b" " in data or b"\t" in data):
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        data = data.replace(b"\n ", b"\n").removeprefix(b" ")
    # One column too many shows which lines are too long.
    frame = pl.read_csv(
        io.BytesIO(data),
        has_header=False,
        separator=separator,
        skip_lines=start,
        comment_prefix="# ",
        schema={f"column_{n + 1}": pl.String for n in range(width + 1)},
        missing_columns="insert",
        truncate_ragged_lines=True,
    )
    frame.columns = [str(n) for n in range(width + 1)]
    if separator != " ":
        frame = frame.select(pl.all().str.strip_chars().replace("", None))
    ragged = pl.nth(-1).is_not_null() | (pl.nth(0).is_not_null() & pl.nth(-2).is_null())
    if (wrong := frame.filter(ragged).head(1)).height:
        text = separator.join(cell for cell in wrong.row(0) if cell)[:60]
        raise InputError(
            f"the line {text!r} does not have {width} values, as the first one has. "
            "Is the file cut short? A missing score is written as nan."
        )
    return frame.drop(str(width))
