"""Sums, over the columns, how much likelier each value is for the person than for a stranger."""

from dataclasses import dataclass

import numpy as np

from samehand.algorithms.evidence.people import evenly
from samehand.core.arrays import Floats, Ints, Rows

QUANTILES = (np.arange(12) + 0.5) / 12
BANDWIDTH, STRANGER_WIDTH = 0.75, 1.5  # in mean absolute deviations
PRIOR_SAMPLES = 4  # the weight of the usual spread against a person's own
SLIP = 0.1  # the odds that a person's value is no better than a stranger's
CROWD = 30


@dataclass(frozen=True, eq=False)
class Densities:
    """A stranger is imagined in two ways, whose ratios are averaged: as one of the enrolled crowd,
    and as the same person with the columns of each kind shuffled, which needs nobody else."""

    points: Floats  # quantiles by person and column; NaN where a person has no values
    width: Floats
    stranger_centre: Floats
    stranger_width: Floats

    @classmethod
    def fit(cls, people: Rows, weights: Rows, kinds: Ints) -> "Densities":
        points = np.stack([_quantiles(*each) for each in zip(people, weights, strict=True)], axis=1)
        counts = np.add.reduceat(~np.isnan(people.values), people.offsets[:-1], dtype=float)
        known = np.ma.masked_invalid(points)
        centre = known.mean(axis=0)
        own = np.abs(known - centre).mean(axis=0)
        alike = (kinds[:, None] == kinds) * 1.0

        def over_kind(values: Floats) -> Floats:
            return np.ma.dot(values, alike) / np.ma.dot(0 * values + 1, alike)

        middle = over_kind(centre)
        apart = over_kind(np.abs(known - middle).mean(axis=0))
        freedom = (counts - 1).clip(0)
        guess = 0.5 * np.abs(known - middle.mean(axis=0)).mean(axis=(0, 1)) + 1e-4
        usual = ((own * counts * (counts > 1)).sum(axis=0) + guess) / (freedom.sum(axis=0) + 1)
        usual = np.sqrt(usual * over_kind(usual[None]))
        own = (own * counts + PRIOR_SAMPLES * usual) / (freedom + PRIOR_SAMPLES)
        width = BANDWIDTH * own * (1 + 3 / counts.clip(1))
        stranger = np.maximum(STRANGER_WIDTH * apart, 3 * np.sqrt(width * over_kind(width)))
        parts = (np.ma.filled(part, np.nan) for part in (points, width, middle, stranger))
        return cls(*(part.astype(np.float32) for part in parts))

    def score(self, x: Floats, claims: Ints) -> Floats:
        x = x[:, None].astype(np.float32)
        own = self._density(x, claims)
        strangers = [_bell(x, self.stranger_centre[claims], self.stranger_width[claims])]
        if len(self.width) > 1:
            crowd = self._density(x, evenly(len(self.width), CROWD))
            strangers.append(
                (np.nansum(crowd, axis=1, keepdims=True) + 2 * strangers[0]) / (crowd.shape[1] + 2)
            )
        ratios = [np.log((own / stranger + SLIP) / (1 + SLIP)) for stranger in strangers]
        return np.asarray(np.nansum(np.mean(ratios, axis=0), axis=2, dtype=float))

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
