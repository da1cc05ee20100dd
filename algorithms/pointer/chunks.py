"""Stretches of codes: the unit that the model learns from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from samehand.algorithms.pointer.codes import PointerCodes
from samehand.core.arrays import Ints, Rows, evenly
from samehand.plugins.samples import Enrolment, Samples

# Lengths count codes, of which a move has about 15. Chosen on the development splits of SapiMouse,
# Balabit and KMT.
CHUNK_FACTOR = 13  # times the root of a usual person's codes
LARGEST_CHUNK = 12000
# Set by hand, to bound the cost.
MOST_TRAINING_USERS = 400  # they are also the cohort
MOST_CHUNKS = 8000


def codes_of(samples: Samples, view: PointerCodes) -> Iterator[Ints]:
    """Item by item, since Samples.rows would need an index four times the size of the codes."""
    codes = samples.recordings.view(view)
    for members in samples.members:
        yield np.concatenate([codes.values[:0], *(codes[sample] for sample in members)])


def cut(codes: Ints, size: float) -> list[Ints]:
    """Chunks of about `size` codes."""
    count = max(round(len(codes) / size), 1)
    ends = (len(codes) * part // count for part in range(count + 1))
    return [codes[start:end] for start, end in pairwise(ends) if start < end]


@dataclass(frozen=True, eq=False)
class Chunks:
    """Each session cut into even stretches, however it was divided into samples."""

    codes: list[Ints]
    users: Ints
    sessions: Ints
    people: int
    size: float

    @classmethod
    def of(cls, enrolment: Enrolment, view: PointerCodes, size: float | None = None) -> "Chunks":
        users, sessions = enrolment.users, enrolment.sessions
        starts = (np.diff(users, prepend=-1) != 0) | (np.diff(sessions, prepend=-1) != 0)
        pooled = enrolment.samples.pooled(np.cumsum(starts) - 1, int(starts.sum()))
        whole = list(codes_of(pooled, view))
        totals = np.bincount(users[starts], [len(codes) for codes in whole])
        # More data gives both more chunks and longer ones.
        size = size or min(CHUNK_FACTOR * np.sqrt(np.median(totals[totals > 0])), LARGEST_CHUNK)
        parts = [cut(codes, size) for codes in whole]
        origin = np.repeat(np.flatnonzero(starts), [len(chunks) for chunks in parts])
        codes = [chunk for chunks in parts for chunk in chunks]
        return cls(codes, users[origin], sessions[origin], enrolment.profiles, size)

    def training(self) -> Ints:
        """The chunks that the population is learnt from."""
        every = Rows.by(np.arange(len(self.users)), self.users, self.people)
        present = np.flatnonzero(every.sizes)
        users = every.take(present[evenly(len(present), MOST_TRAINING_USERS)])
        return np.concatenate([own[evenly(len(own), MOST_CHUNKS // len(users))] for own in users])

    def by_person(self, kept: Ints) -> list[list[Ints]]:
        groups = Rows.by(kept, self.users[kept], self.people)
        return [[self.codes[at] for at in own] for own in groups]
