"""The mouse model: distribution shapes, compared where a person is steady, as likelihood ratios."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.evidence.calibration import Calibration
from samehand.algorithms.evidence.people import evenly, joined, only
from samehand.algorithms.pointer.alone import Alone
from samehand.algorithms.pointer.codes import PointerCodes
from samehand.algorithms.pointer.gallery import MOST_RIVALS, Gallery, cut
from samehand.core.arrays import Floats, Ints, Rng, Rows
from samehand.core.samples import HELD_OUT_SHARE, Enrolment, Samples, latest
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm

# Lengths count codes, of which a move has about 20.
CHUNK_FACTOR, LARGEST_CHUNK = 15, 16000
REHEARSED_LENGTHS = 500, 2000, 8000, 32000
NO_EVIDENCE_LENGTH = 10
MOST_PROBES = 800
FEW_PEOPLE = 8


@dataclass(frozen=True)
class PointerLlr(Algorithm):
    """Mouse: the shapes of some 200 distributions of steps, strokes and clicks, against others'."""

    def fit(self, enrolment: Enrolment, rng: Rng) -> "PointerModel":
        if not any(map(len, _codes(enrolment.samples))):
            raise NotApplicable("needs pointer events in the enrolment")
        if background := enrolment.background:
            background = only(background, evenly(background.profiles, MOST_RIVALS))
        chunks = Chunks.of(joined(enrolment, background))
        everything, people = np.arange(len(chunks.codes)), np.unique(chunks.users)
        own = chunks.by_person(everything)
        alone = {int(p): Alone.fit(own[p]) for p in people} if len(people) <= FEW_PEOPLE else {}
        if len(people) == 1:
            return PointerModel(alone, None)
        return PointerModel(alone, Compared(Gallery.fit(own, chunks.size), _rehearse(chunks)))


@dataclass(frozen=True, eq=False)
class PointerModel:
    """The fewer people there are to compare with, the more each one's own data counts."""

    alone: dict[int, Alone]
    compared: "Compared | None"

    def score(self, probes: Samples, claims: Ints) -> Floats:
        ratios = np.full((len(probes), len(claims)), np.nan)
        if "pointer" not in probes.recordings.tables:
            return ratios
        for column in np.flatnonzero(np.isin(claims, list(self.alone))):
            ratios[:, column] = list(map(self.alone[claims[column]].log_ratio, _codes(probes)))
        if self.compared is None:
            return ratios
        compared = self.compared.score(probes, claims)
        share = 2 / (len(self.alone) + 2)
        return share * ratios + (1 - share) * compared if self.alone else compared


@dataclass(frozen=True, eq=False)
class Compared:
    gallery: Gallery
    calibrations: dict[float, Calibration]  # by the length of a probe

    def score(self, probes: Samples, claims: Ints) -> Floats:
        margins = self.gallery.margins(self.gallery.vectors(_codes(probes)), claims)
        if not self.calibrations:
            return margins
        sizes = probes.recordings.view(PointerCodes()).sizes[probes.members.values]
        length = np.log1p(np.bincount(probes.members.group, sizes, len(probes)))
        lengths = sorted(self.calibrations)
        knots, ratios = np.log1p([NO_EVIDENCE_LENGTH / 2, *lengths]), np.zeros_like(margins)
        for known, corner in zip(lengths, np.eye(len(knots))[1:], strict=True):
            share = np.interp(length, knots, corner)[:, None]
            ratios += share * self.calibrations[known](margins[..., None])
        return ratios


@dataclass(frozen=True, eq=False)
class Chunks:
    """Each session cut into even stretches, however it was divided into samples."""

    codes: list[Ints]
    users: Ints
    sessions: Ints
    people: int
    size: float

    @classmethod
    def of(cls, enrolment: Enrolment) -> "Chunks":
        users, sessions = enrolment.users, enrolment.sessions
        starts = (np.diff(users, prepend=-1) != 0) | (np.diff(sessions, prepend=-1) != 0)
        whole = list(_codes(enrolment.samples.pooled(np.cumsum(starts) - 1, int(starts.sum()))))
        totals = np.bincount(users[starts], [len(codes) for codes in whole])
        # More data gives both more chunks and longer ones.
        size = min(CHUNK_FACTOR * np.sqrt(np.median(totals[totals > 0])), LARGEST_CHUNK)
        parts = [cut(codes, size) for codes in whole]
        origin = np.repeat(np.flatnonzero(starts), [len(chunks) for chunks in parts])
        codes = [chunk for chunks in parts for chunk in chunks]
        return cls(codes, users[origin], sessions[origin], enrolment.profiles, size)

    def by_person(self, kept: Ints) -> list[list[Ints]]:
        groups = Rows.by(kept, self.users[kept], self.people)
        return [[self.codes[at] for at in own] for own in groups]


def _rehearse(chunks: Chunks) -> dict[float, Calibration]:
    """Calibrates on each person's latest chunks, cut to several lengths.

    Every impostor is tried twice: as one of the rivals, and as a stranger.
    """
    users, sessions = chunks.users, chunks.sessions
    people = np.unique(users)
    acting = np.isin(users, people[evenly(len(people), MOST_RIVALS)])
    late = latest(users, sessions, HELD_OUT_SHARE) & acting
    returning = np.unique(users[1:][(np.diff(users) == 0) & (np.diff(sessions) != 0)])
    if len(returning) >= max(len(people) / 4, 2):  # trials within one sitting are too easy
        late &= np.isin(users, returning)
    if not late.any():
        return {}
    gallery = Gallery.fit(chunks.by_person(np.flatnonzero(acting & ~late)), chunks.size)
    owners = np.unique(users[late])
    held_out = [np.concatenate(own) for own in chunks.by_person(np.flatnonzero(late)) if own]
    calibrations = {}
    for length in REHEARSED_LENGTHS:
        parts = [cut(codes, length) for codes in held_out]
        most = MOST_PROBES // len(parts)
        probes = [own[at] for own in parts for at in evenly(len(own), most)]
        owner = np.repeat(owners, [min(len(own), most) for own in parts])
        vectors, claims = gallery.vectors(probes), gallery.rivals
        margins = np.stack([gallery.margins(vectors, claims, absent) for absent in (None, owner)])
        genuine = np.broadcast_to(owner[:, None] == claims, margins.shape)
        if calibration := Calibration.fit(margins[..., None], genuine):
            usual = float(np.median([len(probe) for probe in probes]))
            calibrations[max(usual, NO_EVIDENCE_LENGTH)] = calibration
    return calibrations


def _codes(samples: Samples) -> Iterator[Ints]:
    """Item by item, since Samples.rows would need an index four times the size of the codes."""
    codes = samples.recordings.view(PointerCodes())
    for members in samples.members:
        yield np.concatenate([codes.values[:0], *(codes[sample] for sample in members)])
