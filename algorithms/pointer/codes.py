"""Turns pointer events into one sequence of small numbers that can be cut anywhere."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from samehand.algorithms.pointer.clicks import of_clicks, paired_buttons
from samehand.algorithms.pointer.measures import ALL, LEVELS, MOVE, WHEEL, Events, amount, change
from samehand.algorithms.pointer.steps import of_steps
from samehand.algorithms.pointer.strokes import of_strokes, stroke_starts
from samehand.core.arrays import Ints, Rows, offsets_of
from samehand.core.corpus import Recordings
from samehand.plugins.interfaces import View

STREAMS = 256  # at most: a code is `stream * LEVELS + level` in 16 bits, and 0 stands for none
BLOCK_EVENTS = 20_000  # few enough for the processor's cache


@dataclass(frozen=True)
class PointerCodes(View):
    """Every measure of every step, stroke and click of a sample, in time order."""

    def compute(self, recordings: Recordings) -> Rows:
        table = recordings.table("pointer")
        sample, time, kind, button, x, y = (
            table[name].to_physical().to_numpy()
            for name in ("sample", "time", "event", "button", "x", "y")
        )
        columns = sample, time, x + 1j * y, kind, button
        cuts = [*np.unique(np.searchsorted(sample, sample[::BLOCK_EVENTS])), len(sample)]
        with np.errstate(all="ignore"):
            blocks = [_codes(Events(*(c[a:b] for c in columns))) for a, b in pairwise(cuts)]
        codes, counts = map(np.concatenate, zip(*blocks, strict=True))
        sizes = np.bincount(sample, counts, recordings.size).astype(np.int64)
        return Rows(codes, offsets_of(sizes))


def _codes(events: Events) -> tuple[Ints, Ints]:
    """The codes, and how many of them each event has."""
    moves, wheel = np.flatnonzero(events.kind == MOVE), np.flatnonzero(events.kind == WHEEL)
    first, (down, up) = stroke_starts(events, moves), paired_buttons(events)
    families = [
        (moves, of_steps(events, moves)),
        (moves[first], of_strokes(events, moves, first)),
        (down, of_clicks(events, down, up)),
        (wheel, [(amount(change(events.time[wheel], events.sample[wheel])), ALL)]),
    ]
    stream, owners, codes = 1, [], []
    for at, measures in families:
        columns = []
        for levels, classes in measures:
            start = np.add(classes.which, stream, dtype=np.int32) * LEVELS
            code = (start + levels.clip(0, LEVELS - 1).astype(np.uint8)) * np.isfinite(levels)
            columns.append(code.astype(np.uint16))
            stream += classes.number
        matrix = np.stack(columns, axis=1)
        codes.append(matrix[matrix > 0])
        owners.append(np.repeat(at, np.count_nonzero(matrix, axis=1)))
    assert stream <= STREAMS
    owner = np.concatenate(owners)
    ordered = np.concatenate(codes)[np.argsort(owner, kind="stable")]
    return ordered, np.bincount(owner, minlength=len(events.kind))
