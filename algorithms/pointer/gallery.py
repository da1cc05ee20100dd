"""Cosine scoring of shape vectors after WCCN, with Z-norm and cohort normalisation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samehand.algorithms.evidence.cohort import soft_maximum
from samehand.algorithms.evidence.ridge import kernel_ridge
from samehand.algorithms.pointer.shapes import Shapes, person_means
from samehand.core.arrays import Floats, Ints, evenly, placed

Z_NORM_CHUNKS = 2000  # set by hand, to bound the cost

# Chosen on the development splits of SapiMouse, Balabit and KMT.
# The ridge of WCCN allows for noise in the covariance and, by generated data, in the profiles.
COVARIANCE_RIDGE = 0.3  # times the dimensions per chunk
PROFILE_RIDGE = 2.0  # times the root of the people, over the chunks per person
# Between sessions a person drifts along the lines on which people differ, so this share of the
# between-person covariance counts as within, times the root of the chunks per person.
DRIFT = 0.05
SHARPNESS = 3.0  # of the soft maximum, per standard deviation of impostor scores
COHORT_WEIGHT = 2 / 3  # the share of it that is subtracted
FOREIGN = 2.5  # times the usual distance of a training user from the centre

TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Population:
    """What the training users teach: WCCN's covariance, and the impostors of Z-norm."""

    scatter: Floats  # the covariance, or rows S with S.T @ S equal to it, if those are fewer
    ridge: float
    impostors: Floats  # unit vectors
    makers: Ints
    radius: float  # the median length of the training users' mean vectors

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
    directions: Floats  # by person; NaN for one with no pointer events
    cohort: Ints
    population: Population | None  # needed only to take further profiles

    @classmethod
    def fit(cls, terms: Floats, people: Ints, profiles: int) -> "Gallery":
        """From the chunks of the training users, who become the cohort."""
        shapes, cohort = Shapes.fit(terms, people), np.unique(people)
        vectors = shapes.vectors(terms)
        means, position = person_means(vectors, people)
        each = len(vectors) / len(means)
        within = (vectors - means[position]) / len(vectors) ** 0.5
        scatter = np.vstack([within, means * (DRIFT * each**0.5 / len(means)) ** 0.5])
        ridge = COVARIANCE_RIDGE * vectors.shape[1] / len(vectors)
        ridge += PROFILE_RIDGE * len(means) ** 0.5 / each
        if len(scatter) >= scatter.shape[1]:
            scatter = scatter.T @ scatter
        some = evenly(len(vectors), Z_NORM_CHUNKS)
        radius = float(np.median(np.linalg.norm(means, axis=1)))
        population = Population(scatter, ridge, _unit(vectors[some]), people[some], radius)
        directions = np.full((profiles, vectors.shape[1]), np.nan, np.float32)
        directions[cohort] = population.directions(means, cohort)
        return cls(shapes, directions, cohort, population)

    def is_foreign(self, terms: Floats) -> bool:
        """Whether any of these people is unlike most training users, as on another recorder.

        Z-norm and the cohort may know nobody like them, and such people then pass for each other.
        """
        assert self.population
        distances = np.linalg.norm(self.shapes.vectors(terms), axis=1)
        return bool((distances > FOREIGN * self.population.radius).any())

    def updated(self, terms: Floats, changed: Ints) -> "Gallery":
        """From these people's terms, enrolled as those are who are not training users."""
        assert self.population
        profiles = self.shapes.vectors(terms)
        if (has := ~np.isnan(profiles).all(axis=1)).any():
            profiles[has] = self.population.directions(profiles[has], changed[has])
        return replace(self, directions=placed(self.directions, changed, profiles))

    @cached_property
    def _doubles(self) -> Floats:
        return self.directions.astype(float)

    @cached_property
    def _cohort(self) -> Floats:
        return self._doubles[self.cohort]

    def scores(self, terms: Floats, claims: Ints, makers: Ints | None = None) -> Floats:
        """Probes by claims. Held-out trials give `makers`, who then leave the cohort."""
        vectors = _unit(self.shapes.vectors(terms).astype(float))
        if 2 * len(claims) > len(self.directions):  # quicker than copying most of them
            every = vectors @ self._doubles.T
            scores, others = every[:, claims], every[:, self.cohort]
        else:
            scores, others = vectors @ self._doubles[claims].T, vectors @ self._cohort.T
        best = soft_maximum(claims, self.cohort, others, SHARPNESS, makers)
        return np.asarray(scores - COHORT_WEIGHT * best)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + TINY))
