"""Cosine scoring of shape vectors after WCCN, with Z-norm and cohort normalisation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samehand.algorithms.evidence.cohort import soft_maximum
from samehand.algorithms.evidence.ridge import kernel_ridge
from samehand.algorithms.pointer.chunks import cut
from samehand.algorithms.pointer.shapes import Shapes, person_means
from samehand.core.arrays import Floats, Ints, evenly, placed

# Set by hand, to bound the cost.
MOST_TRAINING_USERS = 400  # they are also the cohort
MOST_CHUNKS, Z_NORM_CHUNKS, BLOCK_PEOPLE = 8000, 2000, 500

# Chosen on the development splits of SapiMouse, Balabit and KMT.
# The ridge of WCCN allows for noise in the covariance and, by generated data, in the profiles.
COVARIANCE_RIDGE = 0.3  # times the dimensions per chunk
PROFILE_RIDGE = 2.0  # times the root of the people, over the chunks per person
# Between sessions a person drifts along the lines on which people differ, so this share of the
# between-person covariance counts as within, times the root of the chunks per person.
DRIFT = 0.05
SHARPNESS = 3.0  # of the soft maximum, per standard deviation of impostor scores
COHORT_WEIGHT = 2 / 3  # the share of it that is subtracted
LOOKALIKE = 7.0  # standard deviations: too high a score for one enrolment on another's profile

TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Population:
    """What the training users teach: WCCN's covariance, and the impostors of Z-norm."""

    scatter: Floats  # the covariance, or rows S with S.T @ S equal to it, if those are fewer
    ridge: float
    impostors: Floats  # unit vectors
    makers: Ints

    def directions(self, profiles: Floats, people: Ints) -> Floats:
        """profiles @ inverse(covariance + ridge), scaled by the spread of impostors' scores."""
        scatter = self.scatter
        directions: Floats
        if scatter.shape[0] < scatter.shape[1]:
            dual = kernel_ridge(scatter @ scatter.T, scatter @ profiles.T, self.ridge)
            directions = profiles - dual.T @ scatter
        else:
            directions = kernel_ridge(scatter.copy(), profiles.T, self.ridge).T
        # The vectors are centred, so Z-norm needs only scaling.
        squares = (self.impostors @ directions.T) ** 2
        spread = np.sqrt(squares.mean(axis=0, where=self.makers[:, None] != people)) + TINY
        return np.asarray(directions / spread[:, None])


@dataclass(frozen=True, eq=False)
class Gallery:
    shapes: Shapes
    chunk_size: float
    directions: Floats  # by person; NaN for one with no pointer events
    cohort: Ints
    strays: Ints  # people whom these scores do not tell from their own kind
    population: Population | None  # needed only to take further profiles

    @classmethod
    def fit(cls, chunks: Sequence[Sequence[Ints]], chunk_size: float) -> "Gallery":
        """From each person's chunks. Those who are not training users are only enrolled."""
        present = np.flatnonzero([len(own) for own in chunks])
        training = present[evenly(len(present), MOST_TRAINING_USERS)]
        kept = [evenly(len(chunks[user]), MOST_CHUNKS // len(training)) for user in training]
        people = np.repeat(training, [len(own) for own in kept])
        learnt = [chunks[user][at] for user, own in zip(training, kept, strict=True) for at in own]
        shapes, vectors = Shapes.fit(learnt, people)
        means, position = person_means(vectors, people)
        profiles = np.full((len(chunks), vectors.shape[1]), np.nan, np.float32)
        profiles[training] = means
        for person in np.setdiff1d(present, training).tolist():
            profiles[person] = shapes.of(chunks[person])

        each = len(vectors) / len(means)
        within = (vectors - means[position]) / len(vectors) ** 0.5
        scatter = np.vstack([within, means * (DRIFT * each**0.5 / len(means)) ** 0.5])
        ridge = COVARIANCE_RIDGE * vectors.shape[1] / len(vectors)
        ridge += PROFILE_RIDGE * len(means) ** 0.5 / each
        if len(scatter) >= scatter.shape[1]:
            scatter = scatter.T @ scatter
        some = evenly(len(vectors), Z_NORM_CHUNKS)
        population = Population(scatter, ridge, _unit(vectors[some]), people[some])
        directions = profiles.copy()
        directions[present] = population.directions(profiles[present], present)
        strays = _strays(profiles[present], present, directions)
        return cls(shapes, chunk_size, directions, training, strays, population)

    def updated(self, chunks: Sequence[Sequence[Ints]], changed: Ints) -> "Gallery":
        """From these people's chunks, enrolled as those are who are not training users."""
        assert self.population
        profiles = np.array([self.shapes.of(own) for own in chunks], np.float32)
        directions = profiles.copy()
        if (has := ~np.isnan(profiles).all(axis=1)).any():
            directions[has] = self.population.directions(profiles[has], changed[has])
        directions = placed(self.directions, changed, directions)
        strays = np.union1d(self.strays, _strays(profiles, changed, directions))
        return replace(self, directions=directions, strays=strays)

    @cached_property
    def _doubles(self) -> Floats:
        return self.directions.astype(float)

    @cached_property
    def _cohort(self) -> Floats:
        return self._doubles[self.cohort]

    def vectors(self, probes: Iterable[Ints]) -> Floats:
        """Of length 1, or NaN for a probe with no codes."""
        rows = [self.shapes.of(cut(codes, self.chunk_size)) for codes in probes]
        return _unit(np.reshape(rows, (-1, self.directions.shape[1])).astype(float))

    def scores(self, vectors: Floats, claims: Ints, makers: Ints | None = None) -> Floats:
        """Probes by claims. Held-out trials give `makers`, who then leave the cohort."""
        if 2 * len(claims) > len(self.directions):  # quicker than copying most of them
            every = vectors @ self._doubles.T
            scores, others = every[:, claims], every[:, self.cohort]
        else:
            scores, others = vectors @ self._doubles[claims].T, vectors @ self._cohort.T
        best = soft_maximum(claims, self.cohort, others, SHARPNESS, makers)
        return np.asarray(scores - COHORT_WEIGHT * best)


def _strays(profiles: Floats, people: Ints, directions: Floats) -> Ints:
    """Those of these people who pass for another in `directions`, and those others.

    Z-norm and the cohort know too few like them, as when they share another recorder.
    """
    found = [people[:0]]
    for start in range(0, len(people), BLOCK_PEOPLE):
        block = slice(start, start + BLOCK_PEOPLE)
        rows, claims = np.nonzero(_unit(profiles[block]) @ directions.T > LOOKALIKE)
        makers = people[block][rows]
        found += [makers[makers != claims], claims[makers != claims]]
    return np.unique(np.concatenate(found))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + TINY))
