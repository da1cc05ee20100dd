"""Turns pointer events into one sequence of small numbers that can be cut anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from samehand.algorithms.pointer.clicks import of_clicks, of_wheel, paired_buttons
from samehand.algorithms.pointer.measures import LEVELS, MOVE, WHEEL, Array, Events, Measure
from samehand.algorithms.pointer.steps import of_steps
from samehand.algorithms.pointer.strokes import of_strokes, stroke_starts
from samehand.core.arrays import Ints, Rows, offsets_of
from samehand.core.corpus import Recordings
from samehand.core.frames import numbered
from samehand.errors import InputError, unknown
from samehand.plugins.interfaces import View

STREAMS = 256  # at most: a code is `stream * LEVELS + level` in 16 bits, and 0 stands for none
BLOCK_EVENTS = 20_000  # few enough for the processor's cache


@dataclass(frozen=True)
class PointerCodes(View):
    """Every measure of every step, stroke and click of a sample, in time order."""

    without: tuple[str, ...] = ()  # measures, or families of them

    def __post_init__(self) -> None:
        if not self.without:
            return
        for name in self.without:
            if name not in family_of() and name not in family_of().values():
                raise unknown("pointer measure", name, {*family_of(), *family_of().values()})
        if all({name, family} & set(self.without) for name, family in family_of().items()):
            raise InputError("That leaves out every pointer measure.")

    def compute(self, recordings: Recordings) -> Rows:
        table = recordings.table("pointer")
        sample, time, x, y = (table[name].to_numpy() for name in ("sample", "time", "x", "y"))
        kind, button = numbered(table["event"]), numbered(table["button"])
        columns: tuple[Array, ...] = sample, time, x + 1j * y, kind, button
        cuts = [*np.unique(np.searchsorted(sample, sample[::BLOCK_EVENTS])), len(sample)]
        with np.errstate(all="ignore"):
            parts = (Events(*(column[a:b] for column in columns)) for a, b in pairwise(cuts))
            blocks = [_codes(events, self.without) for events in parts]
        codes, counts = map(np.concatenate, zip(*blocks, strict=True))
        sizes = np.bincount(sample, counts, recordings.size).astype(np.int64)
        return Rows(codes, offsets_of(sizes))


def families(events: Events) -> dict[str, tuple[Ints, Iterator[Measure]]]:
    """For each family, the events that it describes, and its measures of them."""
    moves, wheel = np.flatnonzero(events.kind == MOVE), np.flatnonzero(events.kind == WHEEL)
    first, (down, up) = stroke_starts(events, moves), paired_buttons(events)
    return {
        "steps": (moves, of_steps(events, moves)),
        "strokes": (moves[first], of_strokes(events, moves, first)),
        "clicks": (down, of_clicks(events, down, up)),
        "wheel": (wheel, of_wheel(events, wheel)),
    }


@cache
def family_of() -> dict[str, str]:
    """Each measure's family, by name."""
    none = np.empty(0, int)
    found = families(Events(none, np.empty(0), np.empty(0, complex), none, none))
    return {name: family for family, (_, measures) in found.items() for name, *_ in measures}


def _codes(events: Events, without: tuple[str, ...]) -> tuple[Ints, Ints]:
    """The codes, and how many of them each event has."""
    stream, owners, codes = 1, [], []
    for family, (at, measures) in families(events).items():
        values, streams = [], []
        for name, levels, classes in measures:
            if family not in without and name not in without:
                values.append(levels)
                streams.append(np.full(len(at), classes.which, np.uint16) + stream)
            stream += classes.number
        if values:
            matrix = np.array(values)  # measures by events
            known, level = np.isfinite(matrix), matrix.clip(0, LEVELS - 1).astype(np.uint8)
            codes.append((np.array(streams) * LEVELS + level).T[known.T])
            owners.append(np.repeat(at, known.sum(axis=0)))
    assert stream <= STREAMS
    owner = np.concatenate(owners)
    ordered = np.concatenate(codes)[np.argsort(owner, kind="stable")]
    return ordered, np.bincount(owner, minlength=len(events.kind))
