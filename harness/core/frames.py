"""Work on columns that starts no query for a few rows, as its fixed cost would slow a decision."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from samehand.core.arrays import Ints

Kind = pl.DataType | type[pl.DataType]
FEW = 1000  # rows; Python maps those sooner than polars starts to


def distinct(texts: pl.Series) -> list[str]:
    """Its texts or categories, each once, without null."""
    each = texts if len(texts) <= FEW else texts.unique()
    return [text for text in dict.fromkeys(each.to_list()) if text is not None]


def all_match(texts: pl.Series, pattern: str) -> bool:
    """Whether the pattern fits the whole of each text or category."""
    return all(map(re.compile(pattern).fullmatch, distinct(texts)))


def mapped(texts: pl.Series, meant: Callable[[str], object], kind: Kind = pl.String) -> pl.Series:
    """What each text or category stands for. `meant` sees each only once; nulls stay."""
    if len(texts) <= FEW:
        known = {text: meant(text) for text in distinct(texts)}
        return pl.Series(texts.name, [*map(known.get, texts.to_list())]).cast(kind)
    if texts.null_count() == len(texts):
        return blank(texts.name, kind, len(texts))
    once = texts.unique().drop_nulls()
    if texts.dtype == pl.String:
        texts, once = texts.cast(pl.Enum(once)), once.cast(pl.Enum(once))
    codes = once.to_physical().to_numpy()
    place = np.zeros(int(codes.max()) + 1, np.uint32)
    place[codes] = np.arange(len(codes))
    meanings = pl.Series(texts.name, [*map(meant, once.to_list())], kind)
    return meanings[place][texts.to_physical()]


def numbered(words: pl.Series) -> Ints:
    """Each value's position in its Enum."""
    if len(words) > FEW or words.has_nulls() or not isinstance(kind := words.dtype, pl.Enum):
        return words.to_physical().to_numpy()
    places = {word: place for place, word in enumerate(kind.categories.to_list())}
    return np.array([*map(places.get, words.to_list())], np.min_scalar_type(len(places)))


def blank(name: str, kind: Kind, rows: int) -> pl.Series:
    return pl.Series(name, [None]).cast(kind).new_from_index(0, rows)


def with_changed(table: pl.DataFrame, columns: Iterable[pl.Series]) -> pl.DataFrame:
    """As with_columns, for whole columns."""
    changed = table.clone()
    for column in columns:
        if column.name in changed:
            changed.replace_column(changed.get_column_index(column.name), column)
        else:
            changed.hstack([column], in_place=True)
    return changed


def only(table: pl.DataFrame, kept: pl.Series) -> pl.DataFrame:
    """As filter, where most often all the rows are kept, or none."""
    count = kept.sum()
    return table if count == table.height else table.filter(kept) if count else table.clear()


def at(table: pl.DataFrame, rows: Ints | pl.Series) -> pl.DataFrame:
    """As table[rows], on one thread."""
    rows = rows if isinstance(rows, pl.Series) else pl.Series(rows.astype(np.uint32))
    return pl.DataFrame([column[rows] for column in table])


def without(table: pl.DataFrame, *names: str) -> pl.DataFrame:
    """As drop, for those of the names that it has."""
    rest = table.clone()
    for name in set(names).intersection(table.columns):
        rest.drop_in_place(name)
    return rest
