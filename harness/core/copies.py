"""Finds samples that were recorded once and appear twice."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Ints, offsets_of

MIN_EVENTS = 5  # shorter samples can be alike by chance
COMPARED_EVENTS = 32
COARSE = 0.01  # if this share of samples is alike between people, likeness proves nothing


def copies(tables: Mapping[str, pl.DataFrame], users: Ints) -> Bools:
    """Marks samples that repeat an earlier one of the same person, but for when they began."""
    compared, original = np.zeros((2, len(users)), bool)
    for name in set(tables) & {"keys", "pointer", "visits", "features"}:
        hashed = _hashes(tables[name], len(users))
        hashed = hashed.with_columns(user=users[hashed["sample"].to_numpy()])
        distinct = hashed.unique(["user", "hash"], keep="first", maintain_order=True)
        if distinct["hash"].is_duplicated().sum() <= COARSE * len(distinct):
            compared[hashed["sample"]] = original[distinct["sample"]] = True
    return np.asarray(compared & ~original & (users >= 0))


def _hashes(table: pl.DataFrame, size: int) -> pl.DataFrame:
    """One hash per sample, of its length and its first events."""
    times = [column for column in ("time", "press", "release") if column in table]
    offsets = np.searchsorted(table["sample"].to_numpy(), np.arange(size + 1, dtype=np.uint32))
    counts = np.diff(offsets)
    samples = np.flatnonzero(counts >= (MIN_EVENTS if times else 1))
    hashes = counts[samples].astype(np.uint64)
    for block in np.array_split(np.arange(len(samples)), 1 + len(samples) // 50_000):
        starts = offsets[samples[block]]
        lengths = np.minimum(counts[samples[block]], COMPARED_EVENTS)
        first = np.repeat(starts, lengths)
        rows = table[first + np.arange(len(first)) - np.repeat(offsets_of(lengths)[:-1], lengths)]
        if times:
            rows = rows.with_columns((pl.col(times) - table[times[0]].gather(first)).round(1))
        np.add.at(hashes, np.repeat(block, lengths), rows.drop("sample").hash_rows().to_numpy())
    return pl.DataFrame({"sample": samples, "hash": hashes})
