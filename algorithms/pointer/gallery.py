"""One direction per person among shape vectors, and scores against the nearest rivals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from samehand.algorithms.pointer.chunks import cut
from samehand.algorithms.pointer.shapes import Shapes, person_means
from samehand.core.arrays import Floats, Ints, evenly

MOST_RIVALS = 400
MOST_CHUNKS = 8000
# Whitening is restrained by the noise of the covariance, and by that of the profiles.
COVARIANCE_RIDGE, PROFILE_RIDGE = 0.3, 2.0
# Between sittings a person drifts along the lines on which people differ. The more chunks each
# person has, the better those lines are known and the more they count.
DRIFT = 0.05
SHARPNESS = 3.0
RIVAL_WEIGHT = 2 / 3


@dataclass(frozen=True, eq=False)
class Gallery:
    shapes: Shapes
    chunk_size: float
    directions: Floats  # NaN for a person with no pointer events
    rivals: Ints

    @classmethod
    def fit(cls, chunks: Sequence[Sequence[Ints]], chunk_size: float) -> "Gallery":
        """From each person's chunks. Past MOST_RIVALS, people are enrolled but not learnt from."""
        present = np.flatnonzero([len(own) for own in chunks])
        rivals = present[evenly(len(present), MOST_RIVALS)]
        kept = [evenly(len(chunks[rival]), MOST_CHUNKS // len(rivals)) for rival in rivals]
        people = np.repeat(rivals, [len(own) for own in kept])
        learnt = [chunks[rival][at] for rival, own in zip(rivals, kept, strict=True) for at in own]
        shapes, vectors = Shapes.fit(learnt, people)
        means, position = person_means(vectors, people)
        profiles = np.full((len(chunks), vectors.shape[1]), np.nan, np.float32)
        profiles[rivals] = means
        for person in np.setdiff1d(present, rivals).tolist():
            profiles[person] = shapes.of(chunks[person])

        each = len(vectors) / len(means)
        within = (vectors - means[position]) / len(vectors) ** 0.5
        scatter = np.vstack([within, means * (DRIFT * each**0.5 / len(means)) ** 0.5])
        ridge = COVARIANCE_RIDGE * vectors.shape[1] / len(vectors)
        ridge += PROFILE_RIDGE * len(means) ** 0.5 / each
        directions = _discounted(profiles[present], scatter, ridge)
        some = evenly(len(vectors), 2000)
        strangers = people[some, None] != present
        squares = (_unit(vectors[some]) @ directions.T) ** 2
        spread = np.sqrt(squares.mean(axis=0, where=strangers)) + 1e-12
        profiles[present] = directions / spread[:, None]
        return cls(shapes, chunk_size, profiles, rivals)

    def vectors(self, probes: Iterable[Ints]) -> Floats:
        """Of length 1, or NaN for a probe with no codes."""
        rows = [self.shapes.of(cut(codes, self.chunk_size)) for codes in probes]
        return _unit(np.reshape(rows, (-1, self.directions.shape[1])).astype(float))

    def margins(self, vectors: Floats, claims: Ints, absent: Ints | None = None) -> Floats:
        """Each claim's likeness, less a soft maximum over its rivals and one average stranger.

        `absent` names one person per probe who does not count as a rival.
        """
        likeness, others = (vectors @ self.directions[each].T for each in (claims, self.rivals))
        pull = np.exp((SHARPNESS * others).clip(-50, 600))
        if absent is not None:
            pull[absent[:, None] == self.rivals] = 0
        # Sums from both ends leave each rival out without subtracting a term that dwarfs the rest.
        earlier = np.pad(pull.cumsum(axis=1), ((0, 0), (1, 0)))
        later = np.pad(pull[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        low, high = (np.searchsorted(self.rivals, claims, side) for side in ("left", "right"))
        rest = np.log(1 + earlier[:, low] + later[:, high]) / SHARPNESS
        return np.asarray(likeness - RIVAL_WEIGHT * rest)


def _discounted(profiles: Floats, scatter: Floats, ridge: float) -> Floats:
    """profiles @ inverse(scatter.T @ scatter + ridge), up to a factor, by the smaller system."""
    wide = scatter.shape[0] < scatter.shape[1]
    gram = scatter @ scatter.T if wide else scatter.T @ scatter
    gram[np.diag_indices(len(gram))] += ridge
    if wide:
        return np.asarray(profiles - solve(gram, scatter @ profiles.T, assume_a="pos").T @ scatter)
    return np.asarray(solve(gram, profiles.T, assume_a="pos").T)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))
