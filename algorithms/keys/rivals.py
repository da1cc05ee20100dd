"""Tells each person from a group of others by kernel ridge regression, which sees whole samples."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg import cho_factor, cho_solve

from samehand.core.arrays import Floats, Ints, Rows

GROUP = 30  # people are fitted in groups of at most this many, so the cost stays linear
LATEST = 100
DECAY = 1.2  # of the kernel, per standard deviation of mean absolute difference
RIDGE = 0.2


@dataclass(frozen=True, eq=False)
class Rivals:
    """Person i is in group i % len(samples)."""

    centre: Floats
    scale: Floats  # standardises a column, and stresses it as far as it tells people apart
    samples: list[Floats]  # of each group, as columns
    coefficients: list[Floats]

    @classmethod
    def fit(cls, people: Rows, weights: Rows, kinds: Ints) -> "Rivals":
        known = np.ma.masked_invalid(people.values)
        centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        spread[spread < 1e-9] = np.inf
        z = ((known - centre) / spread).filled(0)
        means = np.add.reduceat(z, people.offsets[:-1]) / people.sizes[:, None]
        telling = means.std(axis=0) + 0.05
        model = cls(centre, telling / telling.mean() / spread, [], [])
        groups = -(-len(people) // GROUP)
        for group in range(groups):
            members = range(group, len(people), groups)
            latest = Rows.of(people[member][-LATEST:] for member in members)
            weight = np.concatenate([weights[member][-LATEST:] for member in members])
            x = model._standard(latest.values)
            gram = _kernel(x, columns := x.T.copy())
            gram[np.diag_indices(len(x))] += RIDGE / weight
            truth = latest.group[:, None] == np.arange(len(members))
            model.samples.append(columns)
            factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
            model.coefficients.append(
                cho_solve(factor, truth.astype(gram.dtype), check_finite=False)
            )
        return model

    def score(self, x: Floats, claims: Ints) -> Floats:
        x, scores = self._standard(x), np.empty((len(x), len(claims)))
        members, groups = np.divmod(claims, len(self.samples))
        for group in np.unique(groups):
            asked = groups == group
            fitted = _kernel(x, self.samples[group]) @ self.coefficients[group]
            scores[:, asked] = fitted[:, members[asked]]
        return scores

    def _standard(self, x: Floats) -> Floats:
        return np.nan_to_num((x - self.centre) * self.scale)


def _kernel(x: Floats, columns: Floats) -> Floats:
    kernel = np.zeros((len(x), columns.shape[1]))
    _add_distances(np.ascontiguousarray(x), columns, -DECAY / x.shape[1], kernel)
    return np.asarray(np.exp(kernel, out=kernel))


@njit(cache=True, nogil=True)
def _add_distances(x: Floats, columns: Floats, factor: float, out: Floats) -> None:
    for row in range(len(x)):
        for f in range(len(columns)):
            value = x[row, f]
            for j in range(columns.shape[1]):
                out[row, j] += factor * abs(value - columns[f, j])
