"""Sums, over the columns, how much likelier each value is for the person than for a stranger."""

from dataclasses import dataclass, replace

import numpy as np

from samehand.algorithms.evidence.people import evenly
from samehand.core.arrays import Floats, Ints, Rows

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
        x = x[:, None].astype(np.float32)
        stranger = _bell(x, self.shuffled_centre[claims], self.shuffled_width[claims])
        if self.crowd is not None:
            others = np.nansum(self._density(x, self.crowd), axis=1, keepdims=True)
            stranger = (others + 2 * stranger) / (len(self.crowd) + 2)
        ratios = np.log((self._density(x, claims) / stranger + SLIP) / (1 + SLIP))
        return np.asarray(np.nansum(ratios - TOLL, axis=2, dtype=float))

    def _density(self, x: Floats, people: Ints) -> Floats:
        width = self.width[people]
        return np.asarray(sum(_bell(x, at[people], width) for at in self.points) / len(QUANTILES))


def _bell(x: Floats, centre: Floats, width: Floats) -> Floats:
    """Student's t with 3 degrees of freedom, up to a constant, and never quite zero."""
    return np.asarray(np.square(3 / (3 + np.square((x - centre) / width))) / width + 1e-20)


def _quantiles(x: Floats, weights: Floats) -> Floats:
    order = np.argsort(x, axis=0)
    x = np.take_along_axis(x, order, axis=0)
    mass = np.cumsum(weights[order] * ~np.isnan(x), axis=0)
    reached = (mass < QUANTILES[:, None, None] * mass[-1]).sum(axis=1)
    return np.take_along_axis(x, reached, axis=0)
