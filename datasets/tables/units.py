"""Refuses times that cannot be milliseconds of a person's work. Each person is judged apart."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Ints
from samehand.core.modality import Modality, Pace
from samehand.datasets.events.cleaning import ABSOLUTE_MS
from samehand.errors import InputError
from samehand.modalities.timers import ENOUGH, Timers

ADVICE = "Give the unit, as in FILE:unit=s (d, s, ms, us or ns)."
OWN_UNIT = " If only this table's differs, put it in the header: time_ns."  # as Android's sensors
CONVERT = "Convert those times to the unit of the others."
RECORD = "Export those times again in full, or leave those rows out."
LATEST_MS = 1e13  # the year 2286
EPOCH_SECONDS = 9e8, 3e9  # 1998 to 2065
OTHER_UNIT = 100  # times; a session that is nearer to its maker's pace may just be odd
ROUNDED_MS = 1e6  # a spreadsheet shows six digits of a date's thirteen, and saves what it shows


class _Fault(NamedTuple):
    people: Ints  # as Timers numbers them
    reason: str  # for their rows of a decision, so it names nobody
    refusal: str


def check(
    table: pl.DataFrame, modality: Modality, groups: pl.DataFrame, excusing: bool = False
) -> dict[str, str]:
    """`groups` has the labels of each `sample` of the table.

    If `excusing`, returns what is wrong with each person's times, unless everyone's are wrong.
    """
    users = groups["user"]
    timers, refusal, reasons = Timers(modality, table, users), "", dict[str, str]()
    for fault in chain(_faults(timers), _of_sessions(timers, groups)):
        refusal = refusal or fault.refusal
        if not excusing:
            break
        said = f"unusable times in {modality.table}: {fault.reason}"
        reasons = dict.fromkeys(users.gather(fault.people), said) | reasons
    if refusal and len(reasons) in (0, users.n_unique()):
        raise InputError(refusal)
    return reasons


def _faults(timers: Timers) -> Iterator[_Fault]:
    table, pace, clock = timers.table, timers.modality.pace, timers.modality.times[0]
    time = timers.excerpt[clock].to_numpy().astype(float, copy=False)
    user = timers.users[timers.excerpt["sample"].to_numpy()]
    rows = np.bincount(user)  # by user, as are `first`, `last`, `seconds` and `rounded`
    first, last = np.full(len(rows), np.inf), np.full(len(rows), -np.inf)
    np.minimum.at(first, user, time)
    np.maximum.at(last, user, time)
    seconds, people = (first > EPOCH_SECONDS[0]) & (last < EPOCH_SECONDS[1]), np.flatnonzero(rows)
    # Where any slow pace is human, only the size of the times can give seconds away.
    unbounded = pace is not None and pace.most == math.inf
    others = seconds[people].all() or (first[people] >= ABSOLUTE_MS).any()
    wrong = people[((last > LATEST_MS) | (seconds & others & unbounded))[people]]
    if len(wrong) or (table[clock].to_numpy() > LATEST_MS).any():
        shown = last[wrong[0]] if len(wrong) else table[clock].to_numpy().max()
        whose, advice = _blame(timers, wrong, len(people))
        late = timers.users[table["sample"].filter(table[clock] > LATEST_MS).to_numpy()]
        refusal = f"times such as {shown:.0f}{whose} are not milliseconds. {advice}"
        yield _Fault(np.union1d(wrong, late), "they are not milliseconds", refusal)
    if pace is None:
        return
    is_rounded = (time >= ABSOLUTE_MS) & (time == np.rint(time / ROUNDED_MS) * ROUNDED_MS)
    rounded = np.bincount(user[is_rounded], minlength=len(rows))
    paced, zero = (timers.paces[name].to_numpy() for name in ("user", "zero"))
    if len(wrong := paced[((rounded >= 3) & (rounded > 0.1 * rows))[paced] & (zero > 0.1)]):
        yield _Fault(
            wrong,
            "they are rounded, as a spreadsheet saves them",
            f"the times of {timers.naming(wrong)} are rounded to figures such as "
            f"{first[wrong[0]]:.5e}, as a spreadsheet saves them. {RECORD}",
        )
    yield from _of_pace(timers, pace, seconds)
    count, own = (timers.paces[name].to_numpy() for name in ("count", "median"))
    if (count < ENOUGH).any() and timers.steps.height >= min(ENOUGH, table.height):
        median = timers.steps.select(pl.col("step").filter(pl.col("step") > 0).median()).item()
        if not pace.least <= (median or 0) <= pace.most:
            wrong = paced[~((own >= pace.least) & (own <= pace.most))]
            yield _Fault(wrong, _inhuman(pace), f"{_senseless(pace, '', median or 0)} {ADVICE}")


def _of_pace(timers: Timers, pace: Pace, seconds: Bools) -> Iterator[_Fault]:
    judged = timers.paces["count"].to_numpy() >= ENOUGH
    user, zero, median = (timers.paces[n].to_numpy()[judged] for n in ("user", "zero", "median"))
    if len(wrong := user[np.isnan(median)]):
        yield _Fault(
            wrong,
            f"every {pace.step} is 0 ms",
            f"every {pace.step} of {timers.naming(wrong)} is 0 ms, so the times were "
            f"rounded or copied. {RECORD}",
        )
    # A quick mouse also moves many times within a millisecond.
    second = (median == 1000) | ((median == 1) & (seconds[user] | (not timers.modality.polled)))
    if pace.most < math.inf and len(wrong := user[second & (zero > 0.75)]):
        yield _Fault(
            wrong,
            "they are whole seconds",
            f"the times of {timers.naming(wrong)} are whole seconds, too coarse to "
            f"show a {pace.step}. {RECORD}",
        )
    if (odd := (median < pace.least) | (median > pace.most)).any():
        whose, advice = _blame(timers, user[odd], len(user))
        refusal = f"{_senseless(pace, whose, median[odd][0])} {advice}"
        yield _Fault(user[odd], _inhuman(pace), refusal)


def _inhuman(pace: Pace) -> str:
    return f"the median {pace.step} makes no human sense"


def _of_sessions(people: Timers, groups: pl.DataFrame) -> Iterator[_Fault]:
    """A person's median hides a session that was exported in another unit."""
    if (pace := people.modality.pace) is None or groups["session"].n_unique() == 1:
        return
    names = groups["user"].cast(pl.String) + "/" + groups["session"].cast(pl.String).fill_null("")
    paces = Timers(people.modality, people.excerpt, names).paces
    odd = paces.filter(
        pl.col("count") >= ENOUGH, ~pl.col("median").is_between(pace.least, pace.most)
    )
    usual = dict(people.paces["user", "median"].iter_rows()) if odd.height else {}
    for group, median in odd["user", "median"].iter_rows():
        if not 1 / OTHER_UNIT < median / (usual.get(people.users[group]) or median) < OTHER_UNIT:
            fault = _senseless(pace, f" in the session {names[group]}", median)
            yield _Fault(people.users[[group]], _inhuman(pace), f"{fault} {CONVERT}")


def _senseless(pace: Pace, whose: str, median: float) -> str:
    return f"the median {pace.step}{whose} is {median:.3g} ms, which makes no human sense."


def _blame(timers: Timers, wrong: Ints, everyone: int) -> tuple[str, str]:
    """Whose times are at fault, and what cures that: `unit` holds for everyone."""
    if len(wrong) in (0, everyone):
        return "", ADVICE + OWN_UNIT * (timers.modality.table == "motion")
    return f" of {timers.naming(wrong)}", CONVERT
