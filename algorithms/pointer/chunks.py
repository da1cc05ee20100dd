"""Stretches of codes: the unit that the model learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.pointer.codes import PointerCodes
from samehand.core.arrays import Ints, Rows
from samehand.plugins.samples import Enrolment, Samples

# Lengths count codes, of which a move has about 20. Chosen on the development splits of SapiMouse,
# Balabit and KMT.
CHUNK_FACTOR = 15  # times the root of a usual person's codes
LARGEST_CHUNK = 16000


def codes_of(samples: Samples, view: PointerCodes) -> Iterator[Ints]:
    """Item by item, since Samples.rows would need an index four times the size of the codes."""
    codes = samples.recordings.view(view)
    for members in samples.members:
        yield np.concatenate([codes.values[:0], *(codes[sample] for sample in members)])


def cut(codes: Ints, size: float) -> list[Ints]:
    """Chunks of about `size` codes."""
    return np.array_split(codes, max(round(len(codes) / size), 1)) if len(codes) else []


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

    def by_person(self, kept: Ints) -> list[list[Ints]]:
        groups = Rows.by(kept, self.users[kept], self.people)
        return [[self.codes[at] for at in own] for own in groups]
