"""Cuts rows into sessions and samples, and puts those in order."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import polars as pl

from samehand.core.frames import at, blank, with_changed, without
from samehand.datasets.events.cleaning import ABSOLUTE_MS
from samehand.datasets.tables.columns import LABELS, LOG
from samehand.errors import InputError
from samehand.io import values

GROUP = (*LABELS, LOG)
PIECE = ["table", *LABELS, "group", "start", "end", "rows"]
_NO_LABELS = pl.DataFrame(schema=dict.fromkeys(GROUP, pl.String))


class Groups:
    """Numbers each combination of labels, so that large tables carry one integer for them."""

    def __init__(self) -> None:
        self._labels = _NO_LABELS

    def number(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Replaces the labels with their number, in `sample`."""
        given = [name for name in GROUP if name in frame]
        starts = run_starts(*(frame[name] for name in given))
        runs = at(frame[given], starts)
        distinct = runs.unique(maintain_order=True) if runs.height > 1 else runs
        columns = (distinct[n] if n in given else blank(n, pl.String, len(distinct)) for n in GROUP)
        labels = pl.DataFrame([column.cast(pl.String) for column in columns])
        numbers = pl.Series(np.arange(labels.height, dtype=np.uint32))
        if self._labels.height and not labels.equals(self._labels):
            every = pl.concat([self._labels, labels]).unique(maintain_order=True)
            numbered = labels.join(
                every.with_row_index(), GROUP, maintain_order="left", nulls_equal=True
            )
            labels, numbers = every, numbered["index"]
        self._labels = labels
        if distinct.height < runs.height:
            distinct = distinct.with_columns(number=numbers)
            numbers = runs.join(distinct, given, maintain_order="left", nulls_equal=True)["number"]
        sample = np.repeat(numbers.to_numpy(), np.diff(starts, append=frame.height))
        return without(frame, *given).insert_column(0, pl.Series("sample", sample))

    def labels(self) -> pl.DataFrame:
        return self._labels


def cut(
    groups: pl.DataFrame, tables: Mapping[str, pl.DataFrame], idle: float, window: float
) -> pl.DataFrame:
    """Each table's runs of rows that lie in one sample, with labels, `group`, `start` and `end`.

    Tables hold `sample` and `time`, sorted by both. Lacking a session, one ends after `idle`
    milliseconds without events. Lacking samples, a session is cut into windows, the last of which
    takes in a remainder under half a window.
    """
    groups = groups.with_row_index("group")
    bursts = reduce(pl.DataFrame.vstack, (_bursts(*each, groups, idle) for each in tables.items()))
    if bursts.height == len(tables):  # as one decision's recording is, which is spared the queries
        span = np.max(bursts["end"].to_numpy()) - np.min(bursts["start"].to_numpy())
        for label, most in ("session", idle), ("sample", window):
            if span < most and not bursts[label].count():
                first = pl.Series(label, ["1"]).new_from_index(0, bursts.height)
                bursts = with_changed(bursts, [first])
    bursts = _with_sessions(bursts.with_row_index(), idle)
    if not bursts["sample"].has_nulls():
        return bursts[PIECE]
    sitting, named = ("user", "session"), pl.col("sample").is_not_null()
    bursts = bursts.with_columns(
        opened=pl.min("start").over(sitting),
        windows=((pl.max("end") - pl.min("start")).over(sitting) / window + 0.5).floor(),
        beside=~named & named.any().over(sitting),
    )
    pieces = pl.concat(
        _pieces(bursts.filter(table=name), table["time"], window) for name, table in tables.items()
    )
    return _joined_to_named(pieces.with_row_index(), bursts) if bursts["beside"].any() else pieces


def _joined_to_named(pieces: pl.DataFrame, bursts: pl.DataFrame) -> pl.DataFrame:
    """Rows with no sample, beside a table that has them, join the one under way or next to come."""
    sitting, named = ("user", "session"), pl.col("sample").is_not_null()
    ends = bursts.filter(named).group_by(LABELS).agg(start=pl.max("end")).sort("start", "sample")
    loose = pieces.filter(~named).drop("sample").sort("start")
    joined = loose.join_asof(
        ends.drop_nulls(), on="start", by=sitting, strategy="forward", check_sortedness=False
    )
    last = ends.group_by(sitting).agg(last=pl.last("sample"))
    joined = joined.join(last, sitting).with_columns(pl.col("sample").fill_null(pl.col("last")))
    return pieces.update(joined.select("index", "sample"), on="index").drop("index")


def run_starts(*columns: pl.Series) -> np.ndarray:
    """Of rows that are alike in every column."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        now, last = column.slice(1), column.slice(0, max(len(column) - 1, 0))
        changed[1:] |= (now.ne_missing(last) if column.has_nulls() else now != last).to_numpy()
    return np.flatnonzero(changed)


def _bursts(name: str, table: pl.DataFrame, groups: pl.DataFrame, idle: float) -> pl.DataFrame:
    group, time = table["sample"].to_numpy(), table["time"].to_numpy()
    breaks = np.ones(table.height + 1, bool)
    breaks[1:-1] = (group[1:] != group[:-1]) | (time[1:] - time[:-1] > idle)
    bounds = np.flatnonzero(breaks)
    starts, ends = bounds[:-1], bounds[1:]
    return at(groups, group[starts]).hstack(
        [
            pl.Series("table", [name], pl.String).new_from_index(0, len(starts)),
            pl.Series("start", time[starts], nan_to_null=True),
            pl.Series("end", time[ends - 1], nan_to_null=True),
            pl.Series("rows", ends - starts),
        ]
    )


def _with_sessions(bursts: pl.DataFrame, idle: float) -> pl.DataFrame:
    if not bursts["session"].has_nulls():
        return bursts
    named = pl.col("session").is_not_null()
    if (mixed := bursts.filter(named.any().over("user") & ~named)).height:
        raise InputError(
            f"only some of the tables of user {mixed['user'][0]} have a session column."
        )
    # One file of keys and another of pointer events are one recording.
    bursts = bursts.with_columns(files=pl.col(LOG).n_unique().over("user", "table"))
    bursts = bursts.with_columns(pl.when(pl.max("files").over("user") > 1).then(LOG)).sort("start")
    pause = (pl.col("start") - pl.col("end").cum_max().shift() > idle).fill_null(False)
    number = (pause.cum_sum() + 1).over("user", LOG)
    found = pl.concat_str(LOG, number, separator=" ", ignore_nulls=True)
    return bursts.with_columns(pl.col("session").fill_null(found)).sort("index")


def _pieces(bursts: pl.DataFrame, time: pl.Series, window: float) -> pl.DataFrame:
    if not bursts["sample"].has_nulls():
        return bursts[PIECE]
    rows = bursts["rows"].to_numpy()
    firsts = np.cumsum(rows) - rows
    number = (time - np.repeat(bursts["opened"].to_numpy(), rows)) // window
    changes = run_starts(number)
    if bursts["beside"].any():  # each instant finds its own sample
        instants = run_starts(time)
        changes = np.append(
            changes, instants[np.repeat(bursts["beside"].to_numpy(), rows)[instants]]
        )
    starts = np.union1d(firsts, changes)
    burst = np.searchsorted(firsts, starts, "right") - 1
    # The last window takes in the remainder.
    numbered = (pl.lit(number.gather(starts)) + 1).clip(None, pl.col("windows").clip(1))
    pieces = bursts[burst].with_columns(first=starts, number=numbered)
    part = pl.struct("index", pl.when("beside").then("first").otherwise("number"))
    pieces = pieces.filter(part.is_first_distinct())
    starts = pieces["first"].to_numpy()
    window_name = pl.when(~pl.col("beside")).then(pl.col("number").cast(pl.Int64).cast(pl.String))
    return pieces.select(
        "table",
        "user",
        "session",
        pl.col("sample").fill_null(window_name),
        "group",
        start=time.gather(starts),
        end=time.gather(np.append(starts, len(time))[1:] - 1),
        rows=np.diff(starts, append=len(time)),
    )


def ordered(samples: pl.DataFrame, dates: str | None) -> pl.DataFrame:
    """Sorts labels with a `start`: by time where it is absolute, else by name as a person would."""
    sessions = samples["session"].unique().sort()
    when = values.instants(sessions, dates) if values.are_dates(sessions) else None
    dated = (
        pl.col("session").replace_strict(sessions, when)
        if when is not None
        else pl.lit(None, pl.Float64)
    )
    start, sitting = pl.col("start"), ("user", "session")
    first = start.min().over(sitting)
    absolute = (first >= ABSOLUTE_MS).fill_null(False)
    began = pl.when(absolute).then(first).otherwise("began" if "began" in samples else None)
    keyed = samples.with_columns(began=began, absolute=absolute, dated=dated)
    keyed = keyed.with_columns(timed=pl.col("began").is_not_null().all().over("user"))
    return keyed.sort(
        _natural(samples["user"]),
        pl.when("timed").then("began").otherwise("dated"),
        _natural(samples["session"]),
        pl.when(~pl.col("absolute") & pl.col("sample").str.contains(r"\d")).then(
            _natural(samples["sample"], ties=True)
        ),
        start,
        _natural(samples["sample"]),
    ).select(*LABELS, "start", "timed")


def _natural(labels: pl.Series, ties: bool = False) -> pl.Expr:
    """Ranks that put 2 before 10. With `ties`, 02 ranks as 2. Few labels are distinct."""
    if labels.n_unique() == 1:
        return pl.col(labels.name)
    key = values.natural(labels.name)
    distinct = labels.unique().to_frame().sort(key, labels.name)
    ranks = distinct.select(key.rle_id() if ties else pl.int_range(pl.len())).to_series()
    return pl.col(labels.name).replace_strict(distinct.to_series(), ranks)
