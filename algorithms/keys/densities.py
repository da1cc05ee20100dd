"""Naive Bayes likelihood ratios from a kernel density estimate of each person's each column."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from samehand.core.arrays import Floats, Ints, Rows, check_sound, evenly, placed

# Chosen on CMU's development split and on simulated features.
QUANTILES = (np.arange(12) + 0.5) / 12  # of a person's values: the kernels' centres
BANDWIDTH = 0.9  # in mean absolute deviations of a person's column
POOLED_WIDTH = 1.35  # in mean absolute deviations of all their columns of a family
LONE_WIDTH = 3.0  # the same for a family of one column
PRIOR_SAMPLES = 6  # the weight of the usual spread against a person's own
CENTRE_DOUBT, FEWEST_SAMPLES = 2, 5  # n samples, or at least so many, widen a kernel by 1 + 2 / n
OUTLIER_ODDS = 0.1  # that a person's value is no likelier for them than for an impostor
COHORT_PEOPLE = 30
POOLED_PEOPLE = 2  # the weight of the pooled density in the cohort's
COLUMN_PENALTY = 0.2  # nats: a modelled impostor is easier to beat than a real one

NARROWEST, LEAST_DENSITY = 1e-5, 1e-20  # keep ratios finite


@dataclass(frozen=True, eq=False)
class Densities:
    """Each person's density against two models of an impostor.

    The first pools the person's own columns of each family, and so needs nobody else. The second
    is the mean density of a cohort of the enrolled.
    """

    points: Floats  # by quantile, person and column; NaN where a person has no values
    width: Floats  # by person and column, as are the next two
    pooled_centre: Floats
    pooled_width: Floats
    cohort: Ints | None
    families: Ints  # of each column
    usual: Floats  # likewise: the spread of a person's values

    @classmethod
    def fit(
        cls, people: Rows, weights: Rows, families: Ints, usual: Floats | None = None
    ) -> "Densities":
        """From each person's samples by columns, each sample's weight and each column's family."""
        x, member = people.values, (families[:, None] == np.unique(families)).astype(float)
        family_size = member.sum(axis=0)

        def by_person(values: Floats) -> Floats:
            return np.add.reduceat(np.nan_to_num(values.astype(float)), people.offsets[:-1])

        def pooled_mean(values: Floats) -> Floats:
            return np.take(by_person(values) @ member / (counts @ member).clip(1), families, axis=1)

        def family_mean(values: Floats) -> Floats:
            return np.take(values @ member / family_size, families)

        points = np.stack([quantiles(*each) for each in zip(people, weights, strict=True)], axis=1)
        counts = by_person(~np.isnan(x))
        freedom = (counts - 1).clip(0)
        deviation = np.nan_to_num(np.abs(points - points.mean(axis=0)).mean(axis=0)) * counts
        # A person's spread shrinks towards the column's, that towards its family's, and with one
        # sample each only half of everyone's spread is left to go by.
        if usual is None:
            guess = family_mean(np.ma.masked_invalid(x).std(axis=0).filled(0) / 2) + NARROWEST
            mean = (deviation.sum(axis=0) + guess) / (freedom.sum(axis=0) + 1)
            usual = np.sqrt(mean * family_mean(mean))
        spread = (deviation + PRIOR_SAMPLES * usual) / (freedom + PRIOR_SAMPLES)
        spread *= 1 + CENTRE_DOUBT / counts.clip(FEWEST_SAMPLES)
        centre = pooled_mean(x)
        pooled = np.maximum(pooled_mean(np.abs(x - centre[people.group])), spread)
        pooled *= np.where(family_size > 1, POOLED_WIDTH, LONE_WIDTH)[families]
        width, centre, pooled = np.array([BANDWIDTH * spread, centre, pooled], np.float32)
        cohort = evenly(len(people), COHORT_PEOPLE)
        return cls(points.astype(np.float32), width, centre, pooled, cohort, families, usual)

    def updated(self, people: Rows, weights: Rows, changed: Ints) -> "Densities":
        new = Densities.fit(people.take(changed), weights.take(changed), self.families, self.usual)
        points = placed(self.points.swapaxes(0, 1), changed, new.points.swapaxes(0, 1))
        return replace(
            self,
            points=np.ascontiguousarray(points.swapaxes(0, 1)),
            width=placed(self.width, changed, new.width),
            pooled_centre=placed(self.pooled_centre, changed, new.pooled_centre),
            pooled_width=placed(self.pooled_width, changed, new.pooled_width),
        )

    def score(self, x: Floats, claims: Ints) -> Floats:
        """Rows of x by claims by log ratios: against the pooled density, and any cohort's."""
        x = np.ascontiguousarray(x, np.float32)
        own = _density(x, self.points, self.width, claims)
        pooled = _density(x, self.pooled_centre[None], self.pooled_width, claims)
        if self.cohort is None:
            return _log_ratio(own, pooled)[..., None]
        others = np.nansum(_density(x, self.points, self.width, self.cohort), 1, keepdims=True)
        cohort = (others + POOLED_PEOPLE * pooled) / (len(self.cohort) + POOLED_PEOPLE)
        return np.dstack([_log_ratio(own, pooled), _log_ratio(own, cohort)])


def _log_ratio(own: Floats, impostor: Floats) -> Floats:
    ratios = np.log((own / impostor + OUTLIER_ODDS) / (1 + OUTLIER_ODDS))
    return np.asarray(np.nansum(ratios - COLUMN_PENALTY, axis=2, dtype=float))


def _density(x: Floats, points: Floats, width: Floats, people: Ints) -> Floats:
    """By probe, person and column: the mean of a kernel at each point."""
    centres, widths = points.take(people, 1).reshape(len(points), -1), width[people].ravel()
    check_sound(centres.shape[1] == len(widths) == x.shape[1] * len(people))
    sums = _kernel_sums(np.tile(x, len(people)), centres, 1 / widths)
    density = sums / (len(points) * widths) + LEAST_DENSITY
    return np.asarray(density).reshape(len(x), len(people), -1)


@njit(cache=True, nogil=True, error_model="numpy")
def _kernel_sums(x: Floats, centres: Floats, sharpness: Floats) -> Floats:
    sums = np.zeros(x.shape, np.float32)
    for row in range(len(x)):
        for point in range(len(centres)):
            for j in range(len(sharpness)):
                sums[row, j] += student((x[row, j] - centres[point, j]) * sharpness[j])
    return sums


@njit(inline="always")
def student(z: np.float32) -> np.float32:
    """The density of Student's t with 3 degrees of freedom, up to a constant."""
    three = np.float32(3)
    return (three / (three + z * z)) ** 2


def quantiles(x: Floats, weights: Floats) -> Floats:
    """Weighted, of each column."""
    order = np.argsort(x, axis=0)
    x = np.take_along_axis(x, order, axis=0)
    mass = np.cumsum(weights[order] * ~np.isnan(x), axis=0)
    reached = (mass < QUANTILES[:, None, None] * mass[-1]).sum(axis=1)
    return np.take_along_axis(x, reached, axis=0)
