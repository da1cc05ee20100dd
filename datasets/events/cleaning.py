"""The rules for dirty logs. Frames have a whole-number `sample` and times in milliseconds.

Each function returns the clean table, sorted by sample and time, and a count for each rule.
"""

from collections import Counter

import numpy as np
import polars as pl

from samehand.core.arrays import Bools
from samehand.modalities.keys import Keys
from samehand.modalities.pointer import Pointer

Cleaned = tuple[pl.DataFrame, Counter[str]]

WRAP_MS = 2**32
DAY_MS = 86_400_000
ABSOLUTE_MS = 1e11  # later times, from 1973 on, are dates and not a stopwatch's readings


def notes(counts: Counter[str]) -> tuple[str, ...]:
    """The counts as lines for Corpus.notes."""
    return tuple(f"{rule}: {count:,}." for rule, count in counts.items() if count)


def _unwrapped(frame: pl.DataFrame, *times: str) -> tuple[pl.DataFrame, int]:
    """Continues a 32-bit clock where a sample has times within a day of both of its ends."""
    count = 0
    for top in (WRAP_MS, WRAP_MS // 2):  # unsigned and signed
        instants = frame[times[0]].to_numpy()
        if ((instants >= top - DAY_MS) & (instants <= top)).any():
            late = pl.col(times[0]).is_between(top - DAY_MS, top)
            wrapped = (pl.col(times) < top - WRAP_MS + DAY_MS) & late.any().over("sample")
            count += frame.select(wrapped.sum()).max_horizontal().item()
            frame = frame.with_columns(pl.col(times) + wrapped.cast(pl.Float64) * WRAP_MS)
    return frame, count


def in_order(frame: pl.DataFrame, *times: str) -> Cleaned:
    """Sorts by sample and the first time column. Rows of the same instant keep their order."""
    counts: Counter[str] = Counter()
    time, sample = pl.col(times[0]), pl.col("sample")
    finite = np.isfinite(instants := frame[times[0]].to_numpy())
    timed, instants = (
        (frame, instants) if finite.all() else (frame.filter(finite), instants[finite])
    )
    if len(instants) and instants.min() <= 0 and instants.max() >= ABSOLUTE_MS:
        timed = timed.filter((time > 0) | (time.max().over(sample) < ABSOLUTE_MS))
    counts["Rows with no time, dropped"] = frame.height - timed.height
    timed, counts["Times after a 32-bit clock wrapped, continued"] = _unwrapped(timed, *times)
    if not timed["sample"].is_sorted():
        timed = timed.sort(sample, maintain_order=True)
    at, of = timed[times[0]].to_numpy(), timed["sample"].to_numpy()
    backwards = (at[1:] < at[:-1]) & (of[1:] == of[:-1])
    counts["Rows out of time order, sorted"] = unsorted = int(np.count_nonzero(backwards))
    return timed.sort(sample, time, maintain_order=True) if unsorted else timed, counts


def copies(frame: pl.DataFrame, time: str) -> Bools:
    """Marks the rows of a sorted frame that are identical to an earlier one."""
    times, marks = frame[time].to_numpy(), np.zeros(frame.height, bool)
    if len(tied := np.flatnonzero(times[1:] == times[:-1])):  # only these need comparing
        marks[tied] = marks[tied + 1] = True
        rows = np.flatnonzero(marks)
        marks[rows] = ~frame[rows].select(pl.struct(pl.all()).is_first_distinct()).to_series()
    return marks


def distinct(frame: pl.DataFrame, *times: str) -> Cleaned:
    """Sorts, and keeps one of each set of identical rows."""
    frame, counts = in_order(frame, *times)
    repeated = copies(frame, times[0])
    counts["Duplicate rows, dropped"] = int(repeated.sum())
    return frame.filter(~repeated) if repeated.any() else frame, counts


def clean_keystrokes(keys: pl.DataFrame) -> Cleaned:
    """The `keys` table, from rows that already have `sample`, `key`, `press` and `release`."""
    keys = keys.select("sample", *Keys.columns, *Keys.recorded(keys))
    keys, counts = distinct(keys, "press", "release")
    return Keys().clean(keys, counts), counts


def clean_pointer(events: pl.DataFrame) -> Cleaned:
    """The `pointer` table, from rows with its columns."""
    columns = events.select("sample", "time", "event", "button", "x", "y")
    events, counts = distinct(columns.with_columns(pl.col("button").fill_null("none")), "time")
    return Pointer().clean(events, counts), counts
