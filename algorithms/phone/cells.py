"""Where fingers go, and with what contact and velocity there: a sample as the cells that it visits.

The cells are those of random grids, as in the random binning of Rahimi and Recht (2007).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numba import njit
from scipy import sparse

from samehand.algorithms.features.summaries import ratio
from samehand.algorithms.keys.regression import LATEST_SAMPLES
from samehand.algorithms.phone.gestures import contact, levels
from samehand.algorithms.phone.summaries import Events, in_blocks, numbers
from samehand.algorithms.sequences.ngrams import MIXER
from samehand.algorithms.sequences.tf_idf import idf_of, linear_ridge
from samehand.core.arrays import Floats, Ints, Rows, Vectors, check_sound
from samehand.core.corpus import Recordings
from samehand.plugins.interfaces import View

# Chosen on the enrolment windows of touch-games.
EVENTS = 128  # of a sample
WIDTHS = np.geomspace(0.8, 2.6, 6)  # of each grid's cells, in normal scores over their emphasis
SLOT_BITS = 14  # cells are hashed, so that a model's size is bounded
RIDGE = 0.1


@dataclass(frozen=True)
class Touches(View):
    """Place, velocity and contact at evenly spaced events. A channel has all values or none."""

    def compute(self, recordings: Recordings) -> Vectors:
        return in_blocks(recordings.table("touch"), recordings.size, _families)


def _families(table: pl.DataFrame, samples: int) -> dict[str, Floats]:
    table = table.sort("sample", "finger", maintain_order=True)
    events = Events(table["sample"].to_numpy().astype(int), samples)
    moved = (events.steps(numbers(table, "finger")) == 0) & (table["event"] != "down").to_numpy()
    interval, found = moved * events.steps(numbers(table, "time")), {}
    for axis in "xy":
        found[f"path.{axis}"] = place = numbers(table, axis)
        found[f"path.velocity_{axis}"] = np.nan_to_num(ratio(events.steps(place), interval))
    found |= levels(contact(table))
    counts = np.diff(events.offsets)[:, None]
    at = np.where(counts, events.offsets[:-1, None] + counts * np.arange(EVENTS) // EVENTS, -1)
    for name, values in found.items():
        chosen = np.append(values, np.nan)[at]
        found[name] = np.where(np.isnan(chosen), events.mean(values)[:, None], chosen)
    return found


@dataclass(frozen=True, eq=False)
class Cells:
    """One-vs-rest ridge regression on binary TF-IDF vectors of cells."""

    fineness: Floats  # grids by measures: cells per normal score
    shifts: Floats  # likewise, in cells
    idf: Floats
    weights: Floats  # slots by people

    @classmethod
    def fit(cls, people: Rows, emphasis: Floats) -> "Cells":
        """From each person's samples, as normal scores of the columns of Touches."""
        fineness = emphasis[::EVENTS] / WIDTHS[:, None]
        shifts = np.random.default_rng(0).random(fineness.shape)
        people = Rows.of(own[-LATEST_SAMPLES:] for own in people)
        marks = _marks(people.values, fineness, shifts)
        idf = idf_of(np.bincount(marks.indices, minlength=marks.shape[1]), marks.shape[0])
        targets, idf = np.eye(len(people))[people.group], idf.astype(np.float32)
        return cls(fineness, shifts, idf, linear_ridge(_tf_idf(marks, idf), targets, RIDGE))

    def score(self, x: Floats, claims: Ints) -> Floats:
        vectors = _tf_idf(_marks(x, self.fineness, self.shifts), self.idf)
        return np.asarray((vectors @ self.weights)[:, claims], float)


def _tf_idf(marks: Any, idf: Floats) -> Any:
    """Unit vectors. Overwrites the marks."""
    marks.data = idf[marks.indices]
    lengths = np.sqrt(np.add.reduceat(marks.data**2, marks.indptr[:-1]))
    marks.data /= lengths.repeat(np.diff(marks.indptr))
    return marks


def _marks(x: Floats, fineness: Floats, shifts: Floats) -> Any:
    """Samples by slots: 1 where an event falls. A missing measure counts as the median."""
    check_sound(fineness.shape == shifts.shape and x.shape[1] == EVENTS * fineness.shape[1])
    events = np.nan_to_num(x.astype(np.float32, "C")).reshape(len(x), -1, EVENTS)
    slots, offsets = _visited(events, fineness, shifts)
    return sparse.csr_array((np.ones(len(slots)), slots, offsets), (len(x), 1 << SLOT_BITS))


@njit(cache=True, nogil=True)
def _visited(events: Floats, fineness: Floats, shifts: Floats) -> tuple[Ints, Ints]:
    slots = np.empty(len(events) * len(shifts) * EVENTS, np.int64)
    offsets, last_seen = np.zeros(len(events) + 1, np.int64), np.full(1 << SLOT_BITS, -1)
    hashes, count = np.empty(EVENTS, np.uint64), 0
    for sample in range(len(events)):
        for grid in range(len(shifts)):
            hashes[:] = np.uint64(grid + 1) * MIXER
            for measure in range(events.shape[1]):
                scale, shift = fineness[grid, measure], shifts[grid, measure]
                for at in range(EVENTS):
                    cell = np.int64(np.floor(events[sample, measure, at] * scale + shift))
                    hashes[at] = (hashes[at] + np.uint64(cell)) * MIXER
            for slot in hashes >> np.uint64(64 - SLOT_BITS):
                if last_seen[slot] != sample:
                    last_seen[slot], slots[count] = sample, slot
                    count += 1
        offsets[sample + 1] = count
    return slots[:count], offsets
