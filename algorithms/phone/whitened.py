"""Kernel ridge regression after within-class covariance normalisation (WCCN)."""

from dataclasses import dataclass

import numpy as np

from samehand.algorithms.keys.regression import OneVsRest
from samehand.algorithms.phone.one_class import means
from samehand.core.arrays import Floats, Ints, Rows

SAMPLES_PER_COLUMN = 2  # below which correlations are mostly noise; chosen on MOBIKEY's enrolment
LEAST_SPREAD = 1e-3  # in normal scores


@dataclass(frozen=True, eq=False)
class Whitened:
    """Columns that vary together within people, as under a new grip, count less together."""

    matrix: Floats  # columns by columns
    regression: OneVsRest

    @classmethod
    def fit(cls, people: Rows, emphasis: Floats) -> "Whitened":
        """From each person's samples, as normal scores."""
        x = people.values.astype(float)
        within = np.nan_to_num(x - means(x, people.group, len(people))[0][people.group])
        spread = within.std(axis=0) + LEAST_SPREAD
        values, vectors = np.linalg.eigh(within.T @ within / len(x) / np.outer(spread, spread))
        shrinkage = 1 + (SAMPLES_PER_COLUMN * x.shape[1] / max(len(x) - len(people), 1)) ** 2
        matrix = vectors / np.sqrt(values + shrinkage) @ vectors.T / spread[:, None]
        own, equal = Rows(_times(x, matrix), people.offsets), Rows(np.ones(len(x)), people.offsets)
        return cls(matrix, OneVsRest.fit(own, equal, emphasis))

    def score(self, x: Floats, claims: Ints) -> Floats:
        return self.regression.score(_times(x, self.matrix), claims)


def _times(x: Floats, matrix: Floats) -> Floats:
    """A gap stays a gap, and moves no other column."""
    return np.where(np.isnan(x), np.nan, np.nan_to_num(x) @ matrix)
