"""Pairs the presses and releases of keys into keystrokes."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Floats, Ints
from samehand.core.frames import mapped
from samehand.datasets.events.cleaning import Cleaned, copies, in_order
from samehand.errors import InputError
from samehand.modalities.keys import DELAY_MS, META, REPEAT_MS, REPEATS, UNKNOWN, UNRELEASED, Keys

ECHO_MS = 10  # an input method may release a key twice: with no name, and with its own
RARE = 1e-3  # of a name's events; fewer overlaps are slips of the logger
BLOCK = 4096  # events; some 50 runs of this length show whether a name is shared
STRAY = "Key releases with no press, dropped"


class _Log(NamedTuple):
    """Events by key, then by sample and time."""

    row: Ints
    key: Ints
    same: Bools  # whether the event before is of the same key and sample
    time: Floats
    down: Bools
    turn: Ints  # counts what would end an auto-repeat


def pair_keys(events: pl.DataFrame) -> Cleaned:
    """The `keys` table, from the columns `sample`, `time`, `key` and `down` (true for a press).

    A channel is as at the press, or else as at the release.
    """
    channels = Keys.recorded(events)
    events, counts = in_order(events.select("sample", "time", "key", "down", *channels), "time")
    events = events.cast({"key": pl.Categorical})
    names = pl.Enum([*dict.fromkeys([UNKNOWN, META, *events["key"].unique()])])
    key = mapped(events["key"], str, names).to_physical().to_numpy(writable=True)
    sample, time, down = (events[name].to_numpy() for name in ("sample", "time", "down"))
    single, unnamed = ~copies(events, "time"), key == 0
    # Under Meta, macOS reports no releases. Windows puts nameless presses among the repeats.
    turn = np.cumsum(single & np.where(down, ~unnamed, key == 1), dtype=np.int32)

    def log(rows: Ints) -> _Log:
        keys = key[rows]
        same = _as_before(keys) & _as_before(sample[rows])
        return _Log(rows, keys, same, time[rows], down[rows], turn[rows])

    rows = np.argsort(key, kind="stable")
    own = log(rows if single.all() else rows[single[rows]])
    _refuse_swapped(own)
    shared = _shared(own, len(names.categories))
    shared[0] = True
    release, composed = np.full(events.height, np.nan), np.zeros(events.height, bool)
    ended = np.zeros(events.height, np.uint32)  # the row of each press's release
    if (pooled := shared[key]).any():
        orphans = own.row[~own.down & ~(own.same & np.roll(own.down, 1)) & ~shared[own.key]]
        composed[_after_unnamed(orphans, np.flatnonzero(unnamed & down), sample, time)] = True
        key[composed], pooled[composed] = 0, True
        own = log(own.row[~pooled[own.row]])
        rows = np.flatnonzero(pooled & ~(unnamed & ~down & _beside(composed, time)))
        rows = rows[np.lexsort((~down[rows], time[rows], sample[rows], key[rows]))]
        presses, releases = _in_turn(log(rows), counts)
        release[presses], ended[presses] = time[releases], releases
        named = composed[releases]
        counts["Key presses hidden by an input method, named by their release"] = int(named.sum())
        if named.any():
            source = np.arange(events.height)
            source[presses[named]] = releases[named]
            events = events.with_columns(pl.col("key").gather(source))
    counts["Duplicate rows, dropped"] = int((~single & ~pooled).sum())
    presses, releases, left = _one_at_a_time(own, counts)
    release[presses], ended[presses] = time[releases], releases
    presses, releases = _renamed(log(np.sort(left)), sample, key, names.categories, counts)
    release[presses], ended[presses] = time[releases], releases
    keys = events.select("sample", "key", press="time", release=pl.Series(release))
    keys = keys.with_columns(events[name].fill_null(events[name][ended]) for name in channels)
    keys = keys.filter(~np.isnan(release)).cast({"key": pl.String})
    if not single[pooled].all():  # two keys of one name may share an instant, but not both
        copied = copies(keys, "press")
        counts["Duplicate rows, dropped"] += 2 * int(copied.sum())
        keys = keys.filter(~copied)
    return Keys().clean(keys, counts), counts


def _one_at_a_time(log: _Log, counts: Counter[str]) -> tuple[Ints, Ints, Ints]:
    """The rows of presses, of their releases and of unpaired events, where a name is one key.

    A second press of a held key is auto-repeat if it comes soon and nothing has ended the repeat;
    otherwise the first press lost its release. Where a key's press and release share an instant,
    the release comes first if the key was held.
    """
    rows, _, same, time, down, turn = log
    if (tied := same & _as_before(time)).any():
        settled = ~same | ~(tied | np.roll(tied, -1))
        last = np.maximum.accumulate(np.where(settled, np.arange(len(rows)), 0))
        swap = np.flatnonzero(tied & (down != (down & ~np.roll(tied, -1))[last]))
        for array in (rows, down, turn):
            array[swap], array[swap - 1] = array[swap - 1], array[swap]
    after_press = same & np.roll(down, 1)
    again, closes = np.flatnonzero(down & after_press), ~down & after_press
    repeats = again[
        (turn[again] - turn[again - 1] == 1) & (time[again] - time[again - 1] <= REPEAT_MS)
    ]
    if len(repeats):
        kept = np.ones(len(rows), bool)
        kept[repeats] = False
        rows, down, closes = rows[kept], down[kept], closes[kept]
    counts[REPEATS] += len(repeats)
    counts[UNRELEASED] += int(down.sum() - closes.sum())
    counts[STRAY] += int((~down).sum() - closes.sum())
    opens = np.roll(closes, -1)
    return rows[opens], rows[closes], rows[~opens & ~closes]


def _renamed(
    left: _Log, sample: Ints, key: Ints, names: pl.Series, counts: Counter[str]
) -> tuple[Ints, Ints]:
    """Pairs a press and a release that were left over, if Shift or AltGr moved between them.

    On a German keyboard `/` is then released as `7`. Letters keep their names on any layout.
    """
    if not len(left.row):
        return left.row, left.row
    is_sign = names.str.contains(r"^[^a-z]$").to_numpy()[left.key]
    rows, time, down = left.row[is_sign], left.time[is_sign], left.down[is_sign]
    shifts = np.searchsorted(np.flatnonzero(names.is_in(["shift", "alt"]).to_numpy()[key]), rows)
    soon = _as_before(sample[rows])[1:] & (np.diff(time) <= REPEAT_MS)
    at = np.flatnonzero(down[:-1] & ~down[1:] & soon & (np.diff(shifts) > 0))
    counts.subtract({UNRELEASED: len(at), STRAY: len(at)})
    counts["Keys that Shift or AltGr renamed while held, paired"] = len(at)
    return rows[at], rows[at + 1]


def _in_turn(log: _Log, counts: Counter[str]) -> tuple[Ints, Ints]:
    """The same where many keys share a name: they are released in the order pressed.

    Only presses that outnumber the releases can be auto-repeat, or have lost their release.
    """
    burst = _bursts(log)
    spare = log.down & ~_balanced(log.down, burst)
    again = log.down & np.roll(spare, 1) & _as_before(burst) & (np.diff(log.turn, prepend=0) <= 1)
    quick = again & (np.diff(log.time, prepend=0) < DELAY_MS)
    repeat = again & (~quick | np.roll(again, 1))
    # Where another key's release came before the first repeat, only the rhythm shows it.
    unexplained = spare & ~np.roll(repeat, -1) & ~repeat
    held = np.roll(np.maximum.accumulate(np.where(unexplained, burst, 0)), 1) == burst
    first = held & _as_before(burst) & np.roll(quick, -1) & np.roll(quick, -2)
    repeat |= first | np.roll(first, 1)
    rows, down = log.row[~repeat], log.down[~repeat]
    paired = _balanced(down, burst[~repeat])
    presses, releases = rows[paired & down], rows[paired & ~down]
    counts[REPEATS] += int(repeat.sum())
    counts[UNRELEASED] += int((down & ~paired).sum())
    counts[STRAY] += int((~down & ~paired).sum())
    overlaps = int((down[paired] & np.roll(down[paired], 1)).sum())
    counts["Overlapping keys of one name, released in the order pressed"] = overlaps
    return presses, releases


def _shared(log: _Log, names: int) -> Bools:
    """Marks the names under which keys overlap, more often than lost events would feign it."""
    second = log.same & ~log.down & ~np.roll(log.down, 1)
    doubted = np.bincount(log.key[second], minlength=names) > 0
    if not doubted.any():
        return doubted
    stride = 1 + np.bincount(log.key, minlength=names) // (50 * BLOCK)
    blocks = np.arange(len(second), dtype=np.int32) // BLOCK
    kept = np.flatnonzero(doubted[log.key] & (blocks % stride.astype(np.int32)[log.key] == 0))
    log = _Log._make(array[kept] for array in log)
    paired = _balanced(log.down, _bursts(log))
    overlaps, strays = (
        np.bincount(log.key[second[kept] & which], minlength=names) for which in (paired, ~paired)
    )
    return (2 * overlaps > strays) & (overlaps >= RARE * np.bincount(log.key, minlength=names))


def _bursts(log: _Log) -> Ints:
    """Numbers the stretches that a pause ends, so that a lost event upsets no later one."""
    pause = np.diff(log.time, prepend=0) > REPEAT_MS
    return np.cumsum(~log.same | (pause & (log.down | ~np.roll(log.down, 1))))


def _balanced(down: Bools, burst: Ints) -> Bools:
    """Marks the events that match within their burst, as brackets do."""
    step, apart = np.where(down, 1, -1), 2 * len(down) * burst
    after = np.cumsum(step)
    opened = after - apart >= np.minimum.accumulate(after - step - apart)
    closed = after + apart > np.minimum.accumulate((after + apart)[::-1])[::-1]
    balanced: Bools = np.where(down, closed, opened)
    return balanced


def _after_unnamed(rows: Ints, presses: Ints, sample: Ints, time: Floats) -> Ints:
    """Those of `rows` that soon follow one of `presses`."""
    before = np.searchsorted(presses, rows) - 1
    rows, last = rows[before >= 0], presses[before[before >= 0]]
    soon: Bools = (sample[rows] == sample[last]) & (time[rows] - time[last] <= REPEAT_MS)
    return rows[soon]


def _beside(marked: Bools, time: Floats) -> Bools:
    """The events just before or after a marked one."""
    close = np.abs(np.diff(time, prepend=-np.inf)) <= ECHO_MS
    beside: Bools = (np.roll(marked, 1) & close) | np.roll(marked & close, -1)
    return beside


def _refuse_swapped(log: _Log) -> None:
    backwards = ~log.down[~log.same] & log.down[np.roll(~log.same, -1)]
    if 2 * backwards.sum() > len(backwards) and len(np.unique(log.key[~log.same])) >= 5:
        raise InputError(
            "most keys are released first and pressed last, so the words for the two are the "
            "wrong way round. Give them with --value keydown=WORD --value keyup=WORD."
        )


def _as_before(values: np.ndarray) -> Bools:
    same = np.zeros(len(values), bool)
    same[1:] = values[1:] == values[:-1]
    return same
