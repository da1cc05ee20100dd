"""Duration-dependent calibration, on held-out chunks of several lengths: longer ones prove more."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.evidence.calibration import Calibration, Prior, calibrate
from samehand.algorithms.evidence.held_out import Scored
from samehand.algorithms.pointer.chunks import Chunks, cut
from samehand.algorithms.pointer.gallery import MOST_TRAINING_USERS, Gallery
from samehand.core.arrays import Floats, Ints, evenly
from samehand.core.held_out import hold_out

# Set by hand.
LENGTHS = 500, 2000, 8000, 32000  # codes
MOST_PROBES = 800  # of each length
FEW_PEOPLE = 40  # with fewer, the earliest chunks are held out as well as the latest
RETURNING_SHARE = 1 / 4  # if so many people have a second session, only they give probes

PRIOR = Prior((2.0,))  # about what the development splits of SapiMouse, Balabit and KMT give


@dataclass(frozen=True, eq=False)
class ByLength:
    lengths: Floats  # of each calibration's usual probe, ascending
    calibrations: list[Calibration]

    @classmethod
    def fit(cls, chunks: Chunks) -> "ByLength":
        found = {}
        for turns in zip(*(_trials(chunks, *split) for split in _splits(chunks)), strict=True):
            trials, lengths = zip(*turns, strict=True)
            found[float(np.median(np.concatenate(lengths)))] = calibrate(trials, PRIOR)
        found = found or {LENGTHS[0]: calibrate([], PRIOR)}
        return cls(np.array(sorted(found), float), [found[length] for length in sorted(found)])

    def __call__(self, scores: Floats, lengths: Ints) -> Floats:
        """Interpolated in the log of each probe's length, from no evidence at a length of 0."""
        knots, ratios = np.log1p([0, *self.lengths]), np.zeros_like(scores)
        for calibration, corner in zip(self.calibrations, np.eye(len(knots))[1:], strict=True):
            share = np.interp(np.log1p(lengths), knots, corner)[:, None]
            ratios += share * calibration(scores[..., None])
        return ratios


def _splits(chunks: Chunks) -> Iterator[tuple[Ints, Ints]]:
    """Chunks to fit on and to probe with."""
    users, sessions = chunks.users, chunks.sessions
    people = np.unique(users)
    probing = training = people[evenly(len(people), MOST_TRAINING_USERS)]
    returning = np.unique(users[1:][(np.diff(users) == 0) & (np.diff(sessions) != 0)])
    if len(returning) >= max(RETURNING_SHARE * len(people), 2):  # one session is too easy
        probing = np.intersect1d(training, returning)
    forwards = np.flatnonzero(np.isin(users, probing))
    for order in (forwards, forwards[::-1]) if len(people) < FEW_PEOPLE else (forwards,):
        held_out = np.sort(order[hold_out(users[order], sessions[order]).genuine])
        if len(held_out):
            yield np.setdiff1d(np.flatnonzero(np.isin(users, training)), held_out), held_out


def _trials(chunks: Chunks, enrol: Ints, held_out: Ints) -> Iterator[tuple[Scored, list[int]]]:
    """For each length, trials and their probes' lengths.

    Every impostor is tried twice: as one of the cohort, and as if unseen.
    """
    gallery = Gallery.fit(chunks.by_person(enrol), chunks.size)
    people, claims = np.unique(chunks.users[held_out]), gallery.cohort
    recordings = [np.concatenate(own) for own in chunks.by_person(held_out) if own]
    most = MOST_PROBES // len(people)
    for length in LENGTHS:
        parts = [cut(codes, length) for codes in recordings]
        probes = [own[at] for own in parts for at in evenly(len(own), most)]
        makers = np.repeat(people, [min(len(own), most) for own in parts])
        vectors = gallery.vectors(probes)
        scores = np.stack([gallery.scores(vectors, claims, each) for each in (None, makers)])
        genuine = np.broadcast_to(makers[:, None] == claims, scores.shape)
        yield Scored(scores.reshape(-1, 1), genuine.ravel()), [len(probe) for probe in probes]
