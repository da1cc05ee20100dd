"""Statistics of many groups at once. Whatever is undefined is NaN."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from samehand.core.arrays import Floats, Ints, stable_hash
from samehand.core.frames import mapped


def ratio(above: Floats | Ints, below: Floats | Ints) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def moments(values: Floats | Ints, group: Ints, groups: int) -> tuple[Floats, Floats]:
    """Each group's mean and sample standard deviation, over its finite values."""
    known = np.isfinite(values)
    if not known.all():
        values, group = values[known], group[known]
    count = np.bincount(group, minlength=groups)
    mean = ratio(np.bincount(group, values, groups), count)
    return mean, np.sqrt(ratio(np.bincount(group, (values - mean[group]) ** 2, groups), count - 1))


def tally(
    sample: Ints, column: Ints, shape: tuple[int, int], weights: Floats | None = None
) -> Floats:
    """A table of how often each pair of sample and column occurs."""
    cells = sample.astype(np.int64, copy=False) * shape[1] + column
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)


def shares(counts: Floats | Ints) -> Floats:
    return ratio(counts, counts.sum(axis=1, keepdims=True))


def hashes(texts: pl.Series) -> pl.Series:
    """Each text's stable hash; null stays null."""
    return mapped(texts, stable_hash, pl.Int64)


def whole_samples(
    table: pl.DataFrame, samples: int, rows: int
) -> Iterator[tuple[pl.DataFrame, int]]:
    """Blocks of about so many rows, each with its samples numbered from 0, and their number."""
    sample = table["sample"].to_numpy()
    firsts = np.unique([0, *sample[::rows][1:], samples]).tolist()
    cuts = np.searchsorted(sample, firsts)
    for at, first in enumerate(firsts[:-1]):
        block = table[cuts[at] : cuts[at + 1]].with_columns(pl.col("sample") - first)
        yield block, firsts[at + 1] - first
