"""Finds stretches of a pointer's path that repeat enrolled ones, moved or mirrored."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import polars as pl

from samehand.algorithms.checks.closeness import close_pairs, in_noise_units
from samehand.core.arrays import Floats, Ints, Rows
from samehand.core.corpus import Recordings
from samehand.modalities.touch import PLACE, TAP_SPAN
from samehand.plugins.interfaces import View

# Chosen on Balabit, SapiMouse's background people and the first half of KMT's. Distances are in
# noise units.
NOISE_PX, DISTANCE = 1.0, 1.52
HOPS, HOP_MS, FEWEST_EVENTS = 6, 60, 2  # a window is six hops, each of about so long
CHANGE = 3.0  # between two hops, that noise does not explain
LEAST_VARIETY, VARIETY_PER_NAT = 3.0, 0.75  # the latter is of the number of enrolled windows
SHARE = 0.08  # of a sample's windows, which may be copies
WINDOW_NATS = 14.0  # about one pair of honest windows in a million is alike


@dataclass(frozen=True)
class Moves(View):
    """A row for each move of the pointer or a finger: its time, x and y."""

    table: str = "pointer"

    def compute(self, recordings: Recordings) -> Rows:
        table = recordings.table(self.table)
        if "finger" in table:
            # Masking moves strokes to 0, 0, and the jumps there and back are alike by chance.
            table = table.filter(pl.max_horizontal(PLACE.abs()) > TAP_SPAN)
            # Noise changes how the rows of two fingers are mixed.
            table = table.sort("sample", "finger", maintain_order=True)
        moves = np.flatnonzero((table["event"] == "move").to_numpy())
        sample, *columns = (table[n].to_numpy()[moves] for n in ("sample", "time", "x", "y"))
        return Rows.by(np.column_stack(columns), sample, recordings.size)


@dataclass(frozen=True, eq=False)
class PointerCopies:
    """Windows are counted in events and not in time, so that a change of speed hides nothing."""

    table: ClassVar[str] = "pointer"
    view: ClassVar[View] = Moves()
    reason: ClassVar[str] = "pointer too close to an enrolled recording"
    adds_up: ClassVar[bool] = False

    windows: Rows  # each profile's, half a window apart, in whole noise units
    hops: Ints  # the events in each profile's hop
    least: Floats  # the variety that a window needs, not to be like one of these by chance

    @classmethod
    def fit(cls, samples: Rows, own: Rows) -> Self:
        kept, hops, least = [], [], []
        for moves in map(samples.take, own):
            steps = np.diff(moves.values[:, 0])
            tick = np.median(steps[steps > 0]) if (steps > 0).any() else HOP_MS
            hops.append(hop := min(max(round(HOP_MS / tick), FEWEST_EVENTS), HOP_MS))
            _, windows, variety = _windows(moves, hop, hop * HOPS // 2)
            least.append(max(LEAST_VARIETY, VARIETY_PER_NAT * np.log(len(windows) + 1)))
            kept.append(windows[variety >= least[-1]].round().astype(np.int16))
        return cls(Rows.of(kept), np.array(hops), np.array(least))

    def excess(self, samples: Rows, claims: Ints) -> Floats:
        count, excess = len(samples), np.empty((len(samples), len(claims)))
        for hop in set(self.hops[claims].tolist()):
            sample, windows, variety = _windows(samples, hop, 1)
            for column in np.flatnonzero(self.hops[claims] == hop):
                row, other = close_pairs(windows, self.windows[claims[column]], DISTANCE)
                # An enrolled window counts once for a sample, however many of its own it matches.
                copies = np.bincount(np.unique(other * count + sample[row]) % count, None, count)
                varied = np.bincount(sample, variety >= self.least[claims[column]], count)
                excess[:, column] = copies - 0.5 - SHARE * varied / (hop * HOPS // 2)
        return WINDOW_NATS * excess


@dataclass(frozen=True, eq=False)
class TouchCopies(PointerCopies):
    table: ClassVar[str] = "touch"
    view: ClassVar[View] = Moves("touch")
    reason: ClassVar[str] = "touch too close to an enrolled recording"


def _windows(moves: Rows, hop: int, stride: int) -> tuple[Ints, Floats, Floats]:
    """The sample, the hops and the variety of each window whose motion is not even.

    Its variety is how much each hop adds to the one before, in nats.
    """
    places, sample = moves.values[:, 1:], moves.group
    hops = in_noise_units(places[hop:] - places[:-hop], NOISE_PX)
    change = np.log1p(np.square((hops[hop:] - hops[:-hop]) / CHANGE)) / 2
    starts = np.arange(0, len(places) - hop * HOPS, stride)
    starts = starts[sample[starts] == sample[starts + hop * HOPS]]
    at = starts[:, None] + hop * np.arange(HOPS)
    variety = (change[:, 0] + change[:, 1])[at[:, :-1]].sum(axis=1)
    at, variety = at[variety >= LEAST_VARIETY], variety[variety >= LEAST_VARIETY]
    # Each is flipped to head right and down, so that its mirror images are found too. Those are
    # further chances of a match, so the signs are kept too: with their product, they set
    # all three images equally far off, and these must match more closely.
    own = hops.take(at.T, axis=0)
    signs = np.copysign(np.float32(1), own.sum(axis=0))
    windows = np.column_stack([*own * signs, signs, signs[:, 0] * signs[:, 1]])
    return sample[at[:, 0]], windows, variety
