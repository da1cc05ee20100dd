"""Sums, over the columns, how much likelier each value is for the person than for a stranger."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from samehand.core.arrays import Floats, Ints, Rows, evenly

QUANTILES = (np.arange(12) + 0.5) / 12
# In mean absolute deviations: of a person's column, of all of a kind, and of a kind of one column.
BANDWIDTH, SHUFFLED_WIDTH, LONE_WIDTH = 0.9, 1.35, 3.0
PRIOR_SAMPLES = 6  # the weight of the usual spread against a person's own
SLIP = 0.1  # the odds that a person's value is no better than a stranger's
CROWD = 30
TOLL = 0.2  # per column, in nats: an imagined stranger is easier to beat than a real one


@dataclass(frozen=True, eq=False)
class Densities:
    """A stranger is one of the enrolled `crowd`, or else the same person with the columns of each
    kind shuffled, which needs nobody else."""

    points: Floats  # by quantile, person and column; NaN where a person has no values
    width: Floats
    shuffled_centre: Floats
    shuffled_width: Floats
    crowd: Ints | None = None

    @classmethod
    def fit(cls, people: Rows, weights: Rows, kinds: Ints) -> "Densities":
        x, alike = people.values, (kinds[:, None] == np.unique(kinds)) * 1.0

        def total(values: Floats) -> Floats:
            return np.add.reduceat(np.nan_to_num(values * 1.0), people.offsets[:-1])

        def kind_mean(values: Floats) -> Floats:
            return np.take(total(values) @ alike / (counts @ alike).clip(1), kinds, axis=1)

        points = np.stack([_quantiles(*each) for each in zip(people, weights, strict=True)], axis=1)
        counts, middle = total(~np.isnan(x)), points.mean(axis=0)
        freedom = (counts - 1).clip(0)
        deviation = np.nan_to_num(np.abs(points - middle).mean(axis=0)) * counts
        guess = np.ma.masked_invalid(x).std(axis=0).filled(0) / 2
        guess = (guess @ alike / alike.sum(axis=0))[kinds] + 1e-5
        usual = (deviation.sum(axis=0) + guess) / (freedom.sum(axis=0) + 1)
        usual = np.sqrt(usual * (usual @ alike / alike.sum(axis=0))[kinds])
        spread = (deviation + PRIOR_SAMPLES * usual) / (freedom + PRIOR_SAMPLES)
        spread *= 1 + 2 / counts.clip(5)  # few samples also leave the centre in doubt
        centre = kind_mean(x)
        apart = np.maximum(kind_mean(np.abs(x - centre[people.group])), spread)
        apart *= np.where(alike.sum(axis=0) > 1, SHUFFLED_WIDTH, LONE_WIDTH)[kinds]
        width, centre, apart = np.array([BANDWIDTH * spread, centre, apart], np.float32)
        return cls(points.astype(np.float32), width, centre, apart)

    @classmethod
    def fit_in_crowd(cls, people: Rows, weights: Rows, kinds: Ints) -> "Densities":
        return replace(cls.fit(people, weights, kinds), crowd=evenly(len(people), CROWD))

    def score(self, x: Floats, claims: Ints) -> Floats:
        x = np.ascontiguousarray(x, np.float32)
        stranger = _density(x, self.shuffled_centre[None], self.shuffled_width, claims)
        if self.crowd is not None:
            crowd = _density(x, self.points, self.width, self.crowd)
            others = np.nansum(crowd, axis=1, keepdims=True)
            stranger = (others + 2 * stranger) / (len(self.crowd) + 2)
        own = _density(x, self.points, self.width, claims)
        ratios = np.log((own / stranger + SLIP) / (1 + SLIP))
        return np.asarray(np.nansum(ratios - TOLL, axis=2, dtype=float))


def _density(x: Floats, points: Floats, width: Floats, people: Ints) -> Floats:
    """By probe, person and column: the mean of a bell at each point, and never quite zero."""
    centres, widths = points.take(people, 1).reshape(len(points), -1), width[people].ravel()
    sums = _bells(np.tile(x, len(people)), centres, 1 / widths)
    return np.asarray(sums / (len(points) * widths) + 1e-20).reshape(len(x), len(people), -1)


@njit(cache=True, nogil=True, error_model="numpy")
def _bells(x: Floats, centres: Floats, sharpness: Floats) -> Floats:
    """Sums of Student's t with 3 degrees of freedom, up to a constant."""
    sums, three = np.zeros(x.shape, np.float32), np.float32(3)
    for row in range(len(x)):
        for point in range(len(centres)):
            for j in range(len(sharpness)):
                z = (x[row, j] - centres[point, j]) * sharpness[j]
                sums[row, j] += (three / (three + z * z)) ** 2
    return sums


def _quantiles(x: Floats, weights: Floats) -> Floats:
    order = np.argsort(x, axis=0)
    x = np.take_along_axis(x, order, axis=0)
    mass = np.cumsum(weights[order] * ~np.isnan(x), axis=0)
    reached = (mass < QUANTILES[:, None, None] * mass[-1]).sum(axis=1)
    return np.take_along_axis(x, reached, axis=0)
