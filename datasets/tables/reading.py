"""One table from one file, as text."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from samehand.errors import InputError
from samehand.io import tables
from samehand.io.values import as_text


def read_table(path: Path, known: Collection[str], encoding: str = "") -> pl.DataFrame:
    """A file's first table, with lower-case headers, every column as text and no empty rows."""
    with tables.reading(path):
        data = tables.content(path, encoding=encoding)
        for frame in tables.scan(data, tables.split_name(path)[1], known).values():
            text = frame.select(as_text(*column) for column in frame.collect_schema().items())
            return text.filter(pl.any_horizontal(pl.all().str.strip_chars() != "")).collect()
        raise InputError("it is empty.")
