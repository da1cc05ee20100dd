"""The anomaly detectors of Killourhy and Maxion (2009). Each knows only its own user's samples."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import njit

from samehand.algorithms.classic.distances import as_columns, squared_distances
from samehand.core.arrays import Floats, Ints, Rng
from samehand.errors import within
from samehand.plugins.classifier import Classifier

ABSOLUTE, SQUARED, BEYOND_ONE = range(3)
RIDGE = 1e-6  # timings are linearly dependent: a latency is a hold plus a flight


@dataclass(frozen=True)
class Manhattan(Classifier):
    """City-block distance to the user's mean."""

    term: ClassVar[int] = ABSOLUTE
    standardise: bool = False

    def units(self, x: Floats, users: Ints) -> Floats:
        """What each user's deviation in each feature is measured in."""
        return np.ones((users[-1] + 1, x.shape[1]))

    def train(self, x: Floats, users: Ints, rng: Rng) -> "Centres":
        return Centres(_means(x, users).T.copy(), 1 / self.units(x, users).T.copy(), self.term)


@dataclass(frozen=True)
class Euclidean(Manhattan):
    """Squared Euclidean distance to the user's mean."""

    term = SQUARED


@dataclass(frozen=True)
class ScaledManhattan(Manhattan):
    """City-block distance to the user's mean, in their mean absolute deviations."""

    compared_by_default = True

    def units(self, x: Floats, users: Ints) -> Floats:
        return _positive(_means(np.abs(x - _means(x, users)[users]), users), x)


@dataclass(frozen=True)
class OutlierCount(Manhattan):
    """The number of features more than z standard deviations from the user's mean."""

    term = BEYOND_ONE
    z: float = 1.96

    def __post_init__(self) -> None:
        within("outlier-count:z", self.z, 1e-9, 1000)

    def units(self, x: Floats, users: Ints) -> Floats:
        return self.z * _standard_deviations(x, users)


@dataclass(frozen=True, eq=False)
class Centres:
    means: Floats  # features by users
    weights: Floats
    term: int

    def score(self, x: Floats, claims: Ints) -> Floats:
        return _closeness(x, self.means.take(claims, 1), self.weights.take(claims, 1), self.term)


@njit(cache=True, nogil=True)
def _closeness(x: Floats, means: Floats, weights: Floats, term: int) -> Floats:
    scores = np.zeros((len(x), means.shape[1]))
    for p in range(len(x)):
        for f in range(len(means)):
            value = x[p, f]
            for c in range(means.shape[1]):
                z = abs(value - means[f, c]) * weights[f, c]
                scores[p, c] -= (
                    z if term == ABSOLUTE else z * z if term == SQUARED else 1.0 * (z > 1)
                )
    return scores


@dataclass(frozen=True)
class Mahalanobis(Classifier):
    """Squared distance to the user's mean, under their own covariance."""

    standardise: bool = False

    def references(self, centred: Floats) -> Floats:
        return np.zeros_like(centred[:1])

    def train(self, x: Floats, users: Ints, rng: Rng) -> "Ellipsoids":
        profiles = []
        groups = np.split(x, np.flatnonzero(np.diff(users)) + 1)
        for own, spread in zip(groups, _standard_deviations(x, users), strict=True):
            centred = own - own.mean(axis=0)
            z = centred / spread
            correlation = z.T @ z / max(len(z) - 1, 1)
            np.fill_diagonal(correlation, 1)
            # With no more samples than features, the correlations are only half believed.
            ridge = RIDGE if len(z) > len(spread) else 1.0
            root = np.linalg.cholesky((correlation + ridge * np.eye(len(spread))) / (1 + ridge))
            whiten = np.linalg.inv(root).T / spread[:, None]
            points = as_columns(self.references(centred) @ whiten)
            profiles.append((own.mean(axis=0), whiten, points))
        return Ellipsoids(profiles)


@dataclass(frozen=True)
class NearestMahalanobis(Mahalanobis):
    """Squared distance to the user's nearest sample, under their own covariance."""

    def references(self, centred: Floats) -> Floats:
        return centred


@dataclass(frozen=True, eq=False)
class Ellipsoids:
    profiles: list[tuple[Floats, Floats, Floats]]

    def score(self, x: Floats, claims: Ints) -> Floats:
        scores = np.empty((len(x), len(claims)))
        for column, claim in enumerate(claims):
            mean, whiten, points = self.profiles[claim]
            blocks = squared_distances((x - mean) @ whiten, points)
            scores[:, column] = -np.concatenate([block.min(axis=1) for block in blocks])
        return scores


def _means(x: Floats, users: Ints) -> Floats:
    starts = np.flatnonzero(np.diff(users, prepend=-1))
    return np.asarray(np.add.reduceat(x, starts) / np.bincount(users)[:, None])


def _standard_deviations(x: Floats, users: Ints) -> Floats:
    sizes = np.bincount(users)[:, None]
    variances = _means((x - _means(x, users)[users]) ** 2, users) * sizes / np.maximum(sizes - 1, 1)
    return _positive(np.sqrt(variances), x)


def _positive(spreads: Floats, x: Floats) -> Floats:
    """Where a user never varied, the spread of everyone's samples stands in, or else 1."""
    noise, overall = 1e-12 * np.abs(x).max(axis=0), x.std(axis=0)
    return np.where(spreads > noise, spreads, np.where(overall > noise, overall, 1))
